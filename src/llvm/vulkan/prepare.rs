//! Has LLVM's own passes remove what a shader cannot have: pointers and resources that are passed
//! to functions or kept in variables, vectors of other lengths than 2, 3 and 4, a function that runs
//! in several stages, and a trap that has callers to leave.

use rustc_hash::{FxHashMap, FxHashSet};

use super::control::is_trap;
use super::entry_points::is_entry_point;
use super::functions::is_import;
use super::stages::stages_of;
use super::types::{has_long_vector, holds_reference, is_long_vector};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Inlining, Instruction, Module, Operation, Type};
use crate::spirv::flow::postorder;

/// How many instructions inlining may add.
const MAX_INLINED: usize = 1 << 22;

/// Each round frees the variables that only those of the round before pointed at.
const MAX_ROUNDS: usize = 8;

pub fn prepare(module: &mut Module, is_library: bool) -> Result {
    module.inline_in_rounds(&plan_inlining(module, is_library)?);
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
pub type Callees<'m> = FxHashMap<Function<'m>, Vec<Function<'m>>>;

pub fn callees(module: &Module) -> Callees<'_> {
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

/// Those that may reach a trap, through any calls.
fn trapping(module: &Module) -> FxHashSet<Function<'_>> {
    let (mut pending, mut all) =
        (Vec::from_iter(module.functions().filter(|&it| is_trap(it))), FxHashSet::default());
    while let Some(function) = pending.pop() {
        pending.extend(function.callers().filter(|&it| all.insert(it)));
    }
    all
}

/// For each function, in order.
///
/// To inline a chain from its far end would copy that end once for each link. So each round takes
/// every second link that is left, and removes those that have no other use.
fn plan_inlining(module: &Module, is_library: bool) -> Result<Vec<Option<Inlining>>> {
    let functions = Vec::from_iter(module.functions());
    let numbers = FxHashMap::from_iter(functions.iter().copied().zip(1..));
    let callees = callees(module);
    let (stages, trapping) = (stages_of(&callees), trapping(module));
    // The graph's entry calls every function.
    let mut graph = vec![Vec::from_iter(1..=functions.len())];
    graph.extend(functions.iter().map(|it| callees[it].iter().map(|it| numbers[it]).collect()));
    let is_called = |it: Function| it.has_body() && it.value().is_used() && !is_entry_point(it);
    let is_needed = |it: Function| {
        let is_shared = stages.get(&it).is_some_and(|it| it.len() > 1);
        is_called(it) && (must_be_inlined(it) || is_shared || trapping.contains(&it))
    };
    let will_inline = functions.iter().copied().any(is_needed);

    // What a call of each one adds: so many instructions, through so many links.
    let mut copies = vec![None::<(usize, u32)>; graph.len()];
    let (mut plan, mut added) = (vec![None; functions.len()], 0_usize);
    for caller in postorder(&graph).into_iter().filter(|&it| it > 0) {
        let (function, mut size, mut links) = (functions[caller - 1], 0_usize, 1);
        let recursive =
            || untyped!("in function @{}: a shader cannot be recursive", function.name());
        for &callee in &graph[caller] {
            let inner = copies[callee].ok_or_else(recursive)?;
            (size, links) = (size.saturating_add(inner.0), links.max(inner.1 + 1));
        }
        // LLVM's pass also takes those that the source has marked.
        let is_marked = is_called(function) && function.attributes().has("alwaysinline");
        let is_inlined = will_inline && (is_marked || is_needed(function));
        let is_kept = !is_inlined || is_library && function.value().is_exported();
        added = added.saturating_add(if is_kept { size } else { 0 });
        if added.max(size) > MAX_INLINED {
            return Err(untyped!(
                "in function @{}: inlining the functions that a shader cannot call passes the limit of {MAX_INLINED} instructions",
                function.name()
            ));
        }
        copies[caller] =
            Some(if is_inlined { (size + function.instructions().count(), links) } else { (0, 0) });
        plan[caller - 1] = is_inlined.then(|| Inlining { round: links.trailing_zeros(), is_kept });
    }
    Ok(plan)
}
