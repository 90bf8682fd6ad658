//! The sizes that the analysis of integers relies on: how wide an integer is, how large a subgroup
//! can be, and how far a query looks.
//!
//! The expander and the optimiser use the same numbers, so that they agree with the analysis.

use crate::mlir::{Type, TypeExt, TypeLike};

/// The width of an `index` in a kernel.
pub const INDEX_BITS: u32 = 32;

/// How many ops a query follows backwards, which bounds its time and its stack.
pub const MAX_DEPTH: usize = 64;

/// Returns the width of an `index`, or of an integer of up to 64 bits. Other types have no facts.
pub fn width_of(ty: Type) -> Option<u32> {
    match ty.is_integer() {
        true => ty.bit_width().filter(|bits| (1..=64).contains(bits)),
        false => ty.is_index().then_some(INDEX_BITS),
    }
}

/// The most invocations that a subgroup can have in Vulkan.
pub const MAX_SUBGROUP_SIZE: u32 = 128;
