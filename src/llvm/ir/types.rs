//! Reads LLVM's types, and makes arrays and vectors of them.
//!
//! [`Type::kind`] opens one level of a type for a `match`. The other methods answer the commonest
//! questions without collecting a struct's members.

use std::ffi::CStr;
use std::fmt::{self, Display, Formatter};

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;

use super::handles::Type;
use super::strings::take_message;

/// The outermost level of a type. Numbers have their width in bits, and vectors and arrays their
/// length.
pub enum TypeKind<'m> {
    Void,
    Int(u32),
    /// A `half`, a `float` or a `double`.
    Float(u32),
    /// A pointer in this address space.
    Pointer(u32),
    Vector(Type<'m>, u32),
    Array(Type<'m>, u64),
    /// A struct. An opaque one has no list of members.
    Struct {
        name: Option<&'m [u8]>,
        members: Option<Vec<Type<'m>>>,
        is_packed: bool,
    },
    /// A `target("name", types..., numbers...)`.
    Target {
        name: &'m [u8],
        types: Vec<Type<'m>>,
        numbers: Vec<u32>,
    },
    /// Any other type, such as `bfloat` or a scalable vector.
    Other,
}

impl<'m> Type<'m> {
    pub fn kind(self) -> TypeKind<'m> {
        let raw = self.0;
        // SAFETY: each getter matches the kind, and each index is in range.
        unsafe {
            let element = || Self::known(LLVMGetElementType(raw));
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Int(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind => TypeKind::Float(16),
                LLVMFloatTypeKind => TypeKind::Float(32),
                LLVMDoubleTypeKind => TypeKind::Float(64),
                LLVMPointerTypeKind => TypeKind::Pointer(LLVMGetPointerAddressSpace(raw)),
                LLVMVectorTypeKind => TypeKind::Vector(element(), LLVMGetVectorSize(raw)),
                LLVMArrayTypeKind => TypeKind::Array(element(), LLVMGetArrayLength2(raw)),
                LLVMStructTypeKind => TypeKind::Struct {
                    name: LLVMGetStructName(raw).as_ref().map(|it| CStr::from_ptr(it).to_bytes()),
                    members: (LLVMIsOpaqueStruct(raw) == 0).then(|| {
                        (0..LLVMCountStructElementTypes(raw))
                            .filter_map(|at| self.part(at))
                            .collect()
                    }),
                    is_packed: LLVMIsPackedStruct(raw) != 0,
                },
                LLVMTargetExtTypeKind => TypeKind::Target {
                    name: CStr::from_ptr(LLVMGetTargetExtTypeName(raw)).to_bytes(),
                    types: (0..LLVMGetTargetExtTypeNumTypeParams(raw))
                        .map(|at| Self::known(LLVMGetTargetExtTypeTypeParam(raw, at)))
                        .collect(),
                    numbers: (0..LLVMGetTargetExtTypeNumIntParams(raw))
                        .map(|at| LLVMGetTargetExtTypeIntParam(raw, at))
                        .collect(),
                },
                _ => TypeKind::Other,
            }
        }
    }

    fn is(self, kind: llvm_sys::LLVMTypeKind) -> bool {
        // SAFETY: the type is alive.
        unsafe { LLVMGetTypeKind(self.0) == kind }
    }

    pub fn is_array(self) -> bool {
        self.is(LLVMArrayTypeKind)
    }

    pub fn is_struct(self) -> bool {
        self.is(LLVMStructTypeKind)
    }

    pub fn is_target(self) -> bool {
        self.is(LLVMTargetExtTypeKind)
    }

    pub fn is_token(self) -> bool {
        self.is(LLVMTokenTypeKind)
    }

    pub fn is_bfloat(self) -> bool {
        self.is(LLVMBFloatTypeKind)
    }

    /// Returns the type of a vector's lanes. Any other type is its own lane.
    pub fn lane(self) -> Self {
        self.lanes().and_then(|_| self.part(0)).unwrap_or(self)
    }

    /// Returns a vector's length, and `None` for any other type.
    pub fn lanes(self) -> Option<u32> {
        // SAFETY: it is a vector.
        self.is(LLVMVectorTypeKind).then(|| unsafe { LLVMGetVectorSize(self.0) })
    }

    /// Returns an array of this type, which must be one that a variable may have.
    pub fn array(self, length: u64) -> Self {
        let no_elements = [
            LLVMVoidTypeKind,
            LLVMLabelTypeKind,
            LLVMMetadataTypeKind,
            LLVMFunctionTypeKind,
            LLVMTokenTypeKind,
        ];
        assert!(!no_elements.into_iter().any(|kind| self.is(kind)), "an array can hold the type");
        // SAFETY: the type is alive, and may be an element.
        Self::known(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// Returns a pointer's address space, and `None` for any other type.
    pub fn address_space(self) -> Option<u32> {
        // SAFETY: it is a pointer.
        unsafe {
            (LLVMGetTypeKind(self.0) == LLVMPointerTypeKind)
                .then(|| LLVMGetPointerAddressSpace(self.0))
        }
    }

    /// Returns the type of a struct's member, or of any element of an array or a vector.
    pub fn part(self, index: u32) -> Option<Self> {
        // SAFETY: each getter matches the kind, and the index is in range.
        Self::wrap(unsafe {
            match LLVMGetTypeKind(self.0) {
                LLVMArrayTypeKind | LLVMVectorTypeKind => LLVMGetElementType(self.0),
                LLVMStructTypeKind if index < LLVMCountStructElementTypes(self.0) => {
                    LLVMStructGetTypeAtIndex(self.0, index)
                }
                _ => return None,
            }
        })
    }

    /// Returns a vector of this type, or `None` unless it is a number and `lanes` is not zero.
    pub fn vector(self, lanes: u32) -> Option<Self> {
        let exists = matches!(self.kind(), TypeKind::Int(_) | TypeKind::Float(_)) && lanes > 0;
        // SAFETY: such a vector exists.
        exists.then(|| Self::known(unsafe { LLVMVectorType(self.0, lanes) }))
    }
}

impl Display for Type<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        // SAFETY: the message is ours.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}
