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
    // Inlining frees terminators, so only ops with regions can be listed beforehand.
    for op in Vec::from_iter(module.walk().filter(|op| op.blocks().next().is_some())) {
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

/// A search by the case's position, so that the depth is the logarithm of the number of cases.
fn switch_to_ifs<'c>(context: &Context<'c>, switch: Op<'c>) {
    let cases = switch.attribute("cases").and_then(Attribute::to_integers).unwrap_or_default();
    if cases.is_empty() {
        return inline(switch);
    }
    let (mut emit, subject) = (Emitter::new(context, switch), switch.operand(0));
    // The default's region comes first.
    let mut position = emit.arith_constant(subject.ty(), 0);
    for (&case, number) in cases.iter().zip(1..) {
        let [case, number] = [case, number].map(|it| emit.arith_constant(subject.ty(), it));
        let is_this = compare(context, &emit, Predicate::Equal, [subject, case]);
        position = emit.op("arith.select", &[is_this, number, position], subject.ty());
    }
    let bodies = Vec::from_iter((0..).zip(switch.blocks()));
    let choice = choose_body(context, &mut emit, switch, position, &bodies);
    switch.results().zip(choice.results()).for_each(|(old, new)| old.replace_with(new));
    switch.erase();
}

/// There are at least two `bodies`, each with its position.
fn choose_body<'c>(
    context: &Context<'c>,
    emit: &mut Emitter<'c>,
    switch: Op<'c>,
    position: Value<'c>,
    bodies: &[(i64, Block<'c>)],
) -> Op<'c> {
    let (low, high) = bodies.split_at(bodies.len() / 2);
    let middle = emit.arith_constant(position.ty(), high[0].0);
    let is_low = [compare(context, emit, Predicate::UnsignedLess, [position, middle])];
    let types = Vec::from_iter(switch.results().map(Value::ty));
    let branches = [emit.new_block(&[]), emit.new_block(&[])];
    let choice = emit.insert(NewOp::new("scf.if", &is_low).regions(&branches).results(&types));
    for (half, branch) in [low, high].into_iter().zip(branches) {
        if let [(_, only)] = half {
            Vec::from_iter(only.ops()).into_iter().for_each(|op| op.move_to(Place::EndOf(branch)));
        } else {
            emit.move_to(Place::EndOf(branch));
            let inner = choose_body(context, emit, switch, position, half);
            emit.move_to(Place::EndOf(branch));
            emit.insert(NewOp::new("scf.yield", &Vec::from_iter(inner.results())));
        }
    }
    choice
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
