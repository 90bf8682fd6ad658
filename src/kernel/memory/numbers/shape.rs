//! How numbers, vectors and complex numbers are held when the target lacks their type.
//!
//! Each is a flat list of *lanes*, in row-major order, and each lane is one value of a type that
//! the target has. With no optional feature:
//!
//! ```text
//! vector<2x3xf32>    six f32s
//! vector<2xf16>      two i32s, each with an encoding in its low half
//! i64                one vector<2xi32>
//! ```

use std::rc::Rc;

use super::soft::Format;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Printed, Type, TypeExt, TypeLike};
use crate::spirv::{self, Scalar};

/// How many lanes a vector may have. Each is an op wherever the vector is used.
const MAX_LANES: i64 = 16_384;
/// A wide integer is held in a vector of words, and a vector has at most four.
const MAX_BITS: u32 = 128;

/// A scalar type, and how its values are held.
#[derive(Clone, Copy, PartialEq)]
pub struct Lane<'c> {
    pub repr: Repr,
    /// The type of the value that holds one.
    pub holder: Type<'c>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Repr {
    Native(Scalar),
    Index,
    /// In the low bits of a word. The other bits may be anything.
    Int(u32),
    /// In the low bits of a vector of words, whose low word is first. The rest may be anything.
    Wide(u32),
    /// Its encoding, held as an integer of that width is.
    Float(Format),
}

impl Repr {
    pub fn bits(self) -> u32 {
        match self {
            Self::Native(scalar) => scalar.bits(),
            Self::Index => 32,
            Self::Int(bits) | Self::Wide(bits) => bits,
            Self::Float(format) => format.bits(),
        }
    }

    pub fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    /// None for an integer.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Native(Scalar::Float(16)) => Some(Format::F16),
            Self::Native(Scalar::Float(32)) => Some(Format::F32),
            Self::Native(Scalar::Float(_)) => Some(Format::F64),
            Self::Float(format) => Some(format),
            _ => None,
        }
    }

    /// Whether it is held as its bits, in one word or several.
    pub fn is_in_words(self) -> bool {
        !matches!(self, Self::Native(_) | Self::Index)
    }
}

pub struct Shape<'c> {
    pub lane: Lane<'c>,
    /// Empty for a scalar.
    pub sizes: Vec<i64>,
    /// The type itself, if the target has it.
    pub native: Option<Type<'c>>,
}

impl Shape<'_> {
    pub fn count(&self) -> usize {
        self.sizes.iter().product::<i64>() as usize
    }
}

impl<'c> Lowering<'_, 'c> {
    /// Whether `ty` is made of numbers, and is not the target's.
    pub fn is_emulated(&mut self, ty: Type<'c>) -> bool {
        match self.known_shape(ty) {
            Some(shape) => shape.native.is_none(),
            None => ty.is_vector() || ty.is_complex() || ty.bit_width().is_some(),
        }
    }

    pub fn shape(&mut self, ty: Type<'c>) -> Result<Rc<Shape<'c>>> {
        self.known_shape(ty).ok_or_else(|| {
            let cause = if ty.is_vector() && ty.lanes().is_none() {
                "is scalable, and SPIR-V's vectors have a fixed length; use a fixed size".into()
            } else if self.lane(ty.lane()).is_some() {
                format!("is past the limit of {MAX_LANES} lanes; use smaller tiles")
            } else {
                format!("has no form in SPIR-V; use integers of 1 to {MAX_BITS} bits, or floats of up to 64")
            };
            self.fail(format_args!("'{}' {cause}", ty.text()))
        })
    }

    pub(super) fn known_shape(&mut self, ty: Type<'c>) -> Option<Rc<Shape<'c>>> {
        if let Some(known) = self.shapes.get(&ty) {
            return known.clone();
        }
        let (scalar, sizes) = ty.lanes().unwrap_or((ty, Vec::new()));
        let count = sizes.iter().try_fold(1, |count: i64, &size| count.checked_mul(size));
        let shape = self
            .lane(scalar)
            .filter(|_| count.is_some_and(|count| count <= MAX_LANES))
            .map(|lane| {
                let is_native = match lane.repr {
                    Repr::Native(_) => {
                        ty == scalar || (ty.is_vector() && matches!(sizes[..], [2..=4]))
                    }
                    repr => repr == Repr::Index && ty == scalar,
                };
                Rc::new(Shape { lane, sizes, native: is_native.then_some(ty) })
            });
        self.shapes.insert(ty, shape.clone());
        shape
    }

    fn lane(&self, ty: Type<'c>) -> Option<Lane<'c>> {
        if ty.is_index() {
            return Some(Lane { repr: Repr::Index, holder: ty });
        }
        let (bits, name) = (ty.bit_width()?, ty.text());
        match name.parse::<Scalar>() {
            // A target's bf16 has no arithmetic.
            Ok(scalar)
                if scalar != Scalar::BFloat16 && self.target.allows_value(&scalar.into()) =>
            {
                Some(Lane { repr: Repr::Native(scalar), holder: ty })
            }
            _ if ty.is_float() => Some(self.lane_in_words(Repr::Float(Format::named(&name)?))),
            _ => (1..=MAX_BITS).contains(&bits).then(|| self.integer_in_words(bits)),
        }
    }

    pub(super) fn integer_in_words(&self, bits: u32) -> Lane<'c> {
        self.lane_in_words(if bits <= 32 { Repr::Int(bits) } else { Repr::Wide(bits) })
    }

    fn lane_in_words(&self, repr: Repr) -> Lane<'c> {
        let holder = match repr.words() {
            1 => self.emit.word.ty,
            words => self.vector_type(Scalar::I32, words as u8),
        };
        Lane { repr, holder }
    }

    pub fn native_lane(&self, scalar: Scalar) -> Lane<'c> {
        Lane { repr: Repr::Native(scalar), holder: self.context.mlir_type(&scalar.into()) }
    }

    pub fn vector_type(&self, scalar: Scalar, lanes: u8) -> Type<'c> {
        self.context.mlir_type(&spirv::Type::Vector(scalar, lanes))
    }
}
