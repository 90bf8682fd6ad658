//! The position of the memory lowering in a module: where new ops go, and which op is to blame
//! for an error.
//!
//! Nearly every function of the lowering takes a [`Cursor`], named `cx`. It knows the target and
//! its types, and converts between `index` values and 32-bit words. It knows nothing of any
//! particular memref or emulated value.

use std::rc::Rc;

use super::shape::{Shape, Shapes};
use crate::Error;
use crate::kernel::origins::Origins;
use crate::mlir::{Block, Context, Failure, NewOp, Op, Place, Type, Value, ops};
use crate::passes::emitter::{Emitter, Int, IntType, constant_value};
use crate::passes::strided_view::Mixed;
use crate::spirv::{Scalar, Target};

/// A result whose error has been reported as a diagnostic already.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Emits ops for one source op at a time, and reports errors against it.
pub struct Cursor<'s, 'c> {
    pub context: &'s Context<'c>,
    pub target: &'s Target,
    /// False for `-O0`.
    pub optimizes: bool,
    pub shapes: Shapes<'s, 'c>,
    pub emit: Emitter<'c>,
    /// The op being lowered.
    pub op: Op<'c>,
    /// The function being lowered.
    pub function: Op<'c>,
    origins: &'s Origins<'c>,
}

impl<'s, 'c> Cursor<'s, 'c> {
    pub fn new(
        context: &'s Context<'c>,
        target: &'s Target,
        origins: &'s Origins<'c>,
        module: Op<'c>,
        optimizes: bool,
    ) -> Self {
        let (shapes, emit) = (Shapes::new(context, target), Emitter::new(context, module));
        Self { context, target, optimizes, shapes, emit, op: module, function: module, origins }
    }

    /// Reports that the current op cannot be lowered.
    pub fn fail(&self, cause: Error) -> Failure {
        self.origins.refuse(self.op, cause)
    }

    /// Unwraps an attribute, operand or other part that a verified op should have. It reports an
    /// error if the part is missing, because another release of MLIR may define the op differently.
    pub fn expect<T>(&self, found: Option<T>) -> Result<T> {
        found.ok_or_else(|| self.fail(unsupported!("it is not in a form that spirvane knows")))
    }

    /// Returns the shape of `ty`, or reports why it has none.
    pub fn shape(&mut self, ty: Type<'c>) -> Result<Rc<Shape<'c>>> {
        self.shapes.get(ty).ok_or_else(|| self.fail(self.shapes.error_for(ty)))
    }

    /// Runs `fill` with the cursor at the end of `block`, and then moves the cursor back.
    pub fn within<T>(&mut self, block: Block<'c>, fill: impl FnOnce(&mut Self) -> T) -> T {
        let outside = self.emit.move_to(Place::EndOf(block));
        let filled = fill(self);
        self.emit.move_to(outside);
        filled
    }

    /// Ends a block of an `scf` op.
    pub fn yield_values(&self, values: &[Value<'c>]) {
        self.emit.insert(NewOp::new(ops::scf::YIELD, values));
    }

    /// Returns the `count` members of a vector or array. A lone member is `whole` itself.
    pub fn split(&self, whole: Value<'c>, count: usize, member: Type<'c>) -> Vec<Value<'c>> {
        self.emit.split(self.context, whole, count, member)
    }

    pub fn bool_constant(&mut self, truth: bool) -> Value<'c> {
        self.emit.value(IntType::new(self.context, Scalar::Bool).known(truth))
    }

    /// Selects between two words. Equal constants need no op.
    pub fn select(&mut self, condition: Value<'c>, then: Int<'c>, otherwise: Int<'c>) -> Int<'c> {
        if then.known().is_some() && then.known() == otherwise.known() {
            return then;
        }
        let operands = [condition, self.emit.value(then), self.emit.value(otherwise)];
        self.emit.word.of(self.emit.op(ops::spirv::SELECT, &operands, self.emit.word.ty))
    }

    /// Converts an `index` value to a word.
    pub fn index(&self, value: Value<'c>) -> Result<Int<'c>> {
        let word = self.emit.word;
        match constant_value(value) {
            Some(number) => self.known_index(number),
            None => Ok(word.of(self.emit.op(ops::arith::INDEX_CAST, &[value], word.ty))),
        }
    }

    /// Converts the operands of `op` to words, from number `first` on.
    pub fn indices(&self, op: Op<'c>, first: usize) -> Result<Vec<Int<'c>>> {
        op.operands_from(first).map(|value| self.index(value)).collect()
    }

    /// Converts a static or dynamic offset, size or stride to a word.
    pub fn mixed_index(&self, mixed: Mixed<'c>) -> Result<Int<'c>> {
        match mixed {
            Mixed::Static(number) => self.known_index(number),
            Mixed::Dynamic(value) => self.index(value),
        }
    }

    pub fn mixed_indices(&self, list: &[Mixed<'c>]) -> Result<Vec<Int<'c>>> {
        list.iter().map(|&mixed| self.mixed_index(mixed)).collect()
    }

    /// Returns a constant index as a word, or fails if it does not fit in one.
    pub fn known_index(&self, number: impl Into<i128>) -> Result<Int<'c>> {
        let number = number.into();
        let fitted = i32::try_from(number)
            .map_err(|_| self.fail(over_limit!("{number} does not fit in a 32-bit index")));
        Ok(self.emit.word.known(fitted?))
    }

    /// Converts a word to an `index` value. The caller passes MLIR's `index` type as `index`.
    pub fn word_to_index(&mut self, word: Int<'c>, index: Type<'c>) -> Value<'c> {
        let Some(number) = word.known() else {
            let word = self.emit.value(word);
            return self.emit.op(ops::arith::INDEX_CAST, &[word], index);
        };
        self.emit.arith_constant(index, number)
    }
}
