//! A vector of other than 2, 3 or 4 lanes is an array. LLVM's scalarizer takes most
//! instructions apart, and leaves moves of its lanes and the `llvm.spv.` intrinsics.

use super::Shader;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

impl<'m> Shader<'_, 'm> {
    pub(super) fn move_lanes(&mut self, instruction: Instruction<'m>) -> Result<Typed> {
        use Operation::*;
        let (operation, first) = (instruction.operation(), instruction.operand(0));
        if !matches!(operation, LLVMExtractElement | LLVMInsertElement | LLVMBitCast) {
            return Err(unsupported());
        }
        let (whole, ty) = (self.operand(first)?, self.select.type_of(instruction.value())?);
        let lane = instruction.operands().last().and_then(|it| it.word());
        match (operation, lane.filter(|&it| Some(it) < first.ty().lanes())) {
            (LLVMBitCast, _) => recut(self.select.out, whole, ty)?.ok_or_else(unsupported),
            (LLVMExtractElement, Some(lane)) => self.select.out.extract(whole, &[lane]),
            (LLVMInsertElement, Some(lane)) => {
                let new = self.operand(instruction.operand(1))?;
                self.select.out.op(Opcode::CompositeInsert, ty, &[new.id, whole.id, lane])
            }
            _ => Err(unsupported()),
        }
    }

    pub(super) fn on_each_lane(
        &mut self,
        name: &str,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Typed> {
        let out = &*self.select.out;
        let (lane, is_long) = (lanes(out, ty).0, lanes(out, ty).1.is_some());
        let count = arguments.iter().find_map(|it| lanes(out, it.ty).1).unwrap_or(1);
        let mut results = Vec::new();
        for at in 0..count {
            let out = &mut *self.select.out;
            let part = |&it: &Typed| lanes(out, it.ty).1.map_or(Ok(it), |_| out.extract(it, &[at]));
            let parts: Vec<_> = arguments.iter().map(part).collect::<Result<_>>()?;
            results.push(match self.shader_function(name, lane, &parts)? {
                Some(made) => made,
                None => self.select.computation(name, lane, &parts)?,
            });
        }
        let out = &mut *self.select.out;
        let mixes_lanes = ["spv.normalize", "spv.reflect", "spv.refract", "spv.faceforward"];
        let join = match name {
            _ if is_long && (count == 1 || !mixes_lanes.contains(&name)) => {
                return out.op(Opcode::CompositeConstruct, ty, &ids(&results));
            }
            "spv.all" => Opcode::LogicalAnd,
            "spv.any" => Opcode::LogicalOr,
            "spv.fdot" => Opcode::FAdd,
            "spv.sdot" | "spv.udot" => Opcode::IAdd,
            _ if count == 1 => return Ok(results[0]),
            _ => return Err(unsupported()),
        };
        results[1..].iter().try_fold(results[0], |all, &it| out.binary(join, all, it))
    }
}

fn unsupported() -> Error {
    untyped!("a shader can do that only to a vector of 2, 3 or 4 numbers")
}

/// The type of each lane, and how many there are unless it is a scalar.
fn lanes(out: &TypedBuilder, ty: Id) -> (Id, Option<u32>) {
    match out.kind(ty) {
        Kind::Vector(lane, count) => (lane, Some(count)),
        Kind::Array(lane, count) => (lane, Some(count as u32)),
        _ => (ty, None),
    }
}

/// The same bits in lanes of another width, with the lowest first. None if one side has a wide integer.
fn recut(out: &mut TypedBuilder, whole: Typed, ty: Id) -> Result<Option<Typed>> {
    let [(from, had), (to, has)] = [whole.ty, ty].map(|it| lanes(out, it));
    let (from_bits, to_bits) = (out.bits(from), out.bits(to));
    if u64::from(from_bits) * u64::from(had.unwrap_or(1))
        != u64::from(to_bits) * u64::from(has.unwrap_or(1))
    {
        return Ok(None);
    }
    let wide = out.ty(Kind::Int(from_bits.max(to_bits).max(8)))?;
    let mut parts = Vec::new();
    for at in 0..had.unwrap_or(1) {
        let part = if had.is_some() { out.extract(whole, &[at])? } else { whole };
        parts.push(out.bits_of(part).and_then(|it| out.resize(it, out.bits(wide), false))?);
    }
    let mut made = Vec::new();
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
            made.push(out.low_bits_as(low, to)?);
        }
    }
    Ok(Some(if has.is_some() {
        out.op(Opcode::CompositeConstruct, ty, &ids(&made))?
    } else {
        made[0]
    }))
}
