//! Has LLVM's own passes remove what a shader cannot have: pointers and resources that are passed
//! to functions or kept in variables, and vectors of other lengths than 2, 3 and 4.

use rustc_hash::FxHashMap;

use super::functions::is_import;
use super::types::{has_long_vector, holds_reference, is_long_vector};
use crate::llvm::ir::{Function, Instruction, Module, Operation, Type};
use crate::llvm::{Result, refusal};
use crate::spirv::flow::postorder;

/// How many instructions inlining may add.
const MAX_INLINED: usize = 1 << 22;

/// Each round frees the variables that only those of the round before pointed at.
const MAX_ROUNDS: usize = 8;

pub fn prepare(module: &mut Module) -> Result {
    let is_inlined = choose_inlined(module)?;
    if is_inlined.contains(&true) {
        module.inline(|number| is_inlined[number]);
    }
    // Most modules need neither pass, and one reading tells.
    let mut all = module.functions().flat_map(Function::instructions);
    if !all.any(|it| keeps_reference(it) || needs_scalarizer(it)) {
        return Ok(());
    }
    drop(all);
    for _ in 0..MAX_ROUNDS {
        if !module.simplify(c"sroa<preserve-cfg>", |it| it.instructions().any(keeps_reference)) {
            break;
        }
    }
    let passes = c"lower-matrix-intrinsics<minimal>,expand-reductions,scalarizer<load-store>,dce";
    module.simplify(passes, |it| it.instructions().any(needs_scalarizer));
    Ok(())
}

fn keeps_reference(it: Instruction) -> bool {
    it.operation() == Operation::LLVMAlloca && holds_reference(it.element_type())
}

fn needs_scalarizer(it: Instruction) -> bool {
    let is_on_matrix = |it: Function| it.name().starts_with("llvm.matrix.");
    has_long_vector(it) || it.called_function().is_some_and(is_on_matrix)
}

/// The functions, other than built-in ones, that each one calls, once for each call.
pub fn callees<'m>(module: &'m Module) -> FxHashMap<Function<'m>, Vec<Function<'m>>> {
    let mut all = FxHashMap::from_iter(module.functions().map(|it| (it, Vec::new())));
    for callee in module.functions().filter(|&it| it.has_body() || is_import(it)) {
        let calls = callee.value().users().filter(|it| it.callee() == Some(callee));
        calls
            .filter_map(Instruction::function)
            .for_each(|it| all.entry(it).or_default().push(callee));
    }
    all
}

/// Whether its signature has something that a call in a shader cannot freely pass.
pub fn must_be_inlined(function: Function) -> bool {
    let is_awkward = |ty: Type| holds_reference(ty) || is_long_vector(ty);
    function.parameters().map(|it| it.ty()).chain([function.result_type()]).any(is_awkward)
}

/// For each function, in order.
fn choose_inlined(module: &Module) -> Result<Vec<bool>> {
    let functions = Vec::from_iter(module.functions());
    let numbers = FxHashMap::from_iter(functions.iter().copied().zip(1..));
    let callees = callees(module);
    // The graph's entry calls every function.
    let mut graph = vec![Vec::from_iter(1..=functions.len())];
    graph.extend(functions.iter().map(|it| callees[it].iter().map(|it| numbers[it]).collect()));
    let is_chosen = |it: &Function| it.has_body() && it.value().is_used() && must_be_inlined(*it);
    let is_inlined = Vec::from_iter(functions.iter().map(is_chosen));

    let will_inline = is_inlined.contains(&true);
    let (mut sizes, mut added) = (vec![None::<usize>; graph.len()], 0_usize);
    for caller in postorder(&graph).into_iter().filter(|&it| it > 0) {
        let (function, mut size) = (functions[caller - 1], 0_usize);
        let recursive =
            || refusal!("in function @{}: a shader cannot be recursive", function.name());
        for &callee in &graph[caller] {
            let inner = sizes[callee].ok_or_else(recursive)?;
            size = size.saturating_add(inner);
        }
        added = added.saturating_add(size);
        if added > MAX_INLINED {
            return Err(refusal!(
                "in function @{}: inlining the functions that take pointers passes the limit of {MAX_INLINED} instructions",
                function.name()
            ));
        }
        let is_copied =
            is_inlined[caller - 1] || will_inline && function.attributes().has("alwaysinline");
        sizes[caller] = Some(if is_copied { size + function.instructions().count() } else { 0 });
    }
    Ok(is_inlined)
}
