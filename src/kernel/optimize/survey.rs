//! Finds what a module needs of a device before it is optimised, which is its [`Baseline`].
//!
//! The features that an application enables must not depend on the level of optimisation, so these
//! needs are declared whether or not the finished code has them:
//!
//! ```text
//! an op on i64, even if it is folded away          Int64
//! a product of two bytes, even at -O0              DotProduct, DotProductInput4x8BitPacked
//! gpu.lane_id, even if nothing comes to use it     GroupNonUniform
//! ```
//!
//! A capability that the target lacks is left out.

use std::collections::BTreeSet;

use khronos::Capability::{self, *};
use rustc_hash::FxHashSet;

use super::dot::factors;
use crate::kernel::baseline::Baseline;
use crate::kernel::select::FloatOps;
use crate::mlir::{Context, Op, Type, ops};
use crate::spirv::{self, Scalar, Target};

/// Gathers the needs of functions that have not been optimised yet.
pub struct Survey<'s, 'c> {
    target: &'s Target,
    types: FxHashSet<Type<'c>>,
    capabilities: BTreeSet<Capability>,
    float_widths: BTreeSet<u32>,
    float_ops: FloatOps<'c>,
}

impl<'s, 'c> Survey<'s, 'c> {
    pub fn new(target: &'s Target) -> Self {
        let (types, capabilities, float_widths, float_ops) = Default::default();
        Self { target, types, capabilities, float_widths, float_ops }
    }

    /// Adds the needs of `functions`. Returns whether they have a product of two bytes and the
    /// target has the packed dot product, which could replace it.
    pub fn add(&mut self, functions: &[Op<'c>]) -> bool {
        let for_dot_products = [DotProduct, DotProductInput4x8BitPacked];
        let has_instruction = for_dot_products.iter().all(|&it| self.target.has(it));
        let mut has_dot_products = false;
        for op in functions.iter().flat_map(|function| function.walk()) {
            self.types.extend(op.results().map(|result| result.ty()));
            self.float_widths.extend(self.float_ops.widths(op).into_iter().flatten());
            match op.name() {
                ops::arith::MULI if has_instruction => {
                    has_dot_products |= factors(op.result()).is_some()
                }
                ops::gpu::LANE_ID
                | ops::gpu::SUBGROUP_ID
                | ops::gpu::SUBGROUP_SIZE
                | ops::gpu::NUM_SUBGROUPS => {
                    self.capabilities.insert(GroupNonUniform);
                }
                _ => {}
            }
        }
        self.capabilities.extend(for_dot_products.into_iter().filter(|_| has_dot_products));
        has_dot_products
    }

    /// Returns the needs of all the functions that were added.
    pub fn finish(mut self, context: &Context<'c>) -> Baseline {
        let for_arithmetic = |ty| match context.spirv_type(ty) {
            Ok(spirv::Type::Scalar(scalar) | spirv::Type::Vector(scalar, _)) => {
                arithmetic_capability(scalar)
            }
            _ => None,
        };
        self.capabilities.extend(self.types.into_iter().filter_map(for_arithmetic));
        self.capabilities.retain(|&capability| self.target.has(capability));
        Baseline { capabilities: self.capabilities, float_widths: self.float_widths }
    }
}

/// Returns the capability that computing with `scalar` needs, if any.
fn arithmetic_capability(scalar: Scalar) -> Option<Capability> {
    Some(match scalar {
        Scalar::Int(8, _) => Int8,
        Scalar::Int(16, _) => Int16,
        Scalar::Int(64, _) => Int64,
        Scalar::Float(16) => Float16,
        Scalar::Float(64) => Float64,
        _ => return None,
    })
}
