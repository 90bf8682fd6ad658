//! Constants, and all else outside the functions, as ops at each use.
//!
//! `spirv.Constant` holds scalars, vectors and arrays of them. Any other constant is put
//! together by `spirv.CompositeConstruct`.

use rustc_hash::FxHashMap;

use super::{Read, Reader};
use crate::mlir::{Attribute, AttributeExt, NewOp, Place, Type, Value, ops};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Scalar, Signedness, TypeLimit};

#[derive(Clone, Copy)]
pub struct Constant<'c> {
    pub value: Attribute<'c>,
    /// How many numbers it is printed with.
    size: usize,
}

/// To this depth an operation is made again at each use within another, as upstream makes it.
const UNSHARED_DEPTH: usize = 2;

/// The composites that one use has made so far, so that a shared part is made once.
pub type Made<'c> = FxHashMap<Id, Value<'c>>;

impl<'r, 'c> Reader<'r, 'c> {
    /// `source` defines something outside the functions, or is an `OpUndef`.
    pub(super) fn remake(
        &mut self,
        source: Instruction,
        user: Instruction,
        made: &mut Made<'c>,
        depth: usize,
    ) -> Read<Value<'c>> {
        let &[type_id, id, ref rest @ ..] = source.words else {
            return Err(user.fail(format_args!("it uses {source} as a value")));
        };
        if let Some(&known) = made.get(&id) {
            return Ok(known);
        }
        if depth == MAX_TYPE_DEPTH {
            return Err(source.fail(TypeLimit::Depth));
        }
        let (name, attribute) = match source.opcode() {
            Opcode::Variable => {
                (ops::spirv::MLIR_ADDRESSOF, Some(("variable", self.symbol(id, "var").1)))
            }
            Opcode::Undef => (ops::spirv::UNDEF, None),
            Opcode::GraphConstantARM => (
                ops::spirv::ARM_GRAPH_CONSTANT,
                Some(("graph_constant_id", self.word_attribute(source.exactly::<3>()?[2]))),
            ),
            Opcode::SpecConstant
            | Opcode::SpecConstantTrue
            | Opcode::SpecConstantFalse
            | Opcode::SpecConstantComposite
            | Opcode::SpecConstantCompositeReplicateEXT
                if self.constant_symbol(source)?.is_some() =>
            {
                (ops::spirv::MLIR_REFERENCEOF, Some(("spec_const", self.spec_constants[&id])))
            }
            Opcode::ConstantCompositeReplicateEXT if self.replicated(source, 0)?.is_some() => (
                ops::spirv::EXT_CONSTANT_COMPOSITE_REPLICATE,
                self.replicated(source, 0)?.map(|value| ("value", value)),
            ),
            _ => match self.constant(id, user, 0)? {
                Some(constant) => (ops::spirv::CONSTANT, Some(("value", constant.value))),
                None => {
                    let value = self.compose(source, type_id, rest, made, depth + 1)?;
                    if source.opcode() != Opcode::SpecConstantOp || depth >= UNSHARED_DEPTH {
                        made.insert(id, value);
                    }
                    return Ok(value);
                }
            },
        };
        let ty = self.ty(type_id, source)?;
        Ok(self
            .insert_unlocated(
                NewOp::new(name, &[]).attributes(attribute.as_slice()).result(ty),
                source,
            )
            .result())
    }

    fn compose(
        &mut self,
        source: Instruction,
        type_id: Id,
        operands: &[Id],
        made: &mut Made<'c>,
        depth: usize,
    ) -> Read<Value<'c>> {
        let ty = self.ty(type_id, source)?;
        let mut part =
            |this: &mut Self, id| this.remake(this.global(id, source)?, source, made, depth);
        let parts = match (source.opcode(), operands) {
            (Opcode::SpecConstantOp, &[code, ref words @ ..]) => {
                let inner = Instruction { code: code as u16, offset: source.offset, words };
                return self.spec_constant_operation(inner, ty, &mut part);
            }
            (Opcode::ConstantNull, _) => {
                let open = self.open_type(type_id, source)?;
                return self.zero_value(&open, source, &mut 0, 0);
            }
            (
                Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT,
                &[only],
            ) => {
                let open = self.open_type(type_id, source)?;
                vec![part(self, only)?; self.part_count(&open, source)?]
            }
            _ => operands.iter().map(|&id| part(self, id)).collect::<Read<Vec<_>>>()?,
        };
        if self.is_specialized_array(type_id, source)? {
            return Ok(self.call_opcode(Opcode::CompositeConstruct, &parts, ty, source)?.result());
        }
        Ok(self
            .insert_unlocated(
                NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &parts).result(ty),
                source,
            )
            .result())
    }

    /// The definition of a constant's part.
    fn global(&self, id: Id, user: Instruction) -> Read<Instruction<'r>> {
        let source = self.index.definition(id, user)?;
        (source.offset < user.offset)
            .then_some(source)
            .ok_or_else(|| user.fail(format_args!("%{id} is defined after it")))
    }

    fn spec_constant_operation(
        &mut self,
        inner: Instruction,
        ty: Type<'c>,
        part: &mut dyn FnMut(&mut Self, Id) -> Read<Value<'c>>,
    ) -> Read<Value<'c>> {
        let info = Some(self.index.op_info(inner)?)
            .filter(|info| info.has_result && inner.opcode() != Opcode::ExtInst);
        let info = info.ok_or_else(|| inner.fail("it cannot be in an OpSpecConstantOp"))?;
        let op = self.regular_op(info, inner.operands(), Some(ty), part)?;
        let is_constant = |value: Value| {
            let name = value.defining_op().map(|op| op.name());
            matches!(
                name,
                Some(
                    ops::spirv::CONSTANT
                        | ops::spirv::MLIR_REFERENCEOF
                        | ops::spirv::SPEC_CONSTANT_OPERATION
                )
            )
        };
        // Where the dialect cannot wrap the op, it computes the same value at run time.
        if !info.is_spec_constant_op || !op.operands().all(is_constant) {
            return Ok(op.result());
        }
        let body = [self.context.builder.block(&[], op.location())];
        let (builder, at) = (&self.context.builder, op.location());
        let wrapper =
            NewOp::new(ops::spirv::SPEC_CONSTANT_OPERATION, &[]).result(ty).regions(&body);
        let wrapper = builder.insert(wrapper, at, Place::After(op));
        op.move_to(Place::EndOf(body[0]));
        builder.insert(
            NewOp::new(ops::spirv::MLIR_YIELD, &[op.result()]),
            at,
            Place::EndOf(body[0]),
        );
        Ok(wrapper.result())
    }

    /// How many operands it takes to construct a composite.
    pub(super) fn part_count(&self, ty: &spirv::Type, source: Instruction) -> Read<usize> {
        let count = match *self.types.definitions.resolve(ty) {
            spirv::Type::Vector(_, count) | spirv::Type::Matrix { columns: count, .. } => {
                count.into()
            }
            _ if self.sizes.is_specialized(ty) => {
                return Err(source.fail("it repeats one part as often as the host will say"));
            }
            spirv::Type::Array { length: Some(length), .. } => length as usize,
            spirv::Type::Struct(ref body) => body.members.len(),
            spirv::Type::CooperativeMatrix(..) => 1,
            _ => {
                return Err(
                    source.fail("MLIR's spirv dialect has no op that makes a value of its type")
                );
            }
        };
        (count <= MAX_TYPE_PARTS).then_some(count).ok_or_else(|| source.fail(TypeLimit::Parts))
    }

    fn zero_value(
        &mut self,
        open: &spirv::Type,
        source: Instruction,
        size: &mut usize,
        depth: usize,
    ) -> Read<Value<'c>> {
        let ty = self.make_type(open, source)?;
        if let Some(value) = self.zero(open, source)? {
            return Ok(self
                .insert_unlocated(
                    NewOp::new(ops::spirv::CONSTANT, &[])
                        .attributes(&[("value", value)])
                        .result(ty),
                    source,
                )
                .result());
        }
        if self.sizes.is_specialized(open) {
            return Ok(self.call_opcode(Opcode::ConstantNull, &[], ty, source)?.result());
        }
        let whole = self.types.definitions.resolve(open).clone();
        let count = self.part_count(&whole, source)?;
        *size += count;
        if *size > MAX_TYPE_PARTS || depth == MAX_TYPE_DEPTH {
            return Err(source.fail(TypeLimit::Parts));
        }
        let distinct = (0..if matches!(whole, spirv::Type::Struct(_)) { count } else { 1 })
            .filter_map(|at| whole.part(Some(at)));
        let parts: Vec<_> = distinct
            .map(|part| self.zero_value(&part, source, size, depth + 1))
            .collect::<Read<_>>()?;
        let parts = Vec::from_iter(parts.into_iter().cycle().take(count));
        Ok(self
            .insert_unlocated(
                NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &parts).result(ty),
                source,
            )
            .result())
    }

    /// None if `spirv.Constant` cannot have this type.
    fn zero(&self, ty: &spirv::Type, source: Instruction) -> Read<Option<Attribute<'c>>> {
        match (ty, ty.innermost_element()) {
            (&spirv::Type::Scalar(scalar), _) => self.number(scalar, 0, source).map(Some),
            (
                &(spirv::Type::Vector(scalar, _)
                | spirv::Type::CooperativeMatrix(scalar, _)
                | spirv::Type::Tensor(scalar, _)),
                _,
            ) => self.dense(scalar, &[0], ty, source).map(Some),
            (_, &spirv::Type::Scalar(scalar)) => {
                let levels = std::iter::successors(Some(ty.clone()), |ty| ty.part(None));
                let count = levels
                    .map_while(|level| match level {
                        _ if self.sizes.is_specialized(&level) => Some(None),
                        spirv::Type::Array { length, .. } => Some(length),
                        _ => None,
                    })
                    .try_fold(1_u32, |count, length| count.checked_mul(length?));
                count
                    .map(|count| {
                        self.dense(scalar, &[0], &format_args!("tensor<{count}x{scalar}>"), source)
                    })
                    .transpose()
            }
            _ => Ok(None),
        }
    }

    /// The value of a constant, if `spirv.Constant` can hold it.
    pub(super) fn constant(
        &mut self,
        id: Id,
        user: Instruction,
        depth: usize,
    ) -> Read<Option<Constant<'c>>> {
        if let Some(&known) = self.constants.get(&id) {
            return Ok(known);
        }
        let source = self.index.definition(id, user)?;
        if depth == MAX_TYPE_DEPTH {
            return Err(source.fail(TypeLimit::Depth));
        }
        let single = |value| Constant { value, size: 1 };
        let constant = match source.opcode() {
            Opcode::Constant | Opcode::ConstantTrue | Opcode::ConstantFalse => {
                Some(single(self.scalar_value(source)?))
            }
            Opcode::ConstantNull => self
                .open_type(source.words[0], source)
                .and_then(|ty| self.zero(&ty, source))?
                .map(single),
            Opcode::ConstantComposite => self.composite(source, depth)?,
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
        self.check_undecorated(id)?;
        self.constants.insert(id, constant);
        Ok(constant)
    }

    fn composite(&mut self, source: Instruction, depth: usize) -> Read<Option<Constant<'c>>> {
        let (ty, ids) = (self.open_type(source.words[0], source)?, &source.words[2..]);
        let is_right_count = match ty {
            _ if self.sizes.is_specialized(&ty) => return Ok(None),
            spirv::Type::Tensor(..) => true,
            _ => self.part_count(&ty, source)? == ids.len(),
        };
        if !is_right_count {
            return Err(source.fail("it has not one operand for each part of its type"));
        }
        match ty {
            spirv::Type::Vector(scalar, _)
            | spirv::Type::CooperativeMatrix(scalar, _)
            | spirv::Type::Tensor(scalar, _) => {
                let mut numbers = Vec::new();
                let is_known = self.flatten(source, scalar, &mut numbers, 0)?;
                is_known
                    .then(|| {
                        Ok(Constant {
                            value: self.dense(scalar, &numbers, &ty, source)?,
                            size: numbers.len(),
                        })
                    })
                    .transpose()
            }
            spirv::Type::Array { .. } => {
                let parts: Vec<_> = ids
                    .iter()
                    .map(|&id| self.constant(id, source, depth + 1))
                    .collect::<Read<_>>()?;
                let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() else {
                    return Ok(None);
                };
                // One that shares too much to be printed is put together from its parts.
                let size = Some(parts.iter().map(|part| part.size).sum())
                    .filter(|&size| size <= MAX_TYPE_PARTS);
                Ok(size.map(|size| Constant {
                    value: self.context.array(&Vec::from_iter(parts.iter().map(|part| part.value))),
                    size,
                }))
            }
            _ => Ok(None),
        }
    }

    /// Adds the numbers in a constant to a list. False if one is not a plain constant.
    fn flatten(
        &mut self,
        source: Instruction,
        scalar: Scalar,
        numbers: &mut Vec<u64>,
        depth: usize,
    ) -> Read<bool> {
        if numbers.len() > MAX_TYPE_PARTS || depth == MAX_TYPE_DEPTH {
            return Err(source.fail(TypeLimit::Parts));
        }
        match source.opcode() {
            Opcode::ConstantComposite if source.words.len() > 2 => {
                for &id in &source.words[2..] {
                    if !self.flatten(
                        self.index.definition(id, source)?,
                        scalar,
                        numbers,
                        depth + 1,
                    )? {
                        return Ok(false);
                    }
                }
            }
            Opcode::Constant
            | Opcode::ConstantTrue
            | Opcode::ConstantFalse
            | Opcode::ConstantNull => match self.bits(source)? {
                (own, bits) if own == scalar => numbers.push(bits),
                _ => return Err(source.fail("it is not of the type that its composite holds")),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The value that the dialect gives a replicated constant: its innermost part that is not replicated.
    fn replicated(&mut self, source: Instruction, depth: usize) -> Read<Option<Attribute<'c>>> {
        let [ty, _, part] = source.exactly()?;
        let inner = self.index.definition(part, source)?;
        match inner.opcode() {
            _ if self.open_type(ty, source)?.part(None).is_none() => Ok(None),
            Opcode::ConstantCompositeReplicateEXT if depth < MAX_TYPE_DEPTH => {
                self.replicated(inner, depth + 1)
            }
            _ => Ok(self.constant(part, source, 0)?.map(|constant| constant.value)),
        }
    }

    /// Of a scalar constant, or the default of a specialization constant.
    fn bits(&mut self, source: Instruction) -> Read<(Scalar, u64)> {
        let ([ty, _], mut rest) = source.leading()?;
        let (scalar, bits) = match (source.opcode(), self.open_type(ty, source)?) {
            (Opcode::ConstantNull, spirv::Type::Scalar(scalar)) => (scalar, 0),
            (
                Opcode::ConstantTrue | Opcode::SpecConstantTrue,
                spirv::Type::Scalar(Scalar::Bool),
            ) => (Scalar::Bool, 1),
            (
                Opcode::ConstantFalse | Opcode::SpecConstantFalse,
                spirv::Type::Scalar(Scalar::Bool),
            ) => (Scalar::Bool, 0),
            (Opcode::Constant | Opcode::SpecConstant, spirv::Type::Scalar(scalar))
                if scalar != Scalar::Bool =>
            {
                (scalar, rest.literal(scalar.bits())?)
            }
            _ => return Err(source.fail("it is no scalar constant of its type")),
        };
        rest.finish().map(|()| (scalar, bits))
    }

    pub(super) fn scalar_value(&mut self, source: Instruction) -> Read<Attribute<'c>> {
        let (scalar, bits) = self.bits(source)?;
        self.number(scalar, bits, source)
    }

    pub(super) fn number(
        &self,
        scalar: Scalar,
        bits: u64,
        source: Instruction,
    ) -> Read<Attribute<'c>> {
        match scalar {
            Scalar::Int(..) => Ok(Attribute::integer(
                self.context.mlir_type(&scalar.into()),
                scalar.sign_extend(bits),
            )),
            Scalar::Bool => self.parse_attribute(&literal(scalar, bits), source),
            _ => self.parse_attribute(&format!("{} : {scalar}", literal(scalar, bits)), source),
        }
    }

    /// `ty` is shaped, and has one element for each number or is to be filled with the only one.
    pub(super) fn dense(
        &self,
        scalar: Scalar,
        numbers: &[u64],
        ty: &dyn std::fmt::Display,
        source: Instruction,
    ) -> Read<Attribute<'c>> {
        let text = match numbers {
            [first, rest @ ..] if rest.iter().all(|bits| bits == first) => literal(scalar, *first),
            _ if scalar == Scalar::Bool => format!(
                "[{}]",
                Vec::from_iter(numbers.iter().map(|&bits| literal(scalar, bits))).join(", ")
            ),
            // The bytes in hexadecimal need no brackets for the shape.
            _ => {
                let bytes = numbers
                    .iter()
                    .flat_map(|bits| bits.to_le_bytes().into_iter().take(scalar.bytes() as usize));
                format!("\"0x{}\"", String::from_iter(bytes.map(|byte| format!("{byte:02x}"))))
            }
        };
        self.parse_attribute(&format!("dense<{text}> : {ty}"), source)
    }
}

/// A float is given by its bits, which keeps a NaN's.
fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Int(_, Signedness::Signed) => scalar.sign_extend(bits).to_string(),
        Scalar::Int(..) => bits.to_string(),
        Scalar::Float(_) | Scalar::BFloat16 => format!("{bits:#x}"),
    }
}
