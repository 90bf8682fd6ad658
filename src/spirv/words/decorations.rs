//! The decorations of each id in a binary, with those that groups give it.

use rustc_hash::FxHashMap;

use super::{Id, Instruction, Opcode, Operands, ReadError};

const MAX_COPIED: usize = 1 << 20;

#[derive(Default)]
pub struct Decorations<'w> {
    /// Each starts with the decoration's number.
    all: FxHashMap<Id, Vec<Operands<'w>>>,
    copied: usize,
}

impl<'w> Decorations<'w> {
    /// Takes an `OpGroupDecorate`, or an instruction that decorates one id.
    pub fn add(&mut self, instruction: Instruction<'w>) -> Result<(), ReadError> {
        let ([id], operands) = instruction.leading()?;
        if instruction.opcode() != Opcode::GroupDecorate {
            instruction.leading::<2>()?;
            self.all.entry(id).or_default().push(operands);
            return Ok(());
        }
        let shared = self.of(id).to_vec();
        self.copied += shared.len() * operands.rest.len();
        if self.copied > MAX_COPIED {
            let cause = format_args!("groups give more than the limit of {MAX_COPIED} decorations");
            return Err(instruction.fail(cause));
        }
        operands.rest.iter().for_each(|&id| self.all.entry(id).or_default().extend(&shared));
        Ok(())
    }

    pub fn of(&self, id: Id) -> &[Operands<'w>] {
        self.all.get(&id).map_or(&[], Vec::as_slice)
    }
}
