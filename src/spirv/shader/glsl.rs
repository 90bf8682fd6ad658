//! The instructions of GLSL.std.450, as they are.

use khronos::GlslStd450Op;

use crate::spirv::module::{Result, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

pub fn call(out: &mut TypedBuilder, op: GlslStd450Op, ty: Id, operands: &[Typed]) -> Result<Typed> {
    // The specification numbers those that take only 16 and 32 bits in one run.
    let narrow = GlslStd450Op::Radians as u32..=GlslStd450Op::Log2 as u32;
    if narrow.contains(&(op as u32)) && out.bits(ty) > 32 {
        return Err(untyped!("Vulkan has no {op:?} of a double; use a float"));
    }
    let set = out.module.import("GLSL.std.450")?;
    out.op(Opcode::ExtInst, ty, &[&[set, op as u32], &ids(operands)[..]].concat())
}

/// The result has the type of the first operand.
pub fn apply(out: &mut TypedBuilder, op: GlslStd450Op, operands: &[Typed]) -> Result<Typed> {
    call(out, op, operands[0].ty, operands)
}
