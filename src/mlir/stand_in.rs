//! Keeping a pass inside the op that it runs on.
//!
//! The host may run passes on sibling ops at the same time, and it keeps pointers to them. A pass
//! that changed or erased anything outside its root would therefore cause a data race or a use after
//! free, and a handle's `parent` leads straight there. So a pass never sees the host's op if that is
//! nested. It gets a *stand-in*, an op of ours with the same name and attributes, which borrows the
//! regions for the run. Each ancestor has an empty stand-in too, so that a pass can still look
//! outwards for its target:
//!
//! ```text
//! the host's IR, during a run on @f        what the pass sees
//!
//! module attributes {target} {             module attributes {target} {
//!   func.func @f                             func.func @f { the body of @f }
//!   func.func @g { ... }                   }
//! }
//! ```
//!
//! The only way out is [`SymbolTable`](super::SymbolTable), which can add a declaration.

use melior::ir::TypeLike;
use mlir_sys::*;
use rustc_hash::FxHashMap;

use super::symbol_table::lock_shared_tables;
use super::{Builder, Op, OwnedOp, Place, text};

/// One of the host's ops, and the op that a pass sees in its place.
#[derive(Clone, Copy)]
pub(super) struct Pair<'c> {
    pub original: Op<'c>,
    pub stand_in: Op<'c>,
}

/// The stand-ins of a nested root and its ancestors.
pub(super) struct StandIns<'c> {
    /// The root comes first, and then each ancestor outwards.
    pub pairs: Vec<Pair<'c>>,
    _outermost: OwnedOp<'c>,
}

impl<'c> StandIns<'c> {
    /// Moves the regions of `root` into a stand-in. Returns None if nothing is around `root`, as a
    /// pass can then reach nothing but its own IR.
    pub fn borrow(builder: &Builder<'c>, root: Op<'c>) -> Option<Self> {
        root.block()?;
        let mut outermost = empty_copy(builder, root, root.region_count());
        let mut pairs = vec![Pair { original: root, stand_in: *outermost }];
        move_regions(root, *outermost);
        for original in root.ancestors().skip(1) {
            let outer = empty_copy(builder, original, 1);
            pairs.push(Pair { original, stand_in: *outer });
            let body = outer.append_block(&[], original.location());
            std::mem::replace(&mut outermost, outer).insert(Place::EndOf(body));
        }
        Some(Self { pairs, _outermost: outermost })
    }

    pub fn root(&self) -> Op<'c> {
        self.pairs[0].stand_in
    }

    /// Whether each ancestor's stand-in still holds the next one, and nothing else.
    pub fn are_in_place(&self) -> bool {
        self.pairs.windows(2).all(|it| it[1].stand_in.children().eq([it[0].stand_in]))
    }

    /// Gives the regions back, and makes the changes to the root that were made to its stand-in.
    pub fn give_back(self) {
        let Pair { original, stand_in } = self.pairs[0];
        move_regions(stand_in, original);
        original.results().zip(stand_in.results()).for_each(|(old, new)| old.set_type(new.ty()));
        let [mut old, mut new] = [original, stand_in].map(attributes_by_name);
        new.retain(|key, it| {
            old.remove(key).is_none_or(|was| was.attribute.ptr != it.attribute.ptr)
        });
        if old.is_empty() && new.is_empty() {
            return;
        }
        // Another thread may be reading the root's name.
        let _lock = lock_shared_tables();
        // SAFETY: the op is alive, and the names and values are interned.
        unsafe {
            for named in new.into_values() {
                let name = mlirIdentifierStr(named.name);
                mlirOperationSetAttributeByName(original.0, name, named.attribute);
            }
            for named in old.into_values() {
                mlirOperationRemoveAttributeByName(original.0, mlirIdentifierStr(named.name));
            }
        }
    }
}

/// The key is the address of the interned name, which need not be UTF-8.
fn attributes_by_name(op: Op) -> FxHashMap<usize, MlirNamedAttribute> {
    op.raw_attributes(true).into_iter().map(|named| (named.name.ptr.addr(), named)).collect()
}

/// An op with the name, attributes and result types of `op`, no operands, and empty regions.
fn empty_copy<'c>(builder: &Builder<'c>, op: Op<'c>, regions: usize) -> OwnedOp<'c> {
    let attributes = op.raw_attributes(true);
    // SAFETY: the state copies what it is given, and the new op is ours.
    unsafe {
        let mut state = mlirOperationStateGet(text::borrow(op.name()), op.location().0);
        if !attributes.is_empty() {
            mlirOperationStateAddAttributes(&mut state, attributes.len() as _, attributes.as_ptr());
        }
        op.results().for_each(|it| mlirOperationStateAddResults(&mut state, 1, &it.ty().to_raw()));
        for _ in 0..regions {
            mlirOperationStateAddOwnedRegions(&mut state, 1, &mlirRegionCreate());
        }
        builder.own(Op::from_raw(mlirOperationCreate(&mut state)))
    }
}

fn move_regions<'c>(from: Op<'c>, to: Op<'c>) {
    (0..from.region_count()).for_each(|number| to.take_region(number, from, number));
}
