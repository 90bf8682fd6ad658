//! Types.

use std::ffi::CStr;
use std::fmt::{self, Display, Formatter};

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::{handle, take_message};

handle! {
    /// A type.
    Type(LLVMTypeRef)
}

/// One level of a type.
pub enum Shape<'m> {
    Void,
    Int(u32),
    Float(u32),
    /// In this address space.
    Pointer(u32),
    Vector(Type<'m>, u32),
    Array(Type<'m>, u64),
    /// An opaque one has no members.
    Struct {
        name: Option<&'m [u8]>,
        members: Option<Vec<Type<'m>>>,
        is_packed: bool,
    },
    Target {
        name: &'m [u8],
        types: Vec<Type<'m>>,
        numbers: Vec<u32>,
    },
    Other,
}

impl<'m> Type<'m> {
    pub fn shape(self) -> Shape<'m> {
        let raw = self.0;
        // SAFETY: each getter matches the kind, and each index is in range.
        unsafe {
            let element = || Self::known(LLVMGetElementType(raw));
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => Shape::Int(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind => Shape::Float(16),
                LLVMFloatTypeKind => Shape::Float(32),
                LLVMDoubleTypeKind => Shape::Float(64),
                LLVMPointerTypeKind => Shape::Pointer(LLVMGetPointerAddressSpace(raw)),
                LLVMVectorTypeKind => Shape::Vector(element(), LLVMGetVectorSize(raw)),
                LLVMArrayTypeKind => Shape::Array(element(), LLVMGetArrayLength2(raw)),
                LLVMStructTypeKind => Shape::Struct {
                    name: LLVMGetStructName(raw).as_ref().map(|it| CStr::from_ptr(it).to_bytes()),
                    members: (LLVMIsOpaqueStruct(raw) == 0).then(|| {
                        (0..LLVMCountStructElementTypes(raw))
                            .filter_map(|at| self.part(at))
                            .collect()
                    }),
                    is_packed: LLVMIsPackedStruct(raw) != 0,
                },
                LLVMTargetExtTypeKind => Shape::Target {
                    name: CStr::from_ptr(LLVMGetTargetExtTypeName(raw)).to_bytes(),
                    types: (0..LLVMGetTargetExtTypeNumTypeParams(raw))
                        .map(|at| Self::known(LLVMGetTargetExtTypeTypeParam(raw, at)))
                        .collect(),
                    numbers: (0..LLVMGetTargetExtTypeNumIntParams(raw))
                        .map(|at| LLVMGetTargetExtTypeIntParam(raw, at))
                        .collect(),
                },
                _ => Shape::Other,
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

    /// Anything but a vector is its own lane.
    pub fn lane(self) -> Self {
        self.lanes().and_then(|_| self.part(0)).unwrap_or(self)
    }

    /// None unless it is a vector.
    pub fn lanes(self) -> Option<u32> {
        // SAFETY: it is a vector.
        self.is(LLVMVectorTypeKind).then(|| unsafe { LLVMGetVectorSize(self.0) })
    }

    /// Of a type that a variable may have.
    pub fn array(self, length: u64) -> Self {
        // SAFETY: the type is alive.
        Self::known(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// None unless it is a pointer.
    pub fn address_space(self) -> Option<u32> {
        // SAFETY: it is a pointer.
        unsafe {
            (LLVMGetTypeKind(self.0) == LLVMPointerTypeKind)
                .then(|| LLVMGetPointerAddressSpace(self.0))
        }
    }

    /// The type that one index selects. Only a struct minds its value.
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

    /// None unless this is a number, and there are some lanes.
    pub fn vector(self, lanes: u32) -> Option<Self> {
        let exists = matches!(self.shape(), Shape::Int(_) | Shape::Float(_)) && lanes > 0;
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
