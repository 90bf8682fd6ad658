//! How a memref is held in SPIR-V, by upstream's rules. Nothing here touches MLIR.
//!
//! A memref becomes a pointer to an array of *cells*. A cell holds one element,
//! or, when the target cannot store one that narrow, it is a 32-bit word that
//! holds several.

use smallvec::SmallVec;

use super::image;
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{Element, Form, Lane, MemRef, ops};
use crate::passes::extent::{self, Addressing};
use crate::spirv::StorageClassExt;
use crate::spirv::availability::op_requirements;
use crate::spirv::{Capability, Scalar, Signedness, StorageClass, Target, Type};

#[derive(Clone, Copy)]
pub struct TypeRules<'s> {
    pub target: &'s Target,
    pub index: Scalar,
    pub bools_are_bytes: bool,
}

#[derive(Debug)]
pub struct Buffer {
    pub memref: MemRef,
    pub class: StorageClass,
    pub pointee: Type,
    pub shape: Shape,
    pub cell: Type,
    pub encoding: Encoding,
    /// The number of cells, if that is static.
    pub length: Option<u32>,
    /// Whether the target has the pointer's type.
    pub legal: Outcome<()>,
    /// Whether the target has all that it takes to reach a cell and work on it.
    pub accessible: Outcome<()>,
    pub addressing: Outcome<Addressing>,
}

/// What the pointer points at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A struct around the array, as shaders need.
    Block,
    Array,
    /// The first of an unknown number of cells.
    Cell,
    /// A sampled image, which has texels rather than cells.
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Whole,
    /// An i1 in an i8.
    BoolByte,
    /// Lanes of this many bits in a word, from the low end.
    Packed(u32),
}

impl TypeRules<'_> {
    pub fn buffer(&self, memref: MemRef) -> Outcome<Buffer> {
        use StorageClass::*;
        let class = memref.class.ok_or(Obstacle::NoStorageClass)?;
        if class == Image {
            return self.image(memref);
        }
        let is_foreign =
            matches!(class, CrossWorkgroup | Generic | AtomicCounter | UniformConstant);
        Obstacle::ClassNotInVulkan(class).unless(!(is_foreign && self.target.names_vulkan))?;
        let (cell, encoding) = self.encode(memref.element, class)?;
        let length = Self::length(&memref, encoding)?;

        let explicit = class.is_buffer();
        let stride = if explicit { cell_bytes(&cell) } else { 0 };
        let array = cell.clone().array(length, stride);
        let is_kernel = self.target.has(Capability::Kernel);
        let (shape, pointee) = match (is_kernel, length) {
            // VUID-StandaloneSpirv-OpTypeRuntimeArray-04680.
            (false, None) if class == PushConstant || !(explicit || is_foreign) => {
                return Err(Obstacle::RuntimeArray(class));
            }
            (false, _) => (Shape::Block, array.wrapped(explicit.then_some(0))),
            (true, Some(_)) => (Shape::Array, array),
            (true, None) => (Shape::Cell, cell.clone()),
        };

        let legal = self.require_pointer(&pointee, class);
        let accessible = legal.and_then(|()| {
            self.require_indices()?;
            self.require_value(&cell)?;
            if shape == Shape::Cell {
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
            memref,
            class,
            pointee,
            shape,
            cell,
            encoding,
            length,
            legal,
            accessible,
            addressing,
        })
    }

    /// The number of cells, if the shape is static.
    fn length(memref: &MemRef, encoding: Encoding) -> Outcome<Option<u32>> {
        if memref.sizes.contains(&None) {
            return Ok(None);
        }
        // Upstream finds no size for a vector of index.
        let Element { lane, form } = memref.element;
        Obstacle::Element.unless(lane != Lane::Index || form == Form::Scalar)?;
        Addressing::of_any_width(memref).ok_or(Obstacle::DynamicLayout)?;
        extent::cell_count(memref, encoding.per_cell()).map(Some).ok_or(Obstacle::Length)
    }

    fn image(&self, memref: MemRef) -> Outcome<Buffer> {
        let (texel, pointee) = image::sampled_type(&memref, self.target)?;
        let class = StorageClass::UniformConstant;
        let legal = self.require_pointer(&pointee, class);
        // VUID-StandaloneSpirv-OpTypeImage-04656, and the operands of OpImageFetch.
        let is_32_bit = texel.bits() == 32 && self.index.bits() == 32;
        let width = Obstacle::ImageWidth.unless(is_32_bit || !self.target.names_vulkan);
        Ok(Buffer {
            memref,
            class,
            pointee,
            shape: Shape::Image,
            cell: texel.into(),
            encoding: Encoding::Whole,
            length: None,
            legal,
            accessible: width.and(legal).and(self.require_indices()),
            addressing: Err(Obstacle::ImageAccess),
        })
    }

    /// The cell that holds `element`. Where upstream would widen an element
    /// without packing it, and so address the wrong bytes, there is none.
    fn encode(&self, element: Element, class: StorageClass) -> Outcome<(Type, Encoding)> {
        let stored = |scalar: Scalar| {
            self.target.require(&Type::from(scalar).requirements(Some(class))).map(|()| scalar)
        };
        let packed = |bits| Ok((Scalar::I32.into(), Encoding::Packed(bits)));
        let scalar = match (element.form, element.lane) {
            (Form::Scalar, Lane::Scalar(Scalar::Bool)) => {
                Obstacle::BoolWidth.unless(self.bools_are_bytes)?;
                return stored(Scalar::I8)
                    .map_or(packed(8), |it| Ok((it.into(), Encoding::BoolByte)));
            }
            (Form::Scalar, Lane::SubByte(bits)) => return packed(bits),
            (Form::Scalar, Lane::Scalar(narrow @ Scalar::Int(8 | 16, Signedness::Signless)))
                if stored(narrow).is_err() =>
            {
                return packed(narrow.bits());
            }
            (Form::Scalar, Lane::Index) => self.index,
            (Form::Scalar, Lane::Float8) => Scalar::I8,
            (Form::Vector(_), Lane::Index) => stored(self.index)?,
            (Form::Vector(_), Lane::Float8) => stored(Scalar::I8)?,
            (_, Lane::Scalar(scalar)) if scalar != Scalar::Bool => stored(scalar)?,
            _ => return Err(Obstacle::Element),
        };
        let cell = match element.form {
            Form::Scalar | Form::Vector(1) => scalar.into(),
            Form::Complex => Type::Vector(scalar, 2),
            Form::Vector(lanes @ (2 | 3 | 4 | 8 | 16)) => Type::Vector(scalar, lanes as u8),
            Form::Vector(lanes) => return Err(Obstacle::Lanes(lanes)),
        };
        Ok((cell, Encoding::Whole))
    }

    fn require_value(&self, ty: &Type) -> Outcome<()> {
        Ok(self.target.require(&ty.requirements(None))?)
    }

    pub fn require_op(&self, name: &str) -> Outcome<()> {
        Ok(self.target.require(op_requirements(name))?)
    }

    pub fn require_indices(&self) -> Outcome<()> {
        self.require_value(&self.index.into())
    }

    pub fn require_pointer(&self, pointee: &Type, class: StorageClass) -> Outcome<()> {
        self.require_value(&pointee.clone().pointer(class))
    }
}

impl Buffer {
    /// How many lanes of its last cell it leaves over. None if its array has any other gap.
    pub fn spare_lanes(&self) -> Option<u64> {
        let sizes: SmallVec<[_; 4]> = self.memref.sizes.iter().copied().collect::<Option<_>>()?;
        let is_dense = self.addressing.as_ref().ok()?.is_dense(&sizes);
        let per_cell = u64::from(self.encoding.per_cell());
        let elements =
            sizes.iter().try_fold(1_u64, |count, &size| count.checked_mul(size as u64))?;
        let spare = (u64::from(self.length?) * per_cell).checked_sub(elements)?;
        (is_dense && self.accessible.is_ok() && spare < per_cell).then_some(spare)
    }

    pub fn pointer(&self) -> Type {
        self.pointee.clone().pointer(self.class)
    }

    pub fn holds_bools(&self) -> bool {
        self.memref.element.lane == Lane::Scalar(Scalar::Bool)
    }

    pub fn writable(&self) -> Outcome<()> {
        use StorageClass::*;
        // A struct in Uniform becomes a Block: VUID-StandaloneSpirv-Uniform-06925.
        let is_read_only = matches!(
            self.class,
            Input | PushConstant | Uniform | UniformConstant | ShaderRecordBufferKHR
        );
        Obstacle::ReadOnly(self.class).unless(!is_read_only)
    }

    pub fn scalar_bytes(&self) -> u32 {
        cell_bytes(&self.cell.part(None).unwrap_or_else(|| self.cell.clone()))
    }

    /// The alignment that every cell has, given that the first is aligned to its size.
    pub fn cell_alignment(&self) -> u32 {
        let bytes = cell_bytes(&self.cell);
        match self.memref.element.form {
            Form::Complex => bytes / 2,
            _ => 1 << bytes.trailing_zeros(),
        }
    }
}

impl Encoding {
    /// How many elements a cell holds.
    pub fn per_cell(self) -> u32 {
        match self {
            Self::Whole | Self::BoolByte => 1,
            Self::Packed(bits) => 32 / bits,
        }
    }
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

    /// The pointer for nine elements, and whether they can be accessed.
    fn nine(lane: Lane, form: Form, class: StorageClass, triple: &str) -> Option<(String, bool)> {
        let rules =
            TypeRules { target: &Target::of(triple), index: Scalar::I32, bools_are_bytes: true };
        let buffer = rules
            .buffer(MemRef {
                sizes: vec![Some(9)],
                element: Element { lane, form },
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
        let bytes =
            |class, triple| nine(Lane::Scalar(Scalar::I8), Form::Scalar, class, triple).unwrap();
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
        for (scalar, form) in [
            (Scalar::Float(16), Form::Scalar),
            (Scalar::BFloat16, Form::Scalar),
            (Scalar::Int(8, Signedness::Unsigned), Form::Scalar),
            (Scalar::I8, Form::Vector(4)),
            (Scalar::I8, Form::Vector(1)),
            (Scalar::I64, Form::Scalar),
        ] {
            assert_eq!(nine(Lane::Scalar(scalar), form, StorageClass::Private, SHADER), None);
        }
    }
}
