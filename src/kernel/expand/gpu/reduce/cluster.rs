use crate::kernel::expand::rewriter::Rewriter;

/// `size` lanes, each `stride` after the last. Both are powers of two.
#[derive(Clone, Copy)]
pub struct Cluster {
    /// None for the whole subgroup.
    pub size: Option<u32>,
    pub stride: u32,
}

impl Cluster {
    pub fn of(rewriter: &Rewriter) -> Self {
        let number = |name| rewriter.source.integer(name).map(|number| number as u32);
        Self { size: number("cluster_size"), stride: number("cluster_stride").unwrap_or(1) }
    }

    pub fn span(self) -> Option<u32> {
        self.size.map(|size| size.saturating_mul(self.stride))
    }
}
