//! Rewrites the many ops that users bring as a few *core* ones, so that the later steps handle each
//! idea once.
//!
//! ```text
//! %j = affine.apply affine_map<(i) -> (i mod 8 + 1)>(%i)    =>    %r = arith.andi %i, %c7
//!                                                                 %j = arith.addi %r, %c1
//! ```
//!
//! The core ops are:
//!
//! - those of `arith`, except the ones that simpler ones define, such as `arith.ceildivsi`;
//! - those of `math`, `vector`, `memref` and `func`, and the branches of `cf`;
//! - `scf.if`, `scf.for`, `scf.while` and `scf.execute_region`;
//! - the ops that make a complex number and take one apart.
//!
//! Upstream has passes for many of these rewrites, but builds of MLIR differ in which they link.
//!
//! One walk lists the ops to rewrite. Each goes once to the file for its dialect, which emits only
//! core ops through the [`Rewriter`], so nothing is iterated to a fixed point. The ops of [`gpu`]
//! come last, as they depend on the target and on their whole kernel.

mod affine;
mod arith;
mod complex;
mod control;
mod gpu;
mod index;
mod linalg;
mod loops;
mod negative;
mod rewriter;
mod vector;

use std::str::FromStr;

pub use self::control::guard_loop_results;
use self::rewriter::{Result, Rewriter};
use super::origins::Origins;
use crate::mlir::{Context, Op, OpKinds, ops};
use crate::spirv::Target;

/// Which file expands an op.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Affine(affine::Kind),
    Arith(arith::Kind),
    Complex(complex::Kind),
    Control(control::Kind),
    Loop(loops::Kind),
    Index,
    Linalg,
    Gpu,
    SignedToFloat,
    TypeCast,
}

impl FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        match name.split_once('.').unwrap_or_default().0 {
            "index" => Ok(Self::Index),
            "linalg" => Ok(Self::Linalg),
            "gpu" => Ok(Self::Gpu),
            _ if name == ops::vector::TYPE_CAST => Ok(Self::TypeCast),
            _ if name == ops::arith::SITOFP => Ok(Self::SignedToFloat),
            "complex" => name.parse().map(Self::Complex),
            _ => (name.parse().map(Self::Affine))
                .or_else(|_| name.parse().map(Self::Arith))
                .or_else(|_| name.parse().map(Self::Control))
                .or_else(|_| name.parse().map(Self::Loop)),
        }
    }
}

/// Expands every op in `module` that is not core. An op that is refused is reported and stays as it
/// is, and the rest are still expanded.
pub fn expand<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
    origins: &mut Origins<'c>,
) -> Result {
    let mut ops = survey(module);
    if let Some(&(first, _)) = ops.iter().find(|&&(_, kind)| kind == Kind::Linalg) {
        linalg::lower_to_loops(context, module, first)?;
        // The pass has replaced every op in the module, so the list is stale.
        ops = survey(module);
    }
    let mut rewriter = Rewriter::new(context, module, target, origins);
    let gpu_ops = Vec::from_iter(ops.iter().filter(|it| it.1 == Kind::Gpu).map(|it| it.0));
    let outcome = rewrite(&mut rewriter, ops);
    let outcome = gpu::expand(&mut rewriter, module, &gpu_ops).and(outcome);
    rewriter.erase_replaced();
    outcome
}

/// Expands a function of host code, where an index has 64 bits. Assertions and switches stay for
/// the interpreter, and complex numbers and vectors are left for kernels to compute.
pub fn expand_host<'c>(context: &Context<'c>, function: Op<'c>) -> Result {
    let mut ops = survey(function);
    ops.retain(|it| {
        !matches!(
            it.1,
            Kind::Complex(_)
                | Kind::SignedToFloat
                | Kind::TypeCast
                | Kind::Control(control::Kind::Assert | control::Kind::Switch)
        )
    });
    let (target, mut origins) = (Target::default(), Origins::of(function));
    let mut rewriter = Rewriter::new(context, function, &target, &mut origins);
    rewriter.index_bits = 64;
    rewrite(&mut rewriter, ops)
}

/// Expands each of `ops` but those of `gpu`, which need a plan for their whole kernel.
fn rewrite<'c>(rewriter: &mut Rewriter<'_, 'c>, ops: Vec<(Op<'c>, Kind)>) -> Result {
    let mut outcome = Ok(());
    // A definition comes before its uses, so a use sees the constant that it has become.
    for (op, kind) in ops {
        rewriter.begin(op);
        let expansion = match kind {
            Kind::Affine(kind) => affine::expand(rewriter, kind),
            Kind::Arith(kind) => arith::expand(rewriter, kind),
            Kind::Complex(kind) => complex::expand(rewriter, kind),
            Kind::Control(kind) => control::expand(rewriter, kind),
            Kind::Loop(kind) => loops::expand(rewriter, kind),
            Kind::Index => index::expand(rewriter),
            Kind::SignedToFloat => negative::expand(rewriter),
            Kind::TypeCast => vector::expand_type_cast(rewriter),
            Kind::Linalg | Kind::Gpu => Ok(None),
        };
        match expansion {
            Ok(values) => values.iter().for_each(|values| rewriter.replace(values)),
            Err(failure) => outcome = Err(failure),
        }
    }
    rewriter.erase_replaced();
    outcome
}

/// Lists the ops that may need rewriting, each before those inside it.
fn survey<'c>(module: Op<'c>) -> Vec<(Op<'c>, Kind)> {
    let mut kinds = OpKinds::default();
    module.walk().filter_map(|op| Some((op, kinds.of(op)?))).collect()
}
