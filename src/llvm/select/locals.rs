//! The values and variables of the function that is being selected.
//!
//! SPIR-V wants every `OpVariable` of a function at the start of its first block, while an
//! `alloca` or a temporary may turn up anywhere. So variables are collected here, apart from the
//! code, until the function ends.

use khronos::StorageClass;
use rustc_hash::FxHashMap;

use crate::llvm::Result;
use crate::llvm::ir::Value;
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Section};

/// What is known within one function. It is reset when the function ends.
#[derive(Default)]
pub struct Locals<'m> {
    /// What each parameter and instruction has become.
    pub values: FxHashMap<Value<'m>, Typed>,
    /// The variable of each `alloca`, before any cast.
    pub allocated: FxHashMap<Value<'m>, Typed>,
    /// For each bool that was computed as a word of 0 or 1, that word, which a `zext` can reuse.
    pub words_of_bools: FxHashMap<Id, Typed>,
    variables: Section,
    /// The function's copies of constant globals in private memory, in the order of first use.
    tables: Vec<Section>,
}

impl Locals<'_> {
    /// Declares a variable of the function.
    pub fn variable(
        &mut self,
        out: &mut TypedBuilder,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        let (variable, code) = out.variable(StorageClass::Function, content, initializer)?;
        self.variables.0.extend(code.0);
        Ok(variable)
    }

    /// Declares the variable that holds the function's copy of a constant in private memory.
    pub fn table(
        &mut self,
        out: &mut TypedBuilder,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        let (variable, code) = out.variable(StorageClass::Function, content, initializer)?;
        self.tables.push(code);
        Ok(variable)
    }

    /// Ends the function, and returns the instructions that declare its variables.
    pub fn finish(&mut self) -> Section {
        let Self { variables, tables, .. } = std::mem::take(self);
        // Khronos's translator puts each new copy at the very start, so the last comes first.
        Section(tables.into_iter().rev().chain([variables]).flat_map(|it| it.0).collect())
    }
}
