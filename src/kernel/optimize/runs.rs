//! Finds each *run* of accesses, which no branch or fence divides, and plans how they merge.
//!
//! Only within a run may accesses move towards each other. `spirv::facts::merge` makes the plan,
//! which cuts a run into *pieces* that are one access each:
//!
//! ```text
//! x = a[4i];  y = a[4i + 1]       one run, with a piece of 8 bytes
//! gpu.barrier
//! z = a[4i + 2]                   another run
//! ```
//!
//! On the way, a load of what the run has just stored is replaced by the stored value. If more
//! could merge provided that some accesses do not overlap, the run gets two
//! [versions](super::versions).

use super::accesses::{Access, Kind};
use super::addresses::Addresses;
use super::effects::{Effect, Effects};
use super::versions::{count_feeding_indices, make_versions};
use crate::kernel::facts::Facts;
use crate::mlir::{Block, Context, Op};
use crate::spirv::facts::merge::{self, Plan};
use crate::spirv::facts::stores_read_by_loads;

/// A sequence of accesses with no branch or fence between them, and how they merge.
pub struct Run<'c> {
    /// The accesses, in the same order as the plan's.
    pub accesses: Vec<Access<'c>>,
    pub plan: Plan,
    /// Whether it runs only when a test has found that its accesses overlap.
    pub is_fallback: bool,
}

/// Returns the runs of `function`. Every access is in exactly one.
pub fn plan_runs<'s, 'c>(
    context: &'s Context<'c>,
    effects: &mut Effects<'s, 'c>,
    facts: &mut Facts<'s, 'c>,
    function: Op<'c>,
) -> Vec<Run<'c>> {
    let mut planner =
        Planner { context, effects, facts, addresses: Addresses::default(), runs: Vec::new() };
    for block in function.blocks() {
        planner.plan_block(block);
    }
    planner.runs
}

/// Collects the runs of one function.
struct Planner<'a, 's, 'c> {
    context: &'s Context<'c>,
    effects: &'a mut Effects<'s, 'c>,
    facts: &'a mut Facts<'s, 'c>,
    addresses: Addresses<'c>,
    runs: Vec<Run<'c>>,
}

impl<'c> Planner<'_, '_, 'c> {
    /// Plans the runs in `block`, at any depth. Returns whether it has an access or a fence.
    fn plan_block(&mut self, block: Block<'c>) -> bool {
        let (mut accesses, mut has_effects) = (Vec::new(), false);
        for op in Vec::from_iter(block.ops()) {
            let mut has_inner_effects = false;
            for inner in op.blocks() {
                has_inner_effects |= self.plan_block(inner);
            }
            match self.effects.of(op) {
                Effect::Pure | Effect::Private | Effect::Structured if !has_inner_effects => {
                    continue;
                }
                Effect::Access(access) if self.effects.joins_runs(access) => accesses.push(access),
                effect => {
                    self.plan_run(std::mem::take(&mut accesses));
                    // An access that ends a run still gets a run of its own, because `wide_cells`
                    // must see every access of an array.
                    if let Effect::Access(access) = effect {
                        self.plan_run(vec![access]);
                    }
                }
            }
            has_effects = true;
        }
        self.plan_run(accesses);
        has_effects
    }

    /// Plans one run. It takes the optimistic plan, which assumes that different bases do not
    /// overlap, only if that is cheaper and can be tested at run time.
    fn plan_run(&mut self, mut accesses: Vec<Access<'c>>) {
        if accesses.is_empty() {
            return;
        }
        let mut described = self.describe_all(&accesses);
        if self.forward_stores(&mut accesses, &described) {
            described = self.describe_all(&accesses);
        }
        let optimistic = Plan::new(&described, true);
        if optimistic.assumed.is_empty() {
            return self.runs.push(Run { accesses, plan: optimistic, is_fallback: false });
        }
        let plan = Plan::new(&described, false);
        // A test of addresses can come only after the loads that those are computed from.
        let start = count_feeding_indices(&accesses);
        let head = Plan::new(&described[..start], false);
        let tail = if start == 0 { optimistic } else { Plan::new(&described[start..], true) };
        let is_better = head.cost() + tail.cost() < plan.cost();
        match is_better
            .then(|| make_versions(self.context, self.effects, &accesses[start..], &tail))
            .flatten()
        {
            Some(copies) => {
                let rest = accesses.split_off(start);
                let fallback =
                    if start == 0 { plan } else { Plan::new(&described[start..], false) };
                self.runs.extend([
                    Run { accesses, plan: head, is_fallback: false },
                    Run { accesses: rest, plan: tail, is_fallback: false },
                    Run { accesses: copies, plan: fallback, is_fallback: true },
                ]);
            }
            None => self.runs.push(Run { accesses, plan, is_fallback: false }),
        }
    }

    /// Replaces loads of cells that the run has just stored with the stored values, and removes
    /// them from `accesses`. Returns whether it replaced any.
    fn forward_stores(
        &mut self,
        accesses: &mut Vec<Access<'c>>,
        described: &[merge::Access],
    ) -> bool {
        let mut pairs = stores_read_by_loads(described);
        pairs.retain(|&(store, load)| {
            // A constant is not forwarded. Folding is over, so its users would reach instruction
            // selection with a constant that it might refuse, such as too large a shift amount.
            accesses[store].kind == Kind::Store
                && accesses[load].kind == Kind::Load
                && self.facts.constant(accesses[store].op.operand(1)).is_none()
        });
        for &(store, load) in &pairs {
            accesses[load].op.result().replace_with(accesses[store].op.operand(1));
            self.context.builder.erase(accesses[load].op);
        }
        let (mut loads, mut numbers) = (pairs.iter().map(|pair| pair.1).peekable(), 0..);
        accesses.retain(|_| numbers.next().is_some_and(|it| loads.next_if_eq(&it).is_none()));
        !pairs.is_empty()
    }

    fn describe_all(&mut self, accesses: &[Access<'c>]) -> Vec<merge::Access> {
        let describe = |&access: &Access<'c>| {
            self.addresses.describe(self.facts, &self.effects.arrays[access.array], access)
        };
        accesses.iter().map(describe).collect()
    }
}
