//! The ops that give the same elements another shape.

use super::View;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{AttributeExt, Op, Value, ops};
use crate::passes::emitter::Binary;
use crate::passes::strided_view::Mixed;

impl<'c> Lowering<'_, 'c> {
    /// How many dimensions each group of a reshape has.
    fn group_lengths(&self, op: Op<'c>) -> Result<Vec<usize>> {
        let groups = self.expect(op.attribute("reassociation"))?.elements();
        Ok(groups.into_iter().map(|group| group.elements().len()).collect())
    }

    pub(super) fn collapse(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let mut dimensions =
            std::mem::take(&mut view.sizes).into_iter().zip(std::mem::take(&mut view.strides));
        for length in self.group_lengths(op)? {
            let (mut size, mut stride) = self.expect(dimensions.next())?;
            for (inner_size, inner_stride) in dimensions.by_ref().take(length - 1) {
                size = self.emit.binary(Binary::IMul, size, inner_size);
                // A dimension of one element may have any stride.
                stride = match inner_size.known() {
                    Some(1) => stride,
                    Some(_) => inner_stride,
                    None if inner_stride.known() == Some(1) && self.is_dense(op.result())? => {
                        inner_stride
                    }
                    None => {
                        let is_unit =
                            self.emit.compare(ops::spirv::I_EQUAL, inner_size, inner_size.like(1));
                        self.choose(is_unit, stride, inner_stride)
                    }
                };
            }
            view.sizes.push(size);
            view.strides.push(stride);
        }
        Ok(())
    }

    fn is_dense(&self, memref: Value<'c>) -> Result<bool> {
        Ok(self.memref_type(memref.ty())?.1.is_implied)
    }

    pub(super) fn expand(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let sizes =
            self.expect(Mixed::list(op, "static_output_shape", &mut op.operands_from(1)))?;
        view.sizes = self.mixed_list(&sizes)?;
        let mut strides = Vec::new();
        for (length, &stride) in self.group_lengths(op)?.into_iter().zip(&view.strides) {
            strides.extend(self.row_major(&view.sizes[strides.len()..][..length], stride));
        }
        // A rank-0 source has no groups, and gives only unit dimensions.
        strides.resize(view.sizes.len(), self.emit.word.known(1));
        view.strides = strides;
        Ok(())
    }

    /// `memref.reshape` reads the new sizes from a second memref.
    pub(super) fn reshape(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let word = self.emit.word;
        view.sizes.clear();
        for (dimension, size) in (0..).zip(self.memref_type(op.result().ty())?.0.sizes) {
            view.sizes.push(match size {
                Some(size) => self.known_index(size)?,
                None => {
                    let address = self.address(op.operand(1), &[word.known(dimension)])?;
                    let (size, lane) = (self.load(&address)?[0], address.element.shape.lane);
                    let low_word = self.words_of(size, lane)?[0];
                    self.zero_extend(low_word, lane.repr.bits())
                }
            });
        }
        view.strides = self.row_major(&view.sizes, word.known(1));
        Ok(())
    }
}
