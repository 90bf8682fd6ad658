//! The reductions that the device has no instruction for, built from reads of other lanes.
//!
//! A butterfly takes a step for each bit of the cluster's size, but needs all lanes to be active:
//!
//! ```text
//! lane       0          1          2          3
//! start      a          b          c          d
//! step 0     a+b        a+b        c+d        c+d
//! step 1     a+b+c+d    a+b+c+d    a+b+c+d    a+b+c+d
//! ```
//!
//! A *poll* is a loop in which each lane in turn broadcasts its value. It takes a step for each
//! lane, but works for any set of active lanes.

use super::cluster::Cluster;
use crate::kernel::expand::gpu::emit::{up_to, with_number, word};
use crate::kernel::expand::gpu::group::Group;
use crate::kernel::expand::gpu::words::map_words;
use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Value, ops};
use crate::predicate::IntPredicate;

/// Emits a butterfly reduction. `combine` gets the lower lanes' value first, so it need not
/// commute.
///
/// Each step joins two halves, within each of which all lanes have the same result so far. A lane
/// reads the *first* lane of the other half, as a partly filled subgroup may lack the later ones.
pub fn butterfly<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    group: Group<'_, 'c>,
    cluster: Cluster,
    value: Value<'c>,
    combine: impl FnOnce(&mut Rewriter<'s, 'c>, [Value<'c>; 2]) -> Value<'c>,
) -> Value<'c> {
    let (lane, filled, stride) =
        (group.lane(rewriter), group.filled(rewriter), word(rewriter, cluster.stride));
    let steps = match (cluster.size, group) {
        (Some(size), _) | (None, Group::Emulated(_, size)) => {
            word(rewriter, size.next_power_of_two().ilog2())
        }
        (None, Group::Device(_)) => {
            let size = group.size(rewriter);
            let mask = with_number(rewriter, ops::arith::SUBI, size, 1);
            rewriter.op(ops::spirv::BIT_COUNT, &[mask], rewriter.word)
        }
    };
    let steps = up_to(rewriter, steps);
    rewriter.repeat(steps, &[value], |rewriter, step, so_far| {
        let (own, gap) = (so_far[0], rewriter.binary(ops::arith::SHLI, stride, step));
        // The source is the opposite lane, less its position within its own half.
        let opposite = rewriter.binary(ops::arith::XORI, lane, gap);
        let half_mask = rewriter.binary(ops::arith::SUBI, gap, stride);
        let within = rewriter.binary(ops::arith::ANDI, opposite, half_mask);
        let source = rewriter.binary(ops::arith::SUBI, opposite, within);
        let other = map_words(rewriter, own, |rewriter, word| group.read(rewriter, word, source));
        let is_low = rewriter.compare(IntPredicate::Ult, lane, source);
        let pair = [rewriter.select(is_low, own, other), rewriter.select(is_low, other, own)];
        let exists = rewriter.compare(IntPredicate::Ult, source, filled);
        // The user's combiner may divide, so it must not run on a word that no lane supplied.
        let mut combine = Some(combine);
        rewriter.branch(exists, &[own.ty()], |rewriter, exists| {
            vec![combine.take_if(|_| exists).map_or(own, |combine| combine(rewriter, pair))]
        })
    })[0]
}

/// Emits a loop in which each lane in turn broadcasts its value, and whether it is active. Each
/// lane combines the values of the active senders in its cluster with the `arith` op `combiner`.
pub fn poll<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    group: Group<'_, 'c>,
    cluster: Cluster,
    value: Value<'c>,
    combiner: &'c str,
) -> Value<'c> {
    let (lane, size) = (group.lane(rewriter), group.size(rewriter));
    let lanes @ [zero, _, one] = up_to(rewriter, size);
    // Two lanes are in one cluster if they agree in these bits.
    let naming_bits = word(rewriter, cluster.span().map_or(0, |span| !(span - cluster.stride)));
    rewriter.repeat(lanes, &[value, zero], |rewriter, sender, state| {
        let (so_far, found) = (state[0], state[1]);
        let received = map_words(rewriter, value, |rewriter, word| {
            group.broadcast_by_reduction(rewriter, word, sender)
        });
        let is_active = group.broadcast_by_reduction(rewriter, one, sender);
        let difference = rewriter.binary(ops::arith::XORI, lane, sender);
        let difference = rewriter.binary(ops::arith::ANDI, difference, naming_bits);
        // `is_active` is 0 or 1, so this holds only for an active sender in the same cluster.
        let counts = rewriter.compare(IntPredicate::Ult, difference, is_active);
        let is_first = rewriter.compare(IntPredicate::Eq, found, zero);
        let combined = rewriter.binary(combiner, so_far, received);
        let next = rewriter.select(is_first, received, combined);
        vec![rewriter.select(counts, next, so_far), rewriter.select(counts, one, found)]
    })[0]
}
