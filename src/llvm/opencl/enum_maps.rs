//! Maps an argument that is one of OpenCL C's enums to the number that SPIR-V has for it.
//!
//! A constant is looked up at compile time. Any other value goes to a helper function that has a
//! `switch`, in the form that Khronos's translator writes and its tests pin.
//!
//! ```text
//! memory_scope_device                 OpConstant %uint 1
//! %scope                              OpFunctionCall %uint %__translate_ocl_memory_scope %scope
//! ```

use khronos::StorageClass;

use super::call::Call;
use crate::llvm::Result;
use crate::llvm::select::Helper;
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// The translation of one enum.
pub struct EnumMap<'a> {
    /// The name of the helper function.
    pub name: &'a str,
    /// SPIR-V's number for each value of the enum.
    pub table: &'a [u32],
    /// The values that the helper has a case for.
    pub cases: &'a [usize],
    /// The case that the helper uses for any value that is not in `cases`.
    pub fallback: usize,
}

impl EnumMap<'_> {
    /// Returns SPIR-V's number for the argument at position `number`, or `default` if the call has
    /// no such argument. The result also has the bits of `extra` set.
    pub fn apply(&self, call: &mut Call, number: usize, default: u32, extra: u32) -> Result<Typed> {
        if let Some(known) = call.constant_bits(number) {
            let entry = self.table.get(known as usize).ok_or_else(|| call.unsupported())?;
            return call.out.word(entry | extra);
        }
        let Some(&key) = call.arguments.get(number) else { return call.out.word(default | extra) };
        let key = call.out.resize(key, 32, false)?;
        let helper = Helper { name: self.name, is_exported: false, result: call.out.word_type()? };
        let entry =
            call.helpers.call(call.out, helper, &[key], |out, key| self.look_up(out, key[0]))?;
        match extra {
            0 => Ok(entry),
            _ => call.out.with_number(Opcode::BitwiseOr, entry, extra.into()),
        }
    }

    /// Emits the body of the helper, whose parameter is `key`.
    fn look_up(&self, out: &mut TypedBuilder, key: Typed) -> Result {
        let word = out.word_type()?;
        let (result, declaration) = out.variable(StorageClass::Function, word, None)?;
        out.code.0.extend(declaration.0);
        let labels = Vec::from_iter(self.table.iter().map(|_| out.module.new_id()));
        let mut operands = vec![key.id, labels[self.fallback]];
        operands.extend(self.cases.iter().flat_map(|&case| [case as u32, labels[case]]));
        out.statement(Opcode::Switch, &operands)?;
        let exit = out.module.new_id();
        for &case in self.cases {
            out.start_block(labels[case])?;
            let entry = out.word(self.table[case])?;
            out.statement(Opcode::Store, &[result.id, entry.id])?;
            out.statement(Opcode::Branch, &[exit])?;
        }
        out.start_block(exit)?;
        let entry = out.load(result)?;
        out.statement(Opcode::ReturnValue, &[entry.id])
    }
}
