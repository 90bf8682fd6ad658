//! Runs each op of host code that the runtime does not interpret as a kernel of one invocation.
//!
//! So host code may use every op that kernels can, and the meaning of each is implemented once. It
//! costs a round trip to the device, which is why the common ops on numbers are interpreted.
//!
//! ```text
//! %v = vector.broadcast %x        %m = memref.alloc()
//!                                 gpu.launch { memref.store (vector.broadcast %x), %m[] }
//!                                 %v = memref.load %m[]
//! ```

use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::host::{Result, functions};
use super::opcode::is_interpreted;
use super::types::element_of;
use super::wide_index::results_in_64_bits;
use crate::mlir::{Context, NewOp, Op, Place, Printed, Type, TypeExt, TypeLike, Value, ops};

/// Marks each op that has been moved, and the stores of its results. A kernel with this mark is
/// compiled with checks, because host code is always checked.
pub const OFFLOADED: &str = "spirvane.offloaded";

/// Puts each outermost op of host code that is not interpreted in a `gpu.launch` of its own.
pub fn offload<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    let ops = functions(root).into_iter().flat_map(|function| {
        function.walk_into(move |op| op == function || is_interpreted(context, op)).skip(1)
    });
    let ops = Vec::from_iter(ops.filter(|&op| !is_interpreted(context, op)));
    ops.into_iter().map(|op| move_to_device(context, op)).fold(Ok(()), Result::and)
}

/// Moves one op into a new launch. Its results come back through buffers of one element.
fn move_to_device<'c>(context: &Context<'c>, op: Op<'c>) -> Result {
    let is_passable = |ty: Type| element_of(ty).is_some() || ty.is_mem_ref();
    let unpassable = op
        .results()
        .map(Value::ty)
        .find(|&ty| element_of(ty).is_none())
        .or(op.value_types().find(|&ty| !is_passable(ty)));
    // A terminator cannot leave its block, and most ops of `gpu` would mean something else there.
    if unpassable.is_some()
        || op.next().is_none()
        || op.dialect() == "gpu" && op.name() != ops::gpu::PRINTF
    {
        let ty = unpassable.map_or(String::new(), |ty| format!(", on {}", ty.text()));
        return Err(op.fail(unsupported!(
            "cannot run '{}' in host code{ty}; lower it to the ops that programs take first",
            op.name()
        )));
    }
    let host = Cursor::before(context, op);
    let cells = Vec::from_iter(
        op.results().map(|it| host.allocate(ops::memref::ALLOC, flattened(context, it.ty()))),
    );
    let (launch, device) = host.launch()?;
    for (result, &cell) in op.results().zip(&cells) {
        result.replace_with(reshape(
            host,
            host.op(ops::memref::LOAD, &[cell], flattened(context, result.ty())),
            result.ty(),
        ));
    }
    // Each value that the op uses from outside becomes a kernel argument, so a vector is flattened
    // before the launch and gets its shape back inside.
    let own = FxHashSet::from_iter(op.walk());
    for user in op.walk() {
        let is_outside = |it: &Value<'c>| {
            !it.defining_op()
                .or_else(|| it.argument_of()?.parent())
                .is_some_and(|it| own.contains(&it))
        };
        for (number, operand) in
            Vec::from_iter(user.operands().enumerate().filter(|it| is_outside(&it.1)))
        {
            let passed =
                reshape(Cursor { next: launch, ..host }, operand, flattened(context, operand.ty()));
            user.set_operand(number, reshape(device, passed, operand.ty()));
        }
    }
    op.move_to(Place::Before(device.next));
    op.set_attribute(OFFLOADED, context.unit());
    let flatten = |value: Value<'c>| reshape(device, value, flattened(context, value.ty()));
    for (result, cell) in results_in_64_bits(device, op, flatten)?.into_iter().zip(cells) {
        let store = device.insert(NewOp::new(ops::memref::STORE, &[result, cell]));
        store.set_attribute(OFFLOADED, context.unit());
    }
    Ok(())
}

/// Returns the one-dimensional form of a vector type, which is all that a buffer can hold. Any
/// other type stays as it is.
fn flattened<'c>(context: &Context<'c>, ty: Type<'c>) -> Type<'c> {
    let lanes = ty.lanes().filter(|(_, sizes)| ty.is_vector() && sizes.len() > 1);
    let flat = lanes.and_then(|(lane, sizes)| {
        context.parse_type(&format!("vector<{}x{}>", sizes.iter().product::<i64>(), lane.text()))
    });
    flat.unwrap_or(ty)
}

/// Casts a vector to another shape, unless it has that already.
fn reshape<'c>(cursor: Cursor<'_, 'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    if value.ty() == ty { value } else { cursor.op(ops::vector::SHAPE_CAST, &[value], ty) }
}
