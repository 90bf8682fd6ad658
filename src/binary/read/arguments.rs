//! Makes the types and values that the control-flow plan passes between blocks.
//!
//! The planner works on ids. Besides the binary's own values, it may pass an undefined value along
//! a path that does not define one, or a boolean flag that records which exit was taken. This
//! module turns each into MLIR, and binds ids to the block arguments and region results that
//! receive them.

use smallvec::SmallVec;

use super::decorations::check_undecorated;
use super::error::ReadResult;
use super::instructions::InstructionReader;
use super::types::TypeReader;
use crate::mlir::{NewOp, Type, Value, ops};
use crate::spirv::Scalar;
use crate::spirv::flow::{Argument, FLAG_TYPE, Typed};
use crate::spirv::words::{Id, Instruction, Opcode};

/// Returns the value that a branch passes for `argument`.
pub fn argument<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    argument: Argument,
    user: Instruction,
) -> ReadResult<Value<'c>> {
    let (name, ty, value) = match argument {
        Argument::Id(id) => return reader.planned_value(id, user),
        Argument::Undefined(ty) => (ops::spirv::UNDEF, ty, None),
        Argument::Flag(flag) => (
            ops::spirv::CONSTANT,
            FLAG_TYPE,
            Some((
                "value",
                reader.globals.builder.attributes.number(Scalar::Bool, flag.into(), user)?,
            )),
        ),
    };
    let ty = planned_type(reader, ty, user)?;
    Ok(reader
        .globals
        .builder
        .insert_unlocated(NewOp::new(name, &[]).attributes(value.as_slice()).result(ty), user)
        .result())
}

/// Binds each of `ids` to the next of `values`.
pub fn bind<'t, 'c>(
    reader: &mut InstructionReader<'_, 'c>,
    ids: impl IntoIterator<Item = &'t Typed>,
    values: impl Iterator<Item = Value<'c>>,
) -> ReadResult {
    for (typed, value) in ids.into_iter().zip(values) {
        // Any other id already has its decorations on the op that defines it.
        if reader.index.find(typed.id).is_some_and(|source| source.opcode() == Opcode::Phi) {
            check_undecorated(reader.index, typed.id)?;
        }
        reader.values.insert(typed.id, value);
    }
    Ok(())
}

/// Returns the MLIR types of `values`.
pub fn types_of<'t, 'c>(
    reader: &mut InstructionReader<'_, 'c>,
    values: impl IntoIterator<Item = &'t Typed>,
    user: Instruction,
) -> ReadResult<SmallVec<[Type<'c>; 4]>> {
    values.into_iter().map(|value| planned_type(reader, value.ty, user)).collect()
}

/// Returns the MLIR type for a type id of the plan. `FLAG_TYPE` is not in the binary, and stands
/// for the boolean type of the planner's flags.
fn planned_type<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    id: Id,
    user: Instruction,
) -> ReadResult<Type<'c>> {
    match id {
        FLAG_TYPE => Ok(reader.globals.builder.context.mlir_type(&Scalar::Bool.into())),
        _ => reader.ty(id, user),
    }
}
