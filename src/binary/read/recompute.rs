//! Finds the pointers and images that must be computed again at each use.
//!
//! A value that is defined in a selection or a loop, and used after it, has to become a result of
//! that region. If only some paths define it, the writer would later turn that result into an
//! `OpPhi`, and logical addressing forbids a phi of pointers or images. But such a value is a pure
//! function of a variable and some integers. So the integers leave the region, and each use repeats
//! the instructions:
//!
//! ```text
//! selection {                             %j = selection { ... %i }
//!   ... %p = AccessChain %v[%i]      =>   %p = AccessChain %v[%j]
//! }                                       Load %p
//! Load %p
//! ```

use rustc_hash::FxHashSet;

use super::index::Index;
use super::operands::used_ids;
use crate::spirv::flow::Region;
use crate::spirv::words::{Id, Instruction, Opcode};

/// How many instructions one use may repeat.
const MAX_STEPS: usize = 16;

/// How many times a function may be planned in all. Recomputing one value can make another leave
/// its region.
pub const MAX_ROUNDS: usize = 16;

/// Returns the chain of instructions that computes the pointer or image `id`, starting with the one
/// that defines `id` and following first operands. It ends before an instruction that cannot be
/// repeated, or after [`MAX_STEPS`].
pub fn steps<'w>(index: &Index<'w>, id: Id) -> Vec<Instruction<'w>> {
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

/// The ids that are computed again at each use.
#[derive(Default)]
pub struct Recomputed(FxHashSet<Id>);

impl Recomputed {
    /// Adds the pointers and images that the plan would make results of `regions`. Returns whether
    /// any is new, in which case the function must be planned again.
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

    /// Calls `need` with each id that a use of `id` needs: itself, or those that it is recomputed
    /// from.
    pub fn for_each_input(&self, id: Id, index: &Index, mut need: impl FnMut(Id)) {
        if !self.has(id) {
            return need(id);
        }
        let steps = steps(index, id);
        steps.iter().flat_map(|&step| used_ids(index, step).skip(1)).for_each(|&id| need(id));
        steps.last().iter().for_each(|first| need(first.words[2]));
    }
}
