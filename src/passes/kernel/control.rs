//! Rewrites the control flow that upstream's conversion lacks or gets wrong.

use crate::mlir::{Attribute, AttributeExt, Block, Context, NewOp, Op, Place, Value};
use crate::passes::emitter::{Emitter, constant_value};

/// Of `arith.cmpi`.
#[derive(Clone, Copy)]
enum Predicate {
    Equal = 0,
    SignedLess = 2,
    UnsignedLess = 6,
}

pub fn simplify<'c>(context: &Context<'c>, module: Op<'c>) {
    for op in Vec::from_iter(module.walk()) {
        match op.name() {
            // A variable lasts as long as its function, so a scope for allocas has nothing to do.
            "memref.alloca_scope" | "scf.execute_region" if op.blocks().count() == 1 => inline(op),
            "scf.index_switch" => switch_to_ifs(context, op),
            "scf.for" => guard_results(context, op),
            _ => {}
        }
    }
}

fn inline(op: Op) {
    let mut body = Vec::from_iter(op.children());
    let returned = body.pop().into_iter().flat_map(Op::operands);
    op.results().zip(returned).for_each(|(result, value)| result.replace_with(value));
    body.into_iter().for_each(|inner| inner.move_to(Place::Before(op)));
    op.erase();
}

fn switch_to_ifs<'c>(context: &Context<'c>, switch: Op<'c>) {
    let cases = switch.attribute("cases").and_then(Attribute::to_integers).unwrap_or_default();
    let (mut emit, bodies) = (Emitter::new(context, switch), Vec::from_iter(switch.blocks()));
    let (subject, types) = (switch.operand(0), Vec::from_iter(switch.results().map(Value::ty)));
    let fill = |from: Block<'c>, to| {
        Vec::from_iter(from.ops()).into_iter().for_each(|op| op.move_to(Place::EndOf(to)))
    };
    // The default comes first, and is the last else branch.
    for (number, (&case, &body)) in cases.iter().zip(&bodies[1..]).enumerate() {
        let case = emit.arith_constant(subject.ty(), case);
        let is_this = [compare(context, &emit, Predicate::Equal, [subject, case])];
        let branches = [emit.new_block(&[]), emit.new_block(&[])];
        let choice = emit.insert(NewOp::new("scf.if", &is_this).regions(&branches).results(&types));
        match number {
            0 => {
                switch.results().zip(choice.results()).for_each(|(old, new)| old.replace_with(new))
            }
            _ => drop(emit.insert(NewOp::new("scf.yield", &Vec::from_iter(choice.results())))),
        }
        fill(body, branches[0]);
        emit.move_to(Place::EndOf(branches[1]));
    }
    match emit.place() {
        Place::EndOf(last) => {
            fill(bodies[0], last);
            switch.erase();
        }
        _ => inline(switch),
    }
}

/// Upstream sets a loop's results only in its body, so one that never runs would give garbage.
fn guard_results<'c>(context: &Context<'c>, op: Op<'c>) {
    let bounds = [op.operand(0), op.operand(1)];
    let runs = matches!(bounds.map(constant_value), [Some(first @ 0..), Some(end)] if first < end);
    let Some(next) = op.next().filter(|_| !runs && op.results().any(Value::is_used)) else {
        return;
    };
    let emit = Emitter::new(context, next);
    let less = if op.attribute("unsignedCmp").is_some() {
        Predicate::UnsignedLess
    } else {
        Predicate::SignedLess
    };
    let has_run = compare(context, &emit, less, bounds);
    for (result, initial) in
        op.results().zip(op.operands_from(3)).filter(|(result, _)| result.is_used())
    {
        let users = result.uses();
        let guarded = emit.op("arith.select", &[has_run, result, initial], result.ty());
        users.into_iter().for_each(|(user, number)| user.set_operand(number, guarded));
    }
}

fn compare<'c>(
    context: &Context<'c>,
    emit: &Emitter<'c>,
    predicate: Predicate,
    operands: [Value<'c>; 2],
) -> Value<'c> {
    let long = context.mlir_type(&crate::spirv::Scalar::I64.into());
    let predicate = [("predicate", Attribute::integer(long, predicate as i64))];
    emit.insert(NewOp::new("arith.cmpi", &operands).attributes(&predicate).result(emit.bool))
        .result()
}
