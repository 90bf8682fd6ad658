//! Before release 21, a selection or a loop has no results. There, each value that leaves one is
//! stored to a variable on every edge to its merge, and loaded after it.

use super::{Read, Reader};
use crate::mlir::{NewOp, Op, Place, Type, Value, ops};
use crate::spirv::flow::{Argument, Edge, Exit, Region, Target};
use crate::spirv::words::Instruction;
use crate::spirv::{self, StorageClass};

impl<'c> Reader<'_, 'c> {
    /// A variable of the function for each of `types`.
    pub(super) fn result_variables(
        &mut self,
        types: &[Type<'c>],
        user: Instruction,
    ) -> Read<Vec<Value<'c>>> {
        let mut around = self.cursor.block.parent().into_iter().flat_map(Op::ancestors);
        let entry = around.find(|op| op.is_function()).and_then(|op| op.blocks().next());
        let place = Place::StartOf(entry.unwrap_or(self.cursor.block));
        let class = [("storage_class", self.context.enum_case("storage_class", "Function"))];
        let declare = |&ty| {
            let content = self.context.spirv_type(ty).map_err(|limit| user.fail(limit))?;
            let pointer = self.make_type(&content.pointer(StorageClass::Function), user)?;
            let variable = NewOp::new(ops::spirv::VARIABLE, &[]).attributes(&class).result(pointer);
            Ok(self.context.builder.insert(variable, self.unknown, place).result())
        };
        types.iter().map(declare).collect()
    }

    /// Stores what `exit` gives to the merge of `region`, and gives the exit without those values.
    /// None if it stays as it is. Storing for an edge that is not taken does no harm.
    pub(super) fn store_results(
        &mut self,
        exit: &Exit,
        region: &Region,
        variables: &[Value<'c>],
        user: Instruction,
    ) -> Read<Option<Exit>> {
        let leaves = |edge: &Edge| matches!(edge.to, Target::Merge(_));
        if variables.is_empty() || !exit.edges.iter().any(leaves) {
            return Ok(None);
        }
        for (number, &variable) in variables.iter().enumerate() {
            let passed = number.checked_sub(region.parameters.len());
            let mut given =
                Vec::from_iter(exit.edges.iter().filter(|edge| leaves(edge)).map(|edge| {
                    passed.map_or_else(
                        || edge.arguments[number],
                        |at| Argument::Id(region.passed[at].id),
                    )
                }));
            given.retain(|argument| !matches!(argument, Argument::Undefined(_)));
            given.dedup();
            let given =
                given.into_iter().map(|it| self.argument(it, user)).collect::<Read<Vec<_>>>()?;
            let value = match (&given[..], exit.operand) {
                ([], _) => continue,
                (&[then, otherwise], Some(condition)) => {
                    let operands = [self.planned_value(condition, user)?, then, otherwise];
                    self.insert(NewOp::new(ops::spirv::SELECT, &operands).result(then.ty()), user)
                        .result()
                }
                _ => given[0],
            };
            self.insert(NewOp::new(ops::spirv::STORE, &[variable, value]), user);
        }
        let mut bare = exit.clone();
        bare.edges.iter_mut().filter(|edge| leaves(edge)).for_each(|edge| edge.arguments.clear());
        Ok(Some(bare))
    }

    pub(super) fn load_results(
        &mut self,
        variables: &[Value<'c>],
        user: Instruction,
    ) -> Read<Vec<Value<'c>>> {
        let load = |&variable: &Value<'c>| {
            let pointer: spirv::Type =
                self.context.spirv_type(variable.ty()).map_err(|limit| user.fail(limit))?;
            let spirv::Type::Pointer(content, _) = pointer else {
                return Err(user.fail("a result has no variable"));
            };
            let ty = self.make_type(&content, user)?;
            Ok(self.insert(NewOp::new(ops::spirv::LOAD, &[variable]).result(ty), user).result())
        };
        variables.iter().map(load).collect()
    }
}
