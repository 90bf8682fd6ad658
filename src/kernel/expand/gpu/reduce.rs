//! `gpu.subgroup_reduce` and `gpu.all_reduce`. There are three ways, and the first that applies is taken:
//!
//! - The device's own reduction, on a [`Widened`] value.
//! - A [`butterfly`] of reads from other lanes, if all lanes are sure to be there.
//! - A [`poll`] of each lane in turn, which works for any type and any set of active lanes.

use khronos::Capability::{
    self, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle,
};

use super::enum_case;
use super::group::{Group, Workgroup, up_to, with_number, word};
use super::plan::{Demand, Plan};
use super::uniformity::Among;
use super::words::{self, bitcast, convert, map_scalars, map_words, resize};
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::mlir::{Attribute, AttributeExt, NewOp, Type, TypeExt, TypeLike, Value};
use crate::spirv::Scalar;

/// The number of `arith.cmpf`'s predicate `uno`.
const UNORDERED: i64 = 14;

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
        ("add", true) => "arith.addf",
        ("mul", true) => "arith.mulf",
        ("add", false) => "arith.addi",
        ("mul", false) => "arith.muli",
        ("and", _) => "arith.andi",
        ("or", _) => "arith.ori",
        ("xor", _) => "arith.xori",
        ("minui", _) => "arith.minui",
        ("minsi", _) => "arith.minsi",
        ("maxui", _) => "arith.maxui",
        ("maxsi", _) => "arith.maxsi",
        ("minnumf", _) => "arith.minnumf",
        ("maxnumf", _) => "arith.maxnumf",
        ("minimumf", _) => "arith.minimumf",
        _ => "arith.maximumf",
    }
}

/// Whether the device can reduce the source's value itself.
fn has_instruction(r: &Rewriter, cluster: Cluster) -> bool {
    let has = |capability| r.target.has_capability(capability);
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
        || r.target.has_capability(GroupNonUniformArithmetic)
        || r.target.has_capability(GroupNonUniformShuffle) && is_convergent;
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
        NewOp::new("gpu.subgroup_reduce", &operands).attributes(&attributes).result(value.ty()),
    )
    .result()
}

/// A scalar in a form that the device reduces exactly: of 32 or 64 bits, and with no float
/// minimum or maximum, since Vulkan's ignore NaN and do not order the zeros.
struct Widened<'k, 'c> {
    value: Value<'c>,
    kind: &'k str,
    original: Type<'c>,
}

impl<'k, 'c> Widened<'k, 'c> {
    fn new(r: &mut Rewriter<'_, 'c>, scalar: Value<'c>, kind: &'k str) -> Self {
        let original = scalar.ty();
        let bits = if original.bit_width() > Some(32) { 64 } else { 32 };
        if !original.is_float() {
            let extension = if kind.ends_with("si") { "arith.extsi" } else { "arith.extui" };
            return Self { value: resize(r, scalar, bits, extension), kind, original };
        }
        let float = convert(r, scalar, r.context.mlir_type(&Scalar::Float(bits as u8).into()));
        if !kind.ends_with('f') {
            return Self { value: float, kind, original };
        }
        // The greatest and the least key both stand for NaNs, so a NaN can always win or always lose.
        let is_maximum = kind.starts_with("max");
        let wins = kind.ends_with("imumf");
        let integer = bitcast(r, float, r.integer_type(bits));
        let nan_key = if is_maximum == wins { i64::MAX } else { i64::MIN } >> (64 - bits);
        let (key, nan_key) = (order_by_sign(r, integer), r.constant(integer.ty(), nan_key));
        let is_nan = r.comparison("arith.cmpf", UNORDERED, [float, float]);
        let kind = if is_maximum { "maxsi" } else { "minsi" };
        Self { value: r.select(is_nan, nan_key, key), kind, original }
    }

    /// What `reduced`, which has this form, stands for.
    fn narrow(&self, r: &mut Rewriter<'_, 'c>, mut reduced: Value<'c>) -> Value<'c> {
        let bits = |ty: Type| ty.bit_width().unwrap_or(32);
        if !self.original.is_float() {
            return resize(r, reduced, bits(self.original), "arith.extui");
        }
        if !reduced.ty().is_float() {
            let float = r.context.mlir_type(&Scalar::Float(bits(reduced.ty()) as u8).into());
            let integer = order_by_sign(r, reduced);
            reduced = bitcast(r, integer, float);
        }
        convert(r, reduced, self.original)
    }
}

/// Flips the magnitude of a negative float's bits, so that they compare as signed integers. It is
/// its own inverse.
fn order_by_sign<'c>(r: &mut Rewriter<'_, 'c>, bits: Value<'c>) -> Value<'c> {
    let signs = with_number(r, "arith.shrsi", bits, bits.ty().bit_width().unwrap_or(32) - 1);
    let mask = with_number(r, "arith.shrui", signs, 1);
    r.binary("arith.xori", bits, mask)
}

pub fn in_subgroup<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Values<'c>> {
    let (value, cluster, kind) = (r.source.operand(0), Cluster::of(r), kind_of(r));
    words::check(r, value.ty())?;
    if cluster.size == Some(1) {
        return Ok(vec![value]);
    }
    let name = combiner(&kind, value.ty());
    let can_shuffle = r.target.has_capability(GroupNonUniformShuffle)
        && plan.uniformity.at(r.source) <= Among::Subgroup;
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

/// Each step joins two runs of lanes, within each of which all have the same result so far. A lane
/// reads the *first* lane of the other run, as a partly filled subgroup may lack the later ones.
fn butterfly<'s, 'c>(
    r: &mut Rewriter<'s, 'c>,
    group: Group<'_, 'c>,
    cluster: Cluster,
    value: Value<'c>,
    combine: impl FnOnce(&mut Rewriter<'s, 'c>, [Value<'c>; 2]) -> Value<'c>,
) -> Value<'c> {
    let (lane, filled, stride) = (group.lane(r), group.filled(r), word(r, cluster.stride));
    let steps = match (cluster.size, group) {
        (Some(size), _) | (None, Group::Emulated(_, size)) => {
            word(r, size.next_power_of_two().ilog2())
        }
        (None, Group::Device(_)) => {
            let size = group.size(r);
            let mask = with_number(r, "arith.subi", size, 1);
            r.op("spirv.BitCount", &[mask], r.word)
        }
    };
    let steps = up_to(r, steps);
    r.repeat(steps, &[value], |r, step, so_far| {
        let (own, gap) = (so_far[0], r.binary("arith.shli", stride, step));
        let opposite = r.binary("arith.xori", lane, gap);
        let run = r.binary("arith.subi", gap, stride);
        let within = r.binary("arith.andi", opposite, run);
        let source = r.binary("arith.subi", opposite, within);
        let other = map_words(r, own, |r, word| group.read(r, word, source));
        let is_low = r.compare(IntPredicate::Ult, lane, source);
        let pair = [r.select(is_low, own, other), r.select(is_low, other, own)];
        let exists = r.compare(IntPredicate::Ult, source, filled);
        // A region may divide, so it must not see a word that no lane gave.
        let mut combine = Some(combine);
        r.branch(exists, &[own.ty()], |r, exists| {
            vec![combine.take_if(|_| exists).map_or(own, |combine| combine(r, pair))]
        })
    })[0]
}

/// Each lane in turn tells all the others its value, and whether it is active.
fn poll<'c>(
    r: &mut Rewriter<'_, 'c>,
    group: Group<'_, 'c>,
    cluster: Cluster,
    value: Value<'c>,
    combiner: &'c str,
) -> Value<'c> {
    let (lane, size) = (group.lane(r), group.size(r));
    let lanes @ [zero, _, one] = up_to(r, size);
    // Two lanes are in one cluster if they agree in these bits.
    let naming_bits = word(r, cluster.span().map_or(0, |span| !(span - cluster.stride)));
    r.repeat(lanes, &[value, zero], |r, speaker, state| {
        let (so_far, heard) = (state[0], state[1]);
        let told = map_words(r, value, |r, word| group.tell(r, word, speaker));
        let is_active = group.tell(r, one, speaker);
        let difference = r.binary("arith.xori", lane, speaker);
        let difference = r.binary("arith.andi", difference, naming_bits);
        // Both are words: this holds only for an active speaker of the same cluster.
        let counts = r.compare(IntPredicate::Ult, difference, is_active);
        let is_first = r.compare(IntPredicate::Eq, heard, zero);
        let combined = r.binary(combiner, so_far, told);
        let next = r.select(is_first, told, combined);
        vec![r.select(counts, next, so_far), r.select(counts, one, heard)]
    })[0]
}
