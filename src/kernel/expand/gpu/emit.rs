//! Shorthands for the ops that all of the `gpu` expansions emit.
//!
//! Some emit constants and arithmetic on i32, which is the type of a lane's number. The others emit
//! the device's own subgroup instructions. Nothing here checks that the target has an instruction;
//! the caller must do that.

use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Attribute, AttributeExt, NewOp, Value, ops};

/// Emits an i32 constant.
pub fn word<'c>(rewriter: &mut Rewriter<'_, 'c>, number: u32) -> Value<'c> {
    rewriter.constant(rewriter.word, (number as i32).into())
}

/// Emits an `arith` op whose right operand is a constant.
pub fn with_number<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    name: &'c str,
    left: Value<'c>,
    right: u32,
) -> Value<'c> {
    let right = rewriter.constant(left.ty(), right.into());
    rewriter.binary(name, left, right)
}

/// Returns the bounds and the step of a loop from zero up to `end`.
pub fn up_to<'c>(rewriter: &mut Rewriter<'_, 'c>, end: Value<'c>) -> [Value<'c>; 3] {
    [word(rewriter, 0), end, word(rewriter, 1)]
}

/// Returns a case of one of the `gpu` dialect's enums, as in `#gpu<dim x>`.
pub fn enum_case<'c>(rewriter: &Rewriter<'_, 'c>, family: &str, case: &str) -> Attribute<'c> {
    rewriter.context.dialect_case("gpu", family, case).expect("the dialect has the case")
}

/// Emits the `spirv` shuffle or rotation `name`, which returns another lane's value of the word
/// `own`. `which` is the lane, mask or distance that the instruction takes.
pub fn exchange<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    name: &'c str,
    own: Value<'c>,
    which: Value<'c>,
) -> Value<'c> {
    let scope = [("execution_scope", rewriter.context.enum_case("scope", "Subgroup"))];
    rewriter
        .insert(NewOp::new(name, &[own, which]).attributes(&scope).result(rewriter.word))
        .result()
}

/// Emits the core form of `gpu.subgroup_reduce`, which is one instruction.
pub fn device_reduce<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    kind: &str,
    value: Value<'c>,
    cluster: Option<u32>,
) -> Value<'c> {
    let mut attributes = vec![("op", enum_case(rewriter, "all_reduce_op", kind))];
    attributes.extend(
        cluster.map(|size| ("cluster_size", Attribute::integer(rewriter.word, size.into()))),
    );
    let operands = [value];
    rewriter
        .insert(
            NewOp::new(ops::gpu::SUBGROUP_REDUCE, &operands)
                .attributes(&attributes)
                .result(value.ty()),
        )
        .result()
}
