//! On valid IR, a pass either leaves valid IR, or says why it fails and leaves IR that can be
//! printed and freed. A tally of the outcomes shows whether the generators reach the passes.

#![no_main]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::pass::PassManager;
use spirvane::pass::Target;
use spirvane_fuzz::{Case, check_refusal, with_context};

const INPUTS_PER_TALLY: usize = 5000;

libfuzzer_sys::fuzz_target!(init: spirvane::pass::register(), |case: Case| {
    with_context(|context| run(context, &case));
});

fn run(context: &Context, case: &Case) {
    let (module, _) = listening(context, || Module::parse(context, &case.text));
    count("input", if module.is_some() { "valid" } else { "invalid" });
    let Some(mut module) = module else { return };
    if case.has_kernels {
        let compiled = spirvane::compile(&module, Target::Vulkan1_1);
        count("compile", if compiled.is_ok() { "changed" } else { "refused" });
        match compiled {
            Ok(compiled) => _ = spirvane::deserialize(context, &compiled.binary).unwrap(),
            Err(error) => check_refusal(&error.to_string()),
        }
    }
    for pass in &case.passes {
        let name = pass.trim_start_matches("func.func(").split(['{', ')']).next().unwrap_or(pass);
        let before = print(&module);
        let is_done = run_pass(context, &mut module, pass);
        let after = print(&module);
        if !is_done {
            return count(name, "refused");
        }
        count(name, if after == before { "unchanged" } else { "changed" });
        if name == "spirvane-decorate-layout" {
            assert!(run_pass(context, &mut module, pass), "a second run fails");
            assert_eq!(print(&module), after, "a second run changes something");
        }
    }
}

fn run_pass(context: &Context, module: &mut Module, pass: &str) -> bool {
    let manager = PassManager::new(context);
    // Or invalid IR would look like a refusal.
    manager.enable_verifier(false);
    let pipeline = format!("builtin.module({pass})");
    melior::utility::parse_pass_pipeline(manager.as_operation_pass_manager(), &pipeline).unwrap();
    let (outcome, said) = listening(context, || manager.run(module));
    if outcome.is_err() {
        check_refusal(&said);
        return false;
    }
    let (is_valid, said) = listening(context, || module.as_operation().verify());
    assert!(is_valid, "{pass} leaves invalid IR: {said}");
    true
}

fn print(module: &Module) -> String {
    let flags = OperationPrintingFlags::new().print_generic_operation_form();
    module.as_operation().to_string_with_flags(flags).unwrap()
}

/// Also gives the diagnostics.
fn listening<T>(context: &Context, work: impl FnOnce() -> T) -> (T, String) {
    let said = Rc::new(RefCell::new(String::new()));
    let heard = said.clone();
    let handler = context.attach_diagnostic_handler(move |diagnostic| {
        *heard.borrow_mut() += &format!("{diagnostic}\n");
        true
    });
    let outcome = work();
    context.detach_diagnostic_handler(handler);
    (outcome, said.take())
}

fn count(step: &'static str, outcome: &'static str) {
    type Tally = BTreeMap<&'static str, BTreeMap<&'static str, usize>>;
    thread_local!(static TALLY: RefCell<Tally> = RefCell::default());
    TALLY.with_borrow_mut(|tally| {
        *tally.entry(step).or_default().entry(outcome).or_default() += 1;
        if step == "input" && tally[step].values().sum::<usize>() % INPUTS_PER_TALLY == 0 {
            eprintln!("tally: {tally:?}");
        }
    });
}
