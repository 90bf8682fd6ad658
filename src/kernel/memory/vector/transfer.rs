//! Transfers, loads and stores: the ops that move a box of a memref, its *tile*.
//!
//! A tile is always walked in the memref's order of dimensions, which is also the order of a
//! transfer's mask. A transfer's map then only reorders or repeats the tile's lanes:
//!
//! ```text
//! (d0, d1, d2) -> (d2, 0, d0), vector<3x4x5xf32>      a tile of 5 along d0 by 3 along d2
//! ```

use super::grid::{map_dimensions, offsets, pick, strides};
use super::masks::Guard;
use super::rows::{Direction, Traffic};
use super::{Lanes, Mask};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{AttributeExt, Op, Value, ops};
use crate::passes::emitter::Int;

/// A side of a tile.
struct Span<'c> {
    /// Of the memref.
    dimension: usize,
    /// For each step along it, whether that is inside the memref.
    inside: Vec<Guard<'c>>,
}

struct Tile<'c> {
    start: Vec<Int<'c>>,
    /// The innermost is last. A side of one element that is surely inside may be left out.
    spans: Vec<Span<'c>>,
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn transfer_read(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        let traffic = self.traffic(Direction::Load, op.operand(0), op.result())?;
        let (tile, places) = self.transfer_tile(op, &traffic, 1, op.result())?;
        let padding = self.lanes_of(op.operand(1 + traffic.rank))?;
        let mask = self.guards(op.operands().nth(2 + traffic.rank), mask)?;
        let mut lanes = padding.repeat(tile.spans.iter().map(|span| span.inside.len()).product());
        self.move_tile(&traffic, &tile, &mask, &mut lanes)?;
        Ok(pick(&lanes, &places))
    }

    pub(super) fn transfer_write(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<()> {
        let traffic = self.traffic(Direction::Store, op.operand(1), op.operand(0))?;
        let (tile, places) = self.transfer_tile(op, &traffic, 2, op.operand(0))?;
        let mask = self.guards(op.operands().nth(2 + traffic.rank), mask)?;
        let given = self.lanes_of(op.operand(0))?;
        let mut lanes = given.to_vec();
        given.iter().zip(places).for_each(|(&lane, place)| lanes[place] = lane);
        self.move_tile(&traffic, &tile, &mask, &mut lanes)
    }

    /// A transfer's tile, and where each lane of `vector` is among the tile's.
    fn transfer_tile(
        &mut self,
        op: Op<'c>,
        traffic: &Traffic<'c>,
        first_index: usize,
        vector: Value<'c>,
    ) -> Result<(Tile<'c>, Vec<usize>)> {
        let start = self.start(op, traffic, first_index)?;
        let (view, mut sizes) = (&traffic.view, self.sizes(vector)?);
        let map = self.expect(op.attribute("permutation_map").and_then(map_dimensions))?;
        let in_bounds = op.attribute("in_bounds").map(AttributeExt::elements).unwrap_or_default();
        // The dimensions past the map's are those of the memref's element.
        sizes.truncate(map.len());

        // Each dimension of the memref that the vector has, with its number in the vector.
        let mut sides =
            Vec::from_iter(map.iter().zip(0..).filter_map(|(&it, own)| Some((it?, own))));
        sides.sort_unstable();
        let (mut spans, mut steps) = (Vec::new(), vec![0; sizes.len()]);
        let tile_strides = strides(&Vec::from_iter(sides.iter().map(|&(_, own)| sizes[own])));
        for (&(dimension, own), stride) in sides.iter().zip(tile_strides) {
            let mut inside = vec![Guard::Always; sizes[own]];
            if in_bounds.get(own).and_then(|flag| flag.to_integer()) != Some(1) {
                for (step, guard) in inside.iter_mut().enumerate() {
                    let index = self.advance(&start, dimension, step)[dimension];
                    *guard = self.is_inside(index, view.sizes[dimension]);
                }
            }
            spans.push(Span { dimension, inside });
            steps[own] = stride * traffic.width();
        }
        sizes.push(traffic.width());
        steps.push(1);
        Ok((Tile { start, spans }, offsets(&sizes, &steps)))
    }

    /// `load` and `maskedload`.
    pub(super) fn load_tile(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let mut traffic = self.traffic(Direction::Load, op.operand(0), op.result())?;
        let tile = self.innermost_tile(op, &mut traffic, 1, op.result())?;
        let mask = self.guards(op.operands().nth(1 + traffic.rank), &[])?;
        let mut lanes = match op.operands().nth(2 + traffic.rank) {
            Some(passed) => self.lanes_of(passed)?.to_vec(),
            None => self.zeros(op.result())?,
        };
        self.move_tile(&traffic, &tile, &mask, &mut lanes).map(|()| lanes)
    }

    /// `store`, whose value is its first operand, and `maskedstore`, whose value is its last.
    pub(super) fn store_tile(&mut self, op: Op<'c>) -> Result<()> {
        let last = op.operand_count() - 1;
        let (memref, value, mask) = match op.name() {
            ops::vector::STORE => (1, op.operand(0), None),
            _ => (0, op.operand(last), Some(op.operand(last - 1))),
        };
        let mut traffic = self.traffic(Direction::Store, op.operand(memref), value)?;
        let tile = self.innermost_tile(op, &mut traffic, memref + 1, value)?;
        let (mask, mut lanes) = (self.guards(mask, &[])?, self.lanes_of(value)?.to_vec());
        self.move_tile(&traffic, &tile, &mask, &mut lanes)
    }

    /// The tile of a vector that spans the innermost dimensions, and is inside the memref.
    fn innermost_tile(
        &mut self,
        op: Op<'c>,
        traffic: &mut Traffic<'c>,
        first_index: usize,
        vector: Value<'c>,
    ) -> Result<Tile<'c>> {
        let mut sizes = self.sizes(vector)?;
        sizes.truncate(sizes.len() - traffic.element.shape.sizes.len());
        let (extra, sizes) = sizes.split_at(sizes.len().saturating_sub(traffic.rank));
        if extra.iter().any(|&size| size != 1) {
            return Err(
                self.fail("its vector has more dimensions than its memref; use vector.shape_cast")
            );
        }
        let spans = (traffic.rank - sizes.len()..).zip(sizes);
        let spans =
            spans.map(|(dimension, &size)| Span { dimension, inside: vec![Guard::Always; size] });
        let mut start = self.start(op, traffic, first_index)?;
        if let Some(view) = self.aligned_view(op, traffic.memref, &start)? {
            traffic.view = view;
            start.fill(self.emit.word.known(0));
        }
        Ok(Tile { start, spans: spans.collect() })
    }

    pub(super) fn start(
        &mut self,
        op: Op<'c>,
        traffic: &Traffic<'c>,
        first: usize,
    ) -> Result<Vec<Int<'c>>> {
        op.operands_from(first).take(traffic.rank).map(|index| self.index(index)).collect()
    }

    fn move_tile(
        &mut self,
        traffic: &Traffic<'c>,
        tile: &Tile<'c>,
        mask: Mask<'_, 'c>,
        lanes: &mut [Value<'c>],
    ) -> Result<()> {
        let single = Span { dimension: 0, inside: vec![Guard::Always] };
        let (inner, outer) = tile.spans.split_last().unwrap_or((&single, &[]));
        let mut rows = vec![(tile.start.clone(), Guard::Always)];
        for span in outer {
            let steps =
                rows.iter().flat_map(|row| span.inside.iter().enumerate().map(move |it| (row, it)));
            let deeper = steps.map(|((start, guard), (step, &inside))| {
                (self.advance(start, span.dimension, step), self.both(*guard, inside))
            });
            rows = deeper.collect();
        }

        let length = inner.inside.len();
        let row_lanes = lanes.chunks_mut(length * traffic.width());
        for (number, ((start, guard), lanes)) in rows.into_iter().zip(row_lanes).enumerate() {
            let mask =
                Vec::from_iter((0..length).map(|step| Guard::at(mask, number * length + step)));
            // A mask that is the same all along the row joins the row's own guard.
            let is_uniform = mask.iter().all(|&it| it == mask[0]);
            let guard = if is_uniform { self.both(guard, mask[0]) } else { guard };
            let mask = if is_uniform { &[] } else { &mask[..] };
            self.guarded(traffic, guard, lanes, |this, lanes| {
                this.move_bounded_row(traffic, &start, inner, mask, lanes)
            })?;
        }
        Ok(())
    }

    /// A row is whole if both of its ends are inside and no lane is masked off. Only another row
    /// tests each element.
    fn move_bounded_row(
        &mut self,
        traffic: &Traffic<'c>,
        start: &[Int<'c>],
        span: &Span<'c>,
        mask: Mask<'_, 'c>,
        lanes: &mut [Value<'c>],
    ) -> Result<()> {
        let is_whole = match span.inside[..] {
            [first, .., last] => {
                mask.iter().chain([&last]).fold(first, |all, &it| self.both(all, it))
            }
            _ => Guard::Never,
        };
        self.either(traffic, is_whole, lanes, |this, is_whole, lanes| match is_whole {
            true => this.move_row(traffic, start, span.dimension, lanes),
            false => {
                let guard = |(step, &inside)| this.both(Guard::at(mask, step), inside);
                let guards = Vec::from_iter(span.inside.iter().enumerate().map(guard));
                this.move_guarded_row(traffic, start, span.dimension, &guards, lanes)
            }
        })
    }
}
