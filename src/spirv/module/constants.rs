//! Constants and specialization constants.

use khronos::Decoration;
use smallvec::SmallVec;

use super::Result;
use super::{Dialect, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

impl TypedBuilder {
    pub fn constant(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        Ok(Typed { id: self.module.constant(opcode, self.declared(ty), operands)?, ty })
    }

    /// The number with these low bits, in every lane of `ty`.
    pub fn number(&mut self, ty: Id, bits: u64) -> Result<Typed> {
        if let Some(&id) = self.number_ids.get(&(ty, bits)) {
            return Ok(Typed { id, ty });
        }
        let made = self.new_number(ty, bits)?;
        self.number_ids.insert((ty, bits), made.id);
        Ok(made)
    }

    fn new_number(&mut self, ty: Id, bits: u64) -> Result<Typed> {
        let bits = bits & u64::MAX >> (64 - self.bits(ty));
        let constant = match self.kind(ty) {
            Kind::Vector(..) if bits == 0 && self.dialect != Dialect::Shader => {
                return self.constant(Opcode::ConstantNull, ty, &[]);
            }
            Kind::Int(_) | Kind::Float(_) if bits == 0 && self.dialect == Dialect::Kernel => {
                self.constant(Opcode::ConstantNull, ty, &[])
            }
            Kind::Vector(lane, lanes) => {
                let parts = vec![self.number(lane, bits)?.id; lanes as usize];
                return self.constant(Opcode::ConstantComposite, ty, &parts);
            }
            Kind::Bool if bits == 0 => self.constant(Opcode::ConstantFalse, ty, &[]),
            Kind::Bool => self.constant(Opcode::ConstantTrue, ty, &[]),
            Kind::Int(_) | Kind::Float(_) | Kind::OtherFloat(..) => {
                self.constant(Opcode::Constant, ty, &self.literal(ty, bits))
            }
            _ => Err(untyped!("it needs a number where it is given something else")),
        }?;
        self.numbers.insert(constant.id, bits);
        Ok(constant)
    }

    pub fn literal(&self, ty: Id, bits: u64) -> SmallVec<[u32; 2]> {
        [bits as u32, (bits >> 32) as u32][..self.bits(ty).div_ceil(32) as usize].into()
    }

    pub fn word(&mut self, word: u32) -> Result<Typed> {
        let ty = self.word_type()?;
        self.number(ty, word.into())
    }

    /// The nearest float in every lane of `ty`, for a value that is zero, normal or too large.
    pub fn float(&mut self, ty: Id, value: f64) -> Result<Typed> {
        let single = (value as f32).to_bits();
        let half =
            (((single & 0x7fff_ffff) + 0x1000) >> 13).saturating_sub((127 - 15) << 10).min(0x7c00);
        let bits = match self.bits(ty) {
            16 => (single >> 16 & 0x8000 | half).into(),
            32 => single.into(),
            _ => value.to_bits(),
        };
        self.number(ty, bits)
    }

    pub fn specialization_constant(
        &mut self,
        ty: Id,
        number: Typed,
        default: Typed,
    ) -> Result<Typed> {
        let (number, bits) = self.known(number).zip(self.known(default)).ok_or_else(|| {
            untyped!("a specialization constant's id and default must be constant numbers")
        })?;
        let number = number as u32;
        if let Some(&known) =
            self.specialized.get(&(number, ty)).filter(|_| self.dialect == Dialect::Shader)
        {
            return Ok(known);
        }
        let (opcode, words) = match self.kind(ty) {
            Kind::Bool if bits == 0 => (Opcode::SpecConstantFalse, SmallVec::new()),
            Kind::Bool => (Opcode::SpecConstantTrue, SmallVec::new()),
            _ => (Opcode::SpecConstant, self.literal(ty, bits)),
        };
        let made = Typed { id: self.module.new_id(), ty };
        self.module.globals.push_parts(opcode as u16, &[&[ty, made.id], &words])?;
        self.specialized.insert((number, ty), made);
        self.decorate(made.id, Decoration::SpecId, &[number]).map(|()| made)
    }

    pub fn is_specialized(&self, value: Typed) -> bool {
        self.specialized.values().any(|&it| it == value)
    }

    /// The bits of a scalar constant.
    pub fn known(&self, value: Typed) -> Option<u64> {
        self.numbers.get(&value.id).copied()
    }
}
