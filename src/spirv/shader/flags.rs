//! The fast-math flags, which MLIR and LLVM define alike (LLVM's LangRef, "Fast-Math Flags").
//!
//! Each front end converts an op's flags to [`Flags`], and the code in this folder uses them to
//! choose a cheaper and less exact form.

/// The flags that change the emitted code. By default none is set.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    /// `reassoc`: sums and products may be regrouped.
    pub may_regroup: bool,
    /// `contract`: a product may be fused with a sum.
    pub may_fuse: bool,
    /// `afn`: a function may be approximated.
    pub may_approximate: bool,
    /// `arcp`: a quotient may be a product with the reciprocal.
    pub may_use_reciprocal: bool,
    /// `nnan`: no operand or result is NaN.
    pub has_no_nans: bool,
    /// `nsz`: 0 and -0 are interchangeable.
    pub ignores_sign_of_zero: bool,
}

impl Flags {
    /// All of the flags.
    pub const FAST: Self = Self {
        may_regroup: true,
        may_fuse: true,
        may_approximate: true,
        may_use_reciprocal: true,
        has_no_nans: true,
        ignores_sign_of_zero: true,
    };

    /// Returns whether an arithmetic instruction must be decorated `NoContraction`.
    ///
    /// That decoration forbids both fusing and regrouping, and `contract` allows only the first.
    /// So `contract` removes the decoration only from a product and the sum that uses it.
    /// `is_fusible` tells whether this instruction is one of such a pair.
    pub(super) fn need_no_contraction(self, is_fusible: impl FnOnce() -> bool) -> bool {
        !(self.may_regroup || self.may_fuse && is_fusible())
    }
}
