//! Types, attributes and locations as text.
//!
//! MLIR's printer is recursive, and exponential on what shares its parts. So each is measured
//! first, and is not printed if it is past the limits.

use std::ffi::c_void;
use std::ptr;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Location, Type, TypeLike};
use mlir_sys::*;
use rustc_hash::FxHashSet;

use super::shim::SHIM;
use super::{no_shim, text};
use crate::spirv::{MAX_TYPE_DEPTH, MAX_TYPE_PARTS, TypeLimit};

pub trait Printed: Sized {
    fn try_text(self) -> Result<String, TypeLimit>;

    /// Past the limits it is a note that names the limit, and spells nothing.
    fn text(self) -> String {
        self.try_text().unwrap_or_else(|limit| format!("<not shown, as {limit}>"))
    }
}

impl Printed for Type<'_> {
    fn try_text(self) -> Result<String, TypeLimit> {
        Node::of_type(self.to_raw()).measure()?;
        // SAFETY: `collect` gives a callback with its matching data.
        Ok(text::collect(|write, data| unsafe { mlirTypePrint(self.to_raw(), write, data) }))
    }
}

impl Printed for Attribute<'_> {
    fn try_text(self) -> Result<String, TypeLimit> {
        Node::of_attribute(self.to_raw()).measure()?;
        // SAFETY: `collect` gives a callback with its matching data.
        Ok(text::collect(|write, data| unsafe { mlirAttributePrint(self.to_raw(), write, data) }))
    }
}

/// One that is past the limits is printed as the first place in it.
impl Printed for Location<'_> {
    fn try_text(self) -> Result<String, TypeLimit> {
        // SAFETY: a location is an attribute, and only what is an attribute is asked its kind.
        unsafe {
            let mut node = Node::of_attribute(mlirLocationGetAttribute(self.to_raw()));
            let is_location = |part: &Node| {
                !part.attribute.ptr.is_null() && mlirAttributeIsALocation(part.attribute)
            };
            if node.measure().is_err() {
                while let Some(inner) = node.parts().into_iter().find(is_location) {
                    node = inner;
                }
            }
            Attribute::from_raw(node.attribute).try_text()
        }
    }
}

/// A type or an attribute. The other is null.
#[derive(Clone, Copy)]
struct Node {
    ty: MlirType,
    attribute: MlirAttribute,
}

impl Node {
    fn of_type(ty: MlirType) -> Self {
        Self { ty, attribute: MlirAttribute { ptr: ptr::null() } }
    }

    fn of_attribute(attribute: MlirAttribute) -> Self {
        Self { ty: MlirType { ptr: ptr::null() }, attribute }
    }

    fn parts(self) -> Vec<Self> {
        unsafe extern "C" fn add(ty: MlirType, attribute: MlirAttribute, parts: *mut c_void) {
            // SAFETY: it is the vector below.
            unsafe { (*parts.cast::<Vec<Node>>()).push(Node { ty, attribute }) }
        }
        let Some(shim) = SHIM else { return self.parts_without_shim() };
        let mut parts = Vec::new();
        // SAFETY: one of the two is alive, and the callback comes with its data.
        unsafe { (shim.visit_parts)(self.ty, self.attribute, Some(add), (&raw mut parts).cast()) };
        parts
    }

    fn parts_without_shim(self) -> Vec<Self> {
        // SAFETY: the one that is not null is alive.
        let (types, attributes) = unsafe {
            match Type::from_option_raw(self.ty) {
                Some(ty) => no_shim::type_parts(ty),
                None => no_shim::attribute_parts(Attribute::from_raw(self.attribute)),
            }
        };
        let types = types.into_iter().map(|ty| Self::of_type(ty.to_raw()));
        types.chain(attributes.into_iter().map(|it| Self::of_attribute(it.to_raw()))).collect()
    }

    fn measure(self) -> Result<(), TypeLimit> {
        Measure { enclosing: FxHashSet::default(), parts: 0 }.visit(self)
    }
}

/// Follows the path that the printer would take, but gives up at the limits.
struct Measure {
    enclosing: FxHashSet<[*const c_void; 2]>,
    parts: usize,
}

impl Measure {
    fn visit(&mut self, node: Node) -> Result<(), TypeLimit> {
        self.parts += 1;
        if self.parts > MAX_TYPE_PARTS {
            return Err(TypeLimit::Parts);
        }
        if self.enclosing.len() == MAX_TYPE_DEPTH {
            return Err(TypeLimit::Depth);
        }
        let (parts, key) = (node.parts(), [node.ty.ptr, node.attribute.ptr]);
        if !parts.is_empty() && self.enclosing.insert(key) {
            parts.into_iter().try_for_each(|part| self.visit(part))?;
            self.enclosing.remove(&key);
        }
        Ok(())
    }
}
