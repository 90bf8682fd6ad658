//! Computes the [`Layout`] of one type (Vulkan specification, "Offset and Stride Assignment").
//!
//! It works from the inside out. A member goes at the first multiple of its alignment after the
//! members before it, and an array's stride is its element's size rounded up to the alignment:
//!
//! ```text
//! struct<(f32, vector<3xf32>, f32)>      struct<(f32 [0], vector<3xf32> [16], f32 [28])>
//! ```
//!
//! Under Vulkan's rules, offsets and strides that the type already has are kept and checked
//! (VUID-StandaloneSpirv-None-10684). [`Rules::Upstream`] follows MLIR instead: it overwrites all
//! those inside a struct that has no offsets, and otherwise adds only what is missing.

use std::rc::Rc;

use super::error::{Fault, LayoutError};
use super::rules::Rules;
use super::straddle;
use super::tree::{Layout, Parts};
use crate::spirv::{Definitions, Member, Scalar, StorageClass, Struct, Type};

const PHYSICAL_POINTER_BYTES: u32 = 8;

/// What a member's `RowMajor` and `MatrixStride` decorations say about the matrices in it.
#[derive(Clone, Copy, Default)]
struct MatrixOrder {
    is_row_major: bool,
    stride: Option<u32>,
}

impl MatrixOrder {
    fn of(member: &Member) -> Result<Self, Fault> {
        let is_row_major = member.decoration("RowMajor").is_some();
        if is_row_major && member.decoration("ColMajor").is_some() {
            return Err(Fault::BothMajors);
        }
        let stride = member.decoration("MatrixStride").map(|value| {
            let number = value.split(':').next().and_then(|number| number.trim().parse().ok());
            number.ok_or_else(|| Fault::MatrixStride(format!("MatrixStride={value}")))
        });
        Ok(Self { is_row_major, stride: stride.transpose()? })
    }
}

impl Layout {
    /// Lays out `ty`. A named struct that it holds by value is spelled out in the result, and keeps
    /// its name.
    pub fn of(ty: &Type, rules: Rules, definitions: &Definitions) -> Result<Self, LayoutError> {
        let overwrites = rules == Rules::Upstream
            && matches!(ty, Type::Struct(body) if body.name.is_none() && body.lacks_offsets());
        let mut calculator = Calculator { rules, overwrites, definitions, enclosing: Vec::new() };
        let layout = calculator.lay_out(ty, MatrixOrder::default())?;
        straddle::check(&layout, rules)?;
        Ok(layout)
    }

    /// Returns the `ArrayStride` for a pointer to `pointee`. It is `None` if std430 and scalar
    /// layout give different strides, or if neither can lay out an array of that type. MLIR's
    /// pointer types have no stride, so this is the only one that they can stand for.
    pub fn natural_stride(pointee: &Type, definitions: &Definitions) -> Option<u32> {
        let row = pointee.clone().array(None, 0);
        let mut strides = [Rules::Std430, Rules::Scalar].into_iter().filter_map(|rules| {
            match Self::of(&row, rules, definitions).ok()?.parts {
                Parts::Repeated { stride, .. } => Some(stride),
                _ => None,
            }
        });
        strides.next().filter(|&first| strides.all(|other| other == first))
    }
}

/// The state of one recursive walk over a type.
struct Calculator<'d> {
    rules: Rules,
    /// Whether existing offsets and strides are replaced, as upstream replaces them.
    overwrites: bool,
    definitions: &'d Definitions,
    /// The named structs around the current type, to detect one that contains itself.
    enclosing: Vec<Rc<str>>,
}

impl Calculator<'_> {
    fn is_vulkan(&self) -> bool {
        self.rules != Rules::Upstream
    }

    /// Returns whether existing offsets and strides are kept here. They always are inside a named
    /// struct: upstream cannot lay one out, so nothing depends on how it would overwrite them.
    fn keeps_explicit_layout(&self) -> bool {
        !self.overwrites || !self.enclosing.is_empty()
    }

    /// Lays out any type. `order` comes from the nearest enclosing member.
    fn lay_out(&mut self, ty: &Type, order: MatrixOrder) -> Result<Layout, LayoutError> {
        Ok(match *self.definitions.resolve(ty) {
            Type::Scalar(Scalar::Bool) | Type::Vector(Scalar::Bool, _) if self.is_vulkan() => {
                return Err(Fault::Bool.into());
            }
            // VUID-RuntimeSpirv-None-12295 allows longer vectors only with an optional feature.
            Type::Vector(_, lanes @ 5..) if self.is_vulkan() => {
                return Err(Fault::Lanes(lanes).into());
            }
            Type::Scalar(scalar) => Layout::leaf(ty.clone(), scalar.bytes(), scalar.bytes()),
            Type::Vector(scalar, lanes) => self.vector(scalar, lanes),
            Type::Matrix { scalar, rows, columns } => self.matrix(scalar, rows, columns, order)?,
            Type::Pointer(_, StorageClass::PhysicalStorageBuffer) => {
                Layout::leaf(ty.clone(), PHYSICAL_POINTER_BYTES, PHYSICAL_POINTER_BYTES)
            }
            Type::Array { ref element, length, stride } => {
                let element = self.lay_out(element, order)?;
                self.array(
                    element,
                    length,
                    (stride != 0 && self.keeps_explicit_layout()).then_some(stride),
                )?
            }
            Type::Struct(ref body) => self.structure(body)?,
            _ => return Err(Fault::Opaque(self.definitions.close(ty).to_string()).into()),
        })
    }

    fn vector(&self, scalar: Scalar, lanes: u8) -> Layout {
        let alignment = self.rules.vector_alignment(scalar, lanes);
        Layout::leaf(Type::Vector(scalar, lanes), scalar.bytes() * u32::from(lanes), alignment)
    }

    /// Lays out a matrix as an array of its columns, or of its rows if it is row-major.
    fn matrix(
        &self,
        scalar: Scalar,
        rows: u8,
        columns: u8,
        MatrixOrder { is_row_major, stride }: MatrixOrder,
    ) -> Result<Layout, Fault> {
        let ty = Type::Matrix { scalar, rows, columns };
        let (count, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
        let element = Box::new(self.vector(scalar, lanes));
        // MLIR's own pass gives a matrix no stride, so `Rules::Upstream` uses that of std430.
        let natural = (!self.is_vulkan()).then_some(element.alignment);
        let (stride, alignment) = self.stride(&element, stride.or(natural), "matrix stride")?;
        let size = u64::from(count) * u64::from(stride);
        let parts = Parts::Repeated { element, count: Some(count.into()), stride, is_row_major };
        Ok(Layout { ty, size: Some(size), extent: size, alignment, parts })
    }

    /// Lays out an array. `explicit` is the stride that it already has, if that is to be kept.
    fn array(
        &self,
        element: Layout,
        count: Option<u32>,
        explicit: Option<u32>,
    ) -> Result<Layout, Fault> {
        let (stride, alignment) = self.stride(&element, explicit, "stride")?;
        let strides = |count: u32| u64::from(count) * u64::from(stride);
        let last = strides(count.unwrap_or(1).saturating_sub(1));
        let extent = self.extent(last.saturating_add(element.extent), alignment);
        let size =
            count.map(|count| if self.rules.reserves_tail() { strides(count) } else { extent });
        let ty = element.ty.clone().array(count, stride);
        let parts = Parts::Repeated { element: element.into(), count, stride, is_row_major: false };
        self.check_size(Layout { ty, size, extent, alignment, parts })
    }

    /// Returns the stride and the alignment of a sequence of `element`s. `quantity` names the
    /// stride in errors.
    fn stride(
        &self,
        element: &Layout,
        explicit: Option<u32>,
        quantity: &'static str,
    ) -> Result<(u32, u32), Fault> {
        let size = element.size.ok_or(Fault::UnsizedElement)?;
        let alignment = self.rules.composite_alignment(element.alignment);
        let stride = match explicit {
            Some(actual) if u64::from(actual) < element.extent => {
                let needed = round_up(element.extent, alignment);
                return Err(Fault::ShortStride { quantity, actual, needed });
            }
            Some(explicit) => self.check_alignment(quantity, explicit, alignment)?,
            // Even an empty struct needs a stride.
            None if self.is_vulkan() => fit(quantity, round_up(size.max(1), alignment))?,
            None => fit(quantity, size.max(1))?,
        };
        Ok((stride, alignment))
    }

    fn structure(&mut self, body: &Struct) -> Result<Layout, LayoutError> {
        if let Some(name) = body.name.as_ref().filter(|name| self.enclosing.contains(name)) {
            return Err(Fault::ContainsItself(name.to_string()).into());
        }
        self.enclosing.extend(body.name.clone());
        let (mut end, mut alignment) = (Some(0), self.rules.composite_alignment(1));
        let mut members = Vec::with_capacity(body.members.len());
        let mut placed = Vec::with_capacity(body.members.len());
        for (index, member) in body.members.iter().enumerate() {
            let (offset, layout) =
                self.place(member, end).map_err(|error| error.in_member(index))?;
            end = layout
                .size
                .map(|size| size.saturating_add(offset.into()))
                .zip(end)
                .map(|(a, b)| a.max(b));
            alignment = alignment.max(layout.alignment);
            members.push(decorate_member(member, offset, &layout));
            placed.push((offset, layout));
        }
        if body.name.is_some() {
            self.enclosing.pop();
        }
        let extent = disjoint_extent(&placed)?;
        let (name, decorations) = (body.name.clone(), body.decorations.clone());
        Ok(self.check_size(Layout {
            ty: Struct { name, members, decorations }.into(),
            size: end.map(|end| self.with_tail_padding(end, alignment)),
            extent: self.extent(extent, alignment),
            alignment,
            parts: Parts::Members(placed),
        })?)
    }

    /// Lays out a member, and returns it with its offset. `end` is where the earlier members end,
    /// or `None` after a runtime array.
    fn place(&mut self, member: &Member, end: Option<u64>) -> Result<(u32, Layout), LayoutError> {
        let end = end.ok_or(Fault::AfterRuntimeArray)?;
        let layout = self.lay_out(&member.ty, MatrixOrder::of(member)?)?;
        // Only a block may end in a runtime array (VUID-StandaloneSpirv-OpTypeRuntimeArray-04680).
        if self.is_vulkan() && layout.size.is_none() && matches!(layout.ty, Type::Struct(_)) {
            return Err(Fault::UnsizedMember.into());
        }
        let offset = match member.offset.filter(|_| self.keeps_explicit_layout()) {
            // A vector's explicit offset needs only its scalar's alignment, unless it straddles.
            // That depends on the structs around it, so `straddle` checks it later.
            Some(explicit) if matches!(layout.ty, Type::Vector(scalar, _) if explicit.is_multiple_of(scalar.bytes())) => {
                explicit
            }
            Some(explicit) => self.check_alignment("offset", explicit, layout.alignment)?,
            None => fit("offset", round_up(end, layout.alignment))?,
        };
        Ok((offset, layout))
    }

    /// Returns `actual` if it is a multiple of `needed`. Upstream's rules accept any number.
    fn check_alignment(
        &self,
        quantity: &'static str,
        actual: u32,
        needed: u32,
    ) -> Result<u32, Fault> {
        let fault = Fault::Misaligned { quantity, actual, needed, rules: self.rules };
        (actual.is_multiple_of(needed) || !self.is_vulkan()).then_some(actual).ok_or(fault)
    }

    /// Returns the extent of a composite whose parts end at `end`. Upstream's rules reserve no
    /// padding, because the explicit numbers may be those of scalar layout.
    fn extent(&self, end: u64, alignment: u32) -> u64 {
        if self.is_vulkan() { self.with_tail_padding(end, alignment) } else { end }
    }

    /// Rounds `end` up to the alignment, if the rules reserve that padding.
    fn with_tail_padding(&self, end: u64, alignment: u32) -> u64 {
        if self.rules.reserves_tail() { round_up(end, alignment) } else { end }
    }

    /// Checks that the size fits in 32 bits. Upstream's rules limit only offsets and strides.
    fn check_size(&self, layout: Layout) -> Result<Layout, Fault> {
        if let Some(size) = layout.size.filter(|_| self.is_vulkan()) {
            fit("size", size)?;
        }
        Ok(layout)
    }
}

/// Returns `member` with its offset, and with the order and stride that a matrix must have.
fn decorate_member(member: &Member, offset: u32, layout: &Layout) -> Member {
    let mut decorations = member.decorations.clone();
    if let Some(stride) = layout.matrix_stride() {
        if member.decoration("RowMajor").or(member.decoration("ColMajor")).is_none() {
            decorations.push("ColMajor".into());
        }
        if member.decoration("MatrixStride").is_none() {
            decorations.push(format!("MatrixStride={stride}").into());
        }
    }
    Member { ty: layout.ty.clone(), offset: Some(offset), decorations }
}

/// Checks that no members overlap, and returns where the last one ends, which is `u64::MAX` for a
/// runtime array. Explicit offsets may be in any order.
fn disjoint_extent(members: &[(u32, Layout)]) -> Result<u64, LayoutError> {
    let mut by_offset = Vec::from_iter(members.iter().enumerate());
    // An empty member sorts first, so that it may share its offset with the next.
    by_offset.sort_by_key(|(_, (offset, layout))| (*offset, layout.extent > 0));
    let (mut needed, mut other) = (0, 0);
    for (index, &(actual, ref layout)) in by_offset {
        let fault = match needed {
            u64::MAX => Fault::AfterRuntimeArray,
            _ => Fault::Overlap { actual, needed: round_up(needed, layout.alignment), other },
        };
        if u64::from(actual) < needed {
            return Err(LayoutError::from(fault).in_member(index));
        }
        (needed, other) =
            (layout.size.map_or(u64::MAX, |_| u64::from(actual) + layout.extent), index);
    }
    Ok(needed)
}

/// Rounds up to a multiple of `alignment`. It saturates, since [`fit`] rejects anything that large.
fn round_up(bytes: u64, alignment: u32) -> u64 {
    bytes.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX)
}

/// Converts a byte count to the 32 bits that a decoration has. `quantity` names it in the error.
pub fn fit(quantity: &'static str, bytes: u64) -> Result<u32, Fault> {
    u32::try_from(bytes).map_err(|_| Fault::TooLarge(quantity, bytes))
}
