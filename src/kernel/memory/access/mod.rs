//! Loads, stores and atomics of one element of a memref.
//!
//! An access goes through three steps. [`memrefs`] turns the indices into an [`Address`], which is
//! an element's position in a view. [`elements`] finds the cells that hold the element, and
//! converts between their bits and its lanes. [`cells`] emits the instruction for each cell, in
//! whichever variable the view turns out to be in. For a target without 8-bit storage:
//!
//! ```text
//! %x = memref.load %m[%i] : memref<?xi8>
//!
//! %word = spirv.Load (spirv.AccessChain @m[0, %i >> 2])
//! %x = spirv.BitFieldUExtract %word, %i % 4 * 8, 8
//! ```
//!
//! The ops of `memref`, `vector` and `gpu` all reach memory this way.

mod address;
mod alignment;
mod atomic;
mod cells;
mod check;
mod divergent;
mod elements;
mod memrefs;
mod unaligned;

pub use self::address::{Address, locate};
pub use self::alignment::{ASSUMED, aligned_view, assume_alignment};
pub use self::atomic::{GenericAtomic, lower_atomic};
pub use self::cells::{alignment_attributes, dispatch_on_variable};
pub use self::elements::{load_element, store_element};
pub use self::memrefs::Memrefs;
