//! The layout calculator: gives a type its offsets and strides.
//!
//! Under Vulkan's rules, the numbers that a type already has are kept and
//! checked. Upstream's overwrite all those inside a struct that has no offsets, and
//! otherwise only add what is missing.

mod buffer;
mod decorate;
mod error;
mod rules;
mod straddle;
#[cfg(test)]
mod tests;
mod upstream;

use std::rc::Rc;

pub use self::buffer::{Buffer, Wrapping};
pub use self::decorate::Decorator;
pub use self::error::{Fault, LayoutError};
pub use self::rules::{RuleChoice, Rules};
use super::{Definitions, Member, Scalar, StorageClass, Struct, Type};

const PHYSICAL_POINTER_BYTES: u32 = 8;

/// A type with offsets and strides, and the room that it takes.
#[derive(Debug)]
pub struct Layout {
    pub ty: Type,
    /// The distance to whatever is placed after it. None if it ends in a runtime array.
    pub size: Option<u64>,
    /// The least such distance that Vulkan allows. With a generous stride, it is less than the size.
    extent: u64,
    pub alignment: u32,
    pub parts: Parts,
}

#[derive(Debug)]
pub enum Parts {
    None,
    /// An array's elements, or a matrix's columns or rows.
    Repeated {
        element: Box<Layout>,
        count: Option<u32>,
        stride: u32,
        is_row_major: bool,
    },
    /// Each with its offset.
    Members(Vec<(u32, Layout)>),
}

/// What a member's decorations say of the matrices in it.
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
    /// A named struct that `ty` holds by value is spelled out in the result, under its old name.
    pub fn of(ty: &Type, rules: Rules, definitions: &Definitions) -> Result<Self, LayoutError> {
        let overwrites = rules == Rules::Upstream
            && matches!(ty, Type::Struct(body) if body.name.is_none() && body.lacks_offsets());
        let mut calculator = Calculator { rules, overwrites, definitions, enclosing: Vec::new() };
        let layout = calculator.any(ty, MatrixOrder::default())?;
        straddle::check(&layout, rules)?;
        Ok(layout)
    }

    /// The step of a pointer to `pointee`, if std430 and scalar layout agree on it.
    /// MLIR's pointers have no stride, so this is the only one that they can stand for.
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

    fn leaf(ty: Type, bytes: u32, alignment: u32) -> Self {
        Self { ty, size: Some(bytes.into()), extent: bytes.into(), alignment, parts: Parts::None }
    }

    /// The stride of the matrix that this is, or is an array of.
    fn matrix_stride(&self) -> Option<u32> {
        match (&self.ty, &self.parts) {
            (Type::Matrix { .. }, Parts::Repeated { stride, .. }) => Some(*stride),
            (_, Parts::Repeated { element, .. }) => element.matrix_stride(),
            _ => None,
        }
    }
}

struct Calculator<'d> {
    rules: Rules,
    overwrites: bool,
    definitions: &'d Definitions,
    enclosing: Vec<Rc<str>>,
}

impl Calculator<'_> {
    fn is_vulkan(&self) -> bool {
        self.rules != Rules::Upstream
    }

    /// Upstream cannot lay out a named struct, so no buffer depends on how it would overwrite one.
    fn keeps_given(&self) -> bool {
        !self.overwrites || !self.enclosing.is_empty()
    }

    fn any(&mut self, ty: &Type, order: MatrixOrder) -> Result<Layout, LayoutError> {
        Ok(match *self.definitions.resolve(ty) {
            Type::Scalar(Scalar::Bool) | Type::Vector(Scalar::Bool, _) if self.is_vulkan() => {
                return Err(Fault::Bool.into());
            }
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
                let element = self.any(element, order)?;
                self.array(element, length, (stride != 0 && self.keeps_given()).then_some(stride))?
            }
            Type::Struct(ref body) => self.structure(body)?,
            _ => return Err(Fault::Opaque(self.definitions.close(ty).to_string()).into()),
        })
    }

    fn vector(&self, scalar: Scalar, lanes: u8) -> Layout {
        let alignment = self.rules.vector_alignment(scalar, lanes);
        Layout::leaf(Type::Vector(scalar, lanes), scalar.bytes() * u32::from(lanes), alignment)
    }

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
        // Upstream gives a matrix no stride, so it has std430's under those rules too.
        let natural = (!self.is_vulkan()).then_some(element.alignment);
        let (stride, alignment) = self.stride(&element, stride.or(natural), "matrix stride")?;
        let size = u64::from(count) * u64::from(stride);
        let parts = Parts::Repeated { element, count: Some(count.into()), stride, is_row_major };
        Ok(Layout { ty, size: Some(size), extent: size, alignment, parts })
    }

    fn array(
        &self,
        element: Layout,
        count: Option<u32>,
        given: Option<u32>,
    ) -> Result<Layout, Fault> {
        let (stride, alignment) = self.stride(&element, given, "stride")?;
        let strides = |count: u32| u64::from(count) * u64::from(stride);
        let last = strides(count.unwrap_or(1).saturating_sub(1));
        let extent = self.extent(last.saturating_add(element.extent), alignment);
        let size =
            count.map(|count| if self.rules.reserves_tail() { strides(count) } else { extent });
        let ty = element.ty.clone().array(count, stride);
        let parts = Parts::Repeated { element: element.into(), count, stride, is_row_major: false };
        self.bounded(Layout { ty, size, extent, alignment, parts })
    }

    /// The stride and the alignment of a row of `element`s.
    fn stride(
        &self,
        element: &Layout,
        given: Option<u32>,
        quantity: &'static str,
    ) -> Result<(u32, u32), Fault> {
        let size = element.size.ok_or(Fault::UnsizedElement)?;
        let alignment = self.rules.composite_alignment(element.alignment);
        let stride = match given {
            Some(actual) if u64::from(actual) < element.extent => {
                let needed = round_up(element.extent, alignment);
                return Err(Fault::ShortStride { quantity, actual, needed });
            }
            Some(given) => self.aligned(quantity, given, alignment)?,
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
            members.push(decorated(member, offset, &layout));
            placed.push((offset, layout));
        }
        if body.name.is_some() {
            self.enclosing.pop();
        }
        let extent = disjoint_extent(&placed)?;
        let (name, decorations) = (body.name.clone(), body.decorations.clone());
        Ok(self.bounded(Layout {
            ty: Struct { name, members, decorations }.into(),
            size: end.map(|end| self.with_tail(end, alignment)),
            extent: self.extent(extent, alignment),
            alignment,
            parts: Parts::Members(placed),
        })?)
    }

    /// Lays out a member and finds its offset, given where those before it end.
    fn place(&mut self, member: &Member, end: Option<u64>) -> Result<(u32, Layout), LayoutError> {
        let end = end.ok_or(Fault::AfterRuntimeArray)?;
        let layout = self.any(&member.ty, MatrixOrder::of(member)?)?;
        if self.is_vulkan() && layout.size.is_none() && matches!(layout.ty, Type::Struct(_)) {
            return Err(Fault::UnsizedMember.into());
        }
        let offset = match member.offset.filter(|_| self.keeps_given()) {
            // Where such a vector may lie depends on the structs around it: see `straddle`.
            Some(given) if matches!(layout.ty, Type::Vector(scalar, _) if given.is_multiple_of(scalar.bytes())) => {
                given
            }
            Some(given) => self.aligned("offset", given, layout.alignment)?,
            None => fit("offset", round_up(end, layout.alignment))?,
        };
        Ok((offset, layout))
    }

    fn aligned(&self, quantity: &'static str, actual: u32, needed: u32) -> Result<u32, Fault> {
        let fault = Fault::Misaligned { quantity, actual, needed, rules: self.rules };
        (actual.is_multiple_of(needed) || !self.is_vulkan()).then_some(actual).ok_or(fault)
    }

    /// Numbers that are given under upstream's rules may be those of scalar layout.
    fn extent(&self, end: u64, alignment: u32) -> u64 {
        if self.is_vulkan() { self.with_tail(end, alignment) } else { end }
    }

    fn with_tail(&self, end: u64, alignment: u32) -> u64 {
        if self.rules.reserves_tail() { round_up(end, alignment) } else { end }
    }

    /// Upstream's rules bound only the numbers that are written down.
    fn bounded(&self, layout: Layout) -> Result<Layout, Fault> {
        if let Some(size) = layout.size.filter(|_| self.is_vulkan()) {
            fit("size", size)?;
        }
        Ok(layout)
    }
}

fn decorated(member: &Member, offset: u32, layout: &Layout) -> Member {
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

/// Where the last of a struct's members ends. Given offsets may come in any order.
fn disjoint_extent(members: &[(u32, Layout)]) -> Result<u64, LayoutError> {
    let mut by_offset = Vec::from_iter(members.iter().enumerate());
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

/// Saturates, as nothing that large can pass [`fit`].
fn round_up(bytes: u64, alignment: u32) -> u64 {
    bytes.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX)
}

pub fn fit(quantity: &'static str, bytes: u64) -> Result<u32, Fault> {
    u32::try_from(bytes).map_err(|_| Fault::TooLarge(quantity, bytes))
}
