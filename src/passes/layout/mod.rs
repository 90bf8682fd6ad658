//! `decorate-spirv-composite-type-layout`: gives offsets and strides to the
//! structs that buffer variables point at, and retypes what follows from them.
//!
//! A pointer cannot be converted, so all [`pointers`] that are tied to such a
//! variable change type with it. A loaded struct or array can, so where one of
//! those [`values`] meets a type with another layout it is copied.

mod pointers;
mod retyper;
mod values;

use self::pointers::Pointers;
use self::retyper::Retyper;
use super::{CompositeLayoutOptions, Pass};
use crate::mlir::{Context, Failure, Op};

pub struct CompositeLayout;

impl Pass for CompositeLayout {
    type Options = CompositeLayoutOptions;

    fn new(_: Self::Options) -> Result<Self, String> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let modules = root.children().filter(|op| op.name() == "spirv.module");
        // Report on every module, not only the first that fails.
        modules.map(|module| lay_out(context, module)).fold(Ok(()), Result::and)
    }
}

/// Changes nothing unless it succeeds.
fn lay_out<'c>(context: &Context<'c>, module: Op<'c>) -> Result<(), Failure> {
    let mut retyper = Retyper::new(context);
    let mut buffers = Vec::new();
    for op in module.children() {
        if op.name() == "spirv.GlobalVariable" && retyper.changes_variable(op)? {
            buffers.push(op);
        }
    }
    if buffers.is_empty() {
        return Ok(());
    }
    let pointers = Pointers::tied_to(&buffers, module, &mut retyper)?;
    let values = values::Plan::new(&pointers, &mut retyper)?;
    pointers.apply(context);
    values.apply(context);
    // A cast to the layout that a pointer now has is no longer valid.
    for cast in Vec::from_iter(module.walk().filter(|op| op.name() == "spirv.Bitcast")) {
        if cast.operand(0).ty() == cast.result().ty() && cast.operand(0) != cast.result() {
            cast.result().replace_with(cast.operand(0));
            cast.erase();
        }
    }
    Ok(())
}
