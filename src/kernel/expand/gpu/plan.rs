//! Decides what a kernel's subgroups are.
//!
//! A shuffle of width 32 takes for granted that a subgroup has 32 lanes, and a device may have as
//! few as 4. Where the device's subgroups would not do, all of the kernel's subgroup ops, its ids
//! among them, use runs of consecutive invocations that talk through workgroup memory. The device's
//! size is known only to its driver, so a kernel may carry both forms; the driver drops one.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::Kind;
use super::converge::{Converged, converge};
use super::group::{Group, Workgroup};
use super::matrix::Form;
use super::needs::Needs;
use super::uniformity::Uniformity;
use crate::kernel::entry_points::workgroup_size;
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::kernel::memory::calls::{CallGraph, MIN_SUBGROUP_SIZE};
use crate::mlir::{Attribute, AttributeExt, Op, Type};
use crate::passes::symbols::Symbols;

/// Vulkan's limit on the size of a subgroup.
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
    converged: Converged<'c>,
}

/// A kernel, or another function that nothing calls.
pub struct Kernel<'c> {
    /// It, and then all that it calls.
    pub functions: Vec<Op<'c>>,
    /// Their ops that depend on it.
    pub ops: Vec<(Op<'c>, Kind)>,
}

impl<'c> Kernel<'c> {
    fn workgroup_sizes(&self, r: &Rewriter<'_, 'c>) -> Option<[u32; 3]> {
        let known = || r.context.syntax_of(self.functions[0], "known_block_size").numbers();
        let sizes =
            workgroup_size(r.context, self.functions[0]).or_else(|| known()?.try_into().ok())?;
        let invocations = sizes.into_iter().try_fold(1, u32::checked_mul)?;
        (1..1 << 30).contains(&invocations).then_some(sizes)
    }

    pub fn has_matrices(&self) -> bool {
        self.ops.iter().any(|(_, kind)| matches!(kind, Kind::Matrix(_)))
    }

    /// Takes its ops out of divergent control flow, if they may have to be emulated. `order` puts
    /// each function after those that it calls.
    pub fn converge(
        &self,
        r: &mut Rewriter<'_, 'c>,
        graph: &CallGraph<'c>,
        order: &FxHashMap<Op<'c>, usize>,
    ) -> Option<Converged<'c>> {
        self.workgroup_sizes(r).filter(|_| !self.has_matrices())?;
        let uniformity = Uniformity::of(r.context, graph, &self.functions);
        let needs =
            Needs::of(r, self.functions[0], self.ops.iter().copied(), &uniformity, Form::Plain);
        if needs.is_uniform || needs.is_device_enough() {
            return None;
        }
        let mut functions = self.functions.clone();
        functions.sort_by_key(|function| order[function]);
        converge(r, graph, &functions, &uniformity, needs.suits_device.then(|| needs.lanes()))
    }
}

impl<'c> Plan<'c> {
    pub fn new(
        r: &mut Rewriter<'_, 'c>,
        graph: &CallGraph<'c>,
        kernel: &Kernel<'c>,
        converged: Option<Converged<'c>>,
        matrices: Form,
        symbols: &mut Symbols,
    ) -> Result<Self> {
        let root = kernel.functions[0];
        let workgroup = kernel.workgroup_sizes(r).map(|sizes| {
            let name = format!("{}_exchange", root.string("sym_name").unwrap_or_default());
            Workgroup {
                sizes,
                invocations: sizes.iter().product(),
                scratch: r.context.symbol_ref(&symbols.fresh(&name)),
                uses_scratch: Cell::new(false),
            }
        });
        let uniformity = Uniformity::of(r.context, graph, &kernel.functions);
        let mut needs = Needs::of(r, root, kernel.ops.iter().copied(), &uniformity, matrices);
        if let Some(converged) = &converged {
            (needs.suits_device, needs.is_uniform) = (converged.keeps_originals, true);
        }
        let (widest, span) = needs.widest;
        r.begin(widest);
        if let Some(asked) = needs.asked.filter(|&asked| asked < span) {
            return Err(r.fail(format_args!(
                "it spans {span} lanes, but the kernel asks for subgroups of {asked}; raise its subgroup_size"
            )));
        }

        let is_cooperative = matrices == Form::Cooperative && kernel.has_matrices();
        let can_emulate = workgroup.is_some() && needs.is_uniform && !is_cooperative;
        let communicates = needs.demands.iter().any(|(_, demand)| demand.communicates);
        let (subgroups, lanes) = match (needs.suits_device, can_emulate) {
            _ if needs.is_device_enough() => (Subgroups::Device, needs.assured),
            (true, true) if communicates => (Subgroups::Either, needs.lanes()),
            (_, true) => {
                (Subgroups::Emulated, needs.asked.unwrap_or(needs.lanes().max(needs.usual)))
            }
            (true, false) if span > MOST_LANES => {
                return Err(r.fail(format_args!(
                    "it spans {span} lanes, and no subgroup has more than {MOST_LANES}"
                )));
            }
            (true, false) => {
                root.set_attribute(
                    MIN_SUBGROUP_SIZE,
                    Attribute::integer(r.word, needs.lanes().into()),
                );
                (Subgroups::Device, needs.lanes())
            }
            (false, false) => needs.refuse(r).map(|()| (Subgroups::Device, 1))?,
        };
        Ok(Self {
            root,
            subgroups,
            lanes,
            workgroup,
            uniformity,
            converged: converged.unwrap_or_default(),
        })
    }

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
        r: &mut Rewriter<'s, 'c>,
        types: &[Type<'c>],
        mut body: impl FnMut(&mut Rewriter<'s, 'c>, Group<'_, 'c>) -> Values<'c>,
    ) -> Values<'c> {
        let device = Group::Device(self.workgroup.as_ref());
        let emulated = self.workgroup.as_ref().map_or(device, |it| Group::Emulated(it, self.lanes));
        match self.subgroups_at(r.source) {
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
