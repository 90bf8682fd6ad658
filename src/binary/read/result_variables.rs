//! Passes values out of a selection or a loop through variables, for releases of MLIR before 21.
//!
//! In those releases `spirv.mlir.selection` and `spirv.mlir.loop` have no results. So each value
//! that leaves one is stored to a variable of the function on every edge to the merge block, and is
//! loaded after the construct.
//!
//! ```text
//! %r = selection {                 %variable = spirv.Variable
//!   ...                            selection {
//!   spirv.Branch ^end(%x)            ...
//! ^end(%value):               =>     spirv.Store %variable, %x
//!   spirv.mlir.merge %value          spirv.Branch ^end
//! }                                ^end:
//!                                    spirv.mlir.merge
//!                                  }
//!                                  %r = spirv.Load %variable
//! ```

use super::arguments::argument;
use super::error::{ReadResult, past_limit};
use super::instructions::InstructionReader;
use crate::mlir::{NewOp, Op, Place, Type, Value, ops};
use crate::spirv::flow::{Argument, Edge, Exit, Region, Target};
use crate::spirv::words::Instruction;
use crate::spirv::{self, StorageClass};

/// Declares a variable for each of `types`, at the start of the current function.
pub fn result_variables<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    types: &[Type<'c>],
    user: Instruction,
) -> ReadResult<Vec<Value<'c>>> {
    let builder = &reader.globals.builder;
    let mut around = builder.block.parent().into_iter().flat_map(Op::ancestors);
    let entry = around.find(|op| op.is_function()).and_then(|op| op.blocks().next());
    let place = Place::StartOf(entry.unwrap_or(builder.block));
    let class = [("storage_class", builder.context.enum_case("storage_class", "Function"))];
    let declare = |&ty| {
        let content = builder.context.spirv_type(ty).map_err(|limit| past_limit(user, limit))?;
        let pointer = reader.globals.types.make(&content.pointer(StorageClass::Function), user)?;
        let variable = NewOp::new(ops::spirv::VARIABLE, &[]).attributes(&class).result(pointer);
        Ok(builder.context.builder.insert(variable, builder.unknown, place).result())
    };
    types.iter().map(declare).collect()
}

/// Stores the values that `exit` passes to the merge block of `region`, and returns the exit
/// without them. Returns `None` if the exit stays as it is.
///
/// The stores come before the branch, which is harmless if it takes another edge.
pub fn store_results<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    exit: &Exit,
    region: &Region,
    variables: &[Value<'c>],
    user: Instruction,
) -> ReadResult<Option<Exit>> {
    let leaves = |edge: &Edge| matches!(edge.to, Target::Merge(_));
    if variables.is_empty() || !exit.edges.iter().any(leaves) {
        return Ok(None);
    }
    for (number, &variable) in variables.iter().enumerate() {
        let passed = number.checked_sub(region.parameters.len());
        let mut values =
            Vec::from_iter(exit.edges.iter().filter(|edge| leaves(edge)).map(|edge| {
                passed
                    .map_or_else(|| edge.arguments[number], |at| Argument::Id(region.passed[at].id))
            }));
        values.retain(|argument| !matches!(argument, Argument::Undefined(_)));
        values.dedup();
        let values = values
            .into_iter()
            .map(|it| argument(reader, it, user))
            .collect::<ReadResult<Vec<_>>>()?;
        // If both edges of a conditional branch leave with different values, the condition chooses.
        let value = match (&values[..], exit.operand) {
            ([], _) => continue,
            (&[then, otherwise], Some(condition)) => {
                let operands = [reader.planned_value(condition, user)?, then, otherwise];
                reader
                    .insert(NewOp::new(ops::spirv::SELECT, &operands).result(then.ty()), user)
                    .result()
            }
            _ => values[0],
        };
        reader.insert(NewOp::new(ops::spirv::STORE, &[variable, value]), user);
    }
    let mut bare = exit.clone();
    bare.edges.iter_mut().filter(|edge| leaves(edge)).for_each(|edge| edge.arguments.clear());
    Ok(Some(bare))
}

/// Loads each of `variables`, after their construct.
pub fn load_results<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    variables: &[Value<'c>],
    user: Instruction,
) -> ReadResult<Vec<Value<'c>>> {
    let load = |&variable: &Value<'c>| {
        let pointer: spirv::Type = reader
            .globals
            .builder
            .context
            .spirv_type(variable.ty())
            .map_err(|limit| past_limit(user, limit))?;
        let spirv::Type::Pointer(content, _) = pointer else {
            return Err(user.fail("a result has no variable"));
        };
        let ty = reader.globals.types.make(&content, user)?;
        Ok(reader.insert(NewOp::new(ops::spirv::LOAD, &[variable]).result(ty), user).result())
    };
    variables.iter().map(load).collect()
}
