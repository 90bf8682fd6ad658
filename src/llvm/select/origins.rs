//! Traces a SPIR-V id back to the LLVM instruction or function that it was emitted for.
//!
//! The capabilities and extensions that a module needs are deduced only once it is whole. If one
//! is not permitted, the error has only an id, and this turns that into a place in the user's IR.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Value};
use crate::spirv::module::{EntryPoint, TypedBuilder, Unmet};
use crate::spirv::words::Id;

/// Where the module's ids come from.
#[derive(Default)]
pub struct Origins<'m> {
    /// Each instruction, with the ids that were allocated while it was selected.
    pub instructions: Vec<(Range<Id>, Instruction<'m>)>,
    pub functions: Vec<(Id, Function<'m>)>,
    /// The id of each function and global variable. It is filled once all are translated.
    pub symbols: FxHashMap<Value<'m>, Id>,
}

impl<'m> Origins<'m> {
    /// Records that the ids from `first` on were allocated for this instruction.
    pub fn record(&mut self, out: &TypedBuilder, first: Id, instruction: Instruction<'m>) {
        self.instructions.push((first..out.module.peek_id(), instruction));
    }

    /// Finishes the module and returns its binary, or the first unmet need with its place.
    pub fn finish(&self, out: TypedBuilder, entry_points: &[EntryPoint]) -> Result<Vec<u8>> {
        out.finish(entry_points).map_err(|mut unmet| self.blame(unmet.remove(0)))
    }

    fn blame(&self, Unmet { near, cause }: Unmet) -> Error {
        let mut refusal = cause;
        let mut function = self.functions.iter().find(|it| it.0 == near).map(|it| it.1);
        if function.is_none()
            && let Some(&(_, instruction)) =
                self.instructions.iter().find(|it| it.0.contains(&near))
        {
            refusal = refusal.at(instruction);
            function = instruction.function();
        }
        match function {
            Some(function) => refusal.in_function(function),
            None => refusal,
        }
    }
}
