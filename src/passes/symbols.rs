//! Chooses names for new symbols.
//!
//! The kernel compiler adds functions and variables to modules that the user wrote, so a new name
//! must not collide with one that is there. The names are collected once, which keeps the cost of
//! each new one constant.

use rustc_hash::FxHashSet;

use crate::mlir::Op;

/// The symbol names that are in use.
pub struct Symbols {
    taken: FxHashSet<String>,
    /// The last suffix tried. All stems share it, so no suffix is tried twice.
    suffix: usize,
}

impl Symbols {
    /// Collects the names of the symbols that are directly inside `modules`.
    pub fn of(modules: &[Op]) -> Self {
        let names =
            modules.iter().flat_map(|module| module.children()).filter_map(|op| op.symbol_name());
        Self { taken: names.map(String::from).collect(), suffix: 0 }
    }

    /// Reserves and returns `stem` if it is free, or else `stem` with a numeric suffix.
    pub fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while !self.taken.insert(name.clone()) {
            self.suffix += 1;
            name = format!("{stem}_{}", self.suffix);
        }
        name
    }
}
