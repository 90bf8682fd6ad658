//! The analyses behind the kernel optimiser. They work on plain numbers, so they are tested without
//! MLIR, and `kernel/optimize` translates between them and ops.
//!
//! Their main purpose is to turn accesses of single elements into wide ones. That needs proof that
//! the accesses are adjacent, that the first is aligned, and that nothing between them interferes:
//!
//! ```text
//! load a[4t]   load a[4t + 1]   load a[4t + 2]   load a[4t + 3]      one load of 16 bytes
//! ```
//!
//! - [`Fact`] is what is known of one integer: its range, and its low bits, which give alignment.
//! - [`Sum`] tells how far apart two indices are, and [`Place`] whether two accesses may overlap.
//! - [`stores_read_by_loads`] finds the loads that are redundant, and [`merge`] chooses which of
//!   the remaining accesses become one.
//! - [`order`] finds which buffers are written, and where the order of accesses matters.

mod forward;
mod integer;
pub mod merge;
pub mod order;
mod place;
mod sum;
#[cfg(test)]
mod tests;

pub use self::forward::stores_read_by_loads;
pub use self::integer::{Comparison, Fact, Operation};
pub use self::place::{MAX_ACCESS_BYTES, Place};
pub use self::sum::Sum;
