//! Expands control flow other than loops: switches, scopes and assertions.
//!
//! An `scf.index_switch` becomes a tree of `scf.if`s on the number of the matching case. A scope of
//! one block is inlined. An assertion is dropped, unless the module is to be checked as it runs.
//!
//! ```text
//! scf.index_switch %i        =>    %n = %i == 7 ? 1 : %i == 9 ? 2 : 0
//! case 7 { A }                     if %n < 1 { C } else {
//! case 9 { B }                       if %n < 2 { A } else { B }
//! default { C }                    }
//! ```

use super::rewriter::{Expansion, Result, Rewriter, Values};
use crate::kernel::log::{FAULT, LOG, is_under};
use crate::kernel::origins::Origins;
use crate::mlir::{Attribute, AttributeExt, Block, Context, NewOp, Op, Value, op_kinds, ops};
use crate::passes::emitter::constant_value;
use crate::predicate::IntPredicate;
use crate::spirv::Target;

op_kinds! {
    pub enum Kind {
        Scope = ops::scf::EXECUTE_REGION | ops::memref::ALLOCA_SCOPE,
        IndexSwitch = ops::scf::INDEX_SWITCH,
        Switch = ops::cf::SWITCH,
        Assert = ops::cf::ASSERT,
    }
}

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>, kind: Kind) -> Expansion<'c> {
    let op = rewriter.source;
    Ok(match kind {
        // A variable lasts as long as its function, so a scope for allocas has nothing to do.
        Kind::Scope => match Vec::from_iter(op.blocks())[..] {
            [only] if only.terminator().is_some_and(|last| last.name() != ops::ub::UNREACHABLE) => {
                Some(rewriter.inline(only, &[]))
            }
            _ => None,
        },
        Kind::IndexSwitch => Some(index_switch(rewriter)),
        Kind::Switch if op.operand(0).ty() == rewriter.word => None,
        Kind::Switch => switch_on_case_number(rewriter).map(|()| None)?,
        Kind::Assert if is_under(op, LOG) => Some(log_failure(rewriter)),
        // Vulkan has no way to stop a dispatch, so with no log an assertion is taken to hold.
        Kind::Assert => Some(Vec::new()),
    })
}

/// Emits a branch that writes the assertion's message to the log, as a fault, if it does not hold.
fn log_failure<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Values<'c> {
    let (op, context) = (rewriter.source, rewriter.context);
    let message = op.string("msg").unwrap_or_default().replace('%', "%%");
    let format = [("format", context.string(&format!("assertion failed: {message}")))];
    rewriter.branch(op.operand(0), &[], |rewriter, holds| {
        if !holds {
            rewriter
                .insert(NewOp::new(ops::gpu::PRINTF, &[]).attributes(&format))
                .set_attribute(FAULT, context.unit());
        }
        Vec::new()
    })
}

/// Emits the position, from 1, of the first of `cases` that equals `subject`, or 0 if none does.
fn case_number<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    subject: Value<'c>,
    cases: &[i64],
) -> Value<'c> {
    let mut found = rewriter.constant(rewriter.word, 0);
    for (position, &case) in cases.iter().enumerate().rev() {
        // A case that does not fit in an index can never match one.
        if subject.ty() != rewriter.index
            || rewriter.index_bits == 64
            || i32::try_from(case).is_ok()
        {
            let case = rewriter.constant(subject.ty(), case);
            let is_this = rewriter.compare(IntPredicate::Eq, subject, case);
            let number = rewriter.constant(rewriter.word, position as i64 + 1);
            found = rewriter.select(is_this, number, found);
        }
    }
    found
}

/// Emits a binary search for the case, so that nesting grows only as the logarithm of their number.
fn index_switch<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Values<'c> {
    let op = rewriter.source;
    let cases = op.attribute("cases").and_then(Attribute::to_integers).unwrap_or_default();
    let number = case_number(rewriter, op.operand(0), &cases);
    // The default's region comes first, so each region's position is its case number.
    choose_body(rewriter, number, &Vec::from_iter((0..).zip(op.blocks())))
}

/// Emits the search among `bodies`, which are sorted by their case numbers.
fn choose_body<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    number: Value<'c>,
    bodies: &[(i64, Block<'c>)],
) -> Values<'c> {
    let (low, high) = bodies.split_at(bodies.len() / 2);
    if low.is_empty() {
        return high.iter().flat_map(|&(_, only)| rewriter.inline(only, &[])).collect();
    }
    let middle = rewriter.constant(number.ty(), high[0].0);
    let is_low = rewriter.compare(IntPredicate::Ult, number, middle);
    let types = Vec::from_iter(rewriter.source.results().map(Value::ty));
    rewriter.branch(is_low, &types, |rewriter, is_then| {
        choose_body(rewriter, number, if is_then { low } else { high })
    })
}

/// Makes a `cf.switch` branch on its [`case_number`], which is an i32, because the target may lack
/// the type of its operand.
fn switch_on_case_number(rewriter: &mut Rewriter) -> Result {
    let (op, count) = (rewriter.source, rewriter.source.successors().count() - 1);
    let cases = op.attribute("case_values").map_or(Some(Vec::new()), AttributeExt::to_bits);
    let cases = cases.ok_or_else(|| {
        rewriter.fail(over_limit!("its cases have more than 64 bits; truncate them"))
    })?;
    let cases = Vec::from_iter(cases.into_iter().map(|bits| bits as i64));
    op.set_operand(0, case_number(rewriter, op.operand(0), &cases));
    if count > 0 {
        let numbers = format!("dense<{:?}> : vector<{count}xi32>", Vec::from_iter(1..=count));
        op.set_attribute(
            "case_values",
            rewriter.expect(rewriter.context.parse_attribute(&numbers))?,
        );
    }
    Ok(())
}

/// Wraps an `scf.if` around each `scf.for` whose results are used, and whose body may never run.
/// The other arm yields the loop's initial values.
///
/// This is for users who run upstream's conversion to SPIR-V next. That sets a loop's results only
/// in its body, so a loop of no iterations would give garbage.
pub fn guard_loop_results<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
    origins: &mut Origins<'c>,
) {
    let mut rewriter = Rewriter::new(context, module, target, origins);
    for op in Vec::from_iter(module.walk().filter(|op| op.name() == ops::scf::FOR)) {
        let (first, end) = (op.operand(0), op.operand(1));
        let bounds = constant_value(first).zip(constant_value(end));
        let always_runs = bounds.is_some_and(|(first, end)| (0..end).contains(&first));
        if always_runs || !op.results().any(Value::is_used) {
            continue;
        }
        rewriter.begin(op);
        let is_unsigned = op.attribute("unsignedCmp").is_some();
        let less = if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
        let (runs, types) =
            (rewriter.compare(less, first, end), Vec::from_iter(op.results().map(Value::ty)));
        let uses = Vec::from_iter(op.results().map(Value::uses));
        let results = rewriter.branch(runs, &types, |rewriter, runs| match runs {
            true => {
                op.move_to(rewriter.place);
                op.results().collect()
            }
            false => op.operands_from(3).collect(),
        });
        for (result, uses) in results.into_iter().zip(uses) {
            uses.into_iter().for_each(|(user, number)| user.set_operand(number, result));
        }
    }
}
