//! Runs each `linalg` op on the device, with one invocation for each point of its parallel
//! dimensions.
//!
//! Upstream's tiling and mapping take one size for each dimension by position, and so leave most of
//! a workgroup idle whenever the first dimensions are short. Here upstream's pass only makes the
//! loops. All the parallel ones are then flattened into one range of ids, and reductions stay
//! loops:
//!
//! ```text
//! parallel (i, j) in (m, n) {            launch ceil(m * n / 128) workgroups of 128 {
//!   for k { c[i, j] += a[i, k] * ... }     if id < m * n { i, j = id / n, id % n; for k { ... } }
//! }                                      }
//! ```
//!
//! This file does no tiling. A module that wants tiles or shared memory must have a transform
//! script.

use super::cursor::Cursor;
use super::host::{Result, body_of, host_ops, run_passes};
use super::limits::MAX_GROUPS;
use crate::mlir::{Context, Grouping, MemRef, NewOp, Op, Place, Printed, Value, ops};

/// The size of a workgroup. Every Vulkan device allows at least this many invocations.
const WORKGROUP: i64 = 128;

/// Marks the launches that are made here, so that they can be found after upstream's pass.
const DISTRIBUTED: &str = "spirvane.distribute";
/// Marks the loops and stores that were in a `linalg` op's own body, to tell them from those that
/// upstream's pass generates.
const IN_BODY: &str = "spirvane.in_body";

/// Replaces each outermost `linalg` op in host code with a `gpu.launch`.
pub fn distribute<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    for op in host_ops(root).into_iter().filter(|op| op.name() == ops::memref::COPY) {
        copy_with_linalg(context, op)?;
    }
    let is_outermost = |op: &Op| {
        op.dialect() == "linalg" && !op.ancestors().skip(1).any(|it| it.dialect() == "linalg")
    };
    let ops = Vec::from_iter(host_ops(root).into_iter().filter(is_outermost));
    for &op in &ops {
        let (launch, inside) = Cursor::before(context, op).launch()?;
        launch.set_attribute(DISTRIBUTED, context.unit());
        let own = op.walk().filter(|&it| is_loop(it) || it.name() == ops::memref::STORE);
        own.for_each(|it| it.set_attribute(IN_BODY, context.unit()));
        op.move_to(Place::Before(inside.next));
    }
    if !ops.is_empty() {
        run_passes(context, root, "convert-linalg-to-parallel-loops")?;
    }
    for launch in host_ops(root).into_iter().filter(|op| op.attribute(DISTRIBUTED).is_some()) {
        launch.remove_attribute(DISTRIBUTED);
        map_loops_to_ids(context, launch);
        launch.walk().for_each(|op| op.remove_attribute(IN_BODY));
    }
    Ok(())
}

/// Turns a `memref.copy` of scalars into a `linalg.copy` if either side has a layout, so that a
/// kernel does it. Vulkan's own copies take only contiguous bytes.
fn copy_with_linalg<'c>(context: &Context<'c>, op: Op<'c>) -> Result {
    let operands = [op.operand(0), op.operand(1)];
    let [Some(from), Some(to)] = operands.map(|it| MemRef::read(context, it.ty())) else {
        return Ok(());
    };
    let is_contiguous = |it: &MemRef| it.strided.as_ref().is_some_and(|strided| strided.is_implied);
    if is_contiguous(&from) && is_contiguous(&to) || from.element.grouping != Grouping::Scalar {
        return Ok(());
    }
    let [from, to] = operands.map(|it| it.ty().text());
    let copy = Cursor::before(context, op)
        .parse(&format!("linalg.copy ins(%a0 : {from}) outs(%a1 : {to})"), &operands);
    copy.map(|_| context.builder.erase(op))
}

fn is_loop(op: Op) -> bool {
    matches!(op.name(), ops::scf::PARALLEL | ops::scf::FOR)
}

/// Returns the generated loop that ends the body of `op`, if one does. The innermost body ends in a
/// store instead.
fn inner_loop(op: Op) -> Option<Op> {
    // This is the last op before the terminator.
    let last = op.children().take_while(|it| it.next().is_some()).last();
    last.filter(|&it| is_loop(it) && it.attribute(IN_BODY).is_none())
}

/// Sizes a launch for the parallel loops in it, and replaces those with the invocation's id.
///
/// The launch holds what upstream's pass has made of one op: the computation of some bounds, and
/// then a perfect nest of loops from 0 in steps of 1.
fn map_loops_to_ids<'c>(context: &Context<'c>, launch: Op<'c>) {
    let nest = Vec::from_iter(std::iter::successors(inner_loop(launch), |&op| inner_loop(op)));
    let Some(&outermost) = nest.first() else { return };
    let bounds = Vec::from_iter(launch.children().take_while(|&op| op != outermost));
    bounds.into_iter().for_each(|op| op.move_to(Place::Before(launch)));
    let (parallel, sequential): (Vec<_>, Vec<_>) =
        nest.into_iter().partition(|op| op.name() == ops::scf::PARALLEL);
    // The operands of `scf.parallel` are its lower bounds, then its upper bounds, then its steps.
    let with_sizes = |&op: &Op<'c>| {
        body_of(op).arguments().zip(op.operands_from(body_of(op).arguments().count()))
    };
    let dimensions = Vec::from_iter(parallel.iter().flat_map(with_sizes));

    // The first six operands of a launch are its counts of workgroups and of invocations. More than
    // `MAX_GROUPS` workgroups are laid out as rows of that many, along y.
    let host = Cursor::before(context, launch);
    let times = |a, b| host.arith(ops::arith::MULI, [a, b], i64::checked_mul);
    let divided_up = |a, b| {
        host.arith(ops::arith::CEILDIVUI, [a, host.index(b)], |a, b| {
            Some((a as u64).div_ceil(b as u64) as i64)
        })
    };
    let total = dimensions.iter().map(|it| it.1).fold(host.index(1), times);
    let groups = divided_up(total, WORKGROUP);
    launch.set_operand(
        0,
        host.arith(ops::arith::MINSI, [groups, host.index(MAX_GROUPS)], |a, b| Some(a.min(b))),
    );
    launch.set_operand(1, divided_up(groups, MAX_GROUPS));
    launch.set_operand(3, host.index(WORKGROUP));

    // The first six arguments of its body are the workgroup's id and the invocation's.
    let (ids, device) =
        (Vec::from_iter(body_of(launch).arguments()), Cursor { next: outermost, ..host });
    let multiply_add = |high, size, low| {
        device.op(
            ops::arith::ADDI,
            &[device.op(ops::arith::MULI, &[high, device.index(size)], total.ty()), low],
            total.ty(),
        )
    };
    let mut id = multiply_add(multiply_add(ids[1], MAX_GROUPS, ids[0]), WORKGROUP, ids[3]);
    let is_inside = device
        .parse("%r = arith.cmpi ult, %a0, %a1 : index", &[id, total])
        .expect("it is valid")
        .result();
    let arm = [context.builder.block(&[], launch.location())];
    device.insert(NewOp::new(ops::scf::IF, &[is_inside]).regions(&arm).empty_region());
    let end = context.builder.insert(
        NewOp::new(ops::scf::YIELD, &[]),
        launch.location(),
        Place::EndOf(arm[0]),
    );
    outermost.move_to(Place::Before(end));
    // The last dimension varies fastest, so neighbouring invocations access neighbouring elements.
    for (number, &(counter, size)) in dimensions.iter().enumerate().rev() {
        counter.replace_with(if number == 0 {
            id
        } else {
            device.op(ops::arith::REMUI, &[id, size], id.ty())
        });
        id = device.op(ops::arith::DIVUI, &[id, size], id.ty());
    }
    for op in parallel {
        Vec::from_iter(op.children().filter(|it| it.next().is_some()))
            .into_iter()
            .for_each(|it| it.move_to(Place::Before(op)));
        context.builder.erase(op);
    }
    if let (Some(&outer), Some(&inner)) = (sequential.first(), sequential.last()) {
        let is_result =
            |op: &Op| op.name() == ops::memref::STORE && op.attribute(IN_BODY).is_none();
        let stores = Vec::from_iter(inner.children().filter(is_result));
        stores.into_iter().for_each(|store| accumulate_privately(context, outer, store));
    }
}

/// Keeps the running result of a reduction in a private variable while its `loops` run.
///
/// The loops load one element of the result in each step, and `store` writes it back. A driver
/// would keep those accesses, because any other argument might be the same buffer. Nothing changes
/// if the element varies within the loops, or if they use its memref in any other way.
fn accumulate_privately<'c>(context: &Context<'c>, loops: Op<'c>, store: Op<'c>) {
    let (element, place) = (store.operand(0).ty(), Vec::from_iter(store.operands_from(1)));
    let is_inside = |op: Op<'c>| op.ancestors().any(|it| it == loops);
    let varies = |it: &Value<'c>| {
        it.defining_op().or_else(|| it.argument_of()?.parent()).is_some_and(is_inside)
    };
    let loads = Vec::from_iter(
        loops.walk().filter(|&op| op != store && op.operands().any(|it| it == place[0])),
    );
    let is_same =
        |op: &Op<'c>| op.name() == ops::memref::LOAD && op.operands().eq(place.iter().copied());
    if place.iter().any(varies) || !loads.iter().all(is_same) {
        return;
    }
    let (before, after) =
        (Cursor::before(context, loops), loops.next().expect("a terminator follows"));
    let accumulator = [before.allocate(ops::memref::ALLOCA, element)];
    let copy = |cursor: Cursor<'_, 'c>, from: &[Value<'c>], to: &[Value<'c>]| {
        cursor.insert(NewOp::new(
            ops::memref::STORE,
            &[&[cursor.op(ops::memref::LOAD, from, element)], to].concat(),
        ));
    };
    copy(before, &place, &accumulator);
    copy(Cursor { next: after, ..before }, &accumulator, &place);
    for load in loads {
        load.result().replace_with(Cursor::before(context, load).op(
            ops::memref::LOAD,
            &accumulator,
            element,
        ));
        context.builder.erase(load);
    }
    Cursor::before(context, store)
        .insert(NewOp::new(ops::memref::STORE, &[store.operand(0), accumulator[0]]));
    context.builder.erase(store);
}
