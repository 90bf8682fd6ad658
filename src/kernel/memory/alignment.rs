//! The alignments that the source promises, with `memref.assume_alignment` or an op's `alignment`.
//!
//! A promise becomes a mask that changes nothing, so that it is a fact about the index like any other:
//!
//! ```text
//! vector.load %m[%i] {alignment = 16} : memref<?xf32>        the four from %i & -4 on
//! ```

use std::rc::Rc;

use super::view::View;
use super::{Lowering, Result, layout_of};
use crate::mlir::{NewOp, Op, Type, TypeLike, Value, ops};
use crate::passes::emitter::{Binary, Int};
use crate::spirv::StorageClass;
use crate::spirv::facts::WIDEST;

/// On such a mask. `optimize` takes those away again.
pub const ASSUMED: &str = "spirvane.assumed";

fn promise(op: Op) -> Option<u32> {
    let bytes = u32::try_from(op.integer("alignment")?).ok()?;
    bytes.is_power_of_two().then_some(bytes.min(WIDEST))
}

impl<'c> Lowering<'_, 'c> {
    /// What the ABI asks of the device address of a memref type.
    pub(super) fn address_alignment(&mut self, memref: Type<'c>) -> Result<u32> {
        Ok(self.element(memref)?.bits().div_ceil(8).clamp(4, 32))
    }

    /// An index is aligned from its variable's start, which only a device address leaves open.
    pub(super) fn alignment_of_variable(&mut self, origin: Value<'c>, class: StorageClass) -> u32 {
        if class != StorageClass::PhysicalStorageBuffer {
            return WIDEST;
        }
        let layout = layout_of(self.context, origin.ty()).and_then(|memref| memref.strided);
        let has_no_offset = layout.is_some_and(|layout| layout.offset == Some(0));
        let is_assumption = |op: &Op<'c>| {
            op.name() == ops::memref::ASSUME_ALIGNMENT && op.block() == origin.argument_of()
        };
        let assumptions = origin.uses().into_iter().map(|(user, _)| user).filter(is_assumption);
        let least = if origin.ty().is_mem_ref() {
            self.address_alignment(origin.ty()).unwrap_or(4)
        } else {
            4
        };
        assumptions.filter(|_| has_no_offset).filter_map(promise).fold(least, u32::max)
    }

    /// The view of `memref` whose first element is the one at `indices`, if `op` promises that to be aligned.
    pub(super) fn aligned_view(
        &mut self,
        op: Op<'c>,
        memref: Value<'c>,
        indices: &[Int<'c>],
    ) -> Result<Option<Rc<View<'c>>>> {
        let Some(promised) = promise(op).filter(|_| self.optimizes) else { return Ok(None) };
        let old = self.view(memref)?;
        let bytes = self
            .candidates(memref, &old)
            .iter()
            .map(|variable| variable.alignment)
            .fold(promised, u32::min);
        let mut view = old.with_offset(self.position(&old, indices));
        match (view.start.known(), view.offset.known()) {
            (Some(start), _) if start % i64::from(bytes) == 0 => {
                let elements = (8 * bytes / self.element(memref.ty())?.bits()).max(1);
                view.offset = self.assume_multiple(view.offset, elements);
            }
            (None, Some(0)) => view.start = self.assume_multiple(view.start, bytes),
            _ => return Ok(None),
        }
        Ok(Some(Rc::new(view)))
    }

    /// Before MLIR 21 the op has no result, and speaks of its operand from there on.
    pub(super) fn assume_alignment(&mut self, op: Op<'c>) -> Result<()> {
        let memref = op.operand(0);
        let old = self.view(memref)?;
        let view = self
            .aligned_view(op, memref, &vec![self.emit.word.known(0); old.sizes.len()])?
            .unwrap_or(old);
        let home = memref.defining_op().map_or(memref.argument_of(), Op::block);
        if let Some(holder) = op.results().next().or((op.block() == home).then_some(memref)) {
            self.views.insert(holder, view);
        }
        Ok(())
    }

    fn assume_multiple(&mut self, number: Int<'c>, of: u32) -> Int<'c> {
        if number.known().is_some() || of == 1 {
            return number;
        }
        let operands = [number, number.like(-i64::from(of))].map(|it| self.emit.value(it));
        let mask = self
            .emit
            .insert(NewOp::new(Binary::BitwiseAnd.into(), &operands).result(self.emit.word.ty));
        mask.set_attribute(ASSUMED, self.context.unit());
        self.emit.word.of(mask.result())
    }
}
