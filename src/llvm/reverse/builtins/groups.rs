//! Calls for the instructions that a work-group or a subgroup executes together: broadcasts,
//! ballots, shuffles, reductions, scans and asynchronous copies.
//!
//! OpenCL C has the scope and the group operation in the function's name, where SPIR-V has them as
//! operands. So `OpGroupIAdd Subgroup InclusiveScan` is `sub_group_scan_inclusive_add`.

// The opcodes, which are all imported, include one named `String`.
use std::string::String;

use khronos::{GroupOperation, Scope};

use crate::llvm::opencl;
use crate::llvm::reverse::body::Body;
use crate::llvm::reverse::calls::Caller;
use crate::llvm::reverse::fault::{Result, unsupported_operands};
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::words::Opcode::{self, *};

/// Translates a group instruction, or returns `None` for any other.
pub fn translate(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Result<Option<Value>> {
    let Some((scope, rest)) = operands.split_first() else { return Ok(None) };
    // These two are always the work-group's, and do not have the scope in their names.
    match (opcode, rest) {
        (GroupAsyncCopy, [_, source, _, _, _]) => {
            let mut arguments = caller.arguments(rest, &[2, 3]);
            arguments[1] = caller.const_pointer(source);
            return Ok(Some(caller.call("async_work_group_strided_copy", ty.clone(), arguments)));
        }
        (GroupWaitEvents, _) => {
            let arguments = caller.arguments(rest, &[]);
            return Ok(Some(caller.call("wait_group_events", Type::Void, arguments)));
        }
        _ => {}
    }
    let Some(call) = group_call(caller.body, opcode, rest)? else { return Ok(None) };
    let is_subgroup = scope.as_integer() == Some(Scope::Subgroup as i64);
    let name = format!("{}_{}", if is_subgroup { "sub_group" } else { "work_group" }, call.name);
    let values = Vec::from_iter(call.values.iter().map(|value| bool_as_int(caller.body, value)));
    let arguments = caller.arguments(&values, call.unsigned);
    Ok(Some(if ty.bits() == 1 {
        caller.call_for_bools(&name, ty, 32, arguments)
    } else {
        caller.call(&name, ty.clone(), arguments)
    }))
}

/// A call to a function that both scopes may have.
struct GroupCall {
    /// The function's name, without `sub_group_` or `work_group_`.
    name: String,
    values: Vec<Value>,
    /// The positions of the unsigned values.
    unsigned: &'static [usize],
}

/// Returns the call for an instruction, given its operands after the scope. Returns `None` if it is
/// not a group instruction that OpenCL C has a function for.
fn group_call(body: &mut Body, opcode: Opcode, operands: &[Value]) -> Result<Option<GroupCall>> {
    let simple = opencl::SIMPLE.iter().find(|entry| entry.1.0 == opcode);
    let (name, values, unsigned): (_, _, &[usize]) = match (opcode, operands, simple) {
        // OpenCL C takes each coordinate of the invocation's id as an argument of its own.
        (GroupBroadcast, [value, id], _) => {
            let lanes = id.ty.lanes().1;
            let coordinates =
                (0..lanes).map(|at| if lanes == 1 { id.clone() } else { body.lane(id, at) });
            ("broadcast", [value.clone()].into_iter().chain(coordinates).collect(), &[1, 2, 3])
        }
        (GroupNonUniformRotateKHR, [_, _, _], _) => ("clustered_rotate", operands.to_vec(), &[2]),
        (GroupNonUniformRotateKHR, ..) => ("rotate", operands.to_vec(), &[]),
        (_, _, Some(&(name, _))) => {
            let is_unsigned = name.starts_with("ballot_")
                || name.contains("broadcast")
                || name == "inverse_ballot";
            (name, operands.to_vec(), if is_unsigned { &[0, 1] } else { &[1] })
        }
        _ => return reduction(opcode, operands),
    };
    Ok(Some(GroupCall { name: name.into(), values, unsigned }))
}

/// Returns the call for a reduction or a scan, whose first operand is its Group Operation. Returns
/// `None` for any other instruction.
fn reduction(opcode: Opcode, operands: &[Value]) -> Result<Option<GroupCall>> {
    let find_in = |table: &[(&'static str, [Opcode; 3])]| {
        table.iter().find(|entry| entry.1.contains(&opcode)).copied()
    };
    let uniform = find_in(&opencl::UNIFORM);
    let (Some((combiner, [_, signed, unsigned])), [operation, values @ ..]) =
        (uniform.or(find_in(&opencl::NON_UNIFORM)), operands)
    else {
        return Ok(None);
    };
    let operation = operation.as_integer().and_then(|it| GroupOperation::from_u32(it as u32));
    let is_count = opcode == GroupNonUniformBallotBitCount;
    let (stem, _) = opencl::EXTENTS
        .iter()
        .find(|it| Some(it.1) == operation && it.0.starts_with("ballot") == is_count)
        .ok_or_else(unsupported_operands)?;
    // The names of the clustered reductions have no `non_uniform_`.
    let is_non_uniform = uniform.is_none() && operation != Some(GroupOperation::ClusteredReduce);
    // Only an operation that has separate opcodes for the two signs says that it is unsigned.
    let is_unsigned = is_count || opcode == unsigned && signed != unsigned;
    Ok(Some(GroupCall {
        name: format!("{}{stem}{combiner}", if is_non_uniform { "non_uniform_" } else { "" }),
        values: values.to_vec(),
        unsigned: if is_unsigned { &[0, 1] } else { &[1] },
    }))
}

/// Widens a bool to the `int` that these functions take. Any other value stays as it is.
fn bool_as_int(body: &mut Body, value: &Value) -> Value {
    match (&value.ty, &*value.text) {
        (Type::Int(1), "true" | "false") => Value::i32((&*value.text == "true").into()),
        (Type::Int(1), _) => body.convert(UConvert, value.clone(), &Type::Int(32)),
        _ => value.clone(),
    }
}
