//! Turns any reduction into one of those that Vulkan has for 32 and 64 bits, with the same result.
//!
//! Narrow numbers are extended. Vulkan's float minimum and maximum ignore NaNs and do not order the
//! zeros, so those are done on integer *keys*, which are in the same order as the floats, with -0
//! below +0:
//!
//! ```text
//! reduce add %x : i8           =>    trunci(reduce add (extui %x) : i32)
//! reduce maximumf %x : f32     =>    float_of(reduce maxsi (key_of %x) : i32)
//! ```

use crate::kernel::expand::gpu::emit::with_number;
use crate::kernel::expand::gpu::words::{bitcast, resize, resize_float};
use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Type, TypeExt, TypeLike, Value, ops};
use crate::predicate::FloatPredicate;
use crate::spirv::Scalar;

/// A scalar in a form that the device reduces exactly.
pub struct Widened<'k, 'c> {
    pub value: Value<'c>,
    /// The kind of reduction to apply to `value`.
    pub kind: &'k str,
    /// The scalar's own type.
    original: Type<'c>,
}

impl<'k, 'c> Widened<'k, 'c> {
    /// Emits the form of `scalar` for a reduction of this `kind`.
    pub fn new(rewriter: &mut Rewriter<'_, 'c>, scalar: Value<'c>, kind: &'k str) -> Self {
        let original = scalar.ty();
        let bits = if original.bit_width() > Some(32) { 64 } else { 32 };
        if !original.is_float() {
            let extension =
                if kind.ends_with("si") { ops::arith::EXTSI } else { ops::arith::EXTUI };
            return Self { value: resize(rewriter, scalar, bits, extension), kind, original };
        }
        let float = resize_float(
            rewriter,
            scalar,
            rewriter.context.mlir_type(&Scalar::Float(bits as u8).into()),
        );
        // The float minima and maxima end in `f`. The others, `add` and `mul`, need no keys.
        if !kind.ends_with('f') {
            return Self { value: float, kind, original };
        }
        // A NaN must always win in `maximumf` and `minimumf`, and always lose in `maxnumf` and
        // `minnumf`. So it gets the greatest or the least key, both of which convert back to NaNs.
        let is_maximum = kind.starts_with("max");
        let wins = kind.ends_with("imumf");
        let integer = bitcast(rewriter, float, rewriter.integer_type(bits));
        let nan_key = if is_maximum == wins { i64::MAX } else { i64::MIN } >> (64 - bits);
        let (key, nan_key) =
            (order_by_sign(rewriter, integer), rewriter.constant(integer.ty(), nan_key));
        let is_nan =
            rewriter.comparison(ops::arith::CMPF, FloatPredicate::Uno as i64, [float, float]);
        let kind = if is_maximum { "maxsi" } else { "minsi" };
        Self { value: rewriter.select(is_nan, nan_key, key), kind, original }
    }

    /// Converts the result of the reduction back to the original type.
    pub fn narrow(&self, rewriter: &mut Rewriter<'_, 'c>, mut reduced: Value<'c>) -> Value<'c> {
        let bits = |ty: Type| ty.bit_width().unwrap_or(32);
        if !self.original.is_float() {
            return resize(rewriter, reduced, bits(self.original), ops::arith::EXTUI);
        }
        if !reduced.ty().is_float() {
            let float = rewriter.context.mlir_type(&Scalar::Float(bits(reduced.ty()) as u8).into());
            let integer = order_by_sign(rewriter, reduced);
            reduced = bitcast(rewriter, integer, float);
        }
        resize_float(rewriter, reduced, self.original)
    }
}

/// Inverts all but the sign bit of a negative float's bits, so that comparing them as signed
/// integers gives the order of the floats. It is its own inverse.
fn order_by_sign<'c>(rewriter: &mut Rewriter<'_, 'c>, bits: Value<'c>) -> Value<'c> {
    let signs =
        with_number(rewriter, ops::arith::SHRSI, bits, bits.ty().bit_width().unwrap_or(32) - 1);
    let mask = with_number(rewriter, ops::arith::SHRUI, signs, 1);
    rewriter.binary(ops::arith::XORI, bits, mask)
}
