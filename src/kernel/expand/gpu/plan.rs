//! Decides what a kernel's subgroups are.
//!
//! A shuffle of width 32 takes for granted that a subgroup has 32 lanes, and a device may have as
//! few as 4. Where the device's subgroups would not do, all of the kernel's subgroup ops, its ids
//! among them, use runs of consecutive invocations that talk through workgroup memory. The device's
//! size is known only to its driver, so a kernel may carry both forms; the driver drops one.

use std::cell::Cell;

use khronos::Capability::{self, GroupNonUniform};

use super::group::{Group, Workgroup};
use super::matrix::{self, Form};
use super::uniformity::{Among, Uniformity};
use super::{Kind, exchange, reduce};
use crate::kernel::entry_points::{abi_number, workgroup_size};
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::kernel::memory::calls::{CallGraph, MIN_SUBGROUP_SIZE};
use crate::mlir::{Attribute, AttributeExt, Op, Type};
use crate::passes::symbols::Symbols;
use crate::spirv::vulkan::remedy;

/// No Vulkan device that has subgroup operations has fewer lanes.
const FEWEST_LANES: u32 = 4;
/// What MLIR takes a target's subgroup size to be, unless that states one.
const USUAL_LANES: u32 = 32;
/// Vulkan's limit.
const MOST_LANES: u32 = 128;

#[derive(Clone, Copy, PartialEq)]
enum Subgroups {
    Device,
    Emulated,
    /// The device's if those have enough lanes.
    Either,
}

pub struct Plan<'c> {
    root: Op<'c>,
    subgroups: Subgroups,
    /// A full subgroup has at least so many lanes, and an emulated one has just so many.
    lanes: u32,
    /// None outside a kernel.
    pub workgroup: Option<Workgroup<'c>>,
    pub uniformity: Uniformity<'c>,
}

/// What one op asks of its subgroup.
pub struct Demand {
    /// How many lanes it takes for granted.
    pub lanes: u32,
    /// Whether it moves values between lanes.
    pub communicates: bool,
    /// What the target would need, to do it with the device's subgroups.
    pub lacks: Option<Capability>,
}

impl<'c> Plan<'c> {
    /// `functions` are a kernel and all that it calls, and `ops` are theirs.
    pub fn new(
        r: &mut Rewriter<'_, 'c>,
        graph: &CallGraph<'c>,
        functions: &[Op<'c>],
        ops: &[(Op<'c>, Kind)],
        matrices: Form,
        symbols: &mut Symbols,
    ) -> Result<Self> {
        let root = functions[0];
        let known_size = r.context.syntax_of(root, "known_block_size").numbers();
        let sizes = workgroup_size(r.context, root).or_else(|| known_size?.try_into().ok());
        let workgroup = sizes.and_then(|sizes: [u32; 3]| {
            let invocations = sizes.into_iter().try_fold(1, u32::checked_mul);
            let name = format!("{}_exchange", root.string("sym_name").unwrap_or_default());
            Some(Workgroup {
                sizes,
                invocations: invocations.filter(|count| (1..1 << 30).contains(count))?,
                scratch: r.context.symbol_ref(&symbols.fresh(&name)),
                uses_scratch: Cell::new(false),
            })
        });
        let uniformity = Uniformity::of(r.context, graph, functions);
        let mut plan = Self { root, subgroups: Subgroups::Device, lanes: 1, workgroup, uniformity };
        plan.choose(r, ops, matrices).map(|()| plan)
    }

    fn choose(
        &mut self,
        r: &mut Rewriter<'_, 'c>,
        ops: &[(Op<'c>, Kind)],
        matrices: Form,
    ) -> Result {
        let limits = r.target.limits;
        let asked = abi_number(r.context, self.root, "subgroup_size").filter(|&size| size > 0);
        let assured = asked.or(limits.min_subgroup_size).unwrap_or(FEWEST_LANES).max(1);
        let usual = asked.or(limits.subgroup_size).unwrap_or(USUAL_LANES).max(1);

        let demands = Vec::from_iter(ops.iter().map(|&(op, kind)| {
            r.begin(op);
            let is_convergent = self.uniformity.at(op) <= Among::Subgroup;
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
        let (widest, needed) = demands
            .iter()
            .map(|(op, demand)| (*op, demand.lanes))
            .max_by_key(|it| it.1)
            .unwrap_or((self.root, 1));
        if let Some(asked) = asked.filter(|&asked| asked < needed) {
            r.begin(widest);
            return Err(r.fail(format_args!(
                "it spans {needed} lanes, but the kernel asks for subgroups of {asked}; raise its subgroup_size"
            )));
        }

        let communicating = || demands.iter().filter(|(_, demand)| demand.communicates);
        let has_cooperative =
            matrices == Form::Cooperative && ops.iter().any(|it| matches!(it.1, Kind::Matrix(_)));
        let can_emulate = self.workgroup.is_some()
            && !has_cooperative
            && communicating().all(|(op, _)| self.uniformity.at(*op) == Among::Workgroup);
        let suits_device = r.target.has_capability(GroupNonUniform)
            && demands.iter().all(|(_, demand)| demand.lacks.is_none());
        let wide = needed.min(1 << 30).next_power_of_two();
        (self.subgroups, self.lanes) = match (suits_device, can_emulate) {
            (true, _) if needed <= assured => (Subgroups::Device, assured),
            (true, true) if communicating().next().is_some() => (Subgroups::Either, wide),
            (_, true) => (Subgroups::Emulated, asked.unwrap_or(wide.max(usual))),
            (true, false) if wide > MOST_LANES => {
                r.begin(widest);
                return Err(r.fail(format_args!(
                    "it spans {needed} lanes, and no subgroup has more than {MOST_LANES}"
                )));
            }
            (true, false) => {
                self.root.set_attribute(MIN_SUBGROUP_SIZE, Attribute::integer(r.word, wide.into()));
                (Subgroups::Device, wide)
            }
            (false, false) => {
                let mut outcome = Ok(());
                for (op, lacks) in demands.iter().filter_map(|(op, it)| Some((*op, it.lacks?))) {
                    r.begin(op);
                    outcome = Err(r.fail(format_args!(
                        "workgroup memory can stand in for a subgroup only if the whole workgroup is \
                         sure to reach each subgroup op together, so it needs {}",
                        remedy(lacks)
                    )));
                }
                return outcome;
            }
        };
        Ok(())
    }

    pub fn is_device(&self) -> bool {
        self.subgroups == Subgroups::Device
    }

    /// The fewest lanes that any subgroup has. Only the last can be partly filled.
    pub fn fewest_lanes(&self) -> u32 {
        let rest = self.workgroup.as_ref().map_or(0, |it| it.invocations % self.lanes);
        if rest == 0 { self.lanes } else { rest }
    }

    /// Emits `body` for each kind of subgroup that the kernel may have. It gives values of `types`.
    pub fn emit<'s>(
        &self,
        r: &mut Rewriter<'s, 'c>,
        types: &[Type<'c>],
        mut body: impl FnMut(&mut Rewriter<'s, 'c>, Group<'_, 'c>) -> Values<'c>,
    ) -> Values<'c> {
        let device = Group::Device(self.workgroup.as_ref());
        let emulated = self.workgroup.as_ref().map_or(device, |it| Group::Emulated(it, self.lanes));
        match self.subgroups {
            Subgroups::Device => body(r, device),
            Subgroups::Emulated => body(r, emulated),
            Subgroups::Either => {
                let (size, needed) = (device.size(r), emulated.size(r));
                let is_wide = r.compare(IntPredicate::Uge, size, needed);
                r.branch(is_wide, types, |r, is_wide| {
                    body(r, if is_wide { device } else { emulated })
                })
            }
        }
    }

    /// Call once all ops are expanded.
    pub fn declare_scratch(&self, r: &mut Rewriter<'_, 'c>) {
        if let Some(workgroup) = self.workgroup.as_ref().filter(|it| it.uses_scratch.get()) {
            r.begin(self.root);
            workgroup.declare_scratch(r);
        }
    }
}
