//! `gpu.shuffle`, `gpu.rotate` and `gpu.subgroup_broadcast`: each lane reads one other's value.
//!
//! MLIR defines these only for the first `width` lanes. Here every later run of `width` lanes does
//! the same within itself, so that a device with wider subgroups computes the same values.

use khronos::Capability::{
    GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformRotateKHR,
    GroupNonUniformShuffle, GroupNonUniformShuffleRelative,
};

use super::group::{Group, exchange, with_number, word};
use super::needs::Demand;
use super::plan::Plan;
use super::uniformity::Among;
use super::words::{self, map_words};
use super::{Kind, reduce};
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::mlir::{Value, ops};
use crate::passes::emitter::constant_value;
use crate::spirv::Version;

pub fn demand(r: &Rewriter, kind: Kind, is_convergent: bool) -> Demand {
    let has = |capability| r.target.has(capability);
    let (lanes, has_own_instruction) = match kind {
        Kind::Shuffle => (constant_value(r.source.operand(2)), has_relative_shuffle(r)),
        Kind::Rotate => (rotation(r, "width", 2), has(GroupNonUniformRotateKHR)),
        _ => (specific_lane(r).and_then(constant_value).map(|lane| lane + 1), has_broadcast(r)),
    };
    // Only a reduction or a ballot can tell which lanes are active.
    let seeks_lane =
        kind == Kind::SubgroupBroadcast && specific_lane(r).is_none() && !is_convergent;
    let can = has_own_instruction
        || has(GroupNonUniformArithmetic)
        || has(GroupNonUniformShuffle) && !seeks_lane;
    Demand {
        lanes: lanes.and_then(|lanes| lanes.try_into().ok()).unwrap_or(1),
        communicates: true,
        lacks: (!can).then_some(if seeks_lane {
            GroupNonUniformBallot
        } else {
            GroupNonUniformShuffle
        }),
    }
}

fn has_relative_shuffle(r: &Rewriter) -> bool {
    r.target.has(GroupNonUniformShuffleRelative)
        && matches!(r.context.syntax_of(r.source, "mode").keyword(), "up" | "down")
}

/// Before SPIR-V 1.5, the lane to broadcast must be a constant.
fn has_broadcast(r: &Rewriter) -> bool {
    r.target.has(GroupNonUniformBallot)
        && (r.target.version >= Version(5)
            || specific_lane(r).is_none_or(|lane| constant_value(lane).is_some()))
}

fn specific_lane<'c>(r: &Rewriter<'_, 'c>) -> Option<Value<'c>> {
    r.source.operands_from(1).next()
}

/// MLIR 21 has these numbers as constant operands, and later releases as attributes.
fn rotation(r: &Rewriter, name: &str, operand: usize) -> Option<i64> {
    r.source.integer(name).or_else(|| constant_value(r.source.operands_from(operand).next()?))
}

/// The op that is being expanded, on one word.
fn same_op<'c>(r: &mut Rewriter<'_, 'c>, word: Value<'c>) -> Value<'c> {
    let copy = r.source.clone_to(r.place);
    copy.set_operand(0, word);
    copy.result().set_type(r.word);
    copy.result()
}

pub fn shuffle<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let op = r.source;
    let [value, offset, width] = [0, 1, 2].map(|number| op.operand(number));
    words::check(r, value.ty())?;
    let syntax = r.context.syntax_of(op, "mode");
    let mode = syntax.keyword();
    let has_shuffle = r.target.has(GroupNonUniformShuffle);
    // A relative shuffle's distance is unsigned.
    let is_direct = mode == "xor" && has_shuffle
        || has_relative_shuffle(r) && (!has_shuffle || constant_value(offset) >= Some(0));
    let name = match mode {
        "up" => ops::spirv::GROUP_NON_UNIFORM_SHUFFLE_UP,
        "down" => ops::spirv::GROUP_NON_UNIFORM_SHUFFLE_DOWN,
        _ => ops::spirv::GROUP_NON_UNIFORM_SHUFFLE_XOR,
    };
    let source_of = |r: &mut Rewriter<'_, 'c>, lane| match mode {
        "xor" => r.binary(ops::arith::XORI, lane, offset),
        "up" => r.binary(ops::arith::SUBI, lane, offset),
        "down" => r.binary(ops::arith::ADDI, lane, offset),
        _ => {
            let within = r.binary(ops::arith::REMUI, lane, width);
            let first = r.binary(ops::arith::SUBI, lane, within);
            r.binary(ops::arith::ADDI, first, offset)
        }
    };
    let needs_valid = op.results().last().is_some_and(Value::is_used);
    let types = [value.ty(), r.bool];
    Ok(plan.emit(r, &types[..1 + usize::from(needs_valid)], |r, group| {
        let mut results = vec![if group.is_device() && is_direct {
            map_words(r, value, |r, own| exchange(r, name, own, offset))
        } else {
            let lane = group.lane(r);
            let source = source_of(r, lane);
            map_words(r, value, |r, own| group.read(r, own, source))
        }];
        if needs_valid {
            let lane = group.lane(r);
            let source = source_of(r, lane);
            let further = r.binary(ops::arith::MAXUI, lane, source);
            results.push(r.compare(IntPredicate::Ult, further, width));
        }
        results
    }))
}

pub fn rotate<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let value = r.source.operand(0);
    words::check(r, value.ty())?;
    let offset = r.expect(rotation(r, "offset", 1))? as u32;
    let width = r.expect(rotation(r, "width", 2).filter(|&width| width > 0))? as u32;
    // A shuffle does as well, and needs no feature of the device.
    let is_direct = r.target.has(GroupNonUniformRotateKHR) && !r.target.has(GroupNonUniformShuffle);
    Ok(plan.emit(r, &[value.ty(), r.bool], |r, group| {
        let lane = group.lane(r);
        let ahead = with_number(r, ops::arith::ADDI, lane, offset);
        let within = with_number(r, ops::arith::ANDI, ahead, width - 1);
        let run = word(r, !(width - 1));
        let first = r.binary(ops::arith::ANDI, lane, run);
        let source = r.binary(ops::arith::ADDI, first, within);
        let rotated = if group.is_device() && is_direct {
            // Two rotations of the whole subgroup need no `shaderSubgroupRotateClustered`.
            let wraps = r.compare(IntPredicate::Ult, source, lane);
            map_words(r, value, |r, own| {
                let [back, on] =
                    [offset.wrapping_sub(width), offset].map(|by| rotate_subgroup(r, own, by));
                r.select(wraps, back, on)
            })
        } else {
            map_words(r, value, |r, own| group.read(r, own, source))
        };
        let width = word(r, width);
        vec![rotated, r.compare(IntPredicate::Ult, lane, width)]
    }))
}

fn rotate_subgroup<'c>(r: &mut Rewriter<'_, 'c>, own: Value<'c>, distance: u32) -> Value<'c> {
    let (size, distance) = (Group::Device(None).size(r), word(r, distance));
    let distance = r.binary(ops::arith::REMUI, distance, size);
    exchange(r, ops::spirv::GROUP_NON_UNIFORM_ROTATE_KHR, own, distance)
}

pub fn broadcast<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let value = r.source.operand(0);
    words::check(r, value.ty())?;
    let is_convergent = plan.uniformity.at(r.source) <= Among::Subgroup;
    let source = specific_lane(r).or_else(|| is_convergent.then(|| word(r, 0)));
    let has_shuffle = r.target.has(GroupNonUniformShuffle);
    let has_arithmetic = r.target.has(GroupNonUniformArithmetic);
    // The `spirv` dialect has no BroadcastFirst, so that is the last resort.
    let has_other_way = has_arithmetic || has_shuffle && source.is_some();
    let is_direct = has_broadcast(r) && (specific_lane(r).is_some() || !has_other_way);
    Ok(plan.emit(r, &[value.ty()], |r, group: Group<'_, 'c>| {
        if group.is_device() && is_direct {
            return vec![map_words(r, value, same_op)];
        }
        let source = source.unwrap_or_else(|| {
            let lane = group.lane(r);
            reduce::on_device(r, "minui", lane, None)
        });
        vec![map_words(r, value, |r, own| match group.is_device() && !has_shuffle {
            true => group.tell(r, own, source),
            false => group.read(r, own, source),
        })]
    }))
}
