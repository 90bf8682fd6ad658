//! Converts between a lane and the 32-bit words that hold its bits.
//!
//! Words are the common form of every scalar type, native or emulated. Software arithmetic works
//! on them, and narrow elements are stored in them. A constant lane becomes known words and known
//! words become a constant lane, so what is computed from constants folds.
//!
//! ```text
//! f32                  one word, by a bitcast
//! i64, with Int64      two words, by a bitcast to vector<2xi32>
//! i64, without it      the two members of its vector<2xi32>
//! ```

use half::f16;

use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Lane, Repr};
use crate::mlir::{Attribute, AttributeExt, NewOp, Value, ops};
use crate::passes::bit_field::{BitField, sign_extend};
use crate::passes::emitter::{Int, IntType, constant_value};
use crate::spirv::{Scalar, Signedness};

/// What must fill a word above the bits of a narrow integer.
#[derive(Clone, Copy, PartialEq)]
pub enum ExtendKind {
    /// Any bits will do, because only the low ones affect the result.
    Any,
    Sign,
    Zero,
}

/// Returns the bits of a lane, the low word first. The bits above an emulated lane's are
/// unspecified, and those above a native integer's are zero.
pub fn words_of<'c>(
    cx: &mut Cursor<'_, 'c>,
    value: Value<'c>,
    lane: Lane<'c>,
) -> Result<Vec<Int<'c>>> {
    let (word, count) = (cx.emit.word, lane.repr.words());
    let bitcast = |value, ty| cx.emit.op(ops::spirv::BITCAST, &[value], ty);
    let held = match lane.repr {
        Repr::Index => return Ok(vec![cx.index(value)?]),
        Repr::Int(_) | Repr::Wide(_) | Repr::Float(_) | Repr::Native(Scalar::I32) => value,
        Repr::Native(scalar) => match (scalar, native_bits(value)) {
            (_, Some(bits)) => return Ok(known_words(cx, bits.into(), count)),
            (Scalar::Bool, _) => return Ok(vec![cx.emit.bool_to_int(value, word)]),
            (Scalar::Int(8 | 16, _), _) => cx.emit.op(ops::spirv::U_CONVERT, &[value], word.ty),
            (Scalar::Float(16), _) => {
                // OpBitcast needs equal sizes, so the f16 is doubled to fill a word.
                bitcast(cx.emit.join(&[value, value], cx.shapes.vector_type(scalar, 2)), word.ty)
            }
            _ => bitcast(value, cx.shapes.integer_in_words(scalar.bits()).holder),
        },
    };
    let words = cx.split(held, count, word.ty).into_iter();
    Ok(words.map(|it| constant_value(it).map_or(word.of(it), |n| word.known(n))).collect())
}

/// Builds a lane from its bits. This is the inverse of [`words_of`]. A bool is true unless its low
/// byte is zero.
pub fn lane_from_words<'c>(
    cx: &mut Cursor<'_, 'c>,
    words: &[Int<'c>],
    lane: Lane<'c>,
) -> Value<'c> {
    let scalar = match lane.repr {
        Repr::Index => return cx.word_to_index(words[0], lane.holder),
        Repr::Native(scalar) if scalar != Scalar::I32 => scalar,
        _ => return join_words(cx, words),
    };
    if let Some(constant) = native_constant(cx, words, scalar) {
        return constant;
    }
    if scalar == Scalar::Bool {
        let byte = zero_extend(cx, words[0], 8);
        return cx.emit.compare(ops::spirv::I_NOT_EQUAL, byte, byte.like(0));
    }
    let whole = [join_words(cx, words)];
    match scalar {
        Scalar::Int(8 | 16, Signedness::Signed) => {
            cx.emit.op(ops::spirv::S_CONVERT, &whole, lane.holder)
        }
        Scalar::Int(8 | 16, _) => cx.emit.op(ops::spirv::U_CONVERT, &whole, lane.holder),
        Scalar::Float(16) => {
            let both = cx.emit.op(ops::spirv::BITCAST, &whole, cx.shapes.vector_type(scalar, 2));
            cx.emit.extract(cx.context, both, 0, lane.holder)
        }
        _ => cx.emit.op(ops::spirv::BITCAST, &whole, lane.holder),
    }
}

/// Returns a lone word itself, and several as a vector.
fn join_words<'c>(cx: &mut Cursor<'_, 'c>, words: &[Int<'c>]) -> Value<'c> {
    let values = Vec::from_iter(words.iter().map(|&word| cx.emit.value(word)));
    cx.emit.join(&values, cx.shapes.integer_in_words(32 * words.len() as u32).holder)
}

/// Extends the low `bits` bits of `word` to fill it.
pub fn extend<'c>(cx: &mut Cursor<'_, 'c>, word: Int<'c>, bits: u32, kind: ExtendKind) -> Int<'c> {
    match kind {
        ExtendKind::Any => word,
        ExtendKind::Sign => sign_extend(&mut cx.emit, word, bits),
        ExtendKind::Zero => zero_extend(cx, word, bits),
    }
}

/// Clears all but the low `bits` bits of `word`.
pub fn zero_extend<'c>(cx: &mut Cursor<'_, 'c>, word: Int<'c>, bits: u32) -> Int<'c> {
    match bits {
        32.. => word,
        _ => BitField { shift: word.like(0), bits }.mask(&mut cx.emit, word),
    }
}

/// Returns the constant lane whose encoding is `bits`.
pub fn lane_from_bits<'c>(cx: &mut Cursor<'_, 'c>, bits: u128, lane: Lane<'c>) -> Value<'c> {
    let words = known_words(cx, bits, lane.repr.words());
    lane_from_words(cx, &words, lane)
}

/// Splits `bits` into `count` known words, the low one first.
fn known_words<'c>(cx: &Cursor<'_, 'c>, bits: u128, count: usize) -> Vec<Int<'c>> {
    (0..count).map(|at| cx.emit.word.known((bits >> (32 * at)) as u32)).collect()
}

/// Returns the constant of a native type that has these words. Returns None if any word is not
/// known, and also for a NaN, which is left to a bitcast so that it keeps its payload.
fn native_constant<'c>(
    cx: &mut Cursor<'_, 'c>,
    words: &[Int<'c>],
    scalar: Scalar,
) -> Option<Value<'c>> {
    let bits = known_bits(words)? as u64;
    let number = match scalar {
        Scalar::Bool => return Some(cx.bool_constant(bits as u8 != 0)),
        Scalar::Float(16) => f16::from_bits(bits as u16).into(),
        Scalar::Float(32) => f32::from_bits(bits as u32).into(),
        Scalar::Float(_) => f64::from_bits(bits),
        _ => {
            return Some(cx.emit.value(IntType::new(cx.context, scalar).known(bits as i64)));
        }
    };
    let ty = cx.shapes.native_lane(scalar).holder;
    let value = (!number.is_nan()).then(|| [("value", Attribute::float(ty, number))])?;
    Some(
        cx.emit
            .insert(NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&value).result(ty))
            .result(),
    )
}

/// Returns the number in these words, the low one first, if they are all known.
pub fn known_bits(words: &[Int]) -> Option<u128> {
    let join = |high: u128, word: &Int| Some(high << 32 | u128::from(word.known()? as u32));
    words.iter().rev().try_fold(0, join)
}

/// Returns the bits of a scalar, if it is the result of a constant op.
pub fn native_bits(value: Value) -> Option<u64> {
    let op = value
        .defining_op()
        .filter(|op| matches!(op.name(), ops::arith::CONSTANT | ops::spirv::CONSTANT))?;
    op.attribute("value")?.to_bits()?.first().copied()
}
