//! Turns a load from a built-in variable into calls to OpenCL C's work-item functions.
//!
//! A function such as `get_global_id` takes a dimension and returns one lane. So a load of one lane
//! is one call, and a load of all three is three.

use khronos::BuiltIn;

use crate::llvm::opencl::{WORK_ITEM_FUNCTIONS, name_of};
use crate::llvm::reverse::calls::{Caller, PURE};
use crate::llvm::reverse::definitions::Input;
use crate::llvm::reverse::fault::{Result, invalid};
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::words::Opcode;

/// Translates a load of the type `ty` through a pointer into a built-in variable.
pub fn read_input(
    caller: &mut Caller,
    Input { name, content, lane }: Input,
    ty: Type,
) -> Result<Value> {
    let is_opencl_c = !caller.has_spirv_names();
    // Of OpenCL's built-ins, the five subgroup masks have the highest numbers.
    let is_mask = name as u32 >= BuiltIn::SubgroupEqMask as u32;
    let function = name_of(&WORK_ITEM_FUNCTIONS, name)
        .ok_or_else(|| invalid(format_args!("OpenCL has no {name:?}")))?;
    let function = if is_opencl_c {
        function.into()
    } else {
        format!("__spirv_BuiltIn{name:?}{}", if is_mask { "KHR" } else { "" })
    };
    let (lane_type, lanes) = content.lanes();
    let read_lane = |caller: &mut Caller, index: Value| {
        let index = caller.body.convert(Opcode::UConvert, index, &Type::Int(32));
        caller.call_with(
            &function,
            lane_type.clone(),
            vec![caller.argument(&index, is_opencl_c)],
            PURE,
        )
    };
    // Only the variables that have three lanes have a function that takes a dimension.
    let result = if lanes != 3 {
        let whole = caller.call_with(&function, content.clone(), Vec::new(), PURE);
        match lane.or((lanes > ty.lanes().1).then(|| Value::i32(0))) {
            Some(index) => {
                caller.body.emit(lane_type.clone(), format_args!("extractelement {whole}, {index}"))
            }
            None => whole,
        }
    } else if ty.lanes().1 == 1 {
        let lane = lane.unwrap_or(Value::i32(0));
        read_lane(caller, lane.as_integer().map_or(lane.clone(), |known| Value::i32(known as u32)))
    } else {
        (0..lanes).fold(content.poison(), |whole, index| {
            let lane = read_lane(caller, Value::i32(index));
            caller.body.with_lane(&whole, &lane, index)
        })
    };
    Ok(caller.body.convert(Opcode::UConvert, result, &ty))
}
