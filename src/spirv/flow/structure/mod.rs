//! Gives any reducible control-flow graph the selections and loops that a shader must have (SPIR-V
//! specification, "Structured Control Flow"). No block is duplicated.
//!
//! A block with one predecessor goes in the arm that leads to it. Any other *follows* the construct
//! of its immediate dominator. An edge to such a block leaves its arm by the merge, and is
//! *pending* until control reaches the block. If edges to other blocks pass that way too, the block
//! is *guarded*: its edges store its number in a variable, a selection tests for that, and the
//! block clears it.
//!
//! ```text
//! A: to B or C          A;  if a { B;  if b { next = C } } else { next = C }
//! B: to C or D          if next == C { next = 0;  C }
//! C: to D               D
//! ```
//!
//! Ordinary `if`, `while`, `break` and `continue` need no guard.
//!
//! [`nest`] finds the loops, [`builder`] orders and nests the blocks, and [`Constructs`] writes the
//! result. The kernel compiler uses this for `cf` ops, and `llc` for shaders.

mod builder;
mod constructs;
mod graph;
mod nest;
#[cfg(test)]
mod tests;

pub use self::builder::structure;
pub use self::constructs::{Constructs, Hints};
pub use self::graph::{Exit, Fault, Graph, MAX_DEPTH, Merge, Node, Structure};
