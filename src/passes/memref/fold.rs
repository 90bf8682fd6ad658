//! Lets ops use a memref's source in place of a cast of it, as their folders would.

use super::Kind;
use crate::mlir::{Context, MemRef, Op, OpKinds, TypeLike, Value};

pub fn skip_casts<'c>(context: &Context<'c>, work: &[(Op<'c>, Kind)]) {
    let is_cast = |kind| matches!(kind, Kind::Cast | Kind::ReinterpretCast | Kind::SpaceCast);
    if !work.iter().any(|&(_, kind)| is_cast(kind)) {
        return;
    }
    let mut kinds = OpKinds::default();
    for &(user, kind) in work {
        let memrefs = match kind {
            Kind::Alloc | Kind::Alloca => 0..0,
            Kind::Store | Kind::Atomic => 1..2,
            Kind::Copy => 0..2,
            _ => 0..1,
        };
        for number in memrefs {
            // Casts are skipped in program order, so few steps are left. The
            // bound ends a cycle, which unreachable code may have.
            for _ in 0..MAX_STEPS {
                let Some(cast) = user.operand(number).defining_op() else {
                    break;
                };
                if !kinds
                    .of(cast)
                    .is_some_and(|cast_kind| skips(context, (user, kind), (cast, cast_kind)))
                {
                    break;
                }
                user.set_operand(number, cast.operand(0));
            }
        }
    }
}

const MAX_STEPS: usize = 64;

fn skips<'c>(
    context: &Context<'c>,
    (user, kind): (Op<'c>, Kind),
    (cast, cast_kind): (Op<'c>, Kind),
) -> bool {
    let read = |value: Value<'c>| MemRef::read(context, value.ty());
    match (kind, cast_kind) {
        (Kind::SpaceCast, _) => cast_kind == Kind::SpaceCast,
        // A dynamic offset moves the pointer, so go back to one that has not moved.
        (Kind::PointerAsIndex, Kind::Cast | Kind::ReinterpretCast) => {
            read(cast.result()).is_some_and(|memref| memref.has_dynamic_offset())
        }
        (Kind::ReinterpretCast, Kind::Cast | Kind::ReinterpretCast) => true,
        (Kind::Cast, Kind::Cast) => {
            let (source, result) = (read(cast.operand(0)), read(user.result()));
            source.zip(result).is_some_and(|(source, result)| agree(&source, &result))
        }
        (Kind::Copy, Kind::Cast) => read(cast.operand(0)).is_some_and(|source| {
            user.operands().filter_map(read).all(|side| compatible(&source.sizes, &side.sizes))
        }),
        (_, Kind::Cast) => cast.operand(0).ty().is_mem_ref(),
        _ => false,
    }
}

/// Whether one can be cast to the other.
fn agree(a: &MemRef, b: &MemRef) -> bool {
    let numbers = |memref: &MemRef| {
        let strided = memref.strided.as_ref()?;
        Some([&memref.sizes[..], &strided.strides, &[strided.offset]].concat())
    };
    numbers(a).zip(numbers(b)).is_some_and(|(a, b)| compatible(&a, &b))
}

fn compatible(a: &[Option<i64>], b: &[Option<i64>]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_none() || b.is_none() || a == b)
}
