//! The intrinsics on ranges of memory.

use khronos::MemoryAccess;

use super::Selector;
use super::memory::memory_operands;
use crate::llvm::Result;
use crate::llvm::ir::Instruction;
use crate::spirv::module::Kind;
use crate::spirv::words::Opcode;

impl<'m> Selector<'_, 'm> {
    /// `lifetime.start` or `lifetime.end`. Khronos's reader takes a size only for bytes.
    pub(super) fn mark_lifetime(&mut self, call: Instruction<'m>, opcode: Opcode) -> Result {
        let Some(&variable) = self.body.allocated.get(&call.operand(0)) else { return Ok(()) };
        let (class, content) = self.out.pointer(variable.ty)?;
        let typed =
            self.out.typed_pointer(class, content).and_then(|ty| self.out.cast(variable, ty))?;
        // The size is zero unless the pointee is a byte (SPIR-V, OpLifetimeStart).
        self.out.statement(opcode, &[typed.id, (self.out.kind(content) == Kind::Int(8)).into()])
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn move_bytes(&mut self, call: Instruction<'m>, name: &str) -> Result {
        let count = self.operand(call.operand(2))?;
        if call.operand(2).ty().lanes().is_some() {
            return Err(untyped!("its count of bytes is a vector"));
        }
        if self.out.known(count) == Some(0) {
            return Ok(());
        }
        let is_volatile = call.operand(3).bits() == Some(1);
        let flags = if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
        let byte = self.out.ty(Kind::Int(8))?;
        let target = self.pointer_to(call.operand(0), byte)?;
        let source = match name.starts_with("memset") {
            true => self.operand(call.operand(1))?,
            false => self.pointer_to(call.operand(1), byte)?,
        };
        if name.starts_with("memcpy") {
            let [to, from] = [0, 1].map(|number| call.argument_alignment(number));
            let hints =
                match to.zip(from).is_some_and(|(to, from)| to != from) && self.out.may_use(4) {
                    true => [memory_operands(flags, to), memory_operands(flags, from)].concat(),
                    false => memory_operands(flags, to.min(from)).to_vec(),
                };
            let operands = [&[target.id, source.id, count.id], &hints[..]].concat();
            return self.out.statement(Opcode::CopyMemorySized, &operands);
        }
        // A move to a higher address starts from the end.
        let backwards = (name == "memmove").then(|| {
            let addresses = [self.address_bits(source)?, self.address_bits(target)?];
            Ok::<_, crate::Error>((
                self.out.test(Opcode::ULessThan, &addresses)?,
                self.out.with_number(Opcode::ISub, count, 1)?,
            ))
        });
        let (backwards, hints) = (backwards.transpose()?, memory_operands(flags, None));
        self.repeat(count, |Self { out, .. }, mut index| {
            let mut value = source;
            if let Some((is_backwards, last)) = backwards {
                let mirrored = out.binary(Opcode::ISub, last, index)?;
                index = out.select(is_backwards, mirrored, index)?;
                let from = out.chain(Opcode::PtrAccessChain, byte, source, &[index.id])?;
                value = out.op(Opcode::Load, byte, &[&[from.id], &hints[..]].concat())?;
            }
            let to = out.chain(Opcode::PtrAccessChain, byte, target, &[index.id])?;
            out.statement(Opcode::Store, &[&[to.id, value.id], &hints[..]].concat())
        })
    }
}
