//! How numbers, vectors and complex numbers are held when the target lacks their type.
//!
//! Such a type is *emulated*. Its values are flat lists of *lanes*, in row-major order, and each
//! lane is one value of a type that the target has. On a target with no optional feature:
//!
//! ```text
//! vector<2x3xf32>    six f32s
//! vector<2xf16>      two i32s, each with an encoding in its low half
//! i64                one vector<2xi32>
//! ```
//!
//! This file only classifies types. [`numbers`](super::numbers) computes with their values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::soft::Format;
use crate::Error;
use crate::mlir::{Context, Printed, Type, TypeExt, TypeLike};
use crate::spirv::{self, Scalar, Target};

/// How many lanes a vector may have. Each use of the vector costs an op for each lane.
const MAX_LANES: i64 = 16_384;
/// A wide integer is held in a vector of words, and a vector has at most four.
const MAX_BITS: u32 = 128;

/// The type of a lane: a scalar type, and how its values are held.
#[derive(Clone, Copy, PartialEq)]
pub struct Lane<'c> {
    pub repr: Repr,
    /// The type of the SSA value that holds one lane.
    pub holder: Type<'c>,
}

/// The representation of a scalar type. A *word* is an i32.
#[derive(Clone, Copy, PartialEq)]
pub enum Repr {
    /// A type that the target has.
    Native(Scalar),
    /// MLIR's `index`, which has 32 bits in a kernel.
    Index,
    /// An integer of this width, in the low bits of a word. The other bits are unspecified.
    Int(u32),
    /// An integer of this width, in a vector of words whose low word is first. The bits above it
    /// are unspecified.
    Wide(u32),
    /// A float whose encoding is held as an integer of that width would be.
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

    /// Returns how many words a value of this type occupies.
    pub fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    /// Returns the encoding of a float, or None for an integer.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Native(Scalar::Float(16)) => Some(Format::F16),
            Self::Native(Scalar::Float(32)) => Some(Format::F32),
            Self::Native(Scalar::Float(_)) => Some(Format::F64),
            Self::Float(format) => Some(format),
            _ => None,
        }
    }

    /// Whether the type is emulated, so that a value is held as raw bits in one or more words.
    pub fn is_in_words(self) -> bool {
        !matches!(self, Self::Native(_) | Self::Index)
    }
}

/// A number, vector or complex type, as a grid of lanes.
pub struct Shape<'c> {
    pub lane: Lane<'c>,
    /// The size of each dimension. A scalar has none, and a complex number has one of size two.
    pub sizes: Vec<i64>,
    /// The type itself, if the target has it.
    pub native: Option<Type<'c>>,
}

impl Shape<'_> {
    /// Returns the number of lanes.
    pub fn count(&self) -> usize {
        self.sizes.iter().product::<i64>() as usize
    }
}

/// The shape of each type on one target, computed on first use.
pub struct Shapes<'s, 'c> {
    context: &'s Context<'c>,
    target: &'s Target,
    word: Type<'c>,
    cache: FxHashMap<Type<'c>, Option<Rc<Shape<'c>>>>,
}

impl<'s, 'c> Shapes<'s, 'c> {
    pub fn new(context: &'s Context<'c>, target: &'s Target) -> Self {
        let word = context.mlir_type(&Scalar::I32.into());
        Self { context, target, word, cache: FxHashMap::default() }
    }

    /// Whether `ty` is made of numbers, and the target lacks it.
    pub fn is_emulated(&mut self, ty: Type<'c>) -> bool {
        match self.get(ty) {
            Some(shape) => shape.native.is_none(),
            None => ty.is_vector() || ty.is_complex() || ty.bit_width().is_some(),
        }
    }

    /// Returns the shape of `ty`. Returns None if it is not made of numbers that can be emulated,
    /// is scalable, or has too many lanes. [`Self::error_for`] says which.
    pub fn get(&mut self, ty: Type<'c>) -> Option<Rc<Shape<'c>>> {
        if let Some(known) = self.cache.get(&ty) {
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
        self.cache.insert(ty, shape.clone());
        shape
    }

    /// Explains why `ty` has no shape.
    pub fn error_for(&self, ty: Type<'c>) -> Error {
        let text = ty.text();
        if ty.is_vector() && ty.lanes().is_none() {
            unsupported!(
                "'{text}' is scalable, and SPIR-V's vectors have a fixed length; use a fixed size"
            )
        } else if self.lane(ty.lane()).is_some() {
            over_limit!("'{text}' is past the limit of {MAX_LANES} lanes; use smaller tiles")
        } else {
            unsupported!(
                "'{text}' has no form in SPIR-V; use integers of 1 to {MAX_BITS} bits, or \
                 floats of up to 64"
            )
        }
    }

    /// Chooses the representation of the scalar type `ty`, if there is one.
    fn lane(&self, ty: Type<'c>) -> Option<Lane<'c>> {
        if ty.is_index() {
            return Some(Lane { repr: Repr::Index, holder: ty });
        }
        let (bits, name) = (ty.bit_width()?, ty.text());
        match name.parse::<Scalar>() {
            // Even a target that has bf16 has no arithmetic on it.
            Ok(scalar)
                if scalar != Scalar::BFloat16 && self.target.allows_value(&scalar.into()) =>
            {
                Some(Lane { repr: Repr::Native(scalar), holder: ty })
            }
            _ if ty.is_float() => Some(self.lane_in_words(Repr::Float(Format::named(&name)?))),
            _ => (1..=MAX_BITS).contains(&bits).then(|| self.integer_in_words(bits)),
        }
    }

    /// Returns the lane of an emulated integer of this width.
    pub fn integer_in_words(&self, bits: u32) -> Lane<'c> {
        self.lane_in_words(if bits <= 32 { Repr::Int(bits) } else { Repr::Wide(bits) })
    }

    fn lane_in_words(&self, repr: Repr) -> Lane<'c> {
        let holder = match repr.words() {
            1 => self.word,
            words => self.vector_type(Scalar::I32, words as u8),
        };
        Lane { repr, holder }
    }

    /// Returns the lane of a scalar type that the target has.
    pub fn native_lane(&self, scalar: Scalar) -> Lane<'c> {
        Lane { repr: Repr::Native(scalar), holder: self.context.mlir_type(&scalar.into()) }
    }

    pub fn vector_type(&self, scalar: Scalar, lanes: u8) -> Type<'c> {
        self.context.mlir_type(&spirv::Type::Vector(scalar, lanes))
    }
}
