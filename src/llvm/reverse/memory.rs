//! Memory operands, and copies.

use khronos::MemoryAccess;
use rustc_hash::FxHashSet;

use super::spirv_calls::has_result;
use super::types::Type;
use super::{Read, Translator, Value};
use crate::spirv::words::Opcode::{self, CopyMemory};
use crate::spirv::words::{Binary, Id};

/// The ids of those types, and of the values that have one.
pub fn untyped_pointers(binary: &Binary) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();
    for instruction in binary.instructions(binary.extent()) {
        match (instruction.opcode(), instruction.words) {
            (Opcode::TypeUntypedPointerKHR, &[id, ..]) => _ = found.insert(id),
            (opcode, &[ty, id, ..]) if found.contains(&ty) && has_result(opcode) => {
                _ = found.insert(id)
            }
            _ => {}
        }
    }
    found
}

/// Memory operands.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    is_nontemporal: bool,
    alignment: Option<u32>,
}

impl Access {
    /// None if there are no words.
    fn take(words: &mut &[u32]) -> Option<Self> {
        let flags = MemoryAccess::from_bits_truncate(*words.split_off_first()?);
        Some(Self {
            is_volatile: flags.contains(MemoryAccess::VOLATILE),
            is_nontemporal: flags.contains(MemoryAccess::NONTEMPORAL),
            alignment: flags
                .contains(MemoryAccess::ALIGNED)
                .then(|| words.split_off_first().copied())
                .flatten(),
        })
    }
}

impl Translator<'_> {
    /// What comes after the keyword of a load or store, and what comes last.
    pub(super) fn access(&mut self, mut words: &[u32]) -> (&'static str, std::string::String) {
        let Access { is_volatile, is_nontemporal, alignment } =
            Access::take(&mut words).unwrap_or_default();
        let mut ending = alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default();
        if is_nontemporal {
            ending += ", !nontemporal !{i32 1}";
        }
        (if is_volatile { "volatile " } else { "" }, ending)
    }

    pub(super) fn size_of(&self, pointer: &Type) -> Read<i64> {
        let layout = pointer.pointee().and_then(|pointee| pointee.layout(self.pointer_bits / 8));
        Ok(layout
            .ok_or_else(|| self.fail("its pointee has no size that fits in 32 bits"))?
            .0
            .into())
    }

    pub(super) fn copy(&mut self, target: Id, source: Id, mut rest: &[u32]) -> Read {
        // One of the two has a pointee, which is what is copied.
        let typed =
            self.value(if self.untyped_pointers.contains(&target) { source } else { target })?;
        let (target, source) = (self.value(target)?, self.value(source)?);
        let size = match self.source.opcode() {
            CopyMemory => self.size_type().number(self.size_of(&typed.ty)?),
            _ => self.value(*rest.split_off_first().ok_or_else(|| self.unsupported())?)?,
        };
        let write = Access::take(&mut rest).unwrap_or_default();
        let read = Access::take(&mut rest).unwrap_or(write);
        let name = format!(
            "llvm.memcpy.{}.{}.{}",
            target.ty.suffix(),
            source.ty.suffix(),
            size.ty.suffix()
        );
        let aligned = |pointer: Value, access: Access| match access.alignment {
            Some(bytes) => Value::new(pointer.ty, format_args!("align {bytes} {}", pointer.text)),
            None => pointer,
        };
        let is_volatile = Value::new(Type::Int(1), write.is_volatile || read.is_volatile);
        self.intrinsic(
            &name,
            Type::Void,
            &[aligned(target, write), aligned(source, read), size, is_volatile],
        );
        Ok(())
    }
}
