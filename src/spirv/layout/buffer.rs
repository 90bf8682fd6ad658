//! Finds the *block* of a buffer variable, which is the struct that describes the buffer's bytes,
//! and lays it out.
//!
//! Vulkan requires a buffer variable to be a struct decorated `Block`, or an array of those with a
//! descriptor each ("Descriptor Set Interface"). Any other type must be wrapped in a struct:
//!
//! ```text
//! ptr<struct<(f32)>, StorageBuffer>              the struct is the block
//! ptr<array<4 x struct<(f32)>>, StorageBuffer>   four buffers, and the struct is each one's block
//! ptr<rtarray<f32>, StorageBuffer>               the block is struct<(rtarray<f32>)>
//! ```

use super::error::{Fault, LayoutError};
use super::rules::{RuleChoice, Rules};
use super::tree::Layout;
use crate::spirv::{Definitions, StorageClass, StorageClassExt, Type};

/// A buffer's block, with the rules that it was laid out by.
pub struct Buffer {
    pub rules: Rules,
    /// The layout of one block, even if the variable is an array of them.
    pub layout: Layout,
    pub wrapping: Wrapping,
}

/// How a variable's type differs from its block's.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrapping {
    /// The variable's type is the block.
    None,
    /// It is an array of blocks with a descriptor each, and has this length unless it is a runtime
    /// array.
    Descriptors(Option<u32>),
    /// It is not a struct with members, so it must become the only member of one.
    Missing,
}

impl Wrapping {
    /// Classifies the type of a variable in `class`.
    pub fn of(pointee: &Type, class: StorageClass, definitions: &Definitions) -> Self {
        let is_struct = |ty| matches!(definitions.resolve(ty), Type::Struct(_));
        // MLIR cannot spell an empty struct that is a Block.
        let is_empty =
            matches!(definitions.resolve(pointee), Type::Struct(body) if body.members.is_empty());
        match pointee {
            _ if is_empty && class.is_buffer() && class != StorageClass::PhysicalStorageBuffer => {
                Self::Missing
            }
            _ if is_struct(pointee) || class == StorageClass::PhysicalStorageBuffer => Self::None,
            Type::Array { length, .. }
                if class.has_descriptor() && is_struct(pointee.innermost_element()) =>
            {
                Self::Descriptors(*length)
            }
            _ if class.is_buffer() => Self::Missing,
            _ => Self::None,
        }
    }
}

impl Buffer {
    /// Lays out the block of a variable. Returns `None` if such a variable is not a buffer.
    pub fn of_variable(
        pointee: &Type,
        class: StorageClass,
        choice: RuleChoice,
        definitions: &Definitions,
    ) -> Result<Option<Self>, LayoutError> {
        if !Self::is_in(pointee, class, definitions) {
            return Ok(None);
        }
        let wrapping = Wrapping::of(pointee, class, definitions);
        let block = match (wrapping, pointee) {
            (Wrapping::Descriptors(_), Type::Array { element, .. }) => match **element {
                Type::Array { .. } => return Err(Fault::NestedDescriptors.into()),
                _ => Type::clone(element),
            },
            (Wrapping::Missing, _) => pointee.clone().wrapped(None),
            _ => pointee.clone(),
        };
        let buffer = Self::behind_pointer(&block, class, choice, definitions)?;
        // Push constants and uniform buffers cannot end in a runtime array
        // (VUID-StandaloneSpirv-OpTypeRuntimeArray-04680, and
        // VUID-RuntimeSpirv-shaderUniformBufferUnsizedArray-11806 for a uniform buffer).
        let is_fixed = class == StorageClass::PushConstant
            || class == StorageClass::Uniform && !buffer.layout.ty.is_decorated("BufferBlock");
        if let Type::Struct(body) = &buffer.layout.ty
            && is_fixed
            && buffer.layout.size.is_none()
        {
            return Err(
                LayoutError::from(Fault::UnsizedIn(class)).in_member(body.members.len() - 1)
            );
        }
        Ok(Some(Self { wrapping, ..buffer }))
    }

    /// Returns whether a `pointee` in `class` needs a layout. In workgroup memory only a `Block`
    /// does (`SPV_KHR_workgroup_memory_explicit_layout`).
    pub fn is_in(pointee: &Type, class: StorageClass, definitions: &Definitions) -> bool {
        class.is_buffer()
            || class == StorageClass::Workgroup
                && definitions.resolve(pointee).is_decorated("Block")
    }

    /// Lays out what a pointer points at, as it is, with no wrapping.
    pub fn behind_pointer(
        pointee: &Type,
        class: StorageClass,
        choice: RuleChoice,
        definitions: &Definitions,
    ) -> Result<Self, LayoutError> {
        if matches!(pointee.innermost_element(), Type::Matrix { .. })
            && class == StorageClass::PhysicalStorageBuffer
        {
            return Err(Fault::BareMatrix.into());
        }
        let rules = choice.rules(class, definitions.resolve(pointee).is_decorated("BufferBlock"));
        Ok(Self {
            rules,
            layout: Layout::of(pointee, rules, definitions)?,
            wrapping: Wrapping::None,
        })
    }
}
