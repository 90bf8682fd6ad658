//! Each op that has a memref among its operands or results.

use std::rc::Rc;

use super::element::Address;
use super::{Lowering, Result};
use crate::mlir::{NewOp, Op, ops};
use crate::passes::emitter::Int;

/// Each dimension of a copy is a loop.
const MAX_COPY_RANK: usize = 32;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn lower_memref_op(&mut self, op: Op<'c>) -> Result<()> {
        match op.name() {
            ops::memref::LOAD => self.lower_load(op),
            ops::memref::STORE => self.lower_store(op),
            ops::memref::ATOMIC_RMW => self.lower_atomic(op),
            ops::memref::GENERIC_ATOMIC_RMW => self.lower_generic_atomic(op),
            ops::memref::COPY => self.copy(op, &mut Vec::new()),
            ops::memref::DIM | ops::memref::RANK | ops::memref::EXTRACT_STRIDED_METADATA => {
                self.query(op)
            }
            ops::memref::ASSUME_ALIGNMENT => self.assume_alignment(op),
            ops::memref::DEALLOC | ops::memref::PREFETCH => Ok(()),
            ops::memref::DISTINCT_OBJECTS => {
                op.results().zip(op.operands()).try_for_each(|(new, old)| {
                    self.views.insert(new, self.view(old)?);
                    Ok(())
                })
            }
            ops::memref::REALLOC => {
                Err(self
                    .fail("a kernel has no heap; allocate the most that it can be at the start"))
            }
            ops::memref::ALLOC | ops::memref::ALLOCA | ops::memref::GET_GLOBAL => {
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
        let address = self.address_of_access(op, 0)?;
        let parts = self.load(&address)?;
        self.define(op.result(), &parts)
    }

    fn lower_store(&mut self, op: Op<'c>) -> Result<()> {
        let (parts, address) = (self.parts_of(op.operand(0))?, self.address_of_access(op, 1)?);
        self.store(&address, &parts)
    }

    /// The indices follow the memref, which is the operand of this number.
    fn address_of_access(&mut self, op: Op<'c>, number: usize) -> Result<Address<'c>> {
        let (memref, indices) = (op.operand(number), self.indices(op, number + 1)?);
        match self.aligned_view(op, memref, &indices)? {
            Some(view) => self.address_in(memref, view, &[]),
            None => self.address(memref, &indices),
        }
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
        self.emit.insert(NewOp::new(ops::scf::FOR, &bounds).regions(&body));
        indices.extend(body[0].arguments().map(|counter| word.of(counter)));
        self.within(body[0], |this| this.copy(op, indices).map(|()| this.yield_values(&[])))
    }
}
