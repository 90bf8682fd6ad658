//! Reads the instructions inside a block, and keeps track of the value that each id has.
//!
//! Most instructions become one op through [`operands`](super::operands). This file has the
//! exceptions, which exist because the dialect is stricter or smaller than SPIR-V. An instruction
//! that has no op becomes a call, and a copy usually becomes nothing.
//!
//! `NonUniform` needs care, because a driver may miscompile a descriptor access without it. It is
//! normally an attribute of the op that defines the id. Where there is no such op, as for a phi,
//! the id is bound to a copy that has the attribute:
//!
//! ```text
//! OpDecorate %i NonUniform        ^block(%phi):
//! %i = OpPhi ...             =>     %i = spirv.FunctionCall @OpCopyObject(%phi) {non_uniform}
//! ```

use std::ops::Range;

use super::builder::OpBuilder;
use super::decorations::{is_hint, is_non_uniform};
use super::error::{ReadResult, past_limit};
use super::globals::Globals;
use super::index::{Index, Role, first_operand, is_rematerialized};
use super::operands::{OpReader, own_operands, regular_op, with_signedness};
use super::recompute::{Recomputed, steps};
use super::types::{TypeReader, Types};
use crate::binary::notation::{ALIGNMENT, MEMORY_ACCESS, OperandLayout, operand_layout};
use crate::mlir::{Block, NewOp, Op, Type, Value, ops};
use crate::spirv::grammar::{self, Code, OpInfo};
use crate::spirv::words::{Id, IdMap, Instruction, Opcode, Operands};
use crate::spirv::{self, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, TypeLimit};

/// Reads the instructions of functions and graphs.
pub struct InstructionReader<'r, 'c> {
    pub index: &'r Index<'r>,
    pub globals: Globals<'r, 'c>,
    /// The words of the function or graph that is being read.
    pub extent: Range<usize>,
    /// The value that each id has at this point. An id changes its value when it enters a block as
    /// an argument, or leaves a region as a result.
    pub values: IdMap<Value<'c>>,
    pub recomputed: Recomputed,
}

impl<'r, 'c> TypeReader<'r, 'c> for InstructionReader<'r, 'c> {
    fn types(&mut self) -> &mut Types<'r, 'c> {
        &mut self.globals.types
    }

    fn declare_size(&mut self, placeholder: u32, source: Instruction) -> ReadResult {
        self.globals.declare_size(placeholder, source)
    }
}

impl<'r, 'c> OpReader<'r, 'c> for InstructionReader<'r, 'c> {
    fn builder(&mut self) -> &mut OpBuilder<'r, 'c> {
        &mut self.globals.builder
    }
}

impl<'r, 'c> InstructionReader<'r, 'c> {
    pub fn new(globals: Globals<'r, 'c>) -> Self {
        let index = globals.builder.index;
        let values = IdMap::new(Index::dense_ids(index.binary));
        Self { index, globals, extent: 0..0, values, recomputed: Recomputed::default() }
    }

    /// Starts the body of the function or graph `op`, whose words are `extent`, and returns its
    /// first block.
    pub fn enter(&mut self, op: Op<'c>, inputs: &[Type<'c>], extent: Range<usize>) -> Block<'c> {
        self.extent = extent;
        self.globals.builder.enter(op, inputs)
    }

    /// Appends the op for the instruction `source` to the current block.
    #[inline]
    pub fn insert(&self, op: NewOp<'_, 'c>, source: Instruction) -> Op<'c> {
        self.globals.builder.insert(op, source)
    }

    /// Returns the value for an operand `id` of the instruction `user`.
    #[inline]
    pub fn value(&mut self, id: Id, user: Instruction) -> ReadResult<Value<'c>> {
        if self.recomputed.has(id) { self.recompute(id, user) } else { self.bound_value(id, user) }
    }

    /// Returns the value that `id` has in this function, or materializes it if it is from outside.
    #[inline]
    fn bound_value(&mut self, id: Id, user: Instruction) -> ReadResult<Value<'c>> {
        let bound = self.values.get(id);
        match (bound, self.index.offset(id)) {
            (Some(value), Some(offset)) if self.extent.contains(&offset) => Ok(value),
            _ => {
                let source = self.index.definition(id, user)?;
                if bound.is_some()
                    || !is_rematerialized(&self.extent, source)
                    || is_local_variable(source)
                {
                    return Err(user.fail(format_args!("%{id} has no value where it is used")));
                }
                self.globals.materialize(source, user)
            }
        }
    }

    /// Returns the value for an id in the control-flow plan. An id above the binary's bound is one
    /// that the planner has made up.
    pub fn planned_value(&mut self, id: Id, user: Instruction) -> ReadResult<Value<'c>> {
        match self.values.get(id).filter(|_| id > self.index.binary.bound) {
            Some(value) => Ok(value),
            None => self.bound_value(id, user),
        }
    }

    /// Repeats the instructions that define `id`, and returns the new value. Every id that had a
    /// value keeps it.
    #[cold]
    fn recompute(&mut self, id: Id, user: Instruction) -> ReadResult<Value<'c>> {
        let steps = steps(self.index, id);
        let before = Vec::from_iter(
            steps.iter().filter_map(|step| Some((step.words[1], self.values.get(step.words[1])?))),
        );
        let recomputed = std::mem::take(&mut self.recomputed);
        steps.into_iter().rev().try_for_each(|step| self.instruction(step))?;
        let value = self.bound_value(id, user);
        self.recomputed = recomputed;
        before.into_iter().for_each(|(id, value)| _ = self.values.insert(id, value));
        value
    }

    /// Binds `id` to the result of `op`, and gives the op its decorations.
    #[inline]
    fn define(&mut self, id: Id, op: Op<'c>) -> ReadResult {
        self.values.insert(id, op.result());
        self.globals.builder.decorate(op, id)
    }

    /// Binds `id` to a value whose op cannot hold decorations, because it is another id's or MLIR
    /// prints it without its attributes. If any decoration is more than a hint, a copy holds them.
    fn define_undecorated(
        &mut self,
        id: Id,
        mut value: Value<'c>,
        source: Instruction,
    ) -> ReadResult {
        if !self.index.decorations(id).iter().all(is_hint) {
            let copy =
                self.globals.call_opcode(Opcode::CopyObject, &[value], value.ty(), source)?;
            self.globals.builder.decorate(copy, id)?;
            value = copy.result();
        }
        self.values.insert(id, value);
        Ok(())
    }

    /// Rebinds `id` to a copy that says `NonUniform`, if it has that decoration. It is for an id
    /// that has just been bound to a value that does not say so, such as a block's argument.
    pub fn keep_non_uniform(&mut self, id: Id, source: Instruction) -> ReadResult {
        if is_non_uniform(self.index, id)
            && let Some(value) = self.values.get(id)
        {
            let copy =
                self.globals.call_opcode(Opcode::CopyObject, &[value], value.ty(), source)?;
            copy.set_attribute("non_uniform", self.globals.builder.context.unit());
            self.values.insert(id, copy.result());
        }
        Ok(())
    }

    /// Reads one instruction. An `OpUndef` is emitted at each use instead, and phis and branches
    /// are left to the code that builds regions.
    pub fn instruction(&mut self, source: Instruction) -> ReadResult {
        match source.opcode() {
            Opcode::Line | Opcode::NoLine => self.globals.builder.set_line(Some(source)),
            Opcode::Phi | Opcode::Undef => Ok(()),
            Opcode::FunctionCall => self.call(source),
            Opcode::Variable => self.local_variable(source),
            Opcode::CopyObject | Opcode::CopyLogical | Opcode::Bitcast => self.copy(source),
            Opcode::CompositeConstruct if self.is_specialized_array(source.words[0], source)? => {
                self.as_call(source)
            }
            Opcode::Load
            | Opcode::Store
            | Opcode::CooperativeMatrixLoadKHR
            | Opcode::CooperativeMatrixStoreKHR
                if self.has_scoped_access(source) =>
            {
                self.as_call(source)
            }
            _ => match self.index.op_info(source) {
                Ok(info) => self.regular(info, source),
                Err(_) if self.index.role(source)? == Role::Ignored => Ok(()),
                Err(_) => self.as_call(source),
            },
        }
    }

    /// Reads an instruction that the table has an op for.
    fn regular(&mut self, info: &OpInfo, source: Instruction) -> ReadResult {
        let mut operands = own_operands(info, source);
        match (source.opcode(), operands.rest) {
            // The dialect takes the storage class operand from the result's type.
            (Opcode::GenericCastToPtrExplicit, [_, _]) => operands.rest = &operands.rest[..1],
            (Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain, &[base, ..]) => {
                self.check_pointer_stride(self.index.definition(base, source)?.words[0], source)?;
            }
            _ => {}
        }
        if matches!(info.name, ops::spirv::GL_FIND_S_MSB | ops::spirv::GL_FIND_U_MSB) {
            return self.signless_op(info, operands);
        }
        let ty = info.has_result.then(|| self.ty(source.words[0], source)).transpose()?;
        let op =
            regular_op(self, info, operands, ty, |this: &mut Self, id| this.value(id, source))?;
        match source.opcode() {
            // MLIR prints these two without their attributes.
            Opcode::CompositeExtract | Opcode::CompositeInsert => {
                self.define_undecorated(source.words[1], op.result(), source)
            }
            _ if info.has_result => self.define(source.words[1], op),
            _ => Ok(()),
        }
    }

    /// Reads an instruction whose op takes only signless integers, with casts around it.
    fn signless_op(&mut self, info: &OpInfo, operands: Operands) -> ReadResult {
        let source = operands.instruction;
        let signless = match self.open_type(source.words[0], source)? {
            spirv::Type::Vector(_, lanes) => spirv::Type::Vector(spirv::Scalar::I32, lanes),
            _ => spirv::Scalar::I32.into(),
        };
        let (ty, signless) =
            (self.ty(source.words[0], source)?, self.globals.types.make(&signless, source)?);
        let op = regular_op(self, info, operands, Some(signless), |this: &mut Self, id| {
            this.value(id, source)
        })?;
        let result = with_signedness(&self.globals.builder, op.result(), ty, source);
        let id = source.words[1];
        self.values.insert(id, result);
        self.globals.builder.decorate(op, id)?;
        // The id's users see the cast, which does not have the op's decorations.
        if result == op.result() { Ok(()) } else { self.keep_non_uniform(id, source) }
    }

    /// Reads an `OpFunctionCall`.
    fn call(&mut self, source: Instruction) -> ReadResult {
        let ([ty, id, callee], arguments) = source.leading()?;
        self.index.expect(callee, Opcode::Function, source)?;
        let (ty, callee) = (
            self.result_type(ty, source)?,
            [("callee", self.globals.builder.names.of(callee, "fn").reference)],
        );
        let arguments: Vec<_> =
            arguments.rest.iter().map(|&id| self.value(id, source)).collect::<ReadResult<_>>()?;
        let op = self.insert(
            NewOp::new(ops::spirv::FUNCTION_CALL, &arguments)
                .attributes(&callee)
                .results(ty.as_slice()),
            source,
        );
        if ty.is_some() { self.define(id, op) } else { Ok(()) }
    }

    /// Whether the memory operands of a load or store take scopes, which its op cannot hold.
    #[inline]
    fn has_scoped_access(&self, source: Instruction) -> bool {
        let code = Code::Core(source.code);
        let OperandLayout { has_result, before_access } = operand_layout(code);
        let first = first_operand(code, has_result);
        let flags = before_access.and_then(|before| source.words.get(first + before));
        flags.is_some_and(|flags| {
            flags & grammar::MEMORY_ACCESS.flags_with_unsupported_operands() != 0
        }) && self.index.as_call(source).is_some()
    }

    /// Reads an instruction as a call to the function that imports it.
    fn as_call(&mut self, source: Instruction) -> ReadResult {
        let index = self.index;
        let (code, words) =
            index.as_call(source).ok_or_else(|| source.fail("it cannot be in a block"))?;
        let OperandLayout { has_result, before_access } = operand_layout(code);
        let (ids, rest) = words.split_at(before_access.unwrap_or(words.len()).min(words.len()));
        let (mut rest, mut attributes) = (Operands { instruction: source, rest }, Vec::new());
        if let Some(flags) = rest.optional() {
            let family = &grammar::MEMORY_ACCESS;
            attributes.push((
                MEMORY_ACCESS,
                self.globals.builder.attributes.enum_case(family, flags, source)?,
            ));
            if family.is_aligned(flags) {
                attributes.push((ALIGNMENT, self.globals.builder.attributes.word(rest.word()?)));
            }
        }
        let ty = has_result.then(|| self.ty(source.words[0], source)).transpose()?;
        let operands = ids.iter().chain(rest.rest).map(|&id| self.value(id, source));
        let operands: Vec<_> = operands.collect::<ReadResult<_>>()?;
        let call =
            self.globals.imports.call(&mut self.globals.builder, code, &operands, ty, source)?;
        attributes.into_iter().for_each(|(name, value)| call.set_attribute(name, value));
        if has_result { self.define(source.words[1], call) } else { Ok(()) }
    }

    /// Reads an `OpVariable` in a function. The dialect allows only a constant or an address as its
    /// initializer, so any other is stored.
    fn local_variable(&mut self, source: Instruction) -> ReadResult {
        let ([ty, id, class], mut rest) = source.leading()?;
        let mut initializer = rest.optional().map(|id| self.value(id, source)).transpose()?;
        rest.finish()?;
        let stored = initializer.take_if(|value| {
            let name = value.defining_op().map(Op::name);
            !matches!(
                name,
                Some(
                    ops::spirv::CONSTANT
                        | ops::spirv::MLIR_REFERENCEOF
                        | ops::spirv::MLIR_ADDRESSOF
                )
            )
        });
        let class = [(
            "storage_class",
            self.globals.builder.attributes.enum_case(
                &spirv::grammar::STORAGE_CLASS,
                class,
                source,
            )?,
        )];
        let ty = self.ty(ty, source)?;
        let op = self.insert(
            NewOp::new(ops::spirv::VARIABLE, initializer.as_slice()).attributes(&class).result(ty),
            source,
        );
        if let Some(value) = stored {
            self.insert(NewOp::new(ops::spirv::STORE, &[op.result(), value]), source);
        }
        self.define(id, op)
    }

    /// Reads an `OpCopyObject`, `OpCopyLogical` or `OpBitcast`. Two types of the binary may be one
    /// type in MLIR, and then no op is needed.
    fn copy(&mut self, source: Instruction) -> ReadResult {
        let [type_id, id, operand] = source.exactly()?;
        let (ty, mut value) = (self.ty(type_id, source)?, self.value(operand, source)?);
        match source.opcode() {
            _ if value.ty() == ty => {}
            Opcode::Bitcast => {
                return self.define(
                    id,
                    self.insert(NewOp::new(ops::spirv::BITCAST, &[value]).result(ty), source),
                );
            }
            Opcode::CopyLogical => {
                let from =
                    self.open_type(self.index.definition(operand, source)?.words[0], source)?;
                let to = self.open_type(type_id, source)?;
                value = self.copy_members(value, (&from, &to), source, &mut 0, 0)?;
            }
            _ => return Err(source.fail("its operand is not of its type")),
        }
        self.define_undecorated(id, value, source)
    }

    /// Converts `value` between two layouts of one type, member by member. `size` counts the
    /// members so far, for the limit.
    fn copy_members(
        &mut self,
        value: Value<'c>,
        (from, to): (&spirv::Type, &spirv::Type),
        source: Instruction,
        size: &mut usize,
        depth: usize,
    ) -> ReadResult<Value<'c>> {
        let ty = self.globals.types.make(to, source)?;
        if value.ty() == ty {
            return Ok(value);
        }
        if self.globals.types.placeholders.is_specialized(to) {
            return Ok(self
                .globals
                .call_opcode(Opcode::CopyLogical, &[value], ty, source)?
                .result());
        }
        let count = self.globals.types.part_count(to, source)?;
        *size += count;
        if *size > MAX_TYPE_PARTS || depth == MAX_TYPE_DEPTH {
            return Err(past_limit(source, TypeLimit::Parts));
        }
        let mut members = Vec::new();
        for number in 0..count {
            let [from, to] = [from, to]
                .map(|whole| self.globals.types.definitions.resolve(whole).part(Some(number)));
            let (from, to) = from
                .zip(to)
                .ok_or_else(|| source.fail("its operand has not the shape of its type"))?;
            let indices = [("indices", self.globals.builder.attributes.words(&[number as u32]))];
            let member = NewOp::new(ops::spirv::COMPOSITE_EXTRACT, std::slice::from_ref(&value))
                .attributes(&indices);
            let member = self
                .insert(member.result(self.globals.types.make(&from, source)?), source)
                .result();
            members.push(self.copy_members(member, (&from, &to), source, size, depth + 1)?);
        }
        Ok(self
            .insert(NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &members).result(ty), source)
            .result())
    }
}

fn is_local_variable(source: Instruction) -> bool {
    source.opcode() == Opcode::Variable
        && source.words.get(2) == Some(&(khronos::StorageClass::Function as u32))
}
