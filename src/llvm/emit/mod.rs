//! Makes typed SPIR-V, and notes the capabilities and version that it needs. Nothing here knows LLVM.

mod constants;
mod instructions;
mod requirements;
mod types;

use std::collections::BTreeSet;
use std::rc::Rc;

use khronos::{Capability, Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Result;
use super::extensions::Extensions;
use crate::spirv::Version;
use crate::spirv::assembly::InlineTypes;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, Section, string_words};

/// A value, with its type.
#[derive(Clone, Copy, PartialEq)]
pub struct Typed {
    pub id: Id,
    pub ty: Id,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Id, u32),
    Array(Id, u64),
    Struct(Rc<[Id]>),
    Pointer(StorageClass, Id),
    /// Any other type: its instruction, and that instruction's operands.
    Other(Opcode, Rc<[u32]>),
}

/// Whose habits the module has.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Those of Khronos's translator. The version is the least that will do.
    Translator,
    /// Those of `llc`, for OpenCL.
    Kernel,
    /// Those of `llc`, within what Vulkan allows.
    Shader,
}

pub struct Emitter {
    pub module: ModuleBuilder,
    pub dialect: Dialect,
    /// Those that may be used where there is a way without.
    pub permitted: Extensions,
    extensions: BTreeSet<&'static str>,
    pub inline_types: InlineTypes,
    /// By their `SpecId`s and types.
    specialized: FxHashMap<(u32, Id), Typed>,
    /// The instructions of the function that is being made.
    pub code: Section,
    /// While it is set, each op is made as a specialization constant.
    pub is_outside_functions: bool,
    last_library_call: Id,
    /// The module's variables that the function, or the initializer, has used so far.
    pub used_variables: Vec<Typed>,
    /// All of the module's.
    pub variables: FxHashSet<Id>,
    /// In the order that they were first needed.
    capabilities: Vec<Capability>,
    pub version: Version,
    max_version: Version,
    pub pointer_bits: u32,
    types: FxHashMap<Kind, Id>,
    kinds: FxHashMap<Id, Kind>,
    /// The bits of each scalar constant.
    numbers: FxHashMap<Id, u64>,
    opcodes: FxHashSet<Opcode>,
}

impl Emitter {
    pub fn new(dialect: Dialect, max_version: Version, pointer_bits: u32) -> Self {
        Self {
            module: ModuleBuilder::default(),
            dialect,
            permitted: Extensions::default(),
            extensions: BTreeSet::new(),
            inline_types: InlineTypes::default(),
            specialized: FxHashMap::default(),
            code: Section::default(),
            is_outside_functions: false,
            last_library_call: 0,
            used_variables: Vec::new(),
            variables: FxHashSet::default(),
            capabilities: Vec::new(),
            version: if dialect == Dialect::Translator { Version(0) } else { max_version },
            max_version,
            pointer_bits,
            types: FxHashMap::default(),
            kinds: FxHashMap::default(),
            numbers: FxHashMap::default(),
            opcodes: FxHashSet::default(),
        }
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        if self.dialect == Dialect::Translator {
            self.capabilities.sort();
        }
        for &capability in &self.capabilities {
            self.module.capabilities.push(Opcode::Capability, &[capability as u32])?;
        }
        for name in &self.extensions {
            self.module.extensions.push(Opcode::Extension, &string_words(name.as_bytes())?)?;
        }
        Ok(self.module.finish(self.version))
    }

    pub fn global(
        &mut self,
        class: StorageClass,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        let (ty, id) = (self.ty(Kind::Pointer(class, content))?, self.module.new_id());
        let operands = [&[ty, id, class as u32], &ids(initializer.as_slice())[..]];
        self.module.globals.push_parts(Opcode::Variable as u16, &operands)?;
        self.variables.insert(id);
        Ok(Typed { id, ty })
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, arguments: &[u32]) -> Result {
        Ok(self.module.decorate(id, decoration as u32, arguments)?)
    }
}

pub fn ids(values: &[Typed]) -> SmallVec<[Id; 8]> {
    values.iter().map(|value| value.id).collect()
}
