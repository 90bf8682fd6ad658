//! What has been decided about a kernel's subgroups, and how to emit an op accordingly.
//!
//! The [`planner`](super::planner) makes a [`Plan`], and each expansion emits its code through
//! [`Plan::emit`]. A device's subgroup size is known only to its driver, so a kernel may carry both
//! forms of an op. The condition is a constant to the driver, which drops one arm:
//!
//! ```text
//! scf.if gpu.subgroup_size >= 32 { the device's instruction } else { the emulation }
//! ```

use rustc_hash::FxHashSet;

use super::group::{Group, Workgroup};
use super::uniformity::Uniformity;
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{Op, Type};
use crate::predicate::IntPredicate;

/// Which subgroups a kernel uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Subgroups {
    Device,
    Emulated,
    /// The device's if those have enough lanes, and otherwise emulated ones.
    Either,
}

/// How one kernel's subgroup ops are to be expanded.
pub struct Plan<'c> {
    /// The kernel's function.
    pub root: Op<'c>,
    pub subgroups: Subgroups,
    /// The size of an emulated subgroup, and the least size of one of the device's.
    pub lanes: u32,
    /// The workgroup, unless its size is unknown, as it is outside a kernel.
    pub workgroup: Option<Workgroup<'c>>,
    pub uniformity: Uniformity<'c>,
    pub converged: Converged<'c>,
}

/// The ops whose subgroups were fixed when [`converge`](super::converge) rewrote their kernel.
#[derive(Default)]
pub struct Converged<'c> {
    /// Whether each divergent branch, loop or call is also kept in its original form, for a device
    /// that has enough lanes.
    pub keeps_originals: bool,
    /// The ops of those originals, and the `gpu.subgroup_size` ops that choose between the forms.
    pub on_device: FxHashSet<Op<'c>>,
    /// The ops of the rewritten copies that stand beside those originals.
    pub emulated: FxHashSet<Op<'c>>,
}

impl<'c> Plan<'c> {
    /// Returns which subgroups `op` is to use.
    fn subgroups_at(&self, op: Op<'c>) -> Subgroups {
        match self.subgroups {
            _ if self.converged.on_device.contains(&op) => Subgroups::Device,
            _ if self.converged.emulated.contains(&op) => Subgroups::Emulated,
            subgroups => subgroups,
        }
    }

    pub fn is_on_device(&self, op: Op<'c>) -> bool {
        self.subgroups_at(op) == Subgroups::Device
    }

    /// Returns a lower bound on the invocations in a subgroup. It is less than `lanes` if the
    /// workgroup's last subgroup is only partly filled.
    pub fn fewest_lanes(&self) -> u32 {
        let rest = self.workgroup.as_ref().map_or(0, |it| it.invocations % self.lanes);
        if rest == 0 { self.lanes } else { rest }
    }

    /// Calls `body` for each kind of subgroup that the source op may run in, under a branch if
    /// there are two. `body` returns values of `types`, and so does this.
    pub fn emit<'s>(
        &self,
        rewriter: &mut Rewriter<'s, 'c>,
        types: &[Type<'c>],
        mut body: impl FnMut(&mut Rewriter<'s, 'c>, Group<'_, 'c>) -> Values<'c>,
    ) -> Values<'c> {
        let device = Group::Device(self.workgroup.as_ref());
        let emulated = self.workgroup.as_ref().map_or(device, |it| Group::Emulated(it, self.lanes));
        match self.subgroups_at(rewriter.source) {
            Subgroups::Device => body(rewriter, device),
            Subgroups::Emulated => body(rewriter, emulated),
            Subgroups::Either => {
                let (size, needed) = (device.size(rewriter), emulated.size(rewriter));
                let is_wide = rewriter.compare(IntPredicate::Uge, size, needed);
                rewriter.branch(is_wide, types, |rewriter, is_wide| {
                    body(rewriter, if is_wide { device } else { emulated })
                })
            }
        }
    }

    /// Declares the workgroup's scratch variable, if it was used. Call it once all ops are
    /// expanded.
    pub fn declare_scratch(&self, rewriter: &mut Rewriter<'_, 'c>) {
        if let Some(workgroup) = self.workgroup.as_ref().filter(|it| it.uses_scratch.get()) {
            rewriter.begin(self.root);
            workgroup.declare_scratch(rewriter);
        }
    }
}
