//! Helps to round an `f64` correctly to a 16-bit float, on the CPU.
//!
//! The `half` crate's own `from_f64` rounds twice, so a number just past a tie can go the wrong
//! way.

/// Rounds to the `f32` neighbour whose last bit is odd, unless the number is exact. That bit
/// records that something was lost, so `half`'s `from_f32` then rounds as if from the `f64`.
pub fn round_to_odd(number: f64) -> f32 {
    let near = number as f32;
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > number.abs());
    f32::from_bits(toward_zero | u32::from(f64::from(near) != number))
}
