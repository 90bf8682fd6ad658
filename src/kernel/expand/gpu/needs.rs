//! What a kernel's ops ask of its subgroups, and whether the target's are enough.

use khronos::Capability::{self, GroupNonUniform};

use super::matrix::{self, Form};
use super::uniformity::{Among, Uniformity};
use super::{Kind, exchange, reduce};
use crate::kernel::entry_points::abi_number;
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::Op;
use crate::spirv::vulkan::remedy;

/// No Vulkan device that has subgroup operations has fewer lanes.
const FEWEST_LANES: u32 = 4;
/// What MLIR takes a target's subgroup size to be, unless that states one.
const USUAL_LANES: u32 = 32;

/// What one op asks of its subgroup.
pub struct Demand {
    /// How many lanes it takes for granted.
    pub lanes: u32,
    /// Whether it moves values between lanes.
    pub communicates: bool,
    /// What the target would need, to do it with the device's subgroups.
    pub lacks: Option<Capability>,
}

/// What a kernel's ops ask of its subgroups, and what it is sure to get.
pub struct Needs<'c> {
    pub demands: Vec<(Op<'c>, Demand)>,
    /// The op that spans the most lanes, and how many.
    pub widest: (Op<'c>, u32),
    /// The size that the kernel asks for, the least that it may get, and the one to emulate.
    pub asked: Option<u32>,
    pub assured: u32,
    pub usual: u32,
    /// Whether the target can do every op with the device's subgroups, if those are wide enough.
    pub suits_device: bool,
    /// Whether the whole workgroup reaches each op that communicates.
    pub is_uniform: bool,
}

impl<'c> Needs<'c> {
    pub fn of(
        r: &mut Rewriter<'_, 'c>,
        root: Op<'c>,
        ops: impl Iterator<Item = (Op<'c>, Kind)>,
        uniformity: &Uniformity<'c>,
        matrices: Form,
    ) -> Self {
        let limits = r.target.limits;
        let asked = abi_number(r.context, root, "subgroup_size").filter(|&size| size > 0);
        let usual = asked.or(limits.subgroup_size).unwrap_or(USUAL_LANES).max(1);
        let demands = Vec::from_iter(ops.map(|(op, kind)| {
            r.begin(op);
            let is_convergent = uniformity.at(op) <= Among::Subgroup;
            let demand = match kind {
                Kind::Shuffle | Kind::Rotate | Kind::SubgroupBroadcast => {
                    exchange::demand(r, kind, is_convergent)
                }
                Kind::SubgroupReduce => reduce::demand(r, is_convergent),
                Kind::Matrix(kind) => matrix::demand(r, kind, matrices, usual),
                _ => Demand { lanes: 1, communicates: false, lacks: None },
            };
            (op, demand)
        }));
        let spans = demands.iter().map(|(op, demand)| (*op, demand.lanes));
        Self {
            widest: spans.max_by_key(|&(_, lanes)| lanes).unwrap_or((root, 1)),
            asked,
            assured: asked.or(limits.min_subgroup_size).unwrap_or(FEWEST_LANES).max(1),
            usual,
            suits_device: r.target.has(GroupNonUniform)
                && demands.iter().all(|(_, demand)| demand.lacks.is_none()),
            is_uniform: demands
                .iter()
                .all(|(op, demand)| !demand.communicates || uniformity.at(*op) == Among::Workgroup),
            demands,
        }
    }

    /// The size of the narrowest subgroup that holds every op.
    pub fn lanes(&self) -> u32 {
        self.widest.1.min(1 << 30).next_power_of_two()
    }

    pub fn is_device_enough(&self) -> bool {
        self.suits_device && self.widest.1 <= self.assured
    }

    /// Reports each op that needs more of the target.
    pub fn refuse(&self, r: &mut Rewriter<'_, 'c>) -> Result {
        let mut outcome = Ok(());
        for (op, lacks) in self.demands.iter().filter_map(|(op, it)| Some((*op, it.lacks?))) {
            r.begin(op);
            outcome = Err(r.fail(format_args!(
                "workgroup memory cannot stand in for a subgroup here, as only a part of the \
                 workgroup may reach one of its ops, so it needs {}",
                remedy(lacks)
            )));
        }
        outcome
    }
}
