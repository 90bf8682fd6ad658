//! What Khronos's machine-readable grammar says that each opcode and enumerant needs.
//!
//! The `rspirv` crate's tables are searched linearly and allocate, so each answer is cached. They
//! also leave out the version that introduced each item, so those versions are listed here, from
//! the "Missing before" notes of the SPIR-V specification.

use std::rc::Rc;

use khronos::{Capability, Decoration, ExecutionMode, ImageOperands, LoopControl};
use rspirv::dr::Operand;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, ext_inst_table};
use rustc_hash::FxHashMap;

use super::need::Need;
use crate::spirv::Version;
use crate::spirv::words::{Id, Opcode, decode_enumerant, is_flags, string_of};

/// What an opcode or an enumerant needs, and the operands that follow it.
#[derive(Default)]
pub struct Entry {
    pub needs: Vec<Need>,
    pub operands: Vec<LogicalOperand>,
}

/// A cache of the entries that one module has used.
#[derive(Default)]
pub struct Grammar {
    instructions: FxHashMap<u16, Option<(Opcode, Rc<Entry>)>>,
    extended: FxHashMap<(Id, u32), Option<Rc<Entry>>>,
    enumerants: FxHashMap<(OperandKind, u32), Rc<Entry>>,
}

impl Grammar {
    /// Returns the opcode with this number and its entry, if the grammar has it.
    pub fn instruction(&mut self, code: u16) -> Option<(Opcode, Rc<Entry>)> {
        let look_up = || {
            let found = INSTRUCTION_TABLE.lookup_opcode(code.into())?;
            let needs = needs(found.capabilities, found.extensions, opcode_version(found.opcode));
            Some((found.opcode, Rc::new(Entry { needs, operands: found.operands.to_vec() })))
        };
        self.instructions.entry(code).or_insert_with(look_up).clone()
    }

    /// Returns the entry for an instruction of the imported set that has this id and encoded name.
    pub fn extended(&mut self, set: Id, name: &[u32], number: u32) -> Option<Rc<Entry>> {
        let look_up = || {
            let found = ext_inst_table(&string_of(name))?.lookup_opcode(number)?;
            let needs = needs(found.capabilities, found.extensions, None);
            Some(Rc::new(Entry { needs, operands: found.operands.to_vec() }))
        };
        self.extended.entry((set, number)).or_insert_with(look_up).clone()
    }

    /// Returns the entry for an enum operand. A word of flags needs all that its flags need, and
    /// their operands follow in order from the lowest bit.
    pub fn enumerant(&mut self, kind: OperandKind, word: u32) -> Rc<Entry> {
        let look_up = || {
            let flags = (0..u32::BITS).map(|bit| word & 1 << bit).filter(|&flag| flag != 0);
            let cases = if is_flags(kind) { flags.collect() } else { vec![word] };
            let mut entry = Entry::default();
            for case in cases.into_iter().filter_map(|case| decode_enumerant(kind, case)) {
                let (capabilities, extensions) =
                    (case.required_capabilities(), case.required_extensions());
                entry.needs.extend(needs(&capabilities, &extensions, enumerant_version(&case)));
                entry.operands.extend(case.additional_operands());
            }
            Rc::new(entry)
        };
        self.enumerants.entry((kind, word)).or_insert_with(look_up).clone()
    }
}

/// Converts a row of the grammar to needs. If an item has a capability of its own, its extension is
/// left out, because declaring the capability brings that.
fn needs(capabilities: &[Capability], extensions: &[&'static str], since: Option<u8>) -> Vec<Need> {
    let mut needs = Vec::new();
    if !capabilities.is_empty() {
        needs.push(Need::Capability(capabilities.into()));
    }
    if let Some(minor) = since {
        needs.push(Need::Version(Version(minor)));
    } else if !extensions.is_empty() && matches!(capabilities, [] | [Capability::Shader]) {
        needs.push(Need::Extension(extensions.to_vec()));
    }
    needs
}

/// Returns the minor version that introduced an opcode, unless that is 1.0 or its capability
/// implies it.
fn opcode_version(opcode: Opcode) -> Option<u8> {
    use Opcode::*;
    match opcode {
        SizeOf => Some(1),
        ExecutionModeId | DecorateId => Some(2),
        CopyLogical | PtrEqual | PtrNotEqual | PtrDiff => Some(4),
        _ => None,
    }
}

/// Returns the minor version that introduced an enumerant, unless that is 1.0 or its capability
/// implies it.
fn enumerant_version(case: &Operand) -> Option<u8> {
    let since_1_1 = LoopControl::DEPENDENCY_INFINITE | LoopControl::DEPENDENCY_LENGTH;
    let since_1_4 = LoopControl::MIN_ITERATIONS
        | LoopControl::MAX_ITERATIONS
        | LoopControl::ITERATION_MULTIPLE
        | LoopControl::PEEL_COUNT
        | LoopControl::PARTIAL_COUNT;
    match *case {
        Operand::LoopControl(flag) if since_1_1.contains(flag) => Some(1),
        Operand::LoopControl(flag) if since_1_4.contains(flag) => Some(4),
        Operand::ExecutionMode(ExecutionMode::Initializer | ExecutionMode::Finalizer) => Some(1),
        Operand::Decoration(Decoration::MaxByteOffset) => Some(1),
        Operand::Decoration(Decoration::UniformId) => Some(4),
        Operand::ImageOperands(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) => Some(4),
        Operand::ImageOperands(ImageOperands::NONTEMPORAL) => Some(6),
        _ => None,
    }
}
