//! Names that no symbol of a module has.

use rustc_hash::FxHashSet;

use crate::mlir::Op;

pub struct Symbols {
    taken: FxHashSet<String>,
    suffix: usize,
}

impl Symbols {
    pub fn of(modules: &[Op]) -> Self {
        let names = modules
            .iter()
            .flat_map(|module| module.children())
            .filter_map(|op| op.string("sym_name"));
        Self { taken: names.map(String::from).collect(), suffix: 0 }
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while !self.taken.insert(name.clone()) {
            self.suffix += 1;
            name = format!("{stem}_{}", self.suffix);
        }
        name
    }
}
