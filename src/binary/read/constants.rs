//! Reads constants as the attributes that `spirv.Constant` takes.
//!
//! SPIR-V builds a composite from the ids of its parts, while an attribute holds the whole value:
//!
//! ```text
//! %1 = OpConstant %int 1
//! %2 = OpConstant %int 2
//! %3 = OpConstantComposite %vector %1 %2    =>   dense<[1, 2]> : vector<2xi32>
//! ```
//!
//! An attribute can hold scalars, vectors and arrays of them. For any other constant, such as a
//! struct, the functions here return `None`, and [`globals`](super::globals) builds it from ops.
//! Nothing here creates an op. The type of a composite must have been read before its value is
//! asked for.

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::decorations::check_undecorated;
use super::error::{ReadResult, past_limit};
use super::types::{TypeReader, Types};
use crate::mlir::Attribute;
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Scalar, TypeLimit};

/// The value of a constant.
#[derive(Clone, Copy)]
pub struct Constant<'c> {
    pub value: Attribute<'c>,
    /// How many numbers it has when printed. Parts may be shared, so this can be exponential in the
    /// size of the binary.
    size: usize,
}

/// The value of each constant that has been read, or `None` if no attribute can hold it.
#[derive(Default)]
pub struct Constants<'c>(FxHashMap<Id, Option<Constant<'c>>>);

impl<'c> Constants<'c> {
    /// Returns the value of the constant `id`, if an attribute can hold it. `depth` is the number
    /// of composites around it.
    pub fn value(
        &mut self,
        types: &mut Types<'_, 'c>,
        attributes: &Attributes<'_, 'c>,
        id: Id,
        user: Instruction,
        depth: usize,
    ) -> ReadResult<Option<Constant<'c>>> {
        if let Some(&known) = self.0.get(&id) {
            return Ok(known);
        }
        let source = types.index.definition(id, user)?;
        if depth == MAX_TYPE_DEPTH {
            return Err(past_limit(source, TypeLimit::Depth));
        }
        let single = |value| Constant { value, size: 1 };
        let constant = match source.opcode() {
            Opcode::Constant | Opcode::ConstantTrue | Opcode::ConstantFalse => {
                Some(single(scalar_value(types, attributes, source)?))
            }
            Opcode::ConstantNull => types
                .open_type(source.words[0], source)
                .and_then(|ty| zero(types, attributes, &ty, source))?
                .map(single),
            Opcode::ConstantComposite => self.composite(types, attributes, source, depth)?,
            Opcode::ConstantCompositeReplicateEXT
            | Opcode::SpecConstantComposite
            | Opcode::SpecConstantCompositeReplicateEXT
            | Opcode::SpecConstantOp => None,
            Opcode::Undef
            | Opcode::Variable
            | Opcode::SpecConstant
            | Opcode::SpecConstantTrue
            | Opcode::SpecConstantFalse => return Ok(None),
            _ => {
                return Err(user.fail(format_args!(
                    "it uses {source} as a value, which is not one that it can reach"
                )));
            }
        };
        check_undecorated(types.index, id)?;
        self.0.insert(id, constant);
        Ok(constant)
    }

    /// Returns the value of an `OpConstantComposite`, if an attribute can hold it.
    fn composite(
        &mut self,
        types: &mut Types<'_, 'c>,
        attributes: &Attributes<'_, 'c>,
        source: Instruction,
        depth: usize,
    ) -> ReadResult<Option<Constant<'c>>> {
        let (ty, ids) = (types.open_type(source.words[0], source)?, &source.words[2..]);
        let is_right_count = match ty {
            _ if types.placeholders.is_specialized(&ty) => return Ok(None),
            spirv::Type::Tensor(..) => true,
            _ => types.part_count(&ty, source)? == ids.len(),
        };
        if !is_right_count {
            return Err(source.fail("it has not one operand for each part of its type"));
        }
        match ty {
            spirv::Type::Vector(scalar, _)
            | spirv::Type::CooperativeMatrix(scalar, _)
            | spirv::Type::Tensor(scalar, _) => {
                let mut numbers = Vec::new();
                let is_known = flatten(types, source, scalar, &mut numbers, 0)?;
                is_known
                    .then(|| {
                        Ok(Constant {
                            value: attributes.dense(scalar, &numbers, &ty, source)?,
                            size: numbers.len(),
                        })
                    })
                    .transpose()
            }
            spirv::Type::Array { .. } => {
                let parts: Vec<_> = ids
                    .iter()
                    .map(|&id| self.value(types, attributes, id, source, depth + 1))
                    .collect::<ReadResult<_>>()?;
                let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() else {
                    return Ok(None);
                };
                // An array that is too large to print is built from ops, which can share its parts.
                let size = Some(parts.iter().map(|part| part.size).sum())
                    .filter(|&size| size <= MAX_TYPE_PARTS);
                Ok(size.map(|size| Constant {
                    value: attributes
                        .context
                        .array(&Vec::from_iter(parts.iter().map(|part| part.value))),
                    size,
                }))
            }
            _ => Ok(None),
        }
    }

    /// Returns the attribute for an `OpConstantCompositeReplicateEXT`, which is its innermost part
    /// that is not itself replicated.
    pub fn replicated(
        &mut self,
        types: &mut Types<'_, 'c>,
        attributes: &Attributes<'_, 'c>,
        source: Instruction,
        depth: usize,
    ) -> ReadResult<Option<Attribute<'c>>> {
        let [ty, _, part] = source.exactly()?;
        let inner = types.index.definition(part, source)?;
        match inner.opcode() {
            _ if types.open_type(ty, source)?.part(None).is_none() => Ok(None),
            Opcode::ConstantCompositeReplicateEXT if depth < MAX_TYPE_DEPTH => {
                self.replicated(types, attributes, inner, depth + 1)
            }
            _ => Ok(self.value(types, attributes, part, source, 0)?.map(|constant| constant.value)),
        }
    }
}

/// Returns the null value of `ty`, if an attribute can hold it.
pub fn zero<'c>(
    types: &Types<'_, 'c>,
    attributes: &Attributes<'_, 'c>,
    ty: &spirv::Type,
    source: Instruction,
) -> ReadResult<Option<Attribute<'c>>> {
    match (ty, ty.innermost_element()) {
        (&spirv::Type::Scalar(scalar), _) => attributes.number(scalar, 0, source).map(Some),
        (
            &(spirv::Type::Vector(scalar, _)
            | spirv::Type::CooperativeMatrix(scalar, _)
            | spirv::Type::Tensor(scalar, _)),
            _,
        ) => attributes.dense(scalar, &[0], ty, source).map(Some),
        (_, &spirv::Type::Scalar(scalar)) => {
            // `spirv.Constant` takes a flat tensor as the value of nested arrays of scalars.
            let levels = std::iter::successors(Some(ty.clone()), |ty| ty.part(None));
            let count = levels
                .map_while(|level| match level {
                    _ if types.placeholders.is_specialized(&level) => Some(None),
                    spirv::Type::Array { length, .. } => Some(length),
                    _ => None,
                })
                .try_fold(1_u32, |count, length| count.checked_mul(length?));
            count
                .map(|count| {
                    attributes.dense(
                        scalar,
                        &[0],
                        &format_args!("tensor<{count}x{scalar}>"),
                        source,
                    )
                })
                .transpose()
        }
        _ => Ok(None),
    }
}

/// Returns the value of a scalar constant, or the default value of a specialization constant.
pub fn scalar_value<'c>(
    types: &mut Types<'_, 'c>,
    attributes: &Attributes<'_, 'c>,
    source: Instruction,
) -> ReadResult<Attribute<'c>> {
    let (scalar, bits) = scalar_bits(types, source)?;
    attributes.number(scalar, bits, source)
}

/// Appends the bits of each scalar in `source` to `numbers`. Returns false if one is not a plain
/// constant.
fn flatten(
    types: &mut Types,
    source: Instruction,
    scalar: Scalar,
    numbers: &mut Vec<u64>,
    depth: usize,
) -> ReadResult<bool> {
    if numbers.len() > MAX_TYPE_PARTS || depth == MAX_TYPE_DEPTH {
        return Err(past_limit(source, TypeLimit::Parts));
    }
    match source.opcode() {
        Opcode::ConstantComposite if source.words.len() > 2 => {
            for &id in &source.words[2..] {
                let part = types.index.definition(id, source)?;
                if !flatten(types, part, scalar, numbers, depth + 1)? {
                    return Ok(false);
                }
            }
        }
        Opcode::Constant | Opcode::ConstantTrue | Opcode::ConstantFalse | Opcode::ConstantNull => {
            match scalar_bits(types, source)? {
                (own, bits) if own == scalar => numbers.push(bits),
                _ => return Err(source.fail("it is not of the type that its composite holds")),
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Returns the type and the bits of a scalar constant, or of the default value of a specialization
/// constant.
fn scalar_bits(types: &mut Types, source: Instruction) -> ReadResult<(Scalar, u64)> {
    let ([ty, _], mut rest) = source.leading()?;
    let (scalar, bits) = match (source.opcode(), types.open_type(ty, source)?) {
        (Opcode::ConstantNull, spirv::Type::Scalar(scalar)) => (scalar, 0),
        (Opcode::ConstantTrue | Opcode::SpecConstantTrue, spirv::Type::Scalar(Scalar::Bool)) => {
            (Scalar::Bool, 1)
        }
        (Opcode::ConstantFalse | Opcode::SpecConstantFalse, spirv::Type::Scalar(Scalar::Bool)) => {
            (Scalar::Bool, 0)
        }
        (Opcode::Constant | Opcode::SpecConstant, spirv::Type::Scalar(scalar))
            if scalar != Scalar::Bool =>
        {
            (scalar, rest.literal(scalar.bits())?)
        }
        _ => return Err(source.fail("it is no scalar constant of its type")),
    };
    rest.finish().map(|()| (scalar, bits))
}
