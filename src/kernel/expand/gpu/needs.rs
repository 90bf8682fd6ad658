//! Gathers what a kernel's ops require of its subgroups, and what the target guarantees.
//!
//! The planner compares the two, to choose between the device's subgroups and emulated ones. If
//! neither is possible, the errors that name the missing features come from here.

use khronos::Capability::GroupNonUniform;

use super::demand::Demand;
use super::kernel::Kind;
use super::matrix::{self, Representation};
use super::uniformity::{UniformScope, Uniformity};
use super::{exchange, reduce};
use crate::kernel::entry_points::abi_number;
use crate::kernel::expand::rewriter::{Result, Rewriter};
use crate::mlir::Op;
use crate::spirv::vulkan::remedy;

/// No Vulkan device that has subgroup operations has fewer lanes.
const MIN_LANES: u32 = 4;
/// The subgroup size that MLIR assumes for a target that states none.
const DEFAULT_LANES: u32 = 32;

/// What a kernel's ops require of its subgroups, and what the kernel is sure to get.
pub struct Needs<'c> {
    pub demands: Vec<(Op<'c>, Demand)>,
    /// The op that spans the most lanes, and how many.
    pub widest: (Op<'c>, u32),
    /// The subgroup size in the kernel's ABI attribute, if it has one.
    pub requested: Option<u32>,
    /// The fewest lanes that the device's subgroups may have.
    pub guaranteed: u32,
    /// The size that the kernel is taken to be written for, and so the size to emulate.
    pub default_size: u32,
    /// Whether the target can do every op with the device's subgroups, if those are wide enough.
    pub suits_device: bool,
    /// Whether the whole workgroup reaches each op that communicates.
    pub is_uniform: bool,
}

impl<'c> Needs<'c> {
    /// Gathers the demands of `ops`, which belong to the kernel `root`.
    pub fn of(
        rewriter: &mut Rewriter<'_, 'c>,
        root: Op<'c>,
        ops: impl Iterator<Item = (Op<'c>, Kind)>,
        uniformity: &Uniformity<'c>,
        matrices: Representation,
    ) -> Self {
        let limits = rewriter.target.limits;
        let requested =
            abi_number(rewriter.context, root, "subgroup_size").filter(|&size| size > 0);
        let default_size = requested.or(limits.subgroup_size).unwrap_or(DEFAULT_LANES).max(1);
        let demands = Vec::from_iter(ops.map(|(op, kind)| {
            rewriter.begin(op);
            let is_convergent = uniformity.at(op) <= UniformScope::Subgroup;
            let demand = match kind {
                Kind::Shuffle | Kind::Rotate | Kind::SubgroupBroadcast => {
                    exchange::demand(rewriter, kind, is_convergent)
                }
                Kind::SubgroupReduce => reduce::demand(rewriter, is_convergent),
                Kind::Matrix(kind) => matrix::demand(rewriter, kind, matrices, default_size),
                _ => Demand { lanes: 1, communicates: false, lacks: None },
            };
            (op, demand)
        }));
        let spans = demands.iter().map(|(op, demand)| (*op, demand.lanes));
        Self {
            widest: spans.max_by_key(|&(_, lanes)| lanes).unwrap_or((root, 1)),
            requested,
            guaranteed: requested.or(limits.min_subgroup_size).unwrap_or(MIN_LANES).max(1),
            default_size,
            suits_device: rewriter.target.has(GroupNonUniform)
                && demands.iter().all(|(_, demand)| demand.lacks.is_none()),
            is_uniform: demands.iter().all(|(op, demand)| {
                !demand.communicates || uniformity.at(*op) == UniformScope::Workgroup
            }),
            demands,
        }
    }

    /// Returns the size of the narrowest subgroup that is wide enough for every op.
    pub fn lanes(&self) -> u32 {
        self.widest.1.min(1 << 30).next_power_of_two()
    }

    /// Returns whether the subgroups of every device of the target can do every op.
    pub fn is_device_enough(&self) -> bool {
        self.suits_device && self.widest.1 <= self.guaranteed
    }

    /// Reports each op that needs a capability which the target lacks.
    pub fn refuse(&self, rewriter: &mut Rewriter<'_, 'c>) -> Result {
        let mut outcome = Ok(());
        for (op, lacks) in self.demands.iter().filter_map(|(op, it)| Some((*op, it.lacks?))) {
            rewriter.begin(op);
            outcome = Err(rewriter.fail(unsupported!(
                "workgroup memory cannot stand in for a subgroup here, as only a part of the \
                 workgroup may reach one of its ops, so it needs {}",
                remedy(lacks)
            )));
        }
        outcome
    }
}
