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
    let prefix =
        if scope.as_integer() == Some(Scope::Subgroup as i64) { "sub_group" } else { "work_group" };
    let find_in = |table: &[(&'static str, [Opcode; 3])]| {
        table.iter().find(|entry| entry.1.contains(&opcode)).copied()
    };
    let simple = opencl::SIMPLE.iter().find(|entry| entry.1.0 == opcode);
    let combining = find_in(&opencl::UNIFORM).or(find_in(&opencl::NON_UNIFORM));
    let (name, values, unsigned): (String, Vec<_>, &[usize]) =
        match (opcode, rest, simple, combining) {
            (GroupAsyncCopy, [target, source, count, stride, event], ..) => {
                let mut arguments = caller
                    .arguments(&[target, source, count, stride, event].map(Value::clone), &[2, 3]);
                arguments[1] = caller.const_pointer(source);
                return Ok(Some(caller.call(
                    "async_work_group_strided_copy",
                    ty.clone(),
                    arguments,
                )));
            }
            (GroupWaitEvents, ..) => {
                return Ok(Some(caller.call(
                    "wait_group_events",
                    Type::Void,
                    caller.arguments(rest, &[]),
                )));
            }
            (GroupBroadcast, [value, place], ..) => {
                let lanes = place.ty.lanes().1;
                let places = (0..lanes)
                    .map(|at| if lanes == 1 { place.clone() } else { caller.body.lane(place, at) });
                (
                    "broadcast".into(),
                    [value.clone()].into_iter().chain(places).collect(),
                    &[1, 2, 3],
                )
            }
            (GroupNonUniformRotateKHR, [_, _, _], ..) => {
                ("clustered_rotate".into(), rest.to_vec(), &[2])
            }
            (GroupNonUniformRotateKHR, ..) => ("rotate".into(), rest.to_vec(), &[]),
            (_, _, Some(&(name, _)), _) => {
                let is_unsigned = name.starts_with("ballot_")
                    || name.contains("broadcast")
                    || name == "inverse_ballot";
                (name.into(), rest.to_vec(), if is_unsigned { &[0, 1] } else { &[1] })
            }
            (_, [operation, values @ ..], _, Some((combiner, opcodes))) => {
                let operation =
                    operation.as_integer().and_then(|it| GroupOperation::from_u32(it as u32));
                let is_count = opcode == GroupNonUniformBallotBitCount;
                let start = opencl::EXTENTS
                    .iter()
                    .find(|it| Some(it.1) == operation && it.0.starts_with("ballot") == is_count);
                let is_non_uniform = find_in(&opencl::UNIFORM).is_none()
                    && operation != Some(GroupOperation::ClusteredReduce);
                let name = format!(
                    "{}{}{combiner}",
                    if is_non_uniform { "non_uniform_" } else { "" },
                    start.ok_or_else(unsupported_operands)?.0
                );
                (
                    name,
                    values.to_vec(),
                    if is_count || opcodes[1] != opcodes[2] && opcode == opcodes[2] {
                        &[0, 1]
                    } else {
                        &[1]
                    },
                )
            }
            _ => return Ok(None),
        };
    let values = Vec::from_iter(values.iter().map(|value| bool_as_int(caller.body, value)));
    let (name, arguments) = (format!("{prefix}_{name}"), caller.arguments(&values, unsigned));
    Ok(Some(if ty.bits() == 1 {
        caller.call_for_bools(&name, ty, 32, arguments)
    } else {
        caller.call(&name, ty.clone(), arguments)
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
