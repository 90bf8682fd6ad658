use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{Op, Place, Type, TypeExt, TypeLike, Value, ops};

/// Puts the source in an `scf.if`.
pub fn guard<'c>(rewriter: &mut Rewriter<'_, 'c>, active: Value<'c>) {
    let op = rewriter.source;
    let (types, uses) = (result_types(op), Vec::from_iter(op.results().map(Value::uses)));
    let mut then = None;
    let results = rewriter.branch(active, &types, |rewriter, is_active| match is_active {
        true => {
            then = rewriter.place.block();
            op.results().collect()
        }
        false => types.iter().map(|&ty| placeholder(rewriter, ty)).collect(),
    });
    for (uses, result) in uses.into_iter().zip(results) {
        uses.into_iter().for_each(|(user, operand)| user.set_operand(operand, result));
    }
    then.into_iter().for_each(|then| op.move_to(Place::StartOf(then)));
}

/// What an invocation that is not active has in place of a result.
pub fn placeholder<'c>(rewriter: &mut Rewriter<'_, 'c>, ty: Type<'c>) -> Value<'c> {
    match ty.lane() {
        lane if !ty.is_complex() && (lane.is_index() || lane.bit_width().is_some()) => {
            rewriter.constant(ty, 0)
        }
        lane if ty.is_complex() => {
            let zero = rewriter.constant(lane, 0);
            rewriter.op(ops::complex::CREATE, &[zero, zero], ty)
        }
        _ => rewriter.op(ops::spirv::UNDEF, &[], ty),
    }
}

pub fn choose<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    condition: Value<'c>,
    then: &[Value<'c>],
    otherwise: &[Value<'c>],
) -> Values<'c> {
    then.iter()
        .zip(otherwise)
        .map(|(&then, &otherwise)| rewriter.select(condition, then, otherwise))
        .collect()
}

pub fn result_types(op: Op) -> Vec<Type> {
    op.results().map(Value::ty).collect()
}
