//! A function's signature, and the state of the one that is being read.

use std::ops::Range;

use super::index::{Index, Role};
use super::recompute::Recomputed;
use super::{Read, Reader};
use crate::mlir::{Attribute, AttributeExt, Block, Location, NewOp, Op, Place, Value, ops};
use crate::spirv::grammar;
use crate::spirv::words::{Id, IdMap, Instruction, Opcode};

pub struct Cursor<'c> {
    /// Ops go at its end.
    pub block: Block<'c>,
    pub line: Location<'c>,
    /// The words of the function or graph.
    pub extent: Range<usize>,
    /// What each id stands for at this point, if it has been given a value.
    pub values: IdMap<Value<'c>>,
    /// The last id that has been made up for a value that the binary does not have.
    pub last_id: Id,
    pub recomputed: Recomputed,
}

impl<'c> Cursor<'c> {
    pub fn new(index: &Index, block: Block<'c>, line: Location<'c>) -> Self {
        Self {
            block,
            line,
            extent: 0..0,
            values: IdMap::new(Index::dense_ids(index.binary)),
            last_id: index.binary.bound,
            recomputed: Recomputed::default(),
        }
    }
}

impl<'c> Reader<'_, 'c> {
    pub(super) fn function(&mut self, extent: Range<usize>) -> Read {
        let source = self.index.binary.at(extent.start);
        let [result, id, control, type_id] = source.exactly()?;
        let declared = &self.index.expect(type_id, Opcode::TypeFunction, source)?.words[1..];
        let (mut parameters, mut body) = (Vec::new(), extent.end..extent.end);
        for instruction in self.index.binary.instructions(source.end()..extent.end) {
            match instruction.opcode() {
                Opcode::FunctionParameter => parameters.push(instruction),
                _ if self.index.role(instruction)? == Role::Remark => {}
                _ => {
                    body.start = instruction.offset;
                    break;
                }
            }
        }
        if !declared
            .iter()
            .eq([&result].into_iter().chain(parameters.iter().map(|it| &it.words[0])))
        {
            return Err(source.fail("its result and parameters are not those of its type"));
        }
        let inputs: Vec<_> =
            parameters.iter().map(|&it| self.ty(it.words[0], it)).collect::<Read<_>>()?;
        let result = self.result_type(result, source)?;
        let mut attributes = vec![
            (
                "function_type",
                Attribute::of_type(self.context.function_type(&inputs, result.as_slice())),
            ),
            ("sym_name", self.symbol(id, "fn").0),
            ("function_control", self.enum_case(&grammar::FUNCTION_CONTROL, control, source)?),
        ];
        let decorations: Vec<_> =
            parameters.iter().map(|&it| self.parameter_decoration(it)).collect::<Read<_>>()?;
        attributes.extend(self.parameter_attributes(&decorations, source)?);
        let op = self.declare(
            NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region(),
            source,
            self.unknown,
        );
        self.decorate(op, id)?;
        if body.is_empty() {
            return Ok(());
        }
        let entry = self.enter(op, &inputs, extent);
        for ((&parameter, own), value) in parameters.iter().zip(decorations).zip(entry.arguments())
        {
            self.cursor.values.insert(parameter.words[1], value);
            if own != Some(khronos::Decoration::NonUniform as u32) {
                self.keep_non_uniform(parameter.words[1], parameter)?;
            }
        }
        for (variable, value) in self.initialized_by(id)? {
            let operands = [self.value(variable, source)?, self.value(value, source)?];
            self.insert(NewOp::new(ops::spirv::STORE, &operands), source);
        }
        self.body(op, entry, body)
    }

    /// Starts the first block of a function or graph.
    pub(super) fn enter(
        &mut self,
        op: Op<'c>,
        inputs: &[crate::mlir::Type<'c>],
        extent: Range<usize>,
    ) -> Block<'c> {
        (self.cursor.extent, self.cursor.line) = (extent, self.unknown);
        self.cursor.block = op.append_block(inputs, self.unknown);
        self.cursor.block
    }

    /// `source` is an `OpLine` or an `OpNoLine`.
    pub(super) fn set_line(&mut self, source: Option<Instruction>) -> Read {
        self.cursor.line = self.unknown;
        if let Some(source) = source.filter(|it| it.opcode() == Opcode::Line) {
            let [file, line, column] = source.exactly()?;
            let file =
                self.index.expect(file, Opcode::String, source)?.leading::<1>()?.1.string()?;
            self.cursor.line = self.context.file_location(&file, line, column);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn insert(&self, op: NewOp<'_, 'c>, source: Instruction) -> Op<'c> {
        self.context.builder.insert(
            op,
            self.locate(source, self.cursor.line),
            Place::EndOf(self.cursor.block),
        )
    }

    /// For an op that stands for something from outside the function.
    pub(super) fn insert_unlocated(&self, op: NewOp<'_, 'c>, source: Instruction) -> Op<'c> {
        self.context.builder.insert(
            op,
            self.locate(source, self.unknown),
            Place::EndOf(self.cursor.block),
        )
    }

    /// Whether each use of what `source` defines gets an op of its own.
    #[inline]
    pub(super) fn is_remade(extent: &Range<usize>, source: Instruction) -> bool {
        !extent.contains(&source.offset) || source.code == Opcode::Undef as u16
    }

    #[inline]
    pub(super) fn value(&mut self, id: Id, user: Instruction) -> Read<Value<'c>> {
        if self.cursor.recomputed.has(id) {
            self.recompute(id, user)
        } else {
            self.bound_value(id, user)
        }
    }

    #[inline]
    pub(super) fn bound_value(&mut self, id: Id, user: Instruction) -> Read<Value<'c>> {
        let bound = self.cursor.values.get(id);
        match (bound, self.index.offset(id)) {
            (Some(value), Some(offset)) if self.cursor.extent.contains(&offset) => Ok(value),
            _ => {
                let source = self.index.definition(id, user)?;
                if bound.is_some()
                    || !Self::is_remade(&self.cursor.extent, source)
                    || is_local_variable(source)
                {
                    return Err(user.fail(format_args!("%{id} has no value where it is used")));
                }
                self.remake(source, user, &mut Default::default(), 0)
            }
        }
    }

    /// As [`Self::bound_value`], where the id may be one that was made up.
    pub(super) fn planned_value(&mut self, id: Id, user: Instruction) -> Read<Value<'c>> {
        match self.cursor.values.get(id).filter(|_| id > self.index.binary.bound) {
            Some(value) => Ok(value),
            None => self.bound_value(id, user),
        }
    }
}

fn is_local_variable(source: Instruction) -> bool {
    source.opcode() == Opcode::Variable
        && source.words.get(2) == Some(&(khronos::StorageClass::Function as u32))
}
