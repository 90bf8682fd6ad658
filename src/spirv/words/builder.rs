//! Puts a module together from its sections, declaring each type and constant once.

use rustc_hash::FxHashMap;

use super::{Id, Opcode, Section, WriteError, join_sections, string_words};
use crate::spirv::{Scalar, Signedness, Version};

type Written<T> = Result<T, WriteError>;

/// The sections are in the order that the specification requires.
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
    pub graph_entry_points: Section,
    pub graphs: Section,
    last_id: Id,
    /// By opcode, operands and then decorations.
    interned: FxHashMap<Box<[u32]>, Id>,
    key: Vec<u32>,
}

impl ModuleBuilder {
    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    /// The id that the next new thing will have.
    pub fn peek_id(&self) -> Id {
        self.last_id + 1
    }

    /// The id for this key, and whether it is new.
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

    pub fn declare_type(&mut self, opcode: Opcode, operands: &[u32]) -> Written<Id> {
        Ok(self.declare_decorated_type(opcode, operands, &[])?.0)
    }

    /// Types that differ in their `decorations` are distinct. If it is new, the caller writes those.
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

    /// For any instruction that makes a value outside the functions, from its operands alone.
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

    pub fn word_constant(&mut self, word: u32) -> Written<Id> {
        self.scalar_constant(Scalar::I32, word.into())
    }

    /// The words of a number. A narrow one is extended by its sign only if its type is signed.
    pub fn literal(scalar: Scalar, bits: u64) -> smallvec::SmallVec<[u32; 2]> {
        let unused = 64 - scalar.bits();
        let extended = match scalar {
            Scalar::Int(_, Signedness::Signed) => scalar.sign_extend(bits) as u64,
            _ => bits << unused >> unused,
        };
        [extended as u32, (extended >> 32) as u32][..scalar.bits().div_ceil(32) as usize].into()
    }

    pub fn import(&mut self, set: &str) -> Written<Id> {
        self.text(Opcode::ExtInstImport, set.as_bytes(), |this| &mut this.imports)
    }

    pub fn string(&mut self, text: &[u8]) -> Written<Id> {
        self.text(Opcode::String, text, |this| &mut this.strings)
    }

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

    /// A name means nothing to a device, so one that cannot be written is left out.
    pub fn name(&mut self, id: Id, name: &[u8]) {
        let _ = string_words(name)
            .and_then(|words| self.names.push_parts(Opcode::Name as u16, &[&[id], &words]));
    }

    pub fn decorate(&mut self, id: Id, decoration: u32, arguments: &[u32]) -> Written<()> {
        self.annotations.push_parts(Opcode::Decorate as u16, &[&[id, decoration], arguments])
    }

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
