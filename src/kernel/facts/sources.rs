//! The integers that come from outside a kernel's arithmetic: invocations' ids, and the sizes of
//! memrefs.
//!
//! A query ends at one of these. An id is bounded by the workgroup's size or by a limit of
//! Vulkan's, and a size is found in the op that made the memref.

use super::limits::{INDEX_BITS, MAX_DEPTH, MAX_SUBGROUP_SIZE};
use crate::kernel::entry_points::workgroup_size;
use crate::kernel::queries::{layout_of, viewed};
use crate::mlir::{Context, Op, Value, ops};

use crate::passes::strided_view::{Mixed, StridedView};
use crate::spirv::facts::Fact;

/// Every id is less than this, because it must fit in an `index`, which is signed.
const MAX_IDS: i128 = 1 << 31;

/// Returns the range of an id or a count of the `gpu` dialect, or None for any other op.
pub fn id_range<'c>(context: &Context<'c>, op: Op<'c>) -> Option<Fact> {
    let size = || {
        let sizes = workgroup_size(context, op.ancestors().find(|op| op.is_function())?)?;
        let axis = context.syntax_of(op, "dimension");
        Some(i128::from(sizes[["x", "y", "z"].iter().position(|&it| it == axis.keyword())?]))
    };
    let count = match op.name() {
        ops::gpu::THREAD_ID => size().unwrap_or(MAX_IDS),
        // The global id, `block_id * size + thread_id`, must fit too.
        ops::gpu::BLOCK_ID => MAX_IDS / size().unwrap_or(1),
        ops::gpu::GLOBAL_ID | ops::gpu::SUBGROUP_ID => MAX_IDS,
        ops::gpu::LANE_ID => MAX_SUBGROUP_SIZE.into(),
        ops::gpu::SUBGROUP_SIZE => {
            return Some(Fact::between(INDEX_BITS, 1, MAX_SUBGROUP_SIZE.into()));
        }
        ops::gpu::BLOCK_DIM | ops::gpu::GRID_DIM | ops::gpu::NUM_SUBGROUPS => {
            let known = (op.name() == ops::gpu::BLOCK_DIM).then(size).flatten();
            let (least, most) = known.map_or((1, MAX_IDS - 1), |size| (size, size));
            return Some(Fact::between(INDEX_BITS, least, most));
        }
        _ => return None,
    };
    let bound = op.integer("upper_bound").map_or(count, i128::from);
    Some(Fact::between(INDEX_BITS, 0, count.min(bound).max(1) - 1))
}

/// Returns the constant or the value that is the size of one dimension of `memref`, looking through
/// casts.
pub fn dimension_size<'c>(
    context: &Context<'c>,
    mut memref: Value<'c>,
    dimension: usize,
) -> Option<Mixed<'c>> {
    for _ in 0..MAX_DEPTH {
        let ty = layout_of(context, memref.ty())?;
        if let Some(size) = *ty.sizes.get(dimension)? {
            return Some(Mixed::Static(size));
        }
        let op = memref.defining_op()?;
        // Only dynamic sizes are operands. Those of `memref.view` follow its source and its shift.
        let earlier = ty.sizes[..dimension].iter().filter(|size| size.is_none()).count();
        let size = match op.name() {
            ops::memref::ALLOC | ops::memref::ALLOCA => Mixed::Dynamic(op.operand(earlier)),
            ops::memref::VIEW => Mixed::Dynamic(op.operand(2 + earlier)),
            ops::memref::SUBVIEW | ops::memref::REINTERPRET_CAST => {
                let view = StridedView::of(op)?;
                let kept = view.sizes.iter().zip(view.kept(&ty)).filter(|pair| pair.1);
                kept.map(|pair| *pair.0).nth(dimension)?
            }
            ops::memref::CAST | ops::memref::MEMORY_SPACE_CAST | ops::memref::ASSUME_ALIGNMENT => {
                memref = viewed(memref)?;
                continue;
            }
            _ => return None,
        };
        return Some(size);
    }
    None
}
