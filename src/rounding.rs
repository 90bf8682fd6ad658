//! Helps to round a number to a narrow float only once, on the CPU.
//!
//! Rounding in two steps can send a number just past a tie the wrong way. That happens in the `half`
//! crate's own `from_f64`, and when a long integer goes through its nearest `f64`.

/// Rounds to the `f32` neighbour whose last bit is odd, unless the number is exact. That bit
/// records that something was lost, so `half`'s `from_f32` then rounds as if from the `f64`.
pub fn round_to_odd(number: f64) -> f32 {
    let near = number as f32;
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > number.abs());
    f32::from_bits(toward_zero | u32::from(f64::from(near) != number))
}

/// Returns an `f64` that rounds to the same float of this width as an integer of up to 64 bits does.
pub fn exact_for_rounding(number: i128, width: u32) -> f64 {
    // The bits that an `f64` lacks become one sticky bit, which still breaks a tie.
    let mut magnitude = number.unsigned_abs();
    if width < 64 && magnitude >> 53 != 0 {
        magnitude = magnitude & !0x7ff | u128::from(magnitude & 0x7ff != 0) << 11;
    }
    (magnitude as f64).copysign(number as f64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_integer_just_past_a_tie_rounds_away() {
        for number in [(1_i128 << 60) + (1 << 36) + 1, -(1 << 60) - (1 << 36) - 1] {
            assert_eq!(super::exact_for_rounding(number, 32) as f32, number as f32);
            assert_ne!(number as f64 as f32, number as f32);
        }
    }
}
