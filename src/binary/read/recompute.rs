//! Pointers and images that leave a construct on only some of its paths.
//!
//! As a region's parameter such a value would be written as an `OpPhi`, which logical addressing
//! forbids. But it is a pure function of a variable and some integers, so each use makes it again.

use rustc_hash::FxHashSet;

use super::index::Index;
use super::instructions::used_ids;
use super::{Read, Reader};
use crate::mlir::Value;
use crate::spirv::flow::Region;
use crate::spirv::words::{Id, Instruction, Opcode};

/// How many instructions one use may repeat.
const MAX_STEPS: usize = 16;

/// How often a function may be planned again, each time with longer chains made anew.
pub const MAX_ROUNDS: usize = 16;

/// The instructions that lead from a variable to `id`, last first, if they can be repeated anywhere.
fn steps<'w>(index: &Index<'w>, id: Id) -> Vec<Instruction<'w>> {
    let is_repeatable = |source: &Instruction| {
        let ty = source.words.first().and_then(|&ty| index.find(ty)).map(Instruction::opcode);
        source.words.len() > 2
            && matches!(
                (source.opcode(), ty),
                (
                    Opcode::AccessChain | Opcode::InBoundsAccessChain | Opcode::CopyObject,
                    Some(Opcode::TypePointer)
                ) | (
                    Opcode::Load | Opcode::Image | Opcode::CopyObject,
                    Some(Opcode::TypeImage | Opcode::TypeSampledImage)
                )
            )
    };
    let next = |id| index.find(id).filter(is_repeatable);
    std::iter::successors(next(id), |source| next(source.words[2])).take(MAX_STEPS).collect()
}

#[derive(Default)]
pub struct Recomputed(FxHashSet<Id>);

impl Recomputed {
    /// Adds those among the regions' parameters. If any is new, the function must be planned again.
    pub fn add_from(&mut self, regions: &[Region], index: &Index) -> bool {
        let known = self.0.len();
        let parameters = regions.iter().flat_map(|region| &region.parameters).map(|value| value.id);
        self.0.extend(parameters.filter(|&id| !steps(index, id).is_empty()));
        self.0.len() > known
    }

    #[inline]
    pub fn has(&self, id: Id) -> bool {
        !self.0.is_empty() && self.0.contains(&id)
    }

    /// What a use of `id` needs: itself, or else what it is made from.
    pub fn needs(&self, id: Id, index: &Index, mut need: impl FnMut(Id)) {
        if !self.has(id) {
            return need(id);
        }
        let steps = steps(index, id);
        steps.iter().flat_map(|&step| used_ids(index, step).skip(1)).for_each(|&id| need(id));
        steps.last().iter().for_each(|first| need(first.words[2]));
    }
}

impl<'c> Reader<'_, 'c> {
    /// Every id is left with the value that it had.
    #[cold]
    pub(super) fn recompute(&mut self, id: Id, user: Instruction) -> Read<Value<'c>> {
        let steps = steps(self.index, id);
        let before = Vec::from_iter(
            steps
                .iter()
                .filter_map(|step| Some((step.words[1], self.cursor.values.get(step.words[1])?))),
        );
        let recomputed = std::mem::take(&mut self.cursor.recomputed);
        steps.into_iter().rev().try_for_each(|step| self.instruction(step))?;
        let value = self.bound_value(id, user);
        self.cursor.recomputed = recomputed;
        before.into_iter().for_each(|(id, value)| _ = self.cursor.values.insert(id, value));
        value
    }
}
