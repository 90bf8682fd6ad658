//! The builder's methods for a function's instructions.
//!
//! They derive each result's type from the operands, and skip a conversion that would do nothing.
//! Where Vulkan lacks an instruction or leaves it undefined, as for `OpOrdered` and `OpSRem`, they
//! emit an equivalent sequence, so that no front end has to know.

use super::builder::TypedBuilder;
use super::value::{Convention, Kind, Result, Typed, ids};
use crate::spirv::words::{Id, Opcode};

impl TypedBuilder {
    /// Emits an instruction that has no result.
    pub fn statement(&mut self, opcode: Opcode, operands: &[u32]) -> Result {
        Ok(self.code.push(opcode, operands)?)
    }

    /// Emits an instruction with a result of type `ty`, and returns that result.
    pub fn op(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        if self.is_outside_functions {
            return self.constant(
                Opcode::SpecConstantOp,
                ty,
                &[&[opcode as u32], operands].concat(),
            );
        }
        let id = self.module.new_id();
        self.code.push_parts(opcode as u16, &[&[self.declared(ty), id], operands])?;
        if opcode == Opcode::ExtInst {
            self.last_ext_inst = id;
        }
        Ok(Typed { id, ty })
    }

    /// Returns whether `value` is the result of the latest `OpExtInst`.
    pub fn is_last_ext_inst(&self, value: Typed) -> bool {
        self.last_ext_inst == value.id
    }

    /// Fails unless `ty` is a scalar integer or float.
    pub fn check_atomic_type(&self, ty: Id) -> Result {
        match self.kind(ty) {
            Kind::Int(_) | Kind::Float(_) | Kind::OtherFloat(..) => Ok(()),
            _ => Err(unsupported!("SPIR-V's atomics take only numbers")),
        }
    }

    pub fn load(&mut self, pointer: Typed) -> Result<Typed> {
        self.op(Opcode::Load, self.pointer(pointer.ty)?.1, &[pointer.id])
    }

    /// Extends or truncates each lane of an integer to `bits` bits.
    pub fn resize(&mut self, value: Typed, bits: u32, is_signed: bool) -> Result<Typed> {
        let ty = self.with_lanes_of(value.ty, Kind::Int(bits))?;
        let opcode = if is_signed { Opcode::SConvert } else { Opcode::UConvert };
        if ty == value.ty { Ok(value) } else { self.op(opcode, ty, &[value.id]) }
    }

    /// Emits an atomic instruction that returns the old value.
    pub fn atomic(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        self.check_atomic_type(ty)?;
        self.op(opcode, ty, operands)
    }

    /// Emits an instruction with two operands, whose result has the type of `left`.
    pub fn binary(&mut self, opcode: Opcode, left: Typed, right: Typed) -> Result<Typed> {
        // Vulkan leaves `OpSRem` undefined for negative operands ("Precision and Operation of
        // SPIR-V Instructions").
        if opcode == Opcode::SRem && self.convention == Convention::Shader {
            let quotient = self.binary(Opcode::SDiv, left, right)?;
            let whole = self.binary(Opcode::IMul, quotient, right)?;
            return self.binary(Opcode::ISub, left, whole);
        }
        self.op(opcode, left.ty, &[left.id, right.id])
    }

    /// Like [`Self::binary`], with a constant as the right operand.
    pub fn with_number(&mut self, opcode: Opcode, left: Typed, right: u64) -> Result<Typed> {
        let right = self.number(left.ty, right)?;
        self.binary(opcode, left, right)
    }

    /// Emits a comparison or another instruction whose result is a bool for each lane of its
    /// operands.
    pub fn test(&mut self, opcode: Opcode, operands: &[Typed]) -> Result<Typed> {
        let ty = self.with_lanes_of(operands[0].ty, Kind::Bool)?;
        // `OpOrdered` and `OpUnordered` need the capability `Kernel`, which Vulkan lacks.
        if matches!(opcode, Opcode::Ordered | Opcode::Unordered)
            && self.convention == Convention::Shader
        {
            let nans = [
                self.test(Opcode::IsNan, &operands[..1])?,
                self.test(Opcode::IsNan, &operands[1..])?,
            ];
            let either = self.test(Opcode::LogicalOr, &nans)?;
            return if opcode == Opcode::Unordered {
                Ok(either)
            } else {
                self.test(Opcode::LogicalNot, &[either])
            };
        }
        self.op(opcode, ty, &ids(operands))
    }

    /// Like [`Self::test`], with a constant as the right operand.
    pub fn test_number(&mut self, opcode: Opcode, left: Typed, right: u64) -> Result<Typed> {
        let right = self.number(left.ty, right)?;
        self.test(opcode, &[left, right])
    }

    /// Emits `OpSelect`. Before SPIR-V 1.4 its condition must have as many lanes as its result, so
    /// a scalar one is broadcast if necessary.
    pub fn select(&mut self, condition: Typed, then: Typed, otherwise: Typed) -> Result<Typed> {
        let is_uneven = self.lanes(condition.ty).1 != self.lanes(then.ty).1;
        let condition = match self.kind(then.ty) {
            Kind::Struct(_) | Kind::Array(..) => condition,
            // The kernel compiler, which has a target, always broadcasts, so that a select alone
            // never raises a module's version.
            _ if is_uneven && (self.target.is_some() || !self.may_use(4)) => {
                self.splat(condition, then.ty)?
            }
            _ => condition,
        };
        self.op(Opcode::Select, then.ty, &[condition.id, then.id, otherwise.id])
    }

    /// Returns a value of type `ty` that has the bits `truth` where `condition` holds, and zero
    /// elsewhere.
    pub fn bool_to_number(&mut self, condition: Typed, ty: Id, truth: u64) -> Result<Typed> {
        let (zero, truth) = (self.number(ty, 0)?, self.number(ty, truth)?);
        self.select(condition, truth, zero)
    }

    /// Broadcasts a scalar to as many lanes as the type `like` has. A vector is returned unchanged.
    pub fn splat(&mut self, value: Typed, like: Id) -> Result<Typed> {
        let (own, wanted) = (self.lanes(value.ty).1, self.lanes(like).1);
        if own == wanted || own > 1 {
            return Ok(value);
        }
        let ty = self.ty(Kind::Vector(value.ty, wanted))?;
        self.op(Opcode::CompositeConstruct, ty, &vec![value.id; wanted as usize])
    }

    /// Extracts the lane, element or member that the indices in `path` select.
    pub fn extract(&mut self, whole: Typed, path: &[u32]) -> Result<Typed> {
        let ty = self.part_type(whole.ty, path)?;
        self.op(Opcode::CompositeExtract, ty, &[&[whole.id], path].concat())
    }

    /// Puts a struct together one member at a time.
    pub fn build_struct(&mut self, ty: Id, members: &[Typed]) -> Result<Typed> {
        let mut whole = self.constant(Opcode::Undef, ty, &[])?;
        for (member, number) in members.iter().zip(0..) {
            whole = self.op(Opcode::CompositeInsert, ty, &[member.id, whole.id, number])?;
        }
        Ok(whole)
    }

    /// Returns `value` as type `ty` with the same bits, by `OpBitcast` if one is needed.
    pub fn cast(&mut self, value: Typed, ty: Id) -> Result<Typed> {
        match value.ty == ty {
            true => Ok(value),
            false if self.is_object(ty) || self.is_object(value.ty) => {
                Err(unsupported!("it takes an image, a sampler or the like for something else"))
            }
            // In an initializer, an array's address becomes that of its first element.
            false if self.is_outside_functions && self.decays(value.ty, ty) => {
                let (zero, element) = (self.word(0)?.id, self.pointer(ty)?.1);
                self.chain(Opcode::InBoundsPtrAccessChain, element, value, &[zero, zero])
            }
            false if self.declared(value.ty) == self.declared(ty) => Ok(Typed { ty, ..value }),
            false => self.op(Opcode::Bitcast, ty, &[value.id]),
        }
    }

    /// Returns the bits of a scalar as an integer. A bool becomes a byte.
    pub fn bits_of(&mut self, value: Typed) -> Result<Typed> {
        let ty = self.ty(Kind::Int(self.bits(value.ty).max(8)))?;
        match self.kind(value.ty) {
            Kind::Bool => self.bool_to_number(value, ty, 1),
            _ => self.cast(value, ty),
        }
    }

    /// Returns the low bits of an integer as a scalar of type `ty`. It is the inverse of
    /// [`Self::bits_of`].
    pub fn low_bits_as(&mut self, bits: Typed, ty: Id) -> Result<Typed> {
        let bits = self.resize(bits, self.bits(ty).max(8), false)?;
        match self.kind(ty) {
            Kind::Bool => self.test_number(Opcode::INotEqual, bits, 0),
            _ => self.cast(bits, ty),
        }
    }

    /// Like [`Self::cast`], but either type may be a bool, which `OpBitcast` does not take.
    pub fn reinterpret(&mut self, value: Typed, ty: Id) -> Result<Typed> {
        match (self.kind(value.ty), self.kind(ty)) {
            (Kind::Bool, Kind::Int(_)) => self.bool_to_number(value, ty, 1),
            (Kind::Bool, _) | (_, Kind::Bool) => {
                self.bits_of(value).and_then(|bits| self.low_bits_as(bits, ty))
            }
            _ => self.cast(value, ty),
        }
    }

    /// Returns whether `from` points at an array of what `to` points at.
    fn decays(&self, from: Id, to: Id) -> bool {
        matches!((self.kind(from), self.kind(to)), (Kind::Pointer(_, whole), Kind::Pointer(_, part))
            if matches!(self.kind(whole), Kind::Array(element, _) if element == part))
    }

    /// Casts a pointer to another pointee type, in the same storage class.
    pub fn point_at(&mut self, pointer: Typed, pointee: Id) -> Result<Typed> {
        let ty = self.ty(Kind::Pointer(self.pointer(pointer.ty)?.0, pointee))?;
        self.cast(pointer, ty)
    }
}
