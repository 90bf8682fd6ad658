//! The intrinsics that move or count the lanes of vectors, such as `llvm.vector.reverse`.
//!
//! LLVM's loop vectoriser makes them from ordinary source, and SPIR-V has none. Each is done by
//! taking the vector's lanes one by one, so it works for any length.

use super::conversions::{bool_as_word, join_lanes};
use super::intrinsic_names::name_of;
use super::legality::check_lane_count;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, TypeKind, Value};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// Selects a call to one of these intrinsics, and returns `None` for any other call.
pub fn select_across_lanes<'m>(
    cx: &mut Operands<'_, 'm>,
    call: Instruction<'m>,
) -> Result<Option<Typed>> {
    let Some(name) = name_of(call) else { return Ok(None) };
    let count = call.value().ty().lanes().unwrap_or(1);
    check_lane_count(count)?;
    let count = count as usize;
    // The factor of an interleaving is in its name, as in `vector.interleave2`.
    let family = name.trim_end_matches(|it: char| it.is_ascii_digit());
    // What follows relies on the verifier, which checks only the intrinsics that LLVM knows.
    if !call.callee().is_some_and(Function::is_known_intrinsic) {
        return Ok(None);
    }
    // The verifier has checked that each constant index leaves the lanes in range.
    let index = || call.arguments().last().and_then(Value::bits).unwrap_or(0) as usize;
    let is_vector = |value: Value| value.ty().lanes().is_some();
    let lanes = match family {
        // LangRef requires scalars in these two places, but the verifier accepts vectors.
        "experimental.cttz.elts" if is_vector(call.value()) => {
            return Err(invalid!("its count is a vector"));
        }
        "get.active.lane.mask" if is_vector(call.operand(0)) => {
            return Err(invalid!("its bounds are vectors"));
        }
        "experimental.cttz.elts" => return first_true_lane(cx, call).map(Some),
        "experimental.vector.extract.last.active" => {
            return last_active_lane(cx, call).map(Some);
        }
        "vector.deinterleave" => return deinterleave(cx, call).map(Some),
        "get.active.lane.mask" => lane_mask(cx, call, count)?,
        "stepvector" => {
            let ty = cx.ty(call.value().ty().lane())?;
            (0..count as u64).map(|at| cx.out.number(ty, at)).collect::<Result<_>>()?
        }
        "vector.reverse" => all_lanes(cx, call)?.into_iter().rev().collect(),
        "vector.extract" | "vector.splice.left" => {
            all_lanes(cx, call)?.into_iter().skip(index()).collect()
        }
        "vector.splice.right" => {
            all_lanes(cx, call)?.into_iter().skip(count.saturating_sub(index())).collect()
        }
        "vector.insert" => {
            let (mut whole, part) = (cx.lanes_of(call.operand(0))?, cx.lanes_of(call.operand(1))?);
            whole.iter_mut().skip(index()).zip(part).for_each(|(lane, new)| *lane = new);
            whole
        }
        "vector.interleave" => {
            let (all, ways) = (all_lanes(cx, call)?, call.arguments().count());
            (0..count).map(|at| all[at % ways * (count / ways) + at / ways]).collect()
        }
        _ => return Ok(None),
    };
    let ty = cx.type_of(call.value())?;
    join_lanes(cx.out, ty, &lanes[..count.min(lanes.len())]).map(Some)
}

/// Returns the lanes of all the vector arguments, in order. It skips indices, which are integers.
fn all_lanes<'m>(cx: &mut Operands<'_, 'm>, call: Instruction<'m>) -> Result<Vec<Typed>> {
    let vectors = call.arguments().filter(|it| !matches!(it.ty().kind(), TypeKind::Int(_)));
    Ok(vectors.map(|it| cx.lanes_of(it)).collect::<Result<Vec<_>>>()?.concat())
}

/// Returns the number of the first lane that is not zero, or the count of lanes if there is none.
fn first_true_lane<'m>(cx: &mut Operands<'_, 'm>, call: Instruction<'m>) -> Result<Typed> {
    let (lanes, ty) = (cx.lanes_of(call.operand(0))?, cx.type_of(call.value())?);
    let mut first = cx.out.number(ty, lanes.len() as u64)?;
    for (at, lane) in lanes.into_iter().enumerate().rev() {
        let is_true = match cx.out.bits(lane.ty) {
            ..=1 => lane,
            _ => cx.out.test_number(Opcode::INotEqual, lane, 0)?,
        };
        let at = cx.out.number(ty, at as u64)?;
        first = cx.out.select(is_true, at, first)?;
    }
    Ok(first)
}

/// Returns the last lane that the mask selects, or the third argument if it selects none.
fn last_active_lane<'m>(cx: &mut Operands<'_, 'm>, call: Instruction<'m>) -> Result<Typed> {
    let (lanes, mask) = (cx.lanes_of(call.operand(0))?, cx.lanes_of(call.operand(1))?);
    let otherwise = cx.operand_as(call.operand(2), lanes[0].ty)?;
    lanes
        .into_iter()
        .zip(mask)
        .try_fold(otherwise, |last, (lane, is_active)| cx.out.select(is_active, lane, last))
}

/// Returns for each lane whether `base + lane < end`. The sum must not wrap, so this tests
/// `base < end && lane < end - base`.
fn lane_mask<'m>(
    cx: &mut Operands<'_, 'm>,
    call: Instruction<'m>,
    count: usize,
) -> Result<Vec<Typed>> {
    let [base, end] =
        [0, 1].map(|at| cx.operand(call.operand(at)).and_then(|it| bool_as_word(cx.out, it, 1)));
    let (base, end) = (cx.out.resize(base?, 64, false)?, cx.out.resize(end?, 64, false)?);
    let (has_any, left) =
        (cx.out.test(Opcode::ULessThan, &[base, end])?, cx.out.binary(Opcode::ISub, end, base)?);
    let lane = |at| {
        let is_within = cx.out.test_number(Opcode::UGreaterThan, left, at)?;
        cx.out.binary(Opcode::LogicalAnd, has_any, is_within)
    };
    (0..count as u64).map(lane).collect()
}

/// Deals a vector's lanes out, in turn, to the vectors in the result's struct.
fn deinterleave<'m>(cx: &mut Operands<'_, 'm>, call: Instruction<'m>) -> Result<Typed> {
    let (all, ty) = (cx.lanes_of(call.operand(0))?, cx.type_of(call.value())?);
    let (part, ways) =
        (cx.out.part_type(ty, &[0])?, (0..).map_while(|at| call.value().ty().part(at)).count());
    let vector = |first| {
        join_lanes(cx.out, part, &Vec::from_iter(all.iter().copied().skip(first).step_by(ways)))
    };
    let vectors: Vec<_> = (0..ways).map(vector).collect::<Result<_>>()?;
    cx.out.build_struct(ty, &vectors)
}
