//! Computes where the parts of a type go in a Vulkan buffer.
//!
//! ```
//! use spirvane::layout::{Layout, Rules};
//!
//! let text = "!spirv.struct<(f32, !spirv.array<4 x vector<2xf32>>)>";
//! let block = Layout::new(text, Rules::Std140)?;
//! let (offset, array) = &block.members()[1];
//! assert_eq!((*offset, array.stride(), block.size()), (16, Some(16), Some(80)));
//! assert_eq!(Layout::new(text, Rules::Scalar)?.size(), Some(36));
//! # Ok::<(), spirvane::Error>(())
//! ```

use crate::Error;
use crate::spirv::layout::{self as calculator, Parts};
use crate::spirv::{Definitions, Type};

/// A set of layout rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rules {
    /// For uniform buffers.
    Std140,
    /// For storage buffers and push constants.
    Std430,
    /// For any buffer, on a device with `scalarBlockLayout`.
    Scalar,
}

/// The size and alignment of a type, and the offsets of its parts. All numbers are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    size: Option<u64>,
    alignment: u32,
    members: Vec<(u32, Layout)>,
    element: Option<(u32, Box<Layout>)>,
}

impl Layout {
    /// Lays out a type in MLIR's spelling. Offsets and strides that it has are kept and checked.
    pub fn new(ty: &str, rules: Rules) -> Result<Self, Error> {
        let rules = match rules {
            Rules::Std140 => calculator::Rules::Std140,
            Rules::Std430 => calculator::Rules::Std430,
            Rules::Scalar => calculator::Rules::Scalar,
        };
        let mut definitions = Definitions::default();
        let ty = definitions.open(&Type::parse(ty.trim()));
        definitions.measure(&ty).map_err(Error::from)?;
        calculator::Layout::of(&ty, rules, &definitions).map(Self::copy).map_err(Error::from)
    }

    fn copy(calculator::Layout { size, alignment, parts, .. }: calculator::Layout) -> Self {
        let (members, element) = match parts {
            Parts::None => (Vec::new(), None),
            Parts::Members(members) => (members, None),
            Parts::Repeated { element, stride, .. } => {
                (Vec::new(), Some((stride, Self::copy(*element).into())))
            }
        };
        let members =
            members.into_iter().map(|(offset, member)| (offset, Self::copy(member))).collect();
        Self { size, alignment, members, element }
    }

    /// Returns the size, or `None` if the type ends in a runtime array.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Returns the alignment.
    pub fn alignment(&self) -> u32 {
        self.alignment
    }

    /// Returns a struct's members, each with its offset. Any other type has none.
    pub fn members(&self) -> &[(u32, Layout)] {
        &self.members
    }

    /// Returns the layout of an array's element, or of a matrix's column (its row, if the matrix is
    /// `RowMajor`). Returns `None` for any other type.
    pub fn element(&self) -> Option<&Layout> {
        Some(&self.element.as_ref()?.1)
    }

    /// Returns the distance from one [element](Self::element) to the next, if the type has
    /// elements.
    pub fn stride(&self) -> Option<u32> {
        Some(self.element.as_ref()?.0)
    }
}
