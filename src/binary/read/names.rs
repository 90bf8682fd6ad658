//! Debug names may be missing, repeated or anything at all. A symbol's name, and a struct's, must be unique.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::{Read, Reader};
use crate::mlir::Attribute;
use crate::spirv::words::{Id, Instruction, Opcode, Operands};

pub struct Names<'c> {
    /// The dialect names an entry point by its function, so these come before debug names.
    pub entry_points: FxHashMap<Id, String>,
    symbols: FxHashMap<Id, (Attribute<'c>, Attribute<'c>)>,
    taken_symbols: FxHashSet<String>,
    taken_structs: FxHashSet<String>,
}

/// An entry point's function and name, and its interface.
pub fn entry_point(instruction: Instruction<'_>) -> Read<(Id, String, Operands<'_>)> {
    let mut operands = instruction.operands();
    if instruction.opcode() == Opcode::EntryPoint {
        operands.word()?;
    }
    Ok((operands.word()?, operands.string()?, operands))
}

fn unique(mut name: String, suffix: u32, taken: &mut FxHashSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name = format!("{name}_{suffix}");
    }
    name
}

impl Names<'_> {
    pub fn new(index: &Index) -> Read<Self> {
        let (mut entry_points, mut taken_symbols) = (FxHashMap::default(), FxHashSet::default());
        for &instruction in &index.entry_points {
            let (function, name, _) = entry_point(instruction)?;
            let is_consistent = match entry_points.insert(function, name.clone()) {
                Some(other) => other == name,
                None => !name.is_empty() && taken_symbols.insert(name.clone()),
            };
            if !is_consistent {
                return Err(instruction.fail(format_args!(
                    "MLIR's spirv dialect has no entry point name apart from its function's, so {name:?} \
                     must be the one name of one function"
                )));
            }
        }
        Ok(Self {
            entry_points,
            symbols: FxHashMap::default(),
            taken_symbols,
            taken_structs: FxHashSet::default(),
        })
    }
}

impl<'c> Reader<'_, 'c> {
    fn debug_name(&self, id: Id) -> Option<&String> {
        self.index.names.get(&id).filter(|name| !name.is_empty())
    }

    /// A symbol's name, and a reference to it. `kind` goes in the name of one that has none.
    pub(super) fn symbol(&mut self, id: Id, kind: &str) -> (Attribute<'c>, Attribute<'c>) {
        if let Some(&known) = self.names.symbols.get(&id) {
            return known;
        }
        let name = self.names.entry_points.get(&id).cloned().unwrap_or_else(|| {
            let wanted =
                self.debug_name(id).cloned().unwrap_or_else(|| format!("spirv_{kind}_{id}"));
            unique(wanted, id, &mut self.names.taken_symbols)
        });
        let both = (self.context.string(&name), self.context.symbol_ref(&name));
        *self.names.symbols.entry(id).or_insert(both)
    }

    /// As [`Self::symbol`], for one that stands for no id.
    pub(super) fn new_symbol(&mut self, wanted: &str) -> (Attribute<'c>, Attribute<'c>) {
        let taken = &mut self.names.taken_symbols;
        let name = unique(wanted.into(), taken.len() as u32, taken);
        (self.context.string(&name), self.context.symbol_ref(&name))
    }

    /// It is written bare, so must be an identifier. A struct that may be in a cycle needs one.
    pub(super) fn struct_name(&mut self, id: Id) -> Option<Rc<str>> {
        let invented =
            || self.index.forward_pointees.contains(&id).then(|| format!("spirv_struct_{id}"));
        let wanted = self.debug_name(id).cloned().or_else(invented)?;
        let mut name =
            wanted.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c), "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            name.insert(0, '_');
        }
        name.extend(self.attempt.struct_suffix.map(|suffix| format!("_{suffix:08x}")));
        Some(unique(name, id, &mut self.names.taken_structs).into())
    }
}
