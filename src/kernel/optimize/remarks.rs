//! Says where an access has stayed narrow, and what would let it widen. This is `--remarks`.
//!
//! The plan of each run already records what kept its accesses apart. One op of the source may have
//! become many accesses, so each location gets one remark for its loads and one for its stores:
//!
//! ```text
//! %x = memref.load %a[%i]    =>    remark: this load stays scalar: the invocation touches no
//!                                  neighbour with it; give each one 16 contiguous bytes, ...
//! ```

use rustc_hash::FxHashMap;

use super::accesses::{Access, Array, Arrays, Kind};
use super::addresses::bits_touched;
use super::runs::Run;
use super::wide_cells::WideCells;
use crate::kernel::facts::{Facts, IntegerOp};
use crate::mlir::Location;
use crate::spirv::StorageClass;
use crate::spirv::facts::MAX_ACCESS_BYTES;
use crate::spirv::facts::merge::{Coverage, Obstacle};

// Each cause of a narrow access, with its remedy.
const UNALIGNED: &str = "its address is not known to be a multiple of 16 bytes; make its \
    offset and strides constant multiples of that, or promise it with memref.assume_alignment or \
    an alignment attribute";
const OVERLAPS: &str = "an access between it and its neighbours may overlap them; load all of \
    them before storing any";
const SHARES_WORD: &str = "other invocations may write the rest of its word; give each one \
    whole aligned words, as a vector or by the counter of a loop over an index, with no barrier or \
    loaded condition in it";
const NO_NEIGHBOUR: &str = "the invocation touches no neighbour with it; give each one 16 \
    contiguous bytes, as a vector or by the counter of a loop over an index, with no barrier or \
    loaded condition in it";
const ARRAY_SIZE: &str = "the size of its workgroup array is no multiple of 16 bytes; pad the \
    array";
const ARRAY_NARROW: &str = "its workgroup array is also accessed in narrower pieces; widen \
    those, or give them an array of their own";

/// A note for the user, about the op at a location in the source.
pub struct Remark<'c> {
    pub location: Location<'c>,
    pub message: String,
}

/// What has become of one access.
#[derive(Clone, Copy)]
struct Verdict<'c> {
    access: Access<'c>,
    obstacle: Option<Obstacle>,
    /// Whether it is a narrow store that still takes two atomics.
    is_atomic: bool,
    /// How many bytes move with it at once, if it has been merged.
    bytes: Option<u32>,
    /// What it is about its workgroup array that keeps it narrow, with the remedy.
    array_limit: Option<&'static str>,
}

impl Verdict<'_> {
    /// Ranks the accesses of one source op, of which the highest is reported. A lack of neighbours
    /// ranks below having no obstacle, because the accesses at the edge of a vector transfer, or in
    /// a remainder loop, are alone even when the rest are wide.
    fn rank(&self) -> u8 {
        match self.obstacle {
            _ if self.array_limit.is_some() => 4,
            Some(Obstacle::Overlap) => 3,
            Some(Obstacle::Alignment) => 2,
            None => 1,
            Some(Obstacle::NoNeighbour) => 0,
        }
    }

    /// Returns the remark's text, or None if nothing has kept the access narrow.
    fn message(&self) -> Option<String> {
        let cause = self.array_limit.or(self.obstacle.map(|obstacle| match obstacle {
            Obstacle::Alignment => UNALIGNED,
            Obstacle::Overlap => OVERLAPS,
            Obstacle::NoNeighbour if self.is_atomic => SHARES_WORD,
            Obstacle::NoNeighbour => NO_NEIGHBOUR,
        }))?;
        let noun = if self.access.writes() { "store" } else { "load" };
        Some(match self.bytes {
            _ if self.is_atomic => format!("this store stays atomic: {cause}"),
            Some(bytes @ 8..) => format!("this {noun} moves only {bytes} bytes at once: {cause}"),
            _ => format!("this {noun} stays scalar: {cause}"),
        })
    }
}

/// Returns the remarks about `runs`, which have been planned but not yet widened.
pub fn remarks<'c>(
    arrays: &Arrays,
    wide_cells: &WideCells,
    facts: &mut Facts<'_, 'c>,
    runs: &[Run<'c>],
) -> Vec<Remark<'c>> {
    let (mut worst, mut positions) = (Vec::<Verdict>::new(), FxHashMap::default());
    for run in runs.iter().filter(|run| !run.is_fallback) {
        for verdict in verdicts(arrays, wide_cells, facts, run) {
            let site = (verdict.access.op.location(), verdict.access.writes());
            match *positions.entry(site).or_insert(worst.len()) {
                new if new == worst.len() => worst.push(verdict),
                known if verdict.rank() > worst[known].rank() => worst[known] = verdict,
                _ => {}
            }
        }
    }
    let remark = |verdict: Verdict<'c>| {
        Some(Remark { location: verdict.access.op.location(), message: verdict.message()? })
    };
    worst.into_iter().filter_map(remark).collect()
}

/// Returns a verdict on each access of `run` that could have been wider.
fn verdicts<'c>(
    arrays: &Arrays,
    wide_cells: &WideCells,
    facts: &mut Facts<'_, 'c>,
    run: &Run<'c>,
) -> Vec<Verdict<'c>> {
    let is_unplaced = Vec::from_iter(
        run.accesses
            .iter()
            .map(|&access| has_unknown_bit_offset(facts, &arrays[access.array], access)),
    );
    // Several narrow accesses at unknown bits may well be neighbours, so alignment is to blame.
    let mut unplaced_counts = FxHashMap::<_, usize>::default();
    for (access, _) in run.accesses.iter().zip(&is_unplaced).filter(|it| *it.1) {
        *unplaced_counts.entry((access.array, access.writes())).or_default() += 1;
    }
    let all = run
        .accesses
        .iter()
        .zip(run.plan.piece_of_each())
        .zip(run.plan.obstacles())
        .zip(is_unplaced);
    let verdicts = all.filter_map(|(((&access, piece), mut obstacle), is_unplaced)| {
        let array = &arrays[access.array];
        let is_atomic = access.kind == Kind::StoreBits
            && piece.is_none_or(|it| matches!(it.coverage, Coverage::Shared(_)));
        if is_unplaced && unplaced_counts[&(access.array, access.writes())] > 1 {
            obstacle = Some(Obstacle::Alignment);
        }
        obstacle = obstacle.or(is_atomic.then_some(Obstacle::NoNeighbour));
        // An array of only one cell, or one word, has nothing to merge with.
        let has_neighbours = array.size.is_none_or(|size| size > array.cell_bytes.max(4).into());
        let may_widen =
            matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits) && has_neighbours;
        let planned = piece.map(|it| it.bytes);
        let bytes = planned.map(|bytes| {
            wide_cells
                .for_piece(arrays, access.array, bytes)
                .map_or(array.cell_bytes, |wide| wide.bytes)
        });
        let is_workgroup = array.class == StorageClass::Workgroup;
        let array_limit = match obstacle {
            Some(Obstacle::Alignment) if is_workgroup && array.widest < MAX_ACCESS_BYTES => {
                Some(ARRAY_SIZE)
            }
            _ if is_workgroup && bytes < planned => Some(ARRAY_NARROW),
            _ => None,
        };
        (may_widen || is_atomic).then_some(Verdict {
            access,
            obstacle,
            is_atomic,
            bytes,
            array_limit,
        })
    });
    verdicts.collect()
}

/// Returns whether `access` is of a narrow element whose place within its word is not known.
fn has_unknown_bit_offset<'c>(
    facts: &mut Facts<'_, 'c>,
    array: &Array,
    access: Access<'c>,
) -> bool {
    let is_narrow = match access.kind {
        Kind::Load => (access.op.result().uses().into_iter())
            .any(|(user, _)| matches!(facts.kind(user), Some(IntegerOp::BitField { .. }))),
        kind => kind == Kind::StoreBits,
    };
    is_narrow && bits_touched(facts, array, access).is_none()
}
