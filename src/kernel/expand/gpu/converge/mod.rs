//! Takes subgroup ops out of divergent control flow, so that workgroup memory can emulate them.
//!
//! Emulation needs barriers, which the whole workgroup must reach. So a divergent *construct* (a
//! branch, a loop or a call) is if-converted, which is here called *converging* it. All invocations
//! go through it, each with a flag that says whether it is *active*, and ops with effects run only
//! in the active ones.
//!
//! ```text
//! scf.if %c {                             %x = scf.if %c { memref.load ... } else { 0 }
//!   %x = memref.load ...                  %y = arith.select %c, %x, 0
//!   %s = gpu.subgroup_reduce add %x   =>  %s = gpu.subgroup_reduce add %y
//!   memref.store %s ...                   scf.if %c { memref.store %s ... }
//! }
//! ```
//!
//! A loop goes on while any invocation is active in it, and a helper is inlined.

mod loops;
mod masking;

use rustc_hash::{FxHashMap, FxHashSet};

use self::masking::{choose, guard, result_types};
use super::emit::{device_reduce, enum_case, word};
use super::group::Group;
use super::kernel::Kind;
use super::plan::Converged;
use super::reduce;
use super::uniformity::{UniformScope, Uniformity};
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::kernel::memory::calls::CallGraph;
use crate::kernel::queries::is_memref;
use crate::mlir::{Block, NewOp, Op, Value, ops};
use crate::predicate::IntPredicate;

/// The deepest nesting that is converged. A kernel with a deeper construct stays as it is.
const MAX_DEPTH: usize = 64;
/// The most ops that are converged in one kernel, which bounds what inlining can add.
const MAX_OPS: usize = 1 << 16;

/// Finds and rewrites the divergent constructs of one kernel.
struct Converger<'g, 'c> {
    graph: &'g CallGraph<'c>,
    /// Whether each function [communicates](Self::communicates).
    functions: FxHashMap<Op<'c>, bool>,
    /// How many more ops may be looked at, counting a helper's at each call.
    budget: usize,
}

/// Converges each divergent construct of a kernel. Returns None, with nothing changed, if some
/// construct cannot be converged.
///
/// `callees_first` lists all that the kernel calls, and then the kernel. With `enough_lanes`, each
/// construct is also kept as it was, for a device whose subgroups are at least that wide.
pub fn converge<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    graph: &CallGraph<'c>,
    callees_first: &[Op<'c>],
    uniformity: &Uniformity<'c>,
    enough_lanes: Option<u32>,
) -> Option<Converged<'c>> {
    let mut converger = Converger { graph, functions: FxHashMap::default(), budget: MAX_OPS };
    for &function in callees_first {
        converger.functions.insert(function, converger.communicates(function));
    }
    let constructs = converger.outermost_divergent(*callees_first.last()?, uniformity)?;
    constructs.iter().all(|&construct| converger.can_converge(construct, 0)).then_some(())?;

    let mut converged =
        Converged { keeps_originals: enough_lanes.is_some(), ..Converged::default() };
    for construct in constructs {
        rewriter.begin(construct);
        let everyone = rewriter.constant(rewriter.bool, 1);
        let Some(lanes) = enough_lanes else {
            converger.predicate(rewriter, construct, everyone);
            continue;
        };
        let (size, lanes) = (Group::Device(None).size(rewriter), word(rewriter, lanes));
        converged
            .on_device
            .extend(size.defining_op().and_then(|cast| cast.operand(0).defining_op()));
        let is_wide = rewriter.compare(IntPredicate::Uge, size, lanes);
        // Each arm gets a copy. `copy` is left as the second, which is for narrow subgroups.
        let mut copy = construct;
        let results = rewriter.branch(is_wide, &result_types(construct), |rewriter, is_wide| {
            copy = construct.clone_to(rewriter.place);
            converged.on_device.extend(copy.walk().filter(|_| is_wide));
            copy.results().collect()
        });
        rewriter.replace(&results);
        let narrow_arm = copy.block();
        converger.predicate(rewriter, copy, everyone);
        rewriter.erase_replaced();
        converged.emulated.extend(narrow_arm.into_iter().flat_map(Block::ops).flat_map(Op::walk));
    }
    rewriter.erase_replaced();
    Some(converged)
}

/// Returns whether `op` moves values between lanes.
fn is_exchange(op: Op) -> bool {
    use Kind::*;
    matches!(Kind::of(op), Some(Shuffle | Rotate | SubgroupBroadcast | SubgroupReduce))
}

/// Returns whether an invocation that is not active may run `op` too, on any operands.
fn is_speculatable(op: Op) -> bool {
    use ops::arith::{CEILDIVSI, CEILDIVUI, DIVSI, DIVUI, FLOORDIVSI, REMSI, REMUI};
    let name = op.name();
    op.blocks().next().is_none()
        && match op.dialect() {
            "arith" => {
                !matches!(name, DIVSI | DIVUI | REMSI | REMUI | CEILDIVSI | CEILDIVUI | FLOORDIVSI)
            }
            "memref" => {
                name == ops::memref::DIM || op.results().any(|result| is_memref(result.ty()))
            }
            _ => name == ops::vector::TYPE_CAST,
        }
}

impl<'c> Converger<'_, 'c> {
    /// Returns whether `op` is, contains or calls an op that moves values between lanes.
    fn communicates(&self, op: Op<'c>) -> bool {
        let calls_one =
            |op| self.graph.callee(op).is_some_and(|it| self.functions.get(&it) == Some(&true));
        op.walk().any(|inner| is_exchange(inner) || calls_one(inner))
    }

    /// Returns the blocks that `op` runs: its own, or its callee's.
    fn bodies(&self, op: Op<'c>) -> Vec<Block<'c>> {
        self.graph.callee(op).unwrap_or(op).blocks().collect()
    }

    /// Returns the constructs that the whole workgroup reaches, but inside which only a part of it
    /// may reach an exchange. Returns None if the kernel's own `cf` branches diverge.
    fn outermost_divergent(
        &self,
        kernel: Op<'c>,
        uniformity: &Uniformity<'c>,
    ) -> Option<Vec<Op<'c>>> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![kernel], FxHashSet::default());
        while let Some(op) = pending.pop() {
            let inner = self.bodies(op).into_iter().flat_map(Block::ops);
            let inner = Vec::from_iter(inner.filter(|&inner| self.communicates(inner)));
            if inner.iter().any(|&inner| uniformity.at(inner) != UniformScope::Workgroup) {
                found.push(Some(op).filter(|&op| op != kernel)?);
            } else if seen.insert(self.graph.callee(op).unwrap_or(op)) {
                pending.extend(inner);
            }
        }
        Some(found)
    }

    /// Returns whether [`Self::predicate`] can rewrite `op`. Its control flow must be structured,
    /// and no masked op may return a memref, for which there is no placeholder.
    fn can_converge(&mut self, op: Op<'c>, depth: usize) -> bool {
        let Some(rest) = self.budget.checked_sub(op.walk().count()) else { return false };
        self.budget = rest;
        let gives_memref = op.results().any(|result| is_memref(result.ty()));
        if !self.communicates(op) || is_exchange(op) {
            return is_speculatable(op) || !gives_memref;
        }
        let bodies = self.bodies(op);
        let is_structured = match op.name() {
            ops::scf::IF | ops::scf::FOR => true,
            ops::scf::WHILE => !gives_memref,
            ops::func::CALL | ops::scf::EXECUTE_REGION => bodies.len() == 1,
            _ => false,
        };
        let mut inner = bodies.into_iter().flat_map(Block::ops);
        is_structured && depth < MAX_DEPTH && inner.all(|inner| self.can_converge(inner, depth + 1))
    }

    /// Rewrites `op`, which the whole workgroup now reaches, to act only where `active` holds.
    fn predicate(&self, rewriter: &mut Rewriter<'_, 'c>, op: Op<'c>, active: Value<'c>) {
        rewriter.begin(op);
        let blocks = Vec::from_iter(op.blocks());
        let splice: &loops::Splice<'_, '_, 'c> =
            &|rewriter, block, arguments, active| self.splice(rewriter, block, arguments, active);
        let results = match op.name() {
            _ if is_speculatable(op) => return,
            _ if !self.communicates(op) => return guard(rewriter, active),
            ops::gpu::SUBGROUP_REDUCE => reduce::among_active(rewriter, active),
            ops::gpu::SUBGROUP_BROADCAST if op.operand_count() == 1 => {
                broadcast_first(rewriter, active)
            }
            // What is read from a lane that is not active is undefined anyway.
            _ if is_exchange(op) => return,
            ops::scf::IF => {
                let (condition, yes) = (op.operand(0), rewriter.constant(rewriter.bool, 1));
                let tests = [condition, rewriter.binary(ops::arith::XORI, condition, yes)];
                let arms = Vec::from_iter(blocks.into_iter().zip(tests).map(|(arm, test)| {
                    let active = rewriter.binary(ops::arith::ANDI, active, test);
                    self.splice(rewriter, arm, &[], active)
                }));
                choose(rewriter, condition, &arms[0], &arms[arms.len() - 1])
            }
            ops::scf::FOR => loops::predicate_for(rewriter, blocks[0], active, splice),
            ops::scf::WHILE => {
                loops::predicate_while(rewriter, [blocks[0], blocks[1]], active, splice)
            }
            _ => {
                let Some(callee) = self.graph.callee(op) else {
                    let results = self.splice(rewriter, blocks[0], &[], active);
                    return rewriter.replace(&results);
                };
                let copy = rewriter.context.builder.copy(callee);
                self.splice(
                    rewriter,
                    Vec::from_iter(copy.blocks())[0],
                    &Vec::from_iter(op.operands()),
                    active,
                )
            }
        };
        rewriter.replace(&results);
    }

    /// Moves the ops of `block` to the insertion point and predicates them. Returns what it yields.
    fn splice(
        &self,
        rewriter: &mut Rewriter<'_, 'c>,
        block: Block<'c>,
        arguments: &[Value<'c>],
        active: Value<'c>,
    ) -> Values<'c> {
        let mut ops = Vec::from_iter(block.ops());
        let terminator = ops.pop();
        let (source, place) = (rewriter.source, rewriter.place);
        rewriter.inline(block, arguments);
        ops.into_iter().for_each(|op| self.predicate(rewriter, op, active));
        (rewriter.source, rewriter.place) = (source, place);
        terminator.into_iter().flat_map(Op::operands).collect()
    }
}

/// Rewrites a broadcast from the first active lane. All lanes run it now, so it becomes a broadcast
/// from a specific lane: the lowest in which `active` holds.
fn broadcast_first<'c>(rewriter: &mut Rewriter<'_, 'c>, active: Value<'c>) -> Values<'c> {
    let (lane, none) = (Group::Device(None).lane(rewriter), word(rewriter, u32::MAX));
    let candidate = rewriter.select(active, lane, none);
    let operands = [rewriter.source.operand(0), device_reduce(rewriter, "minui", candidate, None)];
    let kind = [("broadcast_type", enum_case(rewriter, "broadcast", "specific_lane"))];
    let broadcast = NewOp::new(ops::gpu::SUBGROUP_BROADCAST, &operands).attributes(&kind);
    vec![rewriter.insert(broadcast.result(operands[0].ty())).result()]
}
