//! Lowers vector transfers, loads and stores: the ops that move a box of a memref, its *tile*.
//!
//! A tile is always walked in the memref's order of dimensions, which is also the order of a
//! transfer's mask. A transfer's map then only reorders or repeats the tile's lanes:
//!
//! ```text
//! (d0, d1, d2) -> (d2, 0, d0), vector<3x4x5xf32>      a tile of 5 along d0 by 3 along d2
//! ```
//!
//! A row that may leave the memref is emitted twice: with no branches for when it is all inside,
//! so that its accesses can merge, and with a test of each element for when it is not.

use super::grid::{map_dimensions, offsets, pick, strides};
use super::masks::{Guard, Mask, both, in_bounds, mask_guards};
use super::operands::{Lanes, sizes_of};
use super::rows::{
    Direction, VectorAccess, advance, branch_on, guarded, move_guarded_row, move_row,
    start_indices, vector_access,
};
use crate::kernel::memory::access::{Memrefs, aligned_view};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{LaneMap, zero_lanes};
use crate::mlir::{AttributeExt, Op, Value, ops};
use crate::passes::emitter::Int;

/// The extent of a tile in one dimension.
struct Span<'c> {
    /// The dimension of the memref.
    dimension: usize,
    /// For each step along it, whether that is inside the memref.
    inside: Vec<Guard<'c>>,
}

/// The box of a memref that an op loads or stores.
struct Tile<'c> {
    /// The indices of its first element.
    start: Vec<Int<'c>>,
    /// Its extents, the innermost last. A dimension of the memref that the vector does not span has
    /// no entry.
    spans: Vec<Span<'c>>,
}

pub fn transfer_read<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    let access = vector_access(cx, memrefs, Direction::Load, op.operand(0), op.result())?;
    let (tile, places) = transfer_tile(cx, op, &access, 1, op.result())?;
    let padding = lane_map.lanes_of(cx, op.operand(1 + access.rank))?;
    let mask = mask_guards(cx, lane_map, op.operands().nth(2 + access.rank), mask)?;
    let mut lanes = padding.repeat(tile.spans.iter().map(|span| span.inside.len()).product());
    move_tile(cx, memrefs, &access, &tile, &mask, &mut lanes)?;
    Ok(pick(&lanes, &places))
}

pub fn transfer_write<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<()> {
    let access = vector_access(cx, memrefs, Direction::Store, op.operand(1), op.operand(0))?;
    let (tile, places) = transfer_tile(cx, op, &access, 2, op.operand(0))?;
    let mask = mask_guards(cx, lane_map, op.operands().nth(2 + access.rank), mask)?;
    let given = lane_map.lanes_of(cx, op.operand(0))?;
    let mut lanes = given.to_vec();
    given.iter().zip(places).for_each(|(&lane, place)| lanes[place] = lane);
    move_tile(cx, memrefs, &access, &tile, &mask, &mut lanes)
}

/// Returns the tile of a transfer, and the position of each lane of `vector` among the tile's.
fn transfer_tile<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: Op<'c>,
    access: &VectorAccess<'c>,
    first_index: usize,
    vector: Value<'c>,
) -> Result<(Tile<'c>, Vec<usize>)> {
    let start = start_indices(cx, op, access, first_index)?;
    let (view, mut sizes) = (&access.view, sizes_of(cx, vector)?);
    let map = cx.expect(op.attribute("permutation_map").and_then(map_dimensions))?;
    let promised = op.attribute("in_bounds").map(AttributeExt::elements).unwrap_or_default();
    // The dimensions past the map's are those of the memref's element.
    sizes.truncate(map.len());

    // Pair each dimension of the memref that the vector has with its number in the vector.
    let mut sides = Vec::from_iter(map.iter().zip(0..).filter_map(|(&it, own)| Some((it?, own))));
    sides.sort_unstable();
    let (mut spans, mut steps) = (Vec::new(), vec![0; sizes.len()]);
    let tile_strides = strides(&Vec::from_iter(sides.iter().map(|&(_, own)| sizes[own])));
    for (&(dimension, own), stride) in sides.iter().zip(tile_strides) {
        let mut inside = vec![Guard::Always; sizes[own]];
        if promised.get(own).and_then(|flag| flag.to_integer()) != Some(1) {
            for (step, guard) in inside.iter_mut().enumerate() {
                let index = advance(cx, &start, dimension, step)[dimension];
                *guard = in_bounds(cx, index, view.sizes[dimension]);
            }
        }
        spans.push(Span { dimension, inside });
        steps[own] = stride * access.width();
    }
    sizes.push(access.width());
    steps.push(1);
    Ok((Tile { start, spans }, offsets(&sizes, &steps)))
}

/// Lowers `vector.load` or `vector.maskedload`.
pub fn load_tile<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let mut access = vector_access(cx, memrefs, Direction::Load, op.operand(0), op.result())?;
    let tile = innermost_tile(cx, memrefs, op, &mut access, 1, op.result())?;
    let mask = mask_guards(cx, lane_map, op.operands().nth(1 + access.rank), &[])?;
    let mut lanes = match op.operands().nth(2 + access.rank) {
        Some(passed) => lane_map.lanes_of(cx, passed)?.to_vec(),
        None => zero_lanes(cx, op.result())?,
    };
    move_tile(cx, memrefs, &access, &tile, &mask, &mut lanes).map(|()| lanes)
}

/// Lowers `vector.store`, whose value is its first operand, or `vector.maskedstore`, whose value is
/// its last.
pub fn store_tile<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let last = op.operand_count() - 1;
    let (memref, value, mask) = match op.name() {
        ops::vector::STORE => (1, op.operand(0), None),
        _ => (0, op.operand(last), Some(op.operand(last - 1))),
    };
    let mut access = vector_access(cx, memrefs, Direction::Store, op.operand(memref), value)?;
    let tile = innermost_tile(cx, memrefs, op, &mut access, memref + 1, value)?;
    let (mask, mut lanes) =
        (mask_guards(cx, lane_map, mask, &[])?, lane_map.lanes_of(cx, value)?.to_vec());
    move_tile(cx, memrefs, &access, &tile, &mask, &mut lanes)
}

/// Returns the tile of a vector that spans the innermost dimensions, and is inside the memref. If
/// `op` promises an alignment, `access` gets a view that records it.
fn innermost_tile<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &Memrefs<'c>,
    op: Op<'c>,
    access: &mut VectorAccess<'c>,
    first_index: usize,
    vector: Value<'c>,
) -> Result<Tile<'c>> {
    let mut sizes = sizes_of(cx, vector)?;
    sizes.truncate(sizes.len() - access.element.shape.sizes.len());
    let (extra, sizes) = sizes.split_at(sizes.len().saturating_sub(access.rank));
    if extra.iter().any(|&size| size != 1) {
        return Err(cx.fail(unsupported!(
            "its vector has more dimensions than its memref; use vector.shape_cast"
        )));
    }
    let spans = (access.rank - sizes.len()..).zip(sizes);
    let spans =
        spans.map(|(dimension, &size)| Span { dimension, inside: vec![Guard::Always; size] });
    let mut start = start_indices(cx, op, access, first_index)?;
    if let Some(view) = aligned_view(cx, memrefs, op, access.memref, &start)? {
        access.view = view;
        start.fill(cx.emit.word.known(0));
    }
    Ok(Tile { start, spans: spans.collect() })
}

/// Loads or stores each row of `tile`. `mask` and `lanes` are in the tile's row-major order.
fn move_tile<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    access: &VectorAccess<'c>,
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
            (advance(cx, start, span.dimension, step), both(cx, *guard, inside))
        });
        rows = deeper.collect();
    }

    let length = inner.inside.len();
    let row_lanes = lanes.chunks_mut(length * access.width());
    for (number, ((start, guard), lanes)) in rows.into_iter().zip(row_lanes).enumerate() {
        let mask = Vec::from_iter((0..length).map(|step| Guard::at(mask, number * length + step)));
        // A mask that is the same all along the row joins the row's own guard.
        let is_uniform = mask.iter().all(|&it| it == mask[0]);
        let guard = if is_uniform { both(cx, guard, mask[0]) } else { guard };
        let mask = if is_uniform { &[] } else { &mask[..] };
        guarded(cx, access, guard, lanes, |cx, lanes| {
            move_bounded_row(cx, memrefs, access, &start, inner, mask, lanes)
        })?;
    }
    Ok(())
}

/// Loads or stores one row. It needs no further tests if both of its ends are inside the memref and
/// no lane is masked off. Otherwise each element is tested.
fn move_bounded_row<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    access: &VectorAccess<'c>,
    start: &[Int<'c>],
    span: &Span<'c>,
    mask: Mask<'_, 'c>,
    lanes: &mut [Value<'c>],
) -> Result<()> {
    // A row of one element gains nothing from a second version, so it takes only the tested one.
    let is_whole = match span.inside[..] {
        [first, .., last] => mask.iter().chain([&last]).fold(first, |all, &it| both(cx, all, it)),
        _ => Guard::Never,
    };
    branch_on(cx, access, is_whole, lanes, |cx, is_whole, lanes| match is_whole {
        true => move_row(cx, memrefs, access, start, span.dimension, lanes),
        false => {
            let guard = |(step, &inside)| both(cx, Guard::at(mask, step), inside);
            let guards = Vec::from_iter(span.inside.iter().enumerate().map(guard));
            move_guarded_row(cx, memrefs, access, start, span.dimension, &guards, lanes)
        }
    })
}
