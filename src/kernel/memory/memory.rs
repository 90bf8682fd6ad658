//! Each op that has a memref among its operands or results.

use std::rc::Rc;

use super::{Lowering, Result};
use crate::mlir::{NewOp, Op, Value};
use crate::passes::emitter::{Binary, Int};

/// Each dimension of a copy is a loop.
const MAX_COPY_RANK: usize = 32;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn lower_memref_op(&mut self, op: Op<'c>) -> Result<()> {
        match op.name() {
            "memref.load" | "vector.load" => self.lower_load(op),
            "memref.store" | "vector.store" => self.lower_store(op),
            "memref.atomic_rmw" => self.lower_atomic(op),
            "memref.generic_atomic_rmw" => self.lower_generic_atomic(op),
            "memref.copy" => self.copy(op, &mut Vec::new()),
            "memref.dim" | "memref.rank" | "memref.extract_strided_metadata" => self.query(op),
            "memref.dealloc" | "memref.prefetch" => Ok(()),
            "memref.distinct_objects" => {
                op.results().zip(op.operands()).try_for_each(|(new, old)| {
                    self.views.insert(new, self.view(old)?);
                    Ok(())
                })
            }
            "memref.realloc" => {
                Err(self
                    .fail("a kernel has no heap; allocate the most that it can be at the start"))
            }
            "memref.alloc" | "memref.alloca" | "memref.get_global" => {
                let variable = self.expect(self.variables.number_of(op.result()))?;
                let mut operands = self.indices(op, 0)?.into_iter();
                let view = self.whole_view(
                    variable,
                    op.result().ty(),
                    &mut operands,
                    &mut std::iter::empty(),
                )?;
                self.views.insert(op.result(), Rc::new(view));
                Ok(())
            }
            _ => {
                let unknown = |this: &Self| {
                    this.fail(
                        "it has no form in SPIR-V; rewrite it as loads, stores and views first",
                    )
                };
                let view = self.derive_view(op)?.ok_or_else(|| unknown(self))?;
                self.views.insert(op.result(), Rc::new(view));
                Ok(())
            }
        }
    }

    fn lower_load(&mut self, op: Op<'c>) -> Result<()> {
        let (memref, result, mut parts) = (op.operand(0), op.result(), Vec::new());
        for indices in self.elements_moved(op, 0, result)? {
            let address = self.address(memref, &indices)?;
            parts.extend(self.load(&address)?);
        }
        self.define(result, &parts)
    }

    fn lower_store(&mut self, op: Op<'c>) -> Result<()> {
        let (value, memref) = (op.operand(0), op.operand(1));
        let parts = if self.element(memref.ty())?.ty == value.ty() {
            self.parts_of(value)?
        } else {
            self.lanes_of(value)?.to_vec()
        };
        let elements = self.elements_moved(op, 1, value)?;
        for (indices, parts) in elements.iter().zip(parts.chunks(parts.len() / elements.len())) {
            let address = self.address(memref, indices)?;
            self.store(&address, parts)?;
        }
        Ok(())
    }

    /// The indices of each element that a load or store of `value` moves.
    fn elements_moved(
        &mut self,
        op: Op<'c>,
        memref: usize,
        value: Value<'c>,
    ) -> Result<Vec<Vec<Int<'c>>>> {
        let mut elements = vec![self.indices(op, memref + 1)?];
        if self.element(op.operand(memref).ty())?.ty == value.ty() {
            return Ok(elements);
        }
        let sizes = &self.shape(value.ty())?.sizes;
        // A vector spans the innermost dimensions. Any that the memref lacks are of one lane.
        let dimensions = (0..elements[0].len()).rev().zip(sizes.iter().rev());
        for (dimension, &size) in dimensions.rev() {
            let rows = std::mem::take(&mut elements);
            for (row, step) in rows.iter().flat_map(|row| (0..size).map(move |step| (row, step))) {
                let mut indices = row.clone();
                indices[dimension] =
                    self.emit.binary(Binary::IAdd, row[dimension], row[dimension].like(step));
                elements.push(indices);
            }
        }
        Ok(elements)
    }

    /// Emits the loops that remain, inside those that give `indices`.
    fn copy(&mut self, op: Op<'c>, indices: &mut Vec<Int<'c>>) -> Result<()> {
        let (source, target) = (self.view(op.operand(0))?, self.view(op.operand(1))?);
        if source.sizes.len() > MAX_COPY_RANK {
            return Err(self.fail(format_args!("its rank is past the limit of {MAX_COPY_RANK}")));
        }
        let Some((&from, &to)) =
            source.sizes.get(indices.len()).zip(target.sizes.get(indices.len()))
        else {
            let (from, to) =
                (self.address(op.operand(0), indices)?, self.address(op.operand(1), indices)?);
            let parts = self.load(&from)?;
            return self.store(&to, &parts);
        };
        let (word, size) = (self.emit.word, if from.known().is_some() { from } else { to });
        let bounds = [word.known(0), size, word.known(1)].map(|bound| self.emit.value(bound));
        let body = [self.emit.new_block(&[word.ty])];
        self.emit.insert(NewOp::new("scf.for", &bounds).regions(&body));
        indices.extend(body[0].arguments().map(|counter| word.of(counter)));
        self.within(body[0], |this| this.copy(op, indices).map(|()| this.yield_values(&[])))
    }
}
