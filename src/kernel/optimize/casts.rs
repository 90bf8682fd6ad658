//! Reinterprets the bytes of cells as those of the words that a wide access moves, and back.
//!
//! A buffer of `f16` or `i64` is still widened as a vector of 32-bit words. So its cells are packed
//! before a store and unpacked after a load:
//!
//! ```text
//! %a, %b : f16    =>    %pair = spirv.CompositeConstruct %a, %b : vector<2xf16>
//!                       %word = spirv.Bitcast %pair : vector<2xf16> to i32
//! ```

use super::wide_cells::WideCell;
use crate::mlir::{Context, Type, Value, ops};
use crate::passes::emitter::Emitter;
use crate::spirv;

/// Casts `value` to `ty`. It undoes an opposite cast instead if there is one, so that elements
/// which are only copied are never unpacked.
pub fn bitcast<'c>(emit: &Emitter<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let cast = value.defining_op().filter(|op| op.name() == ops::spirv::BITCAST);
    let source = cast.map(|cast| cast.operand(0)).filter(|source| source.ty() == ty);
    source.unwrap_or_else(|| {
        if value.ty() == ty { value } else { emit.op(ops::spirv::BITCAST, &[value], ty) }
    })
}

/// Returns the bytes of `values`, which have the type `from`, as values of the type `to`. One of
/// the two types must be a word, unless they are the same.
pub fn recast<'c>(
    context: &Context<'c>,
    emit: &Emitter<'c>,
    values: Vec<Value<'c>>,
    from: &spirv::Type,
    to: &spirv::Type,
) -> Vec<Value<'c>> {
    let bytes = |ty: &spirv::Type| match *ty {
        spirv::Type::Vector(lane, lanes) => lane.bytes() * u32::from(lanes),
        spirv::Type::Scalar(scalar) => scalar.bytes(),
        _ => unreachable!("a cell is a number or a vector"),
    };
    // This returns the type that holds `count` values of `ty` as one. For a vector, `count` is 1.
    let several = |ty: &spirv::Type, count: u32| match *ty {
        spirv::Type::Scalar(lane) => WideCell { lane, bytes: count * lane.bytes() }.ty(),
        _ => ty.clone(),
    };
    // Each bitcast converts one value of the larger type, from or to several of the smaller.
    let chunk = bytes(from).max(bytes(to));
    let (taken, given) = (chunk / bytes(from), chunk / bytes(to));
    let convert = |values: &[Value<'c>]| {
        let (source, target) = (several(from, taken), several(to, given));
        let whole = emit.join(values, context.mlir_type(&source));
        let whole = bitcast(emit, whole, context.mlir_type(&target));
        emit.split(context, whole, given as usize, context.mlir_type(to))
    };
    values.chunks(taken as usize).flat_map(convert).collect()
}
