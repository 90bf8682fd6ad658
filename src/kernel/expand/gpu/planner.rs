//! Decides whether a kernel's subgroups are the device's or are emulated.
//!
//! A shuffle of width 32 assumes that a subgroup has 32 lanes, and a device may have as few as 4.
//! Where the device's subgroups would not do, they are *emulated*: a subgroup is then a span of
//! consecutive invocations that communicate through workgroup memory. All of the kernel's subgroup
//! ops, even `gpu.lane_id`, use those. Emulation is possible only if the workgroup's size is known,
//! and the whole workgroup reaches each op that communicates.
//!
//! | The device's subgroups | If emulation is possible | If it is not |
//! |---|---|---|
//! | Are sure to do | The device's | The device's |
//! | May be too narrow | Both; the driver picks | The device's, with `min_subgroup_size` |
//! | Lack an instruction | Emulated | An error |

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::converge::converge;
use super::group::Workgroup;
use super::kernel::Kernel;
use super::matrix::Representation;
use super::needs::Needs;
use super::plan::{Converged, Plan, Subgroups};
use super::uniformity::Uniformity;
use crate::kernel::expand::rewriter::{Result, Rewriter};
use crate::kernel::facts::MAX_SUBGROUP_SIZE;
use crate::kernel::memory::calls::{CallGraph, MIN_SUBGROUP_SIZE};
use crate::mlir::{Attribute, AttributeExt, Op};
use crate::passes::symbols::Symbols;

/// Takes a kernel's ops out of divergent control flow, if they may have to be emulated. Returns
/// None if it changes nothing. `order` numbers each function after those that it calls.
pub fn converge_if_needed<'c>(
    kernel: &Kernel<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    graph: &CallGraph<'c>,
    order: &FxHashMap<Op<'c>, usize>,
) -> Option<Converged<'c>> {
    kernel.workgroup_sizes(rewriter).filter(|_| !kernel.has_matrices())?;
    let uniformity = Uniformity::of(rewriter.context, graph, &kernel.functions);
    let needs = Needs::of(
        rewriter,
        kernel.root(),
        kernel.ops.iter().copied(),
        &uniformity,
        Representation::Plain,
    );
    if needs.is_uniform || needs.is_device_enough() {
        return None;
    }
    let mut functions = kernel.functions.clone();
    functions.sort_by_key(|function| order[function]);
    converge(rewriter, graph, &functions, &uniformity, needs.suits_device.then(|| needs.lanes()))
}

/// Chooses a kernel's subgroups. `converged` is what [`converge_if_needed`] returned for it.
pub fn plan<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    graph: &CallGraph<'c>,
    kernel: &Kernel<'c>,
    converged: Option<Converged<'c>>,
    matrices: Representation,
    symbols: &mut Symbols,
) -> Result<Plan<'c>> {
    let root = kernel.root();
    let workgroup = kernel.workgroup_sizes(rewriter).map(|sizes| {
        let name = format!("{}_exchange", root.symbol_name().unwrap_or_default());
        Workgroup {
            sizes,
            invocations: sizes.iter().product(),
            scratch: rewriter.context.symbol_ref(&symbols.fresh(&name)),
            uses_scratch: Cell::new(false),
        }
    });
    let uniformity = Uniformity::of(rewriter.context, graph, &kernel.functions);
    let mut needs = Needs::of(rewriter, root, kernel.ops.iter().copied(), &uniformity, matrices);
    if let Some(converged) = &converged {
        (needs.suits_device, needs.is_uniform) = (converged.keeps_originals, true);
    }
    let (widest, span) = needs.widest;
    rewriter.begin(widest);
    if let Some(requested) = needs.requested.filter(|&requested| requested < span) {
        return Err(rewriter.fail(invalid!(
            "it spans {span} lanes, but the kernel asks for subgroups of {requested}; raise its \
             subgroup_size"
        )));
    }

    let is_cooperative = matrices == Representation::Cooperative && kernel.has_matrices();
    let can_emulate = workgroup.is_some() && needs.is_uniform && !is_cooperative;
    let communicates = needs.demands.iter().any(|(_, demand)| demand.communicates);
    let (subgroups, lanes) = match (needs.suits_device, can_emulate) {
        _ if needs.is_device_enough() => (Subgroups::Device, needs.guaranteed),
        (true, true) if communicates => (Subgroups::Either, needs.lanes()),
        (_, true) => {
            (Subgroups::Emulated, needs.requested.unwrap_or(needs.lanes().max(needs.default_size)))
        }
        (true, false) if span > MAX_SUBGROUP_SIZE => {
            return Err(rewriter.fail(over_limit!(
                "it spans {span} lanes, and no subgroup has more than {MAX_SUBGROUP_SIZE}"
            )));
        }
        (true, false) => {
            root.set_attribute(
                MIN_SUBGROUP_SIZE,
                Attribute::integer(rewriter.word, needs.lanes().into()),
            );
            (Subgroups::Device, needs.lanes())
        }
        (false, false) => needs.refuse(rewriter).map(|()| (Subgroups::Device, 1))?,
    };
    Ok(Plan {
        root,
        subgroups,
        lanes,
        workgroup,
        uniformity,
        converged: converged.unwrap_or_default(),
    })
}
