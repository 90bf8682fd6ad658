//! A safe layer over MLIR's C API.
//!
//! A rewrite wants handles to ops, blocks and values that are `Copy` and hashable, and through
//! which it can change the IR. Rust's borrows cannot express that, and with raw handles a pass
//! could use an op after freeing it. Four rules close the gap:
//!
//! 1. Handles exist only inside [`Session::run`]. Their lifetime `'c` is that of the run.
//! 2. Nothing is freed during a run. What is erased goes to the [`graveyard`], and an upstream
//!    pass works on a copy ([`Context::run_pass`]).
//! 3. No handle leads out of the op that a pass runs on, so none reaches IR that the host or another
//!    thread is using. A nested op is replaced by a [`stand_in`] for the run.
//! 4. The rules of ownership that MLIR would only assert are checked here, and breaking one is a
//!    panic. The session reports a panic as an internal error.
//!
//! So a stale handle is harmless, and a misuse ends in a diagnostic:
//!
//! ```text
//! builder.erase(op);
//! op.name();             "arith.negf", as the op is only unlinked
//! builder.erase(op);     error: internal error in spirvane: an op must be in a block to be erased
//! ```
//!
//! Types and attributes are melior's. They are interned, and outlive the run. A few of melior's
//! methods on types cast without a check, and `clippy.toml` forbids those.
//!
//! MLIR forbids loading a dialect while several threads use a context. On our own threads that is
//! [checked](parallel). For the host's threads, a pass declares its dialects in `td/Passes.td`, and the
//! host loads them first.
//!
//! The *host* is the build of MLIR that has loaded us, which may be any release from 19 on.
//! Only C functions that MLIR 19 already had are needed. The C++ in [`shim`] is optional:
//! [`no_shim`] replaces it.

#![allow(unsafe_code)]

mod affine;
mod attribute;
mod attribute_list;
mod attribute_names;
mod bridge;
mod builder;
mod context;
mod diagnostic;
mod graveyard;
mod heap;
mod location;
mod memref_type;
mod no_shim;
mod operation;
pub mod ops;
mod parallel;
mod pass;
mod printing;
mod resource;
mod root;
mod session;
mod shim;
mod stand_in;
mod symbol_table;
#[cfg(all(test, feature = "mlir"))]
mod tests;
pub mod text;
mod types;
mod value;
mod walk;

pub use affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};
pub use attribute::{AttributeExt, AttributeParts};
pub use attribute_names::{ARGUMENT_ABI, ENTRY_ABI, SYMBOL_NAME, TARGET};
pub use bridge::Shell;
pub use builder::{Builder, NewOp, OwnedOp, Place};
pub use context::Context;
pub use diagnostic::{Catcher, Caught, Failure};
pub use location::{Location, place_in_source};
pub use melior::ir::attribute::AttributeLike;
pub use melior::ir::{Attribute, Type, TypeLike};
pub use memref_type::{Element, Grouping, Lane, MemRef, Strided};
pub use operation::{Op, OpKinds};
pub(crate) use ops::op_kinds;
pub use printing::Printed;
pub use root::Root;
pub use session::{Session, contain};
pub use symbol_table::{Symbol, SymbolTable};
pub use types::{TypeExt, TypeParts};
pub use value::{Block, Value};

/// Makes a handle invariant in `'c`. If its lifetime could shrink, it would accept a type or an
/// attribute of another context, which may be freed before the op is.
type Run<'c> = fn(&'c ()) -> &'c ();

/// Declares a `Copy` handle that is equal to another when they point at the same thing.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'c>(pub(super) $raw, std::marker::PhantomData<super::Run<'c>>);

        impl $name<'_> {
            /// `raw` must be null, or live until the end of the run.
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
