//! Creates the ops of the module that is being read, at the current place and with the current
//! location.
//!
//! An op's location comes from the last `OpLine`, if there is one. When MLIR's verifier has refused
//! a module, it is read again with each op located at its instruction instead, so that the
//! verifier's message can be traced to the binary.

use super::attributes::Attributes;
use super::decorations::decorate;
use super::error::ReadResult;
use super::index::Index;
use super::names::SymbolNames;
use crate::mlir::{Block, Context, Location, NewOp, Op, Place, Type};
use crate::spirv::words::{Id, Instruction, Opcode};

/// An insertion point, with the means to make the attributes and names of new ops.
pub struct OpBuilder<'r, 'c> {
    pub context: &'r Context<'c>,
    pub index: &'r Index<'r>,
    pub attributes: Attributes<'r, 'c>,
    pub names: SymbolNames<'r, 'c>,
    /// The block of the `spirv.module`.
    pub top: Block<'c>,
    /// The block at whose end [`Self::insert`] puts ops.
    pub block: Block<'c>,
    /// The location that the last `OpLine` gave.
    pub line: Location<'c>,
    /// The location of an op that has no line.
    pub unknown: Location<'c>,
    /// Whether each op's location is the text of its instruction.
    locates_instructions: bool,
}

impl<'r, 'c> OpBuilder<'r, 'c> {
    pub fn new(
        context: &'r Context<'c>,
        index: &'r Index<'r>,
        top: Block<'c>,
        locates_instructions: bool,
    ) -> ReadResult<Self> {
        let unknown = context.unknown_location();
        Ok(Self {
            context,
            index,
            attributes: Attributes::new(context),
            names: SymbolNames::new(context, index)?,
            top,
            block: top,
            line: unknown,
            unknown,
            locates_instructions,
        })
    }

    /// Gives `op` an attribute for each decoration of `id`.
    #[inline]
    pub fn decorate(&mut self, op: Op<'c>, id: Id) -> ReadResult {
        decorate(self.index, &mut self.attributes, op, id)
    }

    /// Adds the first block to a function or graph, and inserts there from now on.
    pub fn enter(&mut self, op: Op<'c>, inputs: &[Type<'c>]) -> Block<'c> {
        self.line = self.unknown;
        self.block = op.append_block(inputs, self.unknown);
        self.block
    }

    /// Sets the location from an `OpLine`, or clears it for an `OpNoLine` or `None`.
    pub fn set_line(&mut self, source: Option<Instruction>) -> ReadResult {
        self.line = self.unknown;
        if let Some(source) = source.filter(|it| it.opcode() == Opcode::Line) {
            let [file, line, column] = source.exactly()?;
            let file =
                self.index.expect(file, Opcode::String, source)?.leading::<1>()?.1.string()?;
            self.line = self.context.file_location(&file, line, column);
        }
        Ok(())
    }

    /// Appends the op for the instruction `source` to the current block.
    #[inline]
    pub fn insert(&self, op: NewOp<'_, 'c>, source: Instruction) -> Op<'c> {
        self.context.builder.insert(op, self.locate(source, self.line), Place::EndOf(self.block))
    }

    /// Appends an op that stands for something from outside the function, which the current line
    /// does not apply to.
    pub fn insert_unlocated(&self, op: NewOp<'_, 'c>, source: Instruction) -> Op<'c> {
        self.context.builder.insert(op, self.locate(source, self.unknown), Place::EndOf(self.block))
    }

    /// Appends an op to the module.
    pub fn declare(&self, op: NewOp<'_, 'c>, source: Instruction, line: Location<'c>) -> Op<'c> {
        self.context.builder.insert(op, self.locate(source, line), Place::EndOf(self.top))
    }

    /// Returns the location for the op of `source`, which is normally `line`.
    fn locate(&self, source: Instruction, line: Location<'c>) -> Location<'c> {
        if self.locates_instructions {
            self.context.named_location(&source.to_string())
        } else {
            line
        }
    }
}
