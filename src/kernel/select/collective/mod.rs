//! Selects barriers, broadcasts and reductions, in which invocations work together, and
//! `gpu.printf`.
//!
//! `expand::gpu` has left only the forms that are one instruction each, and that the target has:
//!
//! ```text
//! %s = gpu.subgroup_reduce add %x : f32
//!
//! =>  %s = OpGroupNonUniformFAdd %float %Subgroup Reduce %x
//! ```

mod memory_model;

use khronos::{GroupOperation, MemorySemantics, Scope};
use smallvec::smallvec;

pub use self::memory_model::adopt_vulkan_memory_model;
use super::float::note_widths;
use super::instruction::{Instruction, Results};
use crate::mlir::{op_kinds, ops};
use crate::spirv::module::{Kind as TypeKind, Result, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

/// The number of `DebugPrintf` in its instruction set.
const DEBUG_PRINTF: u32 = 1;

op_kinds! {
    pub enum Kind {
        Barrier = ops::gpu::BARRIER,
        Broadcast = ops::gpu::SUBGROUP_BROADCAST,
        Reduce = ops::gpu::SUBGROUP_REDUCE,
        Printf = ops::gpu::PRINTF,
    }
}

pub fn select(out: &mut TypedBuilder, kind: Kind, inst: &Instruction) -> Result<Results> {
    let operands = ids(inst.operands);
    let result = match kind {
        Kind::Barrier => return barrier(out).map(|()| Results::new()),
        Kind::Printf => return print(out, inst).map(|()| Results::new()),
        Kind::Reduce => reduce(out, inst)?,
        Kind::Broadcast if operands.len() == 1 => {
            in_subgroup(out, inst, Opcode::GroupNonUniformBroadcastFirst, &operands)?
        }
        Kind::Broadcast => in_subgroup(out, inst, Opcode::GroupNonUniformBroadcast, &operands)?,
    };
    Ok(smallvec![result])
}

/// Writes a barrier that orders workgroup memory. `memory` has already replaced those that must
/// order buffers too.
fn barrier(out: &mut TypedBuilder) -> Result {
    let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let (scope, semantics) =
        (out.word(Scope::Workgroup as u32)?.id, out.word(semantics.bits())?.id);
    out.statement(Opcode::ControlBarrier, &[scope, scope, semantics])
}

/// Writes an instruction whose first operand is the scope `Subgroup`.
fn in_subgroup(
    out: &mut TypedBuilder,
    inst: &Instruction,
    opcode: Opcode,
    operands: &[u32],
) -> Result<Typed> {
    let scope = out.word(Scope::Subgroup as u32)?.id;
    out.op(opcode, inst.result_types[0], &[&[scope], operands].concat())
}

fn reduce(out: &mut TypedBuilder, inst: &Instruction) -> Result<Typed> {
    use Opcode::*;
    let value = inst.operands[0];
    note_widths(out, [value.ty; 2]);
    let opcode = match (inst.context.syntax_of(inst.op, "op").keyword(), out.is_float(value.ty)) {
        ("add", true) => GroupNonUniformFAdd,
        ("mul", true) => GroupNonUniformFMul,
        ("add", false) => GroupNonUniformIAdd,
        ("mul", false) => GroupNonUniformIMul,
        ("and", _) => GroupNonUniformBitwiseAnd,
        ("or", _) => GroupNonUniformBitwiseOr,
        ("xor", _) => GroupNonUniformBitwiseXor,
        ("minui", _) => GroupNonUniformUMin,
        ("minsi", _) => GroupNonUniformSMin,
        ("maxui", _) => GroupNonUniformUMax,
        ("maxsi", _) => GroupNonUniformSMax,
        _ => return Err(unsupported!("it is not lowered; run spirvane-lower-memref last")),
    };
    match inst.op.integer("cluster_size") {
        Some(size) => {
            let size = out.word(size as u32)?.id;
            in_subgroup(
                out,
                inst,
                opcode,
                &[GroupOperation::ClusteredReduce as u32, value.id, size],
            )
        }
        None => in_subgroup(out, inst, opcode, &[GroupOperation::Reduce as u32, value.id]),
    }
}

fn print(out: &mut TypedBuilder, inst: &Instruction) -> Result {
    let set = out.module.import("NonSemantic.DebugPrintf")?;
    let format = out.module.string(inst.op.string("format").unwrap_or_default().as_bytes())?;
    let void = out.ty(TypeKind::Void)?;
    let operands = [&[set, DEBUG_PRINTF, format], &ids(inst.operands)[..]].concat();
    out.op(Opcode::ExtInst, void, &operands).map(drop)
}
