//! How numbers, vectors and complex numbers are held when the target lacks their type.

use std::rc::Rc;

use super::minifloat::Format;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{AttributeExt, Printed, Type, TypeExt, TypeLike, Value};
use crate::passes::emitter::{Int, constant_value};
use crate::spirv::{self, Scalar, Signedness};

/// How many lanes a vector may have. Each is an op wherever the vector is used.
const MAX_LANES: i64 = 1024;

/// A scalar type, and how its values are held.
#[derive(Clone, Copy)]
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
    /// Its encoding, held as a narrow integer is.
    Float(Format),
    /// A 64-bit number as two words, the low one first. It can only be moved.
    Pair(Scalar),
}

impl Repr {
    pub fn bits(self) -> u32 {
        match self {
            Self::Native(scalar) | Self::Pair(scalar) => scalar.bits(),
            Self::Index => 32,
            Self::Int(bits) => bits,
            Self::Float(format) => format.bits(),
        }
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
            self.fail(format_args!(
                "SPIR-V has no form of '{}'; use numbers of up to 32 or of 64 bits, in vectors of up to {MAX_LANES}",
                ty.text()
            ))
        })
    }

    fn known_shape(&mut self, ty: Type<'c>) -> Option<Rc<Shape<'c>>> {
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
        let (repr, holder) = match name.parse::<Scalar>() {
            // A target's bf16 has no arithmetic.
            Ok(scalar)
                if scalar != Scalar::BFloat16 && self.target.allows_value(&scalar.into()) =>
            {
                (Repr::Native(scalar), ty)
            }
            Ok(scalar) if bits == 64 => (Repr::Pair(scalar), self.vector_type(Scalar::I32, 2)),
            _ if ty.is_float() => (Repr::Float(Format::named(&name)?), self.emit.word.ty),
            _ => ((1..32).contains(&bits).then_some(Repr::Int(bits))?, self.emit.word.ty),
        };
        Some(Lane { repr, holder })
    }

    pub fn native_lane(&self, scalar: Scalar) -> Lane<'c> {
        Lane { repr: Repr::Native(scalar), holder: self.context.mlir_type(&scalar.into()) }
    }

    pub fn vector_type(&self, scalar: Scalar, lanes: u8) -> Type<'c> {
        self.context.mlir_type(&spirv::Type::Vector(scalar, lanes))
    }

    pub fn lanes_of(&mut self, value: Value<'c>) -> Result<Rc<[Value<'c>]>> {
        let shape = self.shape(value.ty())?;
        match shape.native {
            Some(_) => Ok(self.split(value, shape.count(), shape.lane.holder).into()),
            None => self.expect(self.lanes.get(&value).cloned()),
        }
    }

    /// Makes `lanes` stand for `value` from here on.
    pub fn define(&mut self, value: Value<'c>, lanes: &[Value<'c>]) -> Result<()> {
        match self.shape(value.ty())?.native {
            Some(ty) => value.replace_with(self.join(lanes, ty)),
            None => drop(self.lanes.insert(value, lanes.into())),
        }
        Ok(())
    }

    /// False if `value` is not made of numbers.
    pub fn define_as_zero(&mut self, value: Value<'c>) -> bool {
        let Some(shape) = self.known_shape(value.ty()) else { return false };
        let zeros = vec![self.lane_with_bits(0, shape.lane); shape.count()];
        self.define(value, &zeros).is_ok()
    }

    /// The members of a vector or array; a lone member is the value itself.
    pub fn split(&self, whole: Value<'c>, count: usize, member: Type<'c>) -> Vec<Value<'c>> {
        match count {
            1 => vec![whole],
            _ => (0..count)
                .map(|number| self.emit.extract(self.context, whole, number, member))
                .collect(),
        }
    }

    pub fn join(&self, members: &[Value<'c>], whole: Type<'c>) -> Value<'c> {
        match *members {
            [only] => only,
            _ => taken_apart(members)
                .filter(|source| source.ty() == whole)
                .unwrap_or_else(|| self.emit.op("spirv.CompositeConstruct", members, whole)),
        }
    }

    /// A lane as one word, or two for 64 bits. Above a narrow lane's bits there may be anything.
    pub fn words_of(&mut self, value: Value<'c>, lane: Lane<'c>) -> Result<Vec<Int<'c>>> {
        let word = self.emit.word;
        let bitcast = |value, ty| self.emit.op("spirv.Bitcast", &[value], ty);
        let one = match lane.repr {
            Repr::Native(Scalar::I32) | Repr::Int(_) | Repr::Float(_) => value,
            Repr::Index => return Ok(vec![self.index(value)?]),
            Repr::Native(Scalar::Bool) => return Ok(vec![self.emit.bool_to_int(value, word)]),
            Repr::Native(Scalar::Int(8 | 16, _)) => {
                self.emit.op("spirv.UConvert", &[value], word.ty)
            }
            Repr::Native(half @ Scalar::Float(16)) => {
                bitcast(self.join(&[value, value], self.vector_type(half, 2)), word.ty)
            }
            Repr::Native(scalar) if scalar.bits() == 32 => bitcast(value, word.ty),
            Repr::Native(_) | Repr::Pair(_) => {
                let is_pair = matches!(lane.repr, Repr::Pair(_));
                let pair =
                    if is_pair { value } else { bitcast(value, self.vector_type(Scalar::I32, 2)) };
                return Ok(self
                    .split(pair, 2, word.ty)
                    .into_iter()
                    .map(|half| word.of(half))
                    .collect());
            }
        };
        Ok(vec![word.of(one)])
    }

    /// The reverse of [`Self::words_of`]. A bool is true unless its low byte is zero.
    pub fn lane_from(&mut self, words: &[Int<'c>], lane: Lane<'c>) -> Value<'c> {
        let low = words[0];
        if lane.repr == Repr::Index {
            return self.as_index(low, lane.holder);
        }
        if lane.repr == Repr::Native(Scalar::Bool) {
            let byte = self.zero_extend(low, 8);
            return self.emit.compare("spirv.INotEqual", byte, byte.like(0));
        }
        let words = Vec::from_iter(words.iter().map(|&word| self.emit.value(word)));
        let whole = self.join(&words, self.vector_type(Scalar::I32, 2));
        match lane.repr {
            Repr::Native(Scalar::Int(8 | 16, Signedness::Signed)) => {
                self.emit.op("spirv.SConvert", &[whole], lane.holder)
            }
            Repr::Native(Scalar::Int(8 | 16, _)) => {
                self.emit.op("spirv.UConvert", &[whole], lane.holder)
            }
            Repr::Native(half @ Scalar::Float(16)) => {
                let both = self.emit.op("spirv.Bitcast", &[whole], self.vector_type(half, 2));
                self.emit.extract(self.context, both, 0, lane.holder)
            }
            Repr::Native(scalar) if scalar != Scalar::I32 => {
                self.emit.op("spirv.Bitcast", &[whole], lane.holder)
            }
            _ => whole,
        }
    }

    pub fn lane_with_bits(&mut self, bits: u64, lane: Lane<'c>) -> Value<'c> {
        let words = [bits, bits >> 32].map(|half| self.emit.word.known(half as i64));
        self.lane_from(&words[..lane.repr.bits().div_ceil(32) as usize], lane)
    }

    /// An `index` value as a word.
    pub fn index(&mut self, value: Value<'c>) -> Result<Int<'c>> {
        match constant_value(value) {
            Some(number) => self.known_index(number),
            None => {
                Ok(self.emit.word.of(self.emit.op("arith.index_cast", &[value], self.emit.word.ty)))
            }
        }
    }

    pub fn known_index(&self, number: i64) -> Result<Int<'c>> {
        let fitted = i32::try_from(number)
            .map_err(|_| self.fail(format_args!("{number} does not fit in a 32-bit index")));
        Ok(self.emit.word.known(fitted?))
    }

    pub fn as_index(&mut self, word: Int<'c>, index: Type<'c>) -> Value<'c> {
        let Some(number) = word.known() else {
            let word = self.emit.value(word);
            return self.emit.op("arith.index_cast", &[word], index);
        };
        self.emit.arith_constant(index, number)
    }
}

/// The composite whose members these are, in order.
fn taken_apart<'c>(members: &[Value<'c>]) -> Option<Value<'c>> {
    let mut sources = members.iter().zip(0..).map(|(member, number)| {
        let op = member.defining_op().filter(|op| op.name() == "spirv.CompositeExtract")?;
        let path = op.attribute("indices")?.elements();
        matches!(path[..], [only] if only.to_integer() == Some(number)).then(|| op.operand(0))
    });
    let first = sources.next()??;
    sources.all(|source| source == Some(first)).then_some(first)
}
