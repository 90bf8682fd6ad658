//! Lays out LLVM's types: declares the SPIR-V type for each, and finds the offsets of its parts.
//!
//! In a buffer, the SPIR-V type must have the offsets that the application uses, and those follow
//! HLSL's rules where LLVM's differ. The main difference is that LLVM pads a vector of three to
//! four lanes, and HLSL does not. Pointers in the IR still count LLVM's bytes, so both are kept:
//! the decorations have the application's offsets, and the [`LaidOutType`] has LLVM's. Names that
//! start with `app_` are for the application's.
//!
//! ```text
//! { <3 x float>, <3 x float> }     LLVM:         members at 0 and 16, size 32
//!                                  application:  Offset 0 and Offset 12, ArrayStride 24
//! ```

use std::rc::Rc;

use khronos::{Decoration, StorageClass};
use rustc_hash::FxHashMap;

use super::constant_buffers::{ROW, Rows, clang_size, peeled_array};
use super::divisors::gcd;
use super::laid_out::{LaidOutType, Member, Parts, Placement, UNBOUNDED};
use super::types::{LAYOUT, PADDING, is_long_vector, target_parameters};
use crate::llvm::Result;
use crate::llvm::ir::{Module, Type, TypeKind};
use crate::llvm::select::Selector;
use crate::spirv::layout::fit;
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Scalar, Signedness, TypeLimit};

/// The types that have been laid out so far.
pub type LayoutCache<'m> = FxHashMap<(Type<'m>, Placement), Rc<LaidOutType<'m>>>;

/// Borrows what it takes to lay out types: LLVM's data layout, the selector and the cache.
pub struct Layouter<'a, 's, 'm> {
    module: &'m Module,
    select: &'a mut Selector<'s, 'm>,
    cache: &'a mut LayoutCache<'m>,
    /// The types of numbers that are kept as integers. See [`super::retyping`].
    replaced: &'a [Type<'m>],
}

impl<'a, 's, 'm> Layouter<'a, 's, 'm> {
    pub fn new(
        module: &'m Module,
        select: &'a mut Selector<'s, 'm>,
        cache: &'a mut LayoutCache<'m>,
    ) -> Self {
        Self { module, select, cache, replaced: &[] }
    }

    /// Returns the block of a writable storage buffer that keeps the `replaced` types as integers.
    pub fn retyped_block(
        &mut self,
        content: Type<'m>,
        replaced: &[Type<'m>],
    ) -> Result<Rc<LaidOutType<'m>>> {
        // These layouts are only for this buffer, so they stay out of the shared cache.
        let cache = &mut LayoutCache::default();
        let mut layouter = Layouter { module: self.module, select: self.select, cache, replaced };
        layouter.block(content, StorageClass::StorageBuffer, true)
    }

    /// Returns the layout of a type in one kind of memory, and declares it at its first use.
    pub fn lay_out(&mut self, ty: Type<'m>, placement: Placement) -> Result<Rc<LaidOutType<'m>>> {
        self.nested(ty, placement, 0)
    }

    /// Lays out a type that is nested `depth` levels deep in another.
    fn nested(
        &mut self,
        ty: Type<'m>,
        placement: Placement,
        depth: usize,
    ) -> Result<Rc<LaidOutType<'m>>> {
        if let Some(known) = self.cache.get(&(ty, placement)) {
            return Ok(known.clone());
        }
        let too_large = |limit: TypeLimit| over_limit!("a type is refused because {limit}");
        if depth == MAX_TYPE_DEPTH {
            return Err(too_large(TypeLimit::Depth));
        }
        let mut layout = match target_parameters(ty, LAYOUT) {
            Some((types, numbers)) => self.given_layout(&types, &numbers, placement, depth + 1)?,
            None => self.uncached(ty, placement, depth + 1)?,
        };
        if layout.part_count > MAX_TYPE_PARTS {
            return Err(too_large(TypeLimit::Parts));
        }
        fit("size", layout.size)?;
        layout.source.get_or_insert(ty);
        Ok(self.cache.entry((ty, placement)).or_insert(layout.into()).clone())
    }

    /// Lays out any type but a `spirv.Layout`.
    fn uncached(
        &mut self,
        ty: Type<'m>,
        placement: Placement,
        depth: usize,
    ) -> Result<LaidOutType<'m>> {
        let scalar = match ty.kind() {
            _ if self.replaced.contains(&ty) => return self.as_integers(ty),
            TypeKind::Vector(lane, lanes) => return self.vector(ty, lane, lanes, placement),
            TypeKind::Array(element, length) => {
                let layout = self.nested(element, placement, depth)?;
                // LLVM's own size for a `spirv.Layout` does not say where its next element is.
                let stride = match target_parameters(element, LAYOUT) {
                    Some(_) if placement == Placement::ConstantBuffer => {
                        layout.size.next_multiple_of(ROW)
                    }
                    Some(_) => layout.size,
                    None => self.alloc_size(element),
                };
                // In a buffer, a length of zero means a runtime array.
                let length = Some(length).filter(|&it| it > 0 || placement == Placement::Plain);
                let strides = [stride, layout.app_size.unwrap_or(stride)];
                return self.array(ty, layout, length, strides, placement);
            }
            TypeKind::Struct { members: Some(members), is_packed, .. } => {
                return match peeled_array(&members).filter(|_| placement != Placement::Plain) {
                    Some(([element, padding], length)) => {
                        let strides =
                            [self.alloc_size(element), self.packed_size(element, placement)];
                        let strides = strides.map(|it| it.saturating_add(self.alloc_size(padding)));
                        let element = self.nested(element, placement, depth)?;
                        let array = self.array(ty, element, Some(length), strides, placement)?;
                        Ok(LaidOutType { mirrors_plain: false, ..array })
                    }
                    None => self.structure(ty, &members, is_packed, placement, depth),
                };
            }
            TypeKind::Int(1) => Some(Scalar::Bool),
            TypeKind::Int(bits) => Scalar::int(bits, Signedness::Signless),
            TypeKind::Float(bits) => Some(Scalar::Float(bits as u8)),
            _ => None,
        };
        let (id, size) = (self.select.ty(ty)?, self.alloc_size(ty));
        Ok(LaidOutType::new(id, size, Parts::None, scalar.map(spirv::Type::from)))
    }

    /// Returns what replaces a number in a buffer: one or two words, or two bytes if it has 16
    /// bits.
    fn as_integers(&mut self, number: Type<'m>) -> Result<LaidOutType<'m>> {
        let size = self.alloc_size(number);
        let unit = if size < 4 { 1 } else { 4 };
        let part = self.module.integer_type(unit as u32 * 8);
        let (stored, source) =
            if size == unit { (part, part) } else { (part.array(size / unit), number) };
        let layout = self.uncached(stored, Placement::Buffer, 0)?;
        // It keeps the number's alignment, so that nothing around it moves.
        Ok(LaidOutType { source: Some(source), widest: size, mirrors_plain: false, ..layout })
    }

    fn vector(
        &mut self,
        ty: Type<'m>,
        lane: Type<'m>,
        lanes: u32,
        placement: Placement,
    ) -> Result<LaidOutType<'m>> {
        // LLVM packs a vector of bools into bits, so its lanes have no byte offsets.
        if placement == Placement::Plain && matches!(lane.kind(), TypeKind::Int(1)) {
            let (id, size) = (self.select.ty(ty)?, self.module.stored_size_of(ty));
            return Ok(LaidOutType::indivisible(ty, id, size));
        }
        let (is_lane_in_buffer, scalar) =
            (placement != Placement::Plain, self.uncached(lane, placement, 0)?);
        let source = scalar.source.or(Some(lane));
        let element = Rc::new(LaidOutType { source, is_lane_in_buffer, ..scalar });
        let (stride, length) = (element.size, u64::from(lanes));
        let app_size = (lanes == 3 && placement == Placement::Buffer).then_some(stride * length);
        if is_long_vector(ty) || self.replaced.contains(&lane) {
            let array = self.array(ty, element, Some(length), [stride; 2], placement)?;
            return Ok(LaidOutType { app_size, ..array });
        }
        let app_type = match element.app_type {
            Some(spirv::Type::Scalar(scalar)) => Some(spirv::Type::Vector(scalar, lanes as u8)),
            _ => None,
        };
        let parts = Parts::Elements { element, length: Some(length), stride };
        Ok(LaidOutType {
            app_size,
            ..LaidOutType::new(self.select.ty(ty)?, stride * length, parts, app_type)
        })
    }

    /// Returns LLVM's size for a type, with the padding at its end.
    fn alloc_size(&self, ty: Type) -> u64 {
        self.module.size_of(ty).unwrap_or(0)
    }

    /// Returns the size that clang counts for a type as a member of a packed struct.
    fn packed_size(&self, ty: Type, placement: Placement) -> u64 {
        let alloc_size = self.alloc_size(ty);
        if placement == Placement::ConstantBuffer { clang_size(ty, alloc_size) } else { alloc_size }
    }

    /// Lays out an array, given LLVM's stride and then the application's.
    fn array(
        &mut self,
        ty: Type<'m>,
        mut element: Rc<LaidOutType<'m>>,
        length: Option<u64>,
        [stride, mut app_stride]: [u64; 2],
        placement: Placement,
    ) -> Result<LaidOutType<'m>> {
        let mut excess = 0;
        // If the stride would misalign a number in the element, the element is declared as an array
        // of integers instead.
        if placement == Placement::Buffer && !app_stride.is_multiple_of(element.widest) {
            element = self.as_words(&element)?.into();
        } else if let (Placement::ConstantBuffer, Some(source)) = (placement, element.source) {
            // The last element is not padded to the stride, and the others each start a row.
            let last = self.packed_size(source, placement).saturating_sub(element.excess);
            if element.excess > 0 {
                app_stride = last.next_multiple_of(ROW);
            }
            let others = app_stride.saturating_mul(length.unwrap_or(0).saturating_sub(1));
            excess = self.alloc_size(ty).saturating_sub(others.saturating_add(last));
        }
        let size = match length {
            None => UNBOUNDED,
            Some(0) => 0,
            Some(length) => stride.saturating_mul(length - 1).saturating_add(element.size),
        };
        let (id, app_type) = match placement {
            Placement::Plain => (self.select.ty(ty)?, None),
            _ => {
                let app_stride = fit("stride", app_stride)?;
                let app_length = length.map(|it| fit("length", it)).transpose()?;
                let id = self.select.out.strided_array(element.id, length, app_stride)?;
                (id, Some(element.require_app_type()?.array(app_length, app_stride)))
            }
        };
        let whole = length.map_or(UNBOUNDED, |length| app_stride.saturating_mul(length));
        let app_size = element.app_size.map(|_| whole);
        let parts = Parts::Elements { element, length, stride: stride.max(1) };
        Ok(LaidOutType { excess, app_size, ..LaidOutType::new(id, size, parts, app_type) })
    }

    /// Returns an array of integers to stand for a packed struct whose numbers Vulkan would find
    /// misaligned, such as `<{ float, double }>`.
    fn as_words(&mut self, packed: &LaidOutType<'m>) -> Result<LaidOutType<'m>> {
        let unit = gcd(packed.granularity, 4);
        let (word, length) = (self.module.integer_type(unit as u32 * 8), packed.size / unit);
        let words = self.uncached(word.array(length), Placement::Buffer, 0)?;
        Ok(LaidOutType { source: packed.source, mirrors_plain: false, ..words })
    }

    /// Lays out a struct. Outside plain memory, its padding members are dropped.
    fn structure(
        &mut self,
        ty: Type<'m>,
        types: &[Type<'m>],
        is_packed: bool,
        placement: Placement,
        depth: usize,
    ) -> Result<LaidOutType<'m>> {
        let (mut members, mut app_offsets, mut rows) = (Vec::new(), Vec::new(), Rows::default());
        // Clang spells HLSL's rows of 16 bytes as a packed struct. See `constant_buffers`.
        let is_in_rows = is_packed && placement == Placement::ConstantBuffer;
        for (&part, number) in types.iter().zip(0..) {
            let size = self.packed_size(part, placement);
            if placement != Placement::Plain && target_parameters(part, PADDING).is_some() {
                rows.pad(size);
                continue;
            }
            let offset = self.module.offset_of(ty, number).unwrap_or(0);
            let layout = self.nested(part, placement, depth)?;
            app_offsets.push(if is_in_rows {
                rows.place(part, size, layout.excess)
            } else {
                offset
            });
            members.push(Member { number, offset, layout });
        }
        if placement == Placement::Plain {
            return Ok(LaidOutType::new(
                self.select.ty(ty)?,
                self.alloc_size(ty),
                Parts::Members(members),
                None,
            ));
        }
        let has_no_padding = members.len() == types.len();
        let is_misaligned = |it: &Member| !it.offset.is_multiple_of(it.layout.widest);
        let is_sized = members.iter().all(|it| it.layout.size < UNBOUNDED);
        // A buffer's struct keeps LLVM's offsets, unless a vector of three moves the members after
        // it, or a member is misaligned.
        let mut app_size = None;
        if members.iter().any(|it| it.layout.app_size.is_some()) {
            let sizes = members.iter().map(|it| self.alloc_size(types[it.number as usize]));
            let is_tight = sizes.fold(0, u64::saturating_add) == self.alloc_size(ty);
            app_size =
                Some(repack_as_hlsl(&members, &mut app_offsets, is_tight, self.alloc_size(ty)));
        } else if placement == Placement::Buffer && is_sized && members.iter().any(is_misaligned) {
            let packed = LaidOutType::new(0, self.alloc_size(ty), Parts::Members(members), None);
            return self.as_words(&LaidOutType { source: Some(ty), ..packed });
        }
        let excess = if is_in_rows { self.alloc_size(ty).saturating_sub(rows.size()) } else { 0 };
        let layout = self.explicit_struct(Some(ty), members, &app_offsets, self.alloc_size(ty))?;
        Ok(LaidOutType {
            excess,
            app_size,
            mirrors_plain: layout.mirrors_plain && has_no_padding,
            ..layout
        })
    }

    /// Lays out `target("spirv.Layout", struct, size, offsets...)`, which lists its own offsets.
    fn given_layout(
        &mut self,
        types: &[Type<'m>],
        numbers: &[u32],
        placement: Placement,
        depth: usize,
    ) -> Result<LaidOutType<'m>> {
        let malformed =
            || invalid!("a spirv.Layout takes a struct, its size, and each member's offset");
        let (&[ty], [size, offsets @ ..]) = (types, numbers) else { return Err(malformed()) };
        let TypeKind::Struct { members: Some(types), .. } = ty.kind() else {
            return Err(malformed());
        };
        if types.len() != offsets.len() {
            return Err(malformed());
        }
        if placement == Placement::Plain {
            return Ok(LaidOutType { source: Some(ty), ..self.uncached(ty, placement, depth)? });
        }
        let (offsets, mut members) =
            (Vec::from_iter(offsets.iter().map(|&it| u64::from(it))), Vec::new());
        for ((part, &offset), number) in types.into_iter().zip(&offsets).zip(0..) {
            members.push(Member { number, offset, layout: self.nested(part, placement, depth)? });
        }
        self.explicit_struct(Some(ty), members, &offsets, (*size).into())
    }

    /// Declares a struct whose members are decorated with the application's offsets.
    fn explicit_struct(
        &mut self,
        source: Option<Type<'m>>,
        members: Vec<Member<'m>>,
        app_offsets: &[u64],
        size: u64,
    ) -> Result<LaidOutType<'m>> {
        let id =
            self.select.out.distinct_struct(members.iter().map(|it| it.layout.id).collect())?;
        if let Some(TypeKind::Struct { name: Some(name), .. }) = source.map(Type::kind) {
            self.select.name(id, name);
        }
        let mut app_type = Vec::new();
        for ((member, &offset), index) in members.iter().zip(app_offsets).zip(0..) {
            let offset = fit("offset", offset)?;
            self.decorate_member(id, &[index, Decoration::Offset as u32, offset])?;
            let ty = member.layout.require_app_type()?;
            app_type.push(spirv::Member { ty, offset: Some(offset), decorations: Vec::new() });
        }
        let ends = members.iter().map(|it| it.offset.saturating_add(it.layout.size).min(UNBOUNDED));
        let (size, app_type) = (ends.fold(size, u64::max), spirv::Type::structure(app_type));
        let app_size = members.iter().find_map(|it| it.layout.app_size).map(|_| size);
        let layout = LaidOutType::new(id, size, Parts::Members(members), Some(app_type));
        Ok(LaidOutType { source, app_size, ..layout })
    }

    fn decorate_member(&mut self, id: Id, words: &[u32]) -> Result {
        let annotations = &mut self.select.out.module.annotations;
        Ok(annotations.push_parts(Opcode::MemberDecorate as u16, &[&[id], words])?)
    }

    /// Wraps a buffer's content in the `Block` struct that its variable must have
    /// (VUID-StandaloneSpirv-PushConstant-06675 and VUID-StandaloneSpirv-Uniform-06676).
    pub fn block(
        &mut self,
        content: Type<'m>,
        class: StorageClass,
        is_writable: bool,
    ) -> Result<Rc<LaidOutType<'m>>> {
        let layout = self.lay_out(content, Placement::of(class))?;
        // VUID-StandaloneSpirv-OpTypeRuntimeArray-04680
        if class != StorageClass::StorageBuffer && layout.size == UNBOUNDED {
            return Err(invalid!("only a storage buffer can end in an array of no fixed length"));
        }
        let block =
            self.explicit_struct(None, vec![Member { number: 0, offset: 0, layout }], &[0], 0)?;
        self.select.out.decorate(block.id, Decoration::Block, &[])?;
        if !is_writable {
            self.decorate_member(block.id, &[0, Decoration::NonWritable as u32])?;
        }
        block.check_as_buffer().map(|()| block.into())
    }
}

/// Changes LLVM's offsets to the application's, for a struct that has a vector of three. Returns
/// its size.
///
/// HLSL puts each member at the next multiple of its widest number. Clang marks such a struct as
/// packed only if LLVM would otherwise leave a gap in it, so one with no gap (`is_tight`) is taken
/// for HLSL's. In a struct with a gap, no member gets a lower offset than LLVM gives it.
fn repack_as_hlsl(members: &[Member], offsets: &mut [u64], is_tight: bool, alloc_size: u64) -> u64 {
    let place = |end: u64, given: u64, unit: u64| {
        end.max(if is_tight { 0 } else { given }).min(UNBOUNDED).next_multiple_of(unit)
    };
    let (mut end, mut widest) = (0, 1);
    for (Member { layout, .. }, offset) in members.iter().zip(offsets) {
        *offset = place(end, *offset, layout.widest);
        (end, widest) = (
            offset.saturating_add(layout.app_size.unwrap_or(layout.size)),
            layout.widest.max(widest),
        );
    }
    place(end, alloc_size, widest)
}
