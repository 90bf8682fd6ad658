//! Emits float sums, differences, products and quotients that behave as IEEE 754 says, unless a
//! fast-math flag allows less.
//!
//! A Vulkan driver may fuse and regroup these instructions ("Precision and Operation of SPIR-V
//! Instructions"), so each is decorated `NoContraction`. The cases that drivers get wrong even then
//! go to [`identities`] and [`division`].

use khronos::Decoration;

use super::flags::Flags;
use super::{division, identities};
use crate::spirv::module::{Result, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

/// Emits the float instruction `opcode`, or an exact replacement for it.
///
/// `are_constant` tells which operands are constants. `is_fusible` tells whether this is a product
/// that feeds a sum, or that sum, and the other of the two has the flag `contract`.
pub fn arithmetic(
    out: &mut TypedBuilder,
    opcode: Opcode,
    flags: Flags,
    operands: &[Typed],
    are_constant: [bool; 2],
    is_fusible: impl FnOnce() -> bool,
) -> Result<Typed> {
    if let &[a, b] = operands {
        if !(flags.has_no_nans && flags.ignores_sign_of_zero)
            && let Some(result) = identities::expand_identity(out, opcode, [a, b], are_constant)?
        {
            return Ok(result);
        }
        if opcode == Opcode::FDiv
            && !flags.may_use_reciprocal
            && let Some(quotient) = division::divide(out, a, b)?
        {
            return Ok(quotient);
        }
    }
    let result = out.op(opcode, operands[0].ty, &ids(operands))?;
    if flags.need_no_contraction(is_fusible) {
        out.decorate(result.id, Decoration::NoContraction, &[])?;
    }
    Ok(result)
}
