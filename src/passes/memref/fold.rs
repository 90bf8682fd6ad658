//! Makes memref ops use the source of a cast in place of its result.
//!
//! Upstream's conversion driver runs each op's folder before its patterns, and the memref folders
//! bypass casts. That matters, because a cast often erases the static shape that a lowering needs:
//!
//! ```text
//! %d = memref.cast %m : memref<4x8xf32> to memref<?x?xf32>
//! memref.load %d[%i, %j]                                      =>   memref.load %m[%i, %j]
//! ```
//!
//! The C API cannot run a folder, so this module does the same folds before the lowering starts.

use super::worklist::Kind;
use crate::mlir::{Context, MemRef, Op, OpKinds, TypeLike, Value};

/// The most casts that one operand bypasses. Ops are visited in program order, so a chain is short
/// by the time that its user is reached. The bound is for cycles, which unreachable code may have.
const MAX_STEPS: usize = 64;

/// Makes each memref operand of the ops in `worklist` bypass as many casts as it can.
pub fn bypass_casts<'c>(context: &Context<'c>, worklist: &[(Op<'c>, Kind)]) {
    let is_cast = |kind| matches!(kind, Kind::Cast | Kind::ReinterpretCast | Kind::SpaceCast);
    if !worklist.iter().any(|&(_, kind)| is_cast(kind)) {
        return;
    }
    let mut kinds = OpKinds::default();
    for &(user, kind) in worklist {
        let memrefs = match kind {
            Kind::Alloc | Kind::Alloca => 0..0,
            Kind::Store | Kind::Atomic => 1..2,
            Kind::Copy => 0..2,
            _ => 0..1,
        };
        for number in memrefs {
            for _ in 0..MAX_STEPS {
                let Some(cast) = user.operand(number).defining_op() else {
                    break;
                };
                if !kinds
                    .of(cast)
                    .is_some_and(|cast_kind| can_bypass(context, (user, kind), (cast, cast_kind)))
                {
                    break;
                }
                user.set_operand(number, cast.operand(0));
            }
        }
    }
}

/// Whether `user` is still valid, and means the same, if it uses the source of `cast`.
fn can_bypass<'c>(
    context: &Context<'c>,
    (user, kind): (Op<'c>, Kind),
    (cast, cast_kind): (Op<'c>, Kind),
) -> bool {
    let read = |value: Value<'c>| MemRef::read(context, value.ty());
    match (kind, cast_kind) {
        (Kind::SpaceCast, _) => cast_kind == Kind::SpaceCast,
        // A dynamic offset advances the pointer, and this op needs the buffer's start.
        (Kind::PointerAsIndex, Kind::Cast | Kind::ReinterpretCast) => {
            read(cast.result()).is_some_and(|memref| memref.has_dynamic_offset())
        }
        (Kind::ReinterpretCast, Kind::Cast | Kind::ReinterpretCast) => true,
        (Kind::Cast, Kind::Cast) => {
            let (source, result) = (read(cast.operand(0)), read(user.result()));
            source.zip(result).is_some_and(|(source, result)| are_cast_compatible(&source, &result))
        }
        (Kind::Copy, Kind::Cast) => read(cast.operand(0)).is_some_and(|source| {
            user.operands().filter_map(read).all(|side| compatible(&source.sizes, &side.sizes))
        }),
        (_, Kind::Cast) => cast.operand(0).ty().is_mem_ref(),
        _ => false,
    }
}

/// Whether a `memref.cast` from `a` to `b` is valid.
fn are_cast_compatible(a: &MemRef, b: &MemRef) -> bool {
    let numbers = |memref: &MemRef| {
        let strided = memref.strided.as_ref()?;
        Some([&memref.sizes[..], &strided.strides, &[strided.offset]].concat())
    };
    numbers(a).zip(numbers(b)).is_some_and(|(a, b)| compatible(&a, &b))
}

/// Whether two lists are equal wherever both are static.
fn compatible(a: &[Option<i64>], b: &[Option<i64>]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_none() || b.is_none() || a == b)
}
