//! Each `cfg` picks one case for `../misuse.test`. Only `right_use` compiles.

#![allow(unused)]

use spirvane::melior::ir::{Attribute, Module};
use spirvane::mlir_layer::{Context, Op, Place, Root, Session};

#[cfg(right_use)]
fn case(session: &mut Session, module: &Module) {
    let op = module.as_operation().to_raw();
    // SAFETY: the module is alive.
    let count = unsafe {
        session.run(op, |context, root| {
            let (root, _) = root.in_parallel(context, |_, functions| functions.collect());
            root.set_attribute("mark", context.unit());
            context.builder.copy(root).insert(Place::After(root));
            Ok(root.children().count())
        })
    };
}

#[cfg(returned)]
fn case(session: &mut Session, module: &Module) {
    // SAFETY: the module is alive.
    let root = unsafe { session.run(module.as_operation().to_raw(), |_, root| Ok(root)) };
}

#[cfg(stored)]
fn case(session: &mut Session, module: &Module) {
    let mut kept = None;
    // SAFETY: the module is alive.
    unsafe { session.run(module.as_operation().to_raw(), |_, root| Ok(kept = Some(root.into_op()))) };
}

#[cfg(inserted_twice)]
fn case<'c>(context: &Context<'c>, op: Op<'c>) {
    let copy = context.builder.copy(op);
    copy.insert(Place::Before(op));
    copy.insert(Place::After(op));
}

#[cfg(foreign_attribute)]
fn case(op: Op) {
    let other = spirvane::melior::Context::new();
    op.set_attribute("mark", Attribute::unit(&other));
}

#[cfg(foreign_location)]
fn case(context: &Context, op: Op) {
    let other = spirvane::melior::Context::new();
    context.remark(spirvane::melior::ir::Location::unknown(&other), "it may be freed");
}

#[cfg(shared_between_threads)]
fn case<'c>(context: &Context<'c>, root: Root<'c>, shared: Op<'c>) {
    root.in_parallel(context, |context, _| {
        shared.set_attribute("mark", context.unit());
        Vec::new()
    });
}

#[cfg(changed_before_threads)]
fn case<'c>(context: &Context<'c>, root: Root<'c>) {
    root.into_op().set_attribute("mark", context.unit());
    root.in_parallel(context, |_, _| Vec::new());
}

#[cfg(forged)]
fn case(module: &Module) {
    // SAFETY: there is none; the handle could outlive the module.
    unsafe { Op::from_raw(module.as_operation().to_raw()) };
}

#[cfg(entered_safely)]
fn case(session: &mut Session, module: &Module) {
    session.run(module.as_operation().to_raw(), |_, _| Ok(()));
}

#[cfg(printed_unverified)]
fn case(op: Op) {
    op.verified_text();
}
