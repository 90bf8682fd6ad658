//! How a memref is held in SPIR-V, by upstream's rules. Nothing here touches MLIR.
//!
//! A memref becomes a pointer to an array of *cells*. A cell holds one element,
//! or, when the target cannot store one that narrow, it is a 32-bit word that
//! holds several.

use smallvec::SmallVec;

use super::image;
use crate::mlir::{Element, Form, Lane, MemRef};
use crate::passes::extent::{self, Addressing};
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
    pub is_legal: bool,
    /// Whether the target has all that it takes to reach a cell and work on it.
    pub is_accessible: bool,
    /// None if the strides or offset are dynamic, or past the index type.
    pub addressing: Option<Addressing>,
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
    pub fn buffer(&self, memref: MemRef) -> Option<Buffer> {
        let class = memref.class?;
        if class == StorageClass::Image {
            return self.image(memref);
        }
        let (cell, encoding) = self.encode(memref.element, class)?;
        let length = match memref.sizes.contains(&None) {
            true => None,
            // Upstream finds no size for a vector of index.
            false if memref.element.lane == Lane::Index && memref.element.form != Form::Scalar => {
                return None;
            }
            false => Some(extent::cell_count(&memref, encoding.per_cell())?),
        };

        let explicit = class.has_explicit_layout();
        let stride = if explicit { cell_bytes(&cell) } else { 0 };
        let array = cell.clone().array(length, stride);
        let is_kernel = self.target.has(Capability::Kernel);
        let (shape, pointee) = match (is_kernel, length) {
            (false, _) => (Shape::Block, array.wrapped(explicit.then_some(0))),
            (true, Some(_)) => (Shape::Array, array),
            (true, None) => (Shape::Cell, cell.clone()),
        };

        let is_legal = self.allows_pointer(&pointee, class);
        let is_accessible = is_legal
            && self.allows_indices()
            && self.target.allows_value(&cell)
            && (shape != Shape::Cell || self.target.allows_op("spirv.PtrAccessChain"))
            && !(is_kernel && matches!(encoding, Encoding::Packed(_)));
        Some(Buffer {
            addressing: Addressing::of(&memref, self.index.bits()),
            memref,
            class,
            pointee,
            shape,
            cell,
            encoding,
            length,
            is_legal,
            is_accessible,
        })
    }

    fn image(&self, memref: MemRef) -> Option<Buffer> {
        let (texel, pointee) = image::sampled_type(&memref)?;
        let class = StorageClass::UniformConstant;
        let is_legal = self.allows_pointer(&pointee, class);
        Some(Buffer {
            memref,
            class,
            pointee,
            shape: Shape::Image,
            cell: texel.into(),
            encoding: Encoding::Whole,
            length: None,
            is_legal,
            is_accessible: is_legal && self.allows_indices(),
            addressing: None,
        })
    }

    /// The cell that holds `element`. Where upstream would widen an element
    /// without packing it, and so address the wrong bytes, there is none.
    fn encode(&self, element: Element, class: StorageClass) -> Option<(Type, Encoding)> {
        let storable = |scalar: Scalar| self.target.allows_stored(&scalar.into(), class);
        let packed = |bits| Some((Scalar::I32.into(), Encoding::Packed(bits)));
        let scalar = match (element.form, element.lane) {
            (Form::Scalar, Lane::Scalar(Scalar::Bool)) if self.bools_are_bytes => {
                return match storable(Scalar::I8) {
                    true => Some((Scalar::I8.into(), Encoding::BoolByte)),
                    false => packed(8),
                };
            }
            (Form::Scalar, Lane::SubByte(bits)) => return packed(bits),
            (Form::Scalar, Lane::Scalar(narrow @ Scalar::Int(8 | 16, Signedness::Signless)))
                if !storable(narrow) =>
            {
                return packed(narrow.bits());
            }
            (Form::Scalar, Lane::Index) => self.index,
            (Form::Scalar, Lane::Float8) => Scalar::I8,
            (Form::Vector(_), Lane::Index) if storable(self.index) => self.index,
            (Form::Vector(_), Lane::Float8) if storable(Scalar::I8) => Scalar::I8,
            (_, Lane::Scalar(scalar)) if scalar != Scalar::Bool && storable(scalar) => scalar,
            _ => return None,
        };
        let cell = match element.form {
            Form::Scalar | Form::Vector(1) => scalar.into(),
            Form::Complex => Type::Vector(scalar, 2),
            Form::Vector(lanes @ (2 | 3 | 4 | 8 | 16)) => Type::Vector(scalar, lanes as u8),
            Form::Vector(_) => return None,
        };
        Some((cell, Encoding::Whole))
    }

    pub fn allows_indices(&self) -> bool {
        self.target.allows_value(&self.index.into())
    }

    pub fn allows_pointer(&self, pointee: &Type, class: StorageClass) -> bool {
        self.target.allows_value(&pointee.clone().pointer(class))
    }
}

impl Buffer {
    /// How many lanes of its last cell it leaves over. None if its array has any other gap.
    pub fn spare_lanes(&self) -> Option<u64> {
        let sizes: SmallVec<[_; 4]> = self.memref.sizes.iter().copied().collect::<Option<_>>()?;
        let is_dense = self.addressing.as_ref()?.is_dense(&sizes);
        let per_cell = u64::from(self.encoding.per_cell());
        let elements =
            sizes.iter().try_fold(1_u64, |count, &size| count.checked_mul(size as u64))?;
        let spare = (u64::from(self.length?) * per_cell).checked_sub(elements)?;
        (is_dense && self.is_accessible && spare < per_cell).then_some(spare)
    }

    pub fn pointer(&self) -> Type {
        self.pointee.clone().pointer(self.class)
    }

    pub fn holds_bools(&self) -> bool {
        self.memref.element.lane == Lane::Scalar(Scalar::Bool)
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
        let buffer = rules.buffer(MemRef {
            sizes: vec![Some(9)],
            element: Element { lane, form },
            strided: Some(Strided { offset: Some(0), strides: vec![Some(1)], is_implied: true }),
            permutation: Some(vec![0]),
            class: Some(class),
        })?;
        Some((buffer.pointee.to_string().replace("!spirv.", ""), buffer.is_accessible))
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
