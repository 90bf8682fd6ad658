//! The functions that the invocations of a work-group or a sub-group call together: votes,
//! broadcasts, shuffles, reductions, scans and asynchronous copies.
//!
//! Their names are made of parts, each of which gives one operand or picks the opcode:
//!
//! ```text
//! sub_group_scan_inclusive_max(uint x)    OpGroupUMax Subgroup InclusiveScan %x
//! ```

use khronos::{GroupOperation, Scope};

use super::call::{Call, Lowered, NameMatch};
use super::tables::look_up;
use crate::spirv::module::{Kind, ids};
use crate::spirv::words::Opcode::{self, *};

/// The functions that are one instruction, by the name after the scope. The flag says that the
/// first argument is a predicate, which SPIR-V takes as a bool.
pub const SIMPLE: [(&str, (Opcode, bool)); 19] = [
    ("all", (GroupAll, true)),
    ("any", (GroupAny, true)),
    ("elect", (GroupNonUniformElect, false)),
    ("non_uniform_all", (GroupNonUniformAll, true)),
    ("non_uniform_any", (GroupNonUniformAny, true)),
    ("non_uniform_all_equal", (GroupNonUniformAllEqual, false)),
    ("non_uniform_broadcast", (GroupNonUniformBroadcast, false)),
    ("broadcast_first", (GroupNonUniformBroadcastFirst, false)),
    ("ballot", (GroupNonUniformBallot, true)),
    ("inverse_ballot", (GroupNonUniformInverseBallot, false)),
    ("ballot_bit_extract", (GroupNonUniformBallotBitExtract, false)),
    ("ballot_find_lsb", (GroupNonUniformBallotFindLSB, false)),
    ("ballot_find_msb", (GroupNonUniformBallotFindMSB, false)),
    ("shuffle", (GroupNonUniformShuffle, false)),
    ("shuffle_xor", (GroupNonUniformShuffleXor, false)),
    ("shuffle_up", (GroupNonUniformShuffleUp, false)),
    ("shuffle_down", (GroupNonUniformShuffleDown, false)),
    ("rotate", (GroupNonUniformRotateKHR, false)),
    ("clustered_rotate", (GroupNonUniformRotateKHR, false)),
];

/// The part of a name that says which invocations' values each result combines.
pub const EXTENTS: [(&str, GroupOperation); 7] = [
    ("reduce_", GroupOperation::Reduce),
    ("scan_inclusive_", GroupOperation::InclusiveScan),
    ("scan_exclusive_", GroupOperation::ExclusiveScan),
    ("clustered_reduce_", GroupOperation::ClusteredReduce),
    ("ballot_bit_count", GroupOperation::Reduce),
    ("ballot_inclusive_scan", GroupOperation::InclusiveScan),
    ("ballot_exclusive_scan", GroupOperation::ExclusiveScan),
];

/// The opcodes for floats, signed and unsigned integers, by the operation that a name ends in. The
/// empty entry is for `ballot_bit_count` and the ballot scans, whose names end with their extent.
pub const UNIFORM: [(&str, [Opcode; 3]); 11] = [
    ("add", [GroupFAdd, GroupIAdd, GroupIAdd]),
    ("min", [GroupFMin, GroupSMin, GroupUMin]),
    ("max", [GroupFMax, GroupSMax, GroupUMax]),
    ("mul", [GroupFMulKHR, GroupIMulKHR, GroupIMulKHR]),
    ("and", [GroupBitwiseAndKHR; 3]),
    ("or", [GroupBitwiseOrKHR; 3]),
    ("xor", [GroupBitwiseXorKHR; 3]),
    ("logical_and", [GroupLogicalAndKHR; 3]),
    ("logical_or", [GroupLogicalOrKHR; 3]),
    ("logical_xor", [GroupLogicalXorKHR; 3]),
    ("", [GroupNonUniformBallotBitCount; 3]),
];

/// The same as [`UNIFORM`], for functions that only some of the invocations need to reach.
pub const NON_UNIFORM: [(&str, [Opcode; 3]); 10] = [
    ("add", [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd]),
    ("mul", [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul]),
    ("min", [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin]),
    ("max", [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax]),
    ("and", [GroupNonUniformBitwiseAnd; 3]),
    ("or", [GroupNonUniformBitwiseOr; 3]),
    ("xor", [GroupNonUniformBitwiseXor; 3]),
    ("logical_and", [GroupNonUniformLogicalAnd; 3]),
    ("logical_or", [GroupNonUniformLogicalOr; 3]),
    ("logical_xor", [GroupNonUniformLogicalXor; 3]),
];

/// Returns the scope that a name starts with, and the rest of the name.
pub fn split_scope(name: &str) -> Option<(Scope, &str)> {
    let scopes = [("work_group_", Scope::Workgroup), ("sub_group_", Scope::Subgroup)];
    scopes.into_iter().find_map(|(start, scope)| Some((scope, name.strip_prefix(start)?)))
}

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    let signature = match name {
        "async_work_group_copy" => return Some(("ppjo", copy)),
        "async_work_group_strided_copy" => return Some(("ppjjo", copy)),
        "wait_group_events" => return Some(("jp", wait)),
        _ => match split_scope(name)?.1 {
            "elect" => "",
            "broadcast" => "nj njj njjj",
            "clustered_rotate" => "njj",
            name if look_up(&SIMPLE, name).is_some() => "n nj",
            name => reduction(name).map(|_| "n nj")?,
        },
    };
    Some((signature, collective))
}

/// Parses the name of a reduction or a scan into its extent, its operation and its opcodes.
fn reduction(name: &str) -> Option<(GroupOperation, &str, [Opcode; 3])> {
    let bare = name.strip_prefix("non_uniform_").unwrap_or(name);
    let (extent, combiner) =
        EXTENTS.iter().find_map(|&(start, extent)| Some((extent, bare.strip_prefix(start)?)))?;
    let is_clustered = extent == GroupOperation::ClusteredReduce;
    let table = if bare != name || is_clustered { &NON_UNIFORM[..] } else { &UNIFORM };
    Some((extent, combiner, look_up(table, combiner)?))
}

/// Lowers any function whose name starts with a scope.
fn collective(call: &mut Call) -> Lowered {
    let (scope, name) = split_scope(call.name()).ok_or_else(|| call.unsupported())?;
    let scope = call.out.word(scope as u32)?.id;
    // The operand `ClusterSize` must be a constant (SPIR-V, OpGroupNonUniformIAdd and the like).
    if name.starts_with("clustered_") {
        call.require_constant(call.arguments.len() - 1)?;
    }
    if let Some((opcode, takes_predicate)) = look_up(&SIMPLE, name) {
        if takes_predicate {
            call.convert_to_bool(0)?;
        }
        return call.emit_with_arguments(opcode, &[scope]);
    }
    if name == "broadcast" {
        let (value, mut place) = (call.argument(0)?, call.argument(1)?);
        if let count @ 2.. = call.arguments.len() as u32 - 1 {
            let ty = call.out.ty(Kind::Vector(place.ty, count))?;
            place = call.out.op(CompositeConstruct, ty, &ids(&call.arguments[1..]))?;
        }
        return call.instruction(GroupBroadcast, &[scope, value.id, place.id]);
    }
    let (extent, combiner, opcodes) = reduction(name).ok_or_else(|| call.unsupported())?;
    let opcode = call.by_type(0, opcodes)?;
    if combiner.starts_with("logical") {
        call.convert_to_bool(0)?;
    }
    call.emit_with_arguments(opcode, &[scope, extent as u32])
}

/// Lowers an asynchronous copy. `OpGroupAsyncCopy` always has a stride, so a plain copy gets 1.
fn copy(call: &mut Call) -> Lowered {
    if !call.name().contains("strided") {
        let stride = call.out.number(call.argument(2)?.ty, 1)?;
        call.arguments.insert(3, stride);
    }
    let scope = call.out.word(Scope::Workgroup as u32)?;
    call.emit_with_arguments(GroupAsyncCopy, &[scope.id])
}

/// Lowers `wait_group_events`.
fn wait(call: &mut Call) -> Lowered {
    let scope = call.out.word(Scope::Workgroup as u32)?;
    call.emit_with_arguments(GroupWaitEvents, &[scope.id])
}
