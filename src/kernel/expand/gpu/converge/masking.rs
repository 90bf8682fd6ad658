//! Keeps an invocation that is not active from having any effect.
//!
//! Once a branch or a loop is converged, every invocation runs all of it, with a flag that says
//! whether it is active. An op with effects is therefore put under a branch on that flag. Where two
//! paths met, a selection picks the values of the path that the invocation would have taken.

use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{Op, Place, Type, TypeExt, TypeLike, Value, ops};

/// Moves the source op into an `scf.if` on `active`, whose results replace its own.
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

/// Emits the value that an inactive invocation has in place of a result of type `ty`.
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

/// Selects between two lists of values, pair by pair.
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
