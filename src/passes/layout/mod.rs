//! The layout passes, which give offsets and strides to the types in buffers.
//!
//! # The problem
//!
//! Vulkan needs an offset on each member, and a stride on each array, of whatever a buffer holds.
//! In MLIR those numbers are part of the type, so laying out a variable changes the type of every
//! pointer into it and of every value that is loaded from it. Those values flow on through calls
//! and branches, and may reach memory that has another layout, or must have none:
//!
//! ```text
//! @buffer : ptr<struct<(i32, array<2 x f32>)>, StorageBuffer>
//! %member = spirv.AccessChain %buffer[1]
//! %value = spirv.Load %member : array<2 x f32>
//! spirv.Store "Function" %local, %value
//! ```
//!
//! becomes
//!
//! ```text
//! @buffer : ptr<struct<(i32 [0], array<2 x f32, stride=4> [4]), Block>, StorageBuffer>
//! %member = spirv.AccessChain %buffer[1]
//! %value = spirv.Load %member : array<2 x f32, stride=4>
//! %x = spirv.CompositeExtract %value[0]
//! %y = spirv.CompositeExtract %value[1]
//! %copy = spirv.CompositeConstruct %x, %y : array<2 x f32>
//! spirv.Store "Function" %local, %copy
//! ```
//!
//! # The idea
//!
//! This is type inference, with the variables' new types as the known facts.
//!
//! 1. [`collect`] walks the module once, and records the [`constraints`] among its types: which
//!    must be equal, and which are contained in others.
//! 2. The [`retyper`] lays out each variable's type. The two passes differ only in its rules.
//! 3. The [`solver`] propagates those types from each whole to its parts.
//! 4. Where a value's type is not the one that an op needs, [`copies`] converts it. A pointer
//!    cannot be converted, so there the pass fails, unless it helps to [`wrap`] a variable in a
//!    struct.
//!
//! No type changes until all are known. The arithmetic of offsets and strides is in
//! [`crate::spirv::layout`], and [`placeholders`] keeps a specialized length out of it.

mod collect;
mod constraints;
mod copies;
mod placeholders;
mod retyper;
mod solver;
mod survey;
mod wrap;

use self::retyper::Retyper;
use self::solver::{Outcome, solve};
use super::pass::{CompositeLayoutOptions, DecorateLayoutOptions, Pass};
use crate::Error;
use crate::mlir::{Context, Failure, Op, Root, ops};
use crate::spirv::layout::{RuleChoice, Rules};

pub use self::survey::survey;

/// `decorate-spirv-composite-type-layout`, the drop-in, which follows upstream's layout rules.
pub struct CompositeLayout;

impl Pass for CompositeLayout {
    type Options = CompositeLayoutOptions;

    fn new(_: Self::Options) -> Result<Self, Error> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let root = root.into_op();
        lay_out_each(context, root.children(), RuleChoice::Everywhere(Rules::Upstream))
    }
}

/// `spirvane-decorate-layout`, which follows the rules of Vulkan that its option names.
pub struct DecorateLayout(RuleChoice);

impl Pass for DecorateLayout {
    type Options = DecorateLayoutOptions;

    fn new(options: Self::Options) -> Result<Self, Error> {
        RuleChoice::from_name(&options.rules).map(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        lay_out_each(context, root.into_op().walk(), self.0)
    }
}

/// Lays out each `spirv.module` among `ops`.
fn lay_out_each<'c>(
    context: &Context<'c>,
    ops: impl Iterator<Item = Op<'c>>,
    choice: RuleChoice,
) -> Result<(), Failure> {
    let modules = Vec::from_iter(ops.filter(|op| op.name() == ops::spirv::MODULE));
    // Report on every module, not only the first that fails.
    let outcomes =
        modules.into_iter().map(|module| lay_out(module, Retyper::new(context, module, choice)));
    outcomes.fold(Ok(()), Result::and)
}

/// Lays out one module. If it fails, the module is unchanged, except that variables may have been
/// wrapped in structs.
fn lay_out<'c>(module: Op<'c>, mut retyper: Retyper<'_, 'c>) -> Result<(), Failure> {
    let mut to_wrap = Vec::from_iter(module.children().filter(|&op| retyper.lacks_block(op)));
    let solution = loop {
        wrap::wrap_in_structs(retyper.context, module, &to_wrap)?;
        let constraints = collect::constraints(module, &mut retyper);
        match solve(constraints, &mut retyper)? {
            Outcome::Solved(solution) => break solution,
            Outcome::MustWrap(variables) => to_wrap = variables,
        }
    };
    solution.apply(&mut retyper);
    Ok(())
}
