//! Tells which of LLVM's integer and vector types SPIR-V has, and which must be rewritten.
//!
//! An *odd* integer has a width other than 1, 8, 16, 32 or 64 bits. A *split* vector is one that
//! `OpTypeVector` cannot express. LLVM's optimiser makes both from ordinary source.

use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Type, TypeKind, Value};
use crate::spirv::is_vector_length;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::MAX_CONSTITUENTS;

/// Whether SPIR-V lacks integers of this width. An `i1` is a bool.
pub fn is_odd(bits: u32) -> bool {
    !matches!(bits, 1 | 8 | 16 | 32 | 64)
}

/// Returns the width of an odd integer type, or of a vector's odd lanes. It returns `None` for any
/// other type, and also above 128 bits, which nothing here can hold.
pub fn width_of(ty: Type) -> Option<u32> {
    if let TypeKind::Int(bits @ ..=128) = ty.lane().kind() {
        Some(bits).filter(|&it| is_odd(it))
    } else {
        None
    }
}

/// Returns the [width](width_of) of a value whose type is odd.
pub fn odd_width(value: Value) -> Option<u32> {
    width_of(value.ty())
}

/// Returns the first odd width among an instruction's result and operands.
pub fn odd_width_in(instruction: Instruction) -> Option<u32> {
    [instruction.value()].into_iter().chain(instruction.operands()).find_map(odd_width)
}

/// Whether an instruction takes or returns an odd integer.
pub fn has_odd_width(instruction: Instruction) -> bool {
    odd_width_in(instruction).is_some()
}

/// Returns the error for an operation that is not implemented on integers of this odd width.
pub fn unsupported_width(bits: u32) -> Error {
    unsupported!(
        "SPIR-V has no i{bits}, and spirvane cannot do that to one; use 8, 16, 32 or 64 bits"
    )
}

/// Whether the type is a scalar, or a vector of a length that OpenCL C and OpenCL.std have.
pub fn has_opencl_length(ty: Type) -> bool {
    ty.lanes().is_none_or(is_vector_length)
}

/// Whether the type is a vector that is taken apart into lanes: one that has a single lane, a
/// length that the module may not use, or lanes that are pointers or odd integers.
pub fn is_split(out: &TypedBuilder, ty: Type) -> bool {
    let has_unusual_lane = || ty.lane().address_space().is_some() || width_of(ty).is_some();
    ty.lanes().is_some_and(|it| it == 1 || !out.has_vectors_of(it) || has_unusual_lane())
}

/// Fails if one instruction cannot put so many lanes together.
pub fn check_lane_count(count: u32) -> Result {
    match count > MAX_CONSTITUENTS {
        true => Err(over_limit!("a vector passes the limit of {MAX_CONSTITUENTS} lanes")),
        false => Ok(()),
    }
}
