//! The sizes, alignments and offsets that a module's data layout gives to types.
//!
//! The back ends need them wherever SPIR-V must agree with LLVM about where bytes lie.

use llvm_sys::core::{LLVMGetTypeContext, LLVMTypeIsSized};
use llvm_sys::target::{
    LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement,
    LLVMStoreSizeOfType,
};

use super::handles::{Instruction, Type, Value};
use super::module::Module;

impl Module {
    /// Returns how many bytes apart two values of the type lie in an array, or `None` if it has no
    /// size.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        // The layout caches each struct by its address, so one that another module frees would leave
        // a stale entry. The other methods here all pass through this check.
        // SAFETY: the type is alive.
        assert!(unsafe { LLVMGetTypeContext(ty.0) } == self.context, "the type is this module's");
        // SAFETY: only a sized type is measured.
        unsafe {
            (LLVMTypeIsSized(ty.0) != 0)
                .then(|| LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0))
        }
    }

    /// Returns a type's alignment in bytes, which is 1 if it has no size.
    pub fn alignment_of(&self, ty: Type) -> u32 {
        // SAFETY: only a sized type is measured.
        self.size_of(ty).map_or(1, |_| unsafe {
            LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.raw), ty.0)
        })
    }

    /// Returns how many bytes a store of the type writes, or zero if it has no size. Unlike
    /// [`Self::size_of`], it does not round an integer or a vector up to its alignment.
    pub fn stored_size_of(&self, ty: Type) -> u64 {
        // SAFETY: only a sized type is measured.
        self.size_of(ty)
            .map_or(0, |_| unsafe { LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0) })
    }

    /// Returns a member's offset in bytes, or `None` unless `ty` is a sized struct with that
    /// member.
    pub fn offset_of(&self, ty: Type, member: u32) -> Option<u64> {
        ty.part(member).filter(|_| ty.is_struct()).and(self.size_of(ty))?;
        // SAFETY: it is a sized struct of this module, and has that member.
        Some(unsafe { LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw), ty.0, member) })
    }

    /// Returns each index of a `getelementptr`, with a stride and an offset. The index adds
    /// `index * stride + offset` bytes. The stride is zero for an index into a struct, and the
    /// offset is zero for any other.
    pub fn strides<'m>(
        &'m self,
        step: Instruction<'m>,
    ) -> impl Iterator<Item = (Value<'m>, u64, u64)> {
        step.operands().skip(1).scan(None, move |whole: &mut Option<Type<'m>>, index| {
            let number = index.word().unwrap_or(0);
            let offset = whole.and_then(|whole| self.offset_of(whole, number));
            let part = whole.map_or(Some(step.element_type()), |whole| whole.part(number))?;
            *whole = Some(part);
            Some(
                offset.map_or_else(
                    || (index, self.size_of(part).unwrap_or(0), 0),
                    |it| (index, 0, it),
                ),
            )
        })
    }
}
