//! Emits the instructions of GLSL.std.450, the extended instruction set that has Vulkan's math
//! functions.
//!
//! These are the device's own, with no correction for accuracy or special cases. The rest of this
//! folder builds on them, and front ends call them where the source asks for the device's
//! behaviour.

use khronos::GlslStd450Op;

use crate::spirv::module::{Result, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// Emits `op` with a result of type `ty`. Fails for a 64-bit float if `op` has no such form.
pub fn call(out: &mut TypedBuilder, op: GlslStd450Op, ty: Id, operands: &[Typed]) -> Result<Typed> {
    // The instructions that take only 16- and 32-bit floats have consecutive numbers.
    let narrow = GlslStd450Op::Radians as u32..=GlslStd450Op::Log2 as u32;
    if narrow.contains(&(op as u32)) && out.bits(ty) > 32 {
        return Err(unsupported!("Vulkan has no {op:?} of a double; use a float"));
    }
    let set = out.module.import("GLSL.std.450")?;
    out.op(Opcode::ExtInst, ty, &[&[set, op as u32], &ids(operands)[..]].concat())
}

/// Emits `op` with a result that has the type of the first operand.
pub fn apply(out: &mut TypedBuilder, op: GlslStd450Op, operands: &[Typed]) -> Result<Typed> {
    call(out, op, operands[0].ty, operands)
}
