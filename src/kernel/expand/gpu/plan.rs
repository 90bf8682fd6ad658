//! Decides what a kernel's subgroups are.
//!
//! A shuffle of width 32 takes for granted that a subgroup has 32 lanes, and a device may have as
//! few as 4. Where the device's subgroups would not do, all of the kernel's subgroup ops, its ids
//! uniformity_of them, use runs of consecutive invocations that talk through workgroup memory. The device's
//! size is known only to its driver, so a kernel may carry both forms; the driver drops one.

use rustc_hash::FxHashSet;

use super::group::{Group, Workgroup};
use super::uniformity::Uniformity;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::mlir::{Op, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Subgroups {
    Device,
    Emulated,
    /// The device's if those have enough lanes.
    Either,
}

pub struct Plan<'c> {
    pub root: Op<'c>,
    pub subgroups: Subgroups,
    /// A full subgroup has at least so many lanes, and an emulated one has just so many.
    pub lanes: u32,
    /// None outside a kernel.
    pub workgroup: Option<Workgroup<'c>>,
    pub uniformity: Uniformity<'c>,
    pub converged: Converged<'c>,
}

/// What has been done to one kernel.
#[derive(Default)]
pub struct Converged<'c> {
    /// Whether each construct is also kept as it was, for a device that has enough lanes.
    pub keeps_originals: bool,
    /// The ops of those originals, and the `gpu.subgroup_size` ops that choose them.
    pub on_device: FxHashSet<Op<'c>>,
    /// The ops of the converged copies.
    pub emulated: FxHashSet<Op<'c>>,
}

impl<'c> Plan<'c> {
    /// The subgroups that `op` is to use.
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

    /// The fewest lanes that any subgroup has. Only the last can be partly filled.
    pub fn fewest_lanes(&self) -> u32 {
        let rest = self.workgroup.as_ref().map_or(0, |it| it.invocations % self.lanes);
        if rest == 0 { self.lanes } else { rest }
    }

    /// Emits `body` for each kind of subgroup that the kernel may have. It gives values of `types`.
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

    /// Call once all ops are expanded.
    pub fn declare_scratch(&self, rewriter: &mut Rewriter<'_, 'c>) {
        if let Some(workgroup) = self.workgroup.as_ref().filter(|it| it.uses_scratch.get()) {
            rewriter.begin(self.root);
            workgroup.declare_scratch(rewriter);
        }
    }
}
