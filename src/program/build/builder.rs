//! Collects the parts of a [`Program`] as kernels are compiled and host code is translated.
//!
//! Parts refer to each other by number, so each method returns the number or the range of what it
//! has added.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::mlir::{Location, Printed, place_in_source};
use crate::program::code::{Function, Shaped};
use crate::program::{Global, Kernel, Program};

/// A program that is not yet complete.
#[derive(Default)]
pub struct ProgramBuilder {
    program: Program,
    /// The number of each location, by its address. MLIR has one copy of each.
    locations: FxHashMap<usize, usize>,
}

impl ProgramBuilder {
    /// Returns the number of a location, which is added if it is new.
    pub fn location(&mut self, location: Location) -> usize {
        *self.locations.entry(location.address()).or_insert_with(|| {
            self.program.locations.push(place_in_source(&location.text()));
            self.program.locations.len() - 1
        })
    }

    /// Adds a compiled kernel that is first launched at `location`.
    pub fn add_kernel(&mut self, binary: &[u8], reflection: String, location: Location) -> usize {
        let (binary, location) = (self.add_data(binary), self.location(location));
        self.program.kernels.push(Kernel { binary, reflection, location });
        self.program.kernels.len() - 1
    }

    /// Adds a global that is filled by repeating `value`.
    pub fn add_global(&mut self, ty: Shaped, value: &[u8]) -> usize {
        let value = self.add_data(value);
        self.program.globals.push(Global { ty, value });
        self.program.globals.len() - 1
    }

    /// Adds the next function. Functions must be added in the order of the numbers that calls
    /// already use for them.
    pub fn add_function(&mut self, function: Function) {
        self.program.functions.push(function);
    }

    pub fn finish(self) -> Program {
        self.program
    }

    fn add_data(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.program.data.len();
        self.program.data.extend(bytes);
        start..self.program.data.len()
    }
}
