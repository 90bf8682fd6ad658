//! Emits the pointer to a variable, and the access chain to one of its cells.
//!
//! Logical addressing cannot store pointers or select between them, so each access makes its own
//! from the variable's [`Pointer`]. For cell `%i` of a storage buffer, whose array is wrapped in a
//! struct:
//!
//! ```text
//! %block = spirv.mlir.addressof @kernel_arg_0
//! %cell = spirv.AccessChain %block[0, %i]
//! ```

use rustc_hash::FxHashMap;

use super::variable::{Pointer, Variable};
use crate::kernel::memory::cursor::Cursor;
use crate::mlir::{Attribute, NewOp, Op, Place, Type, Value, ops};
use crate::passes::emitter::{Binary, Int};
use crate::spirv::{self, StorageClass};

/// The pointers that differ from one function to the next.
#[derive(Default)]
pub struct Pointers<'c> {
    /// The value of a [`Pointer::Parameter`] or a [`Pointer::Table`], by function and variable
    /// number.
    locals: FxHashMap<(Op<'c>, usize), Value<'c>>,
}

impl<'c> Pointers<'c> {
    /// Whether `function` has its own pointer to the variable of this number.
    pub fn has_local(&self, function: Op<'c>, variable: usize) -> bool {
        self.locals.contains_key(&(function, variable))
    }

    /// Records the value by which `function` reaches the variable of this number.
    pub fn set_local(&mut self, function: Op<'c>, variable: usize, pointer: Value<'c>) {
        self.locals.insert((function, variable), pointer);
    }

    /// Returns the value of `pointer`, which is that of the variable of this number, in the current
    /// function.
    pub fn base_pointer(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        pointer: &Pointer<'c>,
        variable: usize,
    ) -> Value<'c> {
        let own = self.locals.get(&(cx.function, variable)).copied();
        match *pointer {
            Pointer::Value(value) => value,
            // A function that has no parameter for the variable never has a view of it either.
            Pointer::Parameter(ty) => own.unwrap_or_else(|| cx.emit.op(ops::spirv::UNDEF, &[], ty)),
            Pointer::Global(ref name, ty) => {
                let symbol = [("variable", cx.context.symbol_ref(name))];
                let address = NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&symbol);
                cx.emit.insert(address.result(ty)).result()
            }
            Pointer::Address { ref block, member, ref ty } => {
                self.load_push_constant(cx, block, &[member], ty.clone())
            }
            Pointer::Table { value, array, ty } => own.unwrap_or_else(|| {
                let own = add_local(cx, cx.function, ty, Some((value, array)));
                self.locals.insert((cx.function, variable), own);
                own
            }),
        }
    }

    /// Loads the member at `path`, of type `ty`, from a block of push constants.
    pub fn load_push_constant(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        block: &Pointer<'c>,
        path: &[usize],
        ty: spirv::Type,
    ) -> Value<'c> {
        // The block is a `Pointer::Global`, for which the variable's number is not used.
        let block = self.base_pointer(cx, block, 0);
        let path = Vec::from_iter(path.iter().map(|&index| cx.emit.word.known(index as i64)));
        let pointer =
            access_chain(cx, block, &path, ty.clone().pointer(StorageClass::PushConstant));
        cx.emit.op(ops::spirv::LOAD, &[pointer], cx.context.mlir_type(&ty))
    }

    /// Returns a pointer to the cell of this index.
    pub fn cell_pointer(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        variable: &Variable<'c>,
        cell: Int<'c>,
    ) -> Value<'c> {
        let base = self.base_pointer(cx, &variable.pointer, variable.number);
        let mut path = Vec::from_iter(variable.member.map(|member| cell.like(member as i64)));
        match variable.row_length {
            Some(length) => path.extend([
                cx.emit.binary(Binary::ShiftRightLogical, cell, cell.like(length.ilog2())),
                cx.emit.binary(Binary::BitwiseAnd, cell, cell.like(length - 1)),
            ]),
            None => path.push(cell),
        }
        access_chain(cx, base, &path, variable.cell.clone().pointer(variable.class))
    }
}

/// Declares a variable of the pointer type `ty` at the start of `function`. `initial` is its
/// constant initial value and that value's type, if it has one.
pub fn add_local<'c>(
    cx: &Cursor<'_, 'c>,
    function: Op<'c>,
    ty: Type<'c>,
    initial: Option<(Attribute<'c>, Type<'c>)>,
) -> Value<'c> {
    let start = Place::StartOf(function.blocks().next().expect("the function has a body"));
    let insert = |op: NewOp<'_, 'c>, place| cx.context.builder.insert(op, cx.op.location(), place);
    let constant = initial.map(|(value, ty)| {
        insert(
            NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&[("value", value)]).result(ty),
            start,
        )
    });
    let class = [("storage_class", cx.context.enum_case("storage_class", "Function"))];
    let operand = constant.map(Op::result);
    let variable =
        NewOp::new(ops::spirv::VARIABLE, operand.as_slice()).attributes(&class).result(ty);
    insert(variable, constant.map_or(start, Place::After)).result()
}

fn access_chain<'c>(
    cx: &mut Cursor<'_, 'c>,
    base: Value<'c>,
    path: &[Int<'c>],
    ty: spirv::Type,
) -> Value<'c> {
    let mut operands = vec![base];
    operands.extend(path.iter().map(|&index| cx.emit.value(index)));
    cx.emit.op(ops::spirv::ACCESS_CHAIN, &operands, cx.context.mlir_type(&ty))
}
