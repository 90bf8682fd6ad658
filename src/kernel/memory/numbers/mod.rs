//! Numbers whose types the target lacks.
//!
//! Such a value is a list of lanes ([`shape`], [`lanes`]), and an op on it is the same op on each
//! lane ([`scalar`]). That is done in a wider type of the target's where there is one, and
//! otherwise in software ([`soft`]), on the lane's bits:
//!
//! ```text
//! arith.divsi : i4      extend both signs, and divide in i32
//! arith.addf : bf16     widen both, add in f32, and round the sum's bits
//! arith.muli : i64      three products of words
//! ```

mod bits;
mod constants;
mod doubles;
mod float;
mod halves;
mod integer;
mod lanes;
mod scalar;
mod shape;
mod soft;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::constants::constant_bits;
pub use self::lanes::Reads;
pub use self::scalar::{LaneOp, Operand};
pub use self::shape::{Lane, Repr, Shape};
use super::{Lowering, Result};
use crate::mlir::{Failure, Op, Type, TypeExt, TypeLike, Value, ops};
use crate::passes::emitter::constant_value;
use crate::passes::requirements::selects_whole_vector;

/// Whether `op` treats i1 as a number. SPIR-V's bools have only logic.
fn counts_with_bools(op: Op) -> bool {
    let is_bool = |ty: Type| ty.lane().bit_width() == Some(1);
    match op.name() {
        ops::arith::CONSTANT
        | ops::arith::SELECT
        | ops::arith::ANDI
        | ops::arith::ORI
        | ops::arith::XORI
        | ops::arith::EXTUI
        | ops::arith::EXTSI
        | ops::arith::UITOFP => false,
        ops::arith::CMPI => is_bool(op.operand(0).ty()) && op.integer("predicate") > Some(1),
        ops::arith::TRUNCI
        | ops::arith::FPTOSI
        | ops::arith::FPTOUI
        | ops::arith::INDEX_CAST
        | ops::arith::INDEX_CASTUI => op.value_types().any(is_bool),
        _ => matches!(op.dialect(), "arith" | "math") && op.operands().any(|it| is_bool(it.ty())),
    }
}

/// Whether `op` makes an index of a constant, which must then fit in one.
fn casts_constant_to_index(op: Op) -> bool {
    matches!(op.name(), ops::arith::INDEX_CAST | ops::arith::INDEX_CASTUI)
        && op.result().ty().is_index()
        && constant_value(op.operand(0)).is_some()
}

impl<'c> Lowering<'_, 'c> {
    /// Takes any op with no memref that is not of `vector` or `gpu`. False if it stays as it is.
    pub fn lower_number_op(&mut self, op: Op<'c>) -> Result<bool> {
        let is_lowered = op.value_types().any(|ty| self.is_emulated(ty))
            || counts_with_bools(op)
            || casts_constant_to_index(op)
            || op.dialect() == "arith" && selects_whole_vector(op);
        if !is_lowered {
            return Ok(false);
        }
        let lanes = match op.name() {
            ops::arith::CONSTANT | ops::complex::CONSTANT => {
                let shape = self.shape(op.result().ty())?;
                self.constant_lanes(op, &shape)?
            }
            ops::ub::POISON => self.zeros(op.result())?,
            ops::complex::CREATE => {
                [self.lanes_of(op.operand(0))?, self.lanes_of(op.operand(1))?].concat()
            }
            ops::complex::RE => vec![self.lanes_of(op.operand(0))?[0]],
            ops::complex::IM => vec![self.lanes_of(op.operand(0))?[1]],
            _ if matches!(op.dialect(), "arith" | "math") => {
                return self.lower_elementwise(op, LaneOp::of(op)).map(|()| true);
            }
            _ => return Err(self.not_emulated()),
        };
        self.define(op.result(), &lanes).map(|()| true)
    }

    fn not_emulated(&self) -> Failure {
        self.fail(
            "the target lacks one of its types, and it is not among the ops that spirvane emulates; \
             use the target's own numbers, in vectors of 2 to 4",
        )
    }

    /// Defines the results of `op` by applying `lane_op` to each lane of its operands.
    pub fn lower_elementwise(&mut self, op: Op<'c>, lane_op: LaneOp<'c>) -> Result<()> {
        let mut inputs = Vec::<(Rc<[Value]>, Lane)>::new();
        for operand in op.operands() {
            inputs.push((self.lanes_of(operand)?, self.shape(operand.ty())?.lane));
        }
        let shapes = op.results().map(|it| self.shape(it.ty())).collect::<Result<Vec<_>>>()?;
        let results = Vec::from_iter(shapes.iter().map(|shape| shape.lane));
        let mut outputs = vec![Vec::new(); results.len()];

        // A broadcast repeats lanes, and each distinct case needs computing only once.
        let mut first_with = FxHashMap::default();
        for number in 0..self.expect(shapes.first())?.count() {
            // A select's condition may be one for all lanes.
            let operands = inputs.iter().map(|(lanes, lane)| (lanes[number % lanes.len()], *lane));
            let operands = Vec::from_iter(operands);
            let values = Vec::from_iter(operands.iter().map(|&(value, _)| value));
            match *first_with.entry(values).or_insert(number) {
                first if first < number => outputs.iter_mut().for_each(|it| it.push(it[first])),
                _ => {
                    let new = self.apply(lane_op, &operands, &results)?;
                    outputs.iter_mut().zip(new).for_each(|(lanes, new)| lanes.push(new));
                }
            }
        }
        op.results().zip(outputs).try_for_each(|(result, lanes)| self.define(result, &lanes))
    }
}
