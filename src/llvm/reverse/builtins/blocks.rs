//! Calls for `OpEnqueueKernel` and the queries on an enqueued kernel.
//!
//! In OpenCL C these take a block, which is a closure. Clang passes it as two generic pointers, to
//! the function that invokes it and to its captures, and picks one of several functions by which of
//! the other arguments are present.

use crate::llvm::opencl::{BLOCK_QUERIES, ENQUEUES, name_of};
use crate::llvm::reverse::calls::{ATTRIBUTES, Caller};
use crate::llvm::reverse::definitions::Definitions;
use crate::llvm::reverse::fault::{Result, invalid, unsupported_operands};
use crate::llvm::reverse::types::{GENERIC, Type};
use crate::llvm::reverse::value::Value;
use crate::spirv::words::Opcode::{self, *};

/// Returns whether an instruction has a block among its operands.
pub fn takes_block(opcode: Opcode) -> bool {
    matches!(opcode, EnqueueKernel | GetKernelLocalSizeForSubgroupCount | GetKernelMaxNumSubgroups)
        || name_of(&BLOCK_QUERIES, opcode).is_some()
}

/// Translates an instruction that takes a block. `words` are its operands after the result.
pub fn call_with_block(
    caller: &mut Caller,
    definitions: &Definitions,
    opcode: Opcode,
    ty: Type,
    words: &[u32],
) -> Result<Value> {
    // This counts the operands before the four that describe the block, which are Invoke, Param,
    // Param Size and Param Align.
    let leading_count = match opcode {
        EnqueueKernel => 6,
        GetKernelNDrangeMaxSubGroupSize
        | GetKernelNDrangeSubGroupCount
        | GetKernelLocalSizeForSubgroupCount => 1,
        _ => 0,
    };
    let Some((leading, &[invoke, literal, _, _, ref sizes @ ..])) =
        words.split_at_checked(leading_count)
    else {
        return Err(unsupported_operands());
    };
    let mut arguments = definitions.values_of(leading)?;
    // Clang's functions take the ND range through a pointer.
    if let Some(range) = arguments
        .get_mut(if opcode == EnqueueKernel { 2 } else { 0 })
        .filter(|_| opcode != GetKernelLocalSizeForSubgroupCount)
    {
        *range = in_memory(caller, range.clone());
    }
    // Operands 3 to 5 of `OpEnqueueKernel` are the number of events, the wait list and the returned
    // event. If they are zero and null, the function that takes no events is called.
    let has_no_list = |it: &Value| &*it.text == "zeroinitializer";
    let has_events = leading_count == 6
        && !(arguments[3].as_integer() == Some(0) && arguments[4..].iter().all(has_no_list));
    arguments.truncate(if has_events { 6 } else { 3 });
    let kernel =
        definitions.functions.get(&invoke).ok_or_else(|| invalid("its block is no function"))?;
    let kernel = format!("addrspacecast (ptr {} to ptr addrspace(4))", kernel.symbol);
    let literal = definitions.value(literal)?;
    arguments.extend([
        Value::new(Type::Pointer(GENERIC, Type::Int(8).into()), kernel),
        caller.generic_pointer(&literal)?,
    ]);
    if !sizes.is_empty() {
        let list = definitions.values_of(sizes).map(|sizes| local_sizes(caller, sizes))?;
        arguments.extend([Value::i32(sizes.len() as u32), list]);
    }
    let enqueue = ENQUEUES[usize::from(has_events)][usize::from(!sizes.is_empty())];
    let name = name_of(&BLOCK_QUERIES, opcode).or((opcode == EnqueueKernel).then_some(enqueue));
    // OpenCL C has no function for the others.
    let name = name.map_or_else(|| format!("__spirv_{opcode:?}"), Into::into);
    Ok(caller.for_result().call_symbol(&name, ty, &arguments, ATTRIBUTES))
}

/// Returns a pointer to an operand. The specification has these operands as values, but upstream's
/// translator writes pointers to them, so both are accepted.
fn in_memory(caller: &mut Caller, value: Value) -> Value {
    if value.ty.pointee().is_some() { value } else { caller.body.spill(&value) }
}

/// Returns a pointer to an array of the sizes of a block's local buffers. `sizes` must not be
/// empty. If they are pointers, the first is taken to point at such an array already.
fn local_sizes(caller: &mut Caller, sizes: Vec<Value>) -> Value {
    if sizes[0].ty.pointee().is_some() {
        return sizes[0].clone();
    }
    let ty = Type::Array(caller.preamble.size_type().into(), sizes.len() as u64);
    let list = sizes.into_iter().zip(0..).fold(ty.poison(), |list, (size, at)| {
        let size = caller.body.convert(UConvert, size, &caller.preamble.size_type());
        caller.body.emit(ty.clone(), format_args!("insertvalue {list}, {size}, {at}"))
    });
    in_memory(caller, list)
}
