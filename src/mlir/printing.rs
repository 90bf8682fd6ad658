//! Types, attributes and locations as text.
//!
//! MLIR's printer is recursive, and prints a shared part once for each use. If `T1` is
//! `tuple<T0, T0>`, `T2` is `tuple<T1, T1>` and so on, a short file can define a type whose text
//! fills the memory. So each is measured first, and is not printed if it is too deep or too large.
//! The C++ [shim](super::shim) lists the parts, or without it [`no_shim`] does.

use std::ffi::c_void;
use std::ptr;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::*;
use rustc_hash::FxHashSet;

use super::shim::SHIM;
use super::{Location, no_shim, text};
use crate::spirv::{MAX_TYPE_DEPTH, MAX_TYPE_PARTS, TypeLimit};

/// Something that MLIR can print, within the limits on size and depth.
pub trait Printed: Sized {
    fn try_text(self) -> Result<String, TypeLimit>;

    /// The text, or past the limits a note that names the limit. This is for messages.
    fn text(self) -> String {
        self.try_text().unwrap_or_else(|limit| format!("<not shown, as {limit}>"))
    }
}

impl Printed for Type<'_> {
    fn try_text(self) -> Result<String, TypeLimit> {
        Node::Type(self).measure()?;
        // SAFETY: `collect` gives a callback with its matching data.
        Ok(text::collect(|write, data| unsafe { mlirTypePrint(self.to_raw(), write, data) }))
    }
}

impl Printed for Attribute<'_> {
    fn try_text(self) -> Result<String, TypeLimit> {
        Node::Attribute(self).measure()?;
        // SAFETY: `collect` gives a callback with its matching data.
        Ok(text::collect(|write, data| unsafe { mlirAttributePrint(self.to_raw(), write, data) }))
    }
}

/// A location that is past the limits is printed as the first innermost location in it.
impl Printed for Location<'_> {
    fn try_text(self) -> Result<String, TypeLimit> {
        // SAFETY: a location is an attribute.
        let mut shown = unsafe { Attribute::from_raw(mlirLocationGetAttribute(self.0)) };
        if Node::Attribute(shown).measure().is_err() {
            while let Some(inner) =
                Node::Attribute(shown).parts().into_iter().find_map(Node::location)
            {
                shown = inner;
            }
        }
        shown.try_text()
    }
}

/// What the printer walks: types and attributes may each contain both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'c> {
    Type(Type<'c>),
    Attribute(Attribute<'c>),
}

impl<'c> Node<'c> {
    fn location(self) -> Option<Attribute<'c>> {
        let Self::Attribute(attribute) = self else { return None };
        // SAFETY: the function takes any attribute.
        unsafe { mlirAttributeIsALocation(attribute.to_raw()) }.then_some(attribute)
    }

    fn parts(self) -> Vec<Self> {
        unsafe extern "C" fn add(ty: MlirType, attribute: MlirAttribute, parts: *mut c_void) {
            // SAFETY: `parts` is the vector below, and of the other two, one is alive and one null.
            unsafe {
                let part = Type::from_option_raw(ty).map(Node::Type);
                let part = part.or(Attribute::from_option_raw(attribute).map(Node::Attribute));
                (*parts.cast::<Vec<Node>>()).extend(part);
            }
        }
        let Some(shim) = SHIM else { return self.parts_without_shim() };
        let (ty, attribute) = match self {
            Self::Type(ty) => (ty.to_raw(), MlirAttribute { ptr: ptr::null() }),
            Self::Attribute(attribute) => (MlirType { ptr: ptr::null() }, attribute.to_raw()),
        };
        let mut parts = Vec::<Self>::new();
        // SAFETY: one of the two is alive, and the callback comes with its data.
        unsafe { (shim.visit_parts)(ty, attribute, Some(add), (&raw mut parts).cast()) };
        parts
    }

    fn parts_without_shim(self) -> Vec<Self> {
        let (types, attributes) = match self {
            Self::Type(ty) => no_shim::type_parts(ty),
            Self::Attribute(attribute) => no_shim::attribute_parts(attribute),
        };
        types
            .into_iter()
            .map(Self::Type)
            .chain(attributes.into_iter().map(Self::Attribute))
            .collect()
    }

    fn measure(self) -> Result<(), TypeLimit> {
        Measure { enclosing: FxHashSet::default(), visited: 0 }.visit(self)
    }
}

/// Follows the path that the printer would take, but gives up at the limits.
struct Measure<'c> {
    enclosing: FxHashSet<Node<'c>>,
    /// How many nodes have been visited, counting a shared one each time.
    visited: usize,
}

impl<'c> Measure<'c> {
    fn visit(&mut self, node: Node<'c>) -> Result<(), TypeLimit> {
        self.visited += 1;
        if self.visited > MAX_TYPE_PARTS {
            return Err(TypeLimit::Parts);
        }
        if self.enclosing.len() == MAX_TYPE_DEPTH {
            return Err(TypeLimit::Depth);
        }
        let parts = node.parts();
        // A struct that contains itself is printed only by name the second time.
        if !parts.is_empty() && self.enclosing.insert(node) {
            parts.into_iter().try_for_each(|part| self.visit(part))?;
            self.enclosing.remove(&node);
        }
        Ok(())
    }
}
