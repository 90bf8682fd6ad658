//! Control flow. This module turns a function's blocks and merge instructions into nested regions,
//! for the reader that makes MLIR from a binary. Its `structure` module serves the writers, and
//! gives merge instructions to a graph that has none.
//!
//! In SPIR-V a block may leave several constructs at once, by `break` or `continue`, and a value
//! may be used outside the construct that defines it ("Structured Control Flow"). An MLIR *region*
//! allows neither: it is left only through its merge, and its values leave only as results. So
//!
//! - an early exit sets a flag and goes to its region's merge, after which a branch on the flag
//!   goes on to the real target ([`exits`]);
//! - a value that is used outside becomes a result of each region around it ([`escapes`]).
//!
//! ```text
//! loop {                       loop {
//!   if c { break }               flag = selection { if c { merge(true) }  merge(false) }
//!   body                         if flag { break }
//! }                              body
//!                              }
//! ```
//!
//! [`plan`] works on ids alone, and the caller then makes the ops. A result keeps the id of the
//! value that it carries, so the caller rebinds that id and no use needs renaming.

mod dominators;
mod escapes;
mod exits;
mod graph;
mod regions;
#[cfg(feature = "passes")]
pub mod structure;

#[cfg(feature = "passes")]
pub use self::dominators::{Dominators, postorder};
use self::graph::Budget;
pub use self::graph::{
    Argument, Arguments, Block, Definition, Edge, Exit, FLAG_TYPE, Fault, MAX_ADDED_ARGUMENTS,
    MAX_NESTING, Merge, Region, Step, Target, Typed, Values,
};
use super::words::Id;

/// Returns the regions of a function. The first is its body, and each comes before those inside it.
/// New values get the ids after `last_id`, which is advanced.
pub fn plan(
    blocks: &mut [Block],
    values: &impl Values,
    last_id: &mut Id,
) -> Result<Vec<Region>, Fault> {
    let mut budget = Budget(MAX_ADDED_ARGUMENTS);
    let (mut regions, places) = regions::find(blocks, values, last_id, &mut budget)?;
    escapes::route(&mut regions, &places, values, &mut budget)?;
    Ok(regions)
}
