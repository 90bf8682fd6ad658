//! Attributes as constants.

use super::{Writer, Written};
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Printed, Type};
use crate::spirv::words::{Id, Opcode, WriteError};
use crate::spirv::{self, Scalar};

/// The numbers in a `dense<...>` that are yet to be used. A splat's one number is never used up.
enum Numbers {
    Splat(u64),
    Each(std::vec::IntoIter<u64>),
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn constant(&mut self, value: Attribute<'c>, ty: Type<'c>) -> Written<Id> {
        if let Some(&known) = self.constants.get(&(value, ty)) {
            return Ok(known);
        }
        let type_id = self.type_id(ty)?;
        let id = if value.is_array() {
            let (element, elements) = (self.element_type(ty)?, value.elements());
            if !matches!(self.context.spirv_type(ty)?, spirv::Type::Array { length: Some(length), .. } if length as usize == elements.len())
            {
                return Err(untyped!("it gives {} elements for {}", elements.len(), ty.text()));
            }
            let parts: Vec<_> = elements
                .into_iter()
                .map(|part| self.constant(part, element))
                .collect::<Written<_>>()?;
            self.out.module.constant(Opcode::ConstantComposite, type_id, &parts)?
        } else {
            let bits = value
                .to_bits()
                .ok_or_else(|| untyped!("its value must be a number, an array or `dense<...>`"))?;
            let mut numbers = match bits[..] {
                [only] => Numbers::Splat(only),
                _ => Numbers::Each(bits.into_iter()),
            };
            self.dense(&mut numbers, ty)?
        };
        self.constants.insert((value, ty), id);
        Ok(id)
    }

    pub(super) fn element_type(&mut self, composite: Type<'c>) -> Written<Type<'c>> {
        let shell = self.context.shell(composite)?;
        let simple = || Some(self.context.mlir_type(&shell.outer.part(None)?));
        shell
            .parts
            .first()
            .copied()
            .or_else(simple)
            .ok_or_else(|| untyped!("{} has no elements", composite.text()))
    }

    fn dense(&mut self, numbers: &mut Numbers, ty: Type<'c>) -> Written<Id> {
        let (whole, type_id) = (self.context.spirv_type(ty)?, self.type_id(ty)?);
        let count = match whole {
            spirv::Type::Scalar(scalar) => return self.number(numbers, scalar),
            spirv::Type::Tensor(..) if matches!(numbers, Numbers::Splat(0)) => {
                return Ok(self.out.module.constant(Opcode::ConstantNull, type_id, &[])?);
            }
            spirv::Type::Tensor(scalar, _) => {
                return self.tensor(numbers, scalar, &whole.shape().unwrap_or_default().0);
            }
            spirv::Type::CooperativeMatrix(..) if matches!(numbers, Numbers::Splat(_)) => 1,
            spirv::Type::Vector(_, lanes) => lanes.into(),
            spirv::Type::Array { length: Some(length), .. } => length,
            _ => return Err(untyped!("SPIR-V has no such constant of type {}", ty.text())),
        };
        let element = self.element_type(ty)?;
        self.composite(numbers, type_id, count, |this, numbers| this.dense(numbers, element))
    }

    /// A tensor is a composite of tensors of one rank less.
    fn tensor(
        &mut self,
        numbers: &mut Numbers,
        scalar: Scalar,
        sizes: &[Option<u32>],
    ) -> Written<Id> {
        match sizes {
            [] => self.number(numbers, scalar),
            [Some(count), inner @ ..] if sizes.len() <= spirv::MAX_TYPE_DEPTH => {
                let ty = self.out.module.tensor_type(scalar, sizes)?;
                self.composite(numbers, ty, *count, |this, numbers| {
                    this.tensor(numbers, scalar, inner)
                })
            }
            _ => Err(untyped!(
                "a constant tensor needs a fixed shape, of rank at most {}",
                spirv::MAX_TYPE_DEPTH
            )),
        }
    }

    fn composite(
        &mut self,
        numbers: &mut Numbers,
        ty: Id,
        count: u32,
        mut part: impl FnMut(&mut Self, &mut Numbers) -> Written<Id>,
    ) -> Written<Id> {
        let parts = match (WriteError::check_length(count as usize + 2), &numbers) {
            (Err(_), Numbers::Splat(0)) => {
                return Ok(self.out.module.constant(Opcode::ConstantNull, ty, &[])?);
            }
            (Err(too_long), _) => return Err(too_long.into()),
            (_, Numbers::Splat(_)) => vec![part(self, numbers)?; count as usize],
            _ => (0..count).map(|_| part(self, numbers)).collect::<Written<_>>()?,
        };
        Ok(self.out.module.constant(Opcode::ConstantComposite, ty, &parts)?)
    }

    fn number(&mut self, numbers: &mut Numbers, scalar: Scalar) -> Written<Id> {
        let bits = match numbers {
            Numbers::Splat(bits) => *bits,
            Numbers::Each(rest) => {
                rest.next().ok_or_else(|| untyped!("its value has too few elements"))?
            }
        };
        Ok(self.out.module.scalar_constant(scalar, bits)?)
    }

    /// `value` may be for the composite's elements, or for theirs, and so on.
    pub(super) fn replicated(&mut self, value: Attribute<'c>, ty: Type<'c>) -> Written<Id> {
        let (type_id, element) = (self.type_id(ty)?, self.element_type(ty)?);
        let levels =
            std::iter::successors(self.context.spirv_type(element)?.part(None), |ty| ty.part(None));
        let part = match levels.count() > value.nesting() {
            true => self.replicated(value, element)?,
            false => self.constant(value, element)?,
        };
        Ok(self.out.module.constant(Opcode::ConstantCompositeReplicateEXT, type_id, &[part])?)
    }
}
