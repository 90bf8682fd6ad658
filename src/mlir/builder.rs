//! Making and erasing ops.

use std::ptr;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Location, Type, TypeLike};
use mlir_sys::*;

use super::{Block, Context, Op, Value, text};

/// Where a new op goes.
#[derive(Clone, Copy)]
pub enum Place<'c> {
    Before(Op<'c>),
    After(Op<'c>),
    StartOf(Block<'c>),
}

impl<'c> Place<'c> {
    /// The first place where `value` can be used.
    pub fn after_definition(value: Value<'c>) -> Self {
        match value.argument_of() {
            Some(block) => Self::StartOf(block),
            None => Self::After(value.defining_op().expect("a value has a definition")),
        }
    }
}

#[must_use = "an op is made by `insert`"]
pub struct OpBuilder<'s, 'c> {
    context: &'s Context<'c>,
    state: MlirOperationState,
}

impl<'c> Context<'c> {
    pub fn op(&self, name: &'static str, location: Location<'c>) -> OpBuilder<'_, 'c> {
        OpBuilder {
            context: self,
            // SAFETY: the name is static, so it outlives the state.
            state: unsafe { mlirOperationStateGet(text::borrow(name), location.to_raw()) },
        }
    }
}

impl<'c> OpBuilder<'_, 'c> {
    #[inline]
    pub fn operands(mut self, values: &[Value<'c>]) -> Self {
        let (count, first) = (values.len() as isize, values.as_ptr().cast());
        // SAFETY: a `Value` is a transparent `MlirValue`, and the state copies them.
        unsafe { mlirOperationStateAddOperands(&mut self.state, count, first) };
        self
    }

    #[inline]
    pub fn result(mut self, ty: Type<'c>) -> Self {
        // SAFETY: the state copies the one type.
        unsafe { mlirOperationStateAddResults(&mut self.state, 1, &ty.to_raw()) };
        self
    }

    pub fn attribute(mut self, name: &'static str, value: Attribute<'c>) -> Self {
        let named = MlirNamedAttribute {
            name: self.context.identifier(name).to_raw(),
            attribute: value.to_raw(),
        };
        // SAFETY: the state copies the one attribute.
        unsafe { mlirOperationStateAddAttributes(&mut self.state, 1, &named) };
        self
    }

    #[inline]
    pub fn insert(mut self, place: Place<'c>) -> Op<'c> {
        let block_of = |op: Op<'c>| op.block().expect("ops go beside one that is in a block").0;
        // SAFETY: creating consumes the state, and the block then owns the op.
        // Without type inference, creating cannot fail.
        unsafe {
            let new = mlirOperationCreate(&mut self.state);
            match place {
                Place::Before(op) => mlirBlockInsertOwnedOperationBefore(block_of(op), op.0, new),
                Place::After(op) => mlirBlockInsertOwnedOperationAfter(block_of(op), op.0, new),
                Place::StartOf(block) => mlirBlockInsertOwnedOperation(block.0, 0, new),
            }
            Op::from_raw(new)
        }
    }
}

/// Holds erased ops, and frees them when it is dropped. Until then no handle
/// dangles, and no address is reused under a cache that has it as a key.
#[derive(Default)]
pub struct Graveyard<'c>(Vec<Op<'c>>);

impl<'c> Graveyard<'c> {
    /// Takes `op`, whose results must be unused, out of its block.
    pub fn bury(&mut self, op: Op<'c>) {
        assert!(op.block().is_some(), "an op is erased once");
        // SAFETY: the op is alive and in a block; once out of it, we own it.
        unsafe {
            mlirOperationSetOperands(op.0, 0, ptr::null());
            mlirOperationRemoveFromParent(op.0);
        }
        self.0.push(op);
    }
}

impl Drop for Graveyard<'_> {
    fn drop(&mut self) {
        for op in self.0.drain(..) {
            if !op.results().any(Value::is_used) {
                // SAFETY: we own the op, and no other refers to it.
                unsafe { mlirOperationDestroy(op.0) }
            }
        }
    }
}
