//! Arithmetic that Vulkan lacks or defines too loosely, emitted as SPIR-V through the module
//! builder.
//!
//! MLIR and LLVM define floats as IEEE 754 and C do. Vulkan promises much less ("Precision and
//! Operation of SPIR-V Instructions"): a driver may regroup a sum, `Sin` may be off by 2⁻¹¹, `Pow`
//! takes no negative base, and a double has no sine at all. So each function is built here from the
//! instructions that devices do get right. The device's own is used only where it is good enough,
//! or where a fast-math flag allows it:
//!
//! ```text
//! math.sin %x : f32                  OpFunctionCall %float %spirvane_sin_32 %x
//! math.sin %x fastmath<afn> : f32    OpExtInst %float %glsl Sin %x
//! ```
//!
//! - [`library`] lists the functions, and chooses each one's form. `compile` and `llc` both ask it.
//! - [`formula`] lets the algorithms be written as arithmetic, [`control`] gives them branches,
//!   loops and functions, [`bits`] takes floats apart, and [`pair`] doubles their precision.
//! - Each other file is one family of functions. Most use range reduction to a short interval
//!   around zero, and there evaluate a polynomial from [`coefficients`].
//!
//! One algorithm serves f32 and f64, and f16 is computed in f32. None needs a capability that its
//! operands' types do not, because a float's bits are always handled as 32-bit words. Errors are
//! given in units in the last place (ulp). They are the bounds in `docs/math.md`, which
//! `test/compile/accuracy.py` measures.

mod angle;
mod arithmetic;
mod bits;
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
