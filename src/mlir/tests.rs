//! Misuses of the layer that compile. Each must be harmless, or else end the run with an internal
//! error. `scripts/test-memory` runs these under valgrind, which would see a use of freed memory.

use melior::dialect::DialectRegistry;
use melior::ir::{BlockLike, Module};
use mlir_sys::MlirOperation;

use super::{AttributeExt, Block, Catcher, Context, NewOp, Op, Place, Root, Session, ops};
use crate::ErrorKind;

const SOURCE: &str = "module attributes {test.mark} {
func.func @f(%x: f32) -> f32 attributes {test.mark, \"a\\FE\" = 1, \"a\\FF\" = 2} {
  %unused = arith.negf %x : f32
  cf.br ^next
^next:
  return %x : f32
}
func.func @g(%x: f32) { return }
}";

fn context() -> melior::Context {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    melior::Context::new_with_registry(&registry, false)
}

/// Runs `work` on a module of [`SOURCE`], and returns the module's text or the error's.
fn run(work: impl for<'c> FnOnce(&Context<'c>, Op<'c>)) -> Result<String, String> {
    run_on(whole_module, |context, root| work(context, root.into_op()))
}

fn whole_module(module: &Module) -> MlirOperation {
    module.as_operation().to_raw()
}

fn first_function(module: &Module) -> MlirOperation {
    module.body().first_operation().unwrap().to_raw()
}

/// As [`run`], with the op that `choose` picks as the root.
fn run_on(
    choose: fn(&Module) -> MlirOperation,
    work: impl for<'c> FnOnce(&Context<'c>, Root<'c>),
) -> Result<String, String> {
    let context = context();
    let module = Module::parse(&context, SOURCE).unwrap();
    let op = choose(&module);
    // SAFETY: the module and its context outlive both.
    let (errors, outcome) = unsafe {
        let errors = Catcher::attach(context.to_raw());
        let outcome = Session::of(op).run(op, |context, root| {
            work(context, root);
            Ok(())
        });
        (errors, outcome)
    };
    if op.ptr != module.as_operation().to_raw().ptr && outcome.is_err() {
        // A nested root must get its body back, even after a failure.
        assert!(module.as_operation().to_string().contains("arith.negf"));
    }
    match outcome {
        Ok(()) => Ok(module.as_operation().to_string()),
        Err(failure) => {
            assert_eq!(failure.kind(), ErrorKind::Internal);
            Err(errors.take().remove(0).message)
        }
    }
}

#[track_caller]
fn assert_refused(rule: &str, work: impl for<'c> FnOnce(&Context<'c>, Op<'c>)) {
    assert_eq!(run(work), Err(format!("internal error in spirvane: {rule}")));
}

fn find<'c>(root: Op<'c>, name: &str) -> Op<'c> {
    root.walk().find(|op| op.name() == name).unwrap()
}

fn entry_of_g(root: Op) -> Block {
    root.children().nth(1).unwrap().blocks().next().unwrap()
}

#[test]
fn an_erased_op_can_still_be_read() {
    let text = run(|context, root| {
        let op = find(root, ops::arith::NEGF);
        context.builder.erase(op);
        assert_eq!((op.name(), op.operand_count(), op.next()), (ops::arith::NEGF, 0, None));
    });
    assert!(!text.unwrap().contains("negf"));
}

#[test]
fn an_op_is_erased_once() {
    assert_refused("an op must be in a block to be erased", |context, root| {
        let op = find(root, ops::arith::NEGF);
        context.builder.erase(op);
        context.builder.erase(op);
    });
}

#[test]
fn an_owned_op_is_not_erased_behind_its_owner() {
    assert_refused("an op must be in a block to be erased", |context, root| {
        context.builder.erase(*context.builder.copy(root));
    });
}

#[test]
fn a_handle_outlives_the_owner_that_lent_it() {
    run(|context, root| {
        let lent = *context.builder.copy(root);
        assert_eq!(lent.children().count(), 2);
    })
    .unwrap();
}

#[test]
fn an_erased_value_that_gains_a_use_is_not_freed() {
    assert_refused("an erased value is still in use", |context, root| {
        let op = find(root, ops::arith::NEGF);
        context.builder.erase(op);
        find(root, ops::func::RETURN).set_operand(0, op.result());
    });
}

#[test]
fn an_erased_argument_can_still_be_read() {
    run(|context, root| {
        let argument = entry_of_g(root).arguments().next().unwrap();
        context.builder.erase_arguments(entry_of_g(root));
        assert!(!argument.is_used() && entry_of_g(root).arguments().next().is_none());
    })
    .unwrap();
}

#[test]
fn a_block_has_one_region() {
    assert_refused("a block must be given to one region only", |context, root| {
        let blocks = [context.builder.block(&[], root.location())];
        let module = NewOp::new(ops::builtin::MODULE, &[]).regions(&blocks);
        let _first = context.builder.detached(module, root.location());
        context.builder.detached(module, root.location());
    });
}

#[test]
fn a_block_that_no_region_takes_is_freed_with_its_ops() {
    let text = run(|context, root| {
        let block = context.builder.block(&[], root.location());
        find(root, ops::arith::NEGF).move_to(Place::EndOf(block));
    });
    assert!(!text.unwrap().contains("negf"));
}

#[test]
fn a_block_is_not_erased_under_a_branch() {
    assert_refused("no branch may go to an erased block", |context, root| {
        context.builder.erase_blocks(&Vec::from_iter(find(root, ops::cf::BR).successors()));
    });
}

#[test]
fn a_branch_keeps_its_successor_if_erasing_is_refused() {
    run(|context, root| {
        let (op, branch) = (find(root, ops::arith::NEGF), find(root, ops::cf::BR));
        let successor = branch.successors().next();
        find(root, ops::func::RETURN).set_operand(0, op.result());
        assert!(super::contain(|| context.builder.erase_all(&[op, branch])).is_err());
        assert_eq!(branch.successors().next(), successor);
    })
    .unwrap();
}

#[test]
fn a_branch_stays_in_its_region() {
    assert_refused("a branch must be in the region of its successors", |_, root| {
        find(root, ops::cf::BR).move_to(Place::EndOf(entry_of_g(root)));
    });
}

#[test]
fn an_op_does_not_go_inside_itself() {
    assert_refused("an op must not go inside itself", |_, root| {
        entry_of_g(root).parent().unwrap().move_to(Place::EndOf(entry_of_g(root)));
    });
}

#[test]
fn handles_survive_an_upstream_pass() {
    melior::utility::register_all_passes();
    let text = run(|context, root| {
        let op = find(root, ops::arith::NEGF);
        context.run_pass("canonicalize", root).unwrap().unwrap();
        assert_eq!(op.name(), ops::arith::NEGF);
    });
    assert!(!text.unwrap().contains("negf"));
}

#[test]
fn a_pass_cannot_erase_the_op_that_it_runs_on() {
    let outcome = run_on(first_function, |context, root| context.builder.erase(root.into_op()));
    assert!(outcome.unwrap_err().ends_with("a pass has changed the IR around its root"));
}

#[test]
fn a_pass_cannot_reach_the_siblings_of_its_root() {
    let text = run_on(first_function, |_, root| {
        let root = root.into_op();
        let module = root.parent().unwrap();
        assert_eq!(Vec::from_iter(module.children()), [root]);
        assert!(module.attribute("test.mark").is_some());
        module.remove_attribute("test.mark");
    });
    assert_eq!(text, run(|_, _| {}));
}

#[test]
fn changes_to_a_nested_root_reach_the_host() {
    fn change<'c>(context: &Context<'c>, function: Op<'c>) {
        context.builder.erase(find(function, ops::arith::NEGF));
        function.set_attribute("sym_name", context.string("renamed"));
        function.remove_attribute("test.mark");
    }
    let on_module = run(|context, root| change(context, find(root, ops::func::FUNC)));
    assert_eq!(run_on(first_function, |context, root| change(context, root.into_op())), on_module);
    assert!(on_module.unwrap().contains("func.func @renamed(%arg0: f32) -> f32 attributes {\"a"));
}

#[test]
fn an_iterator_ends_when_its_op_loses_its_operands() {
    run(|context, root| {
        let op = find(root, ops::arith::NEGF);
        let mut operands = op.operands();
        context.builder.erase(op);
        assert_eq!(operands.next(), None);
    })
    .unwrap();
}

#[test]
fn an_upstream_pass_gets_no_invalid_ir() {
    melior::utility::register_all_passes();
    run(|context, root| {
        let last = find(root, ops::func::RETURN);
        let sum = NewOp::new(ops::arith::ADDF, &[]).result(last.operand(0).ty());
        let sum = context.builder.insert(sum, last.location(), Place::Before(last));
        last.set_operand(0, sum.result());
        assert!(context.run_pass("canonicalize", root).unwrap().is_err());
    })
    .unwrap();
}

#[test]
fn an_upstream_pass_keeps_names_that_are_not_utf8() {
    melior::utility::register_all_passes();
    let text = run(|context, root| {
        context.run_pass("cse", find(root, ops::func::FUNC)).unwrap().unwrap();
    });
    assert!(
        text.unwrap().contains(r#"attributes {"a\FE" = 1 : i64, "a\FF" = 2 : i64, test.mark}"#)
    );
}

#[test]
fn a_forgotten_op_stops_using_live_values() {
    let context = context();
    let module = Module::parse(&context, SOURCE).unwrap();
    let op = whole_module(&module);
    let count_uses = |root: Op| find(root, ops::func::RETURN).operand(0).uses().len();
    // SAFETY: the module and its context outlive the session.
    let counts = unsafe {
        let mut session = Session::of(op);
        let during = session.run(op, |context, root| {
            let root = root.into_op();
            std::mem::forget(context.builder.copy(find(root, ops::arith::NEGF)));
            Ok(count_uses(root))
        });
        [during, session.run(op, |_, root| Ok(count_uses(root.into_op())))]
    };
    assert_eq!(counts.map(Result::ok), [Some(3), Some(2)]);
}

#[test]
fn only_a_number_is_splatted() {
    run(|context, _| {
        let text = context.parse_attribute("\"a\" : f32").unwrap();
        assert_eq!(text.splat(context.parse_type("vector<2xf32>").unwrap()), text);
    })
    .unwrap();
}

#[test]
fn a_thread_cannot_leave_its_function() {
    let text = run_on(whole_module, |context, root| {
        let (_, alone) = root.in_parallel(context, |_, functions| {
            functions.filter(|function| function.parent().or(function.next()).is_none()).collect()
        });
        assert_eq!(alone.len(), 2);
    });
    assert_eq!(text, run(|_, _| {}));
}

#[test]
fn a_thread_cannot_load_a_dialect() {
    let on_threads = |work: fn(&Context)| {
        run_on(whole_module, |context, root| {
            root.in_parallel(context, |context, _| {
                work(context);
                Vec::new()
            });
        })
    };
    on_threads(|context| assert!(context.parse_attribute("1.5 : f32").is_some())).unwrap();
    let refused: [fn(&Context); 4] = [
        |context| _ = context.parse_type("tuple<!llvm.ptr>"),
        |context| _ = context.parse_attribute("#gpu<dim x>"),
        |context| _ = context.parse_module("%0 = index.constant 1"),
        |context| _ = context.run_pass("cse", *context.parse_module("").unwrap()),
    ];
    for work in refused {
        assert!(on_threads(work).unwrap_err().ends_with("may load a dialect"));
    }
}
