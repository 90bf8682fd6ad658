//! Writes the ops of `scf`, which match SPIR-V's structured constructs one for one.
//!
//! No analysis is needed: an `scf.if` is a selection, `scf.for` and `scf.while` are loops, and
//! their results and carried values are phis.
//!
//! ```text
//! scf.for %i = %first to %end step %step { ... }
//!
//! =>  header:   %i = OpPhi %first %before %next %continue
//!               OpLoopMerge %merge %continue
//!               OpBranchConditional (%i < %end) %body %merge
//!     body:     ...
//!     continue: %next = OpIAdd %i %step
//! ```

use khronos::LoopControl;
use smallvec::SmallVec;

use super::constructs::{Loop, new_labels};
use super::graph;
use super::values::TypedList;
use super::walk::{Result, Walk};
use crate::mlir::{Block, Op, op_kinds, ops};
use crate::spirv;
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// The control mask of a merge instruction that gives the driver no hint.
const NO_CONTROL: u32 = 0;
/// A loop that carries a cooperative matrix is left for the driver to unroll if it has at most
/// about this many iterations.
const SHORT_MATRIX_LOOP_TRIPS: u64 = 16;

op_kinds! {
    pub enum Kind {
        If = ops::scf::IF,
        For = ops::scf::FOR,
        While = ops::scf::WHILE,
        Region = ops::scf::EXECUTE_REGION,
    }
}

/// Writes `op`, and binds its results.
pub fn select<'w, 'c: 'w>(walk: &mut impl Walk<'w, 'c>, kind: Kind, op: Op<'c>) -> Result {
    let (blocks, operands) =
        (SmallVec::<[_; 2]>::from_iter(op.blocks()), walk.values().operands(op)?);
    let results = walk.scoped(|walk| match (kind, &blocks[..]) {
        (Kind::If, arms) => selection(walk, operands[0], arms),
        (Kind::For, &[body]) => {
            counted_loop(walk, &operands, body, op.attribute("unsignedCmp").is_some())
        }
        (Kind::While, &[before, after]) => while_loop(walk, &operands, before, after),
        (Kind::Region, blocks) => graph::select(walk, blocks, true),
        _ => Err(invalid!("it does not have its blocks").into()),
    })?;
    walk.values().bind(op.results(), &results);
    Ok(())
}

/// Writes `block`, with its arguments bound to `arguments`. Returns the operands of its terminator.
fn region<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    block: Block<'c>,
    arguments: &[Typed],
) -> Result<TypedList> {
    walk.values().bind(block.arguments(), arguments);
    let terminator = walk.block(block)?;
    Ok(walk.values().operands(terminator)?)
}

/// Writes an `scf.if`, and returns its results. An `else` arm that does nothing gets no block.
fn selection<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    condition: Typed,
    arms: &[Block<'c>],
) -> Result<TypedList> {
    let [then, otherwise, merge] = new_labels(walk.out());
    let has_else = arms
        .get(1)
        .and_then(|arm| arm.first_op())
        .is_some_and(|first| first.next().is_some() || first.operand_count() > 0);
    let otherwise = if has_else { otherwise } else { merge };
    walk.out().statement(Opcode::SelectionMerge, &[merge, NO_CONTROL])?;
    walk.out().statement(Opcode::BranchConditional, &[condition.id, then, otherwise])?;
    let mut incoming = SmallVec::<[_; 2]>::new();
    for (&arm, label) in arms.iter().zip([then, otherwise]).filter(|it| it.1 != merge) {
        walk.out().start_block(label)?;
        let values = walk.scoped(|walk| region(walk, arm, &[]))?;
        incoming.push((values, walk.out().label));
        walk.out().statement(Opcode::Branch, &[merge])?;
    }
    let out = walk.out();
    out.start_block(merge)?;
    let [(first, from_first), (second, from_second)] = &incoming[..] else {
        return Ok(TypedList::new());
    };
    let phi = |(a, b): (&Typed, &Typed)| match a.id == b.id {
        true => Ok(*a),
        false => Ok(out.op(Opcode::Phi, a.ty, &[a.id, *from_first, b.id, *from_second])?),
    };
    first.iter().zip(second).map(phi).collect()
}

/// Writes an `scf.for`, and returns its results.
fn counted_loop<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    operands: &[Typed],
    body: Block<'c>,
    is_unsigned: bool,
) -> Result<TypedList> {
    let [first, end, step] = [operands[0], operands[1], operands[2]];
    let context = walk.values().writer.context;
    let is_matrix = |ty| matches!(context.spirv_type(ty), Ok(spirv::Type::CooperativeMatrix(..)));
    let is_matrix_loop = body.arguments().any(|carried| is_matrix(carried.ty()))
        && !body.ops().any(|op| op.name().to_lowercase().ends_with("barrier"));
    let out = walk.out();
    let mut construct = Loop::open(out, &[&[first], &operands[3..]].concat())?;
    // NVIDIA's driver partly unrolls a loop that carries cooperative matrices and has no barrier.
    // The matrices already fill the registers, so that makes the loop a sixth slower.
    let span = out.known(end).zip(out.known(first)).map(|(end, first)| end.wrapping_sub(first));
    let is_short = span
        .zip(out.known(step))
        .is_some_and(|(span, step)| span / SHORT_MATRIX_LOOP_TRIPS <= step);
    if is_matrix_loop && !is_short {
        construct.control = LoopControl::DONT_UNROLL;
    }
    let counter = construct.phis[0];
    let less = if is_unsigned { Opcode::ULessThan } else { Opcode::SLessThan };
    let goes_on = out.test(less, &[counter, end])?;
    construct.enter(out, Some(goes_on))?;
    let mut next = region(walk, body, &construct.phis)?;
    let out = walk.out();
    construct.start_continue_target(out)?;
    next.insert(0, advance(out, [counter, end, step], is_unsigned)?);
    Ok(construct.close(out, &next)?[1..].into())
}

/// Writes an `scf.while`, and returns its results.
fn while_loop<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    initial: &[Typed],
    before: Block<'c>,
    after: Block<'c>,
) -> Result<TypedList> {
    let construct = Loop::open(walk.out(), initial)?;
    construct.enter(walk.out(), None)?;
    let mut passed = region(walk, before, &construct.phis)?;
    construct.leave_unless(walk.out(), passed.remove(0))?;
    let next = region(walk, after, &passed)?;
    construct.start_continue_target(walk.out())?;
    construct.close(walk.out(), &next)?;
    Ok(passed)
}

/// Writes the counter's next value. If `end` is near the greatest integer, the last step could wrap
/// and start the loop again. Where constant `end` and `step` show that, the counter stops at `end`.
fn advance(
    out: &mut TypedBuilder,
    [counter, end, step]: [Typed; 3],
    is_unsigned: bool,
) -> Result<Typed> {
    let greatest = u64::MAX >> (64 - out.bits(end.ty) + u32::from(!is_unsigned));
    let may_wrap = out.known(end).zip(out.known(step)).is_some_and(|(end, step)| {
        (1..=greatest).contains(&end) && (end - 1).saturating_add(step) > greatest
    });
    let next = out.binary(Opcode::IAdd, counter, step)?;
    if !may_wrap {
        return Ok(next);
    }
    let left = out.binary(Opcode::ISub, end, counter)?;
    let has_room = out.test(Opcode::ULessThan, &[step, left])?;
    Ok(out.select(has_room, next, end)?)
}
