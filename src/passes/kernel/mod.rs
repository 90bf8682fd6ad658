//! `spirvane-lower-memref`: lowers whole kernels, and leaves no memref and no cast.
//!
//! Vulkan has no pointer values, so a memref becomes only integers: a [`view`]
//! of one of the module's [`variables`]. Likewise a number, vector or complex
//! that the target lacks becomes a list of [`lanes`] that it has. Both are kept
//! beside the IR, and made into a value only where they cross into a region or
//! a call: see [`boundary`].
//!
//! Old ops and types stay until the end, so that every step can read them.

mod abi;
mod alias;
mod atomic;
mod boundary;
pub mod calls;
mod cells;
mod control;
mod element;
mod functions;
mod globals;
mod lanes;
mod memory;
mod minifloat;
mod scalar;
mod signature;
mod storage;
mod variables;
mod vector;
mod view;

use std::fmt::Display;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::alias::Aliases;
use self::lanes::Shape;
use self::variables::Variables;
use self::view::View;
use super::emitter::Emitter;
use super::requirements::selects_whole_vector;
use super::{LowerMemRefOptions, Pass, declared_target};
use crate::mlir::{Attribute, Block, Context, Failure, NewOp, Op, Type, TypeExt, TypeLike, Value};
use crate::reflection::{self, EntryPoint};
use crate::spirv::{Capability, Target};

type Result<T, E = Failure> = std::result::Result<T, E>;

/// How deeply regions may nest. SPIR-V allows 1023 levels of control flow.
const MAX_REGION_DEPTH: usize = 256;

pub struct LowerMemRef;

impl Pass for LowerMemRef {
    type Options = LowerMemRefOptions;

    fn new(_: Self::Options) -> Result<Self, String> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<()> {
        if root.is_function() {
            return Err(
                root.fail("spirvane-lower-memref changes signatures, so run it on a module")
            );
        }
        let is_module = |op: &Op| matches!(op.name(), "gpu.module" | "builtin.module");
        for module in Vec::from_iter(root.walk().filter(is_module)) {
            let is_device = module.name() == "gpu.module";
            if !is_device && module.children().any(|op| op.name() == "gpu.module") {
                continue;
            }
            match declared_target(context, module) {
                Some(target) => lower_module(context, module, &target)?,
                None if is_device => {
                    return Err(module.fail("no target: give the module a spirv.target_env"));
                }
                None => {}
            }
        }
        Ok(())
    }
}

fn lower_module<'c>(context: &Context<'c>, module: Op<'c>, target: &Target) -> Result<()> {
    calls::give_each_kernel_its_callees(context, module)?;
    control::simplify(context, module);
    let functions = Vec::from_iter(module.children().filter(|op| op.is_function()));
    let mut lowering = Lowering {
        context,
        target,
        is_opencl: target.has(Capability::Kernel),
        emit: Emitter::new(context, module),
        current: module,
        function: module,
        depth: 0,
        aliases: Aliases::of(&functions),
        variables: Variables::new(module),
        shapes: FxHashMap::default(),
        views: FxHashMap::default(),
        lanes: FxHashMap::default(),
        dead: Vec::new(),
        new_types: Vec::new(),
        entry_points: Vec::new(),
    };
    lowering.declare_variables(&functions)?;
    for &function in &functions {
        lowering.lower_function(function)?;
    }
    lowering.finish(module, &functions)?;
    if module.name() == "gpu.module" { functions::convert(context, module) } else { Ok(()) }
}

struct Lowering<'s, 'c> {
    context: &'s Context<'c>,
    target: &'s Target,
    is_opencl: bool,
    emit: Emitter<'c>,
    /// The op that errors are about.
    current: Op<'c>,
    function: Op<'c>,
    depth: usize,
    aliases: Aliases<'c>,
    variables: Variables<'c>,
    shapes: FxHashMap<Type<'c>, Option<Rc<Shape<'c>>>>,
    views: FxHashMap<Value<'c>, Rc<View<'c>>>,
    lanes: FxHashMap<Value<'c>, Rc<[Value<'c>]>>,
    dead: Vec<Op<'c>>,
    new_types: Vec<(Value<'c>, Type<'c>)>,
    entry_points: Vec<EntryPoint>,
}

fn is_memref(ty: Type) -> bool {
    ty.is_mem_ref() || ty.is_unranked_mem_ref()
}

fn is_bool_arithmetic(op: Op) -> bool {
    let is_bool = |ty: Type| ty.lanes().map_or(ty, |(lane, _)| lane).bit_width() == Some(1);
    op.operands().next().is_some_and(|first| is_bool(first.ty()))
        && scalar::counts_with_bools(op.name(), op.attribute("predicate"))
}

pub fn is_kernel(function: Op) -> bool {
    function.name() == "gpu.func"
        && (function.attribute("gpu.kernel").or(function.attribute("kernel"))).is_some()
}

impl<'c> Lowering<'_, 'c> {
    fn fail(&self, cause: impl Display) -> Failure {
        self.current.fail(format_args!("cannot lower '{}': {cause}", self.current.name()))
    }

    /// For what a verified op always has.
    fn expect<T>(&self, found: Option<T>) -> Result<T> {
        found.ok_or_else(|| self.fail("it is not in a form that spirvane knows"))
    }

    fn lower_function(&mut self, function: Op<'c>) -> Result<()> {
        (self.current, self.function) = (function, function);
        let Some(entry) = function.blocks().next() else {
            return Ok(());
        };
        let ops = Vec::from_iter(entry.ops());
        self.emit.move_before(self.expect(entry.first_op())?);
        self.bind_parameters(function, entry)?;
        self.lower_ops(ops)?;
        dominance_order(function).into_iter().skip(1).try_for_each(|block| self.lower_block(block))
    }

    fn lower_block(&mut self, block: Block<'c>) -> Result<()> {
        let ops = Vec::from_iter(block.ops());
        if let Some(&first) = ops.first() {
            self.emit.move_before(first);
            block.arguments().try_for_each(|argument| self.unpack(argument))?;
        }
        self.lower_ops(ops)
    }

    fn lower_ops(&mut self, ops: Vec<Op<'c>>) -> Result<()> {
        if self.depth == MAX_REGION_DEPTH {
            return Err(
                self.fail(format_args!("regions nest past the limit of {MAX_REGION_DEPTH} levels"))
            );
        }
        let outer = self.current;
        self.depth += 1;
        for op in ops {
            self.current = op;
            self.emit.move_before(op);
            self.lower_op(op)?;
        }
        self.depth -= 1;
        self.current = outer;
        Ok(())
    }

    fn lower_op(&mut self, op: Op<'c>) -> Result<()> {
        if boundary::passes_values_on(op) {
            return self.lower_boundary(op);
        }
        if op.name() == "arith.truncf" {
            self.check_rounding(op)?;
        }
        if op.value_types().any(is_memref) {
            self.lower_memref_op(op)?;
        } else if op.value_types().any(|ty| self.is_emulated(ty))
            || is_bool_arithmetic(op)
            || op.name().starts_with("arith.") && selects_whole_vector(op)
        {
            self.lower_value_op(op)?;
        } else {
            return dominance_order(op).into_iter().try_for_each(|block| self.lower_block(block));
        }
        self.dead.push(op);
        Ok(())
    }

    /// Vulkan has no choice of rounding for a value, and neither have the floats that we emulate.
    fn check_rounding(&mut self, op: Op<'c>) -> Result<()> {
        const TO_NEAREST_EVEN: i64 = 0;
        if self.is_opencl && !op.value_types().any(|ty| self.is_emulated(ty)) {
            return Ok(());
        }
        if op.integer("roundingmode").is_some_and(|mode| mode != TO_NEAREST_EVEN) {
            return Err(
                self.fail("this target rounds only to nearest even; remove the rounding mode")
            );
        }
        op.remove_attribute("roundingmode");
        Ok(())
    }

    /// Upstream's barrier orders only workgroup memory, but invocations may also talk through a buffer.
    fn widen_barriers(&mut self, module: Op<'c>) {
        if self.variables.read.is_disjoint(&self.variables.written) {
            return;
        }
        let scope = self.context.enum_case("scope", "Workgroup");
        let semantics = self
            .context
            .enum_case("memory_semantics", "AcquireRelease|UniformMemory|WorkgroupMemory");
        let attributes =
            [("execution_scope", scope), ("memory_scope", scope), ("memory_semantics", semantics)];
        for barrier in Vec::from_iter(module.walk().filter(|op| op.name() == "gpu.barrier")) {
            self.emit.move_before(barrier);
            self.emit.insert(NewOp::new("spirv.ControlBarrier", &[]).attributes(&attributes));
            self.dead.push(barrier);
        }
    }

    fn finish(mut self, module: Op<'c>, functions: &[Op<'c>]) -> Result<()> {
        let signatures = functions.iter().map(|&function| self.signature(function));
        let signatures = signatures.collect::<Result<Vec<_>>>()?;
        self.widen_barriers(module);
        self.dead.extend(module.children().filter(|op| op.name() == "memref.global"));
        Op::erase_all(&self.dead);
        for &(value, ty) in &self.new_types {
            value.set_type(ty);
        }
        for (&function, new) in functions.iter().zip(signatures) {
            erase_unused(function);
            signature::set_signature(self.context, function, new);
        }
        self.drop_unused_push_constants(functions);
        if !self.entry_points.is_empty() {
            let json = serde_json::to_string(&self.entry_points).expect("plain data serializes");
            let json: Attribute = self.context.string(&json);
            module.set_attribute(reflection::ATTRIBUTE, json);
        }
        Ok(())
    }
}

/// The blocks of `op`, each after those that dominate it.
fn dominance_order(op: Op) -> Vec<Block> {
    let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
    for start in op.blocks() {
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                order.push(block);
                pending.extend(block.ops().last().into_iter().flat_map(Op::successors));
            }
        }
    }
    order
}

/// Shapes and descriptors are worked out whole, though few users need all of one.
fn erase_unused(function: Op) {
    const HAS_EFFECTS: [&str; 5] =
        ["spirv.Atomic", "spirv.EXT.", "spirv.FunctionCall", "spirv.Group", "spirv.mlir.l"];
    for op in Vec::from_iter(function.walk()).into_iter().rev() {
        let name = op.name();
        let is_ours = name.starts_with("spirv.") || name == "arith.index_cast";
        let is_pure = !HAS_EFFECTS.iter().any(|prefix| name.starts_with(prefix))
            && op.blocks().next().is_none()
            && op.attribute("memory_access").is_none();
        if is_ours && is_pure && op.results().count() == 1 && !op.result().is_used() {
            op.erase();
        }
    }
}
