//! Versions of SPIR-V. All have the major number 1, so a version is only its minor number. It
//! prints as MLIR spells it, as in `v1.3`. What each version provides is in `availability`.

use std::fmt::{self, Display, Formatter};

/// SPIR-V 1.x, by its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u8);

impl Version {
    /// Returns the word that stands for this version in a binary's header. Its bytes, from the
    /// highest, are 0, the major number, the minor number and 0 (SPIR-V specification, "Physical
    /// Layout of a SPIR-V Module and Instruction").
    pub fn word(self) -> u32 {
        u32::from_be_bytes([0, 1, self.0, 0])
    }
}

impl Display for Version {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v1.{}", self.0)
    }
}
