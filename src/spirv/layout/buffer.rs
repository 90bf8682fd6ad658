//! The block of memory that a variable, or an address, stands for.

use super::{Fault, Layout, LayoutError, RuleChoice, Rules};
use crate::spirv::StorageClassExt;
use crate::spirv::{Definitions, StorageClass, Type};

pub struct Buffer {
    pub rules: Rules,
    /// Of one block.
    pub layout: Layout,
    pub wrapping: Wrapping,
}

/// How a variable's type differs from its block's.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrapping {
    None,
    /// It is an array of blocks, each with a descriptor of its own; of this length, if that is fixed.
    Descriptors(Option<u32>),
    /// It is no struct with members, so it must become the only member of one.
    Missing,
}

impl Wrapping {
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
    /// None if the host does not see a variable of this pointee and class.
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

    /// Workgroup memory has a layout only where a struct asks for it, by being a `Block`.
    pub fn is_in(pointee: &Type, class: StorageClass, definitions: &Definitions) -> bool {
        class.is_buffer()
            || class == StorageClass::Workgroup
                && definitions.resolve(pointee).is_decorated("Block")
    }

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
