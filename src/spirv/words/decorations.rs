//! An index of a binary's decorations by the id that they apply to.
//!
//! Decorations come before the things that they describe, so the readers collect them first.
//! `OpGroupDecorate` is expanded here, and so no reader needs to know about decoration groups.

use rustc_hash::FxHashMap;

use super::Opcode;
use super::header::Id;
use super::reader::{Instruction, Operands, ReadError};

/// The most decorations that all of a binary's `OpGroupDecorate`s may copy to their targets. A
/// small binary could otherwise ask for quadratically many.
const MAX_COPIED: usize = 1 << 20;

/// The decorations that have been read so far.
#[derive(Default)]
pub struct Decorations<'w> {
    /// The operands of each decoration of an id, starting at the decoration's number.
    all: FxHashMap<Id, Vec<Operands<'w>>>,
    /// How many of those came from groups.
    copied: usize,
}

impl<'w> Decorations<'w> {
    /// Records an `OpGroupDecorate`, or an instruction that decorates one id.
    pub fn add(&mut self, instruction: Instruction<'w>) -> Result<(), ReadError> {
        let ([id], operands) = instruction.leading()?;
        if instruction.opcode() != Opcode::GroupDecorate {
            // This checks that the decoration's number is there, which `of` promises.
            instruction.leading::<2>()?;
            self.all.entry(id).or_default().push(operands);
            return Ok(());
        }
        let shared = self.of(id).to_vec();
        self.copied += shared.len() * operands.rest.len();
        if self.copied > MAX_COPIED {
            let cause = over_limit!("groups give more than the limit of {MAX_COPIED} decorations");
            return Err(instruction.error(cause));
        }
        operands.rest.iter().for_each(|&id| self.all.entry(id).or_default().extend(&shared));
        Ok(())
    }

    /// Returns the decorations of `id`. The first operand of each is the decoration's number.
    pub fn of(&self, id: Id) -> &[Operands<'w>] {
        self.all.get(&id).map_or(&[], Vec::as_slice)
    }
}
