//! Says where an access has stayed narrow, and what would let it widen.

use rustc_hash::FxHashMap;

use super::Optimizer;
use super::accesses::{Access, Kind};
use super::runs::Run;
use crate::kernel::facts::IntegerOp;
use crate::mlir::Location;
use crate::spirv::StorageClass;
use crate::spirv::facts::WIDEST;
use crate::spirv::facts::merge::{Coverage, Obstacle};

pub struct Remark<'c> {
    pub location: Location<'c>,
    pub message: String,
}

/// What has become of one access.
#[derive(Clone, Copy)]
struct Fate<'c> {
    access: Access<'c>,
    obstacle: Option<Obstacle>,
    is_atomic: bool,
    /// Those of its piece, if it is in one.
    bytes: Option<u32>,
    /// What it is about its workgroup array that keeps it narrow, with the remedy.
    array_limit: Option<&'static str>,
}

impl Fate<'_> {
    /// One op of the source may have become many accesses, and the one that ranks highest speaks for
    /// all. Those at the edge of a transfer, or left over from a loop, are alone though the rest is wide.
    fn rank(&self) -> u8 {
        match self.obstacle {
            _ if self.array_limit.is_some() => 4,
            Some(Obstacle::Overlap) => 3,
            Some(Obstacle::Alignment) => 2,
            None => 1,
            Some(Obstacle::NoNeighbour) => 0,
        }
    }

    fn message(&self) -> Option<String> {
        let cause = self.array_limit.or(self.obstacle.map(|obstacle| match obstacle {
            Obstacle::Alignment => {
                "its address is not known to be a multiple of 16 bytes; make its offset and strides \
                 constant multiples of that, or promise it with memref.assume_alignment or an alignment attribute"
            }
            Obstacle::Overlap => {
                "an access between it and its neighbours may overlap them; load all of them before storing any"
            }
            Obstacle::NoNeighbour if self.is_atomic => {
                "other invocations may write the rest of its word; give each one whole aligned words, as \
                 a vector or by the counter of a loop over an index, with no barrier or loaded condition in it"
            }
            Obstacle::NoNeighbour => {
                "the invocation touches no neighbour with it; give each one 16 contiguous bytes, as a \
                 vector or by the counter of a loop over an index, with no barrier or loaded condition in it"
            }
        }))?;
        let noun = if self.access.writes() { "store" } else { "load" };
        Some(match self.bytes {
            _ if self.is_atomic => format!("this store stays atomic: {cause}"),
            Some(bytes @ 8..) => format!("this {noun} moves only {bytes} bytes at once: {cause}"),
            _ => format!("this {noun} stays scalar: {cause}"),
        })
    }
}

impl<'c> Optimizer<'_, 'c> {
    pub(super) fn remarks(&mut self, runs: &[Run<'c>]) -> Vec<Remark<'c>> {
        let (mut worst, mut positions) = (Vec::<Fate>::new(), FxHashMap::default());
        for run in runs.iter().filter(|run| !run.is_fallback) {
            for fate in self.fates(run) {
                let site = (fate.access.op.location().to_raw().ptr.addr(), fate.access.writes());
                match *positions.entry(site).or_insert(worst.len()) {
                    new if new == worst.len() => worst.push(fate),
                    known if fate.rank() > worst[known].rank() => worst[known] = fate,
                    _ => {}
                }
            }
        }
        let remark = |fate: Fate<'c>| {
            Some(Remark { location: fate.access.op.location(), message: fate.message()? })
        };
        worst.into_iter().filter_map(remark).collect()
    }

    fn fates(&mut self, run: &Run<'c>) -> Vec<Fate<'c>> {
        let is_adrift =
            Vec::from_iter(run.accesses.iter().map(|&access| self.is_anywhere_in_its_word(access)));
        let mut adrift = FxHashMap::<_, usize>::default();
        for (access, _) in run.accesses.iter().zip(&is_adrift).filter(|it| *it.1) {
            *adrift.entry((access.array, access.writes())).or_default() += 1;
        }
        let all = run
            .accesses
            .iter()
            .zip(run.plan.piece_of_each())
            .zip(run.plan.obstacles())
            .zip(is_adrift);
        let fates = all.filter_map(|(((&access, piece), mut obstacle), is_adrift)| {
            let array = &self.memory.arrays[access.array];
            let is_atomic = access.kind == Kind::StoreBits
                && piece.is_none_or(|it| matches!(it.coverage, Coverage::Shared(_)));
            if is_adrift && adrift[&(access.array, access.writes())] > 1 {
                obstacle = Some(Obstacle::Alignment);
            }
            obstacle = obstacle.or(is_atomic.then_some(Obstacle::NoNeighbour));
            let has_neighbours =
                array.size.is_none_or(|size| size > array.cell_bytes.max(4).into());
            let may_widen =
                matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits) && has_neighbours;
            let planned = piece.map(|it| it.bytes);
            let bytes = planned.map(|bytes| {
                self.row_for(access.array, bytes).map_or(array.cell_bytes, |row| row.bytes)
            });
            let is_shared = array.class == StorageClass::Workgroup;
            let array_limit = match obstacle {
                Some(Obstacle::Alignment) if is_shared && array.widest < WIDEST => Some(
                    "the size of its workgroup array is no multiple of 16 bytes; pad the array",
                ),
                _ if is_shared && bytes < planned => Some(
                    "its workgroup array is also accessed in narrower pieces; widen those, or give them an array of their own",
                ),
                _ => None,
            };
            (may_widen || is_atomic).then_some(Fate { access, obstacle, is_atomic, bytes, array_limit })
        });
        fates.collect()
    }

    /// Whether it is of a narrow element whose place within its word is not known.
    fn is_anywhere_in_its_word(&mut self, access: Access<'c>) -> bool {
        let is_narrow = match access.kind {
            Kind::Load => (access.op.result().uses().into_iter())
                .any(|(user, _)| matches!(self.facts.kind(user), Some(IntegerOp::BitField { .. }))),
            kind => kind == Kind::StoreBits,
        };
        is_narrow && self.bits_touched(access).is_none()
    }
}
