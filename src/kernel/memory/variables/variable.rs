//! The description of one variable: its cells, and how code gets a pointer to it.
//!
//! The lowering of accesses reads these, and so does the optimiser when it widens the accesses.

use std::rc::Rc;

use crate::mlir::{Attribute, Block, Op, Type, Value};
use crate::spirv::{self, StorageClass};

/// What a variable is an array of. The kinds are ordered, and an alias group gets the greatest that
/// any of its uses requires.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellKind {
    /// The elements themselves.
    #[default]
    Elements,
    /// An i64 for each 64-bit element, because OpAtomicCompareExchange takes only integers.
    Longs,
    /// 32-bit words. An element may be a part of one, or span several.
    Words,
}

/// The array behind one kernel argument, allocation or global.
pub struct Variable<'c> {
    /// Its position among the module's variables. A view names it by this number.
    pub number: usize,
    pub class: StorageClass,
    pub pointer: Pointer<'c>,
    pub cell: spirv::Type,
    /// The array's index in the struct around it, if there is one.
    pub member: Option<usize>,
    /// The number of cells in a row, if the array is made of rows. A uniform buffer of words has
    /// rows of four to meet its stride, and a large constant table has rows to fit SPIR-V's limits.
    pub row_length: Option<u32>,
    pub cell_bytes: u32,
    /// Its size in bytes, if that is static.
    pub size: Option<u64>,
    /// The alignment in bytes that its start is taken to have.
    pub alignment: u32,
    /// Whether it is a `memref.global`.
    pub is_global: bool,
    /// The `memref.alloc` or `memref.alloca` that it stands for, if it is an allocation.
    pub allocation: Option<Op<'c>>,
}

/// How code gets a pointer to a variable.
#[derive(Clone)]
pub enum Pointer<'c> {
    /// It takes the address of the `spirv.GlobalVariable` that has this name and pointer type.
    Global(String, Type<'c>),
    /// It uses this `spirv.Variable`, which belongs to one function.
    Value(Value<'c>),
    /// Each function that may need the pointer has a parameter of this type.
    Parameter(Type<'c>),
    /// It loads a device address of type `ty` from a member of a block of push constants.
    Address { block: Rc<Self>, member: usize, ty: spirv::Type },
    /// Each function that reads the constant `value`, of type `array`, declares a variable of the
    /// pointer type `ty` with that constant as its initializer.
    Table { value: Attribute<'c>, array: Type<'c>, ty: Type<'c> },
}

impl<'c> Pointer<'c> {
    /// Whether code in `function` can get this pointer.
    pub fn is_visible_in(&self, function: Op<'c>) -> bool {
        let Self::Value(variable) = self else { return true };
        variable.defining_op().and_then(Op::block).and_then(Block::parent) == Some(function)
    }
}
