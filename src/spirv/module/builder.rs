//! The state of a module that is being built, and what its code is allowed to use.
//!
//! A front end makes one [`TypedBuilder`] for a module. It asks here whether a capability, an
//! extension or a version is available before it chooses an instruction. The methods that emit are
//! in the sibling files.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::rc::Rc;

use khronos::{BuiltIn, Capability, Decoration};
use rustc_hash::FxHashMap;

use super::extensions::Extensions;
use super::needs::{Need, Needs};
use super::tables::{ConstantTable, TypeTable};
use super::value::{Convention, Result, Typed};
use crate::spirv::words::{Id, ModuleBuilder, Opcode, Section};
use crate::spirv::{Target, Version};

/// The types that the source gave as a raw opcode and operands, keyed by opcode and id. Each has a
/// flag for each operand that tells whether it is an id, which the disassembler needs.
pub type InlineTypes = FxHashMap<(u16, Id), Vec<bool>>;

/// A [`ModuleBuilder`] that knows the type of each value, and has a current function and block.
pub struct TypedBuilder {
    pub module: ModuleBuilder,
    pub convention: Convention,
    /// The optional extensions that the command line permits.
    pub permitted: Extensions,
    pub inline_types: InlineTypes,
    /// The instructions of the current function.
    pub code: Section,
    /// That function's variables, which must all come at the start of its first block.
    pub locals: Section,
    /// The label of the block that `code` ends in.
    pub label: Id,
    /// What a kernel may use. The LLVM translators have no target, and may use every capability.
    pub target: Option<Rc<Target>>,
    /// While this is set, each operation becomes an `OpSpecConstantOp`, as a global's initializer
    /// needs.
    pub is_outside_functions: bool,
    /// The result of the latest `OpExtInst`.
    pub(super) last_ext_inst: Id,
    /// The needs that the front end has stated, because the words do not show them.
    pub(super) stated_needs: Needs,
    /// The version that the code so far relies on.
    pub version: Version,
    pub(super) max_version: Version,
    /// The width of an address, and so of `size_t`.
    pub pointer_bits: u32,
    pub(super) types: TypeTable,
    pub(super) constants: ConstantTable,
    /// Whether to use `SPV_KHR_untyped_pointers`. See [`super::pointers`].
    pub has_untyped_pointers: bool,
    /// The input variable of each built-in that has been used.
    pub built_ins: FxHashMap<BuiltIn, Typed>,
    /// The functions that emulate what Vulkan lacks, by name and function type.
    pub helpers: FxHashMap<(&'static str, Id), Id>,
    /// The float widths for which the entry points must ask for `RoundingModeRTE`.
    pub rounded_widths: BTreeSet<u32>,
}

impl TypedBuilder {
    /// Starts an empty module whose version may be at most `max_version`.
    pub fn new(convention: Convention, max_version: Version, pointer_bits: u32) -> Self {
        Self {
            module: ModuleBuilder::default(),
            convention,
            permitted: Extensions::default(),
            inline_types: InlineTypes::default(),
            code: Section::default(),
            locals: Section::default(),
            label: 0,
            target: None,
            is_outside_functions: false,
            last_ext_inst: 0,
            stated_needs: Needs::default(),
            version: if convention == Convention::Translator { Version(0) } else { max_version },
            max_version,
            pointer_bits,
            types: TypeTable::default(),
            constants: ConstantTable::default(),
            has_untyped_pointers: false,
            built_ins: FxHashMap::default(),
            helpers: FxHashMap::default(),
            rounded_widths: BTreeSet::new(),
        }
    }

    /// Starts a Vulkan module that may use only what `target` has.
    pub fn for_target(target: Rc<Target>) -> Self {
        let builder = Self::new(Convention::Shader, target.version, 32);
        Self { target: Some(target), ..builder }
    }

    /// Returns whether code may use the capability.
    pub fn has(&self, capability: Capability) -> bool {
        self.target.as_ref().is_none_or(|target| target.has(capability))
    }

    /// Returns whether code may choose to use an extension. It may if the target has it or, with no
    /// target, if the command line permits it or it is core in the latest allowed version.
    pub fn permits(&self, extension: &str) -> bool {
        match &self.target {
            Some(target) => extension.parse().is_ok_and(|it| target.has_extension(it)),
            None => self.max_version.has_extension(extension) || self.permitted.permits(extension),
        }
    }

    /// Returns whether SPIR-V 1.`minor` is allowed. If so, it also raises the module's version to
    /// that.
    pub fn may_use(&mut self, minor: u8) -> bool {
        let is_allowed = Version(minor) <= self.max_version;
        if is_allowed {
            self.version = self.version.max(Version(minor));
        }
        is_allowed
    }

    /// Records that the module needs a capability that its words do not show.
    pub fn need(&mut self, capability: Capability) {
        self.stated_needs.add(capability.into(), self.module.peek_id());
    }

    /// Records that the module needs an extension that its words do not show.
    pub fn need_extension(&mut self, name: &'static str) {
        self.stated_needs.add(Need::Extension(vec![name]), self.module.peek_id());
    }

    /// Starts a new block in the current function.
    pub fn start_block(&mut self, label: Id) -> Result {
        self.label = label;
        Ok(self.code.push(Opcode::Label, &[label])?)
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, arguments: &[u32]) -> Result {
        Ok(self.module.decorate(id, decoration as u32, arguments)?)
    }
}

/// Questions about types need only the table, so its methods are offered on the builder too.
impl Deref for TypedBuilder {
    type Target = TypeTable;

    fn deref(&self) -> &TypeTable {
        &self.types
    }
}
