//! A function: its signature, and putting its variables, phis and code together.

use rustc_hash::FxHashMap;

use super::control::Label;
use super::decorations::{is_decoration, linkage};
use super::{Blame, Writer, Written, refusal, required};
use crate::binary::PARAMETER_DECORATION;
use crate::mlir::{AttributeExt, Block, Failure, Op, Value};
use crate::spirv::grammar;
use crate::spirv::words::{Id, Opcode, Section};

#[derive(Default)]
pub struct Body<'c> {
    pub values: FxHashMap<Value<'c>, Id>,
    pub labels: FxHashMap<Block<'c>, Label>,
    /// They all go at the start of the first block.
    pub variables: Section,
    /// All that follows the variables, but for phis.
    pub code: Section,
    /// Where in the code each block that has arguments starts. Its phis wait for its last predecessor.
    pub phi_places: Vec<(usize, Block<'c>)>,
    /// The label of the block that is being written.
    pub label: Id,
    pub entry: Option<Block<'c>>,
    pub depth: usize,
    /// Room for one instruction's operands.
    pub operands: Vec<u32>,
}

impl Body<'_> {
    /// Keeps the buffers, unless a large function has made them slow to empty.
    pub fn clear(&mut self) {
        const KEPT_ENTRIES: usize = 1024;
        self.values.clear();
        self.values.shrink_to(KEPT_ENTRIES);
        self.labels.clear();
        self.labels.shrink_to(KEPT_ENTRIES);
        self.variables.0.clear();
        self.code.0.clear();
        self.phi_places.clear();
    }
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn function(&mut self, op: Op<'c>) -> Result<(), Failure> {
        self.body.clear();
        let Some(entry) = op.blocks().next() else {
            let mut declarations = std::mem::take(&mut self.out.declarations);
            self.check_import(op).and_then(|()| self.signature(op, &mut declarations)).at(op)?;
            declarations.push(Opcode::FunctionEnd, &[]).at(op)?;
            self.out.declarations = declarations;
            return Ok(());
        };
        let mut functions = std::mem::take(&mut self.out.functions);
        self.signature(op, &mut functions).at(op)?;
        (self.body.label, self.body.entry) = (self.out.new_id(), Some(entry));
        functions.push(Opcode::Label, &[self.body.label]).at(op)?;
        self.function_blocks(entry)?;
        self.join_body(&mut functions).at(op)?;
        self.out.functions = functions;
        Ok(())
    }

    fn check_import(&self, op: Op<'c>) -> Written {
        match op
            .attribute("linkage_attributes")
            .and_then(|attribute| linkage(self.context, attribute))
        {
            Some((_, kind)) if kind == khronos::LinkageType::Import as u32 => Ok(()),
            _ => Err(refusal!("it has no body; give it one, or Import linkage")),
        }
    }

    fn signature(&mut self, op: Op<'c>, section: &mut Section) -> Written {
        let (inputs, results) = op.signature();
        let mut types = vec![match results.first() {
            Some(&result) => self.type_id(result)?,
            None => self.void_type()?,
        }];
        for input in inputs {
            types.push(self.type_id(input)?);
        }
        let ty = self.out.declare_type(Opcode::TypeFunction, &types)?;
        let id = self.symbol_id(required(op, "sym_name")?)?;
        let control = self.enum_attribute(op, "function_control", &grammar::FUNCTION_CONTROL)?;
        section.push(Opcode::Function, &[types[0], id, control, ty])?;
        // Other passes leave notes of their own on functions.
        let notes = op.named_attributes(false).filter(|(name, _)| is_decoration(name));
        let linkage = op.attribute("linkage_attributes").map(|value| ("linkage_attributes", value));
        self.decorate(id, notes.chain(linkage))?;

        let mut arguments = op.blocks().take(1).flat_map(Block::arguments);
        let mut attributes = op.attribute("arg_attrs").into_iter().flat_map(|all| all.elements());
        for &ty in &types[1..] {
            let id = self.out.new_id();
            section.push(Opcode::FunctionParameter, &[ty, id])?;
            self.body.values.extend(arguments.next().map(|argument| (argument, id)));
            if let Some(decoration) =
                attributes.next().and_then(|own| own.entry(PARAMETER_DECORATION))
            {
                self.decorate_parameter(id, decoration)?;
            }
        }
        Ok(())
    }

    fn join_body(&mut self, section: &mut Section) -> Written {
        section.0.extend_from_slice(&self.body.variables.0);
        let mut copied = 0;
        for (place, block) in std::mem::take(&mut self.body.phi_places) {
            section.0.extend_from_slice(&self.body.code.0[copied..place]);
            self.phis(block, section)?;
            copied = place;
        }
        section.0.extend_from_slice(&self.body.code.0[copied..]);
        Ok(section.push(Opcode::FunctionEnd, &[])?)
    }

    #[inline]
    pub(super) fn value_id(&mut self, value: Value<'c>) -> Written<Id> {
        match self.body.values.get(&value) {
            Some(&id) => Ok(id),
            // Blocks are written after their dominators, so both it and its user are unreachable.
            None => self.undefined(value),
        }
    }

    pub(super) fn undefined(&mut self, value: Value<'c>) -> Written<Id> {
        let ty = self.type_id(value.ty())?;
        Ok(self.out.constant(Opcode::Undef, ty, &[])?)
    }

    pub(super) fn new_value(&mut self, value: Value<'c>) -> Id {
        let id = self.out.new_id();
        self.body.values.insert(value, id);
        id
    }
}
