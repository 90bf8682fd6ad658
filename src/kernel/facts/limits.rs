use crate::mlir::{Type, TypeExt, TypeLike};

pub const INDEX_BITS: u32 = 32;

/// How many ops back to look.
pub const MAX_DEPTH: usize = 64;

/// None unless it is an index, or an integer of up to 64 bits.
pub fn width_of(ty: Type) -> Option<u32> {
    match ty.is_integer() {
        true => ty.bit_width().filter(|bits| (1..=64).contains(bits)),
        false => ty.is_index().then_some(INDEX_BITS),
    }
}

pub const MAX_SUBGROUP_SIZE: u32 = 128;
