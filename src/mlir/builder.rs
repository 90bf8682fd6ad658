//! Making, copying and moving ops.
//!
//! Each op has one owner at a time: a block, an [`OwnedOp`], or the graveyard. Two rules of MLIR
//! are checked wherever an op is inserted, because freeing relies on them: no op is inside
//! itself, and a branch is in the region of its successors.
//!
//! ```text
//! NewOp::new(ADDI, &[a, b]).result(ty)     a description, with no op yet
//! builder.detached(new, location)          an `OwnedOp` owns `arith.addi %a, %b`
//! owned.insert(Place::Before(next))        the block of `next` owns it
//! builder.erase(op)                        the graveyard owns it, until the run ends
//! ```

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Type};
use mlir_sys::*;
use rustc_hash::FxHashMap;

use super::graveyard::Graveyard;
use super::heap::Prefaulter;
use super::shim::SHIM;
use super::{Block, Location, Op, Value, text};

/// Where a new op goes.
#[derive(Clone, Copy)]
pub enum Place<'c> {
    Before(Op<'c>),
    After(Op<'c>),
    StartOf(Block<'c>),
    EndOf(Block<'c>),
}

impl<'c> Place<'c> {
    /// The block here, once it is checked that `op` may go into it.
    #[inline]
    fn block_for(self, op: Op<'c>) -> Block<'c> {
        let block = self.block().expect("a new op's neighbour must be in a block");
        if op.has_regions() {
            let mut around = block.parent().into_iter().flat_map(Op::ancestors);
            assert!(around.all(|outer| outer != op), "an op must not go inside itself");
        }
        assert_near_successors(op, block);
        block
    }

    /// # Safety
    /// The caller must own `new`, and `block` must be the one here.
    #[inline]
    pub(super) unsafe fn adopt(self, block: Block<'c>, new: Op<'c>) {
        // SAFETY: the block takes the op over from the caller.
        unsafe {
            match self {
                Self::Before(op) => mlirBlockInsertOwnedOperationBefore(block.0, op.0, new.0),
                Self::After(op) => mlirBlockInsertOwnedOperationAfter(block.0, op.0, new.0),
                Self::StartOf(_) => mlirBlockInsertOwnedOperation(block.0, 0, new.0),
                Self::EndOf(_) => mlirBlockAppendOwnedOperation(block.0, new.0),
            }
        }
    }

    pub fn block(self) -> Option<Block<'c>> {
        match self {
            Self::Before(op) | Self::After(op) => op.block(),
            Self::StartOf(block) | Self::EndOf(block) => Some(block),
        }
    }

    /// The first place where `value` can be used.
    pub fn after_definition(value: Value<'c>) -> Self {
        match value.argument_of() {
            Some(block) => Self::StartOf(block),
            None => Self::After(value.defining_op().expect("a value has a definition")),
        }
    }
}

fn assert_near_successors<'c>(op: Op<'c>, block: Block<'c>) {
    let is_near = |successor: Block<'c>| !block.is_detached() && successor.entry() == block.entry();
    assert!(op.successors().all(is_near), "a branch must be in the region of its successors");
}

/// An op that is yet to be made.
#[must_use = "a `Builder` makes the op"]
#[derive(Clone, Copy)]
pub struct NewOp<'a, 'c> {
    name: &'c str,
    operands: &'a [Value<'c>],
    result: Option<Type<'c>>,
    results: &'a [Type<'c>],
    blocks: &'a [Block<'c>],
    has_empty_region: bool,
    successors: &'a [Block<'c>],
    attributes: &'a [(&'static str, Attribute<'c>)],
}

impl<'a, 'c> NewOp<'a, 'c> {
    pub fn new(name: &'c str, operands: &'a [Value<'c>]) -> Self {
        Self {
            name,
            operands,
            result: None,
            results: &[],
            blocks: &[],
            has_empty_region: false,
            successors: &[],
            attributes: &[],
        }
    }

    pub fn result(self, ty: Type<'c>) -> Self {
        Self { result: Some(ty), ..self }
    }

    /// For an op that may have any number.
    pub fn results(self, results: &'a [Type<'c>]) -> Self {
        Self { results, ..self }
    }

    /// One region for each block, which must be from [`Builder::block`].
    pub fn regions(self, blocks: &'a [Block<'c>]) -> Self {
        Self { blocks, ..self }
    }

    /// One region, which [`Op::append_block`] can fill.
    pub fn empty_region(self) -> Self {
        Self { has_empty_region: true, ..self }
    }

    pub fn successors(self, successors: &'a [Block<'c>]) -> Self {
        Self { successors, ..self }
    }

    /// The op's own attributes, as its definition lists them.
    pub fn attributes(self, attributes: &'a [(&'static str, Attribute<'c>)]) -> Self {
        Self { attributes, ..self }
    }

    /// With no regions or attributes, and pointing at our own arrays.
    fn borrowed_state(&self, location: Location<'c>) -> MlirOperationState {
        let results = self.result.as_ref().map_or(self.results, std::slice::from_ref);
        // Each handle is the C API's and no more; melior relies on that for its `Type` too.
        const { assert!(size_of::<Type>() == size_of::<MlirType>()) };
        MlirOperationState {
            name: text::borrow(self.name),
            location: location.0,
            nResults: results.len() as isize,
            results: results.as_ptr().cast_mut().cast(),
            nOperands: self.operands.len() as isize,
            operands: self.operands.as_ptr().cast_mut().cast(),
            nRegions: (self.blocks.len() + usize::from(self.has_empty_region)) as isize,
            regions: ptr::null_mut(),
            nSuccessors: self.successors.len() as isize,
            successors: self.successors.as_ptr().cast_mut().cast(),
            nAttributes: 0,
            attributes: ptr::null_mut(),
            enableResultTypeInference: false,
        }
    }
}

/// Makes and erases ops in one context. Its clones share their state.
#[derive(Clone)]
pub struct Builder<'c>(Rc<Shared<'c>>);

struct Shared<'c> {
    context: MlirContext,
    /// MLIR's form of each op name, by the address of its text. A name outlives every run, so no
    /// other can come to have its address.
    names: RefCell<FxHashMap<*const str, *const c_void>>,
    graveyard: Graveyard<'c>,
    prefaulter: Prefaulter,
}

impl<'c> Builder<'c> {
    pub(super) fn new(context: MlirContext) -> Self {
        Self(Rc::new(Shared {
            context,
            names: RefCell::default(),
            graveyard: Graveyard::default(),
            prefaulter: Prefaulter::default(),
        }))
    }

    pub(super) fn graveyard(&self) -> &Graveyard<'c> {
        &self.0.graveyard
    }

    #[inline]
    pub fn insert(&self, op: NewOp<'_, 'c>, location: Location<'c>, place: Place<'c>) -> Op<'c> {
        if !op.blocks.is_empty() || !op.successors.is_empty() {
            return self.detached(op, location).insert(place);
        }
        // Most ops have neither, so all that can be wrong is that the place is in no block.
        let new = self.create(op, location);
        // SAFETY: the op is new, so it is ours to give.
        unsafe {
            match (place, SHIM) {
                (Place::Before(next), Some(shim)) if (shim.op_insert_before)(next.0, new.0) => {}
                _ => match place.block() {
                    Some(block) => place.adopt(block, new),
                    // This is refused, and the op's owner then erases it.
                    None => _ = self.own(new).insert(place),
                },
            }
        }
        new
    }

    /// Makes an op that is in no block.
    pub fn detached(&self, op: NewOp<'_, 'c>, location: Location<'c>) -> OwnedOp<'c> {
        // SAFETY: the op is new.
        let new = unsafe { self.own(self.create(op, location)) };
        for (number, &block) in op.blocks.iter().enumerate() {
            assert!(self.graveyard().can_give(block), "a block must be given to one region only");
            // SAFETY: the op has a region for each block, and this one has no other owner.
            unsafe {
                mlirRegionAppendOwnedBlock(mlirOperationGetRegion(new.0, number as isize), block.0)
            };
        }
        new
    }

    /// A copy of `op` and all inside it, which is in no block.
    pub fn copy(&self, op: Op<'c>) -> OwnedOp<'c> {
        // SAFETY: the op is alive, and its clone is ours.
        unsafe { self.own(Op::from_raw(mlirOperationClone(op.0))) }
    }

    /// # Safety
    /// `op` must be in no block, and have no other owner.
    pub(super) unsafe fn own(&self, op: Op<'c>) -> OwnedOp<'c> {
        self.graveyard().lend(op);
        OwnedOp { op, builder: self.clone() }
    }

    /// A block for [`NewOp::regions`]. If no op takes it, it is freed at the end of the run.
    pub fn block(&self, arguments: &[Type<'c>], location: Location<'c>) -> Block<'c> {
        let block = Block::unowned();
        // SAFETY: the block is new.
        unsafe { self.graveyard().take_block(block) };
        arguments.iter().for_each(|&ty| _ = block.add_argument(ty, location));
        block
    }

    /// The caller owns the new op, whose regions are still empty.
    #[inline(always)]
    fn create(&self, op: NewOp<'_, 'c>, location: Location<'c>) -> Op<'c> {
        let Shared { context, names, prefaulter, .. } = &*self.0;
        prefaulter.count_op();
        let state = op.borrowed_state(location);
        // SAFETY: `op` outlives the state.
        unsafe {
            let new = match SHIM {
                Some(shim) => {
                    let look_up = || (shim.op_name)(*context, state.name);
                    let name = *names.borrow_mut().entry(op.name).or_insert_with(look_up);
                    (shim.op_create)(*context, name, &state)
                }
                None => create_from_copy(&state),
            };
            // Given in the state, they would first be interned as a dictionary.
            let set =
                SHIM.map_or(mlirOperationSetInherentAttributeByName as _, |it| it.op_set_inherent);
            for &(name, value) in op.attributes {
                set(new, text::borrow(name), value.to_raw());
            }
            Op::from_raw(new)
        }
    }
}

/// The C API frees a state's arrays, so it must have its own.
///
/// # Safety
/// The arrays of `borrowed` must be alive.
unsafe fn create_from_copy(borrowed: &MlirOperationState) -> MlirOperation {
    // SAFETY: the state copies what it is given. Without type inference, creating cannot fail.
    unsafe {
        let mut state = mlirOperationStateGet(borrowed.name, borrowed.location);
        if borrowed.nOperands > 0 {
            mlirOperationStateAddOperands(&mut state, borrowed.nOperands, borrowed.operands);
        }
        if borrowed.nResults > 0 {
            mlirOperationStateAddResults(&mut state, borrowed.nResults, borrowed.results);
        }
        if borrowed.nSuccessors > 0 {
            mlirOperationStateAddSuccessors(&mut state, borrowed.nSuccessors, borrowed.successors);
        }
        for _ in 0..borrowed.nRegions {
            mlirOperationStateAddOwnedRegions(&mut state, 1, &mlirRegionCreate());
        }
        mlirOperationCreate(&mut state)
    }
}

/// An op that is in no block. Dropping it erases it, so the handles that it has lent stay valid.
pub struct OwnedOp<'c> {
    op: Op<'c>,
    builder: Builder<'c>,
}

impl<'c> OwnedOp<'c> {
    pub fn insert(self, place: Place<'c>) -> Op<'c> {
        let block = place.block_for(self.op);
        self.builder.graveyard().end_loan(self.op);
        // SAFETY: the op was ours, and dropping `self` now leaves it alone.
        unsafe { place.adopt(block, self.op) };
        self.op
    }

    /// Hands the op to the host, which may free it once the run is over.
    pub fn into_raw(self) -> MlirOperation {
        let is_alone = self.operand_count() == 0 && self.successors().next().is_none();
        assert!(is_alone, "an op for the host must refer to no other IR");
        self.builder.graveyard().end_loan(self.op);
        self.op.0
    }
}

impl<'c> std::ops::Deref for OwnedOp<'c> {
    type Target = Op<'c>;

    fn deref(&self) -> &Op<'c> {
        &self.op
    }
}

impl Drop for OwnedOp<'_> {
    fn drop(&mut self) {
        let graveyard = self.builder.graveyard();
        if graveyard.end_loan(self.op) {
            // SAFETY: the op has not been given away, and only its owner can insert it.
            unsafe { graveyard.take_op(self.op) }
        }
    }
}

impl<'c> Op<'c> {
    /// Adds a block to the end of the first region.
    pub fn append_block(self, arguments: &[Type<'c>], location: Location<'c>) -> Block<'c> {
        assert!(self.has_regions(), "an op must have a region to take a block");
        let block = Block::unowned();
        // SAFETY: the op has the region, which takes the new block over.
        unsafe { mlirRegionAppendOwnedBlock(mlirOperationGetRegion(self.0, 0), block.0) };
        arguments.iter().for_each(|&ty| _ = block.add_argument(ty, location));
        block
    }

    /// Moves the blocks of `source`'s region of this number into this op's empty one.
    pub fn take_region(self, number: usize, source: Self, source_number: usize) {
        assert!(self.ancestors().all(|op| op != source), "a region must not go inside itself");
        // SAFETY: both ops are alive, and each number is checked to be in range.
        unsafe {
            let region = |op: Self, number: usize| {
                assert!(number < op.region_count(), "an op must have the region that is asked for");
                mlirOperationGetRegion(op.0, number as isize)
            };
            assert!(
                mlirRegionGetFirstBlock(region(self, number)).ptr.is_null(),
                "a region must be empty to take another's blocks"
            );
            mlirRegionTakeBody(region(self, number), region(source, source_number));
        }
    }

    pub fn move_to(self, place: Place<'c>) {
        assert!(self.block().is_some(), "an op must be in a block to be moved");
        let block = place.block_for(self);
        if matches!(place, Place::Before(op) | Place::After(op) if op == self) {
            return;
        }
        // SAFETY: once it is out of its block, the op is ours to give.
        unsafe {
            mlirOperationRemoveFromParent(self.0);
            place.adopt(block, self);
        }
    }

    /// Inserts a copy of this op and all inside it.
    pub fn clone_to(self, place: Place<'c>) -> Self {
        // The copy has the same successors, but may go inside the original.
        let block = place.block().expect("a new op's neighbour must be in a block");
        assert_near_successors(self, block);
        // SAFETY: the op is alive, and its clone is ours to give.
        unsafe {
            let copy = Op::from_raw(mlirOperationClone(self.0));
            place.adopt(block, copy);
            copy
        }
    }
}
