//! Declares the values of `spirv.Constant` ops as SPIR-V constants.
//!
//! The dialect has a constant op in each function that needs one, and keeps a whole composite in
//! one attribute. SPIR-V declares each constant once, outside the functions, and builds a composite
//! from the ids of its parts:
//!
//! ```text
//! spirv.Constant dense<[1, 2]> : vector<2xi32>   =>   %1 = OpConstant %int 1
//!                                                     %2 = OpConstant %int 2
//!                                                     %3 = OpConstantComposite %vector %1 %2
//! ```

use rustc_hash::FxHashMap;

use super::error::WriteResult;
use super::types::Types;
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Printed, Type};
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode, WriteError};
use crate::spirv::{self, Scalar};

/// The id of each constant that has been declared, by its value and type.
#[derive(Default)]
pub struct Constants<'c>(FxHashMap<(Attribute<'c>, Type<'c>), Id>);

impl<'c> Constants<'c> {
    /// Returns the id of the constant `value` of type `ty`, and declares it if it is new.
    pub fn id(
        &mut self,
        out: &mut TypedBuilder,
        types: &mut Types<'_, 'c>,
        value: Attribute<'c>,
        ty: Type<'c>,
    ) -> WriteResult<Id> {
        if let Some(&known) = self.0.get(&(value, ty)) {
            return Ok(known);
        }
        let type_id = types.id(out, ty)?;
        let id = if value.is_array() {
            let (element, elements) = (types.element_type(ty)?, value.elements());
            let length = match types.context.spirv_type(ty)? {
                spirv::Type::Array { length, .. } => length,
                _ => None,
            };
            if length.is_none_or(|length| length as usize != elements.len()) {
                return Err(invalid!("it gives {} elements for {}", elements.len(), ty.text()));
            }
            let parts: Vec<_> = elements
                .into_iter()
                .map(|part| self.id(out, types, part, element))
                .collect::<WriteResult<_>>()?;
            out.module.constant(Opcode::ConstantComposite, type_id, &parts)?
        } else {
            let bits = value.to_bits().ok_or_else(|| {
                unsupported!("its value must be a number, an array or `dense<...>`")
            })?;
            let mut numbers = match bits[..] {
                [only] => Numbers::Splat(only),
                _ => Numbers::Each(bits.into_iter()),
            };
            dense(out, types, &mut numbers, ty)?
        };
        self.0.insert((value, ty), id);
        Ok(id)
    }

    /// Declares an `OpConstantCompositeReplicateEXT` of type `ty`. `value` is the part that is
    /// repeated. If it is less deeply nested than an element of `ty`, that element is a replicated
    /// composite too.
    pub fn replicated(
        &mut self,
        out: &mut TypedBuilder,
        types: &mut Types<'_, 'c>,
        value: Attribute<'c>,
        ty: Type<'c>,
    ) -> WriteResult<Id> {
        let (type_id, element) = (types.id(out, ty)?, types.element_type(ty)?);
        let levels = std::iter::successors(types.context.spirv_type(element)?.part(None), |ty| {
            ty.part(None)
        });
        let part = match levels.count() > value.nesting() {
            true => self.replicated(out, types, value, element)?,
            false => self.id(out, types, value, element)?,
        };
        Ok(out.module.constant(Opcode::ConstantCompositeReplicateEXT, type_id, &[part])?)
    }
}

/// The bits of the numbers in an attribute, in row-major order.
enum Numbers {
    /// One number for every element.
    Splat(u64),
    /// The numbers that have not been used yet.
    Each(std::vec::IntoIter<u64>),
}

/// Declares a constant of type `ty` from the next of `numbers`.
fn dense<'c>(
    out: &mut TypedBuilder,
    types: &mut Types<'_, 'c>,
    numbers: &mut Numbers,
    ty: Type<'c>,
) -> WriteResult<Id> {
    let (whole, type_id) = (types.context.spirv_type(ty)?, types.id(out, ty)?);
    let count = match whole {
        spirv::Type::Scalar(scalar) => return number(out, numbers, scalar),
        spirv::Type::Tensor(..) if matches!(numbers, Numbers::Splat(0)) => {
            return Ok(out.module.constant(Opcode::ConstantNull, type_id, &[])?);
        }
        spirv::Type::Tensor(scalar, _) => {
            return tensor(out, numbers, scalar, &whole.shape().unwrap_or_default().0);
        }
        spirv::Type::CooperativeMatrix(..) if matches!(numbers, Numbers::Splat(_)) => 1,
        spirv::Type::Vector(_, lanes) => lanes.into(),
        spirv::Type::Array { length: Some(length), .. } => length,
        _ => return Err(unsupported!("SPIR-V has no such constant of type {}", ty.text())),
    };
    let element = types.element_type(ty)?;
    composite(out, numbers, type_id, count, |out, numbers| dense(out, types, numbers, element))
}

/// Declares a tensor, which is a composite of tensors of one rank less.
fn tensor(
    out: &mut TypedBuilder,
    numbers: &mut Numbers,
    scalar: Scalar,
    sizes: &[Option<u32>],
) -> WriteResult<Id> {
    match sizes {
        [] => number(out, numbers, scalar),
        [Some(count), inner @ ..] if sizes.len() <= spirv::MAX_TYPE_DEPTH => {
            let ty = out.module.tensor_type(scalar, sizes)?;
            composite(out, numbers, ty, *count, |out, numbers| tensor(out, numbers, scalar, inner))
        }
        _ => Err(unsupported!(
            "a constant tensor needs a fixed shape, of rank at most {}",
            spirv::MAX_TYPE_DEPTH
        )),
    }
}

/// Declares a composite of `count` parts, which `part` declares. If they are too many for one
/// instruction and are all zero, it declares an `OpConstantNull`.
fn composite(
    out: &mut TypedBuilder,
    numbers: &mut Numbers,
    ty: Id,
    count: u32,
    mut part: impl FnMut(&mut TypedBuilder, &mut Numbers) -> WriteResult<Id>,
) -> WriteResult<Id> {
    // The instruction also has a word for its type and one for its id.
    let parts = match (WriteError::check_length(count as usize + 2), &numbers) {
        (Err(_), Numbers::Splat(0)) => {
            return Ok(out.module.constant(Opcode::ConstantNull, ty, &[])?);
        }
        (Err(too_long), _) => return Err(too_long.into()),
        (_, Numbers::Splat(_)) => vec![part(out, numbers)?; count as usize],
        _ => (0..count).map(|_| part(out, numbers)).collect::<WriteResult<_>>()?,
    };
    Ok(out.module.constant(Opcode::ConstantComposite, ty, &parts)?)
}

/// Declares a scalar from the next of `numbers`.
fn number(out: &mut TypedBuilder, numbers: &mut Numbers, scalar: Scalar) -> WriteResult<Id> {
    let bits = match numbers {
        Numbers::Splat(bits) => *bits,
        Numbers::Each(rest) => {
            rest.next().ok_or_else(|| invalid!("its value has too few elements"))?
        }
    };
    Ok(out.module.scalar_constant(scalar, bits)?)
}
