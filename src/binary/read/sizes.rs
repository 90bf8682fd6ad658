//! Chooses the placeholders for sizes that the application specializes.
//!
//! An array's length may be a specialization constant, but the dialect's types and execution modes
//! take only numbers. So each such size is replaced by a *placeholder*, a number that nothing else
//! in the module uses, as [`notation`](crate::binary::notation) describes:
//!
//! ```text
//! %n = OpSpecConstant %int 4
//! %a = OpTypeArray %float %n     =>   !spirv.array<1000001 x f32>
//! ```
//!
//! The size's default value would not do as a placeholder. Another array could have the same
//! length, and a tool that ignores the notation would seem to work, with the size frozen.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use crate::spirv;
use crate::spirv::words::{Id, Opcode};

/// Every placeholder is above this.
const PLACEHOLDER_FLOOR: u32 = 1_000_000;

/// The placeholders that have been chosen.
#[derive(Default)]
pub struct Placeholders {
    /// Few modules have a specialized size, so the survey is made only when one is first met.
    survey: Option<Survey>,
    /// The placeholder of each size, by the first constant that computes it.
    by_constant: FxHashMap<Id, u32>,
    chosen: FxHashSet<u32>,
    last: u32,
}

impl Placeholders {
    /// Returns the placeholder for the specialization constant `id`, and whether it is new.
    pub fn of(&mut self, index: &Index, id: Id) -> (u32, bool) {
        let survey = self.survey.get_or_insert_with(|| Survey::of(index));
        let first = survey.first(id);
        if let Some(&known) = self.by_constant.get(&first) {
            return (known, false);
        }
        self.last = self.last.max(PLACEHOLDER_FLOOR) + 1;
        while survey.taken.contains(&self.last) {
            self.last += 1;
        }
        self.by_constant.insert(first, self.last);
        self.chosen.insert(self.last);
        (self.last, true)
    }

    /// Whether `ty` is an array whose length is a placeholder, so that its elements cannot be
    /// listed.
    pub fn is_specialized(&self, ty: &spirv::Type) -> bool {
        match ty {
            spirv::Type::Array { length: Some(length), .. } => self.chosen.contains(length),
            _ => false,
        }
    }
}

/// What choosing placeholders needs to know of the whole module.
#[derive(Default)]
struct Survey {
    /// The module's own numbers that could be mistaken for placeholders.
    taken: FxHashSet<u32>,
    /// For each `OpSpecConstantOp`, the first that computes the same expression. A front end may
    /// repeat an expression in two types whose sizes the dialect needs to be equal, so equal
    /// expressions share a placeholder.
    first_equal: FxHashMap<Id, Id>,
}

impl Survey {
    fn of(index: &Index) -> Self {
        let (mut this, mut firsts) = (Self::default(), FxHashMap::default());
        for source in index.binary.instructions(index.binary.extent()) {
            match (source.opcode(), source.words) {
                (Opcode::Constant, &[_, _, number, ..]) if number > PLACEHOLDER_FLOOR => {
                    this.taken.insert(number);
                }
                (Opcode::SpecConstantOp, &[ty, id, code, ref operands @ ..]) => {
                    // Only the first `id_count` operands are ids, and the rest are literals.
                    let id_count = match Opcode::from_u32(code) {
                        Some(Opcode::CompositeExtract) => 1,
                        Some(Opcode::CompositeInsert | Opcode::VectorShuffle) => 2,
                        _ => operands.len(),
                    };
                    let mut operands = operands.to_vec();
                    operands.iter_mut().take(id_count).for_each(|id| *id = this.first(*id));
                    this.first_equal.insert(id, *firsts.entry((ty, code, operands)).or_insert(id));
                }
                _ => {}
            }
        }
        this
    }

    /// Returns the first constant that computes the same as `id`.
    fn first(&self, id: Id) -> Id {
        self.first_equal.get(&id).copied().unwrap_or(id)
    }
}
