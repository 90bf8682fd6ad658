//! How code reaches a variable, and one cell of it.

use std::rc::Rc;

use super::Variable;
use crate::kernel::memory::Lowering;
use crate::mlir::{Attribute, Block, NewOp, Op, Place, Type, Value, ops};
use crate::passes::emitter::{Binary, Int};
use crate::spirv::{self, StorageClass};

#[derive(Clone)]
pub enum Pointer<'c> {
    Global(String, Type<'c>),
    /// A variable of one function.
    Value(Value<'c>),
    /// A parameter of this type, which each function that may need it is handed.
    Parameter(Type<'c>),
    /// A device address, which is a member of a block of push constants.
    Address {
        block: Rc<Self>,
        member: usize,
        ty: spirv::Type,
    },
    /// A constant `array`. Each function that reads it gets a variable of type `ty`.
    Table {
        value: Attribute<'c>,
        array: Type<'c>,
        ty: Type<'c>,
    },
}

impl<'c> Pointer<'c> {
    pub fn is_visible_in(&self, function: Op<'c>) -> bool {
        let Self::Value(variable) = self else { return true };
        variable.defining_op().and_then(Op::block).and_then(Block::parent) == Some(function)
    }
}

impl<'c> Lowering<'_, 'c> {
    pub fn base_pointer(&mut self, pointer: &Pointer<'c>, variable: usize) -> Value<'c> {
        let own = self.variables.parameters.get(&(self.function, variable)).copied();
        match *pointer {
            Pointer::Value(value) => value,
            // A function that is not handed the pointer never has a view of it either.
            Pointer::Parameter(ty) => {
                own.unwrap_or_else(|| self.emit.op(ops::spirv::UNDEF, &[], ty))
            }
            Pointer::Global(ref name, ty) => {
                let symbol = [("variable", self.context.symbol_ref(name))];
                let address = NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&symbol);
                self.emit.insert(address.result(ty)).result()
            }
            Pointer::Address { ref block, member, ref ty } => {
                self.load_push_constant(block, &[member], ty.clone())
            }
            Pointer::Table { value, array, ty } => own.unwrap_or_else(|| {
                let own = self.add_local(self.function, ty, Some((value, array)));
                self.variables.parameters.insert((self.function, variable), own);
                own
            }),
        }
    }

    /// A variable of `function`, of the pointer type `ty`. It may start as a constant of some type.
    pub(super) fn add_local(
        &self,
        function: Op<'c>,
        ty: Type<'c>,
        initial: Option<(Attribute<'c>, Type<'c>)>,
    ) -> Value<'c> {
        let start = Place::StartOf(function.blocks().next().expect("the function has a body"));
        let insert = |op: NewOp<'_, 'c>, place| {
            self.context.builder.insert(op, self.current.location(), place)
        };
        let constant = initial.map(|(value, ty)| {
            insert(
                NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&[("value", value)]).result(ty),
                start,
            )
        });
        let class = [("storage_class", self.context.enum_case("storage_class", "Function"))];
        let operand = constant.map(Op::result);
        let variable =
            NewOp::new(ops::spirv::VARIABLE, operand.as_slice()).attributes(&class).result(ty);
        insert(variable, constant.map_or(start, Place::After)).result()
    }

    pub fn load_push_constant(
        &mut self,
        block: &Pointer<'c>,
        path: &[usize],
        ty: spirv::Type,
    ) -> Value<'c> {
        let block = self.base_pointer(block, 0);
        let path = Vec::from_iter(path.iter().map(|&index| self.emit.word.known(index as i64)));
        let pointer =
            self.access_chain(block, &path, ty.clone().pointer(StorageClass::PushConstant));
        self.emit.op(ops::spirv::LOAD, &[pointer], self.context.mlir_type(&ty))
    }

    pub fn cell_pointer(&mut self, variable: &Variable<'c>, cell: Int<'c>) -> Value<'c> {
        let base = self.base_pointer(&variable.pointer, variable.number);
        let mut path = Vec::from_iter(variable.member.map(|member| cell.like(member as i64)));
        match variable.row_length {
            Some(length) => path.extend([
                self.emit.binary(Binary::ShiftRightLogical, cell, cell.like(length.ilog2())),
                self.emit.binary(Binary::BitwiseAnd, cell, cell.like(length - 1)),
            ]),
            None => path.push(cell),
        }
        self.access_chain(base, &path, variable.cell.clone().pointer(variable.class))
    }

    fn access_chain(&mut self, base: Value<'c>, path: &[Int<'c>], ty: spirv::Type) -> Value<'c> {
        let mut operands = vec![base];
        operands.extend(path.iter().map(|&index| self.emit.value(index)));
        self.emit.op(ops::spirv::ACCESS_CHAIN, &operands, self.context.mlir_type(&ty))
    }
}
