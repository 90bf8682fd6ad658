//! Expands `gpu.subgroup_reduce` and `gpu.all_reduce`, for numbers of up to 64 bits, on any target.
//!
//! Vulkan's reductions are optional, take only some types, and treat NaNs otherwise than MLIR does.
//! So there are three ways to reduce a subgroup, and the first that applies is taken:
//!
//! - The device's own reduction, on a [`Widened`] value.
//! - A [`butterfly`] of reads from other lanes, if all lanes are sure to be active.
//! - A [`poll`] of each lane in turn, which works for any type and any set of active lanes.
//!
//! A workgroup is reduced as one large emulated subgroup, or else by the device's subgroups:
//!
//! ```text
//! %s = gpu.all_reduce add %x    =>    %p = gpu.subgroup_reduce add %x
//!                                     if lane == 0 { scratch[subgroup] = %p }
//!                                     barrier;  %s = the sum of those words;  barrier
//! ```

mod cluster;
mod emulated;
mod widened;

use khronos::Capability::{
    self, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle,
};

use self::cluster::Cluster;
use self::emulated::{butterfly, poll};
use self::widened::Widened;
use super::demand::Demand;
use super::emit::{device_reduce, up_to};
use super::group::{Group, Workgroup};
use super::plan::Plan;
use super::uniformity::UniformScope;
use super::words::{self, bitcast, map_scalars};
use crate::kernel::expand::rewriter::{Result, Rewriter, Values};
use crate::mlir::{Type, TypeExt, TypeLike, Value, ops};
use crate::predicate::IntPredicate;
use crate::spirv::Scalar;

/// Returns the source op's kind of reduction, such as `add` or `maxsi`.
fn kind_of(rewriter: &Rewriter) -> String {
    rewriter.context.syntax_of(rewriter.source, "op").keyword().into()
}

/// Returns the `arith` op that combines two values in a kind of reduction.
fn combiner(kind: &str, ty: Type) -> &'static str {
    match (kind, ty.lane().is_float()) {
        ("add", true) => ops::arith::ADDF,
        ("mul", true) => ops::arith::MULF,
        ("add", false) => ops::arith::ADDI,
        ("mul", false) => ops::arith::MULI,
        ("and", _) => ops::arith::ANDI,
        ("or", _) => ops::arith::ORI,
        ("xor", _) => ops::arith::XORI,
        ("minui", _) => ops::arith::MINUI,
        ("minsi", _) => ops::arith::MINSI,
        ("maxui", _) => ops::arith::MAXUI,
        ("maxsi", _) => ops::arith::MAXSI,
        ("minnumf", _) => ops::arith::MINNUMF,
        ("maxnumf", _) => ops::arith::MAXNUMF,
        ("minimumf", _) => ops::arith::MINIMUMF,
        _ => ops::arith::MAXIMUMF,
    }
}

/// Returns whether the device can reduce the source op's value itself, once that is widened.
fn has_instruction(rewriter: &Rewriter, cluster: Cluster) -> bool {
    let has = |capability| rewriter.target.has(capability);
    let lane = rewriter.source.operand(0).ty().lane();
    // The kinds that end in `f` are the float minima and maxima, which are reduced as integer keys.
    let needs_integer = !lane.is_float() || kind_of(rewriter).ends_with('f');
    let has_type = lane.bit_width() <= Some(32)
        || (!needs_integer || has(Capability::Int64))
            && (!lane.is_float() || has(Capability::Float64));
    has_type
        && match cluster.size {
            None => has(GroupNonUniformArithmetic),
            Some(_) => cluster.stride == 1 && has(GroupNonUniformClustered),
        }
}

/// Returns what the source op requires. `is_convergent` says that the whole subgroup reaches it.
pub fn demand(rewriter: &Rewriter, is_convergent: bool) -> Demand {
    let cluster = Cluster::of(rewriter);
    let communicates = cluster.size != Some(1);
    let is_possible = !communicates
        || has_instruction(rewriter, cluster)
        || rewriter.target.has(GroupNonUniformArithmetic)
        || rewriter.target.has(GroupNonUniformShuffle) && is_convergent;
    let lanes = cluster.span().filter(|_| communicates).unwrap_or(1);
    Demand { lanes, communicates, lacks: (!is_possible).then_some(GroupNonUniformArithmetic) }
}

/// Emits a copy of the source op, a `gpu.subgroup_reduce`, in which each lane that is not `active`
/// contributes the identity element.
pub fn among_active<'c>(rewriter: &mut Rewriter<'_, 'c>, active: Value<'c>) -> Values<'c> {
    let (op, kind) = (rewriter.source, kind_of(rewriter));
    let reduce = |rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>| {
        let ty = value.ty();
        let most = i64::MAX >> (64 - ty.lane().bit_width().unwrap_or(64).clamp(1, 64));
        let neutral = match &*kind {
            "add" if ty.lane().is_float() => rewriter.float(ty, -0.0),
            "minnumf" | "maxnumf" => rewriter.float(ty, f64::NAN),
            "minimumf" => rewriter.float(ty, f64::INFINITY),
            "maximumf" => rewriter.float(ty, f64::NEG_INFINITY),
            "mul" => rewriter.constant(ty, 1),
            "and" | "minui" => rewriter.constant(ty, -1),
            "minsi" => rewriter.constant(ty, most),
            "maxsi" => rewriter.constant(ty, !most),
            _ => rewriter.constant(ty, 0),
        };
        let given = rewriter.select(active, value, neutral);
        let copy = op.clone_to(rewriter.place);
        copy.set_operand(0, given);
        copy.result().set_type(ty);
        copy.result()
    };
    let (value, ty) = (op.operand(0), op.result().ty());
    if !ty.lane().is_float() || ty.lane().bit_width() >= Some(16) {
        return vec![reduce(rewriter, value)];
    }
    // The smallest floats may have no infinity, NaN or -0.
    let single = rewriter.context.mlir_type(&Scalar::Float(32).into());
    let wide = rewriter.op(ops::arith::EXTF, &[value], ty.with_lane(single));
    let reduced = reduce(rewriter, wide);
    vec![rewriter.op(ops::arith::TRUNCF, &[reduced], ty)]
}

/// Expands the source op, a `gpu.subgroup_reduce`.
pub fn in_subgroup<'c>(rewriter: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let (value, cluster, kind) =
        (rewriter.source.operand(0), Cluster::of(rewriter), kind_of(rewriter));
    words::check(rewriter, value.ty())?;
    if cluster.size == Some(1) {
        return Ok(vec![value]);
    }
    let name = combiner(&kind, value.ty());
    let can_shuffle = rewriter.target.has(GroupNonUniformShuffle)
        && plan.uniformity.at(rewriter.source) <= UniformScope::Subgroup;
    Ok(plan.emit(rewriter, &[value.ty()], |rewriter, group| {
        vec![if group.is_device() && has_instruction(rewriter, cluster) {
            map_scalars(rewriter, value, |rewriter, scalar| {
                let wide = Widened::new(rewriter, scalar, &kind);
                let reduced = device_reduce(rewriter, wide.kind, wide.value, cluster.size);
                wide.narrow(rewriter, reduced)
            })
        } else if can_shuffle || !group.is_device() {
            butterfly(rewriter, group, cluster, value, |rewriter, [low, high]| {
                rewriter.binary(name, low, high)
            })
        } else {
            poll(rewriter, group, cluster, value, name)
        }]
    }))
}

/// Expands the source op, a `gpu.all_reduce`. Outside a kernel it stays, and this returns None.
pub fn in_workgroup<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result<Option<Values<'c>>> {
    let Some(workgroup) = &plan.workgroup else { return Ok(None) };
    let (value, kind) = (rewriter.source.operand(0), kind_of(rewriter));
    words::check(rewriter, value.ty())?;
    let (group, all) = (
        Group::Emulated(workgroup, workgroup.invocations.next_power_of_two()),
        Cluster { size: None, stride: 1 },
    );
    let reduced = match Vec::from_iter(rewriter.source.blocks())[..] {
        [] if value.ty().bit_width() <= Some(32) && has_instruction(rewriter, all) => {
            by_subgroups(rewriter, workgroup, value, &kind)
        }
        [] => {
            let name = combiner(&kind, value.ty());
            butterfly(rewriter, group, all, value, |rewriter, [low, high]| {
                rewriter.binary(name, low, high)
            })
        }
        [body] => {
            butterfly(rewriter, group, all, value, |rewriter, pair| rewriter.inline(body, &pair)[0])
        }
        _ => {
            return Err(rewriter.fail(unsupported!(
                "its region has several blocks; use scf for control flow there"
            )));
        }
    };
    Ok(Some(vec![reduced]))
}

/// Reduces a workgroup in two stages. Each of the device's subgroups leaves its result in workgroup
/// memory, and then every invocation combines those.
fn by_subgroups<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    workgroup: &Workgroup<'c>,
    value: Value<'c>,
    kind: &str,
) -> Value<'c> {
    let (group, wide) = (Group::Device(Some(workgroup)), Widened::new(rewriter, value, kind));
    let ty = wide.value.ty();
    let partial = device_reduce(rewriter, wide.kind, wide.value, None);
    let [zero, count, one] = {
        let count = group.count(rewriter);
        up_to(rewriter, count)
    };
    let lane = group.lane(rewriter);
    let is_first = rewriter.compare(IntPredicate::Eq, lane, zero);
    rewriter.branch(is_first, &[], |rewriter, is_first| {
        if is_first {
            let (slot, word) = (group.number(rewriter), bitcast(rewriter, partial, rewriter.word));
            workgroup.store(rewriter, slot, word);
        }
        Values::new()
    });
    workgroup.barrier(rewriter);
    let load = |rewriter: &mut Rewriter<'_, 'c>, slot| {
        let word = workgroup.load(rewriter, slot);
        bitcast(rewriter, word, ty)
    };
    let first = load(rewriter, zero);
    let total = rewriter.repeat([one, count, one], &[first], |rewriter, slot, sum| {
        let next = load(rewriter, slot);
        vec![rewriter.binary(combiner(wide.kind, ty), sum[0], next)]
    })[0];
    workgroup.barrier(rewriter);
    wide.narrow(rewriter, total)
}
