//! Assembles a module from its sections, and declares each type and constant once.
//!
//! SPIR-V fixes the order of a module's sections ("Logical Layout of a Module"), but a compiler
//! discovers their contents in any order, so each section has a buffer of its own. SPIR-V also
//! forbids declaring a scalar or vector type twice ("Universal Validation Rules"), so declarations
//! are interned by their words. The MLIR serializer and `TypedBuilder` both write through this.

use rustc_hash::FxHashMap;

use super::Opcode;
use super::header::Id;
use super::writer::{Section, WriteError, join_sections, string_words};
use crate::spirv::{Scalar, Signedness, Version};

type Written<T> = Result<T, WriteError>;

/// A module that is being written. Its sections are listed in the order in which they are joined.
#[derive(Default)]
pub struct ModuleBuilder {
    pub capabilities: Section,
    pub extensions: Section,
    pub imports: Section,
    pub memory_model: Section,
    pub entry_points: Section,
    pub execution_modes: Section,
    strings: Section,
    pub sources: Section,
    pub names: Section,
    pub annotations: Section,
    /// Types, constants and variables.
    pub globals: Section,
    /// Functions with no body.
    pub declarations: Section,
    pub functions: Section,
    /// This and the next are the sections of `SPV_ARM_graph`.
    pub graph_entry_points: Section,
    pub graphs: Section,
    last_id: Id,
    /// The id of each shared declaration, keyed by its opcode, operands and decorations.
    interned: FxHashMap<Box<[u32]>, Id>,
    /// A scratch buffer for keys, so that a lookup does not allocate.
    key: Vec<u32>,
}

impl ModuleBuilder {
    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    /// Returns the id that [`Self::new_id`] will return next.
    pub fn peek_id(&self) -> Id {
        self.last_id + 1
    }

    /// Returns the id for this opcode and these words, and whether it has just been allocated.
    fn intern(&mut self, opcode: Opcode, parts: &[&[u32]]) -> (Id, bool) {
        self.key.clear();
        self.key.push(opcode as u32);
        for part in parts {
            self.key.push(part.len() as u32);
            self.key.extend_from_slice(part);
        }
        if let Some(&id) = self.interned.get(&self.key[..]) {
            return (id, false);
        }
        let id = self.new_id();
        self.interned.insert(self.key[..].into(), id);
        (id, true)
    }

    /// Returns the id of a type, and declares it if it is new.
    pub fn declare_type(&mut self, opcode: Opcode, operands: &[u32]) -> Written<Id> {
        Ok(self.declare_decorated_type(opcode, operands, &[])?.0)
    }

    /// Returns the id of a type that is also distinguished by `decorations`, and whether it is new.
    /// If so, the caller must write those decorations. They serve here only to tell types apart, so
    /// the caller may encode them in any way.
    pub fn declare_decorated_type(
        &mut self,
        opcode: Opcode,
        operands: &[u32],
        decorations: &[u32],
    ) -> Written<(Id, bool)> {
        let (id, is_new) = self.intern(opcode, &[operands, decorations]);
        if is_new {
            self.globals.push_parts(opcode as u16, &[&[id], operands])?;
        }
        Ok((id, is_new))
    }

    /// Returns the id of a constant, and declares it if it is new. It serves any instruction
    /// outside the functions whose value depends only on its operands, such as `OpUndef`.
    pub fn constant(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Written<Id> {
        let (id, is_new) = self.intern(opcode, &[&[ty], operands]);
        if is_new {
            self.globals.push_parts(opcode as u16, &[&[ty, id], operands])?;
        }
        Ok(id)
    }

    pub fn scalar_constant(&mut self, scalar: Scalar, bits: u64) -> Written<Id> {
        let ty = self.scalar_type(scalar)?;
        match scalar {
            Scalar::Bool if bits == 0 => self.constant(Opcode::ConstantFalse, ty, &[]),
            Scalar::Bool => self.constant(Opcode::ConstantTrue, ty, &[]),
            _ => self.constant(Opcode::Constant, ty, &Self::literal(scalar, bits)),
        }
    }

    /// Returns the id of a 32-bit integer constant.
    pub fn word_constant(&mut self, word: u32) -> Written<Id> {
        self.scalar_constant(Scalar::I32, word.into())
    }

    /// Returns the words of a literal number, lowest first. One that is narrower than a word is
    /// sign-extended only if its type is signed (SPIR-V specification, "Literal").
    pub fn literal(scalar: Scalar, bits: u64) -> smallvec::SmallVec<[u32; 2]> {
        let unused = 64 - scalar.bits();
        let extended = match scalar {
            Scalar::Int(_, Signedness::Signed) => scalar.sign_extend(bits) as u64,
            _ => bits << unused >> unused,
        };
        [extended as u32, (extended >> 32) as u32][..scalar.bits().div_ceil(32) as usize].into()
    }

    /// Returns the id of the `OpExtInstImport` for this instruction set.
    pub fn import(&mut self, set: &str) -> Written<Id> {
        self.text(Opcode::ExtInstImport, set.as_bytes(), |this| &mut this.imports)
    }

    /// Returns the id of the `OpString` with this text.
    pub fn string(&mut self, text: &[u8]) -> Written<Id> {
        self.text(Opcode::String, text, |this| &mut this.strings)
    }

    /// Interns an instruction whose only operand is a string, in the given section.
    fn text(
        &mut self,
        opcode: Opcode,
        text: &[u8],
        section: fn(&mut Self) -> &mut Section,
    ) -> Written<Id> {
        let words = string_words(text)?;
        let (id, is_new) = self.intern(opcode, &[&words]);
        if is_new {
            section(self).push_parts(opcode as u16, &[&[id], &words])?;
        }
        Ok(id)
    }

    /// Adds an `OpName`. Names have no effect on a device, so one that cannot be encoded is left
    /// out.
    pub fn name(&mut self, id: Id, name: &[u8]) {
        let _ = string_words(name)
            .and_then(|words| self.names.push_parts(Opcode::Name as u16, &[&[id], &words]));
    }

    pub fn decorate(&mut self, id: Id, decoration: u32, arguments: &[u32]) -> Written<()> {
        self.annotations.push_parts(Opcode::Decorate as u16, &[&[id, decoration], arguments])
    }

    /// Returns the bytes of the whole binary.
    pub fn finish(self, version: Version) -> Vec<u8> {
        let sections = [
            self.capabilities,
            self.extensions,
            self.imports,
            self.memory_model,
            self.entry_points,
            self.execution_modes,
            self.strings,
            self.sources,
            self.names,
            self.annotations,
            self.globals,
            self.declarations,
            self.functions,
            self.graph_entry_points,
            self.graphs,
        ];
        join_sections(version, self.last_id + 1, sections)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_are_shared_only_within_a_type() {
        let mut builder = ModuleBuilder::default();
        let mut one = |scalar: &str| builder.scalar_constant(scalar.parse().unwrap(), 1).unwrap();
        // SPIR-V has one type for signless and unsigned integers.
        assert_eq!(one("i32"), one("ui32"));
        assert_ne!(one("i32"), one("si32"));
        assert_ne!(one("i32"), one("i16"));
    }

    #[test]
    fn only_signed_literals_are_extended_by_their_sign() {
        let literal = |scalar: &str| {
            ModuleBuilder::literal(scalar.parse().unwrap(), -300_i64 as u64).to_vec()
        };
        assert_eq!(literal("i16"), [0xfed4]);
        assert_eq!(literal("si16"), [0xffff_fed4]);
        assert_eq!(literal("i64"), [0xffff_fed4, 0xffff_ffff]);
    }
}
