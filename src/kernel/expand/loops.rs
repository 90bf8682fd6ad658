//! Expands every kind of counted loop as `scf.for` on an `index` or an `i32`, or else as
//! `scf.while`.
//!
//! A parallel loop whose attribute `mapping` does not spread it over the GPU is run in order, by
//! each invocation that reaches it. Its reductions become carried values:
//!
//! ```text
//! scf.parallel (%i, %j) ... init (%zero) {        scf.for %i ... iter_args(%a = %zero) {
//!   scf.reduce(%x) { arith.addf }            =>     scf.for %j ... iter_args(%b = %a) {
//! }                                                   scf.yield (arith.addf %b, %x)
//! ```

use super::affine::{apply, extremum};
use super::rewriter::{Expansion, Result, Rewriter, Values};
use crate::mlir::{AttributeExt, Block, NewOp, Op, Type, TypeExt, Value, op_kinds, ops};
use crate::passes::atomic::{combiner, kind_number};
use crate::passes::strided_view::Mixed;
use crate::predicate::IntPredicate;
use crate::spirv::syntax::Syntax;

/// The most dimensions that a parallel loop may have, as each becomes a level of nesting.
const MAX_RANK: usize = 64;

op_kinds! {
    pub enum Kind {
        For = ops::scf::FOR,
        Parallel = ops::scf::PARALLEL,
        Forall = ops::scf::FORALL,
        AffineFor = ops::affine::FOR,
        AffineParallel = ops::affine::PARALLEL,
    }
}

/// A dimension's lower bound, upper bound and step.
type Bounds<'c> = [Value<'c>; 3];

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>, kind: Kind) -> Expansion<'c> {
    let op = rewriter.source;
    if kind == Kind::For && [rewriter.index, rewriter.word].contains(&op.operand(0).ty()) {
        return Ok(None);
    }
    let body = rewriter.expect(op.blocks().next())?;
    if !matches!(kind, Kind::For | Kind::AffineFor) {
        check_parallel(rewriter, body)?;
    }
    Ok(Some(match kind {
        Kind::For => count_with_while(rewriter, body),
        Kind::AffineFor => affine_for(rewriter, body)?,
        Kind::Parallel => parallel(rewriter, body)?,
        Kind::Forall => forall(rewriter, body)?,
        Kind::AffineParallel => affine_parallel(rewriter, body)?,
    }))
}

/// Refuses a parallel loop that is too deep, or that is meant to be spread over invocations.
fn check_parallel<'c>(rewriter: &Rewriter<'_, 'c>, body: Block<'c>) -> Result {
    if body.arguments().count() > MAX_RANK {
        return Err(rewriter.fail(over_limit!("its rank is past the limit of {MAX_RANK}")));
    }
    let mapping = rewriter.context.syntax_of(rewriter.source, "mapping");
    let is_sequential = |entry: &Syntax| {
        entry.field("processor").is_some_and(|processor| processor.head == "sequential")
    };
    if mapping.items.iter().all(is_sequential) {
        return Ok(());
    }
    Err(rewriter.fail(unsupported!(
        "it is mapped to processors, but every invocation would run all of it; distribute it \
         first, as transform.gpu.map_nested_forall_to_threads and -convert-parallel-loops-to-gpu \
         do, or remove its mapping"
    )))
}

/// Emits a loop's body. It takes the counters and the carried values, and returns the next values.
type Body<'b, 's, 'c> =
    dyn FnMut(&mut Rewriter<'s, 'c>, &[Value<'c>], &[Value<'c>]) -> Values<'c> + 'b;

/// Emits a loop for each of `bounds`, each inside the last, with `body` in the innermost.
fn nest<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    bounds: &[Bounds<'c>],
    counters: &[Value<'c>],
    carried: &[Value<'c>],
    body: &mut Body<'_, 's, 'c>,
) -> Values<'c> {
    let Some((&outer, inner)) = bounds.split_first() else {
        return body(rewriter, counters, carried);
    };
    rewriter.repeat(outer, carried, |rewriter, counter, carried| {
        nest(rewriter, inner, &[counters, &[counter]].concat(), carried, body)
    })
}

fn zip_bounds<'c>(
    lower: &[Value<'c>],
    upper: &[Value<'c>],
    steps: &[Value<'c>],
) -> Vec<Bounds<'c>> {
    lower
        .iter()
        .zip(upper)
        .zip(steps)
        .map(|((&lower, &upper), &step)| [lower, upper, step])
        .collect()
}

fn affine_for<'c>(rewriter: &mut Rewriter<'_, 'c>, body: Block<'c>) -> Result<Values<'c>> {
    let mut operands = rewriter.source.operands();
    let lower = apply(rewriter, "lowerBoundMap", &mut operands)?;
    let upper = apply(rewriter, "upperBoundMap", &mut operands)?;
    let step = rewriter.constant(rewriter.index, rewriter.expect(rewriter.source.integer("step"))?);
    let bounds = [extremum(rewriter, &lower, true)?, extremum(rewriter, &upper, false)?, step];
    Ok(rewriter.repeat(bounds, &Vec::from_iter(operands), |rewriter, counter, carried| {
        rewriter.inline(body, &[&[counter], carried].concat())
    }))
}

fn parallel<'c>(rewriter: &mut Rewriter<'_, 'c>, body: Block<'c>) -> Result<Values<'c>> {
    let (operands, rank) = (Vec::from_iter(rewriter.source.operands()), body.arguments().count());
    let bounds = zip_bounds(&operands[..rank], &operands[rank..], &operands[2 * rank..]);
    let reductions = Vec::from_iter(rewriter.expect(body.terminator())?.blocks());
    Ok(nest(rewriter, &bounds, &[], &operands[3 * rank..], &mut |rewriter, counters, carried| {
        let terms = rewriter.inline(body, counters);
        let pairs = carried.iter().zip(terms).zip(&reductions);
        pairs
            .flat_map(|((&sum, term), &reduction)| rewriter.inline(reduction, &[sum, term]))
            .collect()
    }))
}

fn forall<'c>(rewriter: &mut Rewriter<'_, 'c>, body: Block<'c>) -> Result<Values<'c>> {
    let op = rewriter.source;
    if op.results().next().is_some() {
        return Err(rewriter.fail(unsupported!("it has tensors; bufferize it first")));
    }
    let mut operands = op.operands();
    let mut list = |name| {
        let list = rewriter.expect(Mixed::list(op, name, &mut operands))?;
        Ok(rewriter.mixed(&list))
    };
    let bounds =
        zip_bounds(&list("staticLowerBound")?, &list("staticUpperBound")?, &list("staticStep")?);
    Ok(nest(rewriter, &bounds, &[], &[], &mut |rewriter, counters, _| {
        rewriter.inline(body, counters)
    }))
}

fn affine_parallel<'c>(rewriter: &mut Rewriter<'_, 'c>, body: Block<'c>) -> Result<Values<'c>> {
    let op = rewriter.source;
    let list = |name| op.attribute(name).map(AttributeExt::elements).unwrap_or_default();
    let mut steps = Vec::new();
    for step in list("steps") {
        steps.push(rewriter.constant(rewriter.index, rewriter.expect(step.to_integer())?));
    }
    let mut operands = op.operands();
    let lower = apply(rewriter, "lowerBoundsMap", &mut operands)?;
    let upper = apply(rewriter, "upperBoundsMap", &mut operands)?;
    let lower = bound_of_each_group(rewriter, &lower, "lowerBoundsGroups", true)?;
    let upper = bound_of_each_group(rewriter, &upper, "upperBoundsGroups", false)?;

    let (mut combiners, mut initial) = (Vec::new(), Vec::new());
    for (kind, result) in list("reductions").into_iter().zip(op.results()) {
        let name = kind_number(rewriter.context, kind).and_then(combiner);
        let name = name
            .ok_or_else(|| rewriter.fail(invalid!("'assign' is no reduction; use another kind")))?;
        combiners.push(name);
        initial.push(identity(rewriter, name, result.ty()));
    }
    let bounds = zip_bounds(&lower, &upper, &steps);
    Ok(nest(rewriter, &bounds, &[], &initial, &mut |rewriter, counters, carried| {
        let terms = rewriter.inline(body, counters);
        let pairs = carried.iter().zip(terms).zip(&combiners);
        pairs.map(|((&sum, term), name)| rewriter.binary(name, sum, term)).collect()
    }))
}

/// Emits a bound for each dimension: the greatest of its lower bounds, or the least of its upper
/// ones. The attribute `groups` says how many of `all` belong to each.
fn bound_of_each_group<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    mut all: &[Value<'c>],
    groups: &str,
    is_lower: bool,
) -> Result<Values<'c>> {
    let lengths = rewriter.source.attribute(groups).and_then(AttributeExt::to_bits);
    // A splat attribute has only one length, which stands for all.
    let mut lengths = lengths.unwrap_or_default().into_iter().cycle();
    let mut bounds = Vec::new();
    while !all.is_empty() {
        let group = lengths.next().and_then(|length| all.split_off(..length as usize));
        bounds.push(extremum(rewriter, rewriter.expect(group)?, is_lower)?);
    }
    Ok(bounds)
}

/// Emits the identity element of the op `combiner`.
fn identity<'c>(rewriter: &mut Rewriter<'_, 'c>, combiner: &str, ty: Type<'c>) -> Value<'c> {
    let least = i64::MIN >> (64 - ty.lane().bit_width().unwrap_or(32).min(64));
    match combiner {
        ops::arith::MAXIMUMF => rewriter.float(ty, f64::NEG_INFINITY),
        ops::arith::MINIMUMF => rewriter.float(ty, f64::INFINITY),
        ops::arith::MAXNUMF | ops::arith::MINNUMF => rewriter.float(ty, f64::NAN),
        ops::arith::MULF | ops::arith::MULI => rewriter.constant(ty, 1),
        ops::arith::ANDI | ops::arith::MINUI => rewriter.constant(ty, -1),
        ops::arith::MAXSI => rewriter.constant(ty, least),
        ops::arith::MINSI => rewriter.constant(ty, !least),
        _ => rewriter.constant(ty, 0),
    }
}

/// Emits an `scf.for` as an `scf.while`, because its counter's type may have to be emulated. The
/// last step goes only as far as the upper bound, since the counter could otherwise wrap.
fn count_with_while<'c>(rewriter: &mut Rewriter<'_, 'c>, body: Block<'c>) -> Values<'c> {
    let op: Op = rewriter.source;
    let (end, step) = (op.operand(1), op.operand(2));
    let is_unsigned = op.attribute("unsignedCmp").is_some();
    let initial = Vec::from_iter(op.operands().take(1).chain(op.operands_from(3)));
    let types = Vec::from_iter(initial.iter().map(|value| value.ty()));
    let blocks = [(); 2].map(|()| rewriter.context.builder.block(&types, op.location()));
    let new =
        rewriter.insert(NewOp::new(ops::scf::WHILE, &initial).regions(&blocks).results(&types));
    let [before, after] = blocks.map(|block| Vec::from_iter(block.arguments()));
    rewriter.within(blocks[0], |rewriter| {
        let less = if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
        let goes_on = rewriter.compare(less, before[0], end);
        rewriter.insert(NewOp::new(ops::scf::CONDITION, &[&[goes_on], &before[..]].concat()));
    });
    rewriter.fill(blocks[1], |rewriter| {
        let carried = rewriter.inline(body, &after);
        let left = rewriter.binary(ops::arith::SUBI, end, after[0]);
        let stride = rewriter.binary(ops::arith::MINUI, step, left);
        [vec![rewriter.binary(ops::arith::ADDI, after[0], stride)], carried].concat()
    });
    new.results().skip(1).collect()
}
