//! What a module says about its ids before it defines them: names, decorations, entry points and
//! imported instruction sets.
//!
//! None of these instructions becomes LLVM IR by itself. They are collected in a [`Preamble`],
//! which the rest of the translation only reads.

use khronos::{Decoration, LinkageType};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{Result, invalid, unsupported};
use super::grammar::has_result;
use super::types::Type;
use crate::llvm::{BYTE_SWAP, MEMORY_SET, SCOPE_MAP};
use crate::spirv::module::Extensions;
use crate::spirv::text::OPENCL_STD;
use crate::spirv::words::{Binary, Decorations, Id, Instruction, Opcode, Operands};

/// The facts about a module and its ids.
#[derive(Default)]
pub struct Preamble<'w> {
    /// The width of a pointer, by the addressing model.
    pub pointer_bits: u32,
    /// The untyped pointer types, and the values that have such a type.
    pub untyped_pointers: FxHashSet<Id>,
    /// The imports of OpenCL.std.
    pub opencl_sets: FxHashSet<Id>,
    /// The imports of debug information and other non-semantic sets, which are dropped.
    pub ignored_sets: FxHashSet<Id>,
    /// The text of each `OpString`.
    pub strings: Vec<String>,
    pub decorations: Decorations<'w>,
    /// The `UserSemantic` decorations of members, by the struct's id and the member's index.
    pub member_annotations: FxHashMap<(Id, u32), Vec<String>>,
    /// The entry points, by their functions.
    pub kernels: FxHashMap<Id, EntryPoint<'w>>,
    names: FxHashMap<Id, String>,
}

/// A function that a forward translator has added, and whose meaning its name tells.
#[derive(Clone, Copy, PartialEq)]
pub enum KnownHelper {
    /// It stands for `llvm.bswap`.
    ByteSwap,
    /// It stands for `llvm.memset`.
    MemorySet,
    /// It maps OpenCL C's `memory_scope` to a Scope.
    ScopeMap,
}

/// A kernel's name and execution modes.
pub struct EntryPoint<'w> {
    pub name: String,
    pub modes: Vec<Instruction<'w>>,
}

impl<'w> Preamble<'w> {
    pub fn new(binary: &Binary, pointer_bits: u32) -> Self {
        Self { pointer_bits, untyped_pointers: untyped_pointers(binary), ..Self::default() }
    }

    /// Records an instruction from before the functions. Returns false if it is not part of the
    /// preamble, but defines a type, a constant or a variable.
    pub fn record(&mut self, source: Instruction<'w>, allowed: &Extensions) -> Result<bool> {
        use Opcode::*;
        let mut operands = source.operands();
        match source.opcode() {
            Capability | MemoryModel | Source | SourceContinued | SourceExtension | Line
            | NoLine | ModuleProcessed | MemberName | DecorationGroup | GroupMemberDecorate
            | Nop => {}
            Extension => check_extension(&operands.string()?, allowed)?,
            String => self.strings.push(source.leading::<1>()?.1.string()?),
            MemberDecorate | MemberDecorateString => {
                let [whole, member, decoration] = operands.several()?;
                if decoration == Decoration::UserSemantic as u32 {
                    let annotations = self.member_annotations.entry((whole, member)).or_default();
                    annotations.push(operands.string()?);
                }
            }
            ExtInstImport => match (operands.word()?, operands.string()?) {
                (id, name) if name == OPENCL_STD => _ = self.opencl_sets.insert(id),
                // These are debug information, such as `OpenCL.DebugInfo.100` and `SPIRV.debug`.
                (id, name)
                    if name.to_lowercase().contains("debug")
                        || name.starts_with("NonSemantic.") =>
                {
                    _ = self.ignored_sets.insert(id)
                }
                _ => {}
            },
            ExtInst if self.ignored_sets.contains(&source.leading::<3>()?.0[2]) => {}
            Name => _ = self.names.insert(operands.word()?, operands.string()?),
            EntryPoint => {
                let [_, function] = operands.several()?;
                let kernel = self::EntryPoint { name: operands.string()?, modes: Vec::new() };
                self.kernels.insert(function, kernel);
            }
            ExecutionMode | ExecutionModeId => {
                let kernel = self.kernels.get_mut(&operands.word()?);
                kernel.ok_or_else(|| invalid("it is of no entry point"))?.modes.push(source)
            }
            Decorate | DecorateId | DecorateString | GroupDecorate => {
                self.decorations.add(source)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Returns the name from `OpName`, unless there is none or it is empty.
    pub fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// Returns the operands of each such decoration on `id`.
    pub fn decorations(
        &self,
        id: Id,
        decoration: Decoration,
    ) -> impl Iterator<Item = Operands<'w>> {
        let all = self.decorations.of(id).iter().copied();
        all.filter_map(move |mut operands| {
            (operands.optional()? == decoration as u32).then_some(operands)
        })
    }

    pub fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decorations(id, decoration).next().is_some()
    }

    /// Returns the first operand of the first such decoration on `id`.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations(id, decoration).next()?.optional()
    }

    /// Returns the name that `id` is linked by, and how it is linked.
    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let read = |mut operands: Operands| {
            let name = operands.string()?;
            Ok((name, LinkageType::from_u32(operands.word()?).unwrap_or(LinkageType::Export)))
        };
        self.decorations(id, Decoration::LinkageAttributes).next().map(read).transpose()
    }

    /// Returns LLVM's linkage for a function or a variable that this module defines.
    pub fn linkage_keyword(&self, id: Id) -> Result<&'static str> {
        Ok(match self.linkage(id)? {
            Some((_, LinkageType::LinkOnceODR)) => "linkonce_odr",
            Some(_) => "",
            None => "internal",
        })
    }

    /// Returns the `, align N` that ends a variable's definition, or nothing.
    pub fn alignment(&self, id: Id) -> String {
        let bytes = self.decoration(id, Decoration::Alignment);
        bytes.map(|bytes| format!(", align {bytes}")).unwrap_or_default()
    }

    /// Returns LLVM's fast-math flags for a result, each after a space.
    pub fn fast_math_flags(&self, id: Id) -> String {
        let mode = self.decoration(id, Decoration::FPFastMathMode).unwrap_or(0);
        // These stand for bits 0 to 4 of the mask: NotNaN, NotInf, NSZ, AllowRecip and Fast.
        let flags = [" nnan", " ninf", " nsz", " arcp", " fast"].into_iter().zip(0..);
        flags.filter_map(|(flag, bit)| (mode >> bit & 1 == 1).then_some(flag)).collect()
    }

    /// Returns what a function stands for, if its name is that of a forward translator's helper.
    pub fn helper(&self, function: Id) -> Option<KnownHelper> {
        match self.name(function).filter(|_| !self.kernels.contains_key(&function))? {
            name if name.starts_with(BYTE_SWAP) => Some(KnownHelper::ByteSwap),
            name if name.starts_with(MEMORY_SET) => Some(KnownHelper::MemorySet),
            SCOPE_MAP => Some(KnownHelper::ScopeMap),
            _ => None,
        }
    }

    /// Returns OpenCL C's `size_t`.
    pub fn size_type(&self) -> Type {
        Type::Int(self.pointer_bits)
    }

    pub fn pointer_bytes(&self) -> u32 {
        self.pointer_bits / 8
    }
}

/// Refuses an extension that is unknown or forbidden. Upstream's tests check for these messages.
fn check_extension(name: &str, allowed: &Extensions) -> Result {
    match allowed.choice(name) {
        Some(false) => Err(unsupported(format_args!(
            "input SPIR-V module uses extension '{name}' which were disabled by --spirv-ext option"
        ))),
        _ if Extensions::exists(name) => Ok(()),
        _ => Err(unsupported(format_args!("input SPIR-V module uses unknown extension '{name}'"))),
    }
}

/// Returns the ids of the untyped pointer types, and of the values that have one.
fn untyped_pointers(binary: &Binary) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();
    for instruction in binary.instructions(binary.extent()) {
        match (instruction.opcode(), instruction.words) {
            (Opcode::TypeUntypedPointerKHR, &[id, ..]) => _ = found.insert(id),
            (opcode, &[ty, id, ..]) if found.contains(&ty) && has_result(opcode) => {
                _ = found.insert(id)
            }
            _ => {}
        }
    }
    found
}
