//! Making and erasing ops.

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Location, Type, TypeLike};
use mlir_sys::*;

use super::{Block, Op, Value, text};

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

/// An op that is yet to be made.
#[must_use = "an op is made by `insert`"]
#[derive(Clone, Copy)]
pub struct NewOp<'a, 'c> {
    name: &'static str,
    operands: &'a [Value<'c>],
    result: Option<Type<'c>>,
    attributes: &'a [(&'static str, Attribute<'c>)],
}

impl<'a, 'c> NewOp<'a, 'c> {
    pub fn new(name: &'static str, operands: &'a [Value<'c>]) -> Self {
        Self { name, operands, result: None, attributes: &[] }
    }

    pub fn result(self, ty: Type<'c>) -> Self {
        Self { result: Some(ty), ..self }
    }

    /// The op's own attributes, as its definition lists them.
    pub fn attributes(self, attributes: &'a [(&'static str, Attribute<'c>)]) -> Self {
        Self { attributes, ..self }
    }

    #[inline]
    pub fn insert(self, location: Location<'c>, place: Place<'c>) -> Op<'c> {
        let block_of = |op: Op<'c>| op.block().expect("ops go beside one that is in a block").0;
        // SAFETY: a `Value` is a transparent `MlirValue`. The state copies what it is given, and
        // creating consumes it; without type inference that cannot fail. The block then owns the op.
        unsafe {
            let mut state = mlirOperationStateGet(text::borrow(self.name), location.to_raw());
            if !self.operands.is_empty() {
                let (count, first) = (self.operands.len() as isize, self.operands.as_ptr().cast());
                mlirOperationStateAddOperands(&mut state, count, first);
            }
            if let Some(ty) = self.result {
                mlirOperationStateAddResults(&mut state, 1, &ty.to_raw());
            }
            let new = mlirOperationCreate(&mut state);
            // Given in the state, they would first be interned as a dictionary.
            for &(name, value) in self.attributes {
                mlirOperationSetInherentAttributeByName(new, text::borrow(name), value.to_raw());
            }
            match place {
                Place::Before(op) => mlirBlockInsertOwnedOperationBefore(block_of(op), op.0, new),
                Place::After(op) => mlirBlockInsertOwnedOperationAfter(block_of(op), op.0, new),
                Place::StartOf(block) => mlirBlockInsertOwnedOperation(block.0, 0, new),
            }
            Op::from_raw(new)
        }
    }
}

impl Op<'_> {
    /// Frees this op, whose results must be unused. The caller must then forget
    /// its handle and those of all that it defines, in every table too: the
    /// next op to be made may have the same address.
    pub fn erase(self) {
        assert!(!self.results().any(Value::is_used), "an erased op has no users");
        // SAFETY: the op is alive, and no other refers to it.
        unsafe { mlirOperationDestroy(self.0) }
    }
}
