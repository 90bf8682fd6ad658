//! The sets of layout rules, and the three ways in which they differ (Vulkan specification, "Offset
//! and Stride Assignment").
//!
//! The calculator is the same for all of them, and asks here for a vector's alignment, a
//! composite's alignment, and whether the padding at a composite's end is reserved.

use crate::Error;
use crate::spirv::{Scalar, StorageClass};

/// A set of layout rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Rules {
    /// MLIR's own rules, which are like std430 but put no padding between an array's elements.
    #[strum(disabled)]
    Upstream,
    /// Vulkan's *extended alignment*, which uniform buffers need by default.
    Std140,
    /// Vulkan's *base alignment*.
    Std430,
    /// Vulkan's *scalar alignment*, which needs the feature `scalarBlockLayout`.
    Scalar,
}

impl Rules {
    /// Returns the alignment of a vector. Except in scalar layout, three lanes are aligned as four.
    pub(super) fn vector_alignment(self, scalar: Scalar, lanes: u8) -> u32 {
        match (self, lanes) {
            (Self::Scalar, _) => scalar.bytes(),
            (_, 2) => 2 * scalar.bytes(),
            _ => 4 * scalar.bytes(),
        }
    }

    /// Returns the alignment of an array, matrix or struct, given the greatest among its parts.
    pub(super) fn composite_alignment(self, of_parts: u32) -> u32 {
        if self == Self::Std140 { of_parts.max(16) } else { of_parts }
    }

    /// Returns whether nothing may lie between a composite's end and the next multiple of its
    /// alignment.
    pub(super) fn reserves_tail(self) -> bool {
        self != Self::Scalar
    }
}

/// Which rules each buffer gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleChoice {
    /// What every Vulkan device takes: std140 in uniform buffers, and std430 elsewhere.
    Vulkan,
    /// The same rules in every buffer.
    Everywhere(Rules),
}

impl RuleChoice {
    /// Returns the rules for a buffer in `class`. A `BufferBlock` in `Uniform` is the older
    /// spelling of a storage buffer.
    pub fn rules(self, class: StorageClass, is_buffer_block: bool) -> Rules {
        match self {
            Self::Everywhere(rules) => rules,
            Self::Vulkan if class == StorageClass::Uniform && !is_buffer_block => Rules::Std140,
            Self::Vulkan => Rules::Std430,
        }
    }

    /// Parses the value of the option `rules`.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        match name {
            "vulkan" => Ok(Self::Vulkan),
            _ => (name.parse().map(Self::Everywhere)).map_err(|_| {
                invalid!("rules must be vulkan, std140, std430 or scalar, not '{name}'")
            }),
        }
    }
}
