//! The layout passes: they give offsets and strides to what buffers hold, and
//! retype what follows from that.
//!
//! The [`retyper`] says what a variable's type becomes; there alone the two passes
//! differ. One walk finds the [`ties`] between a module's types, and the [`solver`]
//! spreads the variables' new types along them. Where two layouts meet, a struct
//! or array gets one of the [`copies`]; a pointer cannot be converted.

mod copies;
mod retyper;
mod solver;
mod survey;
mod ties;
mod wrap;

use self::retyper::Retyper;
use self::solver::{Outcome, solve};
use self::ties::Ties;
use super::{CompositeLayoutOptions, DecorateLayoutOptions, Pass};
use crate::mlir::{Context, Failure, Op, ops};
use crate::spirv::layout::{RuleChoice, Rules};

pub use self::survey::survey;

/// `decorate-spirv-composite-type-layout`.
pub struct CompositeLayout;

impl Pass for CompositeLayout {
    type Options = CompositeLayoutOptions;

    fn new(_: Self::Options) -> Result<Self, String> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        lay_out_each(context, root.children(), RuleChoice::Everywhere(Rules::Upstream))
    }
}

/// `spirvane-decorate-layout`.
pub struct DecorateLayout(RuleChoice);

impl Pass for DecorateLayout {
    type Options = DecorateLayoutOptions;

    fn new(options: Self::Options) -> Result<Self, String> {
        options.rules.parse().map(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        lay_out_each(context, root.walk(), self.0)
    }
}

fn spirv_modules<'c>(ops: impl Iterator<Item = Op<'c>>) -> Vec<Op<'c>> {
    ops.filter(|op| op.name() == ops::spirv::MODULE).collect()
}

fn lay_out_each<'c>(
    context: &Context<'c>,
    ops: impl Iterator<Item = Op<'c>>,
    choice: RuleChoice,
) -> Result<(), Failure> {
    // Report on every module, not only the first that fails.
    let outcomes =
        spirv_modules(ops).into_iter().map(|module| lay_out(module, Retyper::new(context, choice)));
    outcomes.fold(Ok(()), Result::and)
}

/// On failure the module is as it was, but that variables may have been wrapped.
fn lay_out<'c>(module: Op<'c>, mut retyper: Retyper<'_, 'c>) -> Result<(), Failure> {
    let mut to_wrap = Vec::from_iter(module.children().filter(|&op| retyper.lacks_block(op)));
    let solution = loop {
        wrap::wrap_in_structs(retyper.context, module, &to_wrap)?;
        let ties = Ties::of(module, &mut retyper);
        match solve(ties, &mut retyper)? {
            Outcome::Solved(solution) => break solution,
            Outcome::MustWrap(variables) => to_wrap = variables,
        }
    };
    solution.apply(&mut retyper);
    Ok(())
}
