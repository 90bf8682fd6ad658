//! Replaces every memref, and every type that the target lacks.
//!
//! Vulkan has no pointer values, so a memref becomes only integers: a [`view`] of one of the
//! module's [`variables`]. Likewise a number, vector or complex that the target lacks becomes a
//! list of lanes that it has ([`numbers`], [`vector`]). Both are kept beside the IR, and made into
//! a value only where they cross into a region or a call: see [`boundary`].
//!
//! ```text
//! %row = memref.subview %m[%i, 0] [1, 8] [1, 1]      %first = spirv.IMul %i, %c8
//! %x = memref.load %row[%j]                          %at = spirv.IAdd %j, %first
//!                                                    %x = spirv.Load (spirv.AccessChain @m[0, %at])
//! ```
//!
//! Old ops and types stay until the end, so that every step can read them.

mod abi;
mod alias;
mod alignment;
mod atomic;
mod boundary;
pub mod calls;
mod cells;
mod check;
mod element;
mod functions;
mod globals;
mod gpu;
mod memref_ops;
mod numbers;
mod signature;
mod storage;
mod unused;
mod variables;
mod vector;
mod view;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::alias::Aliases;
pub use self::alignment::ASSUMED;
pub use self::cells::alignment_attributes;
pub use self::globals::constant_lanes;
pub use self::gpu::may_write;
use self::numbers::Shape;
pub use self::unused::{Removable, erase_unused};
use self::variables::Variables;
pub use self::variables::{Pointer, Variable};
use self::view::View;
pub use self::view::{layout_of, viewed};
use super::facts::Facts;
use super::origins::Origins;
use crate::mlir::{Attribute, Block, Context, Failure, Op, OpKinds, Type, TypeLike, Value, ops};
use crate::passes::emitter::Emitter;
use crate::reflection::{self, EntryPoint};
use crate::spirv::Target;

type Result<T, E = Failure> = std::result::Result<T, E>;

/// How deeply regions may nest. SPIR-V allows 1023 levels of control flow.
const MAX_REGION_DEPTH: usize = 256;

/// Lowers the functions of a module that [`expand`](super::expand) has been through. It goes on past an
/// op that it refuses, so that each is reported. So is each op that `is_selectable` rejects.
/// Gives the variables that it has made.
pub fn lower_module<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
    origins: &Origins<'c>,
    is_selectable: &mut dyn FnMut(Op<'c>) -> bool,
    optimizes: bool,
) -> Result<Vec<Rc<Variable<'c>>>> {
    let functions = Vec::from_iter(module.children().filter(|op| op.is_function()));
    let mut lowering = Lowering {
        context,
        target,
        optimizes,
        checks: check::Checks::of(module),
        facts: Facts::of_sizes(context),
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
        origins,
        is_selectable,
        outcome: Ok(()),
        lost: FxHashSet::default(),
    };
    lowering.declare_variables(&functions)?;
    for &function in &functions {
        lowering.lower_function(function)?;
    }
    std::mem::replace(&mut lowering.outcome, Ok(()))?;
    lowering.finish(module, &functions)
}

/// The last steps, which follow any optimisation. `local_barriers` need not order buffers.
pub fn complete_module<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    local_barriers: &FxHashSet<Op<'c>>,
) -> Result<()> {
    gpu::widen_barriers(context, module, local_barriers);
    if module.name() == ops::gpu::MODULE { functions::convert(context, module) } else { Ok(()) }
}

struct Lowering<'s, 'c> {
    context: &'s Context<'c>,
    target: &'s Target,
    /// False for `-O0`.
    optimizes: bool,
    checks: Option<check::Checks<'c>>,
    facts: Facts<'s, 'c>,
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
    origins: &'s Origins<'c>,
    is_selectable: &'s mut dyn FnMut(Op<'c>) -> bool,
    /// An error once any op has been refused.
    outcome: Result<()>,
    /// The results of refused ops that nothing can stand in for. Their users are not reported.
    lost: FxHashSet<Value<'c>>,
}

fn is_memref(ty: Type) -> bool {
    ty.is_mem_ref() || ty.is_unranked_mem_ref()
}

pub fn is_kernel(function: Op) -> bool {
    function.name() == ops::gpu::FUNC
        && (function.attribute("gpu.kernel").or(function.attribute("kernel"))).is_some()
}

impl<'c> Lowering<'_, 'c> {
    fn fail(&self, cause: impl Into<crate::Error>) -> Failure {
        self.origins.refuse(self.current, cause)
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
            if let Err(failure) = self.lower_op(op) {
                self.outcome = Err(failure);
                self.stand_in_for(op);
            }
        }
        self.depth -= 1;
        self.current = outer;
        Ok(())
    }

    fn lower_op(&mut self, op: Op<'c>) -> Result<()> {
        if let Err(earlier) = self.outcome
            && op.operands().any(|operand| self.lost.contains(&operand))
        {
            return Err(earlier);
        }
        if boundary::passes_values_on(op) {
            return self.lower_boundary(op);
        }
        let is_replaced = match op.dialect() {
            "vector" => self.lower_vector_op(op)?,
            "gpu" => self.lower_gpu_op(op)?,
            _ if op.value_types().any(is_memref) => self.lower_memref_op(op).map(|()| true)?,
            _ => self.lower_number_op(op)?,
        };
        if is_replaced {
            self.dead.push(op);
            return Ok(());
        }
        if !(self.is_selectable)(op) {
            return Err(self.fail(super::NO_SPIRV_FORM));
        }
        dominance_order(op).into_iter().try_for_each(|block| self.lower_block(block))
    }

    /// Gives the results of a refused op some value, so that its users can be checked too.
    fn stand_in_for(&mut self, op: Op<'c>) {
        self.current = op;
        self.emit.move_before(op);
        for result in op.results() {
            if !self.define_as_zero(result) {
                self.lost.insert(result);
            }
        }
    }

    fn finish(mut self, module: Op<'c>, functions: &[Op<'c>]) -> Result<Vec<Rc<Variable<'c>>>> {
        let signatures = functions.iter().map(|&function| self.signature(function));
        let signatures = signatures.collect::<Result<Vec<_>>>()?;
        self.dead.extend(module.children().filter(|op| op.name() == ops::memref::GLOBAL));
        self.context.builder.erase_all(&self.dead);
        for &(value, ty) in &self.new_types {
            value.set_type(ty);
        }
        let mut removable = OpKinds::default();
        for (&function, new) in functions.iter().zip(signatures) {
            erase_unused(self.context, function, &mut removable, drop);
            signature::set_signature(self.context, function, new);
        }
        self.complete_entry_points(functions);
        if !self.entry_points.is_empty() {
            let json = serde_json::to_string(&self.entry_points).expect("plain data serializes");
            let json: Attribute = self.context.string(&json);
            module.set_attribute(reflection::ATTRIBUTE, json);
        }
        Ok(self.variables.all)
    }
}

/// The blocks of `op`, each after those that dominate it.
pub fn dominance_order(op: Op) -> Vec<Block> {
    let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
    for start in op.blocks() {
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                order.push(block);
                pending.extend(block.terminator().into_iter().flat_map(Op::successors));
            }
        }
    }
    order
}
