//! How the sets of layout rules differ.

use crate::spirv::{Scalar, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Rules {
    /// MLIR's own: near to std430, but with no padding in arrays.
    #[strum(disabled)]
    Upstream,
    Std140,
    Std430,
    Scalar,
}

impl Rules {
    pub(super) fn vector_alignment(self, scalar: Scalar, lanes: u8) -> u32 {
        match (self, lanes) {
            (Self::Scalar, _) => scalar.bytes(),
            (_, 2) => 2 * scalar.bytes(),
            _ => 4 * scalar.bytes(),
        }
    }

    /// Of an array, matrix or struct, given that of its most demanding part.
    pub(super) fn composite_alignment(self, of_parts: u32) -> u32 {
        if self == Self::Std140 { of_parts.max(16) } else { of_parts }
    }

    /// Whether nothing may lie between a composite's end and the next multiple of its alignment.
    pub(super) fn reserves_tail(self) -> bool {
        self != Self::Scalar
    }
}

/// Which rules each buffer gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleChoice {
    /// What every Vulkan device takes: std140 in uniform buffers, and std430 elsewhere.
    Vulkan,
    Everywhere(Rules),
}

impl RuleChoice {
    /// A `BufferBlock` in Uniform is the older spelling of a storage buffer.
    pub fn rules(self, class: StorageClass, is_buffer_block: bool) -> Rules {
        match self {
            Self::Everywhere(rules) => rules,
            Self::Vulkan if class == StorageClass::Uniform && !is_buffer_block => Rules::Std140,
            Self::Vulkan => Rules::Std430,
        }
    }
}

impl std::str::FromStr for RuleChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "vulkan" => Ok(Self::Vulkan),
            _ => (text.parse().map(Self::Everywhere)).map_err(|_| {
                format!("rules must be vulkan, std140, std430 or scalar, not '{text}'")
            }),
        }
    }
}
