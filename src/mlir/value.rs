//! Handles to values and blocks, and the links between a value, its definition and its uses.
//!
//! As with an [`Op`], each handle stays valid until the end of the run, even if what it points at has
//! been erased.

use std::iter::successors;

use melior::ir::{Type, TypeLike};
use mlir_sys::*;

use super::{Location, Op, handle};

handle! {
    /// The result of an op, or the argument of a block.
    Value(MlirValue)
}

handle! {
    /// A list of ops, with arguments.
    Block(MlirBlock)
}

impl<'c> Value<'c> {
    pub fn ty(self) -> Type<'c> {
        // SAFETY: a live value has a type.
        unsafe { Type::from_raw(mlirValueGetType(self.0)) }
    }

    pub fn set_type(self, ty: Type<'c>) {
        // SAFETY: both are alive.
        unsafe { mlirValueSetType(self.0, ty.to_raw()) }
    }

    /// The op whose result this is. None for a block's argument.
    pub fn defining_op(self) -> Option<Op<'c>> {
        // SAFETY: the owner is asked for only once the value is known to be a result.
        unsafe { mlirValueIsAOpResult(self.0).then(|| Op::wrap(mlirOpResultGetOwner(self.0)))? }
    }

    /// The block that a value is an argument of.
    pub fn argument_of(self) -> Option<Block<'c>> {
        // SAFETY: the owner is asked for only once the value is known to be an argument.
        unsafe {
            mlirValueIsABlockArgument(self.0)
                .then(|| Block::wrap(mlirBlockArgumentGetOwner(self.0)))?
        }
    }

    pub fn location(self) -> Location<'c> {
        let owner = self.defining_op().or_else(|| self.argument_of()?.parent());
        owner.expect("a value must be defined in an op").location()
    }

    pub fn is_used(self) -> bool {
        // SAFETY: the value is alive.
        unsafe { !mlirValueGetFirstUse(self.0).ptr.is_null() }
    }

    /// Each op that uses this value, with the number of that operand.
    pub fn uses(self) -> Vec<(Op<'c>, usize)> {
        let mut uses = Vec::new();
        // SAFETY: nothing changes the list while it is followed, and it ends in null.
        unsafe {
            let mut operand = mlirValueGetFirstUse(self.0);
            while !operand.ptr.is_null() {
                let number = mlirOpOperandGetOperandNumber(operand) as usize;
                uses.extend(Op::wrap(mlirOpOperandGetOwner(operand)).map(|op| (op, number)));
                operand = mlirOpOperandGetNextUse(operand);
            }
        }
        uses
    }

    /// Makes every user of this value use `other` instead.
    pub fn replace_with(self, other: Self) {
        if self != other {
            // SAFETY: both are alive, and differ, so the loop over uses ends.
            unsafe { mlirValueReplaceAllUsesOfWith(self.0, other.0) }
        }
    }
}

impl<'c> Block<'c> {
    pub fn arguments(self) -> impl Iterator<Item = Value<'c>> {
        // SAFETY: the block is alive.
        let count = unsafe { mlirBlockGetNumArguments(self.0) };
        // SAFETY: the index is in range.
        (0..count)
            .filter_map(move |index| Value::wrap(unsafe { mlirBlockGetArgument(self.0, index) }))
    }

    pub fn add_argument(self, ty: Type<'c>, location: Location<'c>) -> Value<'c> {
        // SAFETY: all three are alive.
        let argument = unsafe { mlirBlockAddArgument(self.0, ty.to_raw(), location.0) };
        Value::wrap(argument).expect("MLIR makes an argument")
    }

    /// Adds an argument at this position, or at the end if the block has fewer.
    pub fn insert_argument(self, number: usize, ty: Type<'c>, location: Location<'c>) -> Value<'c> {
        let number = number.min(self.arguments().count()) as isize;
        // SAFETY: the block is alive, and the position is in range.
        let raw = unsafe { mlirBlockInsertArgument(self.0, number, ty.to_raw(), location.0) };
        Value::wrap(raw).expect("it is new")
    }

    /// A new, empty block. The caller must give it to a region or to the graveyard.
    pub(super) fn unowned() -> Self {
        // SAFETY: there are no arguments to read.
        let raw = unsafe { mlirBlockCreate(0, std::ptr::null(), std::ptr::null()) };
        Self::wrap(raw).expect("MLIR makes a block")
    }

    /// Whether it is in no region.
    pub(super) fn is_detached(self) -> bool {
        // SAFETY: the block is alive.
        unsafe { mlirBlockGetParentRegion(self.0).ptr.is_null() }
    }

    pub fn parent(self) -> Option<Op<'c>> {
        // SAFETY: the block is alive. MLIR gives null for one that is in no region.
        Op::wrap(unsafe { mlirBlockGetParentOperation(self.0) })
    }

    pub fn first_op(self) -> Option<Op<'c>> {
        // SAFETY: the block is alive.
        Op::wrap(unsafe { mlirBlockGetFirstOperation(self.0) })
    }

    pub fn terminator(self) -> Option<Op<'c>> {
        // SAFETY: the block is alive.
        Op::wrap(unsafe { mlirBlockGetTerminator(self.0) })
    }

    pub fn ops(self) -> impl Iterator<Item = Op<'c>> {
        successors(self.first_op(), |op| op.next())
    }

    /// The first block of its region, or itself if it is in none.
    pub fn entry(self) -> Self {
        // SAFETY: the block is alive, and its region is asked only if it has one.
        let first = unsafe {
            let region = mlirBlockGetParentRegion(self.0);
            (!region.ptr.is_null()).then(|| mlirRegionGetFirstBlock(region))
        };
        first.and_then(Self::wrap).unwrap_or(self)
    }

    /// This block, then those after it in its region.
    pub(super) fn and_later(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |block| {
            let block = Some(block).filter(|block| !block.is_detached())?;
            // SAFETY: the block is alive, and is in a region.
            Self::wrap(unsafe { mlirBlockGetNextInRegion(block.0) })
        })
    }
}
