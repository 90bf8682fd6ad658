//! Builds a module of typed SPIR-V, for kernels and for LLVM IR alike. Nothing here knows either.
//!
//! A [`TypedBuilder`] makes types, constants and instructions, and keeps no account of what they need.
//! When the module is whole, [`needs`] reads that from its words, [`declare`] meets it from what
//! the target has, and [`finish`] writes the capabilities, extensions and entry points.

mod constants;
mod declare;
mod extensions;
mod finish;
mod instructions;
mod needs;
mod pointers;
mod supply;
mod types;

use std::collections::BTreeSet;
use std::rc::Rc;

use khronos::{BuiltIn, Capability, Decoration, FPEncoding, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::extensions::Extensions;
pub use self::finish::{EntryPoint, Finished, Unmet};
use self::needs::Needs;
use crate::Error;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, Section};
use crate::spirv::{Target, Version};

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The types that the source gave by opcode, with whether each operand is an id.
pub type InlineTypes = FxHashMap<(u16, Id), Vec<bool>>;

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
    /// A float that is not IEEE's, of so many bits.
    OtherFloat(u32, FPEncoding),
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

pub struct TypedBuilder {
    pub module: ModuleBuilder,
    pub dialect: Dialect,
    /// Those that may be used where there is a way without.
    pub permitted: Extensions,
    pub inline_types: InlineTypes,
    /// By their `SpecId`s and types.
    specialized: FxHashMap<(u32, Id), Typed>,
    /// The instructions of the function that is being made.
    pub code: Section,
    /// That function's variables, which must all come at the start of its first block.
    pub locals: Section,
    /// The label of the block that `code` ends in.
    pub label: Id,
    /// What a kernel may use. Without one, every capability may be used.
    pub target: Option<Rc<Target>>,
    /// While it is set, each op is made as a specialization constant.
    pub is_outside_functions: bool,
    last_library_call: Id,
    /// Those that the words do not show.
    stated_needs: Needs,
    pub version: Version,
    max_version: Version,
    pub pointer_bits: u32,
    types: FxHashMap<Kind, Id>,
    kinds: FxHashMap<Id, Kind>,
    /// Whether to use `SPV_KHR_untyped_pointers`. See [`pointers`].
    pub has_untyped_pointers: bool,
    /// The type that is declared for each that only keeps a pointee in mind.
    untyped: FxHashMap<Id, Id>,
    /// The bits of each scalar constant.
    numbers: FxHashMap<Id, u64>,
    /// Each number and splat, by its type and bits.
    number_ids: FxHashMap<(Id, u64), Id>,
    pub built_ins: FxHashMap<BuiltIn, Typed>,
    /// The functions that stand for what Vulkan lacks, by their names and their types.
    pub helpers: FxHashMap<(&'static str, Id), Id>,
    /// The float widths whose rounding the code relies on being to nearest even.
    pub rounded_widths: BTreeSet<u32>,
}

impl TypedBuilder {
    pub fn new(dialect: Dialect, max_version: Version, pointer_bits: u32) -> Self {
        Self {
            module: ModuleBuilder::default(),
            dialect,
            permitted: Extensions::default(),
            inline_types: InlineTypes::default(),
            specialized: FxHashMap::default(),
            code: Section::default(),
            locals: Section::default(),
            label: 0,
            target: None,
            is_outside_functions: false,
            last_library_call: 0,
            stated_needs: Needs::default(),
            version: if dialect == Dialect::Translator { Version(0) } else { max_version },
            max_version,
            pointer_bits,
            types: FxHashMap::default(),
            kinds: FxHashMap::default(),
            has_untyped_pointers: false,
            untyped: FxHashMap::default(),
            numbers: FxHashMap::default(),
            number_ids: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            helpers: FxHashMap::default(),
            rounded_widths: BTreeSet::new(),
        }
    }

    /// For a Vulkan module that may use only what `target` has.
    pub fn for_target(target: Rc<Target>) -> Self {
        let emitter = Self::new(Dialect::Shader, target.version, 32);
        Self { target: Some(target), ..emitter }
    }

    /// Whether code may use the capability.
    pub fn has(&self, capability: Capability) -> bool {
        self.target.as_ref().is_none_or(|target| target.has(capability))
    }

    /// Whether code may use the extension where there is a way without.
    pub fn permits(&self, extension: &str) -> bool {
        match &self.target {
            Some(target) => extension.parse().is_ok_and(|it| target.has_extension(it)),
            None => self.max_version.has_extension(extension) || self.permitted.permits(extension),
        }
    }

    /// Raises the version to 1.`minor`, if that is allowed.
    pub fn may_use(&mut self, minor: u8) -> bool {
        let is_allowed = Version(minor) <= self.max_version;
        if is_allowed {
            self.version = self.version.max(Version(minor));
        }
        is_allowed
    }

    /// For a need that the module's words do not show.
    pub fn need(&mut self, capability: Capability) {
        self.stated_needs.add(capability.into(), self.module.peek_id());
    }

    /// For an extension that the module's words do not show.
    pub fn need_extension(&mut self, name: &'static str) {
        self.stated_needs.add(needs::Need::Extension(vec![name]), self.module.peek_id());
    }

    /// The value of an input variable that has this built-in, which is declared at its first use.
    pub fn built_in(&mut self, which: BuiltIn, ty: Id) -> Result<Typed> {
        if !self.built_ins.contains_key(&which) {
            let variable = self.global(StorageClass::Input, ty, None)?;
            self.decorate(variable.id, Decoration::BuiltIn, &[which as u32])?;
            self.built_ins.insert(which, variable);
        }
        self.load(self.built_ins[&which])
    }

    /// Starts a block of the function that is being made.
    pub fn start_block(&mut self, label: Id) -> Result {
        self.label = label;
        Ok(self.code.push(Opcode::Label, &[label])?)
    }

    /// A new variable of the function that is being made.
    pub fn local(&mut self, content: Id) -> Result<Typed> {
        let class = StorageClass::Function;
        let (ty, id) = (self.ty(Kind::Pointer(class, content))?, self.module.new_id());
        self.locals.push(Opcode::Variable, &[ty, id, class as u32])?;
        Ok(Typed { id, ty })
    }

    pub fn global(
        &mut self,
        class: StorageClass,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        let (variable, code) = self.variable(class, content, initializer)?;
        self.module.globals.0.extend(code.0);
        Ok(variable)
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, arguments: &[u32]) -> Result {
        Ok(self.module.decorate(id, decoration as u32, arguments)?)
    }
}

pub fn ids(values: &[Typed]) -> SmallVec<[Id; 8]> {
    values.iter().map(|value| value.id).collect()
}
