//! A memref type, read into plain Rust data.
//!
//! The passes decide how to lower a memref from this description alone, with no further calls into
//! MLIR. For example, `memref<4x?xi4, #spirv.storage_class<Workgroup>>` has the sizes
//! `[Some(4), None]`, the strides `[None, Some(1)]`, and a scalar element whose lane is `SubByte(4)`.

use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::*;

use super::types::shape;
use super::{AttributeExt, Context, TypeExt, TypeParts};
use crate::spirv::{Scalar, Signedness, StorageClass};

/// A ranked memref of numbers.
#[derive(Clone, Debug)]
pub struct MemRef {
    /// None for a dynamic size.
    pub sizes: Vec<Option<i64>>,
    pub element: Element,
    /// None if the layout has no strides.
    pub strided: Option<Strided>,
    /// If the layout map only permutes: the dimension at each position.
    pub permutation: Option<Vec<usize>>,
    /// None if the memory space is not a storage class.
    pub class: Option<StorageClass>,
}

/// An offset and strides, counted in elements. Each is None where it is dynamic.
#[derive(Clone, Debug)]
pub struct Strided {
    pub offset: Option<i64>,
    pub strides: Vec<Option<i64>>,
    /// Whether the type gives no layout, so that the strides follow from the sizes.
    pub is_implied: bool,
}

/// A memref's element type: one or more lanes of the same number type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub lane: Lane,
    pub grouping: Grouping,
}

/// How an element's lanes are grouped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    Scalar,
    /// A vector of rank 0 or 1, with this many lanes.
    Vector(i64),
    Complex,
}

/// The type of each number in an element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    /// A type that SPIR-V has.
    Scalar(Scalar),
    /// A signless integer of 2 or 4 bits.
    SubByte(u32),
    /// Any 8-bit float.
    Float8,
    Index,
}

impl MemRef {
    /// None unless `ty` is a ranked memref whose element is an [`Element`].
    pub fn read<'c>(context: &Context<'c>, ty: Type<'c>) -> Option<Self> {
        let (true, TypeParts::MemRef { element, space }) = (ty.is_mem_ref(), ty.parts()) else {
            return None;
        };
        let sizes: Vec<_> = shape(ty).into_iter().map(Self::static_value).collect();
        Some(Self {
            element: Element::read(element)?,
            strided: strided(ty, &sizes),
            permutation: layout_map(ty).to_permutation(),
            class: space.and_then(|space| context.storage_class(space)),
            sizes,
        })
    }

    /// A size, stride or offset, unless it is MLIR's mark for a dynamic one.
    pub fn static_value(encoded: i64) -> Option<i64> {
        (encoded != i64::MIN).then_some(encoded)
    }

    pub fn has_dynamic_offset(&self) -> bool {
        self.strided.as_ref().is_some_and(|strided| strided.offset.is_none())
    }

    /// None if it is dynamic, or the layout has no strides.
    pub fn offset(&self) -> Option<i64> {
        self.strided.as_ref()?.offset
    }
}

/// `ty` must be a ranked memref.
fn strided(ty: Type, sizes: &[Option<i64>]) -> Option<Strided> {
    // SAFETY: the map is asked for only of a layout that is one.
    let is_row_major = unsafe {
        let layout = mlirMemRefTypeGetLayout(ty.to_raw());
        mlirAttributeIsAAffineMap(layout)
            && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout))
    };
    // MLIR is slow to find these strides, and lets them wrap.
    if is_row_major && !sizes.contains(&Some(0)) {
        return Some(Strided {
            offset: Some(0),
            strides: row_major_strides(sizes)?,
            is_implied: true,
        });
    }
    let (mut strides, mut offset) = (vec![0; sizes.len()], 0);
    // SAFETY: there is room for one stride for each dimension.
    let found = unsafe {
        mlirMemRefTypeGetStridesAndOffset(ty.to_raw(), strides.as_mut_ptr(), &mut offset)
    };
    (found.value != 0).then(|| Strided {
        offset: MemRef::static_value(offset),
        strides: strides.into_iter().map(MemRef::static_value).collect(),
        is_implied: is_row_major,
    })
}

/// The strides of a dense array whose last dimension varies fastest. None if one would overflow.
fn row_major_strides(sizes: &[Option<i64>]) -> Option<Vec<Option<i64>>> {
    let mut strides = vec![Some(1_i64); sizes.len()];
    for inner in (1..sizes.len()).rev() {
        strides[inner - 1] = match strides[inner].zip(sizes[inner]) {
            Some((stride, size)) => Some(stride.checked_mul(size)?),
            None => None,
        };
    }
    Some(strides)
}

/// `ty` must be a ranked memref.
fn layout_map(ty: Type) -> Attribute {
    // SAFETY: every layout has a map.
    unsafe { Attribute::from_raw(mlirAffineMapAttrGet(mlirMemRefTypeGetAffineMap(ty.to_raw()))) }
}

impl Element {
    pub fn read(ty: Type) -> Option<Self> {
        let (lane, grouping) = match ty.lanes() {
            None => (ty, Grouping::Scalar),
            Some((lane, _)) if ty.is_complex() => (lane, Grouping::Complex),
            Some((lane, sizes)) if sizes.len() < 2 => {
                (lane, Grouping::Vector(sizes.iter().product()))
            }
            Some(_) => return None,
        };
        Lane::read(lane).map(|lane| Self { lane, grouping })
    }
}

impl Lane {
    fn read(ty: Type) -> Option<Self> {
        if ty.is_index() {
            return Some(Self::Index);
        }
        if ty.is_float() {
            return match ty.bit_width()? {
                8 => Some(Self::Float8),
                16 if ty.is_f16() => Some(Self::Scalar(Scalar::Float(16))),
                16 => Some(Self::Scalar(Scalar::BFloat16)),
                32 if ty.is_f32() => Some(Self::Scalar(Scalar::Float(32))),
                64 => Some(Self::Scalar(Scalar::Float(64))),
                _ => None,
            };
        }
        let raw = ty.is_integer().then(|| ty.to_raw())?;
        // SAFETY: it is an integer type.
        let integer = unsafe {
            let signedness = if mlirIntegerTypeIsSigned(raw) {
                Signedness::Signed
            } else if mlirIntegerTypeIsUnsigned(raw) {
                Signedness::Unsigned
            } else {
                Signedness::Signless
            };
            (mlirIntegerTypeGetWidth(raw), signedness)
        };
        match integer {
            (1, Signedness::Signless) => Some(Self::Scalar(Scalar::Bool)),
            (bits @ (2 | 4), Signedness::Signless) => Some(Self::SubByte(bits)),
            (bits, signedness) => Scalar::int(bits, signedness).map(Self::Scalar),
        }
    }
}
