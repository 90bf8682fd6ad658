//! The ops that take a matrix's elements one at a time, in either form.

use super::types::Role;
use super::{Form, Home, Matrices};
use crate::kernel::expand::Result;
use crate::kernel::expand::gpu::group::{up_to, with_number};
use crate::kernel::expand::gpu::plan::Plan;
use crate::kernel::expand::gpu::words::{bitcast, convert, map_words, resize};
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{Attribute, AttributeExt, NewOp, Value, ops};
use crate::spirv::{self, Scalar, StorageClass};

impl<'c> Home<'c> {
    fn pointer_to(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let ty = spirv::Type::from(self.slot).pointer(StorageClass::Function);
        r.op(ops::spirv::ACCESS_CHAIN, &[self.pointer, slot], r.context.mlir_type(&ty))
    }

    /// What the slot holds, which may be wider than an element.
    pub(super) fn get_wide(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let pointer = self.pointer_to(r, slot);
        r.op(ops::spirv::LOAD, &[pointer], r.context.mlir_type(&self.slot.into()))
    }

    pub(super) fn get(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let wide = self.get_wide(r, slot);
        self.as_type(r, wide, self.matrix.signless())
    }

    /// `value` is first rounded to an element, if it is wider.
    pub(super) fn set(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>, value: Value<'c>) {
        let element = self.as_type(r, value, self.matrix.signless());
        let operands = [self.pointer_to(r, slot), self.as_type(r, element, self.slot)];
        r.insert(NewOp::new(ops::spirv::STORE, &operands));
    }

    pub(super) fn as_type(
        self,
        r: &mut Rewriter<'_, 'c>,
        value: Value<'c>,
        ty: Scalar,
    ) -> Value<'c> {
        match ty {
            Scalar::Int(..) if self.matrix.is_signed() => {
                resize(r, value, ty.bits(), ops::arith::EXTSI)
            }
            Scalar::Int(..) => resize(r, value, ty.bits(), ops::arith::EXTUI),
            _ => convert(r, value, r.context.mlir_type(&ty.into())),
        }
    }

    /// `value` has the element's type, which may say its sign.
    fn element_from(self, r: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Value<'c> {
        bitcast(r, value, r.context.mlir_type(&self.matrix.signless().into()))
    }
}

/// The `arith` op for a kind of `gpu.subgroup_mma_elementwise`, and how many matrices it takes.
fn elementwise_op(kind: &str) -> Option<(&'static str, usize)> {
    Some(match kind {
        "addf" => (ops::arith::ADDF, 2),
        "subf" => (ops::arith::SUBF, 2),
        "mulf" => (ops::arith::MULF, 2),
        "divf" => (ops::arith::DIVF, 2),
        "maxf" => (ops::arith::MAXIMUMF, 2),
        "minf" => (ops::arith::MINIMUMF, 2),
        "addi" => (ops::arith::ADDI, 2),
        "subi" => (ops::arith::SUBI, 2),
        "muli" => (ops::arith::MULI, 2),
        "divs" => (ops::arith::DIVSI, 2),
        "divu" => (ops::arith::DIVUI, 2),
        "negatef" => (ops::arith::NEGF, 1),
        "negates" => (ops::arith::SUBI, 1),
        "extf" => (ops::arith::EXTF, 1),
        "truncf" => (ops::arith::TRUNCF, 1),
        _ => return None,
    })
}

impl<'c> Matrices<'c> {
    /// Emits a loop over the slots in which this invocation has elements of the source's result.
    fn each_slot<'s>(
        &self,
        r: &mut Rewriter<'s, 'c>,
        plan: &Plan<'c>,
        body: impl FnOnce(&mut Rewriter<'s, 'c>, Value<'c>),
    ) {
        let result = r.source.result();
        if self.form == Form::Plain {
            return self.each_element(r, plan, self.values[&result], |r, slot, _| body(r, slot));
        }
        let ty = [("cooperative_matrix_type", Attribute::of_type(result.ty()))];
        let length = NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_LENGTH, &[]).attributes(&ty);
        let length = r.insert(length.result(r.word)).result();
        let slots = up_to(r, length);
        r.repeat(slots, &[], |r, slot, _| {
            body(r, slot);
            Values::new()
        });
    }

    pub(super) fn fill(&mut self, r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Value<'c> {
        let home = self.new_home(r, r.source.result());
        let element = home.element_from(r, r.source.operand(0));
        self.each_slot(r, plan, |r, slot| home.set(r, slot, element));
        self.finish(r, home)
    }

    /// It goes through `arith`, so that floats keep their meaning. Drivers unroll the loop.
    pub(super) fn elementwise(
        &mut self,
        r: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
    ) -> Result<Value<'c>> {
        let op = r.source;
        let (name, arity) =
            r.expect(elementwise_op(r.context.syntax_of(op, "opType").keyword()))?;
        let converts = matches!(name, ops::arith::EXTF | ops::arith::TRUNCF);
        let result = self.values[&op.result()];
        let suits = |operand| {
            let matrix = self.values[&operand];
            let is_float = |element| matches!(element, Scalar::Float(_));
            (matrix.rows, matrix.columns, matrix.role) == (result.rows, result.columns, result.role)
                && [matrix.element, result.element].map(is_float) == [name.ends_with('f'); 2]
                && converts == (matrix.signless() != result.signless())
        };
        if op.operand_count() != arity || !op.operands().all(suits) {
            return Err(r.fail(format_args!(
                "it needs {arity} of the result's shape and role, with elements that '{name}' takes"
            )));
        }
        // Cooperative matrices of two types may number their slots differently.
        if converts && self.form == Form::Cooperative {
            return Ok(r.op(ops::spirv::F_CONVERT, &[op.operand(0)], op.result().ty()));
        }
        let sources = Vec::from_iter(op.operands().map(|operand| self.home_of(r, operand)));
        let home = self.new_home(r, op.result());
        self.each_slot(r, plan, |r, slot| {
            let mut operands = Vec::from_iter(sources.iter().map(|source| source.get(r, slot)));
            let ty = operands[0].ty();
            if (name, arity) == (ops::arith::SUBI, 1) {
                operands.insert(0, r.constant(ty, 0));
            }
            let element = if converts { operands[0] } else { r.op(name, &operands, ty) };
            home.set(r, slot, element);
        });
        Ok(self.finish(r, home))
    }

    /// The slot that the source's index, which is its last operand, stands for.
    fn indexed_slot(
        &self,
        r: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
        home: Home<'c>,
        operand: usize,
    ) -> Result<Value<'c>> {
        if r.source.operand_count() != operand + 1 {
            return Err(r.fail("an invocation's elements are numbered by one index"));
        }
        let mut slot = r.op(ops::arith::INDEX_CAST, &[r.source.operand(operand)], r.word);
        if self.form == Form::Cooperative {
            return Ok(slot);
        }
        if home.matrix.role != Role::C {
            let [lane, lanes] = self.share(r, plan);
            let earlier = r.binary(ops::arith::MULI, slot, lanes);
            slot = r.binary(ops::arith::ADDI, earlier, lane);
        }
        Ok(with_number(r, ops::arith::MINUI, slot, self.plain_length(home.matrix) - 1))
    }

    pub(super) fn extract(
        &mut self,
        r: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
    ) -> Result<Value<'c>> {
        let home = self.home_of(r, r.source.operand(0));
        let slot = self.indexed_slot(r, plan, home, 1)?;
        let element = home.get(r, slot);
        Ok(bitcast(r, element, r.source.result().ty()))
    }

    pub(super) fn insert(
        &mut self,
        r: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
    ) -> Result<Value<'c>> {
        if r.source.operand(1).ty() != r.source.result().ty() {
            return Err(r.fail("its result must have the type of its matrix"));
        }
        let home = self.copy_of(r, r.source.operand(1));
        let slot = self.indexed_slot(r, plan, home, 2)?;
        let element = home.element_from(r, r.source.operand(0));
        if self.form == Form::Cooperative || home.matrix.role == Role::C {
            home.set(r, slot, element);
            return Ok(self.finish(r, home));
        }
        // Every lane has all of this matrix, so each must learn what the others insert.
        plan.emit(r, &[], |r, group| {
            let (size, filled) = (group.size(r), group.filled(r));
            let lanes = up_to(r, size);
            r.repeat(lanes, &[], |r, lane, _| {
                let last = with_number(r, ops::arith::SUBI, filled, 1);
                let lane = r.binary(ops::arith::MINUI, lane, last);
                let slot = group.read(r, slot, lane);
                let element = map_words(r, element, |r, word| group.read(r, word, lane));
                home.set(r, slot, element);
                Values::new()
            })
        });
        Ok(self.finish(r, home))
    }
}
