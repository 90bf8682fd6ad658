use super::wide_cells::WideCell;
use crate::mlir::{Context, Type, Value, ops};
use crate::passes::emitter::Emitter;
use crate::spirv;

/// Lanes that are only moved are never taken out of their words.
pub fn bitcast<'c>(emit: &Emitter<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let cast = value.defining_op().filter(|op| op.name() == ops::spirv::BITCAST);
    let source = cast.map(|cast| cast.operand(0)).filter(|source| source.ty() == ty);
    source.unwrap_or_else(|| {
        if value.ty() == ty { value } else { emit.op(ops::spirv::BITCAST, &[value], ty) }
    })
}

/// The same bytes as values of the type `to`. One of the two types is a word, unless they are the same.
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
    // So many of a number, as one value.
    let several = |ty: &spirv::Type, count: u32| match *ty {
        spirv::Type::Scalar(lane) => WideCell { lane, bytes: count * lane.bytes() }.ty(),
        _ => ty.clone(),
    };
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
