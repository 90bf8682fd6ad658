//! Selects instructions on vectors that SPIR-V lacks: those of other lengths than its own, of
//! pointers, and of odd integers. LLVM's optimiser makes them from ordinary source.
//!
//! Such a *split* vector is held as an array. An instruction that works lane by lane is selected
//! once for each lane, with [`Operands::lane`] set, so that every operand and type reads as that
//! lane's.
//!
//! ```text
//! %s = fadd <5 x float> %a, %b        %a0 = OpCompositeExtract %a 0, and so for %b
//!                                     %s0 = OpFAdd %a0 %b0, and so for each lane
//!                                     %s = OpCompositeConstruct %array %s0 ... %s4
//! ```

use super::bits::{bitcast_by_fields, load_in_parts, store_in_parts};
use super::conversions::{bool_as_word, join_lanes};
use super::intrinsic_names::name_of;
use super::legality::{check_lane_count, has_opencl_length, is_split};
use super::operands::{Operands, Select};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Value};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Whether an instruction must be taken apart. It need not be if it only passes a vector on.
pub fn must_split(out: &TypedBuilder, instruction: Instruction) -> bool {
    use Operation::*;
    let operation = instruction.operation();
    let mut types = [instruction.value()].into_iter().chain(instruction.operands()).map(Value::ty);
    // OpenCL.std takes no long vectors, even where the module may have them.
    types.any(|ty| is_split(out, ty) || operation == LLVMCall && !has_opencl_length(ty))
        && match operation {
            LLVMPHI | LLVMFreeze | LLVMExtractValue | LLVMInsertValue => false,
            LLVMCall => name_of(instruction).is_some(),
            _ => true,
        }
}

/// Selects an instruction, other than a call, that [must be split](must_split). If it works lane
/// by lane, `select` is called for each.
pub fn split_instruction<'m>(
    cx: &mut Operands<'_, 'm>,
    instruction: Instruction<'m>,
    select: Select<'m>,
) -> Result<Option<Typed>> {
    use Operation::*;
    let count = lane_count(instruction)?;
    Ok(Some(match instruction.operation() {
        LLVMStore => return store_in_parts(cx, instruction).map(|()| None),
        LLVMLoad => load_in_parts(cx, instruction)?,
        LLVMBitCast if instruction.value().ty().lanes() != instruction.operand(0).ty().lanes() => {
            bitcast_by_fields(cx, instruction)?
        }
        LLVMExtractElement | LLVMInsertElement => move_lane(cx, instruction)?,
        LLVMShuffleVector => shuffle_lanes(cx, instruction)?,
        LLVMAtomicRMW => return Err(unsupported!("SPIR-V's atomics take only numbers")),
        _ => select_by_lane(cx, instruction, count, |cx| select(cx, instruction))?,
    }))
}

/// Returns the length of the longest vector that an instruction takes or returns.
pub fn lane_count(instruction: Instruction) -> Result<u32> {
    let values = [instruction.value()].into_iter().chain(instruction.operands());
    let count = values.filter_map(|it| it.ty().lanes()).max().unwrap_or(1);
    check_lane_count(count).map(|()| count)
}

/// Calls `select` with each of `count` lanes as the current one, and joins the results.
pub fn select_by_lane<'m>(
    cx: &mut Operands<'_, 'm>,
    instruction: Instruction<'m>,
    count: u32,
    mut select: impl FnMut(&mut Operands<'_, 'm>) -> Result<Option<Typed>>,
) -> Result<Typed> {
    let lane = |at| {
        cx.lane = Some(at);
        let emitted = select(cx);
        cx.lane = None;
        emitted?.ok_or_else(|| unsupported!("spirvane cannot do that to a vector of this type"))
    };
    let lanes: Vec<_> = (0..count).map(lane).collect::<Result<_>>()?;
    let ty = cx.type_of(instruction.value())?;
    join_results(cx, ty, &lanes)
}

/// Builds a `ty` from the result of each lane. If it is a struct of vectors, each lane's result is
/// a struct of scalars.
fn join_results(cx: &mut Operands, ty: Id, lanes: &[Typed]) -> Result<Typed> {
    let Kind::Struct(members) = cx.out.kind(ty) else { return join_lanes(cx.out, ty, lanes) };
    let mut vectors = Vec::new();
    for (&member, number) in members.iter().zip(0..) {
        let parts = lanes.iter().map(|&it| cx.out.extract(it, &[number]));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        vectors.push(join_lanes(cx.out, member, &parts)?);
    }
    cx.out.build_struct(ty, &vectors)
}

/// Selects `extractelement` or `insertelement`. An array has no dynamic index outside memory, so
/// an index that is not constant is compared with each lane's number.
fn move_lane<'m>(cx: &mut Operands<'_, 'm>, instruction: Instruction<'m>) -> Result<Typed> {
    let (vector, mut rest) = (instruction.operand(0), Vec::from_iter(instruction.operands()));
    let index = rest.pop().expect("it has an index");
    let whole = cx.operand(vector)?;
    let lane = cx.out.part_type(whole.ty, &[0])?;
    let new = rest.get(1).map(|&it| cx.operand_as(it, lane)).transpose()?;
    if let Some(at) = index.word().filter(|&at| Some(at) < vector.ty().lanes()) {
        return match new {
            Some(new) => cx.out.op(Opcode::CompositeInsert, whole.ty, &[new.id, whole.id, at]),
            None => cx.out.extract(whole, &[at]),
        };
    }
    let index = cx.operand(index).and_then(|it| bool_as_word(cx.out, it, 1))?;
    let (index, mut lanes) = (cx.out.resize(index, 32, false)?, cx.lanes_of(vector)?);
    let mut chosen = lanes[0];
    for (lane, at) in lanes.iter_mut().zip(0..) {
        let is_this = cx.out.test_number(Opcode::IEqual, index, at)?;
        match new {
            Some(new) => *lane = cx.out.select(is_this, new, *lane)?,
            None => chosen = cx.out.select(is_this, *lane, chosen)?,
        }
    }
    if new.is_some() { join_lanes(cx.out, whole.ty, &lanes) } else { Ok(chosen) }
}

fn shuffle_lanes<'m>(cx: &mut Operands<'_, 'm>, shuffle: Instruction<'m>) -> Result<Typed> {
    let count = shuffle.operand(0).ty().lanes().expect("it takes vectors");
    let lane = |at: u32| {
        // Any lane will do for a poison one.
        let at = if at < 2 * count { at } else { 0 };
        cx.lane_of(shuffle.operand((at / count) as usize), at % count)
    };
    let lanes: Vec<_> = shuffle.mask().into_iter().map(lane).collect::<Result<_>>()?;
    cx.type_of(shuffle.value()).and_then(|ty| join_lanes(cx.out, ty, &lanes))
}
