//! `gpu.subgroup_reduce` and `gpu.all_reduce`. There are three ways, and the first that applies is taken:
//!
//! - The device's own reduction, on a [`Widened`] value.
//! - A [`butterfly`] of reads from other lanes, if all lanes are sure to be there.
//! - A [`poll`] of each lane in turn, which works for any type and any set of active lanes.

mod emulated;
mod widened;

use khronos::Capability::{
    self, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle,
};

use self::emulated::{butterfly, poll};
use self::widened::Widened;
use super::enum_case;
use super::group::{Group, Workgroup, up_to};
use super::needs::Demand;
use super::plan::Plan;
use super::uniformity::Among;
use super::words::{self, bitcast, map_scalars};
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::mlir::{Attribute, AttributeExt, NewOp, Type, TypeExt, TypeLike, Value, ops};

/// `size` lanes, each `stride` after the last. Both are powers of two.
#[derive(Clone, Copy)]
struct Cluster {
    /// None for the whole subgroup.
    size: Option<u32>,
    stride: u32,
}

impl Cluster {
    fn of(r: &Rewriter) -> Self {
        let number = |name| r.source.integer(name).map(|number| number as u32);
        Self { size: number("cluster_size"), stride: number("cluster_stride").unwrap_or(1) }
    }

    fn span(self) -> Option<u32> {
        self.size.map(|size| size.saturating_mul(self.stride))
    }
}

fn kind_of(r: &Rewriter) -> String {
    r.context.syntax_of(r.source, "op").keyword().into()
}

/// The `arith` op for a kind of reduction.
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

/// Whether the device can reduce the source's value itself.
fn has_instruction(r: &Rewriter, cluster: Cluster) -> bool {
    let has = |capability| r.target.has(capability);
    let lane = r.source.operand(0).ty().lane();
    let needs_integer = !lane.is_float() || kind_of(r).ends_with('f');
    let has_type = lane.bit_width() <= Some(32)
        || (!needs_integer || has(Capability::Int64))
            && (!lane.is_float() || has(Capability::Float64));
    has_type
        && match cluster.size {
            None => has(GroupNonUniformArithmetic),
            Some(_) => cluster.stride == 1 && has(GroupNonUniformClustered),
        }
}

pub fn demand(r: &Rewriter, is_convergent: bool) -> Demand {
    let cluster = Cluster::of(r);
    let communicates = cluster.size != Some(1);
    let can = !communicates
        || has_instruction(r, cluster)
        || r.target.has(GroupNonUniformArithmetic)
        || r.target.has(GroupNonUniformShuffle) && is_convergent;
    let lanes = cluster.span().filter(|_| communicates).unwrap_or(1);
    Demand { lanes, communicates, lacks: (!can).then_some(GroupNonUniformArithmetic) }
}

/// The core `gpu.subgroup_reduce`.
pub fn on_device<'c>(
    r: &mut Rewriter<'_, 'c>,
    kind: &str,
    value: Value<'c>,
    cluster: Option<u32>,
) -> Value<'c> {
    let mut attributes = vec![("op", enum_case(r, "all_reduce_op", kind))];
    attributes
        .extend(cluster.map(|size| ("cluster_size", Attribute::integer(r.word, size.into()))));
    let operands = [value];
    r.insert(
        NewOp::new(ops::gpu::SUBGROUP_REDUCE, &operands).attributes(&attributes).result(value.ty()),
    )
    .result()
}

/// The source, a `gpu.subgroup_reduce`, as reductions to which the lanes that are not `active` add nothing.
pub fn among_active<'c>(r: &mut Rewriter<'_, 'c>, active: Value<'c>) -> Values<'c> {
    let (op, kind) = (r.source, kind_of(r));
    let reduce = |r: &mut Rewriter<'_, 'c>, value: Value<'c>| {
        let ty = value.ty();
        let most = i64::MAX >> (64 - ty.lane().bit_width().unwrap_or(64).clamp(1, 64));
        let neutral = match &*kind {
            "add" if ty.lane().is_float() => r.float(ty, -0.0),
            "minnumf" | "maxnumf" => r.float(ty, f64::NAN),
            "minimumf" => r.float(ty, f64::INFINITY),
            "maximumf" => r.float(ty, f64::NEG_INFINITY),
            "mul" => r.constant(ty, 1),
            "and" | "minui" => r.constant(ty, -1),
            "minsi" => r.constant(ty, most),
            "maxsi" => r.constant(ty, !most),
            _ => r.constant(ty, 0),
        };
        let given = r.select(active, value, neutral);
        let copy = op.clone_to(r.place);
        copy.set_operand(0, given);
        copy.result().set_type(ty);
        copy.result()
    };
    let (value, ty) = (op.operand(0), op.result().ty());
    if !ty.lane().is_float() || ty.lane().bit_width() >= Some(16) {
        return vec![reduce(r, value)];
    }
    // The smallest floats may have no infinity, NaN or -0.
    let single = r.context.mlir_type(&crate::spirv::Scalar::Float(32).into());
    let wide = r.op(ops::arith::EXTF, &[value], ty.with_lane(single));
    let reduced = reduce(r, wide);
    vec![r.op(ops::arith::TRUNCF, &[reduced], ty)]
}

pub fn in_subgroup<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let (value, cluster, kind) = (r.source.operand(0), Cluster::of(r), kind_of(r));
    words::check(r, value.ty())?;
    if cluster.size == Some(1) {
        return Ok(vec![value]);
    }
    let name = combiner(&kind, value.ty());
    let can_shuffle =
        r.target.has(GroupNonUniformShuffle) && plan.uniformity.at(r.source) <= Among::Subgroup;
    Ok(plan.emit(r, &[value.ty()], |r, group| {
        vec![if group.is_device() && has_instruction(r, cluster) {
            map_scalars(r, value, |r, scalar| {
                let wide = Widened::new(r, scalar, &kind);
                let reduced = on_device(r, wide.kind, wide.value, cluster.size);
                wide.narrow(r, reduced)
            })
        } else if can_shuffle || !group.is_device() {
            butterfly(r, group, cluster, value, |r, [low, high]| r.binary(name, low, high))
        } else {
            poll(r, group, cluster, value, name)
        }]
    }))
}

/// None outside a kernel, where the op stays.
pub fn in_workgroup<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Option<Values<'c>>> {
    let Some(workgroup) = &plan.workgroup else { return Ok(None) };
    let (value, kind) = (r.source.operand(0), kind_of(r));
    words::check(r, value.ty())?;
    let (group, all) = (
        Group::Emulated(workgroup, workgroup.invocations.next_power_of_two()),
        Cluster { size: None, stride: 1 },
    );
    let reduced = match Vec::from_iter(r.source.blocks())[..] {
        [] if value.ty().bit_width() <= Some(32) && has_instruction(r, all) => {
            by_subgroups(r, workgroup, value, &kind)
        }
        [] => {
            let name = combiner(&kind, value.ty());
            butterfly(r, group, all, value, |r, [low, high]| r.binary(name, low, high))
        }
        [body] => butterfly(r, group, all, value, |r, pair| r.inline(body, &pair)[0]),
        _ => return Err(r.fail("its region has several blocks; use scf for control flow there")),
    };
    Ok(Some(vec![reduced]))
}

/// Each of the device's subgroups leaves its result in workgroup memory, and all combine those.
fn by_subgroups<'c>(
    r: &mut Rewriter<'_, 'c>,
    workgroup: &Workgroup<'c>,
    value: Value<'c>,
    kind: &str,
) -> Value<'c> {
    let (group, wide) = (Group::Device(Some(workgroup)), Widened::new(r, value, kind));
    let ty = wide.value.ty();
    let partial = on_device(r, wide.kind, wide.value, None);
    let [zero, count, one] = {
        let count = group.count(r);
        up_to(r, count)
    };
    let lane = group.lane(r);
    let is_first = r.compare(IntPredicate::Eq, lane, zero);
    r.branch(is_first, &[], |r, is_first| {
        if is_first {
            let (slot, word) = (group.number(r), bitcast(r, partial, r.word));
            workgroup.store(r, slot, word);
        }
        Values::new()
    });
    workgroup.barrier(r);
    let load = |r: &mut Rewriter<'_, 'c>, slot| {
        let word = workgroup.load(r, slot);
        bitcast(r, word, ty)
    };
    let first = load(r, zero);
    let total = r.repeat([one, count, one], &[first], |r, slot, sum| {
        let next = load(r, slot);
        vec![r.binary(combiner(wide.kind, ty), sum[0], next)]
    })[0];
    workgroup.barrier(r);
    wide.narrow(r, total)
}
