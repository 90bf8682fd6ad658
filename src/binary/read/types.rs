//! Type declarations, read at their first use so that forward pointers need no second thought.

use std::rc::Rc;

use khronos::Decoration;
use rustc_hash::FxHashMap;

use super::{Read, Reader, spelling};
use crate::mlir::Type;
use crate::spirv::layout::Layout;
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{
    self, Definitions, Image, MAX_TYPE_DEPTH, Member, Scalar, Signedness, Struct, TypeLimit,
    grammar,
};

#[derive(Default)]
pub struct Types<'c> {
    pub definitions: Definitions,
    open: FxHashMap<Id, spirv::Type>,
    made: FxHashMap<Id, Type<'c>>,
}

impl<'c> Reader<'_, 'c> {
    #[inline]
    pub(super) fn ty(&mut self, id: Id, user: Instruction) -> Read<Type<'c>> {
        if let Some(&known) = self.types.made.get(&id) {
            return Ok(known);
        }
        let open = self.open_type(id, user)?;
        let made = self.make_type(&open, self.index.definition(id, user)?)?;
        self.types.made.insert(id, made);
        Ok(made)
    }

    /// None for void.
    pub(super) fn result_type(&mut self, id: Id, user: Instruction) -> Read<Option<Type<'c>>> {
        let is_void = self.index.definition(id, user)?.opcode() == Opcode::TypeVoid;
        (!is_void).then(|| self.ty(id, user)).transpose()
    }

    pub(super) fn make_type(&self, open: &spirv::Type, source: Instruction) -> Read<Type<'c>> {
        self.types.definitions.measure(open).map_err(|limit| source.fail(limit))?;
        let closed = self.types.definitions.close(open);
        let refused = || source.fail(format_args!("MLIR's spirv dialect has no type {closed}"));
        self.context.try_mlir_type(&closed).ok_or_else(refused)
    }

    /// Whether it is an array whose length the host specializes.
    pub(super) fn is_specialized_array(&mut self, id: Id, user: Instruction) -> Read<bool> {
        let is_array = self.index.definition(id, user)?.opcode() == Opcode::TypeArray;
        Ok(is_array && self.open_type(id, user).map(|ty| self.sizes.is_specialized(&ty))?)
    }

    pub(super) fn open_type(&mut self, id: Id, user: Instruction) -> Read<spirv::Type> {
        self.nested_type(id, user, 0)
    }

    fn nested_type(&mut self, id: Id, user: Instruction, depth: usize) -> Read<spirv::Type> {
        if let Some(known) = self.types.open.get(&id) {
            return Ok(known.clone());
        }
        let source = self.index.definition(id, user)?;
        if depth == MAX_TYPE_DEPTH {
            return Err(source.fail(TypeLimit::Depth));
        }
        let mut part = |id| self.nested_type(id, source, depth + 1);
        let ty = match (source.opcode(), &source.words[1..]) {
            (Opcode::TypePointer, &[class, pointee]) => {
                let name = spelling(&grammar::STORAGE_CLASS, class, source)?;
                part(pointee)?.pointer(name.parse().expect("Khronos has each class that MLIR has"))
            }
            (Opcode::TypeArray, &[element, length]) => {
                let element = part(element)?;
                let length = Some(self.size(length, source)?).filter(|&length| length > 0);
                element.array(
                    Some(length.ok_or_else(|| source.fail("its length is 0"))?),
                    self.stride(id)?,
                )
            }
            (Opcode::TypeRuntimeArray, &[element]) => part(element)?.array(None, self.stride(id)?),
            (Opcode::TypeStruct, members) => self.struct_type(id, members, source, depth)?,
            (
                Opcode::TypeVector
                | Opcode::TypeMatrix
                | Opcode::TypeImage
                | Opcode::TypeSampledImage
                | Opcode::TypeCooperativeMatrixKHR
                | Opcode::TypeTensorARM,
                &[element, ref rest @ ..],
            ) => {
                let element = match self.index.definition(element, source)?.opcode() {
                    Opcode::TypeVoid => spirv::Type::Foreign(Image::NO_TEXEL.into()),
                    _ => self.nested_type(element, source, depth + 1)?,
                };
                self.shaped_type(source, element, rest)?
            }
            (Opcode::TypeBool | Opcode::TypeInt | Opcode::TypeFloat, _) => {
                scalar(source).ok_or_else(|| unusual(source))?.into()
            }
            (Opcode::TypePointer | Opcode::TypeArray | Opcode::TypeRuntimeArray, _) => {
                return Err(unusual(source));
            }
            _ => return Err(user.fail(format_args!("%{id} is no type that a value can have"))),
        };
        self.types.open.insert(id, ty.clone());
        Ok(ty)
    }

    fn shaped_type(
        &mut self,
        source: Instruction,
        element: spirv::Type,
        rest: &[u32],
    ) -> Read<spirv::Type> {
        use spirv::Type::{Image as ImageType, Scalar as ScalarType, Vector};
        let index = self.index;
        let number = |id| index.number(id, source);
        Ok(match (source.opcode(), element, rest) {
            (Opcode::TypeVector, ScalarType(scalar), &[lanes @ (2..=4 | 8 | 16)]) => {
                Vector(scalar, lanes as u8)
            }
            (
                Opcode::TypeMatrix,
                Vector(scalar @ Scalar::Float(_), rows @ ..=4),
                &[columns @ 2..=4],
            ) => spirv::Type::Matrix { scalar, rows, columns: columns as u8 },
            (
                Opcode::TypeImage,
                texel @ (ScalarType(_) | spirv::Type::Foreign(_)),
                numbers @ [_, _, _, _, _, _],
            ) => {
                let keyword =
                    |at: usize| spelling(Image::ENUMS[at], numbers[at], source).map(Rc::from);
                let usage = [keyword(1)?, keyword(2)?, keyword(3)?, keyword(4)?];
                ImageType(Rc::new(Image { texel, dim: keyword(0)?, usage, format: keyword(5)? }))
            }
            (Opcode::TypeSampledImage, ImageType(image), []) => spirv::Type::SampledImage(image),
            (
                Opcode::TypeCooperativeMatrixKHR,
                ScalarType(scalar),
                &[scope, rows, columns, role],
            ) => {
                let scope = spelling(&grammar::SCOPE, number(scope)?, source)?;
                let role = spelling(&grammar::COOPERATIVE_MATRIX_USE_KHR, number(role)?, source)?;
                let (rows, columns) = (self.size(rows, source)?, self.size(columns, source)?);
                let text = format!("!spirv.coopmatrix<{rows}x{columns}x{scalar}, {scope}, {role}>");
                spirv::Type::CooperativeMatrix(scalar, text.into())
            }
            (Opcode::TypeTensorARM, ScalarType(scalar), shape) => {
                let sizes = match *shape {
                    [] => "*x".into(),
                    [rank] if number(rank)? as usize <= MAX_TYPE_DEPTH => {
                        "?x".repeat(number(rank)? as usize)
                    }
                    [_, sizes] => {
                        let sizes =
                            self.index.expect(sizes, Opcode::ConstantComposite, source)?.words[2..]
                                .iter();
                        let sizes = sizes.map(|&size| number(size)).collect::<Read<Vec<_>>>()?;
                        // MLIR counts a shaped type's elements in an i64.
                        if sizes
                            .iter()
                            .try_fold(1_i64, |all, &it| all.checked_mul(it.into()))
                            .is_none()
                        {
                            return Err(source.fail("the tensor has more than 2^63 elements"));
                        }
                        sizes.iter().map(|size| format!("{size}x")).collect()
                    }
                    _ => return Err(unusual(source)),
                };
                spirv::Type::Tensor(scalar, format!("!spirv.arm.tensor<{sizes}{scalar}>").into())
            }
            _ => return Err(unusual(source)),
        })
    }

    /// Zero if it has none.
    fn stride(&self, id: Id) -> Read<u32> {
        let mut strides = self
            .index
            .decorations(id)
            .iter()
            .filter(|it| it.rest[0] == Decoration::ArrayStride as u32);
        strides.next().map_or(Ok(0), |it| Ok(it.instruction.exactly::<3>()?[2]))
    }

    /// MLIR's pointers have no stride, so one that is stepped must have the stride that is taken for granted.
    pub(super) fn check_pointer_stride(&mut self, pointer: Id, user: Instruction) -> Read {
        let (given @ 1.., spirv::Type::Pointer(pointee, _)) =
            (self.stride(pointer)?, self.open_type(pointer, user)?)
        else {
            return Ok(());
        };
        match Layout::natural_stride(&pointee, &self.types.definitions) == Some(given) {
            true => Ok(()),
            false => Err(user.fail(format_args!("MLIR's spirv dialect has no type for a pointer with a stride of {given} to this pointee"))),
        }
    }

    fn struct_type(
        &mut self,
        id: Id,
        member_ids: &[Id],
        source: Instruction,
        depth: usize,
    ) -> Read<spirv::Type> {
        let name = self.struct_name(id);
        self.types.open.extend(name.clone().map(|name| (id, spirv::Type::StructRef(name))));
        let mut members = Vec::with_capacity(member_ids.len());
        for &member in member_ids {
            members.push(Member {
                ty: self.nested_type(member, source, depth + 1)?,
                offset: None,
                decorations: Vec::new(),
            });
        }
        let mut decorations = self.index.member_decorations(id).to_vec();
        decorations.sort_by_key(|it| it.rest.first_chunk::<2>());
        for mut operands in decorations {
            let index = operands.word()?;
            let member = members.get_mut(index as usize);
            let member = member.ok_or_else(|| {
                operands.instruction.fail(format_args!("the struct has no member {index}"))
            })?;
            match *operands.rest {
                [decoration, offset] if decoration == Decoration::Offset as u32 => {
                    member.offset = Some(offset)
                }
                _ => member.decorations.push(self.type_decoration(operands)?),
            }
            member.decorations.dedup();
        }
        // MLIR has offsets for all members or none, but transform feedback may give them to some.
        if members.iter().any(|member| member.offset.is_none()) {
            for member in &mut members {
                member
                    .decorations
                    .extend(member.offset.take().map(|offset| format!("Offset={offset}").into()));
            }
        }
        // MLIR cannot parse a decoration on an empty struct.
        let own = self.index.decorations(id).iter().filter(|_| !members.is_empty());
        let mut decorations: Vec<_> =
            own.map(|&it| self.type_decoration(it)).collect::<Read<_>>()?;
        decorations.dedup();
        let body = Struct { name: name.clone(), members, decorations }.into();
        Ok(match name {
            Some(name) => {
                self.types.definitions.define(name.clone(), body);
                spirv::Type::StructRef(name)
            }
            None => body,
        })
    }
}

fn scalar(source: Instruction) -> Option<Scalar> {
    match (source.opcode(), &source.words[1..]) {
        (Opcode::TypeBool, []) => Some(Scalar::Bool),
        // SPIR-V does not tell unsigned from signless.
        (Opcode::TypeInt, &[bits, 0]) => Scalar::int(bits, Signedness::Signless),
        (Opcode::TypeInt, &[bits, 1]) => Scalar::int(bits, Signedness::Signed),
        (Opcode::TypeFloat, &[bits @ (16 | 32 | 64)]) => Some(Scalar::Float(bits as u8)),
        (Opcode::TypeFloat, &[16, encoding])
            if encoding == khronos::FPEncoding::BFloat16KHR as u32 =>
        {
            Some(Scalar::BFloat16)
        }
        _ => None,
    }
}

fn unusual(source: Instruction) -> crate::spirv::words::ReadError {
    source.fail("MLIR's spirv dialect has no type with these operands")
}
