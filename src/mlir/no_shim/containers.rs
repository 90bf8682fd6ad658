//! Making the SPIR-V types that MLIR's parser refuses, such as a pointer to a vector of 8 lanes.
//!
//! Most bindings export the C++ constructors of these types, so they are looked up by their mangled
//! names and called directly. In bindings that do not, such a type cannot be made.

use mlir_sys::MlirType;

use super::host_function;
use crate::spirv::{self};

/// `llvm::ArrayRef`.
#[repr(C)]
struct ArrayRef(*const (), usize);

impl ArrayRef {
    fn of<T>(items: &[T]) -> Self {
        Self(items.as_ptr().cast(), items.len())
    }
}

/// The pointer, array or unnamed struct `outer`, with these parts in place of its own.
///
/// # Safety
/// The parts must be alive, in one context that has the dialect, and as many as `outer` has.
pub unsafe fn container(outer: &spirv::Type, parts: &[MlirType]) -> Option<MlirType> {
    let pointer = host_function!(c"_ZN4mlir5spirv11PointerType3getENS_4TypeENS0_12StorageClassE": fn(MlirType, u32) -> MlirType);
    let array = host_function!(c"_ZN4mlir5spirv9ArrayType3getENS_4TypeEjj": fn(MlirType, u32, u32) -> MlirType);
    let runtime_array = host_function!(c"_ZN4mlir5spirv16RuntimeArrayType3getENS_4TypeEj": fn(MlirType, u32) -> MlirType);
    let struct_before_22 = host_function!(
        c"_ZN4mlir5spirv10StructType3getEN4llvm8ArrayRefINS_4TypeEEENS3_IjEENS3_INS1_20MemberDecorationInfoEEE":
        fn(ArrayRef, ArrayRef, ArrayRef) -> MlirType
    );
    let struct_from_22 = host_function!(
        c"_ZN4mlir5spirv10StructType3getEN4llvm8ArrayRefINS_4TypeEEENS3_IjEENS3_INS1_20MemberDecorationInfoEEENS3_INS1_20StructDecorationInfoEEE":
        fn(ArrayRef, ArrayRef, ArrayRef, ArrayRef) -> MlirType
    );
    let first = *parts.first()?;
    // SAFETY: a mangled name spells its parameters, and a `Type` is passed as the pointer that it holds.
    unsafe {
        Some(match *outer {
            spirv::Type::Pointer(_, class) => pointer?(first, class as u32),
            spirv::Type::Array { length: Some(length @ 1..), stride, .. } => {
                array?(first, length, stride)
            }
            spirv::Type::Array { length: None, stride, .. } => runtime_array?(first, stride),
            spirv::Type::Struct(ref body)
                if body.decorations.is_empty()
                    && body.members.iter().all(|it| it.decorations.is_empty()) =>
            {
                let offsets: Option<Vec<u32>> = body.members.iter().map(|it| it.offset).collect();
                let offsets = offsets.unwrap_or_default();
                let (members, offsets, none) =
                    (ArrayRef::of(parts), ArrayRef::of(&offsets), || ArrayRef::of::<usize>(&[]));
                match struct_from_22 {
                    Some(get) => get(members, offsets, none(), none()),
                    None => struct_before_22?(members, offsets, none()),
                }
            }
            _ => return None,
        })
    }
}
