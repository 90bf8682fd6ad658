//! Calls for the instructions on pipes, events and device-side queues.
//!
//! Most of these pass their operands on unchanged. Clang lowers the pipe functions to symbols that
//! start with `__` and are not mangled, while those on events are ordinary overloads.

use khronos::Scope;

use crate::llvm::opencl::{self, name_of};
use crate::llvm::reverse::calls::{ATTRIBUTES, Caller};
use crate::llvm::reverse::fault::{Result, unsupported_operands};
use crate::llvm::reverse::mangler::Mangled;
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::words::Opcode::{self, *};

/// Translates an instruction on a pipe, an event or a queue, or returns `None` for any other.
pub fn translate(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Result<Option<Value>> {
    // The only operand of a pipe's type is its access qualifier, and 1 is WriteOnly.
    let is_write_only =
        operands.first().and_then(|it| it.ty.object()).is_some_and(|pipe| pipe.numbers == [1]);
    Ok(Some(
        match (name_of(&opencl::DIRECT, opcode), name_of(&opencl::IN_GROUPS, opcode), operands) {
            _ if opcode == BuildNDRange => {
                build_range(caller, "ndrange", ty.clone(), operands.to_vec(), true)?
            }
            // The table has the names for read-only pipes.
            (Some(name), ..) if name.starts_with("__") => {
                let name = if is_write_only { name.replace("_ro", "_wo") } else { name.into() };
                caller.for_result().call_symbol(&name, ty.clone(), operands, ATTRIBUTES)
            }
            (Some(name), ..) => {
                let mut arguments =
                    caller.arguments(operands, if opcode == EnqueueMarker { &[1] } else { &[] });
                match (opcode, operands.get(2)) {
                    (EnqueueMarker, Some(events)) => arguments[2] = caller.const_pointer(events),
                    (CaptureEventProfilingInfo, Some(place)) => {
                        arguments[2] = caller.qualified(place, false, "", |_| Mangled::Plain("v"))
                    }
                    _ => {}
                }
                caller.call(name, ty.clone(), arguments)
            }
            (_, Some(name), [scope, rest @ ..]) => {
                let prefix =
                    if scope.as_integer() == Some(Scope::Subgroup as i64) { "sub" } else { "work" };
                caller.for_result().call_symbol(
                    &format!("__{prefix}_group_{name}"),
                    ty.clone(),
                    rest,
                    ATTRIBUTES,
                )
            }
            _ => return Ok(None),
        },
    ))
}

/// Translates `OpBuildNDRange` to a call such as `ndrange_2D`. That function returns its struct
/// through a pointer, and takes pointers to arrays if there are several dimensions.
pub fn build_range(
    caller: &mut Caller,
    stem: &str,
    ty: Type,
    mut sizes: Vec<Value>,
    is_opencl_c: bool,
) -> Result<Value> {
    let axes = match &sizes[..] {
        [Value { ty: Type::Array(_, axes), .. }, _, _] => *axes,
        [_, _, _] => 1,
        _ => return Err(unsupported_operands()),
    };
    // OpenCL C takes the offset first, and SPIR-V takes it last.
    sizes.rotate_right(is_opencl_c.into());
    let spelled = |size: &Value| match size.ty.part(0).filter(|_| is_opencl_c) {
        Some(part) => caller.mangled(part, true).pointer(0, "K"),
        None => caller.argument(size, is_opencl_c).1,
    };
    let types = Vec::from_iter(sizes.iter().map(spelled));
    for size in sizes.iter_mut().filter(|_| axes > 1) {
        *size = caller.body.spill(size);
    }
    Ok(caller.call_for_struct(
        &format!("{stem}_{axes}D"),
        ty,
        sizes.into_iter().zip(types).collect(),
    ))
}
