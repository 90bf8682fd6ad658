//! Translates what is left of *long* vectors: those of other than 2, 3 or 4 lanes.
//!
//! A shader has no such vectors, so each is an array. LLVM's scalarizer has already split most
//! instructions on them (see [`super::prepare`]). It leaves the moves of single lanes, bit casts,
//! and the `llvm.spv.` intrinsics, which are done here:
//!
//! ```text
//! extractelement <8 x float> %v, i32 5      ->    OpCompositeExtract %float %v 5
//! llvm.spv.frac(<8 x float> %v)             ->    eight of Fract, then OpCompositeConstruct
//! ```

use super::builder::Builder;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// Translates an `extractelement`, `insertelement` or `bitcast` that has a long vector. Any other
/// instruction is refused, and so is an index that is not a constant in range.
pub fn move_lanes<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: Instruction<'m>,
) -> Result<Typed> {
    use Operation::*;
    let (operation, first) = (instruction.operation(), instruction.operand(0));
    if !matches!(operation, LLVMExtractElement | LLVMInsertElement | LLVMBitCast) {
        return Err(needs_short_vector());
    }
    let (whole, ty) = (builder.operand(first)?, builder.select.type_of(instruction.value())?);
    let lane = instruction.operands().last().and_then(|it| it.word());
    match (operation, lane.filter(|&it| Some(it) < first.ty().lanes())) {
        (LLVMBitCast, _) => bitcast(builder.out(), whole, ty)?.ok_or_else(needs_short_vector),
        (LLVMExtractElement, Some(lane)) => builder.out().extract(whole, &[lane]),
        (LLVMInsertElement, Some(lane)) => {
            let new = builder.operand(instruction.operand(1))?;
            builder.out().op(Opcode::CompositeInsert, ty, &[new.id, whole.id, lane])
        }
        _ => Err(needs_short_vector()),
    }
}

/// Translates the intrinsic `name` by calling `apply` with the type and the arguments of each lane.
/// The results become a vector again, or are combined if the intrinsic is a reduction.
pub fn map_lanes<'s, 'm>(
    builder: &mut Builder<'s, 'm>,
    name: &str,
    ty: Id,
    arguments: &[Typed],
    mut apply: impl FnMut(&mut Builder<'s, 'm>, Id, &[Typed]) -> Result<Typed>,
) -> Result<Typed> {
    let out = builder.out();
    let (lane, is_long) = (lanes(out, ty).0, lanes(out, ty).1.is_some());
    let count = arguments.iter().find_map(|it| lanes(out, it.ty).1).unwrap_or(1);
    let mut results = Vec::new();
    for at in 0..count {
        let out = builder.out();
        let part = |&it: &Typed| lanes(out, it.ty).1.map_or(Ok(it), |_| out.extract(it, &[at]));
        let parts: Vec<_> = arguments.iter().map(part).collect::<Result<_>>()?;
        results.push(apply(builder, lane, &parts)?);
    }
    let out = builder.out();
    // Each lane of these results depends on all the lanes of the arguments, so to compute them lane
    // by lane is right only for a vector of one lane.
    let mixes_lanes = ["spv.normalize", "spv.reflect", "spv.refract", "spv.faceforward"];
    let reduction = match name {
        _ if is_long && (count == 1 || !mixes_lanes.contains(&name)) => {
            return out.op(Opcode::CompositeConstruct, ty, &ids(&results));
        }
        "spv.all" => Opcode::LogicalAnd,
        "spv.any" => Opcode::LogicalOr,
        "spv.fdot" => Opcode::FAdd,
        "spv.sdot" | "spv.udot" => Opcode::IAdd,
        _ if count == 1 => return Ok(results[0]),
        _ => return Err(needs_short_vector()),
    };
    results[1..].iter().try_fold(results[0], |all, &it| out.binary(reduction, all, it))
}

fn needs_short_vector() -> Error {
    unsupported!("a shader can do that only to a vector of 2, 3 or 4 numbers")
}

/// Returns the type of each lane, and how many there are unless it is a scalar.
fn lanes(out: &TypedBuilder, ty: Id) -> (Id, Option<u32>) {
    match out.kind(ty) {
        Kind::Vector(lane, count) => (lane, Some(count)),
        Kind::Array(lane, count) => (lane, Some(count as u32)),
        _ => (ty, None),
    }
}

/// Returns the same bits in lanes of another width, with the lowest lane first. Returns None if one
/// side has an integer that SPIR-V lacks.
fn bitcast(out: &mut TypedBuilder, whole: Typed, ty: Id) -> Result<Option<Typed>> {
    let [(from, from_count), (to, to_count)] = [whole.ty, ty].map(|it| lanes(out, it));
    let (from_bits, to_bits) = (out.bits(from), out.bits(to));
    if u64::from(from_bits) * u64::from(from_count.unwrap_or(1))
        != u64::from(to_bits) * u64::from(to_count.unwrap_or(1))
    {
        return Ok(None);
    }
    let wide = out.ty(Kind::Int(from_bits.max(to_bits).max(8)))?;
    let mut parts = Vec::new();
    for at in 0..from_count.unwrap_or(1) {
        let part = if from_count.is_some() { out.extract(whole, &[at])? } else { whole };
        parts.push(out.bits_of(part).and_then(|it| out.resize(it, out.bits(wide), false))?);
    }
    // If the new lanes are wider, each is the bitwise or of a group of shifted old lanes. If they
    // are narrower, each old lane is cut into several.
    let mut new_lanes = Vec::new();
    for group in parts.chunks((to_bits / from_bits).max(1) as usize) {
        let mut joined = group[0];
        for (&part, at) in group[1..].iter().zip(1..) {
            let high =
                out.with_number(Opcode::ShiftLeftLogical, part, at * u64::from(from_bits))?;
            joined = out.binary(Opcode::BitwiseOr, joined, high)?;
        }
        for shift in (0..from_bits).step_by(to_bits as usize) {
            let mut low = out.with_number(Opcode::ShiftRightLogical, joined, shift.into())?;
            if to_bits == 1 {
                low = out.with_number(Opcode::BitwiseAnd, low, 1)?;
            }
            new_lanes.push(out.low_bits_as(low, to)?);
        }
    }
    Ok(Some(if to_count.is_some() {
        out.op(Opcode::CompositeConstruct, ty, &ids(&new_lanes))?
    } else {
        new_lanes[0]
    }))
}
