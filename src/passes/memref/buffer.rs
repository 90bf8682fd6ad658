//! Decides how a memref is represented in SPIR-V.
//!
//! A memref becomes a pointer to an array of *cells*. A cell normally holds one element. If the
//! target cannot store an element that narrow, a cell is a 32-bit word that holds several. In a
//! storage buffer:
//!
//! ```text
//! memref<9xf32>                       struct<(array<9 x f32, stride=4> [0])>
//! memref<?xf32>                       struct<(rtarray<f32, stride=4> [0])>
//! memref<9xi8>, with 8-bit storage    struct<(array<9 x i8, stride=1> [0])>
//! memref<9xi8>, without               struct<(array<3 x i32, stride=4> [0])>
//! ```
//!
//! A target with the `Kernel` capability, which is OpenCL's, has no struct around the array, and no
//! runtime arrays.
//!
//! The types are those of upstream's `SPIRVTypeConverter`, because upstream's passes convert the
//! same memrefs in function signatures and the two must agree. Nothing here touches MLIR.

use std::rc::Rc;

use smallvec::SmallVec;

use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{Element, Grouping, Lane, MemRef, ops};
use crate::passes::extent::{self, Addressing};
use crate::spirv::availability::op_requirements;
use crate::spirv::{
    Capability, Image, Scalar, Signedness, StorageClass, StorageClassExt, Target, Type,
    is_vector_length,
};

/// Everything, other than its type, that the representation of a memref depends on.
#[derive(Clone, Copy)]
pub struct TypeRules<'s> {
    pub target: &'s Target,
    /// The integer type that `index` becomes.
    pub index: Scalar,
    /// Whether `bool-num-bits` is 8, the only width at which an `i1` can be stored.
    pub bools_are_bytes: bool,
}

/// The representation of one memref type.
///
/// Ops need different things of it: a cast needs only the pointer type, and a load needs it all. So
/// each property that may be missing is an [`Outcome`], which an op checks if it needs it.
#[derive(Debug)]
pub struct Buffer {
    pub memref: MemRef,
    pub class: StorageClass,
    /// The type that the memref's pointer points at.
    pub pointee: Type,
    pub pointee_kind: PointeeKind,
    /// The element type of the array.
    pub cell: Type,
    pub encoding: Encoding,
    pub value_form: ValueForm,
    /// The number of cells, if that is static.
    pub length: Option<u32>,
    /// Succeeds if the target has the pointer's type.
    pub legal: Outcome<()>,
    /// Succeeds if the target can also form a pointer to a cell, and compute with a cell.
    pub accessible: Outcome<()>,
    /// The offset and strides, if they are static and fit the index type.
    pub addressing: Outcome<Addressing>,
}

/// What a memref's pointer points at, which decides the form of its access chains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointeeKind {
    /// A struct whose only member is the array, as a shader needs.
    Struct,
    /// The array itself, on a `Kernel` target.
    Array,
    /// The first of an unknown number of cells, on a `Kernel` target.
    Cell,
    /// A sampled image, which has texels rather than cells.
    Image,
}

/// How elements are stored in cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// Each cell is one element.
    Whole,
    /// Each cell is an `i8` that holds one `i1`.
    BoolByte,
    /// Each cell is a 32-bit word of bit fields this wide, with the first in the lowest bits.
    Packed(u32),
}

/// The type that a packed element has as an SSA value. A target may be able to compute with a
/// narrow type that it cannot store.
#[derive(Clone, Copy, Debug)]
pub enum ValueForm {
    Bool,
    /// The element's own type, which the target can compute with.
    Native,
    /// The low bits of a 32-bit integer, whose other bits are unspecified.
    Widened,
}

impl TypeRules<'_> {
    /// Returns the representation of `memref`, or the reason why it has none.
    pub fn buffer(&self, memref: MemRef) -> Outcome<Buffer> {
        use StorageClass::{AtomicCounter, CrossWorkgroup, Generic, PushConstant, UniformConstant};
        let class = memref.class.ok_or(Obstacle::NoStorageClass)?;
        if class == StorageClass::Image {
            return self.image(memref);
        }
        let is_outside_vulkan =
            matches!(class, CrossWorkgroup | Generic | AtomicCounter | UniformConstant);
        Obstacle::ClassNotInVulkan(class)
            .unless(!(is_outside_vulkan && self.target.names_vulkan))?;
        let (cell, encoding) = self.encode(memref.element, class)?;
        let length = Self::length(&memref, encoding)?;

        let is_laid_out = class.is_buffer();
        let stride = if is_laid_out { cell_bytes(&cell) } else { 0 };
        let array = cell.clone().array(length, stride);
        let is_kernel = self.target.has(Capability::Kernel);
        let (pointee_kind, pointee) = match (is_kernel, length) {
            // Only a buffer can end in a runtime array
            // (VUID-StandaloneSpirv-OpTypeRuntimeArray-04680).
            (false, None) if class == PushConstant || !(is_laid_out || is_outside_vulkan) => {
                return Err(Obstacle::RuntimeArray(class));
            }
            (false, _) => (PointeeKind::Struct, array.wrapped(is_laid_out.then_some(0))),
            (true, Some(_)) => (PointeeKind::Array, array),
            (true, None) => (PointeeKind::Cell, cell.clone()),
        };

        let legal = self.require_pointer(&pointee, class);
        let accessible = legal.and_then(|()| {
            self.require_indices()?;
            self.require_value(&cell)?;
            if pointee_kind == PointeeKind::Cell {
                self.require_op(ops::spirv::PTR_ACCESS_CHAIN)?;
            }
            Obstacle::PackedInKernel.unless(!(is_kernel && matches!(encoding, Encoding::Packed(_))))
        });
        let addressing = Addressing::of(&memref, self.index.bits()).ok_or_else(|| {
            match (Addressing::of_any_width(&memref), Addressing::of(&memref, 64)) {
                (None, _) => Obstacle::DynamicLayout,
                (_, None) => Obstacle::Length,
                _ => Obstacle::WideIndex,
            }
        });
        Ok(Buffer {
            value_form: self.value_form(memref.element.lane),
            memref,
            class,
            pointee,
            pointee_kind,
            cell,
            encoding,
            length,
            legal,
            accessible,
            addressing,
        })
    }

    /// Returns the number of cells, or `None` if the shape is dynamic.
    fn length(memref: &MemRef, encoding: Encoding) -> Outcome<Option<u32>> {
        if memref.sizes.contains(&None) {
            return Ok(None);
        }
        // Upstream has no size for a vector of `index`, and so no type to agree with.
        let Element { lane, grouping } = memref.element;
        Obstacle::Element.unless(lane != Lane::Index || grouping == Grouping::Scalar)?;
        Addressing::of_any_width(memref).ok_or(Obstacle::DynamicLayout)?;
        extent::cell_count(memref, encoding.per_cell()).map(Some).ok_or(Obstacle::Length)
    }

    /// Returns the representation of a memref in the `Image` class.
    fn image(&self, memref: MemRef) -> Outcome<Buffer> {
        let (texel, pointee) = sampled_image_type(&memref, self.target)?;
        let class = StorageClass::UniformConstant;
        let legal = self.require_pointer(&pointee, class);
        // Vulkan has no 16-bit texel type (VUID-StandaloneSpirv-OpTypeImage-04656), and
        // `OpImageFetch` takes 32-bit coordinates there.
        let is_32_bit = texel.bits() == 32 && self.index.bits() == 32;
        let width = Obstacle::ImageWidth.unless(is_32_bit || !self.target.names_vulkan);
        Ok(Buffer {
            value_form: self.value_form(memref.element.lane),
            memref,
            class,
            pointee,
            pointee_kind: PointeeKind::Image,
            cell: texel.into(),
            encoding: Encoding::Whole,
            length: None,
            legal,
            accessible: width.and(legal).and(self.require_indices()),
            addressing: Err(Obstacle::ImageAccess),
        })
    }

    /// Returns the type of the cells that hold `element` in `class`, and how they hold it.
    ///
    /// Upstream widens some elements that the target cannot store, such as `f16`, without packing
    /// them, and so addresses the wrong bytes. Here such an element is an obstacle.
    fn encode(&self, element: Element, class: StorageClass) -> Outcome<(Type, Encoding)> {
        let stored = |scalar: Scalar| {
            self.target.require(&Type::from(scalar).requirements(Some(class))).map(|()| scalar)
        };
        let packed = |bits| Ok((Scalar::I32.into(), Encoding::Packed(bits)));
        let scalar = match (element.grouping, element.lane) {
            (Grouping::Scalar, Lane::Scalar(Scalar::Bool)) => {
                Obstacle::BoolWidth.unless(self.bools_are_bytes)?;
                return stored(Scalar::I8)
                    .map_or(packed(8), |it| Ok((it.into(), Encoding::BoolByte)));
            }
            (Grouping::Scalar, Lane::SubByte(bits)) => return packed(bits),
            (
                Grouping::Scalar,
                Lane::Scalar(narrow @ Scalar::Int(8 | 16, Signedness::Signless)),
            ) if stored(narrow).is_err() => {
                return packed(narrow.bits());
            }
            (Grouping::Scalar, Lane::Index) => self.index,
            (Grouping::Scalar, Lane::Float8) => Scalar::I8,
            (Grouping::Vector(_), Lane::Index) => stored(self.index)?,
            (Grouping::Vector(_), Lane::Float8) => stored(Scalar::I8)?,
            (_, Lane::Scalar(scalar)) if scalar != Scalar::Bool => stored(scalar)?,
            _ => return Err(Obstacle::Element),
        };
        let cell = match element.grouping {
            Grouping::Scalar | Grouping::Vector(1) => scalar.into(),
            Grouping::Complex => Type::Vector(scalar, 2),
            Grouping::Vector(lanes) if is_vector_length(lanes) => Type::Vector(scalar, lanes as u8),
            Grouping::Vector(lanes) => return Err(Obstacle::Lanes(lanes)),
        };
        Ok((cell, Encoding::Whole))
    }

    fn value_form(&self, lane: Lane) -> ValueForm {
        match lane {
            Lane::Scalar(Scalar::Bool) => ValueForm::Bool,
            Lane::Scalar(scalar) if self.target.allows_value(&scalar.into()) => ValueForm::Native,
            _ => ValueForm::Widened,
        }
    }

    /// Succeeds if the target can have values of type `ty`.
    fn require_value(&self, ty: &Type) -> Outcome<()> {
        Ok(self.target.require(&ty.requirements(None))?)
    }

    /// Succeeds if the target has the op called `name`.
    pub fn require_op(&self, name: &str) -> Outcome<()> {
        Ok(self.target.require(op_requirements(name))?)
    }

    /// Succeeds if the target has the index type.
    pub fn require_indices(&self) -> Outcome<()> {
        self.require_value(&self.index.into())
    }

    /// Succeeds if the target can have a pointer to `pointee` in `class`.
    pub fn require_pointer(&self, pointee: &Type, class: StorageClass) -> Outcome<()> {
        self.require_value(&pointee.clone().pointer(class))
    }
}

impl Buffer {
    /// Returns how many bit fields of the last cell hold no element. Returns `None` unless the
    /// elements fill all the rest of the array, in order, and can be accessed.
    pub fn spare_fields(&self) -> Option<u64> {
        let sizes: SmallVec<[_; 4]> = self.memref.sizes.iter().copied().collect::<Option<_>>()?;
        let is_dense = self.addressing.as_ref().ok()?.is_dense(&sizes);
        let per_cell = u64::from(self.encoding.per_cell());
        let elements =
            sizes.iter().try_fold(1_u64, |count, &size| count.checked_mul(size as u64))?;
        let spare = (u64::from(self.length?) * per_cell).checked_sub(elements)?;
        (is_dense && self.accessible.is_ok() && spare < per_cell).then_some(spare)
    }

    /// Returns the type of the pointer that replaces the memref.
    pub fn pointer(&self) -> Type {
        self.pointee.clone().pointer(self.class)
    }

    /// Succeeds unless the storage class is read-only.
    pub fn writable(&self) -> Outcome<()> {
        use StorageClass::*;
        // A struct in `Uniform` becomes a `Block`, which must not be written
        // (VUID-StandaloneSpirv-Uniform-06925).
        let is_read_only = matches!(
            self.class,
            Input | PushConstant | Uniform | UniformConstant | ShaderRecordBufferKHR
        );
        Obstacle::ReadOnly(self.class).unless(!is_read_only)
    }

    /// Returns the size of a cell, or of one component if the cell is a vector.
    pub fn scalar_bytes(&self) -> u32 {
        cell_bytes(&self.cell.part(None).unwrap_or_else(|| self.cell.clone()))
    }

    /// Returns the alignment that every cell has, given that the first is aligned to its size.
    pub fn cell_alignment(&self) -> u32 {
        let bytes = cell_bytes(&self.cell);
        match self.memref.element.grouping {
            Grouping::Complex => bytes / 2,
            _ => 1 << bytes.trailing_zeros(),
        }
    }
}

impl Encoding {
    /// Returns how many elements a cell holds.
    pub fn per_cell(self) -> u32 {
        match self {
            Self::Whole | Self::BoolByte => 1,
            Self::Packed(bits) => 32 / bits,
        }
    }
}

/// Returns the scalar type of a texel, and the sampled image type that stands for `memref`.
fn sampled_image_type(memref: &MemRef, target: &Target) -> Outcome<(Scalar, Type)> {
    let (Grouping::Scalar, Lane::Scalar(texel)) = (memref.element.grouping, memref.element.lane)
    else {
        return Err(Obstacle::ImageType);
    };
    let format = match texel {
        Scalar::Float(32) => "R32f",
        Scalar::Float(16) => "R16f",
        Scalar::Int(32, Signedness::Unsigned) => "R32ui",
        Scalar::Int(16, Signedness::Unsigned) => "R16ui",
        // A signless integer is serialized as unsigned, which the format `R32i` would not match
        // (VUID-StandaloneSpirv-Image-04965). A sampled image need not state its format.
        Scalar::I32 if target.names_vulkan => "Unknown",
        Scalar::Int(32, _) => "R32i",
        Scalar::Int(16, _) => "R16i",
        _ => return Err(Obstacle::ImageType),
    };
    let dim = match memref.sizes.len() {
        1 => "Dim1D",
        2 => "Dim2D",
        3 => "Dim3D",
        _ => return Err(Obstacle::ImageType),
    };
    let image = Image {
        texel: texel.into(),
        dim: dim.into(),
        usage: ["DepthUnknown", "NonArrayed", "SingleSampled", "NeedSampler"].map(Rc::from),
        format: format.into(),
    };
    Ok((texel, Type::SampledImage(Rc::new(image))))
}

fn cell_bytes(cell: &Type) -> u32 {
    match *cell {
        Type::Scalar(scalar) => scalar.bytes(),
        Type::Vector(scalar, lanes) => scalar.bytes() * u32::from(lanes),
        _ => unreachable!("a cell is a scalar or a vector"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mlir::Strided;

    const SHADER: &str = "v1.5, [Shader], []";

    /// Returns the pointee for a memref of nine elements, and whether they can be accessed.
    fn nine(
        lane: Lane,
        grouping: Grouping,
        class: StorageClass,
        triple: &str,
    ) -> Option<(String, bool)> {
        let rules =
            TypeRules { target: &Target::of(triple), index: Scalar::I32, bools_are_bytes: true };
        let buffer = rules
            .buffer(MemRef {
                sizes: vec![Some(9)],
                element: Element { lane, grouping },
                strided: Some(Strided {
                    offset: Some(0),
                    strides: vec![Some(1)],
                    is_implied: true,
                }),
                permutation: Some(vec![0]),
                class: Some(class),
            })
            .ok()?;
        Some((buffer.pointee.to_string().replace("!spirv.", ""), buffer.accessible.is_ok()))
    }

    #[test]
    fn bytes_are_packed_unless_the_class_can_store_them() {
        let bytes = |class, triple| {
            nine(Lane::Scalar(Scalar::I8), Grouping::Scalar, class, triple).unwrap()
        };
        let (storage, shared) = (StorageClass::StorageBuffer, StorageClass::Workgroup);
        let int8 = "v1.5, [Shader, Int8], []";
        assert_eq!(bytes(storage, int8), ("struct<(array<3 x i32, stride=4> [0])>".into(), true));
        assert_eq!(bytes(shared, int8), ("struct<(array<9 x i8>)>".into(), true));
        assert_eq!(
            bytes(storage, "v1.5, [StorageBuffer8BitAccess, Shader], []"),
            ("struct<(array<9 x i8, stride=1> [0])>".into(), false)
        );
        assert_eq!(bytes(shared, "v1.0, [Kernel], []"), ("array<3 x i32>".into(), false));
    }

    #[test]
    fn no_element_is_widened_without_being_packed() {
        for (scalar, grouping) in [
            (Scalar::Float(16), Grouping::Scalar),
            (Scalar::BFloat16, Grouping::Scalar),
            (Scalar::Int(8, Signedness::Unsigned), Grouping::Scalar),
            (Scalar::I8, Grouping::Vector(4)),
            (Scalar::I8, Grouping::Vector(1)),
            (Scalar::I64, Grouping::Scalar),
        ] {
            assert_eq!(nine(Lane::Scalar(scalar), grouping, StorageClass::Private, SHADER), None);
        }
    }
}
