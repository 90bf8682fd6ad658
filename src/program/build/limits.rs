//! Changes a kernel so that Vulkan's limits do not stop its launch.
//!
//! A launch in MLIR may have any size, even one that is known only as the program runs. Vulkan
//! limits each size, and fixes that of a workgroup when the kernel is compiled.
//!
//! - If a buffer is too large to bind, [`pass_by_address`] makes the kernel take its address.
//! - If there may be too many workgroups for one dispatch, [`offset_workgroups`] lets the launch be
//!   dispatched in parts.
//! - If a workgroup is too large, or its size is not constant, [`loop_over_threads`] makes each
//!   invocation do the work of several.
//!
//! The last two pass what Vulkan cannot express as further arguments. Along one axis, they give:
//!
//! ```text
//! kernel(%m) {             kernel(%m, %size, %first, %count) {     in workgroups of 64
//!                            for %t = thread_id to %size step 64 {
//!   %b = block_id              %b = block_id + %first
//!   %t = thread_id
//!   use(%b, %t, grid_dim)      use(%b, %t, %count)
//!                            }
//! }                        }
//! ```

use super::cursor::Cursor;
use super::host::body_of;
use super::types::shaped_of;
use crate::kernel::{CallGraph, depends_on_workgroup, layout_of};
use crate::mlir::{
    Attribute, AttributeExt, Context, NewOp, Op, Place, Type, TypeExt, TypeParts, Value, ops,
};

/// The count of workgroups along each axis that every Vulkan device allows, which is the least
/// `maxComputeWorkGroupCount`.
pub const MAX_GROUPS: i64 = 65_535;

/// The size of a workgroup whose invocations each do the work of several.
pub const LOOPED_WORKGROUP: [u32; 3] = [64, 1, 1];

/// Returns a cursor at the start of a kernel's body.
fn at_start<'s, 'c>(context: &'s Context<'c>, kernel: Op<'c>) -> Cursor<'s, 'c> {
    Cursor::before(context, body_of(kernel).first_op().expect("a block has a terminator"))
}

/// Updates a kernel's type from the first `count` arguments of its body. Any others are its
/// workgroup and private memory.
fn set_parameter_types<'c>(context: &Context<'c>, kernel: Op<'c>, count: usize) {
    let types = Vec::from_iter(body_of(kernel).arguments().take(count).map(Value::ty));
    kernel.set_attribute("function_type", Attribute::of_type(context.function_type(&types, &[])));
}

/// Passes each memref argument by device address if it is in the default memory space and has a
/// static size of more than `range` bytes. A cast gives the body the old type.
pub fn pass_by_address<'c>(context: &Context<'c>, kernel: Op<'c>, range: u64) {
    let count = kernel.signature().0.len();
    for argument in body_of(kernel).arguments().take(count) {
        let (old, uses) = (argument.ty(), argument.uses());
        if let TypeParts::MemRef { element, space: None } = old.parts()
            && static_bytes(context, old).is_some_and(|bytes| bytes > range)
        {
            argument.set_type(old.memref_like(
                element,
                Some(context.enum_case("storage_class", "PhysicalStorageBuffer")),
            ));
            let cast =
                at_start(context, kernel).op(ops::memref::MEMORY_SPACE_CAST, &[argument], old);
            uses.into_iter().for_each(|(user, number)| user.set_operand(number, cast));
        }
    }
    set_parameter_types(context, kernel, count);
}

/// Returns the bytes from the start of a memref's buffer to the end of its last element, unless
/// that depends on something dynamic.
fn static_bytes<'c>(context: &Context<'c>, ty: Type<'c>) -> Option<u64> {
    let (memref, bits) = (layout_of(context, ty)?, shaped_of(context, ty)?.element.bits());
    let strided = memref.strided?;
    let mut reaches = memref
        .sizes
        .iter()
        .zip(&strided.strides)
        .map(|(&size, &stride)| (size? - 1).checked_mul(stride?));
    let last = reaches.try_fold(strided.offset?, |sum, reach| sum.checked_add(reach?.max(0)))?;
    Some(u64::try_from(last).ok()?.checked_add(1)?.checked_mul(bits)? / 8)
}

/// Returns whether no helper function in `module` reads an id or a size, such as `gpu.block_id`.
/// The rewrites here change only a kernel's own body, so they would miss such a read.
pub fn only_kernels_read_ids(module: Op) -> bool {
    let mut ops = CallGraph::of(module).functions.into_iter().flat_map(Op::walk);
    !ops.any(|op| op.dialect() == "gpu" && op.attribute("dimension").is_some())
}

/// Returns whether a kernel's invocations share no memory and never wait for each other, so that
/// one can do the work of several. The kernel must also be a single block, which can become the
/// body of a loop.
pub fn is_independent<'c>(module: Op<'c>, kernel: Op<'c>) -> bool {
    let is_shared = |op: Op| {
        let allocates = matches!(op.name(), ops::memref::ALLOC | ops::memref::GET_GLOBAL)
            && matches!(op.result().ty().parts(), TypeParts::MemRef { space: Some(_), .. });
        allocates
            || depends_on_workgroup(op)
            || op.name() == ops::gpu::BARRIER
            || op.dialect() == "spirv"
    };
    only_kernels_read_ids(module)
        && kernel.blocks().count() == 1
        && body_of(kernel).arguments().count() == kernel.signature().0.len()
        && !module.walk().chain(kernel.walk()).any(is_shared)
}

/// Appends three parameters of the type `index`, one for each axis, and returns them.
fn add_parameters<'c>(context: &Context<'c>, kernel: Op<'c>) -> [Value<'c>; 3] {
    let (count, index) =
        (kernel.signature().0.len(), context.parse_type("index").expect("MLIR has the type"));
    let new = [0, 1, 2]
        .map(|axis| body_of(kernel).insert_argument(count + axis, index, kernel.location()));
    set_parameter_types(context, kernel, count + 3);
    if let Some(mut all) = kernel.attribute("arg_attrs").map(AttributeExt::elements) {
        all.resize(count + 3, context.dictionary(&[]));
        kernel.set_attribute("arg_attrs", context.array(&all));
    }
    new
}

/// Returns each op of this name in a kernel, with the number of its axis.
fn id_ops<'c>(context: &Context<'c>, kernel: Op<'c>, name: &str) -> Vec<(Op<'c>, usize)> {
    let axis = |op| "xyz".find(context.syntax_of(op, "dimension").keyword());
    kernel.walk().filter(|op| op.name() == name).filter_map(|op| Some((op, axis(op)?))).collect()
}

/// Inserts an op that asks for an id or a size along the same axis as `like` does.
fn id_like<'c>(cursor: Cursor<'_, 'c>, name: &'c str, like: Op<'c>) -> Value<'c> {
    let axis = Vec::from_iter(like.attribute("dimension").map(|it| ("dimension", it)));
    cursor.insert(NewOp::new(name, &[]).attributes(&axis).result(like.result().ty())).result()
}

/// Inserts `a * b + c`. These are ids, so it is marked as not overflowing.
fn multiply_add<'c>(cursor: Cursor<'_, 'c>, a: Value<'c>, b: Value<'c>, c: Value<'c>) -> Value<'c> {
    let flags = Vec::from_iter(
        cursor.context.dialect_case("arith", "overflow", "nsw").map(|it| ("overflowFlags", it)),
    );
    let exact = |name, operands: [_; 2]| {
        cursor.insert(NewOp::new(name, &operands).attributes(&flags).result(a.ty())).result()
    };
    exact(ops::arith::ADDI, [exact(ops::arith::MULI, [a, b]), c])
}

fn replace<'c>(context: &Context<'c>, op: Op<'c>, value: Value<'c>) {
    op.result().replace_with(value);
    context.builder.erase(op);
}

/// Rewrites each `gpu.global_id` in terms of the ids and sizes that the other rewrites replace.
fn expand_global_ids<'c>(context: &Context<'c>, kernel: Op<'c>) {
    for (op, _) in id_ops(context, kernel, ops::gpu::GLOBAL_ID) {
        let cursor = Cursor::before(context, op);
        let [group, size, local] = [ops::gpu::BLOCK_ID, ops::gpu::BLOCK_DIM, ops::gpu::THREAD_ID]
            .map(|name| id_like(cursor, name, op));
        replace(context, op, multiply_add(cursor, group, size, local));
    }
}

/// Makes a kernel take the size of the workgroup that its launch asks for, and loop over that:
///
/// ```text
/// for i = thread_id x to size.x * size.y * size.z step 64 { body, with thread ids from i }
/// ```
pub fn loop_over_threads<'c>(context: &Context<'c>, kernel: Op<'c>) {
    expand_global_ids(context, kernel);
    let (sizes, threads) =
        (add_parameters(context, kernel), id_ops(context, kernel, ops::gpu::THREAD_ID));
    id_ops(context, kernel, ops::gpu::BLOCK_DIM)
        .into_iter()
        .for_each(|(op, axis)| replace(context, op, sizes[axis]));
    let (mut ops, start, index) =
        (Vec::from_iter(body_of(kernel).ops()), at_start(context, kernel), sizes[0].ty());
    // The terminator stays outside the loop.
    ops.pop();
    let first = start.parse("%t = gpu.thread_id x", &[]).expect("it is valid").result();
    let count = sizes
        .into_iter()
        .reduce(|a, b| start.op(ops::arith::MULI, &[a, b], index))
        .expect("there are three");
    let (bounds, body) = (
        [first, count, start.index(LOOPED_WORKGROUP[0].into())],
        [context.builder.block(&[index], kernel.location())],
    );
    start.insert(NewOp::new(ops::scf::FOR, &bounds).regions(&body));
    let end = context.builder.insert(
        NewOp::new(ops::scf::YIELD, &[]),
        kernel.location(),
        Place::EndOf(body[0]),
    );
    let (inside, mut rest) =
        (Cursor::before(context, end), body[0].arguments().next().expect("it has a counter"));
    let own = sizes.map(|size| {
        let id = inside.op(ops::arith::REMUI, &[rest, size], index);
        rest = inside.op(ops::arith::DIVUI, &[rest, size], index);
        id
    });
    ops.into_iter().for_each(|op| op.move_to(Place::Before(end)));
    threads.into_iter().for_each(|(op, axis)| replace(context, op, own[axis]));
}

/// Makes a kernel take the id of its dispatch's first workgroup, which it adds to its own, and then
/// the whole launch's counts, which replace `gpu.grid_dim`.
pub fn offset_workgroups<'c>(context: &Context<'c>, kernel: Op<'c>) {
    expand_global_ids(context, kernel);
    let (firsts, counts) = (add_parameters(context, kernel), add_parameters(context, kernel));
    id_ops(context, kernel, ops::gpu::GRID_DIM)
        .into_iter()
        .for_each(|(op, axis)| replace(context, op, counts[axis]));
    for (op, axis) in id_ops(context, kernel, ops::gpu::BLOCK_ID) {
        let cursor = Cursor::before(context, op);
        replace(
            context,
            op,
            multiply_add(
                cursor,
                id_like(cursor, ops::gpu::BLOCK_ID, op),
                cursor.index(1),
                firsts[axis],
            ),
        );
    }
    kernel.remove_attribute("known_grid_size");
}
