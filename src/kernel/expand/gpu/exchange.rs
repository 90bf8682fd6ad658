//! Expands `gpu.shuffle`, `gpu.rotate` and `gpu.subgroup_broadcast`, in which each lane reads one
//! other lane's value.
//!
//! Each uses its own instruction if the target has it. Otherwise it computes the number of the lane
//! to read, and [`Group::read`] fetches that lane's value a word at a time:
//!
//! ```text
//! gpu.shuffle down %x, %offset, %width    =>    read(%x, lane + %offset)
//! ```
//!
//! MLIR defines these ops only for the first `width` lanes. Here every later span of `width` lanes
//! does the same within itself, so that a device with wider subgroups computes the same values.

use khronos::Capability::{
    GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformRotateKHR,
    GroupNonUniformShuffle, GroupNonUniformShuffleRelative,
};

use super::demand::Demand;
use super::emit::{device_reduce, exchange, with_number, word};
use super::group::Group;
use super::kernel::Kind;
use super::plan::Plan;
use super::uniformity::UniformScope;
use super::words::{self, map_words};
use crate::kernel::expand::rewriter::{Result, Rewriter, Values};
use crate::mlir::{Value, ops};
use crate::passes::emitter::constant_value;
use crate::predicate::IntPredicate;
use crate::spirv::Version;

/// Returns what the source op requires. `is_convergent` says that the whole subgroup reaches it.
pub fn demand(rewriter: &Rewriter, kind: Kind, is_convergent: bool) -> Demand {
    let has = |capability| rewriter.target.has(capability);
    let (lanes, has_own_instruction) = match kind {
        Kind::Shuffle => {
            (constant_value(rewriter.source.operand(2)), has_relative_shuffle(rewriter))
        }
        Kind::Rotate => (rotation(rewriter, "width", 2), has(GroupNonUniformRotateKHR)),
        _ => (
            specific_lane(rewriter).and_then(constant_value).map(|lane| lane + 1),
            has_broadcast(rewriter),
        ),
    };
    // Only a reduction or a ballot can tell which lanes are active.
    let seeks_lane =
        kind == Kind::SubgroupBroadcast && specific_lane(rewriter).is_none() && !is_convergent;
    let is_possible = has_own_instruction
        || has(GroupNonUniformArithmetic)
        || has(GroupNonUniformShuffle) && !seeks_lane;
    Demand {
        lanes: lanes.and_then(|lanes| lanes.try_into().ok()).unwrap_or(1),
        communicates: true,
        lacks: (!is_possible).then_some(if seeks_lane {
            GroupNonUniformBallot
        } else {
            GroupNonUniformShuffle
        }),
    }
}

/// Returns whether the source op shuffles up or down, and the target has that instruction.
fn has_relative_shuffle(rewriter: &Rewriter) -> bool {
    rewriter.target.has(GroupNonUniformShuffleRelative)
        && matches!(rewriter.context.syntax_of(rewriter.source, "mode").keyword(), "up" | "down")
}

/// Returns whether the target has an instruction for the source op, a broadcast. Before SPIR-V 1.5,
/// the lane of `OpGroupNonUniformBroadcast` must be a constant.
fn has_broadcast(rewriter: &Rewriter) -> bool {
    rewriter.target.has(GroupNonUniformBallot)
        && (rewriter.target.version >= Version(5)
            || specific_lane(rewriter).is_none_or(|lane| constant_value(lane).is_some()))
}

/// Returns the lane that a broadcast names, or None if it takes the first active lane.
fn specific_lane<'c>(rewriter: &Rewriter<'_, 'c>) -> Option<Value<'c>> {
    rewriter.source.operands_from(1).next()
}

/// Returns the offset or the width of a `gpu.rotate`. MLIR 21 has these as constant operands, and
/// later releases as attributes.
fn rotation(rewriter: &Rewriter, name: &str, operand: usize) -> Option<i64> {
    rewriter
        .source
        .integer(name)
        .or_else(|| constant_value(rewriter.source.operands_from(operand).next()?))
}

/// Emits a copy of the source op that works on one word.
fn same_op<'c>(rewriter: &mut Rewriter<'_, 'c>, word: Value<'c>) -> Value<'c> {
    let copy = rewriter.source.clone_to(rewriter.place);
    copy.set_operand(0, word);
    copy.result().set_type(rewriter.word);
    copy.result()
}

pub fn shuffle<'c>(rewriter: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let op = rewriter.source;
    let [value, offset, width] = [0, 1, 2].map(|number| op.operand(number));
    words::check(rewriter, value.ty())?;
    let syntax = rewriter.context.syntax_of(op, "mode");
    let mode = syntax.keyword();
    let has_shuffle = rewriter.target.has(GroupNonUniformShuffle);
    // The distance of `OpGroupNonUniformShuffleUp` and `Down` is unsigned, so a general shuffle is
    // preferred for an offset that may be negative.
    let is_direct = mode == "xor" && has_shuffle
        || has_relative_shuffle(rewriter) && (!has_shuffle || constant_value(offset) >= Some(0));
    let name = match mode {
        "up" => ops::spirv::GROUP_NON_UNIFORM_SHUFFLE_UP,
        "down" => ops::spirv::GROUP_NON_UNIFORM_SHUFFLE_DOWN,
        _ => ops::spirv::GROUP_NON_UNIFORM_SHUFFLE_XOR,
    };
    let source_of = |rewriter: &mut Rewriter<'_, 'c>, lane| match mode {
        "xor" => rewriter.binary(ops::arith::XORI, lane, offset),
        "up" => rewriter.binary(ops::arith::SUBI, lane, offset),
        "down" => rewriter.binary(ops::arith::ADDI, lane, offset),
        _ => {
            let within = rewriter.binary(ops::arith::REMUI, lane, width);
            let first = rewriter.binary(ops::arith::SUBI, lane, within);
            rewriter.binary(ops::arith::ADDI, first, offset)
        }
    };
    let needs_valid = op.results().last().is_some_and(Value::is_used);
    let types = [value.ty(), rewriter.bool];
    Ok(plan.emit(rewriter, &types[..1 + usize::from(needs_valid)], |rewriter, group| {
        let mut results = vec![if group.is_device() && is_direct {
            map_words(rewriter, value, |rewriter, own| exchange(rewriter, name, own, offset))
        } else {
            let lane = group.lane(rewriter);
            let source = source_of(rewriter, lane);
            map_words(rewriter, value, |rewriter, own| group.read(rewriter, own, source))
        }];
        if needs_valid {
            let lane = group.lane(rewriter);
            let source = source_of(rewriter, lane);
            let further = rewriter.binary(ops::arith::MAXUI, lane, source);
            results.push(rewriter.compare(IntPredicate::Ult, further, width));
        }
        results
    }))
}

pub fn rotate<'c>(rewriter: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let value = rewriter.source.operand(0);
    words::check(rewriter, value.ty())?;
    let offset = rewriter.expect(rotation(rewriter, "offset", 1))? as u32;
    let width = rewriter.expect(rotation(rewriter, "width", 2).filter(|&width| width > 0))? as u32;
    // A shuffle is preferred, as it needs no `shaderSubgroupRotate` of the device.
    let is_direct = rewriter.target.has(GroupNonUniformRotateKHR)
        && !rewriter.target.has(GroupNonUniformShuffle);
    Ok(plan.emit(rewriter, &[value.ty(), rewriter.bool], |rewriter, group| {
        let lane = group.lane(rewriter);
        let ahead = with_number(rewriter, ops::arith::ADDI, lane, offset);
        let within = with_number(rewriter, ops::arith::ANDI, ahead, width - 1);
        let span_mask = word(rewriter, !(width - 1));
        let first = rewriter.binary(ops::arith::ANDI, lane, span_mask);
        let source = rewriter.binary(ops::arith::ADDI, first, within);
        let rotated = if group.is_device() && is_direct {
            // A rotation within spans would need `shaderSubgroupRotateClustered`. So the whole
            // subgroup is rotated twice: by `offset`, and by `offset - width` for lanes that wrap.
            let wraps = rewriter.compare(IntPredicate::Ult, source, lane);
            map_words(rewriter, value, |rewriter, own| {
                let [back, on] = [offset.wrapping_sub(width), offset]
                    .map(|by| rotate_subgroup(rewriter, own, by));
                rewriter.select(wraps, back, on)
            })
        } else {
            map_words(rewriter, value, |rewriter, own| group.read(rewriter, own, source))
        };
        let width = word(rewriter, width);
        vec![rotated, rewriter.compare(IntPredicate::Ult, lane, width)]
    }))
}

/// Rotates a word through the device's whole subgroup.
fn rotate_subgroup<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    own: Value<'c>,
    distance: u32,
) -> Value<'c> {
    let (size, distance) = (Group::Device(None).size(rewriter), word(rewriter, distance));
    let distance = rewriter.binary(ops::arith::REMUI, distance, size);
    exchange(rewriter, ops::spirv::GROUP_NON_UNIFORM_ROTATE_KHR, own, distance)
}

pub fn broadcast<'c>(rewriter: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let value = rewriter.source.operand(0);
    words::check(rewriter, value.ty())?;
    let is_convergent = plan.uniformity.at(rewriter.source) <= UniformScope::Subgroup;
    // If the whole subgroup reaches the op, its first active lane is lane 0.
    let source = specific_lane(rewriter).or_else(|| is_convergent.then(|| word(rewriter, 0)));
    let has_shuffle = rewriter.target.has(GroupNonUniformShuffle);
    let has_arithmetic = rewriter.target.has(GroupNonUniformArithmetic);
    // The `spirv` dialect has no op for `OpGroupNonUniformBroadcastFirst`, so a binary that has one
    // cannot be read back. That instruction is therefore the last resort.
    let has_other_way = has_arithmetic || has_shuffle && source.is_some();
    let is_direct =
        has_broadcast(rewriter) && (specific_lane(rewriter).is_some() || !has_other_way);
    Ok(plan.emit(rewriter, &[value.ty()], |rewriter, group: Group<'_, 'c>| {
        if group.is_device() && is_direct {
            return vec![map_words(rewriter, value, same_op)];
        }
        let source = source.unwrap_or_else(|| {
            let lane = group.lane(rewriter);
            device_reduce(rewriter, "minui", lane, None)
        });
        vec![map_words(rewriter, value, |rewriter, own| match group.is_device() && !has_shuffle {
            true => group.broadcast_by_reduction(rewriter, own, source),
            false => group.read(rewriter, own, source),
        })]
    }))
}
