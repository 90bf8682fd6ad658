//! Sums, differences, products and quotients of floats, as IEEE 754 has them unless a flag allows less.

use khronos::Decoration;

use super::{Flags, division, identities};
use crate::spirv::module::{Result, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

/// `is_fusible` tells whether it is a product that a sum takes, or that sum, and the other has `contract`.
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
            && let Some(made) = identities::spell_out(out, opcode, [a, b], are_constant)?
        {
            return Ok(made);
        }
        if opcode == Opcode::FDiv
            && !flags.may_use_reciprocal
            && let Some(quotient) = division::divide(out, a, b)?
        {
            return Ok(quotient);
        }
    }
    let made = out.op(opcode, operands[0].ty, &ids(operands))?;
    if flags.need_no_contraction(is_fusible) {
        out.decorate(made.id, Decoration::NoContraction, &[])?;
    }
    Ok(made)
}
