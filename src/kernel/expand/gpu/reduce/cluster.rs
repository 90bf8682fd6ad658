//! The lanes that one `gpu.subgroup_reduce` combines.
//!
//! With `cluster(size = 4, stride = 2)`, lanes 0, 2, 4 and 6 are reduced together, and so are lanes
//! 1, 3, 5 and 7. With no cluster, the whole subgroup is.

use crate::kernel::expand::rewriter::Rewriter;

/// A set of `size` lanes, each `stride` after the last. Both are powers of two.
#[derive(Clone, Copy)]
pub struct Cluster {
    /// The number of lanes, or None for the whole subgroup.
    pub size: Option<u32>,
    pub stride: u32,
}

impl Cluster {
    /// Reads the cluster of the op that is being expanded.
    pub fn of(rewriter: &Rewriter) -> Self {
        let number = |name| rewriter.source.integer(name).map(|number| number as u32);
        Self { size: number("cluster_size"), stride: number("cluster_stride").unwrap_or(1) }
    }

    /// Returns how many lanes a subgroup must have to hold the cluster.
    pub fn span(self) -> Option<u32> {
        self.size.map(|size| size.saturating_mul(self.stride))
    }
}
