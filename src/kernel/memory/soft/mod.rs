//! Wide integers and float conversions in software, on the 32-bit words that every device has.
//!
//! The same emulation is needed as code for the device and as a constant folder. So each routine is
//! written once, as plain arithmetic on [`Word`]s. An operator returns its answer at once if its
//! operands are known, and otherwise asks a [`Sink`] for an instruction:
//!
//! ```text
//! (x >> 4) & 15      x known to be 0x1234:  3
//!                    x computed:            ShiftRightLogical, then BitwiseAnd
//! ```
//!
//! The routines therefore need no MLIR, and the tests compare them with Rust's own numbers.

mod convert;
mod format;
mod loops;
#[cfg(test)]
mod tests;
mod wide;
mod word;

pub use self::convert::{Rounding, convert, from_integer, to_integer};
pub use self::format::Format;
pub use self::wide::Wide;
pub use self::word::{Bit, Sink, Term, Word};
