//! What an entry point reaches.

use std::collections::BTreeSet;

use khronos::{ExecutionModel, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::Result;
use crate::llvm::ir::Function;
use crate::spirv::Version;
use crate::spirv::module::{Emitter, Typed};
use crate::spirv::words::{Id, Opcode, Section, string_words};

/// What an entry point must know of each function that it reaches.
pub struct Summary<'m> {
    pub function: Function<'m>,
    pub id: Id,
    pub callees: Vec<Function<'m>>,
    pub variables: Vec<Typed>,
    /// Its instructions.
    pub code: Section,
}

impl Summary<'_> {
    /// The module's version must be final, as it decides what is listed.
    pub fn declare_entry_point(
        &self,
        out: &mut Emitter,
        model: ExecutionModel,
        reached: &[&Self],
    ) -> Result {
        let is_listed = |class| {
            out.version >= Version(4) || matches!(class, StorageClass::Input | StorageClass::Output)
        };
        let variables = reached.iter().flat_map(|it| &it.variables);
        let listed =
            variables.filter(|it| out.pointer(it.ty).is_ok_and(|(class, _)| is_listed(class)));
        let interface = Vec::from_iter(BTreeSet::from_iter(listed.map(|it| it.id)));
        let name = string_words(self.function.value().name())?;
        let operands = [&[model as u32, self.id], &name[..], &interface];
        Ok(out.module.entry_points.push_parts(Opcode::EntryPoint as u16, &operands)?)
    }
}

pub struct CallGraph<'s, 'm>(FxHashMap<Function<'m>, &'s Summary<'m>>);

impl<'s, 'm> CallGraph<'s, 'm> {
    pub fn of(functions: &'s [Summary<'m>]) -> Self {
        Self(functions.iter().map(|it| (it.function, it)).collect())
    }

    /// It is the first of them.
    pub fn reached_from(&self, entry: &'s Summary<'m>) -> Vec<&'s Summary<'m>> {
        let (mut reached, mut seen, mut next) = (vec![entry], FxHashSet::default(), 0);
        while let Some(&caller) = reached.get(next) {
            let callees = caller.callees.iter().filter(|&&callee| seen.insert(callee));
            reached.extend(callees.filter_map(|callee| self.0.get(callee)));
            next += 1;
        }
        reached
    }
}
