//! The builder's methods for constants and specialization constants.
//!
//! Each constant is declared once, so equal constants have equal ids. The bits of scalar ones are
//! remembered, so that instruction selection can ask for them with [`TypedBuilder::known`].

use half::{bf16, f16};
use khronos::Decoration;
use smallvec::SmallVec;

use super::builder::TypedBuilder;
use super::value::{Convention, Kind, Result, Typed};
use crate::spirv::words::{Id, Opcode};

impl TypedBuilder {
    /// Returns the constant that this instruction defines, and declares it if it is new.
    pub fn constant(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        Ok(Typed { id: self.module.constant(opcode, self.declared(ty), operands)?, ty })
    }

    /// Returns the constant that has the low bits of `bits` in every lane of `ty`.
    pub fn number(&mut self, ty: Id, bits: u64) -> Result<Typed> {
        if let Some(&id) = self.constants.ids.get(&(ty, bits)) {
            return Ok(Typed { id, ty });
        }
        let result = self.new_number(ty, bits)?;
        self.constants.ids.insert((ty, bits), result.id);
        Ok(result)
    }

    /// Declares a scalar constant, or a vector that has it in every lane. For OpenCL, a vector of
    /// zeros is `OpConstantNull`, and `llc` writes an integer or IEEE float zero that way too.
    fn new_number(&mut self, ty: Id, bits: u64) -> Result<Typed> {
        let bits = bits & u64::MAX >> (64 - self.bits(ty));
        let constant = match self.kind(ty) {
            Kind::Vector(..) if bits == 0 && self.convention != Convention::Shader => {
                return self.constant(Opcode::ConstantNull, ty, &[]);
            }
            Kind::Int(_) | Kind::Float(_) if bits == 0 && self.convention == Convention::Kernel => {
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
            _ => Err(unsupported!("it needs a number where it is given something else")),
        }?;
        self.constants.bits.insert(constant.id, bits);
        Ok(constant)
    }

    /// Returns the words of a literal of type `ty`, lowest first.
    pub fn literal(&self, ty: Id, bits: u64) -> SmallVec<[u32; 2]> {
        [bits as u32, (bits >> 32) as u32][..self.bits(ty).div_ceil(32) as usize].into()
    }

    /// Returns a 32-bit integer constant.
    pub fn word(&mut self, word: u32) -> Result<Typed> {
        let ty = self.word_type()?;
        self.number(ty, word.into())
    }

    /// Returns the constant that has `value`, rounded, in every lane of `ty`. A 16-bit float is
    /// rounded by way of f32.
    pub fn float(&mut self, ty: Id, value: f64) -> Result<Typed> {
        let single = value as f32;
        let bits = match self.lane_kind(ty) {
            Kind::Float(16) => f16::from_f32(single).to_bits().into(),
            Kind::OtherFloat(16, _) => bf16::from_f32(single).to_bits().into(),
            Kind::Float(32) => single.to_bits().into(),
            _ => value.to_bits(),
        };
        self.number(ty, bits)
    }

    /// Declares a specialization constant whose `SpecId` is the constant `spec_id`. In a shader,
    /// all uses of one id and type share a declaration.
    pub fn specialization_constant(
        &mut self,
        ty: Id,
        spec_id: Typed,
        default: Typed,
    ) -> Result<Typed> {
        let (spec_id, bits) = self.known(spec_id).zip(self.known(default)).ok_or_else(|| {
            invalid!("a specialization constant's id and default must be constant numbers")
        })?;
        let spec_id = spec_id as u32;
        if let Some(&known) = self
            .constants
            .specialized
            .get(&(spec_id, ty))
            .filter(|_| self.convention == Convention::Shader)
        {
            return Ok(known);
        }
        let (opcode, words) = match self.kind(ty) {
            Kind::Bool if bits == 0 => (Opcode::SpecConstantFalse, SmallVec::new()),
            Kind::Bool => (Opcode::SpecConstantTrue, SmallVec::new()),
            _ => (Opcode::SpecConstant, self.literal(ty, bits)),
        };
        let result = Typed { id: self.module.new_id(), ty };
        self.module.globals.push_parts(opcode as u16, &[&[ty, result.id], &words])?;
        self.constants.specialized.insert((spec_id, ty), result);
        self.decorate(result.id, Decoration::SpecId, &[spec_id]).map(|()| result)
    }

    /// Returns whether `value` is a specialization constant.
    pub fn is_specialized(&self, value: Typed) -> bool {
        self.constants.specialized.values().any(|&it| it == value)
    }

    /// Returns the bits of `value`, if it is a scalar constant.
    pub fn known(&self, value: Typed) -> Option<u64> {
        self.constants.bits.get(&value.id).copied()
    }
}
