//! The name of each capability, and the extensions that provide it. Targets and error messages need
//! both, and Khronos's grammar and MLIR's dialect do not always agree on them.

use khronos::Capability;

use super::grammar::CAPABILITY;

/// Returns the capability's name in MLIR's dialect, or Khronos's name if the dialect lacks it.
pub fn capability_name(capability: Capability) -> String {
    CAPABILITY.case(capability as u32).map_or_else(|| format!("{capability:?}"), String::from)
}

/// Returns the extensions that provide `capability`, with the `SPV_KHR_` ones first. Any one is
/// enough, and the list is empty if the capability needs none.
pub fn extensions_of(capability: Capability) -> Vec<&'static str> {
    // The grammar lists an extension of AMD's for this capability, but it has always been core.
    if capability == Capability::Groups {
        return Vec::new();
    }
    let mut names = rspirv::dr::Operand::Capability(capability).required_extensions();
    names.sort_by_key(|name| !name.starts_with("SPV_KHR_"));
    names
}
