//! A type in memory: its SPIR-V type, and the byte at which LLVM has each of its parts.
//!
//! In a buffer, that type is decorated with offsets and strides, and has no members for padding.

use std::rc::Rc;

use khronos::{Decoration, StorageClass};

use super::Shader;
use super::constant_buffers::{ROW, Rows, clangs_size, peeled_array};
use super::offsets::gcd;
use super::types::{LAYOUT, PADDING, is_long_vector, parameters};
use crate::llvm::Result;
use crate::llvm::ir::{self, Type};
use crate::spirv::layout::{Layout, Rules, fit};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{
    self, Definitions, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Scalar, Signedness, TypeLimit,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The host does not see it.
    Plain,
    Buffer,
    /// As in a buffer, but see [`super::constant_buffers`].
    ConstantBuffer,
}

impl Placement {
    pub fn of(class: StorageClass) -> Self {
        match class {
            StorageClass::Uniform => Self::ConstantBuffer,
            StorageClass::StorageBuffer | StorageClass::PushConstant => Self::Buffer,
            _ => Self::Plain,
        }
    }
}

pub struct Shape<'m> {
    /// None for the block around a buffer's content.
    pub source: Option<Type<'m>>,
    pub id: Id,
    /// In bytes, without a vector's unused lane. A runtime array's is as large as can be.
    pub size: u64,
    /// A power of two that divides the size and the offset of every number in it.
    pub grain: u64,
    pub parts: Parts<'m>,
    /// Whether it has the parts of the plain type, so that a value can be copied between them.
    pub mirrors_plain: bool,
    /// Whether it is one of a vector's numbers, in a buffer.
    pub is_buffers_lane: bool,
    /// Whether its integers are bools to LLVM.
    pub stands_for_bools: bool,
    /// The size of its widest number.
    pub widest: u64,
    /// The host's size for it, if it has a vector of three and is placed as in a buffer. Such a
    /// vector has no fourth lane there, so what follows one is not where LLVM has it.
    pub host_size: Option<u64>,
    /// In a constant buffer, how much larger clang takes it to be than the host does.
    excess: u64,
    /// How many parts it has at all levels, counting an array's element once.
    count: usize,
    /// What the layout calculator is given. None if it cannot be in a buffer.
    described: Option<spirv::Type>,
}

pub enum Parts<'m> {
    None,
    /// An array or a vector. A runtime array has no length.
    Row {
        element: Rc<Shape<'m>>,
        length: Option<u64>,
        stride: u64,
    },
    Members(Vec<Member<'m>>),
}

#[derive(Clone)]
pub struct Member<'m> {
    /// In LLVM's struct.
    pub number: u32,
    pub offset: u64,
    pub shape: Rc<Shape<'m>>,
}

const UNBOUNDED: u64 = u32::MAX as u64;

impl<'m> Shape<'m> {
    fn new(id: Id, size: u64, parts: Parts<'m>, described: Option<spirv::Type>) -> Self {
        let (grain, count, mirrors_plain) = match &parts {
            Parts::None => (size.max(1), 1, true),
            Parts::Row { element, stride, length } => (
                gcd(element.grain, *stride),
                element.count + 1,
                element.mirrors_plain && length.is_some(),
            ),
            Parts::Members(members) => (
                members.iter().fold(8, |all, it| gcd(gcd(all, it.offset), it.shape.grain)),
                members.iter().map(|it| it.shape.count).sum::<usize>() + 1,
                members.iter().all(|it| it.shape.mirrors_plain),
            ),
        };
        let widest = match &parts {
            Parts::None => grain,
            Parts::Row { element, .. } => element.widest,
            Parts::Members(members) => members.iter().fold(1, |all, it| all.max(it.shape.widest)),
        };
        Self {
            widest,
            host_size: None,
            excess: 0,
            source: None,
            id,
            size,
            grain,
            parts,
            mirrors_plain,
            is_buffers_lane: false,
            stands_for_bools: false,
            count,
            described,
        }
    }

    /// Integers that stand for the bools of `ty`, which takes `size` bytes.
    pub fn of_words_for_bools(ty: Type<'m>, id: Id, size: u64) -> Self {
        Self { stands_for_bools: true, mirrors_plain: false, ..Self::of_bool(ty, id, size) }
    }

    /// A bool that stands for an integer of `size` bytes.
    pub fn of_bool(ty: Type<'m>, id: Id, size: u64) -> Self {
        Self { source: Some(ty), ..Self::new(id, size, Parts::None, None) }
    }

    fn host_room(&self) -> u64 {
        self.host_size.unwrap_or(self.size)
    }

    fn described(&self) -> Result<spirv::Type> {
        let name = || self.source.map(|ty| ty.to_string()).unwrap_or_default();
        self.described.clone().ok_or_else(|| untyped!("{} has no size in a buffer", name()))
    }
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn shape(&mut self, ty: Type<'m>, placement: Placement) -> Result<Rc<Shape<'m>>> {
        self.nested_shape(ty, placement, 0)
    }

    fn nested_shape(
        &mut self,
        ty: Type<'m>,
        placement: Placement,
        depth: usize,
    ) -> Result<Rc<Shape<'m>>> {
        if let Some(known) = self.shapes.get(&(ty, placement)) {
            return Ok(known.clone());
        }
        let too_large = |limit: TypeLimit| untyped!("a type is refused because {limit}");
        if depth == MAX_TYPE_DEPTH {
            return Err(too_large(TypeLimit::Depth));
        }
        let mut shape = match parameters(ty, LAYOUT) {
            Some((types, numbers)) => self.given_layout(&types, &numbers, placement, depth + 1)?,
            None => self.new_shape(ty, placement, depth + 1)?,
        };
        if shape.count > MAX_TYPE_PARTS {
            return Err(too_large(TypeLimit::Parts));
        }
        fit("size", shape.size)?;
        shape.source.get_or_insert(ty);
        Ok(self.shapes.entry((ty, placement)).or_insert(shape.into()).clone())
    }

    fn new_shape(&mut self, ty: Type<'m>, placement: Placement, depth: usize) -> Result<Shape<'m>> {
        let scalar = match ty.shape() {
            ir::Shape::Vector(lane, lanes) => return self.vector(ty, lane, lanes, placement),
            ir::Shape::Array(element, length) => {
                let shape = self.nested_shape(element, placement, depth)?;
                let stride = match parameters(element, LAYOUT) {
                    Some(_) if placement == Placement::ConstantBuffer => {
                        shape.size.next_multiple_of(ROW)
                    }
                    Some(_) => shape.size,
                    None => self.room(element),
                };
                let length = Some(length).filter(|&it| it > 0 || placement == Placement::Plain);
                let strides = [stride, shape.host_size.unwrap_or(stride)];
                return self.array(ty, shape, length, strides, placement);
            }
            ir::Shape::Struct { members: Some(members), is_packed, .. } => {
                return match peeled_array(&members).filter(|_| placement != Placement::Plain) {
                    Some(([element, padding], length)) => {
                        let strides = [self.room(element), self.packed_room(element, placement)];
                        let strides = strides.map(|it| it.saturating_add(self.room(padding)));
                        let element = self.nested_shape(element, placement, depth)?;
                        let array = self.array(ty, element, Some(length), strides, placement)?;
                        Ok(Shape { mirrors_plain: false, ..array })
                    }
                    None => self.structure(ty, &members, is_packed, placement, depth),
                };
            }
            ir::Shape::Int(1) => Some(Scalar::Bool),
            ir::Shape::Int(bits) => Scalar::int(bits, Signedness::Signless),
            ir::Shape::Float(bits) => Some(Scalar::Float(bits as u8)),
            _ => None,
        };
        let (id, size) = (self.select.ty(ty)?, self.room(ty));
        Ok(Shape::new(id, size, Parts::None, scalar.map(spirv::Type::from)))
    }

    fn vector(
        &mut self,
        ty: Type<'m>,
        lane: Type<'m>,
        lanes: u32,
        placement: Placement,
    ) -> Result<Shape<'m>> {
        let (is_buffers_lane, scalar) =
            (placement != Placement::Plain, self.new_shape(lane, placement, 0)?);
        let element = Rc::new(Shape { source: Some(lane), is_buffers_lane, ..scalar });
        if is_long_vector(ty) {
            return self.array(ty, element, Some(lanes.into()), [self.room(lane); 2], placement);
        }
        let described = match element.described {
            Some(spirv::Type::Scalar(scalar)) => Some(spirv::Type::Vector(scalar, lanes as u8)),
            _ => None,
        };
        let (stride, length) = (element.size, u64::from(lanes));
        let parts = Parts::Row { element, length: Some(length), stride };
        let host_size = (lanes == 3 && placement == Placement::Buffer).then_some(stride * length);
        Ok(Shape {
            host_size,
            ..Shape::new(self.select.ty(ty)?, stride * length, parts, described)
        })
    }

    fn room(&self, ty: Type) -> u64 {
        self.module.size_of(ty).unwrap_or(0)
    }

    fn packed_room(&self, ty: Type, placement: Placement) -> u64 {
        let room = self.room(ty);
        if placement == Placement::ConstantBuffer { clangs_size(ty, room) } else { room }
    }

    /// Takes LLVM's stride and the host's.
    fn array(
        &mut self,
        ty: Type<'m>,
        mut element: Rc<Shape<'m>>,
        length: Option<u64>,
        [stride, mut host_stride]: [u64; 2],
        placement: Placement,
    ) -> Result<Shape<'m>> {
        let mut excess = 0;
        if placement == Placement::Buffer && !host_stride.is_multiple_of(element.widest) {
            element = self.as_words(&element)?.into();
        } else if let (Placement::ConstantBuffer, Some(source)) = (placement, element.source) {
            let last = self.packed_room(source, placement).saturating_sub(element.excess);
            if element.excess > 0 {
                host_stride = last.next_multiple_of(ROW);
            }
            let others = host_stride.saturating_mul(length.unwrap_or(0).saturating_sub(1));
            excess = self.room(ty).saturating_sub(others.saturating_add(last));
        }
        let size = length.map_or(UNBOUNDED, |length| {
            stride.saturating_mul(length.saturating_sub(1)).saturating_add(element.size)
        });
        let (id, described) = match placement {
            Placement::Plain => (self.select.ty(ty)?, None),
            _ => {
                let host_stride = fit("stride", host_stride)?;
                let host_length = length.map(|it| fit("length", it)).transpose()?;
                let id = self.select.out.strided_array(element.id, length, host_stride)?;
                (id, Some(element.described()?.array(host_length, host_stride)))
            }
        };
        let whole = length.map_or(UNBOUNDED, |length| host_stride.saturating_mul(length));
        let host_size = element.host_size.map(|_| whole);
        let parts = Parts::Row { element, length, stride: stride.max(1) };
        Ok(Shape { excess, host_size, ..Shape::new(id, size, parts, described) })
    }

    /// For a packed struct whose numbers Vulkan would find misaligned, as in `<{ float, double }>`.
    fn as_words(&mut self, packed: &Shape<'m>) -> Result<Shape<'m>> {
        let unit = gcd(packed.grain, 4);
        let (word, length) = (self.module.integer_type(unit as u32 * 8), packed.size / unit);
        let words = self.new_shape(word.array(length), Placement::Buffer, 0)?;
        Ok(Shape { source: packed.source, mirrors_plain: false, ..words })
    }

    fn structure(
        &mut self,
        ty: Type<'m>,
        types: &[Type<'m>],
        is_packed: bool,
        placement: Placement,
        depth: usize,
    ) -> Result<Shape<'m>> {
        let (mut members, mut host_offsets, mut rows) = (Vec::new(), Vec::new(), Rows::default());
        let is_in_rows = is_packed && placement == Placement::ConstantBuffer;
        for (&part, number) in types.iter().zip(0..) {
            let size = self.packed_room(part, placement);
            if placement != Placement::Plain && parameters(part, PADDING).is_some() {
                rows.pad(size);
                continue;
            }
            let offset = self.module.offset_of(ty, number).unwrap_or(0);
            let shape = self.nested_shape(part, placement, depth)?;
            host_offsets.push(if is_in_rows {
                rows.place(part, size, shape.excess)
            } else {
                offset
            });
            members.push(Member { number, offset, shape });
        }
        if placement == Placement::Plain {
            return Ok(Shape::new(
                self.select.ty(ty)?,
                self.room(ty),
                Parts::Members(members),
                None,
            ));
        }
        let is_whole = members.len() == types.len();
        let is_misaligned = |it: &Member| !it.offset.is_multiple_of(it.shape.widest);
        let is_sized = members.iter().all(|it| it.shape.size < UNBOUNDED);
        let mut host_size = None;
        if members.iter().any(|it| it.shape.host_size.is_some()) {
            let rooms = members.iter().map(|it| self.room(types[it.number as usize]));
            let is_tight = rooms.fold(0, u64::saturating_add) == self.room(ty);
            host_size = Some(close_up(&members, &mut host_offsets, is_tight, self.room(ty)));
        } else if placement == Placement::Buffer && is_sized && members.iter().any(is_misaligned) {
            let packed = Shape::new(0, self.room(ty), Parts::Members(members), None);
            return self.as_words(&Shape { source: Some(ty), ..packed });
        }
        let excess = if is_in_rows { self.room(ty).saturating_sub(rows.size()) } else { 0 };
        let shape = self.explicit_struct(Some(ty), members, &host_offsets, self.room(ty))?;
        Ok(Shape { excess, host_size, mirrors_plain: shape.mirrors_plain && is_whole, ..shape })
    }

    /// `target("spirv.Layout", struct, size, offsets...)`.
    fn given_layout(
        &mut self,
        types: &[Type<'m>],
        numbers: &[u32],
        placement: Placement,
        depth: usize,
    ) -> Result<Shape<'m>> {
        let malformed =
            || untyped!("a spirv.Layout takes a struct, its size, and each member's offset");
        let (&[ty], [size, offsets @ ..]) = (types, numbers) else { return Err(malformed()) };
        let ir::Shape::Struct { members: Some(types), .. } = ty.shape() else {
            return Err(malformed());
        };
        if types.len() != offsets.len() {
            return Err(malformed());
        }
        if placement == Placement::Plain {
            return Ok(Shape { source: Some(ty), ..self.new_shape(ty, placement, depth)? });
        }
        let (offsets, mut members) =
            (Vec::from_iter(offsets.iter().map(|&it| u64::from(it))), Vec::new());
        for ((part, &offset), number) in types.into_iter().zip(&offsets).zip(0..) {
            members.push(Member {
                number,
                offset,
                shape: self.nested_shape(part, placement, depth)?,
            });
        }
        self.explicit_struct(Some(ty), members, &offsets, (*size).into())
    }

    fn explicit_struct(
        &mut self,
        source: Option<Type<'m>>,
        members: Vec<Member<'m>>,
        host_offsets: &[u64],
        size: u64,
    ) -> Result<Shape<'m>> {
        let id = self.select.out.distinct_struct(members.iter().map(|it| it.shape.id).collect())?;
        if let Some(ir::Shape::Struct { name: Some(name), .. }) = source.map(Type::shape) {
            self.select.name(id, name);
        }
        let mut described = Vec::new();
        for ((member, &offset), index) in members.iter().zip(host_offsets).zip(0..) {
            let offset = fit("offset", offset)?;
            self.decorate_member(id, &[index, Decoration::Offset as u32, offset])?;
            let ty = member.shape.described()?;
            described.push(spirv::Member { ty, offset: Some(offset), decorations: Vec::new() });
        }
        let ends = members.iter().map(|it| it.offset.saturating_add(it.shape.size).min(UNBOUNDED));
        let (size, described) = (ends.fold(size, u64::max), spirv::Type::structure(described));
        let host_size = members.iter().find_map(|it| it.shape.host_size).map(|_| size);
        let shape = Shape::new(id, size, Parts::Members(members), Some(described));
        Ok(Shape { source, host_size, ..shape })
    }

    fn decorate_member(&mut self, id: Id, words: &[u32]) -> Result {
        let annotations = &mut self.select.out.module.annotations;
        Ok(annotations.push_parts(Opcode::MemberDecorate as u16, &[&[id], words])?)
    }

    /// The struct that a buffer's variable has, around its content.
    pub(super) fn block(
        &mut self,
        content: Type<'m>,
        class: StorageClass,
        is_writable: bool,
    ) -> Result<Rc<Shape<'m>>> {
        let shape = self.shape(content, Placement::of(class))?;
        if class != StorageClass::StorageBuffer && shape.size == UNBOUNDED {
            return Err(untyped!("only a storage buffer can end in an array of no fixed length"));
        }
        let block =
            self.explicit_struct(None, vec![Member { number: 0, offset: 0, shape }], &[0], 0)?;
        self.select.out.decorate(block.id, Decoration::Block, &[])?;
        if !is_writable {
            self.decorate_member(block.id, &[0, Decoration::NonWritable as u32])?;
        }
        block.check_as_buffer().map(|()| block.into())
    }
}

/// Changes LLVM's offsets to the host's, for a struct that has a vector of three, and gives its size.
///
/// HLSL puts each member at the next multiple of its widest number. Clang marks such a struct as
/// packed only if LLVM would otherwise leave a gap in it, so any that `is_tight` is taken for HLSL's.
fn close_up(members: &[Member], offsets: &mut [u64], is_tight: bool, room: u64) -> u64 {
    let place = |end: u64, given: u64, unit: u64| {
        end.max(if is_tight { 0 } else { given }).min(UNBOUNDED).next_multiple_of(unit)
    };
    let (mut end, mut widest) = (0, 1);
    for (Member { shape, .. }, offset) in members.iter().zip(offsets) {
        *offset = place(end, *offset, shape.widest);
        (end, widest) = (offset.saturating_add(shape.host_room()), shape.widest.max(widest));
    }
    place(end, room, widest)
}

impl Shape<'_> {
    /// Has the passes' calculator check the offsets, by the loosest rules that Vulkan has.
    pub(super) fn check_as_buffer(&self) -> Result {
        let layout = Layout::of(&self.described()?, Rules::Scalar, &Definitions::default());
        layout.map(drop).map_err(|error| untyped!("a buffer cannot be laid out: {error}"))
    }
}
