//! The built-in functions on pipes, and those with which a kernel enqueues others: queues, events,
//! ranges and blocks.
//!
//! Clang turns many of these into calls to functions of its own, such as `__read_pipe_2`, whose
//! arguments are already the operands of one SPIR-V instruction.

use khronos::StorageClass;

use super::call::{Call, Lowered, NameMatch};
use super::groups::split_scope;
use super::signature::ANY;
use super::tables::look_up;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::Opcode::{self, *};

/// The functions that are one instruction, whose operands are the function's arguments.
pub const DIRECT: [(&str, Opcode); 21] = [
    ("__read_pipe_2", ReadPipe),
    ("__write_pipe_2", WritePipe),
    ("__read_pipe_4", ReservedReadPipe),
    ("__write_pipe_4", ReservedWritePipe),
    ("__reserve_read_pipe", ReserveReadPipePackets),
    ("__reserve_write_pipe", ReserveWritePipePackets),
    ("__commit_read_pipe", CommitReadPipe),
    ("__commit_write_pipe", CommitWritePipe),
    ("__get_pipe_num_packets_ro", GetNumPipePackets),
    ("__get_pipe_num_packets_wo", GetNumPipePackets),
    ("__get_pipe_max_packets_ro", GetMaxPipePackets),
    ("__get_pipe_max_packets_wo", GetMaxPipePackets),
    ("is_valid_reserve_id", IsValidReserveId),
    ("get_default_queue", GetDefaultQueue),
    ("enqueue_marker", EnqueueMarker),
    ("retain_event", RetainEvent),
    ("release_event", ReleaseEvent),
    ("create_user_event", CreateUserEvent),
    ("is_valid_event", IsValidEvent),
    ("set_user_event_status", SetUserEventStatus),
    ("capture_event_profiling_info", CaptureEventProfilingInfo),
];

/// The functions that a group calls together, by the name after the scope. The instruction takes
/// that scope first.
pub const IN_GROUPS: [(&str, Opcode); 4] = [
    ("reserve_read_pipe", GroupReserveReadPipePackets),
    ("reserve_write_pipe", GroupReserveWritePipePackets),
    ("commit_read_pipe", GroupCommitReadPipe),
    ("commit_write_pipe", GroupCommitWritePipe),
];

/// The functions that clang calls to ask about a block.
pub const BLOCK_QUERIES: [(&str, Opcode); 4] = [
    ("__get_kernel_work_group_size_impl", GetKernelWorkGroupSize),
    (
        "__get_kernel_preferred_work_group_size_multiple_impl",
        GetKernelPreferredWorkGroupSizeMultiple,
    ),
    ("__get_kernel_max_sub_group_size_for_ndrange_impl", GetKernelNDrangeMaxSubGroupSize),
    ("__get_kernel_sub_group_count_for_ndrange_impl", GetKernelNDrangeSubGroupCount),
];

/// The functions that clang calls for `enqueue_kernel`. They are indexed by whether the call waits
/// for events, and then by whether the block takes local memory.
pub const ENQUEUES: [[&str; 2]; 2] = [
    ["__enqueue_kernel_basic", "__enqueue_kernel_varargs"],
    ["__enqueue_kernel_basic_events", "__enqueue_kernel_events_varargs"],
];

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    Some(match name {
        "get_default_queue" | "create_user_event" => ("", one_instruction),
        _ if look_up(&DIRECT, name).or(look_up(&BLOCK_QUERIES, name)).is_some() => {
            (if name.starts_with("__") { ANY } else { "o*" }, one_instruction)
        }
        _ if name.strip_prefix("__").and_then(split_scope).is_some() => (ANY, in_group),
        "ndrange_1D" | "ndrange_2D" | "ndrange_3D" => (ANY, range),
        _ if ENQUEUES.as_flattened().contains(&name) => (ANY, enqueue),
        _ => return None,
    })
}

fn one_instruction(call: &mut Call) -> Lowered {
    let opcode = look_up(&DIRECT, call.name()).or(look_up(&BLOCK_QUERIES, call.name()));
    call.emit_with_arguments(opcode.ok_or_else(|| call.unsupported())?, &[])
}

/// Lowers `enqueue_kernel`.
///
/// Once an empty list of events is filled in, the first ten arguments are those of
/// `OpEnqueueKernel`, as the selector has expanded the block. The count of local sizes and their
/// array may follow. Khronos's reader expects the range and each local size as a pointer.
fn enqueue(call: &mut Call) -> Lowered {
    let event = call.out.ty(Kind::Other(TypeDeviceEvent, [].into()))?;
    if !call.name().contains("events") && call.arguments.len() > 3 {
        let list = call.out.ty(Kind::Pointer(StorageClass::Generic, event))?;
        let none = call.out.constant(ConstantNull, list, &[])?;
        call.arguments.splice(3..3, [call.out.word(0)?, none, none]);
    }
    // These point at the events to wait for, and at the event to return.
    for number in [4, 5] {
        call.arguments[number] = call.out.point_at(call.argument(number)?, event)?;
    }
    // This fails if there are too few arguments for the slice below.
    call.argument(9)?;
    let mut operands = ids(&call.arguments[..10]);
    if call.name().ends_with("varargs") {
        let size = call.out.size_type()?;
        let first = call.out.point_at(call.argument(11)?, size)?;
        for at in 0..call.require_constant(10)?.min(u16::MAX.into()) {
            let index = call.out.word(at)?;
            operands.push(call.out.chain(PtrAccessChain, size, first, &[index.id])?.id);
        }
    }
    call.instruction(EnqueueKernel, &operands)
}

fn in_group(call: &mut Call) -> Lowered {
    let found = split_scope(&call.name()[2..])
        .and_then(|(scope, name)| Some((scope, look_up(&IN_GROUPS, name)?)));
    let (scope, opcode) = found.ok_or_else(|| call.unsupported())?;
    let scope = call.out.word(scope as u32)?;
    call.emit_with_arguments(opcode, &[scope.id])
}

/// Lowers `ndrange_1D` and the like. After the pointer to the result come the global size, or that
/// and the local size, or an offset and both. `OpBuildNDRange` has the offset last.
fn range(call: &mut Call) -> Lowered {
    let axes = u64::from(call.name().as_bytes()["ndrange_".len()] - b'0');
    let size = call.out.size_type()?;
    let ty = if axes == 1 { size } else { call.out.ty(Kind::Array(size, axes))? };
    let mut read = |value: Typed| match axes {
        1 => Ok(value.id),
        _ => call.out.point_at(value, ty).and_then(|it| Ok(call.out.op(Load, ty, &[it.id])?.id)),
    };
    let mut sizes: Vec<_> =
        call.arguments.iter().skip(1).map(|&it| read(it)).collect::<Result<_>>()?;
    if sizes.len() == 3 {
        sizes.rotate_left(1);
    } else {
        let zero = if axes == 1 {
            call.out.number(ty, 0)
        } else {
            call.out.constant(ConstantNull, ty, &[])
        };
        sizes.resize(3, zero?.id);
    }
    call.emit_to_sret(BuildNDRange, &sizes)
}
