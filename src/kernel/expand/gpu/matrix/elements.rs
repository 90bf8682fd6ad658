//! The ops that take a matrix's elements one at a time, in either form.

use super::types::Role;
use super::{Form, Home, Matrices};
use crate::kernel::expand::Result;
use crate::kernel::expand::gpu::group::{up_to, with_number};
use crate::kernel::expand::gpu::plan::Plan;
use crate::kernel::expand::gpu::words::{bitcast, convert, map_words, resize};
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{Attribute, AttributeExt, NewOp, Value};
use crate::spirv::{self, Scalar, StorageClass};

impl<'c> Home<'c> {
    fn pointer_to(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let ty = spirv::Type::from(self.slot).pointer(StorageClass::Function);
        r.op("spirv.AccessChain", &[self.pointer, slot], r.context.mlir_type(&ty))
    }

    /// What the slot holds, which may be wider than an element.
    pub(super) fn get_wide(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let pointer = self.pointer_to(r, slot);
        r.op("spirv.Load", &[pointer], r.context.mlir_type(&self.slot.into()))
    }

    pub(super) fn get(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let wide = self.get_wide(r, slot);
        self.as_type(r, wide, self.matrix.signless())
    }

    /// `value` is first rounded to an element, if it is wider.
    pub(super) fn set(self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>, value: Value<'c>) {
        let element = self.as_type(r, value, self.matrix.signless());
        let operands = [self.pointer_to(r, slot), self.as_type(r, element, self.slot)];
        r.insert(NewOp::new("spirv.Store", &operands));
    }

    pub(super) fn as_type(
        self,
        r: &mut Rewriter<'_, 'c>,
        value: Value<'c>,
        ty: Scalar,
    ) -> Value<'c> {
        match ty {
            Scalar::Int(..) if self.matrix.is_signed() => {
                resize(r, value, ty.bits(), "arith.extsi")
            }
            Scalar::Int(..) => resize(r, value, ty.bits(), "arith.extui"),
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
        "addf" => ("arith.addf", 2),
        "subf" => ("arith.subf", 2),
        "mulf" => ("arith.mulf", 2),
        "divf" => ("arith.divf", 2),
        "maxf" => ("arith.maximumf", 2),
        "minf" => ("arith.minimumf", 2),
        "addi" => ("arith.addi", 2),
        "subi" => ("arith.subi", 2),
        "muli" => ("arith.muli", 2),
        "divs" => ("arith.divsi", 2),
        "divu" => ("arith.divui", 2),
        "negatef" => ("arith.negf", 1),
        "negates" => ("arith.subi", 1),
        "extf" => ("arith.extf", 1),
        "truncf" => ("arith.truncf", 1),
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
        let length = NewOp::new("spirv.KHR.CooperativeMatrixLength", &[]).attributes(&ty);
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
        let converts = matches!(name, "arith.extf" | "arith.truncf");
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
            return Ok(r.op("spirv.FConvert", &[op.operand(0)], op.result().ty()));
        }
        let sources = Vec::from_iter(op.operands().map(|operand| self.home_of(r, operand)));
        let home = self.new_home(r, op.result());
        self.each_slot(r, plan, |r, slot| {
            let mut operands = Vec::from_iter(sources.iter().map(|source| source.get(r, slot)));
            let ty = operands[0].ty();
            if (name, arity) == ("arith.subi", 1) {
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
        let mut slot = r.op("arith.index_cast", &[r.source.operand(operand)], r.word);
        if self.form == Form::Cooperative {
            return Ok(slot);
        }
        if home.matrix.role != Role::C {
            let [lane, lanes] = self.share(r, plan);
            let earlier = r.binary("arith.muli", slot, lanes);
            slot = r.binary("arith.addi", earlier, lane);
        }
        Ok(with_number(r, "arith.minui", slot, self.plain_length(home.matrix) - 1))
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
                let last = with_number(r, "arith.subi", filled, 1);
                let lane = r.binary("arith.minui", lane, last);
                let slot = group.read(r, slot, lane);
                let element = map_words(r, element, |r, word| group.read(r, word, lane));
                home.set(r, slot, element);
                Values::new()
            })
        });
        Ok(self.finish(r, home))
    }
}
