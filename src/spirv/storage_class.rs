//! Properties of a storage class, which is the kind of memory that a pointer points into (SPIR-V
//! specification, "Storage Class"). The enum belongs to the `spirv` crate, so they are an extension
//! trait. Layout and the memory passes use them.

use khronos::StorageClass::{self, *};

/// The questions that the compiler asks about a storage class.
#[allow(clippy::wrong_self_convention, reason = "a storage class is `Copy`")]
pub trait StorageClassExt {
    /// Returns its name in MLIR's `spirv` dialect.
    fn name(self) -> String;
    /// Returns whether the application sees the bytes, so that types carry offsets and strides
    /// (SPIR-V specification, "Validation Rules for Shader Capabilities").
    fn has_explicit_layout(self) -> bool;
    /// Like [`Self::has_explicit_layout`], but also true of `ShaderRecordBufferKHR`, which MLIR's
    /// own passes overlook.
    fn is_buffer(self) -> bool;
    /// Returns whether a buffer of this class is bound through a descriptor.
    fn has_descriptor(self) -> bool;
    /// Returns whether only one invocation can reach the memory.
    fn is_invocation_private(self) -> bool;
}

impl StorageClassExt for StorageClass {
    fn name(self) -> String {
        // Khronos has renamed two classes, and MLIR keeps the names that they had.
        format!("{self:?}").replace("ALTERA", "INTEL")
    }

    fn has_explicit_layout(self) -> bool {
        matches!(self, StorageBuffer | Uniform | PushConstant | PhysicalStorageBuffer)
    }

    fn is_buffer(self) -> bool {
        self.has_explicit_layout() || self == ShaderRecordBufferKHR
    }

    fn has_descriptor(self) -> bool {
        matches!(self, StorageBuffer | Uniform)
    }

    fn is_invocation_private(self) -> bool {
        matches!(self, Function | Private)
    }
}
