//! Puts placeholders back into a type that was laid out at its [default lengths](DefaultLengths).
//!
//! MLIR's array types have literal lengths, so a length that a specialization constant sets is
//! written as a number that stands for it, its *placeholder*. Below, that is `N`.
//!
//! An offset or a stride is a literal, so one that is computed from a specialized length would be
//! wrong for any other length that the application chooses. The input may give such a number, but a
//! pass must not add or change one:
//!
//! ```text
//! struct<(f32, array<N x f32>)>                      no number depends on N
//! struct<(array<N x f32, stride=4> [0], f32 [32])>   the input's numbers are kept
//! struct<(array<N x f32>, f32)>                      refused, for the offset of the f32
//! array<2 x array<N x f32>>                          refused, for the outer stride
//! ```

use crate::Error;
use crate::blocks::DefaultLengths;
use crate::spirv::{Definitions, Struct, Type};

/// A laid-out type with its placeholders.
pub struct Restored {
    pub ty: Type,
    /// Whether its size depends on a specialized length.
    is_size_specialized: bool,
}

/// Returns `new` with the lengths of `old`, which it was made from. `new` is closed: it spells out
/// its named structs. `old` is open: they are references into `definitions`.
pub fn restore(
    new: &Type,
    old: &Type,
    definitions: &Definitions,
    defaults: &DefaultLengths,
) -> Result<Restored, Error> {
    let restore_part = |new, old| restore(new, old, definitions, defaults);
    let (ty, is_size_specialized) = match (new, definitions.resolve(old)) {
        (Type::Pointer(new, class), Type::Pointer(old, _)) => {
            (restore_part(new, old)?.ty.pointer(*class), false)
        }
        (
            Type::Array { element, stride, .. },
            Type::Array { element: old_element, length, stride: old_stride },
        ) => {
            let element = restore_part(element, old_element)?;
            if element.is_size_specialized && ![0, *old_stride].contains(stride) {
                return Err(would_freeze("an array's stride"));
            }
            let is_size_specialized = element.is_size_specialized || defaults.is_specialized(old);
            (element.ty.array(*length, *stride), is_size_specialized)
        }
        (Type::Struct(new), Type::Struct(old)) => {
            let (mut body, mut follows_specialized) = (Struct::clone(new), false);
            for (index, (member, old)) in body.members.iter_mut().zip(&old.members).enumerate() {
                if follows_specialized && ![None, old.offset].contains(&member.offset) {
                    return Err(would_freeze(&format!("the offset of member {index} of a struct")));
                }
                let part = restore(&member.ty, &old.ty, definitions, defaults)?;
                follows_specialized |= part.is_size_specialized;
                member.ty = part.ty;
            }
            (body.into(), follows_specialized)
        }
        _ => (new.clone(), false),
    };
    Ok(Restored { ty, is_size_specialized })
}

fn would_freeze(number: &str) -> Error {
    unsupported!(
        "{number} would depend on a specialized length; give the offsets and strides, or {}",
        DefaultLengths::REMEDY
    )
}
