//! Takes subgroup ops out of divergent control flow, so that workgroup memory can emulate them.
//!
//! That needs barriers, which the whole workgroup must reach. So all invocations go through the
//! construct, each with a flag that says whether it is *active*. Ops with effects run only if it is.
//!
//! ```text
//! scf.if %c {                         %x = scf.if %c { memref.load ... } else { 0 }
//!   %x = memref.load ...              %y = arith.select %c, %x, 0
//!   %s = gpu.subgroup_reduce add %x   %s = gpu.subgroup_reduce add %y
//!   memref.store %s ...               scf.if %c { memref.store %s ... }
//! }
//! ```
//!
//! A loop goes on while any invocation is active in it, and a helper is inlined.

mod loops;

use rustc_hash::{FxHashMap, FxHashSet};

use super::group::{Group, word};
use super::uniformity::{Among, Uniformity};
use super::{Kind, enum_case, reduce};
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::kernel::memory::calls::CallGraph;
use crate::mlir::{Block, NewOp, Op, Place, Type, TypeExt, TypeLike, Value, ops};

/// Past these, the construct stays as it is.
const MAX_DEPTH: usize = 64;
const MAX_OPS: usize = 1 << 16;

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

struct Converger<'g, 'c> {
    graph: &'g CallGraph<'c>,
    /// Whether each function that has been asked about communicates.
    functions: FxHashMap<Op<'c>, bool>,
    /// How many more ops may be looked at, counting a helper's at each call.
    budget: usize,
}

/// `callees_first` are all that a kernel calls, and then the kernel. The originals are kept for a
/// device that has `enough_lanes`. None, with nothing changed, if some construct cannot converge.
pub fn converge<'c>(
    r: &mut Rewriter<'_, 'c>,
    graph: &CallGraph<'c>,
    callees_first: &[Op<'c>],
    uniformity: &Uniformity<'c>,
    enough_lanes: Option<u32>,
) -> Option<Converged<'c>> {
    let mut this = Converger { graph, functions: FxHashMap::default(), budget: MAX_OPS };
    for &function in callees_first {
        this.functions.insert(function, this.communicates(function));
    }
    let constructs = this.outermost_divergent(*callees_first.last()?, uniformity)?;
    constructs.iter().all(|&construct| this.can_converge(construct, 0)).then_some(())?;

    let mut converged =
        Converged { keeps_originals: enough_lanes.is_some(), ..Converged::default() };
    for construct in constructs {
        r.begin(construct);
        let everyone = r.constant(r.bool, 1);
        let Some(lanes) = enough_lanes else {
            this.predicate(r, construct, everyone);
            continue;
        };
        let (size, lanes) = (Group::Device(None).size(r), word(r, lanes));
        converged
            .on_device
            .extend(size.defining_op().and_then(|cast| cast.operand(0).defining_op()));
        let is_wide = r.compare(IntPredicate::Uge, size, lanes);
        let mut copy = construct;
        let results = r.branch(is_wide, &result_types(construct), |r, is_wide| {
            copy = construct.clone_to(r.place);
            converged.on_device.extend(copy.walk().filter(|_| is_wide));
            copy.results().collect()
        });
        r.replace(&results);
        let narrow_arm = copy.block();
        this.predicate(r, copy, everyone);
        r.erase_replaced();
        converged.emulated.extend(narrow_arm.into_iter().flat_map(Block::ops).flat_map(Op::walk));
    }
    r.erase_replaced();
    Some(converged)
}

fn result_types(op: Op) -> Vec<Type> {
    op.results().map(Value::ty).collect()
}

fn is_exchange(op: Op) -> bool {
    use Kind::*;
    matches!(Kind::of(op), Some(Shuffle | Rotate | SubgroupBroadcast | SubgroupReduce))
}

fn is_memref(ty: Type) -> bool {
    ty.is_mem_ref() || ty.is_unranked_mem_ref()
}

/// Whether an invocation that is not active may run `op` too, on any operands.
fn is_harmless(op: Op) -> bool {
    let name = op.name();
    op.blocks().next().is_none()
        && match op.dialect() {
            "arith" => !["divsi", "divui", "remsi", "remui"].iter().any(|it| name.ends_with(it)),
            "memref" => {
                name == ops::memref::DIM || op.results().any(|result| is_memref(result.ty()))
            }
            _ => name == ops::vector::TYPE_CAST,
        }
}

/// What an invocation that is not active has in place of a result.
fn placeholder<'c>(r: &mut Rewriter<'_, 'c>, ty: Type<'c>) -> Value<'c> {
    match ty.lane() {
        lane if !ty.is_complex() && (lane.is_index() || lane.bit_width().is_some()) => {
            r.constant(ty, 0)
        }
        lane if ty.is_complex() => {
            let zero = r.constant(lane, 0);
            r.op(ops::complex::CREATE, &[zero, zero], ty)
        }
        _ => r.op(ops::spirv::UNDEF, &[], ty),
    }
}

fn choose<'c>(
    r: &mut Rewriter<'_, 'c>,
    condition: Value<'c>,
    then: &[Value<'c>],
    otherwise: &[Value<'c>],
) -> Values<'c> {
    then.iter()
        .zip(otherwise)
        .map(|(&then, &otherwise)| r.select(condition, then, otherwise))
        .collect()
}

impl<'c> Converger<'_, 'c> {
    /// Whether `op` is, holds or calls an op that moves values between lanes.
    fn communicates(&self, op: Op<'c>) -> bool {
        let calls_one =
            |op| self.graph.callee(op).is_some_and(|it| self.functions.get(&it) == Some(&true));
        op.walk().any(|inner| is_exchange(inner) || calls_one(inner))
    }

    /// The blocks that `op` runs: its own, or its callee's.
    fn bodies(&self, op: Op<'c>) -> Vec<Block<'c>> {
        self.graph.callee(op).unwrap_or(op).blocks().collect()
    }

    /// The ops that the whole workgroup reaches, and inside which only a part may communicate.
    fn outermost_divergent(
        &self,
        kernel: Op<'c>,
        uniformity: &Uniformity<'c>,
    ) -> Option<Vec<Op<'c>>> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![kernel], FxHashSet::default());
        while let Some(op) = pending.pop() {
            let inner = self.bodies(op).into_iter().flat_map(Block::ops);
            let inner = Vec::from_iter(inner.filter(|&inner| self.communicates(inner)));
            if inner.iter().any(|&inner| uniformity.at(inner) != Among::Workgroup) {
                found.push(Some(op).filter(|&op| op != kernel)?);
            } else if seen.insert(self.graph.callee(op).unwrap_or(op)) {
                pending.extend(inner);
            }
        }
        Some(found)
    }

    fn can_converge(&mut self, op: Op<'c>, depth: usize) -> bool {
        let Some(rest) = self.budget.checked_sub(op.walk().count()) else { return false };
        self.budget = rest;
        let gives_memref = op.results().any(|result| is_memref(result.ty()));
        if !self.communicates(op) || is_exchange(op) {
            return is_harmless(op) || !gives_memref;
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
    fn predicate(&self, r: &mut Rewriter<'_, 'c>, op: Op<'c>, active: Value<'c>) {
        r.begin(op);
        let blocks = Vec::from_iter(op.blocks());
        let results = match op.name() {
            _ if is_harmless(op) => return,
            _ if !self.communicates(op) => return guard(r, active),
            ops::gpu::SUBGROUP_REDUCE => reduce::among_active(r, active),
            ops::gpu::SUBGROUP_BROADCAST if op.operand_count() == 1 => broadcast_first(r, active),
            // What is read from a lane that is not active is undefined anyway.
            _ if is_exchange(op) => return,
            ops::scf::IF => {
                let (condition, yes) = (op.operand(0), r.constant(r.bool, 1));
                let tests = [condition, r.binary(ops::arith::XORI, condition, yes)];
                let arms = Vec::from_iter(blocks.into_iter().zip(tests).map(|(arm, test)| {
                    let active = r.binary(ops::arith::ANDI, active, test);
                    self.splice(r, arm, &[], active)
                }));
                choose(r, condition, &arms[0], &arms[arms.len() - 1])
            }
            ops::scf::FOR => self.predicate_for(r, blocks[0], active),
            ops::scf::WHILE => self.predicate_while(r, [blocks[0], blocks[1]], active),
            _ => {
                let Some(callee) = self.graph.callee(op) else {
                    let results = self.splice(r, blocks[0], &[], active);
                    return r.replace(&results);
                };
                let copy = r.context.builder.copy(callee);
                self.splice(
                    r,
                    Vec::from_iter(copy.blocks())[0],
                    &Vec::from_iter(op.operands()),
                    active,
                )
            }
        };
        r.replace(&results);
    }

    /// Moves the ops of `block` here and predicates them. Gives what it yields.
    fn splice(
        &self,
        r: &mut Rewriter<'_, 'c>,
        block: Block<'c>,
        arguments: &[Value<'c>],
        active: Value<'c>,
    ) -> Values<'c> {
        let mut ops = Vec::from_iter(block.ops());
        let terminator = ops.pop();
        let (source, place) = (r.source, r.place);
        r.inline(block, arguments);
        ops.into_iter().for_each(|op| self.predicate(r, op, active));
        (r.source, r.place) = (source, place);
        terminator.into_iter().flat_map(Op::operands).collect()
    }
}

/// Puts the source in an `scf.if`.
fn guard<'c>(r: &mut Rewriter<'_, 'c>, active: Value<'c>) {
    let op = r.source;
    let (types, uses) = (result_types(op), Vec::from_iter(op.results().map(Value::uses)));
    let mut then = None;
    let results = r.branch(active, &types, |r, is_active| match is_active {
        true => {
            then = r.place.block();
            op.results().collect()
        }
        false => types.iter().map(|&ty| placeholder(r, ty)).collect(),
    });
    for (uses, result) in uses.into_iter().zip(results) {
        uses.into_iter().for_each(|(user, operand)| user.set_operand(operand, result));
    }
    then.into_iter().for_each(|then| op.move_to(Place::StartOf(then)));
}

fn broadcast_first<'c>(r: &mut Rewriter<'_, 'c>, active: Value<'c>) -> Values<'c> {
    let (lane, none) = (Group::Device(None).lane(r), word(r, u32::MAX));
    let candidate = r.select(active, lane, none);
    let operands = [r.source.operand(0), reduce::on_device(r, "minui", candidate, None)];
    let kind = [("broadcast_type", enum_case(r, "broadcast", "specific_lane"))];
    let broadcast = NewOp::new(ops::gpu::SUBGROUP_BROADCAST, &operands).attributes(&kind);
    vec![r.insert(broadcast.result(operands[0].ty())).result()]
}
