//! Finds the subgroup, workgroup and matrix ops that each kernel runs.
//!
//! All such ops of one kernel must agree on what a subgroup is, including those in its helpers. So
//! they are planned and expanded a [`Kernel`] at a time.

use rustc_hash::FxHashMap;

use crate::kernel::entry_points::declared_workgroup_size;
use crate::kernel::expand::rewriter::Rewriter;
use crate::kernel::memory::calls::CallGraph;
use crate::mlir::{Op, op_kinds, ops};

/// The ops whose expansion depends on their kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    LaneId,
    SubgroupId,
    SubgroupSize,
    NumSubgroups,
    Shuffle,
    Rotate,
    SubgroupBroadcast,
    SubgroupReduce,
    AllReduce,
    Matrix(MatrixKind),
}

op_kinds! {
    /// The ops on `!gpu.mma_matrix`.
    pub enum MatrixKind {
        Load = ops::gpu::SUBGROUP_MMA_LOAD_MATRIX,
        Store = ops::gpu::SUBGROUP_MMA_STORE_MATRIX,
        Compute = ops::gpu::SUBGROUP_MMA_COMPUTE,
        Constant = ops::gpu::SUBGROUP_MMA_CONSTANT_MATRIX,
        Elementwise = ops::gpu::SUBGROUP_MMA_ELEMENTWISE,
        Extract = ops::gpu::SUBGROUP_MMA_EXTRACT_THREAD_LOCAL,
        Insert = ops::gpu::SUBGROUP_MMA_INSERT_THREAD_LOCAL,
    }
}

impl Kind {
    pub fn of(op: Op) -> Option<Self> {
        Some(match op.name() {
            ops::gpu::LANE_ID => Self::LaneId,
            ops::gpu::SUBGROUP_ID => Self::SubgroupId,
            ops::gpu::SUBGROUP_SIZE => Self::SubgroupSize,
            ops::gpu::NUM_SUBGROUPS => Self::NumSubgroups,
            ops::gpu::SHUFFLE => Self::Shuffle,
            ops::gpu::ROTATE => Self::Rotate,
            ops::gpu::SUBGROUP_BROADCAST => Self::SubgroupBroadcast,
            ops::gpu::SUBGROUP_REDUCE => Self::SubgroupReduce,
            ops::gpu::ALL_REDUCE => Self::AllReduce,
            name => Self::Matrix(name.parse().ok()?),
        })
    }
}

/// A kernel, or another function that nothing calls.
pub struct Kernel<'c> {
    /// The kernel, and then all that it calls.
    pub functions: Vec<Op<'c>>,
    /// The ops to expand in those functions.
    pub ops: Vec<(Op<'c>, Kind)>,
}

impl<'c> Kernel<'c> {
    pub fn root(&self) -> Op<'c> {
        self.functions[0]
    }

    /// Returns the workgroup's size, if it is declared and has fewer than 2³⁰ invocations. Their
    /// count then fits in an i32, even when it is rounded up to a power of two.
    pub fn workgroup_sizes(&self, rewriter: &Rewriter<'_, 'c>) -> Option<[u32; 3]> {
        let sizes = declared_workgroup_size(rewriter.context, self.root())?;
        let invocations = sizes.into_iter().try_fold(1, u32::checked_mul)?;
        (1..1 << 30).contains(&invocations).then_some(sizes)
    }

    pub fn has_matrices(&self) -> bool {
        self.ops.iter().any(|(_, kind)| matches!(kind, Kind::Matrix(_)))
    }
}

/// Returns the kernels that have any op to expand.
pub fn kernels<'c>(graph: &CallGraph<'c>) -> Vec<Kernel<'c>> {
    let mut own_ops = FxHashMap::from_iter(graph.functions.iter().map(|&function| {
        (function, Vec::from_iter(function.walk().filter_map(|op| Some((op, Kind::of(op)?)))))
    }));
    let kernels = graph.roots().into_iter().map(|root| {
        let functions = graph.reached_from(&[root]);
        let ops = functions.iter().filter_map(|function| own_ops.remove(function));
        Kernel { ops: ops.flatten().collect(), functions }
    });
    kernels.filter(|kernel| !kernel.ops.is_empty()).collect()
}
