//! Finds each *run* of accesses that no branch or fence divides, and plans how they merge.

use rustc_hash::FxHashMap;

use super::Optimizer;
use super::accesses::{Access, Effect, Kind};
use super::rows::stride_operand;
use super::sums::Sums;
use super::versions::count_feeding_indices;
use crate::kernel::facts::IntegerOp;
use crate::mlir::{Block, Op};
use crate::spirv::StorageClass;
use crate::spirv::facts::merge::{self, Plan};
use crate::spirv::facts::{Place, Sum, WIDEST, stores_read_by_loads};

pub struct Run<'c> {
    /// In the order of the plan's.
    pub accesses: Vec<Access<'c>>,
    pub plan: Plan,
    /// Whether it runs only when a test has found that its accesses overlap.
    pub is_fallback: bool,
}

/// The numbers of one function's bases, by the space, the size of a cell, and the index less its constant.
pub type Bases = FxHashMap<(usize, u32, Sum), usize>;

impl<'c> Optimizer<'_, 'c> {
    pub(super) fn plan_function(&mut self, function: Op<'c>, runs: &mut Vec<Run<'c>>) {
        let mut bases = Bases::default();
        // Simplifying has changed the ops that the sums so far were made of.
        self.sums = Sums::default();
        for block in function.blocks() {
            self.plan_block(block, &mut bases, runs);
        }
    }

    /// Gives whether the block has an access or a fence.
    fn plan_block(&mut self, block: Block<'c>, bases: &mut Bases, runs: &mut Vec<Run<'c>>) -> bool {
        let (mut accesses, mut has_effects) = (Vec::new(), false);
        for op in Vec::from_iter(block.ops()) {
            let mut has_inner_effects = false;
            for inner in op.blocks() {
                has_inner_effects |= self.plan_block(inner, bases, runs);
            }
            match self.effect(op) {
                Effect::Pure | Effect::Private | Effect::Structured if !has_inner_effects => {
                    continue;
                }
                Effect::Access(access) if self.joins_runs(access) => accesses.push(access),
                effect => {
                    self.plan_run(std::mem::take(&mut accesses), bases, runs);
                    // It is a run of its own, as `rows` must see every access of an array.
                    if let Effect::Access(access) = effect {
                        self.plan_run(vec![access], bases, runs);
                    }
                }
            }
            has_effects = true;
        }
        self.plan_run(accesses, bases, runs);
        has_effects
    }

    pub(super) fn joins_runs(&self, access: Access<'c>) -> bool {
        match access.kind {
            Kind::Load | Kind::Store | Kind::StoreBits => true,
            Kind::LoadMatrix | Kind::StoreMatrix => false,
            // What it finds in a buffer may tell the invocation that other memory is ready.
            Kind::Atomic => {
                !access.op.result().is_used()
                    || self.memory.arrays[access.array].class == StorageClass::Workgroup
            }
        }
    }

    fn plan_run(
        &mut self,
        mut accesses: Vec<Access<'c>>,
        bases: &mut Bases,
        runs: &mut Vec<Run<'c>>,
    ) {
        if accesses.is_empty() {
            return;
        }
        let mut described = self.describe_all(&accesses, bases);
        if self.forward_stores(&mut accesses, &described) {
            described = self.describe_all(&accesses, bases);
        }
        let assuming = Plan::new(&described, true);
        if assuming.assumed.is_empty() {
            return runs.push(Run { accesses, plan: assuming, is_fallback: false });
        }
        let plan = Plan::new(&described, false);
        // A test of addresses can come only after the loads that those are computed from.
        let start = count_feeding_indices(&accesses);
        let head = Plan::new(&described[..start], false);
        let tail = if start == 0 { assuming } else { Plan::new(&described[start..], true) };
        let is_better = head.cost() + tail.cost() < plan.cost();
        match is_better.then(|| self.make_versions(&accesses[start..], &tail)).flatten() {
            Some(copies) => {
                let rest = accesses.split_off(start);
                let fallback =
                    if start == 0 { plan } else { Plan::new(&described[start..], false) };
                runs.extend([
                    Run { accesses, plan: head, is_fallback: false },
                    Run { accesses: rest, plan: tail, is_fallback: false },
                    Run { accesses: copies, plan: fallback, is_fallback: true },
                ]);
            }
            None => runs.push(Run { accesses, plan, is_fallback: false }),
        }
    }

    /// Replaces each load of a cell that the run has just stored. Gives whether there was one.
    fn forward_stores(
        &mut self,
        accesses: &mut Vec<Access<'c>>,
        described: &[merge::Access],
    ) -> bool {
        let mut pairs = stores_read_by_loads(described);
        pairs.retain(|&(store, load)| {
            // It is too late to simplify the users of a constant, which `select` might refuse.
            accesses[store].kind == Kind::Store
                && accesses[load].kind == Kind::Load
                && self.facts.constant(accesses[store].op.operand(1)).is_none()
        });
        for &(store, load) in &pairs {
            self.replace(accesses[load].op, &[accesses[store].op.operand(1)]);
        }
        let (mut loads, mut numbers) = (pairs.iter().map(|pair| pair.1).peekable(), 0..);
        accesses.retain(|_| numbers.next().is_some_and(|it| loads.next_if_eq(&it).is_none()));
        !pairs.is_empty()
    }

    fn describe_all(&mut self, accesses: &[Access<'c>], bases: &mut Bases) -> Vec<merge::Access> {
        accesses.iter().map(|&access| self.describe(access, bases)).collect()
    }

    pub(super) fn describe(&mut self, access: Access<'c>, bases: &mut Bases) -> merge::Access {
        let (array, index) = (&self.memory.arrays[access.array], access.index());
        let (bytes, mut widest) = (array.cell_bytes, array.widest);
        let space = if array.class == StorageClass::Workgroup { 1 + access.array } else { 0 };
        let sum = self.sums.of(&mut self.facts, index);
        let (offset, next) = (i64::from(sum.constant) * i64::from(bytes), bases.len());
        let base = *bases.entry((space, bytes, Sum { constant: 0, ..sum })).or_insert(next);
        let fact = self.facts.of(index).expect("an index is an integer");
        let (cells, rest) = fact.residue((WIDEST / bytes).max(1));
        let (window, phase) = ((cells * bytes).min(WIDEST), rest * bytes);

        let whole = u128::MAX >> (128 - 8 * bytes.min(WIDEST));
        let bits = match access.kind {
            Kind::Load | Kind::StoreBits => self.bits_touched(access).map(u128::from),
            _ => None,
        };
        if !matches!(
            (access.kind, bits),
            (Kind::Load | Kind::Store, _) | (Kind::StoreBits, Some(_))
        ) {
            widest = 0;
        }
        let (bits, has_more) = (bits.unwrap_or(whole), stride_operand(access).is_some());
        let place = Place { space, base, offset, window, phase, bits, has_more };
        merge::Access { variable: access.array, place, bytes, is_store: access.writes(), widest }
    }

    /// The bits of its word that a narrow access touches, if they are known.
    pub(super) fn bits_touched(&mut self, access: Access<'c>) -> Option<u32> {
        if access.kind == Kind::StoreBits {
            return Some(!self.facts.constant(access.op.operand(1))? as u32);
        }
        let is_word = self.memory.arrays[access.array].cell_bytes == 4;
        let mut fields = access.op.result().uses().into_iter().map(|(user, number)| {
            let is_field = is_word
                && number == 0
                && matches!(self.facts.kind(user)?, IntegerOp::BitField { .. });
            let [offset, count] =
                is_field.then_some([1, 2])?.map(|it| self.facts.of(user.operand(it))?.amount());
            Some(((1_u32 << count?) - 1).wrapping_shl(offset?))
        });
        fields.try_fold(0, |all, bits| Some(all | bits?)).filter(|&bits| bits != 0)
    }
}
