//! A thin safe layer over MLIR's C API.
//!
//! Types, attributes and locations are melior's. They live as long as their
//! context, `'c`. Ops, blocks and values are handles of our own, because a
//! rewrite needs them `Copy`, hashable and mutable in place. As in MLIR, such a
//! handle is valid until its op is erased, which is the one rule that the
//! compiler cannot check for a pass: see [`Op::erase`]. Freeing at once lets new
//! ops reuse the memory, which is a tenth of the memref pass's time.
//!
//! Only C functions that MLIR 19 already had are needed. The C++ in [`shim`] is optional:
//! [`no_shim`] stands in for it.

#![allow(unsafe_code)]

mod affine;
mod attribute;
mod attribute_list;
mod bridge;
mod builder;
mod context;
mod diagnostic;
mod memref_type;
mod no_shim;
mod operation;
mod parallel;
mod pass;
mod printing;
mod resource;
mod shim;
pub mod text;
mod types;
mod value;
mod walk;

pub use affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};
pub use attribute::{AttributeExt, AttributeParts};
pub use bridge::{Shell, UnparsableType};
pub use builder::{Builder, NewOp, OwnedOp, Place};
pub use context::Context;
pub use diagnostic::{Catcher, Caught, Failure, place_in_source};
pub use melior::ir::attribute::AttributeLike;
pub use melior::ir::{Attribute, Location, Type, TypeLike};
pub use memref_type::{Element, Form, Lane, MemRef, Strided};
pub use operation::{Op, OpKinds};
pub use printing::Printed;
pub use types::{TypeExt, TypeParts};
pub use value::{Block, Value};

/// Declares a `Copy` handle that is equal to another when they point at the same thing.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'c>(pub(super) $raw, std::marker::PhantomData<&'c ()>);

        impl $name<'_> {
            /// `raw` must be null or alive.
            pub(super) fn wrap(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw, std::marker::PhantomData))
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.0.ptr == other.0.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }
    };
}
use handle;
