//! Keeps the 64 bits of host code's `index` in an op that has been offloaded to the device.
//!
//! In a kernel an `index` has 32 bits, so a product would wrap there and not in host code. Such an
//! op computes in `i64` instead. Its result goes back through a buffer, which holds 32 bits, so one
//! that does not fit is a fault rather than a wrong value:
//!
//! ```text
//! %r = arith.muli %a, %a : vector<2xindex>    %wide = arith.index_cast %a : ... to vector<2xi64>
//!                                             %p = arith.muli %wide, %wide
//!                                             cf.assert (each lane of %p fits in 32 bits)
//!                                             %r = arith.index_cast %p : ... to vector<2xindex>
//! ```

use std::cmp::Ordering;

use super::cursor::Cursor;
use super::host::Result;
use crate::mlir::ops::{arith, vector};
use crate::mlir::{Op, Printed, Type, TypeExt, TypeLike, Value};
use crate::spirv::Scalar;

fn is_index(ty: Type) -> bool {
    ty.lane().is_index()
}

/// Returns whether the op's results may depend on how wide an `index` is. Ops that only move lanes
/// do not.
fn computes_on_indices(op: Op) -> bool {
    let computes = match op.name() {
        arith::CONSTANT | arith::SELECT => false,
        vector::CONTRACT | vector::MULTI_REDUCTION | vector::OUTERPRODUCT => true,
        vector::REDUCTION | vector::SCAN => true,
        _ => op.dialect() == "arith",
    };
    computes && op.value_types().any(is_index)
}

/// Returns the values that stand for the results of `op`, which is just before `cursor` and has no
/// users. If it computes on indices, it is changed to compute in `i64`. `flatten` reshapes a vector
/// to one dimension.
pub fn results_in_64_bits<'c>(
    cursor: Cursor<'_, 'c>,
    op: Op<'c>,
    flatten: impl Fn(Value<'c>) -> Value<'c>,
) -> Result<Vec<Value<'c>>> {
    if !computes_on_indices(op) {
        return Ok(op.results().map(flatten).collect());
    }
    let long = cursor.context.mlir_type(&Scalar::I64.into());
    let widened = |ty: Type<'c>| if is_index(ty) { ty.with_lane(long) } else { ty };
    let widen = |value: Value<'c>| match is_index(value.ty()) {
        true => Cursor { next: op, ..cursor }.op(arith::INDEX_CAST, &[value], widened(value.ty())),
        false => value,
    };
    let types = Vec::from_iter(op.results().map(Value::ty));
    let results = if let name @ (arith::INDEX_CAST | arith::INDEX_CASTUI) = op.name() {
        let extend = if name == arith::INDEX_CAST { arith::EXTSI } else { arith::EXTUI };
        vec![resize(cursor, widen(op.operand(0)), widened(types[0]), extend)]
    } else {
        (0..op.operand_count())
            .for_each(|number| op.set_operand(number, widen(op.operand(number))));
        op.results().inspect(|result| result.set_type(widened(result.ty()))).collect()
    };
    let results = results.into_iter().map(flatten).zip(types);
    results
        .map(|(it, ty)| if is_index(ty) { narrow(cursor, it, ty.lane()) } else { Ok(it) })
        .collect()
}

/// Converts between integer types. `extend` is the op to use if `ty` is the wider.
fn resize<'c>(
    cursor: Cursor<'_, 'c>,
    value: Value<'c>,
    ty: Type<'c>,
    extend: &'c str,
) -> Value<'c> {
    match value.ty().lane().bit_width().cmp(&ty.lane().bit_width()) {
        Ordering::Less => cursor.op(extend, &[value], ty),
        Ordering::Equal => value,
        Ordering::Greater => cursor.op(arith::TRUNCI, &[value], ty),
    }
}

/// Casts `i64` lanes to `index`, after asserting that each fits in 32 bits.
fn narrow<'c>(cursor: Cursor<'_, 'c>, value: Value<'c>, index: Type<'c>) -> Result<Value<'c>> {
    let (ty, word) = (value.ty(), cursor.context.mlir_type(&Scalar::I32.into()));
    let low = cursor.op(arith::TRUNCI, &[value], ty.with_lane(word));
    let restored = cursor.op(arith::EXTSI, &[low], ty);
    let compare = format!("%r = arith.cmpi eq, %a0, %a1 : {}", ty.text());
    let mut fits = cursor.parse(&compare, &[value, restored])?.result();
    if ty.is_vector() {
        let all = format!("%r = vector.reduction <and>, %a0 : {} into i1", fits.ty().text());
        fits = cursor.parse(&all, &[fits])?.result();
    }
    let message = "an index that this op computes does not fit in 32 bits; compute in i64";
    cursor.parse(&format!("cf.assert %a0, {message:?}"), &[fits])?;
    Ok(cursor.op(arith::INDEX_CAST, &[low], ty.with_lane(index)))
}
