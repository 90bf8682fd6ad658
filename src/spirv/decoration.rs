//! The extra operands that each decoration takes (SPIR-V specification, "Decoration").
//!
//! MLIR keeps a decoration as an attribute, and a binary keeps it as words. The binary reader and
//! writer both use this table to convert between the two: `Block` takes nothing, `Offset` takes a
//! literal, and `BuiltIn` takes a case of an enum.

use khronos::Decoration;

use super::grammar::{self, Enum};

/// What follows a decoration's number in `OpDecorate` or `OpMemberDecorate`.
#[derive(Clone, Copy)]
pub enum Argument {
    None,
    /// One number.
    Literal,
    /// A case of this enum.
    Enum(&'static Enum),
    /// A string, which needs `OpDecorateString`.
    Text,
    /// A name, then a linkage type.
    Linkage,
    /// A cache level, then a case of this enum.
    CacheControl(&'static Enum),
    /// Ids, or several literals, for which the dialect has no attribute.
    Unsupported,
}

impl Argument {
    /// Returns the argument of the decoration with this number. An unknown one is `Unsupported`.
    pub fn of(decoration: u32) -> Self {
        use Decoration::*;
        let Some(decoration) = Decoration::from_u32(decoration) else {
            return Self::Unsupported;
        };
        match decoration {
            RelaxedPrecision
            | Block
            | BufferBlock
            | RowMajor
            | ColMajor
            | GLSLShared
            | GLSLPacked
            | CPacked
            | NoPerspective
            | Flat
            | Patch
            | Centroid
            | Sample
            | Invariant
            | Restrict
            | Aliased
            | Volatile
            | Constant
            | Coherent
            | NonWritable
            | NonReadable
            | Uniform
            | SaturatedConversion
            | NoContraction
            | NoSignedWrap
            | NoUnsignedWrap
            | ExplicitInterpAMD
            | OverrideCoverageNV
            | PassthroughNV
            | ViewportRelativeNV
            | PerPrimitiveEXT
            | PerVertexKHR
            | NonUniform
            | RestrictPointer
            | AliasedPointer
            | BindlessSamplerNV
            | BindlessImageNV
            | BoundSamplerNV
            | BoundImageNV
            | ReferencedIndirectlyINTEL
            | SideEffectsINTEL
            | VectorComputeVariableINTEL
            | VectorComputeFunctionINTEL
            | StackCallINTEL
            | SingleElementVectorINTEL
            | VectorComputeCallableFunctionINTEL
            | MediaBlockIOINTEL => Self::None,
            SpecId
            | ArrayStride
            | MatrixStride
            | Stream
            | Location
            | Component
            | Index
            | Binding
            | DescriptorSet
            | Offset
            | XfbBuffer
            | XfbStride
            | FuncParamAttr
            | InputAttachmentIndex
            | Alignment
            | MaxByteOffset
            | SecondaryViewportRelativeNV
            | SIMTCallINTEL
            | FuncParamIOKindINTEL
            | GlobalVariableOffsetINTEL => Self::Literal,
            BuiltIn => Self::Enum(&grammar::BUILT_IN),
            FPRoundingMode => Self::Enum(&grammar::FP_ROUNDING_MODE),
            FPFastMathMode => Self::Enum(&grammar::FP_FAST_MATH_MODE),
            UserSemantic | UserTypeGOOGLE => Self::Text,
            LinkageAttributes => Self::Linkage,
            CacheControlLoadINTEL => Self::CacheControl(&grammar::LOAD_CACHE_CONTROL),
            CacheControlStoreINTEL => Self::CacheControl(&grammar::STORE_CACHE_CONTROL),
            _ => Self::Unsupported,
        }
    }
}
