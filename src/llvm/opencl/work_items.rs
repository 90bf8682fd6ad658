//! The functions that tell an invocation where it is, such as `get_global_id`.
//!
//! SPIR-V has a built-in variable for each. A call loads that variable, and takes one lane of it if
//! the function has a dimension. SYCL names the variables directly, as globals or as functions.

use khronos::{BuiltIn, Decoration, LinkageType, StorageClass};
use rustc_hash::FxHashMap;

use super::call::{Call, Lowered, NameMatch};
use super::signature::ANY;
use super::tables::look_up;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, string_words};

/// How SYCL's name for a built-in variable starts.
const PREFIX: &str = "__spirv_BuiltIn";

/// The built-in variable that each function reads.
pub const FUNCTIONS: [(&str, BuiltIn); 22] = [
    ("get_work_dim", BuiltIn::WorkDim),
    ("get_global_size", BuiltIn::GlobalSize),
    ("get_global_id", BuiltIn::GlobalInvocationId),
    ("get_global_offset", BuiltIn::GlobalOffset),
    ("get_local_size", BuiltIn::WorkgroupSize),
    ("get_enqueued_local_size", BuiltIn::EnqueuedWorkgroupSize),
    ("get_local_id", BuiltIn::LocalInvocationId),
    ("get_num_groups", BuiltIn::NumWorkgroups),
    ("get_group_id", BuiltIn::WorkgroupId),
    ("get_global_linear_id", BuiltIn::GlobalLinearId),
    ("get_local_linear_id", BuiltIn::LocalInvocationIndex),
    ("get_sub_group_size", BuiltIn::SubgroupSize),
    ("get_max_sub_group_size", BuiltIn::SubgroupMaxSize),
    ("get_num_sub_groups", BuiltIn::NumSubgroups),
    ("get_enqueued_num_sub_groups", BuiltIn::NumEnqueuedSubgroups),
    ("get_sub_group_id", BuiltIn::SubgroupId),
    ("get_sub_group_local_id", BuiltIn::SubgroupLocalInvocationId),
    ("get_sub_group_eq_mask", BuiltIn::SubgroupEqMask),
    ("get_sub_group_ge_mask", BuiltIn::SubgroupGeMask),
    ("get_sub_group_gt_mask", BuiltIn::SubgroupGtMask),
    ("get_sub_group_le_mask", BuiltIn::SubgroupLeMask),
    ("get_sub_group_lt_mask", BuiltIn::SubgroupLtMask),
];

/// Returns the built-in variable for a name such as `__spirv_BuiltInWorkDim`.
pub fn input_named(name: &[u8]) -> Option<BuiltIn> {
    let input = str::from_utf8(name.strip_prefix(PREFIX.as_bytes())?)
        .ok()?
        .trim_end_matches("KHR")
        .parse()
        .ok()?;
    FUNCTIONS.iter().any(|entry| entry.1 == input).then_some(input)
}

fn input_of(function: &str) -> Option<BuiltIn> {
    look_up(&FUNCTIONS, function).or_else(|| input_named(function.as_bytes()))
}

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    let signature = match input_of(name)? {
        _ if name.starts_with(PREFIX) => ANY,
        input if has_dimensions(input) => "j",
        _ => "",
    };
    Some((signature, read))
}

/// Whether the variable has a lane for each of the three dimensions.
fn has_dimensions(input: BuiltIn) -> bool {
    use BuiltIn::*;
    is_count(input)
        || matches!(input, GlobalInvocationId | GlobalOffset | LocalInvocationId | WorkgroupId)
}

/// Whether the variable counts invocations or groups, rather than numbering one.
fn is_count(input: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(input, GlobalSize | WorkgroupSize | EnqueuedWorkgroupSize | NumWorkgroups)
}

/// Returns the variable for an input, which holds a `content`. It is declared at its first use.
pub fn variable(
    out: &mut TypedBuilder,
    variables: &mut FxHashMap<BuiltIn, Typed>,
    input: BuiltIn,
    content: Id,
) -> Result<Typed> {
    let ty = out.ty(Kind::Pointer(StorageClass::Input, content))?;
    if let Some(&known) = variables.get(&input) {
        return (known.ty == ty)
            .then_some(known)
            .ok_or_else(|| invalid!("{input:?} is used as two types"));
    }
    let (id, name) =
        (out.global(StorageClass::Input, content, None)?.id, format!("{PREFIX}{input:?}"));
    out.module.name(id, name.as_bytes());
    let linkage = [string_words(name.as_bytes())?, vec![LinkageType::Import as u32]].concat();
    out.decorate(id, Decoration::LinkageAttributes, &linkage)?;
    out.decorate(id, Decoration::Constant, &[])?;
    out.decorate(id, Decoration::BuiltIn, &[input as u32])?;
    Ok(*variables.entry(input).or_insert(Typed { id, ty }))
}

/// Lowers a call that reads a built-in variable.
fn read(call: &mut Call) -> Lowered {
    let input = input_of(call.name()).ok_or_else(|| call.unsupported())?;
    let (dimension, is_opencl_c) =
        (call.arguments.first().copied(), !call.name().starts_with(PREFIX));
    let out = &mut *call.out;
    let ty = if dimension.is_some() { out.ty(Kind::Vector(call.result, 3))? } else { call.result };
    let variable = variable(out, call.variables, input, ty)?;
    let whole = out.op(Opcode::Load, ty, &[variable.id])?;
    let Some(dimension) = dimension else { return Ok(Some(whole)) };
    let (lane, exists) = match out.known(dimension) {
        Some(known) => {
            let bool = out.ty(Kind::Bool)?;
            (
                out.extract(whole, &[if known < 3 { known as u32 } else { 0 }])?,
                out.number(bool, (known < 3).into())?,
            )
        }
        None => {
            let (exists, zero) =
                (out.test_number(Opcode::ULessThan, dimension, 3)?, out.number(dimension.ty, 0)?);
            let index = out.select(exists, dimension, zero)?;
            (out.op(Opcode::VectorExtractDynamic, call.result, &[whole.id, index.id])?, exists)
        }
    };
    // In OpenCL C, a dimension past the last has a size of 1, and an id or offset of 0.
    let beyond = out.number(call.result, is_count(input).into())?;
    if is_opencl_c { out.select(exists, lane, beyond).map(Some) } else { Ok(Some(lane)) }
}
