//! Instruction selection: writes core ops as SPIR-V words, in one walk that only reads MLIR.
//!
//! By now every type is one that the target has, so most ops are one instruction:
//!
//! ```text
//! %sum = arith.addi %a, %b : index    =>    %sum = OpIAdd %uint %a %b
//! ```
//!
//! The walk starts in the binary writer, which knows the `spirv` ops that the memory step and users
//! make. It hands every other op to the [`Selector`], which passes it to the file for its family:
//! [`integer`], [`float`], [`ids`], [`collective`] or [`structured`]. Control flow comes back here
//! for the ops inside it, through the trait [`Walk`].
//!
//! No file here asks for a capability: those are deduced from the finished words.

mod collective;
mod constructs;
mod float;
mod graph;
mod ids;
mod instruction;
mod integer;
mod kernels;
mod kind;
mod numbering;
mod structured;
mod values;
mod walk;

use std::rc::Rc;

pub use self::float::FloatOps;
use self::instruction::{Instruction, Results};
use self::kernels::Kernels;
use self::kind::Kind;
pub use self::kind::selectable;
use self::numbering::ValueNumbers;
use self::values::{TypeIds, ValueMap};
use self::walk::{Result, Stop, Walk};
use super::baseline::Baseline;
use super::origins::{NO_SPIRV_FORM, Origins};
use crate::Error;
use crate::binary::{OtherDialects, Writer};
use crate::mlir::{Context, Failure, Op, OpKinds, ops};
use crate::spirv::Target;
use crate::spirv::module::{self, Finished, TypedBuilder, Unmet};
use crate::spirv::words::{Id, Opcode};

/// Writes the binary of `module`, which is a `gpu.module` of core ops or a `spirv.module`. It goes
/// on past an op that it refuses, so that one run reports them all.
pub fn select<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: Rc<Target>,
    fast_math: bool,
    baseline: Baseline,
    origins: &Origins<'c>,
) -> Result<Finished, Failure> {
    let mut writer = Writer::new(context, module, TypedBuilder::for_target(target));
    baseline.capabilities.into_iter().for_each(|capability| writer.out.need(capability));
    writer.out.rounded_widths.extend(baseline.float_widths);
    let mut state = State {
        origins,
        fast_math,
        kinds: OpKinds::default(),
        types: TypeIds::default(),
        numbers: ValueNumbers::default(),
        kernels: Kernels::of(context, module),
        first_ids: Vec::new(),
        outcome: Ok(()),
    };
    let refuse = |cause: Error| origins.refuse(module, cause);
    let index = context.parse_type("index").expect("MLIR has the type");
    let word = writer.out.word_type().map_err(refuse)?;
    writer.bind_type(index, word);

    ids::adopt_built_ins(&mut writer, module).map_err(refuse)?;
    writer.symbols(module, &mut state)?;
    std::mem::replace(&mut state.outcome, Ok(()))?;
    let entry_points = state.kernels.declare(&mut writer, fast_math).map_err(refuse)?;
    let mut out = writer.finish(module)?;
    collective::adopt_vulkan_memory_model(&mut out).map_err(refuse)?;
    out.finish_shader(&entry_points).map_err(|unmet| state.report(module, unmet))
}

/// What the selector keeps between the binary writer's calls.
struct State<'s, 'c> {
    origins: &'s Origins<'c>,
    fast_math: bool,
    kinds: OpKinds<'c, Kind>,
    types: TypeIds<'c>,
    numbers: ValueNumbers,
    kernels: Kernels<'c>,
    /// Each op in the order written, with the next free id at its start. Ids only grow, so a binary
    /// search finds the op that an instruction was written for.
    first_ids: Vec<(Id, Op<'c>)>,
    /// An error once any op has been refused.
    outcome: Result<(), Failure>,
}

impl<'c> State<'_, 'c> {
    /// Reports each capability, extension or version that is needed but that the target lacks, at
    /// the op whose instruction needs it.
    fn report(&self, module: Op<'c>, unmet: Vec<Unmet>) -> Failure {
        let culprit = |id: Id| {
            let before = self.first_ids.partition_point(|&(first, _)| first <= id);
            self.first_ids[..before].last().map_or(module, |&(_, op)| op)
        };
        let mut faults = Vec::from_iter(unmet.into_iter().map(|it| (culprit(it.near), it.cause)));
        faults.dedup_by_key(|(op, _)| op.location());
        let reported = faults.into_iter().map(|(op, cause)| self.origins.refuse(op, cause));
        reported
            .reduce(|first, _| first)
            .unwrap_or_else(|| module.fail(unsupported!("its needs are not met")))
    }
}

impl<'c> OtherDialects<'c> for State<'_, 'c> {
    /// Writes an op within one of the user's `spirv` constructs. Dominance is not tracked there, so
    /// the op gets a scope of its own.
    fn op(&mut self, writer: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<(), Failure> {
        if matches!(self.kinds.of(op), Some(Kind::Spirv)) {
            return Err(self.origins.refuse(op, unsupported!("{NO_SPIRV_FORM}")));
        }
        Selector { writer, state: self }.scoped(|selector| selector.op(op))
    }

    fn body(&mut self, writer: &mut Writer<'_, 'c>, function: Op<'c>) -> Result<bool, Failure> {
        let mut selector = Selector { writer, state: self };
        let outcome = selector.scoped(|selector| selector.function(function));
        outcome.map(|()| true).map_err(|stop| selector.blame(function, stop))
    }

    /// Looks at an op at the module's level. Returns whether the writer is to leave it out.
    fn declaration(&mut self, writer: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<bool, Failure> {
        self.first_ids.push((writer.out.module.peek_id(), op));
        let is_left_out = match op.name() {
            ops::other::GPU_MODULE_END => Ok(true),
            ops::spirv::ENTRY_POINT => self.kernels.adopt_entry_point(op).map(|()| true),
            ops::spirv::EXECUTION_MODE => {
                self.kernels.check_mode(writer.context, op).map(|()| false)
            }
            _ if op.dialect() == "spirv" || op.is_function() => Ok(false),
            // Functions are isolated from above, so none can use a value that is defined here.
            _ if op.results().next().is_some() => Ok(true),
            _ => Err(unsupported!("{NO_SPIRV_FORM}")),
        };
        Ok(is_left_out.unwrap_or_else(|cause| {
            self.outcome = Err(self.origins.refuse(op, cause));
            true
        }))
    }
}

/// The binary writer and the selector's state, joined for the length of one call.
struct Selector<'a, 'w, 's, 'c> {
    writer: &'a mut Writer<'w, 'c>,
    state: &'a mut State<'s, 'c>,
}

impl<'w, 'c> Walk<'w, 'c> for Selector<'_, 'w, '_, 'c> {
    fn out(&mut self) -> &mut TypedBuilder {
        &mut self.writer.out
    }

    fn values(&mut self) -> ValueMap<'_, 'w, 'c> {
        ValueMap { writer: self.writer, types: &mut self.state.types }
    }

    fn op(&mut self, op: Op<'c>) -> Result<(), Failure> {
        let (first_id, start) = (self.out().module.peek_id(), self.out().code.0.len());
        self.state.first_ids.push((first_id, op));
        let outcome = match self.state.kinds.of(op) {
            Some(Kind::Spirv) => self.spirv_op(op),
            Some(Kind::Structured(kind)) => {
                return structured::select(self, kind, op).map_err(|stop| self.blame(op, stop));
            }
            Some(Kind::Return) => self.exit(op),
            Some(Kind::Unreachable) => self.unreachable(),
            Some(Kind::Terminator) => Err(invalid!(
                "the blocks of a spirv selection or loop must end in that dialect's own branches"
            )
            .into()),
            Some(kind) => self.instruction(kind, op),
            None => Err(unsupported!("{NO_SPIRV_FORM}").into()),
        };
        match outcome {
            Ok(()) => self.reuse_earlier(op, start),
            // The writer takes a value that has no id for undefined, so later ops can be checked.
            Err(stop) => self.state.outcome = Err(self.blame(op, stop)),
        }
        Ok(())
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outside = self.state.numbers.open_scope();
        let outcome = write(self);
        self.state.numbers.close_scope(outside);
        outcome
    }

    fn blame(&self, op: Op<'c>, stop: Stop) -> Failure {
        match stop {
            Stop::Refused(cause) => self.state.origins.refuse(op, cause),
            Stop::Reported(failure) => failure,
        }
    }
}

impl<'c> Selector<'_, '_, '_, 'c> {
    /// Writes the body of a kernel or a helper.
    fn function(&mut self, function: Op<'c>) -> Result {
        kernels::check_signature(function)?;
        self.state.kernels.enter(&mut self.writer.out, function)?;
        match Vec::from_iter(function.blocks())[..] {
            [only] => self.block(only).and_then(|last| self.op(last).map_err(Stop::Reported)),
            ref blocks => graph::select(self, blocks, false).map(drop),
        }
    }

    fn spirv_op(&mut self, op: Op<'c>) -> Result {
        self.writer.op(op, self.state).map_err(Stop::Reported)
    }

    /// Writes a `gpu.return`.
    fn exit(&mut self, op: Op<'c>) -> Result {
        let returned = self.values().operands(op)?;
        let opcode = if returned.is_empty() { Opcode::Return } else { Opcode::ReturnValue };
        Ok(self.out().statement(opcode, &module::ids(&returned))?)
    }

    /// Writes `OpUnreachable` in a block of its own, because the `spirv` dialect cannot read one
    /// back from a function's first block.
    fn unreachable(&mut self) -> Result {
        let out = self.out();
        let label = out.module.new_id();
        constructs::jump(out, label)?;
        Ok(out.statement(Opcode::Unreachable, &[])?)
    }

    /// Writes an op that has no regions, through the file for its family.
    fn instruction(&mut self, kind: Kind, op: Op<'c>) -> Result {
        let operands = self.values().operands(op)?;
        let result_types = self.values().types_of(op.results())?;
        let (context, fast_math) = (self.writer.context, self.state.fast_math);
        let inst = Instruction {
            context,
            op,
            operands: &operands,
            result_types: &result_types,
            fast_math,
        };
        let out = &mut self.writer.out;
        let results: Results = match kind {
            Kind::Integer(kind) => integer::select(out, kind, &inst),
            Kind::Float(kind) => float::select(out, kind, &inst),
            Kind::Collective(kind) => collective::select(out, kind, &inst),
            Kind::Id(kind) => ids::select(out, kind, &inst, &mut self.state.kernels),
            _ => Err(unsupported!("{NO_SPIRV_FORM}")),
        }?;
        self.values().bind(op.results(), &results);
        Ok(())
    }

    /// Drops the code of `op`, which begins at the word `start`, if it is one instruction that
    /// repeats an earlier one. A float op, or one with discardable attributes, always stays, as its
    /// decorations may differ.
    fn reuse_earlier(&mut self, op: Op<'c>, start: usize) {
        let code = &mut self.writer.out.code.0;
        let is_decorated = op.has_discardable_attributes()
            || matches!(self.state.kinds.of(op), Some(Kind::Float(_)));
        if !is_decorated
            && op.results().count() == 1
            && let Some(earlier) = self.state.numbers.find_or_add(&code[start..])
        {
            code.truncate(start);
            self.writer.bind(op.result(), earlier);
        }
    }
}
