//! Questions about ops, functions, blocks and memrefs that need no state.
//!
//! Every step of the kernel compiler asks them, so they depend on none of the steps.

use rustc_hash::FxHashSet;

use crate::mlir::{Block, Context, MemRef, Op, Type, TypeExt, TypeLike, Value, ops};
use crate::spirv::Scalar;

/// Returns whether `ty` is a memref, ranked or not.
pub fn is_memref(ty: Type) -> bool {
    ty.is_mem_ref() || ty.is_unranked_mem_ref()
}

/// Returns whether `function` is a `gpu.func` that is marked as a kernel, and so can be launched.
pub fn is_kernel(function: Op) -> bool {
    function.name() == ops::gpu::FUNC
        && (function.attribute("gpu.kernel").or(function.attribute("kernel"))).is_some()
}

/// Returns the blocks of `op`, each after those that dominate it.
pub fn dominance_order(op: Op) -> Vec<Block> {
    let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
    for start in op.blocks() {
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                order.push(block);
                pending.extend(block.terminator().into_iter().flat_map(Op::successors));
            }
        }
    }
    order
}

/// Returns the sizes and strides of a ranked memref type, whatever its element is. An element that
/// `MemRef::read` does not know is read as `i32`, so callers must not rely on the element.
pub fn layout_of<'c>(context: &Context<'c>, ty: Type<'c>) -> Option<MemRef> {
    MemRef::read(context, ty).or_else(|| {
        let word = context.mlir_type(&Scalar::I32.into());
        MemRef::read(context, ty.is_mem_ref().then(|| ty.memref_like(word, None))?)
    })
}

/// Returns the memref that `memref` is a view of, if an op derives it from just one.
pub fn viewed(memref: Value) -> Option<Value> {
    let op = memref.defining_op()?;
    match op.name() {
        ops::memref::DISTINCT_OBJECTS => {
            op.results().zip(op.operands()).find(|pair| pair.0 == memref).map(|pair| pair.1)
        }
        ops::memref::CAST
        | ops::memref::MEMORY_SPACE_CAST
        | ops::memref::ASSUME_ALIGNMENT
        | ops::memref::SUBVIEW
        | ops::memref::REINTERPRET_CAST
        | ops::memref::TRANSPOSE
        | ops::memref::COLLAPSE_SHAPE
        | ops::memref::EXPAND_SHAPE
        | ops::memref::RESHAPE
        | ops::memref::VIEW
        | ops::memref::EXTRACT_STRIDED_METADATA
        | ops::vector::TYPE_CAST => Some(op.operand(0)),
        _ => None,
    }
}

/// Whether the op of this name is an atomic of the `spirv` dialect. Its first operand is a pointer.
pub fn is_spirv_atomic(name: &str) -> bool {
    use ops::spirv::*;
    matches!(
        name,
        ATOMIC_AND
            | ATOMIC_COMPARE_EXCHANGE
            | ATOMIC_COMPARE_EXCHANGE_WEAK
            | ATOMIC_EXCHANGE
            | ATOMIC_I_ADD
            | ATOMIC_I_DECREMENT
            | ATOMIC_I_INCREMENT
            | ATOMIC_I_SUB
            | ATOMIC_OR
            | ATOMIC_S_MAX
            | ATOMIC_S_MIN
            | ATOMIC_U_MAX
            | ATOMIC_U_MIN
            | ATOMIC_XOR
            | EXT_ATOMIC_F_ADD
    )
}

/// Whether `op` writes through its first operand. Once `memory` has run, the lowered stores and the
/// user's own are both ops of the `spirv` dialect.
pub fn may_write(op: Op) -> bool {
    use ops::spirv::{COPY_MEMORY, KHR_COOPERATIVE_MATRIX_STORE, STORE};
    matches!(op.name(), STORE | COPY_MEMORY | KHR_COOPERATIVE_MATRIX_STORE)
        || is_spirv_atomic(op.name())
}

/// Whether `op` is one of the `gpu` dialect's ops on a `!gpu.mma_matrix`.
pub fn is_matrix_op(op: Op) -> bool {
    use ops::gpu::*;
    matches!(
        op.name(),
        SUBGROUP_MMA_COMPUTE
            | SUBGROUP_MMA_CONSTANT_MATRIX
            | SUBGROUP_MMA_ELEMENTWISE
            | SUBGROUP_MMA_EXTRACT_THREAD_LOCAL
            | SUBGROUP_MMA_INSERT_THREAD_LOCAL
            | SUBGROUP_MMA_LOAD_MATRIX
            | SUBGROUP_MMA_STORE_MATRIX
    )
}
