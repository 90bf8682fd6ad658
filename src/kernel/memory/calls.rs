//! A function reaches its callers' buffers directly, so two kernels cannot share one.

use rustc_hash::FxHashMap;

use super::{Result, is_kernel, is_memref};
use crate::mlir::{Context, Op, Place};
use crate::passes::symbols::Symbols;

const MAX_CLONED_OPS: usize = 1 << 19;

pub fn calls(function: Op) -> impl Iterator<Item = Op> {
    function.walk().filter(|op| op.name() == "func.call")
}

/// Among several kernels, each gets a clone of the functions that it passes memrefs to. Refuses recursion.
pub fn give_each_kernel_its_callees<'c>(context: &Context<'c>, module: Op<'c>) -> Result<()> {
    let named = module.children().filter_map(|op| Some((op.string("sym_name")?.into_owned(), op)));
    let functions: FxHashMap<_, _> = named.filter(|(_, op)| op.is_function()).collect();
    let callee = |call: Op<'c>| functions.get(&*call.string("callee")?).copied();
    refuse_recursion(module, callee)?;
    let kernels = Vec::from_iter(module.children().filter(|&op| is_kernel(op)));
    let passes_memrefs = |call: &Op| call.value_types().any(is_memref);
    if kernels.len() < 2 || !calls(module).any(|call| passes_memrefs(&call)) {
        return Ok(());
    }

    let (mut symbols, mut cloned_ops) = (Symbols::of(&[module]), 0);
    for &kernel in &kernels {
        let (mut copies, mut pending) = (FxHashMap::default(), vec![kernel]);
        while let Some(caller) = pending.pop() {
            for call in calls(caller).filter(passes_memrefs) {
                let Some(original) = callee(call).filter(|op| op.blocks().next().is_some()) else {
                    continue;
                };
                let name = copies.entry(original).or_insert_with(|| {
                    let name = symbols.fresh(&original.string("sym_name").unwrap_or_default());
                    let copy = original.clone_to(Place::After(original));
                    copy.set_attribute("sym_name", context.string(&name));
                    cloned_ops += copy.walk().count();
                    pending.push(copy);
                    name
                });
                call.set_attribute("callee", context.symbol_ref(name));
                if cloned_ops > MAX_CLONED_OPS {
                    return Err(call.fail(format_args!(
                        "cannot lower 'func.call': each kernel needs its own copy of the functions \
                         that take memrefs, which passes the limit of {MAX_CLONED_OPS} ops; compile \
                         fewer kernels at once"
                    )));
                }
            }
        }
    }
    erase_unreachable(module, &kernels);
    Ok(())
}

/// Erases the functions that no kernel calls.
pub fn erase_unreachable<'c>(module: Op<'c>, kernels: &[Op<'c>]) {
    let helpers = module.children().filter(|&op| op.is_function() && !is_kernel(op));
    let mut unreached: FxHashMap<_, _> = helpers.map(|op| (op.string("sym_name"), op)).collect();
    let mut pending = kernels.to_vec();
    while let Some(caller) = pending.pop() {
        pending.extend(calls(caller).filter_map(|call| unreached.remove(&call.string("callee"))));
    }
    unreached.into_values().for_each(Op::erase);
}

fn refuse_recursion<'c>(module: Op<'c>, callee: impl Fn(Op<'c>) -> Option<Op<'c>>) -> Result<()> {
    // True while a function's callees are being visited.
    let mut is_open = FxHashMap::default();
    let mut pending =
        Vec::from_iter(module.children().filter(|op| op.is_function()).map(|op| (op, true)));
    while let Some((function, entering)) = pending.pop() {
        if entering && is_open.contains_key(&function) {
            continue;
        }
        is_open.insert(function, entering);
        if entering {
            pending.push((function, false));
            for (call, next) in calls(function).filter_map(|call| Some((call, callee(call)?))) {
                if is_open.get(&next) == Some(&true) {
                    return Err(
                        call.fail("cannot lower 'func.call': SPIR-V has no recursion; use a loop")
                    );
                }
                pending.push((next, true));
            }
        }
    }
    Ok(())
}
