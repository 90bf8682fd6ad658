//! Pipes, and a device's own queues and events.

use super::built_in::{Call, Lower, Lowered, look_up};
use super::groups::split_scope;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode::{self, *};

/// Each is one instruction, with the function's arguments.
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

/// The same, after a scope.
pub const IN_GROUPS: [(&str, Opcode); 4] = [
    ("reserve_read_pipe", GroupReserveReadPipePackets),
    ("reserve_write_pipe", GroupReserveWritePipePackets),
    ("commit_read_pipe", GroupCommitReadPipe),
    ("commit_write_pipe", GroupCommitWritePipe),
];

pub fn find(name: &str) -> Option<Lower> {
    Some(match name {
        _ if look_up(&DIRECT, name).is_some() => |call| {
            call.direct(look_up(&DIRECT, call.name()).ok_or_else(|| call.unsupported())?, &[])
        },
        _ if name.strip_prefix("__").and_then(split_scope).is_some() => in_group,
        "ndrange_1D" | "ndrange_2D" | "ndrange_3D" => range,
        _ if name.starts_with("__enqueue_kernel") || name.starts_with("__get_kernel_") => {
            |call| Err(call.unsupported())
        }
        _ => return None,
    })
}

fn in_group(call: &mut Call) -> Lowered {
    let found = split_scope(&call.name()[2..])
        .and_then(|(scope, name)| Some((scope, look_up(&IN_GROUPS, name)?)));
    let (scope, opcode) = found.ok_or_else(|| call.unsupported())?;
    let scope = call.out.word(scope as u32)?;
    call.direct(opcode, &[scope.id])
}

/// After the result's place come the global size, or that and the local size, or an offset and both.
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
    call.through_pointer(BuildNDRange, &sizes)
}
