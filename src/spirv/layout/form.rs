//! The *forms* that one type can take, and tests for the layout decorations that it has.
//!
//! The same struct needs offsets in a buffer, different ones under other rules, and none at all in
//! a function's variable. `decorate` chooses a [`Form`] for each use of a type, and converts it.

use super::rules::Rules;
use crate::spirv::Type;

/// The decorations that mark the outermost struct of a buffer.
pub const BLOCK_DECORATIONS: [&str; 2] = ["Block", "BufferBlock"];
/// The decorations of a member that lay out a matrix.
pub const MATRIX_DECORATIONS: [&str; 3] = ["RowMajor", "ColMajor", "MatrixStride"];

/// Which layout decorations a type is to have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// It stays as written, except that its pointers' pointees are converted.
    Value,
    /// It has no offsets or strides.
    Plain,
    /// It has the offsets and strides that it lacked, by upstream's rules.
    Completed,
    /// It is as `Completed`, and is also a `Block`, for an element of an array of descriptors.
    Descriptor,
    /// It is laid out by these rules, and is not a `Block`.
    Inner(Rules),
    /// It is laid out by these rules, and is a `Block`.
    Block(Rules),
}

impl Form {
    /// Returns the form of the members or elements. A `Block` may not be nested in another.
    pub fn of_parts(self) -> Self {
        match self {
            Self::Block(rules) => Self::Inner(rules),
            Self::Descriptor => Self::Completed,
            _ => self,
        }
    }

    /// Returns what is appended to the name of a struct in this form.
    pub fn suffix(self) -> String {
        match self {
            Self::Value => "value".into(),
            Self::Plain => "plain".into(),
            Self::Completed => "laid_out".into(),
            Self::Descriptor => "block".into(),
            Self::Inner(rules) => rules.to_string(),
            Self::Block(rules) => format!("{rules}_block"),
        }
    }
}

pub fn is_block(ty: &Type) -> bool {
    BLOCK_DECORATIONS.iter().any(|name| ty.is_decorated(name))
}

/// Returns whether `ty` itself has a layout decoration, ignoring its parts.
pub fn has_layout(ty: &Type) -> bool {
    match ty {
        Type::Array { stride, .. } => *stride != 0,
        Type::Struct(body) => {
            is_block(ty)
                || body.members.iter().any(|member| {
                    member.offset.is_some()
                        || MATRIX_DECORATIONS.iter().any(|name| member.decoration(name).is_some())
                })
        }
        _ => false,
    }
}

/// Returns whether `ty` itself lacks a layout decoration that a buffer needs, ignoring its parts.
pub fn lacks_layout(ty: &Type) -> bool {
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
