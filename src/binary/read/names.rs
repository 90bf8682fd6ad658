//! Chooses the names of symbols and of structs.
//!
//! A binary needs no names, and those that it has are only for debugging: they may be missing,
//! repeated, or any string at all. MLIR refers to a symbol by its name, and takes two structs of
//! one name to be the same. So a debug name is used where there is one, and changed as little as it
//! takes to be unique:
//!
//! ```text
//! OpName %7 "data"   =>   @data
//! OpName %9 "data"   =>   @data_9
//! %12 has no name    =>   @spirv_var_12
//! ```

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{ReadResult, not_in_dialect};
use super::index::Index;
use crate::mlir::{Attribute, Context};
use crate::spirv::words::{Id, Instruction, Opcode, Operands};

/// The two attributes that spell the name of a symbol.
#[derive(Clone, Copy)]
pub struct SymbolName<'c> {
    /// The string that its definition has.
    pub name: Attribute<'c>,
    /// The symbol reference that its users have.
    pub reference: Attribute<'c>,
}

/// The names of a module's symbols.
pub struct SymbolNames<'r, 'c> {
    context: &'r Context<'c>,
    index: &'r Index<'r>,
    /// The name of each entry point. The dialect takes it from the function, which must therefore
    /// have this name, whatever its debug name is.
    entry_points: FxHashMap<Id, String>,
    symbols: FxHashMap<Id, SymbolName<'c>>,
    taken: FxHashSet<String>,
}

impl<'r, 'c> SymbolNames<'r, 'c> {
    /// Reserves the names of the entry points. It fails if a name is empty, two functions share a
    /// name, or one function has two.
    pub fn new(context: &'r Context<'c>, index: &'r Index<'r>) -> ReadResult<Self> {
        let (mut entry_points, mut taken) = (FxHashMap::default(), FxHashSet::default());
        for &instruction in &index.entry_points {
            let (function, name, _) = entry_point(instruction)?;
            let is_consistent = match entry_points.insert(function, name.clone()) {
                Some(other) => other == name,
                None => !name.is_empty() && taken.insert(name.clone()),
            };
            if !is_consistent {
                return Err(not_in_dialect(
                    instruction,
                    format_args!(
                        "MLIR's spirv dialect has no entry point name apart from its function's, so {name:?} \
                     must be the one name of one function"
                    ),
                ));
            }
        }
        Ok(Self { context, index, entry_points, symbols: FxHashMap::default(), taken })
    }

    pub fn is_entry_point(&self, function: Id) -> bool {
        self.entry_points.contains_key(&function)
    }

    /// Returns the name of the symbol for `id`. If it has no debug name, one is made from `kind`.
    pub fn of(&mut self, id: Id, kind: &str) -> SymbolName<'c> {
        if let Some(&known) = self.symbols.get(&id) {
            return known;
        }
        let name = self.entry_points.get(&id).cloned().unwrap_or_else(|| {
            let wanted = debug_name(self.index, id).unwrap_or_else(|| format!("spirv_{kind}_{id}"));
            unique(wanted, id, &mut self.taken)
        });
        let name = self.spell(&name);
        *self.symbols.entry(id).or_insert(name)
    }

    /// Returns an unused name like `wanted`, for a symbol that stands for no id.
    pub fn fresh(&mut self, wanted: &str) -> SymbolName<'c> {
        let name = unique(wanted.into(), self.taken.len() as u32, &mut self.taken);
        self.spell(&name)
    }

    fn spell(&self, name: &str) -> SymbolName<'c> {
        SymbolName { name: self.context.string(name), reference: self.context.symbol_ref(name) }
    }
}

/// The names of a module's structs.
pub struct StructNames {
    /// A number to append to every name, because the context has other structs under the plain
    /// ones.
    suffix: Option<u32>,
    taken: FxHashSet<String>,
}

impl StructNames {
    pub fn new(suffix: Option<u32>) -> Self {
        Self { suffix, taken: FxHashSet::default() }
    }

    /// Chooses the name of the struct `id`, which MLIR prints bare and so must be an identifier.
    /// A struct with no debug name gets one only if it may be in a cycle, where it needs one.
    pub fn choose(&mut self, index: &Index, id: Id) -> Option<Rc<str>> {
        let invented =
            || index.forward_pointees.contains(&id).then(|| format!("spirv_struct_{id}"));
        let wanted = debug_name(index, id).or_else(invented)?;
        let mut name =
            wanted.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c), "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            name.insert(0, '_');
        }
        name.extend(self.suffix.map(|suffix| format!("_{suffix:08x}")));
        Some(unique(name, id, &mut self.taken).into())
    }
}

fn debug_name(index: &Index, id: Id) -> Option<String> {
    index.names.get(&id).filter(|name| !name.is_empty()).cloned()
}

/// Appends `suffix` to `name` until it is not in `taken`, and adds it there.
fn unique(mut name: String, suffix: u32, taken: &mut FxHashSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name = format!("{name}_{suffix}");
    }
    name
}

/// Returns the function, the name and the interface of an entry point.
pub fn entry_point(instruction: Instruction<'_>) -> ReadResult<(Id, String, Operands<'_>)> {
    let mut operands = instruction.operands();
    if instruction.opcode() == Opcode::EntryPoint {
        operands.word()?;
    }
    Ok((operands.word()?, operands.string()?, operands))
}
