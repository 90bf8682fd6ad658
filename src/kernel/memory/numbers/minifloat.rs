//! Floats narrower than f32, to and from f32, in integer arithmetic. Both ways
//! are exact on any device: rounding is to nearest even, and subnormals are kept.

use crate::kernel::memory::Lowering;
use crate::mlir::Value;
use crate::passes::emitter::Binary::{self, *};
use crate::passes::emitter::Int;
use crate::spirv::Scalar;

const F32_FRACTION: u32 = 23;
const F32_BIAS: u32 = 127;
const F32_INFINITY: u32 = 0x7f80_0000;
const F32_NAN: u32 = 0x7fc0_0000;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    exponent: u32,
    fraction: u32,
    bias: u32,
    specials: Specials,
}

#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The top exponent is for infinities and NaNs.
    Ieee,
    /// All ones is NaN, and there is no infinity.
    NanIsAllOnes,
    /// Negative zero's encoding is NaN, and there is no infinity.
    NanIsNegativeZero,
    /// Only ever moved: there is no conversion for it here.
    Unknown,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        use Specials::*;
        let (exponent, fraction, bias, specials) = match name {
            "f16" => (5, 10, 15, Ieee),
            "bf16" => (8, 7, 127, Ieee),
            "f8E5M2" => (5, 2, 15, Ieee),
            "f8E4M3" => (4, 3, 7, Ieee),
            "f8E3M4" => (3, 4, 3, Ieee),
            "f8E4M3FN" => (4, 3, 7, NanIsAllOnes),
            "f8E5M2FNUZ" => (5, 2, 16, NanIsNegativeZero),
            "f8E4M3FNUZ" => (4, 3, 8, NanIsNegativeZero),
            "f8E4M3B11FNUZ" => (4, 3, 11, NanIsNegativeZero),
            "f8E8M0FNU" => (7, 0, 0, Unknown),
            _ => return None,
        };
        Some(Self { exponent, fraction, bias, specials })
    }

    pub fn bits(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub fn converts(self) -> bool {
        self.specials != Specials::Unknown
    }

    fn sign(self) -> u32 {
        1 << (self.bits() - 1)
    }

    fn infinity(self) -> u32 {
        self.sign() - (1 << self.fraction)
    }

    /// What turns one of our exponents, in f32's place, into f32's.
    fn rebias(self) -> u32 {
        (F32_BIAS - self.bias) << F32_FRACTION
    }

    /// The f32 whose last place is worth our smallest subnormal. Adding it to a
    /// small number rounds that number and leaves its encoding in the low bits.
    fn subnormal_magic(self) -> u32 {
        self.rebias() + ((F32_FRACTION - self.fraction + 1) << F32_FRACTION)
    }
}

impl<'c> Lowering<'_, 'c> {
    pub fn decode(&mut self, encoded: Value<'c>, format: Format) -> Value<'c> {
        let (encoded, dropped) = (self.emit.word.of(encoded), F32_FRACTION - format.fraction);
        let at_top = self.with(ShiftLeftLogical, encoded, 32 - format.bits());
        if format.bias == F32_BIAS {
            return self.as_f32(at_top);
        }
        let magnitude = self.with(BitwiseAnd, encoded, format.sign() - 1);
        let aligned = self.with(ShiftLeftLogical, magnitude, dropped);
        let normal = self.with(IAdd, aligned, format.rebias());
        let offset = self.with(BitwiseOr, magnitude, format.subnormal_magic());
        let subnormal = self.float_op("spirv.FSub", offset, format.subnormal_magic());
        let finite = self.if_below(magnitude, 1 << format.fraction, subnormal, normal);

        let nan = encoded.like(F32_NAN);
        let unsigned = match format.specials {
            Specials::Ieee => {
                let special = self.with(BitwiseOr, aligned, F32_INFINITY);
                self.if_below(magnitude, format.infinity(), finite, special)
            }
            Specials::NanIsAllOnes => self.if_below(magnitude, format.sign() - 1, finite, nan),
            Specials::NanIsNegativeZero | Specials::Unknown => {
                let is_nan = self.emit.compare("spirv.IEqual", at_top, at_top.like(1_u32 << 31));
                self.choose(is_nan, nan, finite)
            }
        };
        let sign = self.with(BitwiseAnd, at_top, 1 << 31);
        let whole = self.emit.binary(BitwiseOr, unsigned, sign);
        self.as_f32(whole)
    }

    pub fn encode(&mut self, number: Value<'c>, format: Format) -> Value<'c> {
        let word = self.emit.word;
        let (whole, dropped) = (
            word.of(self.emit.op("spirv.Bitcast", &[number], word.ty)),
            F32_FRACTION - format.fraction,
        );
        let magnitude = self.with(BitwiseAnd, whole, !(1 << 31));

        // Just under half a place, and one more if the place is odd.
        let place = self.with(ShiftRightLogical, magnitude, dropped);
        let odd = self.with(BitwiseAnd, place, 1);
        let nudged = self.with(
            IAdd,
            magnitude,
            ((1_u32 << (dropped - 1)) - 1).wrapping_sub(format.rebias()),
        );
        let nudged = self.emit.binary(IAdd, nudged, odd);
        let mut rounded = self.with(ShiftRightLogical, nudged, dropped);
        if format.bias != F32_BIAS {
            let offset = self.float_op("spirv.FAdd", magnitude, format.subnormal_magic());
            let subnormal = self.with(ISub, offset, format.subnormal_magic());
            rounded =
                self.if_below(magnitude, format.rebias() + (1 << F32_FRACTION), subnormal, rounded);
        }

        let (overflow, nan) = match format.specials {
            Specials::Ieee => (format.infinity(), format.infinity() | 1 << (format.fraction - 1)),
            Specials::NanIsAllOnes => (format.sign() - 1, format.sign() - 1),
            Specials::NanIsNegativeZero | Specials::Unknown => (format.sign(), format.sign()),
        };
        let clamped = self.if_below(rounded, overflow, rounded, word.known(overflow));
        let unsigned = self.if_below(magnitude, F32_INFINITY + 1, clamped, word.known(nan));
        let sign = self.with(ShiftRightLogical, whole, 32 - format.bits());
        let mut sign = self.with(BitwiseAnd, sign, format.sign());
        if format.specials == Specials::NanIsNegativeZero {
            sign = self.if_below(unsigned, 1, word.known(0), sign);
        }
        let encoded = self.emit.binary(BitwiseOr, unsigned, sign);
        self.emit.value(encoded)
    }

    fn with(&mut self, op: Binary, left: Int<'c>, right: u32) -> Int<'c> {
        self.emit.binary(op, left, left.like(right))
    }

    fn if_below(
        &mut self,
        number: Int<'c>,
        bound: u32,
        then: Int<'c>,
        otherwise: Int<'c>,
    ) -> Int<'c> {
        let is_below = self.emit.compare("spirv.ULessThan", number, number.like(bound));
        self.choose(is_below, then, otherwise)
    }

    fn as_f32(&mut self, bits: Int<'c>) -> Value<'c> {
        self.lane_from(&[bits], self.native_lane(Scalar::Float(32)))
    }

    /// An f32 operation, from bits to bits.
    fn float_op(&mut self, name: &'static str, left: Int<'c>, right: u32) -> Int<'c> {
        let operands = [self.as_f32(left), self.as_f32(left.like(right))];
        let result = self.emit.op(name, &operands, self.native_lane(Scalar::Float(32)).holder);
        self.emit.word.of(self.emit.op("spirv.Bitcast", &[result], self.emit.word.ty))
    }
}
