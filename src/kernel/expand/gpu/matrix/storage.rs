//! How an invocation holds its part of a matrix, and reaches the elements.
//!
//! An invocation has some of a matrix's elements, in numbered *slots*. SPIR-V can reach a slot
//! whose number is not constant only through a pointer. So an op that loops over slots builds its
//! result in a function [`Variable`], and loads it whole at the end:
//!
//! ```text
//! %v = spirv.Variable
//! for %slot { spirv.Store (spirv.AccessChain %v[%slot]), %element }
//! %matrix = spirv.Load %v
//! ```
//!
//! An op that then reads `%matrix` uses `%v` again, and saves a copy.

use rustc_hash::FxHashMap;

use super::types::{Matrix, Representation, Role};
use crate::kernel::expand::gpu::words::{bitcast, resize, resize_float};
use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{NewOp, Place, Type, Value, ops};
use crate::spirv::{self, Scalar, StorageClass};

/// The representation of a module's matrices, and the variables that hold them.
pub struct Storage<'c> {
    /// The representation, which is the same for every matrix in the module.
    pub representation: Representation,
    /// The fewest lanes that share a matrix, which decides how many slots each needs.
    pub fewest_lanes: u32,
    /// The original type of each matrix value, as its new type may lack the shape, role or sign.
    pub values: FxHashMap<Value<'c>, Matrix>,
    /// The variable in which each matrix was built. No other op writes to that variable, so it
    /// still holds the matrix.
    variables: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Storage<'c> {
    pub fn new() -> Self {
        let (values, variables) = Default::default();
        Self { representation: Representation::Cooperative, fewest_lanes: 1, values, variables }
    }

    /// Returns the type that `matrix` has in this representation.
    pub fn type_of(&self, rewriter: &Rewriter<'_, 'c>, matrix: Matrix) -> Type<'c> {
        match self.representation {
            Representation::Cooperative => matrix.cooperative_type(rewriter),
            Representation::Plain => {
                let slots = spirv::Type::from(self.slot_type(matrix));
                rewriter.context.mlir_type(&slots.array(Some(self.plain_length(matrix)), 0))
            }
        }
    }

    /// Returns what one slot holds. Plain matrices widen narrow elements, which the target may
    /// lack.
    fn slot_type(&self, matrix: Matrix) -> Scalar {
        match (self.representation, matrix.signless()) {
            (Representation::Plain, Scalar::Int(..)) => Scalar::I32,
            (Representation::Plain, Scalar::Float(16)) => Scalar::Float(32),
            (_, element) => element,
        }
    }

    /// Returns how many slots an invocation has for a plain matrix.
    pub fn plain_length(&self, matrix: Matrix) -> u32 {
        matrix.count().div_ceil(if matrix.role == Role::C { self.fewest_lanes } else { 1 })
    }

    /// Declares a variable for a matrix like `value`, at the start of the function.
    pub fn new_variable(&self, rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Variable<'c> {
        let content = rewriter.context.spirv_type(value.ty()).expect("a matrix's type is shallow");
        let ty = rewriter.context.mlir_type(&content.pointer(StorageClass::Function));
        let class = [("storage_class", rewriter.context.enum_case("storage_class", "Function"))];
        let entry = rewriter
            .source
            .ancestors()
            .find(|op| op.is_function())
            .and_then(|it| it.blocks().next());
        let outside = std::mem::replace(
            &mut rewriter.place,
            Place::StartOf(entry.expect("the op is in a function")),
        );
        let pointer = rewriter
            .insert(NewOp::new(ops::spirv::VARIABLE, &[]).attributes(&class).result(ty))
            .result();
        rewriter.place = outside;
        self.variable(pointer, value)
    }

    /// Returns a new variable that holds `value`.
    pub fn copy_of(&self, rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Variable<'c> {
        let variable = self.new_variable(rewriter, value);
        rewriter.insert(NewOp::new(ops::spirv::STORE, &[variable.pointer, value]));
        variable
    }

    /// Returns a variable that holds `value`, and that must not be changed.
    pub fn variable_of(&self, rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Variable<'c> {
        match self.variables.get(&value) {
            Some(&pointer) => self.variable(pointer, value),
            None => self.copy_of(rewriter, value),
        }
    }

    /// Loads the source op's result, which has been built in `variable`.
    pub fn finish(&mut self, rewriter: &mut Rewriter<'_, 'c>, variable: Variable<'c>) -> Value<'c> {
        let value =
            rewriter.op(ops::spirv::LOAD, &[variable.pointer], rewriter.source.result().ty());
        self.variables.insert(value, variable.pointer);
        value
    }

    fn variable(&self, pointer: Value<'c>, value: Value<'c>) -> Variable<'c> {
        let matrix = self.values[&value];
        Variable { pointer, matrix, slot: self.slot_type(matrix) }
    }
}

/// A function variable that holds an invocation's part of a matrix.
#[derive(Clone, Copy)]
pub struct Variable<'c> {
    pointer: Value<'c>,
    pub matrix: Matrix,
    /// The type of one slot.
    pub slot: Scalar,
}

impl<'c> Variable<'c> {
    fn pointer_to(self, rewriter: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let ty = spirv::Type::from(self.slot).pointer(StorageClass::Function);
        rewriter.op(
            ops::spirv::ACCESS_CHAIN,
            &[self.pointer, slot],
            rewriter.context.mlir_type(&ty),
        )
    }

    /// Loads a slot as it is held, which may be wider than an element.
    pub fn get_wide(self, rewriter: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let pointer = self.pointer_to(rewriter, slot);
        rewriter.op(ops::spirv::LOAD, &[pointer], rewriter.context.mlir_type(&self.slot.into()))
    }

    /// Loads a slot as an element.
    pub fn get(self, rewriter: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let wide = self.get_wide(rewriter, slot);
        self.as_type(rewriter, wide, self.matrix.signless())
    }

    /// Stores `value` in a slot. If it is wider than an element, it is first rounded to one.
    pub fn set(self, rewriter: &mut Rewriter<'_, 'c>, slot: Value<'c>, value: Value<'c>) {
        let element = self.as_type(rewriter, value, self.matrix.signless());
        let operands =
            [self.pointer_to(rewriter, slot), self.as_type(rewriter, element, self.slot)];
        rewriter.insert(NewOp::new(ops::spirv::STORE, &operands));
    }

    /// Extends or truncates `value` to `ty`, by the matrix's signedness.
    pub fn as_type(
        self,
        rewriter: &mut Rewriter<'_, 'c>,
        value: Value<'c>,
        ty: Scalar,
    ) -> Value<'c> {
        match ty {
            Scalar::Int(..) if self.matrix.is_signed() => {
                resize(rewriter, value, ty.bits(), ops::arith::EXTSI)
            }
            Scalar::Int(..) => resize(rewriter, value, ty.bits(), ops::arith::EXTUI),
            _ => resize_float(rewriter, value, rewriter.context.mlir_type(&ty.into())),
        }
    }

    /// Casts a value of the element's type, which may be signed or unsigned, to the signless one.
    pub fn element_from(self, rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Value<'c> {
        bitcast(rewriter, value, rewriter.context.mlir_type(&self.matrix.signless().into()))
    }
}
