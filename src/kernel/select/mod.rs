//! Instruction selection: core ops to SPIR-V words, in one walk that only reads MLIR.
//!
//! By now every type is one that the target has, so most ops are one instruction:
//!
//! ```text
//! %sum = arith.addi %a, %b : index        %sum = OpIAdd %uint %a %b
//! ```
//!
//! The walk is the binary writer's, which knows the `spirv` ops that the memory step and users
//! make. It hands every other op to [`Selector::op`], which passes it to the file for its family.
//! No file here asks for a capability: those are deduced from the finished words.

mod collective;
mod float;
mod graph;
mod ids;
mod index;
mod instruction;
mod integer;
mod kernels;
mod numbering;
mod structured;

use std::rc::Rc;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::float::FloatOps;
use self::instruction::{Instruction, Results};
use self::kernels::Kernels;
use self::numbering::ValueNumbers;
use super::NO_SPIRV_FORM;
use super::optimize::Needs;
use super::origins::Origins;
use crate::Error;
use crate::binary::{OtherDialects, Writer};
use crate::mlir::{Block, Context, Failure, Op, OpKinds, Type, Value, ops};
use crate::spirv::module::{self, Finished, Typed, TypedBuilder, Unmet};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, Scalar, Signedness, Target};

/// Why selecting stopped.
enum Stop {
    /// The op at hand is to blame, and the user has not been told yet.
    Refused(Error),
    Reported(Failure),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(cause: E) -> Self {
        Self::Refused(cause.into())
    }
}

type Result<T = (), E = Stop> = std::result::Result<T, E>;

#[derive(Clone, Copy)]
enum Kind {
    Integer(integer::Kind),
    Float(float::Kind),
    Collective(collective::Kind),
    Id(ids::Kind),
    Structured(structured::Kind),
    /// The op around a terminator writes it.
    Terminator,
    Return,
    Unreachable,
    Spirv,
}

impl FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            ops::gpu::RETURN => Ok(Self::Return),
            ops::ub::UNREACHABLE => Ok(Self::Unreachable),
            ops::scf::YIELD
            | ops::scf::CONDITION
            | ops::cf::BR
            | ops::cf::COND_BR
            | ops::cf::SWITCH => Ok(Self::Terminator),
            _ if name.starts_with("spirv.") => Ok(Self::Spirv),
            _ => (name.parse().map(Self::Integer))
                .or_else(|_| name.parse().map(Self::Float))
                .or_else(|_| name.parse().map(Self::Collective))
                .or_else(|_| name.parse().map(Self::Id))
                .or_else(|_| name.parse().map(Self::Structured)),
        }
    }
}

/// Tells whether an op is one that [`select`] knows.
pub fn selectable<'c>() -> impl FnMut(Op<'c>) -> bool {
    let mut kinds = OpKinds::<Kind>::default();
    move |op| kinds.of(op).is_some()
}

/// `module` is a `gpu.module` of core ops, or a `spirv.module`. Each op that is refused is reported.
pub fn select<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: Rc<Target>,
    fast_math: bool,
    needs: Needs,
    origins: &Origins<'c>,
) -> Result<Finished, Failure> {
    let mut writer = Writer::new(context, module, TypedBuilder::for_target(target));
    needs.capabilities.into_iter().for_each(|capability| writer.out.need(capability));
    writer.out.rounded_widths.extend(needs.float_widths);
    let mut state = State {
        origins,
        fast_math,
        kinds: OpKinds::default(),
        types: FxHashMap::default(),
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
    collective::finish(&mut out).map_err(refuse)?;
    out.finish_shader(&entry_points).map_err(|unmet| state.report(module, unmet))
}

struct State<'s, 'c> {
    origins: &'s Origins<'c>,
    fast_math: bool,
    kinds: OpKinds<'c, Kind>,
    types: FxHashMap<Type<'c>, Id>,
    numbers: ValueNumbers,
    kernels: Kernels<'c>,
    /// The first id that each op was given, in order. It tells which op an instruction is for.
    first_ids: Vec<(Id, Op<'c>)>,
    /// An error once any op has been refused.
    outcome: Result<(), Failure>,
}

impl<'c> State<'_, 'c> {
    fn report(&self, module: Op<'c>, unmet: Vec<Unmet>) -> Failure {
        let culprit = |id: Id| {
            let before = self.first_ids.partition_point(|&(first, _)| first <= id);
            self.first_ids[..before].last().map_or(module, |&(_, op)| op)
        };
        let mut faults = Vec::from_iter(unmet.into_iter().map(|it| (culprit(it.near), it.cause)));
        faults.dedup_by_key(|(op, _)| op.location());
        let reported = faults.into_iter().map(|(op, cause)| self.origins.refuse(op, cause));
        reported.reduce(|first, _| first).unwrap_or_else(|| module.fail("its needs are not met"))
    }
}

impl<'c> OtherDialects<'c> for State<'_, 'c> {
    /// The op is within one of the user's `spirv` constructs, whose dominance is not tracked here.
    fn op(&mut self, writer: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<(), Failure> {
        if matches!(self.kinds.of(op), Some(Kind::Spirv)) {
            return Err(self.origins.refuse(op, NO_SPIRV_FORM));
        }
        Selector { writer, state: self }.scoped(|selector| selector.op(op))
    }

    fn body(&mut self, writer: &mut Writer<'_, 'c>, function: Op<'c>) -> Result<bool, Failure> {
        let mut selector = Selector { writer, state: self };
        let outcome = selector.scoped(|selector| selector.function(function));
        outcome.map(|()| true).map_err(|stop| selector.blame(function, stop))
    }

    fn declaration(&mut self, writer: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<bool, Failure> {
        self.first_ids.push((writer.out.module.peek_id(), op));
        let is_left_out = match op.name() {
            ops::other::GPU_MODULE_END => Ok(true),
            ops::spirv::ENTRY_POINT => self.kernels.adopt_entry_point(op).map(|()| true),
            ops::spirv::EXECUTION_MODE => {
                self.kernels.check_mode(writer.context, op).map(|()| false)
            }
            _ if op.dialect() == "spirv" || op.is_function() => Ok(false),
            // No function can see a value of the module's.
            _ if op.results().next().is_some() => Ok(true),
            _ => Err(untyped!("{NO_SPIRV_FORM}")),
        };
        Ok(is_left_out.unwrap_or_else(|cause| {
            self.outcome = Err(self.origins.refuse(op, cause));
            true
        }))
    }
}

struct Selector<'a, 'w, 's, 'c> {
    writer: &'a mut Writer<'w, 'c>,
    state: &'a mut State<'s, 'c>,
}

impl<'c> Selector<'_, '_, '_, 'c> {
    fn out(&mut self) -> &mut TypedBuilder {
        &mut self.writer.out
    }

    fn function(&mut self, function: Op<'c>) -> Result {
        kernels::check_signature(function)?;
        self.state.kernels.enter(&mut self.writer.out, function)?;
        match Vec::from_iter(function.blocks())[..] {
            [only] => self.block(only).and_then(|last| self.op(last).map_err(Stop::Reported)),
            ref blocks => self.graph(blocks, false).map(drop),
        }
    }

    /// Writes all but the terminator, and gives that.
    fn block(&mut self, block: Block<'c>) -> Result<Op<'c>> {
        let mut op = block.first_op().ok_or_else(|| untyped!("it has an empty block"))?;
        while let Some(next) = op.next() {
            self.op(op).map_err(Stop::Reported)?;
            op = next;
        }
        Ok(op)
    }

    /// For code that may not run, or that does not dominate what follows it.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outside = self.state.numbers.open_scope();
        let outcome = write(self);
        self.state.numbers.close_scope(outside);
        outcome
    }

    fn op(&mut self, op: Op<'c>) -> Result<(), Failure> {
        let (first_id, start) = (self.out().module.peek_id(), self.out().code.0.len());
        self.state.first_ids.push((first_id, op));
        let outcome = match self.state.kinds.of(op) {
            Some(Kind::Spirv) => self.spirv_op(op),
            Some(Kind::Structured(kind)) => {
                return self.structured(kind, op).map_err(|stop| self.blame(op, stop));
            }
            Some(Kind::Return) => self.exit(op),
            Some(Kind::Unreachable) => self.unreachable(),
            Some(Kind::Terminator) => Err(untyped!(
                "the blocks of a spirv selection or loop must end in that dialect's own branches"
            )
            .into()),
            Some(kind) => self.instruction(kind, op),
            None => Err(untyped!("{NO_SPIRV_FORM}").into()),
        };
        match outcome {
            Ok(()) => self.reuse_earlier(op, start),
            // The writer takes a value that has no id for undefined, so later ops can be checked.
            Err(stop) => self.state.outcome = Err(self.blame(op, stop)),
        }
        Ok(())
    }

    fn blame(&self, op: Op<'c>, stop: Stop) -> Failure {
        match stop {
            Stop::Refused(cause) => self.state.origins.refuse(op, cause),
            Stop::Reported(failure) => failure,
        }
    }

    fn spirv_op(&mut self, op: Op<'c>) -> Result {
        self.writer.op(op, self.state).map_err(Stop::Reported)
    }

    fn exit(&mut self, op: Op<'c>) -> Result {
        let returned = self.operands(op)?;
        let opcode = if returned.is_empty() { Opcode::Return } else { Opcode::ReturnValue };
        Ok(self.out().statement(opcode, &module::ids(&returned))?)
    }

    /// It has a block of its own, as the dialect cannot read one back from a function's first.
    fn unreachable(&mut self) -> Result {
        let out = self.out();
        let label = out.module.new_id();
        structured::jump(out, label)?;
        Ok(out.statement(Opcode::Unreachable, &[])?)
    }

    fn instruction(&mut self, kind: Kind, op: Op<'c>) -> Result {
        let operands = self.operands(op)?;
        let result_types = self.types_of(op.results())?;
        let (context, fast_math) = (self.writer.context, self.state.fast_math);
        let it = Instruction {
            context,
            op,
            operands: &operands,
            result_types: &result_types,
            fast_math,
        };
        let out = &mut self.writer.out;
        let results: Results = match kind {
            Kind::Integer(kind) => integer::select(out, kind, &it),
            Kind::Float(kind) => float::select(out, kind, &it),
            Kind::Collective(kind) => collective::select(out, kind, &it),
            Kind::Id(kind) => ids::select(out, kind, &it, &mut self.state.kernels),
            _ => Err(untyped!("{NO_SPIRV_FORM}")),
        }?;
        self.bind(op.results(), &results);
        Ok(())
    }

    /// Drops the one instruction that `op` has become, if an earlier one computes the same.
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

    fn bind(&mut self, values: impl Iterator<Item = Value<'c>>, made: &[Typed]) {
        values.zip(made).for_each(|(value, made)| self.writer.bind(value, made.id));
    }

    fn operands(&mut self, op: Op<'c>) -> Result<SmallVec<[Typed; 4]>> {
        op.operands().map(|value| self.operand(value)).collect()
    }

    fn operand(&mut self, value: Value<'c>) -> Result<Typed> {
        Ok(Typed { ty: self.type_of(value.ty())?, id: self.writer.value_id(value)? })
    }

    fn types_of(&mut self, values: impl Iterator<Item = Value<'c>>) -> Result<SmallVec<[Id; 4]>> {
        values.map(|value| self.type_of(value.ty())).collect()
    }

    /// Numbers and vectors are declared through the emitter, so that it knows their parts.
    fn type_of(&mut self, ty: Type<'c>) -> Result<Id> {
        if let Some(&known) = self.state.types.get(&ty) {
            return Ok(known);
        }
        let kind = |scalar| match scalar {
            Scalar::Bool => Some(module::Kind::Bool),
            Scalar::Int(bits, Signedness::Signless) => Some(module::Kind::Int(bits.into())),
            Scalar::Float(bits) => Some(module::Kind::Float(bits.into())),
            _ => None,
        };
        let (lane, lanes) = match self.writer.context.spirv_type(ty)? {
            spirv::Type::Scalar(scalar) => (kind(scalar), None),
            spirv::Type::Vector(scalar, lanes @ 2..=4) => (kind(scalar), Some(lanes.into())),
            _ => (None, None),
        };
        let id = match (lane.map(|lane| self.out().ty(lane)).transpose()?, lanes) {
            (Some(lane), Some(lanes)) => self.out().ty(module::Kind::Vector(lane, lanes))?,
            (Some(scalar), None) => scalar,
            (None, _) => self.writer.type_id(ty)?,
        };
        self.state.types.insert(ty, id);
        Ok(id)
    }
}
