//! The types of numbers and of a buffer's elements, and where their bits lie in memory.
//!
//! Host code and the kernels must agree on every bit of a buffer, by the rules in docs/abi.md. The
//! runtime has no MLIR, so it has those rules here, on types that are parsed from MLIR's spelling.
//! An [`Element`] is one or more [`Lane`]s: `vector<3xf32>` has three, and is padded to 128 bits.

use std::fmt::{self, Display};
use std::str::FromStr;

use half::{bf16, f16};
use serde::{Deserialize, Serialize};

use crate::reflection::stored_bits;
use crate::rounding::{exact_for_rounding, round_to_odd};

/// The type of one number. Its value is held as the low bits of a `u64`, if it has at most 64.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lane {
    /// A signless or signed integer of this width.
    Int(u32),
    Unsigned(u32),
    /// MLIR's `index`, which has 64 bits in host code, and 32 in memory and in kernels.
    Index,
    F16,
    BF16,
    F32,
    F64,
    /// Any other float, of this width. Only kernels compute with those.
    OtherFloat(u32),
}

/// How many lanes an element has, and what they mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Grouping {
    Scalar,
    Complex,
    /// A vector of any rank, with this many lanes in all.
    Vector(u32),
}

/// The type of a memref's elements, or of a value that is no memref.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Element {
    pub lane: Lane,
    pub grouping: Grouping,
}

impl Lane {
    /// Returns its width in host code.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) | Self::Unsigned(bits) | Self::OtherFloat(bits) => bits,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::Index | Self::F64 => 64,
        }
    }

    /// Returns how many bits it takes in memory.
    pub fn stored_bits(self) -> u32 {
        if self == Self::Index { 32 } else { stored_bits(self.bits()) }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int(_) | Self::Unsigned(_) | Self::Index)
    }

    /// Returns whether it is f16, bf16, f32 or f64. [`Self::to_float`] and [`Self::round`] take
    /// only those.
    pub fn is_common_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Truncates `number` to this width.
    pub fn wrap(self, number: u64) -> u64 {
        number & u64::MAX.checked_shr(64_u32.saturating_sub(self.bits())).unwrap_or(0)
    }

    /// Sign-extends a value of this width.
    pub fn to_signed(self, bits: u64) -> i64 {
        let spare = 64_u32.saturating_sub(self.bits());
        (bits as i64).wrapping_shl(spare).wrapping_shr(spare)
    }

    /// Returns the value of an integer. A signless one is taken as signed, unless it is an `i1`.
    pub fn to_integer(self, bits: u64) -> i128 {
        match self {
            Self::Int(2..) | Self::Index => self.to_signed(bits).into(),
            _ => bits.into(),
        }
    }

    /// Returns the value of a float, which is exact.
    pub fn to_float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::BF16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Returns the bits of the nearest float of this type, with ties to even.
    pub fn round(self, number: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
            Self::BF16 => bf16::from_f32(round_to_odd(number)).to_bits().into(),
            Self::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    /// Returns the bits of the float of this type that is nearest to an integer of up to 64 bits.
    pub fn round_integer(self, number: i128) -> u64 {
        self.round(exact_for_rounding(number, self.bits()))
    }

    /// Returns the number that starts at this bit of `bytes`.
    pub fn load(self, bytes: &[u8], bit: u64) -> u64 {
        let (mut word, size) = ([0; 8], self.stored_bits().div_ceil(8).min(8) as usize);
        word[..size].copy_from_slice(&bytes[(bit / 8) as usize..][..size]);
        match (self, u64::from_le_bytes(word) >> (bit % 8)) {
            (Self::Index, stored) => stored as i32 as u64,
            (Self::Int(1), stored) => (stored != 0).into(),
            (_, stored) => self.wrap(stored),
        }
    }

    /// Writes a number at this bit of `bytes`, and leaves its neighbours in a packed byte alone.
    pub fn store(self, bytes: &mut [u8], bit: u64, number: u64) {
        let bytes = &mut bytes[(bit / 8) as usize..];
        match self.stored_bits() {
            bits @ ..8 => {
                let mask = ((1 << bits) - 1) << (bit % 8);
                bytes[0] = bytes[0] & !mask | (number as u8) << (bit % 8) & mask;
            }
            bits => {
                let size = bits.min(64) as usize / 8;
                bytes[..size].copy_from_slice(&number.to_le_bytes()[..size]);
            }
        }
    }
}

impl From<Lane> for Element {
    fn from(lane: Lane) -> Self {
        Self { lane, grouping: Grouping::Scalar }
    }
}

impl Element {
    pub fn lanes(self) -> u32 {
        match self.grouping {
            Grouping::Scalar => 1,
            Grouping::Complex => 2,
            Grouping::Vector(lanes) => lanes,
        }
    }

    /// Returns how many bits it takes in memory, with padding to a power of two.
    pub fn bits(self) -> u64 {
        (u64::from(self.lane.stored_bits()) * u64::from(self.lanes())).next_power_of_two()
    }

    /// Returns its lane, if host code holds it as a number rather than as bytes.
    pub fn as_number(self) -> Option<Lane> {
        (self.grouping == Grouping::Scalar && self.lane.bits() <= 64).then_some(self.lane)
    }
}

/// Splits a vector type, as MLIR prints it, into its sizes and the text of its lane.
pub fn vector_parts(text: &str) -> Option<(Vec<u32>, &str)> {
    let (mut rest, mut sizes) = (text.strip_prefix("vector<")?.strip_suffix('>')?, Vec::new());
    while let Some((Ok(size), after)) = rest.split_once('x').map(|it| (it.0.parse(), it.1)) {
        sizes.push(size);
        rest = after;
    }
    Some((sizes, rest))
}

/// Parses MLIR's spelling.
impl FromStr for Lane {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, rest) = text.split_at(text.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
        // The width of a float such as `f8E4M3FN` comes before the `E`.
        let digits = rest.split('E').next().unwrap_or(rest);
        Ok(match (kind, digits.parse()) {
            _ if text == "index" => Self::Index,
            ("i" | "si", Ok(bits @ 1..=128)) => Self::Int(bits),
            ("ui", Ok(bits @ 1..=128)) => Self::Unsigned(bits),
            ("bf", Ok(16)) => Self::BF16,
            ("f", Ok(16)) => Self::F16,
            ("f", Ok(32)) => Self::F32,
            ("f", Ok(64)) => Self::F64,
            ("f", Ok(bits @ (4 | 6 | 8))) => Self::OtherFloat(bits),
            _ => return Err(()),
        })
    }
}

impl FromStr for Element {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let complex = text.strip_prefix("complex<").and_then(|rest| rest.strip_suffix('>'));
        let (lane, grouping) = match (vector_parts(text), complex) {
            (Some((sizes, lane)), _) => {
                (lane, Grouping::Vector(sizes.into_iter().try_fold(1, u32::checked_mul).ok_or(())?))
            }
            (_, Some(lane)) => (lane, Grouping::Complex),
            _ => (text, Grouping::Scalar),
        };
        Ok(Self { lane: lane.parse()?, grouping })
    }
}

impl Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Unsigned(bits) => write!(f, "ui{bits}"),
            Self::Index => write!(f, "index"),
            Self::BF16 => write!(f, "bf16"),
            float => write!(f, "f{}", float.bits()),
        }
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.grouping {
            Grouping::Scalar => self.lane.fmt(f),
            Grouping::Complex => write!(f, "complex<{}>", self.lane),
            Grouping::Vector(lanes) => write!(f, "vector<{lanes}x{}>", self.lane),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_have_the_sizes_of_the_abi() {
        let sizes = ["i1", "i4", "i24", "index", "f6E2M3FN", "complex<f32>", "vector<3xindex>"]
            .map(|text| text.parse::<Element>().unwrap().bits());
        assert_eq!(sizes, [8, 4, 32, 32, 8, 64, 128]);
        assert!("vector<[4]xf32>".parse::<Element>().is_err());
    }

    #[test]
    fn narrowing_rounds_once() {
        let above_a_tie = 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40);
        assert_eq!(Lane::F16.round(above_a_tie), 0x3c01);
        assert_eq!(Lane::F16.round(1.0 + 2_f64.powi(-11)), 0x3c00);
        assert_eq!([1e300, -1e-300].map(|it| Lane::BF16.round(it)), [0x7f80, 0x8000]);
        assert!(Lane::F16.to_float(Lane::F16.round(f64::NAN)).is_nan());
    }
}
