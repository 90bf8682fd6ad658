//! A function reaches its callers' buffers directly, so two kernels cannot share one.

use rustc_hash::FxHashMap;

use super::{Result, is_kernel, is_memref};
use crate::mlir::{Context, Op, Place};
use crate::passes::symbols::Symbols;

pub fn calls(function: Op) -> impl Iterator<Item = Op> {
    function.walk().filter(|op| op.name() == "func.call")
}

/// Clones each function that more than one kernel calls, if memrefs are passed. Refuses recursion.
pub fn give_each_kernel_its_callees<'c>(context: &Context<'c>, module: Op<'c>) -> Result<()> {
    let named = module.children().filter_map(|op| Some((op.string("sym_name")?.into_owned(), op)));
    let functions: FxHashMap<_, _> = named.filter(|(_, op)| op.is_function()).collect();
    let callee = |call: Op<'c>| functions.get(&*call.string("callee")?).copied();
    refuse_recursion(module, callee)?;
    if !calls(module).any(|call| call.value_types().any(is_memref)) {
        return Ok(());
    }

    let mut symbols = Symbols::of(&[module]);
    let kernels = Vec::from_iter(module.children().filter(|&op| is_kernel(op)));
    for &kernel in kernels.iter().skip(1) {
        let (mut copies, mut pending) = (FxHashMap::default(), vec![kernel]);
        while let Some(caller) = pending.pop() {
            for call in calls(caller) {
                let Some(original) = callee(call).filter(|op| op.blocks().next().is_some()) else {
                    continue;
                };
                let name = copies.entry(original).or_insert_with(|| {
                    let name = symbols.fresh(&original.string("sym_name").unwrap_or_default());
                    let copy = original.clone_to(Place::After(original));
                    copy.set_attribute("sym_name", context.string(&name));
                    pending.push(copy);
                    name
                });
                call.set_attribute("callee", context.symbol_ref(name));
            }
        }
    }
    if kernels.len() > 1 {
        erase_unreachable(module, &kernels);
    }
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
