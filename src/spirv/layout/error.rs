//! Why a type cannot be laid out, and where in it.
//!
//! A [`Fault`] is raised at the innermost type. Each struct that the error passes on its way out
//! adds the member's index, so that the message reads `member 1.0: a boolean has no size in a
//! buffer`.

use std::fmt::{self, Display, Formatter};

use super::rules::Rules;
use crate::spirv::StorageClass;
use crate::{Error, ErrorKind};

/// A fault, with the path to the member that has it.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{path}{fault}")]
pub struct LayoutError {
    path: Path,
    pub fault: Fault,
}

/// A rule of layout that a type breaks. Most are from Vulkan's "Offset and Stride Assignment".
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("'{0}' has no size in a buffer")]
    Opaque(String),
    #[error("a boolean has no size in a buffer; store it as an integer")]
    Bool,
    #[error("it has {0} lanes, and a vector in a Vulkan buffer has at most 4; use an array")]
    Lanes(u8),
    #[error("it follows a runtime array, which must come last")]
    AfterRuntimeArray,
    #[error("an array's elements cannot end in a runtime array")]
    UnsizedElement,
    #[error("only the outermost struct can end in a runtime array")]
    UnsizedMember,
    #[error("a runtime array cannot be in {0:?}; give it a length, or use StorageBuffer")]
    UnsizedIn(StorageClass),
    #[error("its {0} of {1} bytes does not fit in 32 bits")]
    TooLarge(&'static str, u64),
    #[error("its {quantity} is {actual}, and {rules} needs a multiple of {needed}")]
    Misaligned { quantity: &'static str, actual: u32, needed: u32, rules: Rules },
    #[error(
        "its offset is {actual}, and {rules} needs a multiple of {needed}, or a place where the vector \
         straddles no 16-byte boundary"
    )]
    Straddles { actual: u32, needed: u32, rules: Rules },
    #[error("its {quantity} is {actual}, and must be at least {needed}, or its parts overlap")]
    ShortStride { quantity: &'static str, actual: u32, needed: u64 },
    #[error("its offset is {actual}, and must be at least {needed}, or it overlaps member {other}")]
    Overlap { actual: u32, needed: u64, other: usize },
    #[error("'{0}' does not give a number of bytes that fits in 32 bits")]
    MatrixStride(String),
    #[error("a matrix has its stride only as a struct's member; point at a struct that holds it")]
    BareMatrix,
    #[error("it cannot be both RowMajor and ColMajor")]
    BothMajors,
    #[error("the struct '{0}' contains itself; use a PhysicalStorageBuffer pointer")]
    ContainsItself(String),
    #[error("an array of descriptors has one dimension in Vulkan; flatten it")]
    NestedDescriptors,
}

impl LayoutError {
    /// Records that the fault is inside the member with this index.
    pub(super) fn in_member(mut self, index: usize) -> Self {
        self.path.0.push(index);
        self
    }
}

impl From<Fault> for LayoutError {
    fn from(fault: Fault) -> Self {
        Self { path: Path::default(), fault }
    }
}

/// The member numbers that lead to a fault, innermost first.
#[derive(Debug, Default, PartialEq)]
struct Path(Vec<usize>);

impl Display for Path {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let steps: Vec<_> = self.0.iter().rev().map(usize::to_string).collect();
        match steps.is_empty() {
            true => Ok(()),
            false => write!(f, "member {}: ", steps.join(".")),
        }
    }
}

impl Fault {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TooLarge(..) => ErrorKind::Limit,
            // These types are valid SPIR-V, but a Vulkan buffer cannot hold them.
            Self::Lanes(_) | Self::UnsizedIn(_) | Self::BareMatrix | Self::NestedDescriptors => {
                ErrorKind::Unsupported
            }
            _ => ErrorKind::Invalid,
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::new(fault.kind(), fault)
    }
}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Self {
        Self::new(error.fault.kind(), error)
    }
}
