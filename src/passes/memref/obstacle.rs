//! The reasons why a memref op may stay as it is.
//!
//! An obstacle is not an error: the pass succeeds, and a later pass may lower the op. Upstream
//! declines silently. Here the `explain` option turns each obstacle into a remark on its op. An
//! obstacle is `Copy` and is formatted only for a remark, so declining allocates nothing.

use crate::spirv::{Requirement, StorageClass};

/// The result of a check or a lowering. One that returns an obstacle has emitted nothing.
pub type Outcome<T> = Result<T, Obstacle>;

/// Why an op is not lowered. Each message states the cause, and then the remedy.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "this pass has no lowering for it; fold it into its users, or use spirvane-lower-memref"
    )]
    NoLowering,
    #[error("it needs {0}, which spirv.target_env does not give; add that to the target")]
    Lacks(Requirement),
    #[error("this release of MLIR lacks {0}; use a later one")]
    NotInMlir(&'static str),

    // The memref's type.
    #[error("an unranked memref has no SPIR-V type; cast it to a ranked one")]
    Unranked,
    #[error(
        "its memory space is not a storage class; run map-memref-spirv-storage-class first, which maps the default space and numbered ones"
    )]
    NoStorageClass,
    #[error("Vulkan has no buffers in {0:?}; use StorageBuffer")]
    ClassNotInVulkan(StorageClass),
    #[error("SPIR-V has no type for its element; use spirvane-lower-memref, which emulates one")]
    Element,
    #[error("an i1 is only ever stored as a byte; set bool-num-bits=8")]
    BoolWidth,
    #[error("a vector has 2, 3, 4, 8 or 16 lanes, not {0}; use a memref of its scalars")]
    Lanes(i64),
    #[error(
        "an array has from 1 to 4294967295 elements, and no element before its first; change the shape"
    )]
    Length,
    #[error("a shader has no runtime array in {0:?}; give the memref a static shape")]
    RuntimeArray(StorageClass),
    #[error(
        "its strides or offset are not static, or its layout is not strided; index the memref that it is a view of, or use spirvane-lower-memref"
    )]
    DynamicLayout,
    #[error("it reaches elements that the index type cannot number; set use-64bit-index")]
    WideIndex,
    #[error(
        "a Kernel target does not pack elements into words; add Int8 or Int16, and use an element of that width"
    )]
    PackedInKernel,

    // Accesses.
    #[error("its alignment does not fit in 32 bits; give a smaller one")]
    HugeAlignment,
    #[error(
        "an access by device address must be aligned to its scalar, {0} bytes; raise its alignment"
    )]
    UnderAligned(u32),
    #[error("memory in {0:?} cannot be written; use StorageBuffer")]
    ReadOnly(StorageClass),
    #[error("it needs an atomic, and this pass has none in {0:?}; use StorageBuffer or Workgroup")]
    AtomicClass(StorageClass),
    #[error(
        "SPIR-V has no such atomic for this element; use spirvane-lower-memref, which makes a compare-and-swap loop"
    )]
    AtomicKind,
    #[error("CopyMemory moves only a whole array, to one of the same type; copy in a loop")]
    PartialCopy,

    // Images.
    #[error("an image has rank 1 to 3, and 16- or 32-bit scalars; use a buffer")]
    ImageType,
    #[error(
        "Vulkan fetches only 32-bit texels, at 32-bit coordinates; use f32, i32 or ui32, without use-64bit-index"
    )]
    ImageWidth,
    #[error("an image's layout can only permute its dimensions; use a buffer")]
    ImageLayout,
    #[error("an image is only ever loaded from, with no alignment; use a buffer")]
    ImageAccess,

    // Allocations.
    #[error("it becomes a variable only in {0:?}; give it that storage class")]
    VariableClass(StorageClass),
    #[error("a variable has a static size; give the memref a static shape")]
    DynamicSize,
    #[error("this pass makes no variable of index or complex elements; use integers or vectors")]
    VariableElement,
    #[error("it is not inside a function of a module; move it into one")]
    OutsideFunction,
    #[error(
        "its memory may outlive one pass through a loop, and one variable would serve all passes; allocate before the loop"
    )]
    OutlivesIteration,

    // Casts.
    #[error("its source and result have different pointer types; fold the cast into its users")]
    PointerTypes,
    #[error(
        "a pointer already includes a dynamic offset, and cannot be moved back; start from the whole buffer"
    )]
    MovedPointer,
    #[error(
        "only a Kernel target's pointer to whole elements can take a dynamic offset; add the offset to the indices"
    )]
    DynamicOffset,
    #[error(
        "SPIR-V casts only among CrossWorkgroup, Workgroup, Function and Generic; copy the data"
    )]
    SpaceCast,
    #[error(
        "a shader has only the 64-bit addresses of PhysicalStorageBuffer; use that class, and set use-64bit-index"
    )]
    NoAddress,
}

impl From<Requirement> for Obstacle {
    fn from(need: Requirement) -> Self {
        Self::Lacks(need)
    }
}

impl Obstacle {
    /// Returns this obstacle as an error, unless `condition` holds.
    pub fn unless(self, condition: bool) -> Outcome<()> {
        if condition { Ok(()) } else { Err(self) }
    }
}
