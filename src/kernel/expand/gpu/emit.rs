use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Attribute, AttributeExt, NewOp, Value, ops};

pub fn word<'c>(rewriter: &mut Rewriter<'_, 'c>, number: u32) -> Value<'c> {
    rewriter.constant(rewriter.word, (number as i32).into())
}

/// An `arith` op whose right operand is a constant.
pub fn with_number<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    name: &'c str,
    left: Value<'c>,
    right: u32,
) -> Value<'c> {
    let right = rewriter.constant(left.ty(), right.into());
    rewriter.binary(name, left, right)
}

/// The bounds of a loop from zero up to `end`.
pub fn up_to<'c>(rewriter: &mut Rewriter<'_, 'c>, end: Value<'c>) -> [Value<'c>; 3] {
    [word(rewriter, 0), end, word(rewriter, 1)]
}

/// A case of one of the dialect's enums, as in `#gpu<dim x>`.
pub fn enum_case<'c>(rewriter: &Rewriter<'_, 'c>, family: &str, case: &str) -> Attribute<'c> {
    rewriter.context.dialect_case("gpu", family, case).expect("the dialect has the case")
}

/// An op of the `spirv` dialect that gives another lane's `own` word. `which` tells it the lane.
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

/// The core `gpu.subgroup_reduce`.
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
