//! UNTYPED: entry points for the callers that still want a `String` as their error. This file goes
//! once they call `from_name` and `from_profile`.

use super::layout::RuleChoice;

impl std::str::FromStr for RuleChoice {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::from_name(name).map_err(|error| error.to_string())
    }
}

#[cfg(feature = "passes")]
impl super::vulkan::Offer {
    pub fn named(name: &str) -> Result<Self, String> {
        Self::from_name(name).map_err(|error| error.to_string())
    }

    pub fn of_profile(json: &[u8]) -> Result<Self, String> {
        Self::from_profile(json).map_err(|error| error.to_string())
    }
}
