//! The integers that come from outside a kernel's arithmetic: ids, and the sizes of memrefs.

use super::{Facts, INDEX_BITS, MAX_DEPTH};
use crate::kernel::entry_points::workgroup_size;
use crate::kernel::memory::{layout_of, viewed};
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::constant_value;
use crate::passes::strided_view::{Mixed, StridedView};
use crate::spirv::facts::{Fact, Operation};

/// Vulkan's limit on the size of a subgroup.
const MOST_LANES: i128 = 128;
/// Every id fits in an index.
const MOST_IDS: i128 = 1 << 31;

impl<'c> Facts<'_, 'c> {
    pub(super) fn of_source(&mut self, op: Op<'c>) -> Option<Fact> {
        let size = || {
            let sizes = workgroup_size(self.context, op.ancestors().find(|op| op.is_function())?)?;
            let axis = self.context.syntax_of(op, "dimension");
            Some(i128::from(sizes[["x", "y", "z"].iter().position(|&it| it == axis.keyword())?]))
        };
        let count = match op.name() {
            ops::gpu::THREAD_ID => size().unwrap_or(MOST_IDS),
            ops::gpu::BLOCK_ID => MOST_IDS / size().unwrap_or(1),
            ops::gpu::GLOBAL_ID | ops::gpu::SUBGROUP_ID => MOST_IDS,
            ops::gpu::LANE_ID => MOST_LANES,
            ops::gpu::SUBGROUP_SIZE => return Some(Fact::between(INDEX_BITS, 1, MOST_LANES)),
            ops::gpu::BLOCK_DIM | ops::gpu::GRID_DIM | ops::gpu::NUM_SUBGROUPS => {
                let known = (op.name() == ops::gpu::BLOCK_DIM).then(size).flatten();
                let (least, most) = known.map_or((1, MOST_IDS - 1), |size| (size, size));
                return Some(Fact::between(INDEX_BITS, least, most));
            }
            ops::memref::DIM => {
                let dimension = usize::try_from(constant_value(op.operand(1))?).ok()?;
                let size = self.of_size(op.operand(0), dimension).unwrap_or(Fact::any(INDEX_BITS));
                let zero = Fact::exactly(INDEX_BITS, 0);
                return Some(size.apply(Operation::Max { is_signed: true }, zero));
            }
            _ => return None,
        };
        let bound = op.integer("upper_bound").map_or(count, i128::from);
        Some(Fact::between(INDEX_BITS, 0, count.min(bound).max(1) - 1))
    }

    fn of_size(&mut self, mut memref: Value<'c>, dimension: usize) -> Option<Fact> {
        let known = |size| Some(Fact::exactly(INDEX_BITS, i32::try_from(size).ok()?.into()));
        for _ in 0..MAX_DEPTH {
            let ty = layout_of(self.context, memref.ty())?;
            if let Some(size) = *ty.sizes.get(dimension)? {
                return known(size);
            }
            let op = memref.defining_op()?;
            let earlier = ty.sizes[..dimension].iter().filter(|size| size.is_none()).count();
            let size = match op.name() {
                ops::memref::ALLOC | ops::memref::ALLOCA => Mixed::Dynamic(op.operand(earlier)),
                ops::memref::VIEW => Mixed::Dynamic(op.operand(2 + earlier)),
                ops::memref::SUBVIEW | ops::memref::REINTERPRET_CAST => {
                    let view = StridedView::of(op)?;
                    let kept = view.sizes.iter().zip(view.kept(&ty)).filter(|pair| pair.1);
                    kept.map(|pair| *pair.0).nth(dimension)?
                }
                ops::memref::CAST
                | ops::memref::MEMORY_SPACE_CAST
                | ops::memref::ASSUME_ALIGNMENT => {
                    memref = viewed(memref)?;
                    continue;
                }
                _ => return None,
            };
            return match size {
                Mixed::Static(size) => known(size),
                Mixed::Dynamic(size) => self.of(size),
            };
        }
        None
    }
}
