//! Reads type declarations, each at its first use.
//!
//! A type is read in two steps. Its instructions become a [`spirv::Type`] in *open* form, where a
//! named struct is only a reference to its definition. That lets a struct point at itself, so
//! forward pointers need no special handling. The MLIR type is made from the open form when an op
//! needs it:
//!
//! ```text
//!      OpName %s "Node"
//!      OpTypeForwardPointer %p CrossWorkgroup
//! %s = OpTypeStruct %float %p                 struct<Node>, which is defined as (f32, %p's type)
//! %p = OpTypePointer CrossWorkgroup %s        ptr<struct<Node>, CrossWorkgroup>
//!
//! %s in MLIR: !spirv.struct<Node, (f32, !spirv.ptr<!spirv.struct<Node>, CrossWorkgroup>)>
//! ```
//!
//! Reading a type can have a side effect. If an array's length is a specialization constant, a
//! function must be declared to compute it, and that takes reading constants and their types in
//! turn. That code is in a higher layer, which this file calls through
//! [`TypeReader::declare_size`].

use std::rc::Rc;

use khronos::Decoration;
use rustc_hash::FxHashMap;

use super::attributes::spelling;
use super::decorations::type_decoration;
use super::error::{ReadResult, not_in_dialect, past_limit};
use super::index::Index;
use super::names::StructNames;
use super::sizes::Placeholders;
use crate::mlir::{Context, Type};
use crate::spirv::layout::Layout;
use crate::spirv::words::{Id, Instruction, Opcode, ReadError};
use crate::spirv::{
    self, Definitions, Image, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Member, Scalar, Signedness, Struct,
    TypeLimit, grammar, is_vector_length,
};

/// The most sizes that may depend on each other in a row. A size may be the length of a
/// cooperative matrix, whose type has sizes of its own.
const MAX_NESTED_SIZES: usize = 4;

/// The types that have been read.
pub struct Types<'r, 'c> {
    context: &'r Context<'c>,
    pub index: &'r Index<'r>,
    /// The bodies of the named structs.
    pub definitions: Definitions,
    pub placeholders: Placeholders,
    struct_names: StructNames,
    /// The open form of each type id that has been read.
    open: FxHashMap<Id, spirv::Type>,
    /// The MLIR type of each type id that an op has needed.
    made: FxHashMap<Id, Type<'c>>,
    /// How many functions for sizes are being declared, one inside another.
    size_depth: usize,
}

impl<'r, 'c> Types<'r, 'c> {
    pub fn new(context: &'r Context<'c>, index: &'r Index<'r>, struct_names: StructNames) -> Self {
        Self {
            context,
            index,
            definitions: Definitions::default(),
            placeholders: Placeholders::default(),
            struct_names,
            open: FxHashMap::default(),
            made: FxHashMap::default(),
            size_depth: 0,
        }
    }

    /// Returns the MLIR type for an open type.
    pub fn make(&self, open: &spirv::Type, source: Instruction) -> ReadResult<Type<'c>> {
        self.definitions.measure(open).map_err(|limit| past_limit(source, limit))?;
        let closed = self.definitions.close(open);
        let refused =
            || not_in_dialect(source, format_args!("MLIR's spirv dialect has no type {closed}"));
        self.context.try_mlir_type(&closed).ok_or_else(refused)
    }

    /// Returns how many operands it takes to construct a composite of type `ty`.
    pub fn part_count(&self, ty: &spirv::Type, source: Instruction) -> ReadResult<usize> {
        let count = match *self.definitions.resolve(ty) {
            spirv::Type::Vector(_, count) | spirv::Type::Matrix { columns: count, .. } => {
                count.into()
            }
            _ if self.placeholders.is_specialized(ty) => {
                return Err(not_in_dialect(
                    source,
                    "it repeats one part as often as a specialization constant says",
                ));
            }
            spirv::Type::Array { length: Some(length), .. } => length as usize,
            spirv::Type::Struct(ref body) => body.members.len(),
            spirv::Type::CooperativeMatrix(..) => 1,
            _ => {
                return Err(not_in_dialect(
                    source,
                    "MLIR's spirv dialect has no op that makes a value of its type",
                ));
            }
        };
        (count <= MAX_TYPE_PARTS)
            .then_some(count)
            .ok_or_else(|| past_limit(source, TypeLimit::Parts))
    }
}

/// Something that can read types. In each method, `user` is the instruction that refers to `id`.
pub trait TypeReader<'r, 'c: 'r>: Sized {
    fn types(&mut self) -> &mut Types<'r, 'c>;

    /// Declares the function that says that `placeholder` stands for the constant `source`.
    fn declare_size(&mut self, placeholder: u32, source: Instruction) -> ReadResult;

    /// Returns the MLIR type for `id`.
    #[inline]
    fn ty(&mut self, id: Id, user: Instruction) -> ReadResult<Type<'c>> {
        if let Some(&known) = self.types().made.get(&id) {
            return Ok(known);
        }
        let open = self.open_type(id, user)?;
        let types = self.types();
        let made = types.make(&open, types.index.definition(id, user)?)?;
        types.made.insert(id, made);
        Ok(made)
    }

    /// Returns the MLIR type for `id`, or `None` if it is `OpTypeVoid`.
    fn result_type(&mut self, id: Id, user: Instruction) -> ReadResult<Option<Type<'c>>> {
        let is_void = self.types().index.definition(id, user)?.opcode() == Opcode::TypeVoid;
        (!is_void).then(|| self.ty(id, user)).transpose()
    }

    /// Returns the open form of the type `id`.
    fn open_type(&mut self, id: Id, user: Instruction) -> ReadResult<spirv::Type> {
        nested_type(self, id, user, 0)
    }

    /// Whether the type `id` is an array whose length the application specializes.
    fn is_specialized_array(&mut self, id: Id, user: Instruction) -> ReadResult<bool> {
        let is_array = self.types().index.definition(id, user)?.opcode() == Opcode::TypeArray;
        Ok(is_array
            && self.open_type(id, user).map(|ty| self.types().placeholders.is_specialized(&ty))?)
    }

    /// Checks the type of the base of an `OpPtrAccessChain`. MLIR's pointer types have no
    /// `ArrayStride`, so the stride must be the one that the writer would give it.
    fn check_pointer_stride(&mut self, pointer: Id, user: Instruction) -> ReadResult {
        let (stride @ 1.., spirv::Type::Pointer(pointee, _)) =
            (stride(self.types().index, pointer)?, self.open_type(pointer, user)?)
        else {
            return Ok(());
        };
        match Layout::natural_stride(&pointee, &self.types().definitions) == Some(stride) {
            true => Ok(()),
            false => Err(not_in_dialect(
                user,
                format_args!(
                    "MLIR's spirv dialect has no type for a pointer with a stride of {stride} to this pointee"
                ),
            )),
        }
    }

    /// Returns the value of the integer constant `id`, or its placeholder if the application can
    /// specialize it.
    fn size(&mut self, id: Id, user: Instruction) -> ReadResult<u32> {
        let types = self.types();
        let source = types.index.definition(id, user)?;
        if !matches!(source.opcode(), Opcode::SpecConstant | Opcode::SpecConstantOp) {
            return types.index.number(id, user);
        }
        types.index.expect(source.words[0], Opcode::TypeInt, source)?;
        let (placeholder, is_new) = types.placeholders.of(types.index, id);
        if is_new {
            if types.size_depth == MAX_NESTED_SIZES {
                return Err(past_limit(
                    user,
                    format_args!(
                        "its size comes from more than the limit of {MAX_NESTED_SIZES} types' sizes in a row"
                    ),
                ));
            }
            types.size_depth += 1;
            self.declare_size(placeholder, source)?;
            self.types().size_depth -= 1;
        }
        Ok(placeholder)
    }
}

/// `Types` alone can read any type that has no new specialized size. That is enough for the parts
/// of a constant, once the type of the whole has been read.
impl<'r, 'c> TypeReader<'r, 'c> for Types<'r, 'c> {
    fn types(&mut self) -> &mut Self {
        self
    }

    fn declare_size(&mut self, _: u32, source: Instruction) -> ReadResult {
        Err(source.fail("it is a size in the type of a constant that cannot have that type"))
    }
}

/// Reads the type `id`, which has `depth` types around it.
fn nested_type<'r, 'c: 'r>(
    reader: &mut impl TypeReader<'r, 'c>,
    id: Id,
    user: Instruction,
    depth: usize,
) -> ReadResult<spirv::Type> {
    if let Some(known) = reader.types().open.get(&id) {
        return Ok(known.clone());
    }
    let index = reader.types().index;
    let source = index.definition(id, user)?;
    if depth == MAX_TYPE_DEPTH {
        return Err(past_limit(source, TypeLimit::Depth));
    }
    let mut part = |id| nested_type(reader, id, source, depth + 1);
    let ty = match (source.opcode(), &source.words[1..]) {
        (Opcode::TypePointer, &[class, pointee]) => {
            let name = spelling(&grammar::STORAGE_CLASS, class, source)?;
            part(pointee)?.pointer(name.parse().expect("Khronos has each class that MLIR has"))
        }
        (Opcode::TypeArray, &[element, length]) => {
            let element = part(element)?;
            let length = Some(reader.size(length, source)?).filter(|&length| length > 0);
            element.array(
                Some(length.ok_or_else(|| source.fail("its length is 0"))?),
                stride(index, id)?,
            )
        }
        (Opcode::TypeRuntimeArray, &[element]) => part(element)?.array(None, stride(index, id)?),
        (Opcode::TypeStruct, members) => struct_type(reader, id, members, source, depth)?,
        (
            Opcode::TypeVector
            | Opcode::TypeMatrix
            | Opcode::TypeImage
            | Opcode::TypeSampledImage
            | Opcode::TypeCooperativeMatrixKHR
            | Opcode::TypeTensorARM,
            &[element, ref rest @ ..],
        ) => {
            let element = match index.definition(element, source)?.opcode() {
                Opcode::TypeVoid => spirv::Type::Foreign(Image::NO_TEXEL.into()),
                _ => nested_type(reader, element, source, depth + 1)?,
            };
            shaped_type(reader, source, element, rest)?
        }
        (Opcode::TypeBool | Opcode::TypeInt | Opcode::TypeFloat, _) => {
            scalar(source).ok_or_else(|| no_such_type(source))?.into()
        }
        (Opcode::TypePointer | Opcode::TypeArray | Opcode::TypeRuntimeArray, _) => {
            return Err(no_such_type(source));
        }
        _ => return Err(user.fail(format_args!("%{id} is no type that a value can have"))),
    };
    reader.types().open.insert(id, ty.clone());
    Ok(ty)
}

/// Reads a vector, matrix, image, sampled image, cooperative matrix or tensor type. `rest` is its
/// operands after the element type.
fn shaped_type<'r, 'c: 'r>(
    reader: &mut impl TypeReader<'r, 'c>,
    source: Instruction,
    element: spirv::Type,
    rest: &[u32],
) -> ReadResult<spirv::Type> {
    use spirv::Type::{Image as ImageType, Scalar as ScalarType, Vector};
    let index = reader.types().index;
    let number = |id| index.number(id, source);
    Ok(match (source.opcode(), element, rest) {
        (Opcode::TypeVector, ScalarType(scalar), &[lanes]) if is_vector_length(lanes) => {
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
            let keyword = |at: usize| spelling(Image::ENUMS[at], numbers[at], source).map(Rc::from);
            let usage = [keyword(1)?, keyword(2)?, keyword(3)?, keyword(4)?];
            ImageType(Rc::new(Image { texel, dim: keyword(0)?, usage, format: keyword(5)? }))
        }
        (Opcode::TypeSampledImage, ImageType(image), []) => spirv::Type::SampledImage(image),
        (Opcode::TypeCooperativeMatrixKHR, ScalarType(scalar), &[scope, rows, columns, role]) => {
            let scope = spelling(&grammar::SCOPE, number(scope)?, source)?;
            let role = spelling(&grammar::COOPERATIVE_MATRIX_USE_KHR, number(role)?, source)?;
            let (rows, columns) = (reader.size(rows, source)?, reader.size(columns, source)?);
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
                        index.expect(sizes, Opcode::ConstantComposite, source)?.words[2..].iter();
                    let sizes = sizes.map(|&size| number(size)).collect::<ReadResult<Vec<_>>>()?;
                    // MLIR counts a shaped type's elements in an i64.
                    if sizes.iter().try_fold(1_i64, |all, &it| all.checked_mul(it.into())).is_none()
                    {
                        return Err(past_limit(source, "the tensor has more than 2^63 elements"));
                    }
                    sizes.iter().map(|size| format!("{size}x")).collect()
                }
                _ => return Err(no_such_type(source)),
            };
            spirv::Type::Tensor(scalar, format!("!spirv.arm.tensor<{sizes}{scalar}>").into())
        }
        _ => return Err(no_such_type(source)),
    })
}

/// Reads a struct with its decorations. One that has a name is returned as a reference.
fn struct_type<'r, 'c: 'r>(
    reader: &mut impl TypeReader<'r, 'c>,
    id: Id,
    member_ids: &[Id],
    source: Instruction,
    depth: usize,
) -> ReadResult<spirv::Type> {
    let Types { context, index, .. } = *reader.types();
    let name = reader.types().struct_names.choose(index, id);
    // The members may lead back to this struct, and must then find only its name.
    reader.types().open.extend(name.clone().map(|name| (id, spirv::Type::StructRef(name))));
    let mut members = Vec::with_capacity(member_ids.len());
    for &member in member_ids {
        members.push(Member {
            ty: nested_type(reader, member, source, depth + 1)?,
            offset: None,
            decorations: Vec::new(),
        });
    }
    let mut decorations = index.member_decorations(id).to_vec();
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
            _ => member.decorations.push(type_decoration(context, operands)?),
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
    let own = index.decorations(id).iter().filter(|_| !members.is_empty());
    let mut decorations: Vec<_> =
        own.map(|&it| type_decoration(context, it)).collect::<ReadResult<_>>()?;
    decorations.dedup();
    let body = Struct { name: name.clone(), members, decorations }.into();
    Ok(match name {
        Some(name) => {
            reader.types().definitions.define(name.clone(), body);
            spirv::Type::StructRef(name)
        }
        None => body,
    })
}

/// Returns the `ArrayStride` of the type `id`, or 0 if it has none.
fn stride(index: &Index, id: Id) -> ReadResult<u32> {
    let mut strides =
        index.decorations(id).iter().filter(|it| it.rest[0] == Decoration::ArrayStride as u32);
    strides.next().map_or(Ok(0), |it| Ok(it.instruction.exactly::<3>()?[2]))
}

/// Returns the scalar type that `source` declares, if the dialect has it.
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

fn no_such_type(source: Instruction) -> ReadError {
    not_in_dialect(source, "MLIR's spirv dialect has no type with these operands")
}
