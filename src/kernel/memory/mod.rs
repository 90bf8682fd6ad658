//! Replaces every memref in a module, and every type that the target lacks.
//!
//! A Vulkan shader has no pointer arithmetic, and may have no integers or floats but those of 32
//! bits. So a memref becomes a few integers: a *view*, which names one of the module's variables
//! and has an offset, sizes and strides. A number, vector or complex that the target lacks becomes
//! a list of *lanes*, each of a type that it has.
//!
//! ```text
//! %row = memref.subview %m[%i, 0] [1, 8] [1, 1]     %first = spirv.IMul %i, %c8
//! %x = memref.load %row[%j]                         %at = spirv.IAdd %j, %first
//!                                                   %x = spirv.Load (spirv.AccessChain @m[0, %at])
//! ```
//!
//! Views and lanes are kept in tables beside the IR, keyed by the values that they replace. The old
//! ops and types stay until the end, so that every step can read them.
//!
//! This file is the driver. It declares the variables, visits each op in dominance order, and
//! passes each part only the state that the part needs. A part uses only those listed before it:
//!
//! | Part | Job | State |
//! |---|---|---|
//! | [`soft`] | Arithmetic on 32-bit words | |
//! | [`shape`] | How a value of each type is held | `Shapes` |
//! | [`cursor`] | Emitting ops and reporting errors | [`Cursor`] |
//! | [`numbers`] | Ops on the types that the target lacks | [`LaneMap`] |
//! | [`calls`], [`element`], [`view`] | The call graph; an element's bits; a memref as integers | |
//! | [`variables`] | The SPIR-V variables that memrefs are views of | [`Variables`] |
//! | [`access`] | Loads, stores and atomics of one element | [`Memrefs`] |
//! | [`memref`], [`vector`], [`gpu`] | The ops of each dialect | |
//! | [`escape`] | Refusing memory that outlives its allocation | [`Escapes`] |
//! | [`boundary`] | Views and lanes that enter a region or a call | |
//! | [`abi`] | Parameters, push constants and the reflection | [`Abi`] |
//! | [`unused`], [`functions`] | Erasing dead ops; converting helpers to `spirv.func` | |

mod abi;
mod access;
mod boundary;
pub mod calls;
mod cursor;
mod element;
mod escape;
mod functions;
mod gpu;
mod memref;
mod numbers;
mod shape;
mod soft;
mod unused;
mod variables;
mod vector;
mod view;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use self::abi::{Abi, lowered_signature, set_signature};
pub use self::access::{ASSUMED, alignment_attributes};
use self::access::{GenericAtomic, Memrefs};
use self::boundary::{is_boundary, pack_operands};
use self::cursor::{Cursor, Result};
use self::escape::Escapes;
use self::functions::convert_functions;
use self::gpu::{lower_gpu_op, widen_barriers};
use self::memref::lower_memref_op;
pub use self::numbers::constant_lanes;
use self::numbers::{LaneMap, lower_number_op};
pub use self::unused::{Removable, erase_unused};
use self::variables::{ModuleSymbols, Variables, declare_origins, survey};
pub use self::variables::{Pointer, Variable};
use self::vector::lower_vector_op;
use crate::kernel::NO_SPIRV_FORM;
use crate::kernel::facts::Facts;
use crate::kernel::origins::Origins;
use crate::kernel::queries::{dominance_order, is_memref};
use crate::mlir::{Block, Context, Op, OpKinds, Place, Type, Value, ops};
use crate::spirv::Target;

/// How deeply regions may nest. The driver recurses once for each level.
const MAX_REGION_DEPTH: usize = 256;

/// Lowers the functions of a module that [`expand`](super::expand) has been through, and returns
/// the variables that it declares.
///
/// An op that needs no lowering stays if `is_selectable` accepts it, and is an error otherwise.
/// Lowering continues past an op that fails, so that one run reports them all.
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
        cx: Cursor::new(context, target, origins, module, optimizes),
        lane_map: LaneMap::default(),
        memrefs: Memrefs::new(module, Variables::new(&functions)),
        abi: Abi::new(module),
        escapes: Escapes::default(),
        facts: Facts::of_sizes(context),
        is_selectable,
        depth: 0,
        replaced: Vec::new(),
        new_types: Vec::new(),
        outcome: Ok(()),
        undefined: FxHashSet::default(),
    };
    lowering.declare_variables(module, &functions)?;
    for &function in &functions {
        lowering.lower_function(function)?;
    }
    lowering.outcome?;
    lowering.finish(module, &functions)
}

/// Runs the steps that must follow optimisation. It widens barriers to order the buffers and images
/// that the module writes, and converts the helper functions of a `gpu.module` to the `spirv`
/// dialect. `local_barriers` are those that the optimiser has found need not order buffers.
pub fn complete_module<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    local_barriers: &FxHashSet<Op<'c>>,
) -> Result<()> {
    widen_barriers(context, module, local_barriers);
    if module.name() == ops::gpu::MODULE { convert_functions(context, module) } else { Ok(()) }
}

/// The walk over one module. It owns the state of each part, and the recursion into regions.
struct Lowering<'s, 'c> {
    cx: Cursor<'s, 'c>,
    lane_map: LaneMap<'c>,
    memrefs: Memrefs<'c>,
    abi: Abi<'c>,
    escapes: Escapes<'c>,
    /// The ranges and low bits of dynamic sizes and byte shifts.
    facts: Facts<'s, 'c>,
    is_selectable: &'s mut dyn FnMut(Op<'c>) -> bool,
    /// How many regions enclose the current op.
    depth: usize,
    /// The ops to erase at the end.
    replaced: Vec<Op<'c>>,
    /// The results and block arguments to retype at the end.
    new_types: Vec<(Value<'c>, Type<'c>)>,
    /// It becomes an error once any op has failed. The diagnostic has been reported by then.
    outcome: Result<()>,
    /// The results of failed ops that zeros cannot stand in for, such as memrefs. Their users fail
    /// without a message, so that one cause gives one diagnostic.
    undefined: FxHashSet<Value<'c>>,
}

impl<'c> Lowering<'_, 'c> {
    /// Declares every variable. The type of a variable depends on all the uses of its alias group,
    /// so those are surveyed first.
    fn declare_variables(&mut self, module: Op<'c>, functions: &[Op<'c>]) -> Result<()> {
        let Self { cx, abi, facts, memrefs: Memrefs { variables, .. }, .. } = self;
        let origins = survey(cx, variables, facts, module, functions)?;
        for &function in functions {
            abi.survey_parameters(cx, variables, function)?;
        }
        let mut symbols = ModuleSymbols::new(module);
        for &function in functions {
            abi.declare_parameters(cx, variables, &mut symbols, function)?;
        }
        declare_origins(cx, variables, &mut symbols, facts, &origins)?;
        for &function in functions {
            abi.add_pointer_parameters(variables, function);
        }
        Ok(())
    }

    fn lower_function(&mut self, function: Op<'c>) -> Result<()> {
        (self.cx.op, self.cx.function) = (function, function);
        let Some(entry) = function.blocks().next() else {
            return Ok(());
        };
        let (ops, arguments) = (Vec::from_iter(entry.ops()), Vec::from_iter(entry.arguments()));
        self.cx.emit.move_before(self.cx.expect(entry.first_op())?);
        self.abi.bind_parameters(&mut self.cx, &mut self.lane_map, &mut self.memrefs, entry)?;
        for argument in arguments {
            // An argument that has a variable was bound above. Any other may arrive packed.
            match self.memrefs.variables.of_origin(argument).map(|variable| &variable.pointer) {
                Some(&Pointer::Parameter(ty)) => self.new_types.push((argument, ty)),
                Some(_) => {}
                None => self.unpack(argument)?,
            }
        }
        self.lower_ops(ops)?;
        dominance_order(function).into_iter().skip(1).try_for_each(|block| self.lower_block(block))
    }

    fn lower_regions(&mut self, op: Op<'c>) -> Result<()> {
        dominance_order(op).into_iter().try_for_each(|block| self.lower_block(block))
    }

    fn lower_block(&mut self, block: Block<'c>) -> Result<()> {
        let ops = Vec::from_iter(block.ops());
        if let Some(&first) = ops.first() {
            self.cx.emit.move_before(first);
            block.arguments().try_for_each(|argument| self.unpack(argument))?;
        }
        self.lower_ops(ops)
    }

    /// Lowers the ops of one block. The failure of an op is recorded, and does not stop the rest.
    fn lower_ops(&mut self, ops: Vec<Op<'c>>) -> Result<()> {
        if self.depth == MAX_REGION_DEPTH {
            return Err(self
                .cx
                .fail(over_limit!("regions nest past the limit of {MAX_REGION_DEPTH} levels")));
        }
        let outer = self.cx.op;
        self.depth += 1;
        for op in ops {
            self.cx.op = op;
            self.cx.emit.move_before(op);
            if let Err(failure) = self.lower_op(op) {
                self.outcome = Err(failure);
                self.define_placeholders(op);
            }
        }
        self.depth -= 1;
        self.cx.op = outer;
        Ok(())
    }

    fn lower_op(&mut self, op: Op<'c>) -> Result<()> {
        if let Err(earlier) = self.outcome
            && op.operands().any(|operand| self.undefined.contains(&operand))
        {
            return Err(earlier);
        }
        if is_boundary(op) {
            return self.lower_boundary(op);
        }
        let Self { cx, lane_map, memrefs, facts, .. } = self;
        let is_replaced = match op.dialect() {
            "vector" => lower_vector_op(cx, lane_map, memrefs, op).map(|()| true)?,
            "gpu" => lower_gpu_op(cx, memrefs, op)?,
            _ if !op.value_types().any(is_memref) => lower_number_op(cx, lane_map, op)?,
            _ if op.name() == ops::memref::GENERIC_ATOMIC_RMW => {
                self.lower_generic_atomic(op).map(|()| true)?
            }
            _ => lower_memref_op(cx, lane_map, memrefs, facts, op).map(|()| true)?,
        };
        if is_replaced {
            self.replaced.push(op);
            return Ok(());
        }
        if !(self.is_selectable)(op) {
            return Err(self.cx.fail(unsupported!("{NO_SPIRV_FORM}")));
        }
        self.lower_regions(op)
    }

    /// Lowers a loop, branch, call or return. The op stays, and only its values' types change.
    fn lower_boundary(&mut self, op: Op<'c>) -> Result<()> {
        self.escapes.check(&self.cx, &self.memrefs, op)?;
        pack_operands(&mut self.cx, &self.lane_map, &self.memrefs, op)?;
        if op.name() == ops::func::CALL {
            self.abi.pass_pointers(&mut self.cx, &mut self.memrefs.variables, op);
        }
        self.lower_regions(op)?;
        if let Some(next) = op.next() {
            self.cx.emit.move_to(Place::Before(next));
            op.results().try_for_each(|result| self.unpack(result))?;
        }
        Ok(())
    }

    /// Recovers the view or the lanes of a result or block argument, if it arrives packed.
    fn unpack(&mut self, value: Value<'c>) -> Result<()> {
        let packed = boundary::unpack(&mut self.cx, &mut self.lane_map, &mut self.memrefs, value)?;
        self.new_types.extend(packed.map(|ty| (value, ty)));
        Ok(())
    }

    fn lower_generic_atomic(&mut self, op: Op<'c>) -> Result<()> {
        let (atomic, body) =
            GenericAtomic::begin(&mut self.cx, &mut self.lane_map, &mut self.memrefs, op)?;
        self.lower_ops(body)?;
        atomic.finish(&mut self.cx, &mut self.lane_map, &mut self.memrefs.variables)
    }

    /// Defines the results of a failed op as zeros, so that its users can be checked too.
    fn define_placeholders(&mut self, op: Op<'c>) {
        self.cx.op = op;
        self.cx.emit.move_before(op);
        for result in op.results() {
            if !self.lane_map.define_as_zero(&mut self.cx, result) {
                self.undefined.insert(result);
            }
        }
    }

    /// Erases the old ops, applies the new types, and attaches the reflection to the module.
    fn finish(mut self, module: Op<'c>, functions: &[Op<'c>]) -> Result<Vec<Rc<Variable<'c>>>> {
        let (context, variables) = (self.cx.context, self.memrefs.variables);
        let signature = |&function| lowered_signature(&mut self.cx, &variables, function);
        let signatures = functions.iter().map(signature).collect::<Result<Vec<_>>>()?;
        self.replaced.extend(module.children().filter(|op| op.name() == ops::memref::GLOBAL));
        context.builder.erase_all(&self.replaced);
        for &(value, ty) in &self.new_types {
            value.set_type(ty);
        }
        let mut removable = OpKinds::default();
        for (&function, new) in functions.iter().zip(signatures) {
            erase_unused(context, function, &mut removable);
            set_signature(context, function, new);
        }
        self.abi.attach_reflection(context, &variables, module);
        Ok(variables.into_list())
    }
}
