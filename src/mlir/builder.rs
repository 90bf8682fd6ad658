//! Making and erasing ops.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::rc::Rc;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Location, Type, TypeLike};
use mlir_sys::*;
use rustc_hash::FxHashMap;

use super::shim::SHIM;
use super::{Block, Op, Value, text};

/// Where a new op goes.
#[derive(Clone, Copy)]
pub enum Place<'c> {
    Before(Op<'c>),
    After(Op<'c>),
    StartOf(Block<'c>),
    EndOf(Block<'c>),
}

impl<'c> Place<'c> {
    /// # Safety
    /// `new` must be an op that nobody else owns.
    #[inline]
    unsafe fn adopt(self, new: MlirOperation) -> Op<'c> {
        let block_of = |op: Op<'c>| op.block().expect("ops go beside one that is in a block").0;
        // SAFETY: the block takes the op over from the caller.
        unsafe {
            match self {
                Self::Before(op) => mlirBlockInsertOwnedOperationBefore(block_of(op), op.0, new),
                Self::After(op) => mlirBlockInsertOwnedOperationAfter(block_of(op), op.0, new),
                Self::StartOf(block) => mlirBlockInsertOwnedOperation(block.0, 0, new),
                Self::EndOf(block) => mlirBlockAppendOwnedOperation(block.0, new),
            }
            Op::from_raw(new)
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

    /// One region for each block, which must be from [`Block::detached`].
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
            location: location.to_raw(),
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

/// Makes ops in one context. Its clones share what it has looked up.
#[derive(Clone)]
pub struct Builder<'c> {
    context: MlirContext,
    /// MLIR's form of each op name, by the address of its text.
    names: Rc<RefCell<FxHashMap<*const str, *const c_void>>>,
    /// Invariant, so that no name dies, and gives its address to another, before the context.
    lifetime: PhantomData<Cell<&'c ()>>,
}

impl<'c> Builder<'c> {
    pub(super) fn new(context: MlirContext) -> Self {
        Self { context, names: Rc::default(), lifetime: PhantomData }
    }

    #[inline]
    pub fn insert(&self, op: NewOp<'_, 'c>, location: Location<'c>, place: Place<'c>) -> Op<'c> {
        self.detached(op, location).insert(place)
    }

    #[inline]
    pub fn detached(&self, op: NewOp<'_, 'c>, location: Location<'c>) -> OwnedOp<'c> {
        let state = op.borrowed_state(location);
        // SAFETY: `op` outlives the state. The new op has a region to take over each block.
        unsafe {
            let new = match SHIM {
                Some(shim) => {
                    let look_up = || (shim.op_name)(self.context, state.name);
                    let name = *self.names.borrow_mut().entry(op.name).or_insert_with(look_up);
                    (shim.op_create)(self.context, name, &state)
                }
                None => create_from_copy(&state),
            };
            for (number, block) in op.blocks.iter().enumerate() {
                mlirRegionAppendOwnedBlock(mlirOperationGetRegion(new, number as isize), block.0);
            }
            // Given in the state, they would first be interned as a dictionary.
            let set =
                SHIM.map_or(mlirOperationSetInherentAttributeByName as _, |it| it.op_set_inherent);
            for &(name, value) in op.attributes {
                set(new, text::borrow(name), value.to_raw());
            }
            OwnedOp(Op::from_raw(new))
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

/// An op that is in no block. Dropping it frees all that is in it.
pub struct OwnedOp<'c>(Op<'c>);

impl<'c> OwnedOp<'c> {
    #[inline]
    pub fn insert(self, place: Place<'c>) -> Op<'c> {
        // SAFETY: it is ours to give.
        unsafe { place.adopt(self.into_raw()) }
    }

    pub fn into_raw(self) -> MlirOperation {
        std::mem::ManuallyDrop::new(self).0.0
    }
}

impl<'c> std::ops::Deref for OwnedOp<'c> {
    type Target = Op<'c>;

    fn deref(&self) -> &Op<'c> {
        &self.0
    }
}

impl Drop for OwnedOp<'_> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and nothing outside it uses what is inside.
        unsafe { mlirOperationDestroy(self.0.0) }
    }
}

impl<'c> Block<'c> {
    /// A block for [`NewOp::regions`].
    pub fn detached(arguments: &[Type<'c>], location: Location<'c>) -> Self {
        // SAFETY: the block is new, and takes each argument's type and location.
        let block = unsafe {
            let block = mlirBlockCreate(0, ptr::null(), ptr::null());
            for ty in arguments {
                mlirBlockAddArgument(block, ty.to_raw(), location.to_raw());
            }
            block
        };
        Self::wrap(block).expect("MLIR makes a block")
    }

    /// Frees blocks that no other block branches to or takes a value from, as [`Op::erase`] does an op.
    pub fn erase_all(blocks: &[Self]) {
        Op::erase_all(&Vec::from_iter(blocks.iter().flat_map(|block| block.ops())));
        for block in blocks {
            // SAFETY: nothing refers to the block, and once out of its region it is ours to free.
            unsafe {
                mlirBlockDetach(block.0);
                mlirBlockDestroy(block.0);
            }
        }
    }
}

impl<'c> Op<'c> {
    /// Adds a block to the end of the first region.
    pub fn append_block(self, arguments: &[Type<'c>], location: Location<'c>) -> Block<'c> {
        // SAFETY: the op is alive and has the region, which takes the new block over.
        unsafe {
            assert!(mlirOperationGetNumRegions(self.0) > 0, "the op has a region");
            let block = Block::detached(arguments, location);
            mlirRegionAppendOwnedBlock(mlirOperationGetRegion(self.0, 0), block.0);
            block
        }
    }

    /// Moves the blocks of `source`'s region of this number into this op's empty one.
    pub fn take_region(self, number: usize, source: Self, source_number: usize) {
        // SAFETY: both ops are alive, and each number is checked to be in range.
        unsafe {
            let region = |op: Self, number: usize| {
                assert!(
                    number < mlirOperationGetNumRegions(op.0) as usize,
                    "the op has the region"
                );
                mlirOperationGetRegion(op.0, number as isize)
            };
            assert!(
                mlirRegionGetFirstBlock(region(self, number)).ptr.is_null(),
                "no block is lost"
            );
            mlirRegionTakeBody(region(self, number), region(source, source_number));
        }
    }

    pub fn move_to(self, place: Place<'c>) {
        assert!(self.block().is_some(), "an op moves out of a block");
        // SAFETY: once out of its block, the op is ours to give.
        unsafe {
            mlirOperationRemoveFromParent(self.0);
            place.adopt(self.0);
        }
    }

    pub fn copy(self) -> OwnedOp<'c> {
        // SAFETY: the op is alive, and its clone is ours.
        OwnedOp(unsafe { Op::from_raw(mlirOperationClone(self.0)) })
    }

    pub fn clone_to(self, place: Place<'c>) -> Self {
        self.copy().insert(place)
    }

    /// Erases ops that may use each other, none of which is inside another.
    pub fn erase_all(ops: &[Self]) {
        for op in ops.iter().flat_map(|op| op.walk()) {
            // SAFETY: an op can be given no operands.
            unsafe { mlirOperationSetOperands(op.0, 0, ptr::null()) }
        }
        ops.iter().for_each(|op| op.erase());
    }

    /// Frees this op, whose results must be unused. The caller must then forget
    /// its handle and those of all that it defines, in every table too: the
    /// next op to be made may have the same address.
    pub fn erase(self) {
        assert!(!self.results().any(Value::is_used), "an erased op has no users");
        // SAFETY: the op is alive, and no other refers to it.
        unsafe { mlirOperationDestroy(self.0) }
    }
}
