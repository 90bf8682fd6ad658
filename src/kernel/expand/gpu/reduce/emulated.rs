//! Reductions that the device has no instruction for.

use super::Cluster;
use crate::kernel::expand::gpu::group::{Group, up_to, with_number, word};
use crate::kernel::expand::gpu::words::map_words;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter};
use crate::mlir::{Value, ops};

/// Each step joins two runs of lanes, within each of which all have the same result so far. A lane
/// reads the *first* lane of the other run, as a partly filled subgroup may lack the later ones.
pub(super) fn butterfly<'s, 'c>(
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
            let mask = with_number(r, ops::arith::SUBI, size, 1);
            r.op(ops::spirv::BIT_COUNT, &[mask], r.word)
        }
    };
    let steps = up_to(r, steps);
    r.repeat(steps, &[value], |r, step, so_far| {
        let (own, gap) = (so_far[0], r.binary(ops::arith::SHLI, stride, step));
        let opposite = r.binary(ops::arith::XORI, lane, gap);
        let run = r.binary(ops::arith::SUBI, gap, stride);
        let within = r.binary(ops::arith::ANDI, opposite, run);
        let source = r.binary(ops::arith::SUBI, opposite, within);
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
pub(super) fn poll<'c>(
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
        let difference = r.binary(ops::arith::XORI, lane, speaker);
        let difference = r.binary(ops::arith::ANDI, difference, naming_bits);
        // Both are words: this holds only for an active speaker of the same cluster.
        let counts = r.compare(IntPredicate::Ult, difference, is_active);
        let is_first = r.compare(IntPredicate::Eq, heard, zero);
        let combined = r.binary(combiner, so_far, told);
        let next = r.select(is_first, told, combined);
        vec![r.select(counts, next, so_far), r.select(counts, one, heard)]
    })[0]
}
