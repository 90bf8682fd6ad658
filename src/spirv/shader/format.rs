//! The parameters of IEEE 754's binary16, binary32 and binary64 formats.
//!
//! The algorithms in this folder are written once for all widths, and take their masks, shifts and
//! biases from a [`Format`]. This is arithmetic at compile time, and emits nothing. A float's *top
//! word* is its highest 32 bits, with an f16 padded by zeros.

/// The sign bit of a top word.
pub const SIGN: i64 = 1 << 31;

/// A binary floating-point format.
#[derive(Clone, Copy)]
pub struct Format {
    pub width: i64,
    /// The number of bits in the significand, including the implicit one.
    pub precision: i64,
}

impl Format {
    /// Returns the format with this many bits, which must be 16, 32 or 64.
    pub fn of(width: u32) -> Self {
        match width {
            16 => Self { width: 16, precision: 11 },
            64 => Self { width: 64, precision: 53 },
            _ => Self { width: 32, precision: 24 },
        }
    }

    pub fn bias(self) -> i64 {
        (1 << (self.width - self.precision - 1)) - 1
    }

    /// Returns the exponent field of infinities and NaNs.
    pub fn last_exponent(self) -> i64 {
        2 * self.bias() + 1
    }

    /// Returns the position of the exponent's lowest bit in the top word.
    pub fn exponent_shift(self) -> i64 {
        31 - (self.width - self.precision)
    }

    /// Returns the top word of the least normal number.
    pub fn least_normal(self) -> i64 {
        1 << self.exponent_shift()
    }

    /// Returns the top word of infinity.
    pub fn infinity(self) -> i64 {
        self.last_exponent() << self.exponent_shift()
    }

    /// Returns the bits of the float that equals `n`, which must be small and not negative.
    pub fn whole_number(self, n: i64) -> u64 {
        let Some(exponent) = n.checked_ilog2().map(i64::from) else { return 0 };
        let fraction_bits = self.precision - 1;
        // The exponent field starts one too low, because the leading bit of `n` is added to it.
        (((self.bias() + exponent - 1) << fraction_bits) + (n << (fraction_bits - exponent))) as u64
    }

    /// Returns the bits of the positive quiet NaN that has no payload.
    pub fn quiet_nan(self) -> u64 {
        (2 * self.last_exponent() as u64 + 1) << (self.precision - 2)
    }
}

/// Returns 2 to the power `exponent`.
pub fn two_to(exponent: i64) -> f64 {
    2_f64.powi(exponent as i32)
}
