//! Finishes the module, and tells which instruction or function is to blame if that fails.

use std::ops::Range;

use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Value};
use crate::spirv::module::{EntryPoint, TypedBuilder, Unmet};
use crate::spirv::words::Id;
use rustc_hash::FxHashMap;

/// Where the module's ids come from.
#[derive(Default)]
pub struct Origins<'m> {
    /// The ids that were new while each was selected.
    pub instructions: Vec<(Range<Id>, Instruction<'m>)>,
    pub functions: Vec<(Id, Function<'m>)>,
    /// The id of each function and variable, once all are translated.
    pub symbols: FxHashMap<Value<'m>, Id>,
}

impl Origins<'_> {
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
