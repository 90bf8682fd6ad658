//! The `gpu.subgroup_mma` ops, as cooperative matrices or as [`plain`] loops.
//!
//! In both forms a matrix is one value, which crosses regions and calls as any other does. An
//! invocation has some of its elements, in numbered *slots*. SPIR-V reaches a slot whose number is
//! not constant only through a pointer, so an op that loops over slots works in a variable.

mod elements;
mod plain;
mod types;

use std::collections::hash_map::Entry;

use khronos::Capability::{GroupNonUniformArithmetic, GroupNonUniformShuffle};
use rustc_hash::FxHashMap;

use self::types::{MAX_ELEMENTS, Matrix, Role, has_cooperative, is_matrix};
use super::needs::Demand;
use super::plan::{Kernel, Plan};
use super::words::bitcast;
use crate::kernel::expand::Result;
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::kernel::memory::calls::CallGraph;
use crate::mlir::{Attribute, AttributeExt, Block, NewOp, Op, Place, Type, Value, ops};
use crate::spirv::{self, Scalar, StorageClass};

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    LoadMatrix,
    StoreMatrix,
    Compute,
    ConstantMatrix,
    Elementwise,
    ExtractThreadLocal,
    InsertThreadLocal,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Cooperative,
    Plain,
}

pub struct Matrices<'c> {
    /// It is the same in the whole module.
    pub form: Form,
    /// What each of the source's matrix types is.
    types: FxHashMap<Type<'c>, Option<Matrix>>,
    /// The source's matrices, in order, and what each is. It learns of new ones too.
    originals: Vec<Value<'c>>,
    values: FxHashMap<Value<'c>, Matrix>,
    /// The variable in which a matrix was made. No other op writes it, so it still holds that.
    homes: FxHashMap<Value<'c>, Value<'c>>,
    /// The fewest lanes that share a matrix.
    fewest_lanes: u32,
}

/// A variable that holds a matrix.
#[derive(Clone, Copy)]
struct Home<'c> {
    pointer: Value<'c>,
    matrix: Matrix,
    /// What a slot holds.
    slot: Scalar,
}

/// `usual` is the size of subgroup that the kernel is taken to be written for.
pub fn demand(r: &Rewriter, kind: Kind, form: Form, usual: u32) -> Demand {
    let is_plain = form == Form::Plain;
    let communicates = is_plain
        && kind == Kind::InsertThreadLocal
        && Matrix::read(r.source.result().ty()).is_some_and(|matrix| matrix.role != Role::C);
    let can_read = [GroupNonUniformShuffle, GroupNonUniformArithmetic].map(|it| r.target.has(it));
    let lacks = (communicates && can_read == [false; 2]).then_some(GroupNonUniformShuffle);
    Demand { lanes: if is_plain { usual } else { 1 }, communicates, lacks }
}

impl<'c> Matrices<'c> {
    pub fn survey(
        r: &mut Rewriter<'_, 'c>,
        module: Op<'c>,
        kernels: &[Kernel<'c>],
    ) -> Result<Self> {
        let mut this = Self {
            form: Form::Cooperative,
            types: FxHashMap::default(),
            originals: Vec::new(),
            values: FxHashMap::default(),
            homes: FxHashMap::default(),
            fewest_lanes: 1,
        };
        if !kernels.iter().any(Kernel::has_matrices) {
            return Ok(this);
        }
        for op in module.walk() {
            r.begin(op);
            for value in op.results().chain(op.blocks().flat_map(Block::arguments)) {
                let ty = value.ty();
                if let Entry::Vacant(entry) = this.types.entry(ty) {
                    let too_large = || {
                        r.fail(format_args!(
                            "its matrix is past the limit of {MAX_ELEMENTS} elements"
                        ))
                    };
                    let matrix = is_matrix(ty).then(|| Matrix::read(ty).ok_or_else(too_large));
                    entry.insert(matrix.transpose()?);
                }
                if let Some(matrix) = this.types[&ty] {
                    this.originals.push(value);
                    this.values.insert(value, matrix);
                }
            }
        }
        let ops = kernels.iter().flat_map(|kernel| &kernel.ops).map(|&(op, _)| op);
        let products = ops.filter(|op| op.name() == ops::gpu::SUBGROUP_MMA_COMPUTE);
        let together = products.map(|op| Vec::from_iter(op.operands().map(|it| this.values[&it])));
        let alone = this.types.values().flatten().map(|&matrix| vec![matrix]);
        if !alone.chain(together).all(|matrices| has_cooperative(r, module, &matrices)) {
            this.form = Form::Plain;
        }
        Ok(this)
    }

    /// Gives every matrix its new type, in signatures too.
    pub fn retype(&mut self, r: &mut Rewriter<'_, 'c>, graph: &CallGraph<'c>, plans: &[Plan<'c>]) {
        if self.originals.is_empty() {
            return;
        }
        self.fewest_lanes = plans.iter().map(Plan::fewest_lanes).min().unwrap_or(1);
        let types = self.types.iter().filter_map(|(&old, &it)| Some((old, self.type_of(r, it?))));
        let types = FxHashMap::from_iter(types);
        for &function in &graph.functions {
            let (inputs, results) = function.signature();
            let new =
                |old: Vec<_>| Vec::from_iter(old.iter().map(|ty| *types.get(ty).unwrap_or(ty)));
            let signature = r.context.function_type(&new(inputs), &new(results));
            function.set_attribute("function_type", Attribute::of_type(signature));
        }
        self.originals.iter().for_each(|value| value.set_type(types[&value.ty()]));
        for value in std::mem::take(&mut self.originals) {
            let Some(op) = value.defining_op() else { continue };
            r.begin(op);
            let new = match op.name() {
                ops::ub::POISON => r.op(ops::spirv::UNDEF, &[], value.ty()),
                // SPIR-V selects an array only from 1.4 on, and a cooperative matrix never.
                ops::arith::SELECT => r.branch(op.operand(0), &[value.ty()], |_, is_first| {
                    vec![op.operand(if is_first { 1 } else { 2 })]
                })[0],
                _ => continue,
            };
            self.values.insert(new, self.values[&value]);
            r.replace(&[new]);
        }
    }

    fn type_of(&self, r: &Rewriter<'_, 'c>, matrix: Matrix) -> Type<'c> {
        match self.form {
            Form::Cooperative => matrix.cooperative_type(r),
            Form::Plain => {
                let slots = spirv::Type::from(self.slot_type(matrix));
                r.context.mlir_type(&slots.array(Some(self.plain_length(matrix)), 0))
            }
        }
    }

    fn slot_type(&self, matrix: Matrix) -> Scalar {
        match (self.form, matrix.signless()) {
            (Form::Plain, Scalar::Int(..)) => Scalar::I32,
            (Form::Plain, Scalar::Float(16)) => Scalar::Float(32),
            (_, element) => element,
        }
    }

    /// None if the op stays, for `memory` to lower.
    pub fn expand(
        &mut self,
        r: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
        kind: Kind,
    ) -> Result<Option<Values<'c>>> {
        let op = r.source;
        let has_float64 = r.target.allows_value(&Scalar::Float(64).into());
        let mut matrices = op.operands().chain(op.results()).filter_map(|it| self.values.get(&it));
        if !has_float64 && matrices.any(|matrix| matrix.element.bits() == 64) {
            let remedy = spirv::vulkan::remedy(khronos::Capability::Float64);
            return Err(r.fail(format_args!("a matrix of f64 needs {remedy}")));
        }
        if self.form == Form::Plain && plan.workgroup.is_none() {
            return Err(r.fail(
                "without cooperative matrices it must be in a kernel that has a workgroup size",
            ));
        }
        let result = match (kind, self.form) {
            (Kind::LoadMatrix | Kind::StoreMatrix, Form::Cooperative) => return Ok(None),
            (Kind::Compute, Form::Cooperative) => self.multiply_cooperatively(r),
            (Kind::ConstantMatrix, Form::Cooperative) => {
                let element = r.context.mlir_type(&self.values[&op.result()].signless().into());
                let element = bitcast(r, op.operand(0), element);
                r.op(ops::spirv::COMPOSITE_CONSTRUCT, &[element], op.result().ty())
            }
            (Kind::LoadMatrix, Form::Plain) => self.load(r, plan)?,
            (Kind::StoreMatrix, Form::Plain) => return self.store(r, plan).map(|()| Some(vec![])),
            (Kind::Compute, Form::Plain) => self.multiply(r, plan)?,
            (Kind::ConstantMatrix, Form::Plain) => self.fill(r, plan),
            (Kind::Elementwise, _) => self.elementwise(r, plan)?,
            (Kind::ExtractThreadLocal, _) => self.extract(r, plan)?,
            (Kind::InsertThreadLocal, _) => self.insert(r, plan)?,
        };
        if let Some(&matrix) = self.values.get(&op.result()) {
            self.values.insert(result, matrix);
        }
        Ok(Some(vec![result]))
    }

    fn multiply_cooperatively(&self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let operands = Vec::from_iter(r.source.operands());
        let [a, b] = [0, 1].map(|factor| self.values[&operands[factor]].is_signed());
        // Devices pair unsigned factors with an unsigned accumulator, which has the same bits.
        let flags = [(a, "ASigned"), (b, "BSigned"), (a || b, "CSigned|ResultSigned")];
        let flags =
            Vec::from_iter(flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)));
        let flags = (!flags.is_empty()).then(|| {
            r.context.parse_attribute(&format!(
                "#spirv.cooperative_matrix_operands_khr<{}>",
                flags.join("|")
            ))
        });
        let attributes = Vec::from_iter(flags.flatten().map(|flags| ("matrix_operands", flags)));
        let product = NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_MUL_ADD, &operands);
        r.insert(product.attributes(&attributes).result(operands[2].ty())).result()
    }

    /// A new variable, for a matrix like `value`.
    fn new_home(&self, r: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Home<'c> {
        let content = r.context.spirv_type(value.ty()).expect("a matrix's type is shallow");
        let ty = r.context.mlir_type(&content.pointer(StorageClass::Function));
        let class = [("storage_class", r.context.enum_case("storage_class", "Function"))];
        let entry =
            r.source.ancestors().find(|op| op.is_function()).and_then(|it| it.blocks().next());
        let here = std::mem::replace(
            &mut r.place,
            Place::StartOf(entry.expect("the op is in a function")),
        );
        let pointer =
            r.insert(NewOp::new(ops::spirv::VARIABLE, &[]).attributes(&class).result(ty)).result();
        r.place = here;
        self.home(pointer, value)
    }

    fn home(&self, pointer: Value<'c>, value: Value<'c>) -> Home<'c> {
        let matrix = self.values[&value];
        Home { pointer, matrix, slot: self.slot_type(matrix) }
    }

    /// A new variable that holds `value`.
    fn copy_of(&self, r: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Home<'c> {
        let home = self.new_home(r, value);
        r.insert(NewOp::new(ops::spirv::STORE, &[home.pointer, value]));
        home
    }

    /// A variable that holds `value`, and must not be changed.
    fn home_of(&self, r: &mut Rewriter<'_, 'c>, value: Value<'c>) -> Home<'c> {
        match self.homes.get(&value) {
            Some(&pointer) => self.home(pointer, value),
            None => self.copy_of(r, value),
        }
    }

    /// The source's result, which has been made in `home`.
    fn finish(&mut self, r: &mut Rewriter<'_, 'c>, home: Home<'c>) -> Value<'c> {
        let value = r.op(ops::spirv::LOAD, &[home.pointer], r.source.result().ty());
        self.homes.insert(value, home.pointer);
        value
    }
}
