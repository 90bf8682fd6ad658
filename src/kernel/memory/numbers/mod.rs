//! Lowers the ops on numbers whose types the target lacks.
//!
//! A value of such a type is a list of lanes ([`lanes`]), and an op on it is the same op on each
//! lane ([`scalar`]). That is done in a wider type of the target's where there is one, and
//! otherwise in software, on the lane's bits ([`bits`]):
//!
//! ```text
//! arith.divsi : i4      extend both signs, and divide in i32
//! arith.addf : bf16     widen both, add in f32, and round the sum's bits
//! arith.muli : i64      three products of words
//! ```
//!
//! The only state is the [`LaneMap`]. The functions that work on one lane need none.

mod bits;
mod constants;
mod doubles;
mod float;
mod halves;
mod integer;
mod lane_op;
mod lanes;
mod scalar;
mod words;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::bits::bitcast_lanes;
use self::constants::lower_constant;
pub use self::constants::{constant_lanes, zero_lanes};
pub use self::float::widen_float;
pub use self::integer::{resize, resize_to_word};
use self::lane_op::not_emulated;
pub use self::lane_op::{LaneOp, Operand};
pub use self::lanes::LaneMap;
pub use self::scalar::{apply, apply_named, select_lane};
pub use self::words::{ExtendKind, extend, lane_from_bits, lane_from_words, words_of, zero_extend};
use super::cursor::{Cursor, Result};
use super::shape::Lane;
use crate::mlir::{Op, Type, TypeExt, TypeLike, Value, ops};
use crate::passes::emitter::constant_value;
use crate::passes::requirements::selects_whole_vector;
use crate::predicate::IntPredicate;

/// Lowers an op that has no memref, and is of neither `vector` nor `gpu`. Returns false if the op
/// needs no emulation, and stays as it is.
pub fn lower_number_op<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    op: Op<'c>,
) -> Result<bool> {
    let is_lowered = op.value_types().any(|ty| cx.shapes.is_emulated(ty))
        || does_arithmetic_on_bools(op)
        || casts_constant_to_index(op)
        || op.dialect() == "arith" && selects_whole_vector(op);
    if !is_lowered {
        return Ok(false);
    }
    let lanes = match op.name() {
        ops::arith::CONSTANT | ops::complex::CONSTANT => {
            let shape = cx.shape(op.result().ty())?;
            lower_constant(cx, op, &shape)?
        }
        ops::ub::POISON => zero_lanes(cx, op.result())?,
        ops::complex::CREATE => {
            [lane_map.lanes_of(cx, op.operand(0))?, lane_map.lanes_of(cx, op.operand(1))?].concat()
        }
        ops::complex::RE => vec![lane_map.lanes_of(cx, op.operand(0))?[0]],
        ops::complex::IM => vec![lane_map.lanes_of(cx, op.operand(0))?[1]],
        _ if matches!(op.dialect(), "arith" | "math") => {
            return lower_elementwise(cx, lane_map, op, LaneOp::of(op)).map(|()| true);
        }
        _ => return Err(not_emulated(cx)),
    };
    lane_map.define(cx, op.result(), &lanes).map(|()| true)
}

/// Defines the results of `op` by applying `lane_op` to each lane of its operands.
pub fn lower_elementwise<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    op: Op<'c>,
    lane_op: LaneOp<'c>,
) -> Result<()> {
    let mut inputs = Vec::<(Rc<[Value]>, Lane)>::new();
    for operand in op.operands() {
        inputs.push((lane_map.lanes_of(cx, operand)?, cx.shape(operand.ty())?.lane));
    }
    let shapes = op.results().map(|it| cx.shape(it.ty())).collect::<Result<Vec<_>>>()?;
    let results = Vec::from_iter(shapes.iter().map(|shape| shape.lane));
    let mut outputs = vec![Vec::new(); results.len()];

    // A broadcast repeats lanes, so reuse the results of an earlier lane with the same operands.
    let mut first_with = FxHashMap::default();
    for number in 0..cx.expect(shapes.first())?.count() {
        // A select's condition may be a scalar, which the remainder repeats for every lane.
        let operands = inputs.iter().map(|(lanes, lane)| (lanes[number % lanes.len()], *lane));
        let operands = Vec::from_iter(operands);
        let values = Vec::from_iter(operands.iter().map(|&(value, _)| value));
        match *first_with.entry(values).or_insert(number) {
            first if first < number => outputs.iter_mut().for_each(|it| it.push(it[first])),
            _ => {
                let new = apply(cx, lane_op, &operands, &results)?;
                outputs.iter_mut().zip(new).for_each(|(lanes, new)| lanes.push(new));
            }
        }
    }
    op.results().zip(outputs).try_for_each(|(result, lanes)| lane_map.define(cx, result, &lanes))
}

/// Whether `op` treats i1 as a number. SPIR-V's bools have only logical instructions.
fn does_arithmetic_on_bools(op: Op) -> bool {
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
        ops::arith::CMPI => {
            let predicate = op.integer("predicate").and_then(IntPredicate::from_repr);
            is_bool(op.operand(0).ty())
                && !matches!(predicate, Some(IntPredicate::Eq | IntPredicate::Ne))
        }
        ops::arith::TRUNCI
        | ops::arith::FPTOSI
        | ops::arith::FPTOUI
        | ops::arith::INDEX_CAST
        | ops::arith::INDEX_CASTUI => op.value_types().any(is_bool),
        _ => matches!(op.dialect(), "arith" | "math") && op.operands().any(|it| is_bool(it.ty())),
    }
}

/// Whether `op` casts a constant to `index`. Lowering it checks that the constant fits.
fn casts_constant_to_index(op: Op) -> bool {
    matches!(op.name(), ops::arith::INDEX_CAST | ops::arith::INDEX_CASTUI)
        && op.result().ty().is_index()
        && constant_value(op.operand(0)).is_some()
}
