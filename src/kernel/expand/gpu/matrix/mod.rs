//! Expands the `gpu.subgroup_mma` ops, as cooperative matrices if the target has them for every
//! matrix in the module, and otherwise as [`plain`] arrays and loops.
//!
//! ```text
//! !gpu.mma_matrix<16x16xf32, "COp">
//! cooperative:          !spirv.coopmatrix<16x16xf32, Subgroup, MatrixAcc>
//! plain, 32 lanes:      !spirv.array<8 x f32>
//! ```
//!
//! In both forms a matrix is one value, which crosses regions and calls as any other does. So all
//! matrices first get their new types in place, and then each op is expanded by itself.

mod elements;
mod plain;
mod storage;
mod types;

use std::collections::hash_map::Entry;

use khronos::Capability::{GroupNonUniformArithmetic, GroupNonUniformShuffle};
use rustc_hash::FxHashMap;

use self::storage::Storage;
pub use self::types::Representation;
use self::types::{MAX_ELEMENTS, Matrix, Role, has_cooperative, is_matrix};
use super::demand::Demand;
use super::kernel::{Kernel, MatrixKind as Kind};
use super::plan::Plan;
use super::words::bitcast;
use crate::kernel::expand::rewriter::{Result, Rewriter, Values};
use crate::kernel::memory::calls::CallGraph;
use crate::mlir::{Attribute, AttributeExt, Block, NewOp, Op, Type, Value, ops};
use crate::spirv::{self, Scalar};

/// The matrices of one module.
pub struct Matrices<'c> {
    /// Every type in the module, with the matrix that it is, if any.
    types: FxHashMap<Type<'c>, Option<Matrix>>,
    /// The source's matrix values that are still to be retyped, in order.
    originals: Vec<Value<'c>>,
    storage: Storage<'c>,
}

/// Returns what the source op requires of its subgroup. `default_size` is the size that the kernel
/// is taken to be written for.
pub fn demand(
    rewriter: &Rewriter,
    kind: Kind,
    representation: Representation,
    default_size: u32,
) -> Demand {
    let is_plain = representation == Representation::Plain;
    // Every lane holds all of a plain `A` or `B`, so what one lane inserts must reach the others.
    let communicates = is_plain
        && kind == Kind::Insert
        && Matrix::read(rewriter.source.result().ty()).is_some_and(|matrix| matrix.role != Role::C);
    let can_read =
        [GroupNonUniformShuffle, GroupNonUniformArithmetic].map(|it| rewriter.target.has(it));
    let lacks = (communicates && can_read == [false; 2]).then_some(GroupNonUniformShuffle);
    Demand { lanes: if is_plain { default_size } else { 1 }, communicates, lacks }
}

impl<'c> Matrices<'c> {
    /// Finds the matrices in `module`, and chooses their representation.
    pub fn survey(
        rewriter: &mut Rewriter<'_, 'c>,
        module: Op<'c>,
        kernels: &[Kernel<'c>],
    ) -> Result<Self> {
        let mut this =
            Self { types: FxHashMap::default(), originals: Vec::new(), storage: Storage::new() };
        if !kernels.iter().any(Kernel::has_matrices) {
            return Ok(this);
        }
        for op in module.walk() {
            rewriter.begin(op);
            for value in op.results().chain(op.blocks().flat_map(Block::arguments)) {
                let ty = value.ty();
                if let Entry::Vacant(entry) = this.types.entry(ty) {
                    let too_large = || {
                        rewriter.fail(over_limit!(
                            "its matrix is past the limit of {MAX_ELEMENTS} elements"
                        ))
                    };
                    let matrix = is_matrix(ty).then(|| Matrix::read(ty).ok_or_else(too_large));
                    entry.insert(matrix.transpose()?);
                }
                if let Some(matrix) = this.types[&ty] {
                    this.originals.push(value);
                    this.storage.values.insert(value, matrix);
                }
            }
        }
        // The target must have each matrix alone, and the three of each product in one entry.
        let ops = kernels.iter().flat_map(|kernel| &kernel.ops).map(|&(op, _)| op);
        let products = ops.filter(|op| op.name() == ops::gpu::SUBGROUP_MMA_COMPUTE);
        let together =
            products.map(|op| Vec::from_iter(op.operands().map(|it| this.storage.values[&it])));
        let alone = this.types.values().flatten().map(|&matrix| vec![matrix]);
        if !alone.chain(together).all(|matrices| has_cooperative(rewriter, module, &matrices)) {
            this.storage.representation = Representation::Plain;
        }
        Ok(this)
    }

    pub fn representation(&self) -> Representation {
        self.storage.representation
    }

    /// Changes every matrix to its new type, in signatures too.
    pub fn retype(
        &mut self,
        rewriter: &mut Rewriter<'_, 'c>,
        graph: &CallGraph<'c>,
        plans: &[Plan<'c>],
    ) {
        if self.originals.is_empty() {
            return;
        }
        self.storage.fewest_lanes = plans.iter().map(Plan::fewest_lanes).min().unwrap_or(1);
        let types = self
            .types
            .iter()
            .filter_map(|(&old, &it)| Some((old, self.storage.type_of(rewriter, it?))));
        let types = FxHashMap::from_iter(types);
        for &function in &graph.functions {
            let (inputs, results) = function.signature();
            let new =
                |old: Vec<_>| Vec::from_iter(old.iter().map(|ty| *types.get(ty).unwrap_or(ty)));
            let signature = rewriter.context.function_type(&new(inputs), &new(results));
            function.set_attribute("function_type", Attribute::of_type(signature));
        }
        self.originals.iter().for_each(|value| value.set_type(types[&value.ty()]));
        for value in std::mem::take(&mut self.originals) {
            let Some(op) = value.defining_op() else { continue };
            rewriter.begin(op);
            let new = match op.name() {
                ops::ub::POISON => rewriter.op(ops::spirv::UNDEF, &[], value.ty()),
                // `OpSelect` takes an array only from SPIR-V 1.4, and never a cooperative matrix.
                ops::arith::SELECT => {
                    rewriter.branch(op.operand(0), &[value.ty()], |_, is_first| {
                        vec![op.operand(if is_first { 1 } else { 2 })]
                    })[0]
                }
                _ => continue,
            };
            self.storage.values.insert(new, self.storage.values[&value]);
            rewriter.replace(&[new]);
        }
    }

    /// Expands the source op. Returns None if it stays, for `memory` to lower.
    pub fn expand(
        &mut self,
        rewriter: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
        kind: Kind,
    ) -> Result<Option<Values<'c>>> {
        let op = rewriter.source;
        let has_float64 = rewriter.target.allows_value(&Scalar::Float(64).into());
        let mut matrices =
            op.operands().chain(op.results()).filter_map(|it| self.storage.values.get(&it));
        if !has_float64 && matrices.any(|matrix| matrix.element.bits() == 64) {
            let remedy = spirv::vulkan::remedy(khronos::Capability::Float64);
            return Err(rewriter.fail(unsupported!("a matrix of f64 needs {remedy}")));
        }
        if self.storage.representation == Representation::Plain && plan.workgroup.is_none() {
            return Err(rewriter.fail(unsupported!(
                "without cooperative matrices it must be in a kernel that has a workgroup size"
            )));
        }
        let storage = &mut self.storage;
        let result = match (kind, storage.representation) {
            (Kind::Load | Kind::Store, Representation::Cooperative) => return Ok(None),
            (Kind::Compute, Representation::Cooperative) => {
                multiply_cooperatively(storage, rewriter)
            }
            (Kind::Constant, Representation::Cooperative) => {
                let element =
                    rewriter.context.mlir_type(&storage.values[&op.result()].signless().into());
                let element = bitcast(rewriter, op.operand(0), element);
                rewriter.op(ops::spirv::COMPOSITE_CONSTRUCT, &[element], op.result().ty())
            }
            (Kind::Load, Representation::Plain) => plain::load(storage, rewriter, plan)?,
            (Kind::Store, Representation::Plain) => {
                return plain::store(storage, rewriter, plan).map(|()| Some(vec![]));
            }
            (Kind::Compute, Representation::Plain) => plain::multiply(storage, rewriter, plan)?,
            (Kind::Constant, Representation::Plain) => elements::fill(storage, rewriter, plan),
            (Kind::Elementwise, _) => elements::elementwise(storage, rewriter, plan)?,
            (Kind::Extract, _) => elements::extract(storage, rewriter, plan)?,
            (Kind::Insert, _) => elements::insert(storage, rewriter, plan)?,
        };
        if let Some(&matrix) = self.storage.values.get(&op.result()) {
            self.storage.values.insert(result, matrix);
        }
        Ok(Some(vec![result]))
    }
}

fn multiply_cooperatively<'c>(storage: &Storage<'c>, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
    let operands = Vec::from_iter(rewriter.source.operands());
    let [a, b] = [0, 1].map(|factor| storage.values[&operands[factor]].is_signed());
    // Devices pair unsigned factors with an unsigned accumulator. The sum has the same bits
    // either way, so the accumulator is marked as signed only if a factor is.
    let flags = [(a, "ASigned"), (b, "BSigned"), (a || b, "CSigned|ResultSigned")];
    let flags =
        Vec::from_iter(flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)));
    let flags = (!flags.is_empty()).then(|| {
        rewriter.context.parse_attribute(&format!(
            "#spirv.cooperative_matrix_operands_khr<{}>",
            flags.join("|")
        ))
    });
    let attributes = Vec::from_iter(flags.flatten().map(|flags| ("matrix_operands", flags)));
    let product = NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_MUL_ADD, &operands);
    rewriter.insert(product.attributes(&attributes).result(operands[2].ty())).result()
}
