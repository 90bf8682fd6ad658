//! What Vulkan lacks or defines otherwise, as functions on the module builder.
//!
//! MLIR and LLVM define floats as IEEE 754 and C do. Vulkan promises much less: a driver may regroup
//! a sum, `Sin` may be off by 2⁻¹¹, `Pow` takes no negative base, and a double has no sine at all.
//! So each function is built here from the instructions that devices do get right, and the
//! device's own is used only where it is good enough, or where a fast-math flag allows it.
//!
//! - [`library`] lists the functions, and chooses each one's form. `compile` and `llc` both ask it.
//! - [`formula`] lets the algorithms be written as arithmetic, [`control`] gives them branches,
//!   loops and functions, [`format`] takes floats apart, and [`pair`] doubles their precision.
//! - Each other file is one family of functions. Most reduce the argument to a short interval
//!   around zero, and there take a polynomial from [`coefficients`].
//!
//! One algorithm serves f32 and f64, and f16 is computed in f32. None needs a capability that its
//! operands' types do not: a float's bits are always handled as 32-bit words.

mod angle;
mod arithmetic;
mod coefficients;
mod control;
pub mod convert;
mod division;
mod erf;
mod exponential;
mod flags;
mod fma;
mod format;
mod formula;
pub mod glsl;
mod identities;
pub mod integer;
pub mod library;
mod logarithm;
mod order;
mod pair;
mod power;
mod rounding;
pub mod scaling;
mod trigonometry;

pub use arithmetic::arithmetic;
pub use flags::Flags;
pub use library::Function;
pub use order::compare;
