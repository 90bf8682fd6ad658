//! The analyses behind the optimisations, on numbers alone.
//!
//! - [`Fact`] is what is known of one integer: its range and its low bits.
//! - [`Sum`] tells how far apart two indices are, and [`Place`] whether two accesses may overlap.
//! - [`merge`] chooses which accesses become one, once [`stores_read_by_loads`] has spared some loads.
//! - [`order`] finds which buffers are written, and where their order matters.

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
pub use self::place::{Place, WIDEST};
pub use self::sum::Sum;
