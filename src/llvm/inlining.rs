//! Plans which functions LLVM is to inline, and refuses a plan that would grow without bound.
//!
//! Both back ends must inline some calls: OpenCL those that may trap, and Vulkan also those that
//! pass pointers. If each of 30 functions calls the next twice, that makes a billion copies of the
//! last. So the growth is first added up over the call graph, callees before callers, in time that
//! is linear in the module's size.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::{Function, Inlining, Module};
use crate::spirv::flow::postorder;

/// How many instructions inlining may add to a module.
pub const MAX_INLINED: usize = 1 << 22;

/// What each function of a module calls, once for each call.
pub type Callees<'m> = FxHashMap<Function<'m>, Vec<Function<'m>>>;

/// What is to become of a function.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// It stays, and so do the calls to it.
    Call,
    /// It is inlined, and its own body stays too.
    InlineAndKeep,
    /// It is inlined, and then removed.
    InlineAndRemove,
}

/// How [`plan`] treats a cycle of calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Recursion {
    /// The call that closes the cycle is taken to add nothing.
    Ignored,
    Refused,
}

/// Why there is no plan, with the function at which that was found.
pub enum Refusal<'m> {
    Recursive(Function<'m>),
    /// The plan would add more than [`MAX_INLINED`] instructions.
    TooLarge(Function<'m>),
}

/// Returns the module's call graph, with only the calls to functions that are `wanted`.
pub fn callees<'m>(module: &'m Module, wanted: impl Fn(Function<'m>) -> bool) -> Callees<'m> {
    let mut all = FxHashMap::from_iter(module.functions().map(|it| (it, Vec::new())));
    for callee in module.functions().filter(|&it| wanted(it)) {
        callee.callers().for_each(|caller| all.entry(caller).or_default().push(callee));
    }
    all
}

/// Returns the functions that call one of `targets`, directly or through other functions.
pub fn transitive_callers<'m>(
    targets: impl Iterator<Item = Function<'m>>,
) -> FxHashSet<Function<'m>> {
    let (mut pending, mut all) = (Vec::from_iter(targets), FxHashSet::default());
    while let Some(function) = pending.pop() {
        pending.extend(function.callers().filter(|&it| all.insert(it)));
    }
    all
}

/// Returns how to inline each of the module's functions, in order, with `None` for one that stays.
///
/// Inlining a chain of calls from its far end would copy that end once for each link. So the plan
/// is in rounds, each of which takes every second link that is left. A function's round is the
/// number of trailing zeros in its height, which is the length of the longest inlined chain that it
/// starts.
///
/// ```text
/// calls       a -> b -> c -> d -> e
/// height      5    4    3    2    1
/// round       0    2    0    1    0
/// ```
pub fn plan<'m>(
    module: &'m Module,
    callees: &Callees<'m>,
    recursion: Recursion,
    choose: impl Fn(Function<'m>) -> Choice,
) -> Result<Vec<Option<Inlining>>, Refusal<'m>> {
    let functions = Vec::from_iter(module.functions());
    // Node 0 of the graph is an entry that calls every function, so function `n` is node `n + 1`.
    let nodes = FxHashMap::from_iter(functions.iter().copied().zip(1..));
    let mut graph = vec![Vec::from_iter(1..=functions.len())];
    graph.extend(functions.iter().map(|it| callees[it].iter().map(|it| nodes[it]).collect()));

    // For each function that has been visited, this has how many instructions a call to it adds,
    // and the length of the longest chain of inlined calls that starts there.
    let mut costs = vec![None::<(usize, u32)>; graph.len()];
    let (mut plan, mut added) = (vec![None; functions.len()], 0_usize);
    for caller in postorder(&graph).into_iter().filter(|&it| it > 0) {
        let (function, mut growth, mut links) = (functions[caller - 1], 0_usize, 1);
        for &callee in &graph[caller] {
            match costs[callee] {
                Some((size, chain)) => {
                    (growth, links) = (growth.saturating_add(size), links.max(chain + 1))
                }
                None if recursion == Recursion::Refused => {
                    return Err(Refusal::Recursive(function));
                }
                None => {}
            }
        }
        let choice = choose(function);
        let is_kept = choice != Choice::InlineAndRemove;
        added = added.saturating_add(if is_kept { growth } else { 0 });
        if added.max(growth) > MAX_INLINED {
            return Err(Refusal::TooLarge(function));
        }
        let is_inlined = choice != Choice::Call;
        costs[caller] = Some(if is_inlined {
            (growth + function.instructions().count(), links)
        } else {
            (0, 0)
        });
        plan[caller - 1] = is_inlined.then(|| Inlining { round: links.trailing_zeros(), is_kept });
    }
    Ok(plan)
}
