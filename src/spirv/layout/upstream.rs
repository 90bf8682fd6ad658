//! What the drop-in pass lays out: as upstream does, a variable's struct that has no offsets, and
//! besides that whatever else a buffer cannot be valid without.
//!
//! It wraps nothing and takes no layout away.

use super::decorate::{Decorated, Decorator, Form};
use super::{Layout, Rules};
use crate::spirv::StorageClassExt;
use crate::spirv::{Definitions, StorageClass, Type};

impl Decorator {
    /// What a variable points at.
    pub(super) fn upstream_variable(
        &mut self,
        ty: &Type,
        class: StorageClass,
        definitions: &mut Definitions,
    ) -> Decorated {
        match definitions.resolve(ty).clone() {
            Type::Struct(_) if class.is_buffer() => self.complete(ty, Form::Completed, definitions),
            // A serializer takes a variable's struct for a Block, but not those in an array of
            // descriptors. Upstream's tests pin that any other array stays as it is.
            Type::Array { element, length, .. }
                if class.has_descriptor()
                    && matches!(definitions.resolve(&element), Type::Struct(body) if !body.members.is_empty()) =>
            {
                Ok(self.complete(&element, Form::Descriptor, definitions)?.array(length, 0))
            }
            _ => self.upstream_pointee(ty, class, definitions),
        }
    }

    /// Any other pointer has its layout from the variable that it points into.
    pub(super) fn upstream_pointee(
        &mut self,
        ty: &Type,
        class: StorageClass,
        definitions: &mut Definitions,
    ) -> Decorated {
        match class {
            StorageClass::PhysicalStorageBuffer => self.complete(ty, Form::Completed, definitions),
            _ => self.convert(ty, Form::Value, definitions),
        }
    }

    fn complete(&mut self, ty: &Type, form: Form, definitions: &mut Definitions) -> Decorated {
        if !definitions.contents(ty).any(lacks_layout) {
            return self.convert(ty, form, definitions);
        }
        let layout = Layout::of(ty, Rules::Upstream, definitions)?;
        self.convert(&layout.ty, form, definitions)
    }
}

/// Whether `ty` itself lacks any, whatever its parts have.
pub(super) fn lacks_layout(ty: &Type) -> bool {
    match ty {
        Type::Array { stride, .. } => *stride == 0,
        Type::Struct(body) => body.members.iter().any(|member| {
            let has = |name| member.decoration(name).is_some();
            let is_matrix = matches!(member.ty.innermost_element(), Type::Matrix { .. });
            member.offset.is_none()
                || is_matrix && !(has("MatrixStride") && (has("ColMajor") || has("RowMajor")))
        }),
        _ => false,
    }
}
