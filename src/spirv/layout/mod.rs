//! Gives the types in buffers their offsets and strides.
//!
//! The application and the device must agree on where each byte of a buffer is, so SPIR-V requires
//! every such type to state its layout. Vulkan restricts the choice ("Offset and Stride
//! Assignment"), with different [`Rules`] for different buffers:
//!
//! ```text
//!          struct<(f32,     array<2 x vector<3xf16>>,                 f16)>
//! std140   struct<(f32 [0], array<2 x vector<3xf16>, stride=16> [16], f16 [48])>
//! std430   struct<(f32 [0], array<2 x vector<3xf16>, stride=8>  [8],  f16 [24])>
//! scalar   struct<(f32 [0], array<2 x vector<3xf16>, stride=6>  [4],  f16 [16])>
//! ```
//!
//! [`Layout::of`] does the arithmetic for one type. [`Buffer`] chooses the rules for a variable,
//! and finds its block. [`Decorator`] applies both to all the types of a module, through pointers.
//! The layout passes and `spirvane layout` use these. *Upstream* here means MLIR's own layout pass,
//! which the drop-in pass must match.

mod buffer;
mod calculator;
mod decorate;
mod error;
mod form;
mod rules;
mod straddle;
#[cfg(test)]
mod tests;
mod tree;

pub use self::buffer::{Buffer, Wrapping};
pub use self::calculator::fit;
pub use self::decorate::Decorator;
pub use self::error::LayoutError;
pub use self::rules::{RuleChoice, Rules};
pub use self::tree::{Layout, Parts};
