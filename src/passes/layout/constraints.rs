//! The constraints among the types of a module.
//!
//! A *site* is a place where a type is written that layout could change: a value, a symbol, or an
//! entry of a function's signature. Sites are related in two ways.
//!
//! - **Equality.** MLIR's verifier requires some sites to have one type, such as a call's argument
//!   and the callee's parameter. These are merged into an equivalence *class*, which gets a single
//!   type.
//! - **Containment.** An op needs one of its operands or results to have a type that follows from
//!   another site's, usually a part of it. If the class of that operand or result gets some other
//!   type, a copy can make up the difference.
//!
//! ```text
//! %p = spirv.AccessChain %base[1]     %p is a pointer to member 1 of %base's pointee
//! %v = spirv.Load %p                  %v is the pointee of %p
//! spirv.FunctionCall @f(%v)           %v is in the class of @f's first parameter
//! ```
//!
//! A pointer cannot be copied to another layout. So a variable that holds a pointer is in the class
//! of that pointer, and the class's type is the pointer's.

use ena::unify::{NoError, UnifyValue};

use super::retyper::Path;
use crate::mlir::{Op, Type, Value};
use crate::spirv::union_find::{Key, UnionFind};

/// A place where a type is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site<'c> {
    Value(Value<'c>),
    /// A global variable or a specialization constant.
    Symbol(Op<'c>),
    /// An entry of a function's signature. The parameters are numbered first, and then the result.
    Signature(Op<'c>, usize),
}

/// An index into [`Constraints::sites`].
pub type SiteId = usize;

/// What is known of a site before solving.
pub struct SiteInfo<'c> {
    pub site: Site<'c>,
    /// Its type before the pass.
    pub old: Type<'c>,
    /// The op at which an error in its type is reported.
    pub op: Op<'c>,
    /// The first op that required it to equal another site.
    pub equated_by: Option<Op<'c>>,
}

/// A requirement of `op` on the type of the site `part`.
pub struct Containment<'c> {
    pub op: Op<'c>,
    pub part: SiteId,
    /// The number of the operand that `part` is. It is `None` if `part` is a result of `op`, or an
    /// entry of its signature.
    pub operand: Option<usize>,
    pub need: Need,
}

/// The type that an op needs a site to have.
pub enum Need {
    /// The type of this symbol, which the op refers to.
    Symbol(SiteId),
    /// The part at this path of the site's type, or of its pointee.
    Part(SiteId, Path),
    /// A pointer to the part at this path of the site's pointee.
    PointerToPart(SiteId, Path),
    /// The type that the site would get if it were in no buffer. This is the safe choice for an op
    /// of which nothing is known, for a shared constant, and for a signature that has linkage.
    Standalone,
}

impl Need {
    /// Returns the site from whose type the needed type follows.
    pub fn whole(&self) -> Option<SiteId> {
        match *self {
            Self::Symbol(whole) | Self::Part(whole, _) | Self::PointerToPart(whole, _) => {
                Some(whole)
            }
            Self::Standalone => None,
        }
    }
}

/// A `spirv.CopyMemory`. It constrains neither side, as it can be split into a load and a store.
pub struct MemoryCopy<'c> {
    pub op: Op<'c>,
    pub target: SiteId,
    pub source: SiteId,
}

/// All the constraints of one module.
#[derive(Default)]
pub struct Constraints<'c> {
    /// The symbols and signatures come first, and then the values in program order.
    pub sites: Vec<SiteInfo<'c>>,
    /// For each site, the first site of its class, which stands for the class.
    pub classes: Vec<SiteId>,
    pub containments: Vec<Containment<'c>>,
    pub memory_copies: Vec<MemoryCopy<'c>>,
    /// Each `spirv.Bitcast`. The new types may turn one into a cast from a type to itself.
    pub bitcasts: Vec<Op<'c>>,
}

/// The equivalence classes of sites, while they are being merged.
#[derive(Default)]
pub struct Equalities(UnionFind<FirstSite>);

impl Equalities {
    /// Adds a site in a class of its own, and returns its id.
    pub fn add_site(&mut self) -> SiteId {
        let site = self.0.len();
        self.0.new_key(FirstSite(site));
        site
    }

    /// Merges the classes of `a` and `b`.
    pub fn equate(&mut self, a: SiteId, b: SiteId) {
        self.0.union(Key::new(a), Key::new(b));
    }

    /// Returns the first site of each site's class.
    pub fn into_classes(mut self) -> Vec<SiteId> {
        (0..self.0.len()).map(|site| self.0.probe_value(Key::new(site)).0).collect()
    }
}

/// The lowest id in a class. Unlike the union-find's own root, it does not depend on the order of
/// the merges.
#[derive(Clone, Debug)]
struct FirstSite(SiteId);

impl UnifyValue for FirstSite {
    type Error = NoError;

    fn unify_values(a: &Self, b: &Self) -> Result<Self, NoError> {
        Ok(Self(a.0.min(b.0)))
    }
}
