//! The steps of `llvm.vector.reduce.*`, which SPIR-V has no instruction for: taking a vector's
//! lanes as terms, and combining two terms. [`Math::reduce`](super::Math::reduce) orders the steps.

use khronos::Decoration;

use crate::llvm::Result;
use crate::llvm::select::conversions::{demote, promote};
use crate::llvm::select::flavour::Flavour;
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::Opcode::*;

/// Returns the start value, if there is one, and then each lane of the vector.
pub fn reduction_terms(
    out: &mut TypedBuilder,
    start: &[Typed],
    vector: Typed,
) -> Result<Vec<Typed>> {
    let ((lane, lanes), mut terms) = (out.lanes(vector.ty), start.to_vec());
    for number in 0..lanes {
        let index = out.word(number)?;
        terms.push(out.op(VectorExtractDynamic, lane, &[vector.id, index.id])?);
    }
    Ok(terms)
}

/// Combines two terms. It returns `None` for an operation, such as `smax`, that is an intrinsic of
/// its own.
pub fn combine_terms(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    operation: &str,
    a: Typed,
    b: Typed,
) -> Result<Option<Typed>> {
    let is_bool = out.kind(a.ty) == Kind::Bool;
    let opcode = match operation {
        "and" | "mul" | "umin" | "smax" if is_bool => LogicalAnd,
        "or" | "umax" | "smin" if is_bool => LogicalOr,
        // What remains for bools is `add` and `xor`, which are the same.
        _ if is_bool => LogicalNotEqual,
        "add" => IAdd,
        "mul" => IMul,
        "and" => BitwiseAnd,
        "or" => BitwiseOr,
        "xor" => BitwiseXor,
        "fadd" | "fmul" => {
            let (left, right) = (promote(out, a)?, promote(out, b)?);
            let combined =
                out.binary(if operation == "fadd" { FAdd } else { FMul }, left, right)?;
            // A Vulkan device may reassociate what is not so marked.
            if out.convention == Convention::Shader {
                out.decorate(combined.id, Decoration::NoContraction, &[])?;
            }
            return demote(out, combined, a.ty).map(Some);
        }
        "fmax" | "fmin" => return flavour.math_like(out, operation, &[a, b]).map(Some),
        _ => return Ok(None),
    };
    out.binary(opcode, a, b).map(Some)
}
