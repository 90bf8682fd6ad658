//! A function: its signature, and putting its variables, phis and code together.

use rustc_hash::FxHashMap;

use super::control::Label;
use super::decorations::{is_decoration, linkage};
use super::{Blame, Others, Writer, Written, required};
use crate::binary::PARAMETER_DECORATION;
use crate::mlir::{AttributeExt, Block, Failure, Op, Value};
use crate::spirv::grammar;
use crate::spirv::words::{Id, Opcode, Section};

#[derive(Default)]
pub struct Body<'c> {
    pub values: FxHashMap<Value<'c>, Id>,
    pub labels: FxHashMap<Block<'c>, Label>,
    /// Where in the code each block that has arguments starts. Its phis wait for its last predecessor.
    pub phi_places: Vec<(usize, Block<'c>)>,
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
        self.phi_places.clear();
    }
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn function(&mut self, op: Op<'c>, others: Others<'_, 'c>) -> Result<(), Failure> {
        self.body.clear();
        let Some(entry) = op.blocks().next() else {
            let mut declarations = std::mem::take(&mut self.out.module.declarations);
            self.check_import(op).and_then(|()| self.signature(op, &mut declarations)).at(op)?;
            declarations.push(Opcode::FunctionEnd, &[]).at(op)?;
            self.out.module.declarations = declarations;
            return Ok(());
        };
        // Writing the body may add other functions to the module.
        let mut head = Section::default();
        self.signature(op, &mut head).at(op)?;
        (self.out.label, self.body.entry) = (self.out.module.new_id(), Some(entry));
        head.push(Opcode::Label, &[self.out.label]).at(op)?;
        if !others.body(self, op)? {
            self.function_blocks(entry, others)?;
        }
        let mut functions = std::mem::take(&mut self.out.module.functions);
        functions.0.append(&mut head.0);
        self.join_body(&mut functions).at(op)?;
        self.out.module.functions = functions;
        Ok(())
    }

    fn check_import(&self, op: Op<'c>) -> Written {
        match op
            .attribute("linkage_attributes")
            .and_then(|attribute| linkage(self.context, attribute))
        {
            Some((_, kind)) if kind == khronos::LinkageType::Import as u32 => Ok(()),
            _ => Err(untyped!("it has no body; give it one, or Import linkage")),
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
        let ty = self.out.module.declare_type(Opcode::TypeFunction, &types)?;
        let id = self.symbol_id(required(op, "sym_name")?)?;
        let control = match op.attribute("function_control") {
            Some(control) => self.enum_number(control, &grammar::FUNCTION_CONTROL)?,
            None => 0,
        };
        section.push(Opcode::Function, &[types[0], id, control, ty])?;
        // Other passes leave notes of their own on functions, and a kernel has only such notes.
        let notes = op.named_attributes(false);
        let notes = notes.filter(|(name, _)| op.dialect() == "spirv" && is_decoration(name));
        let linkage = op.attribute("linkage_attributes").map(|value| ("linkage_attributes", value));
        self.decorate(id, notes.chain(linkage))?;

        let mut arguments = op.blocks().take(1).flat_map(Block::arguments);
        let mut attributes = op.attribute("arg_attrs").into_iter().flat_map(|all| all.elements());
        for &ty in &types[1..] {
            let id = self.out.module.new_id();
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
        section.0.append(&mut self.out.locals.0);
        let mut copied = 0;
        for (place, block) in std::mem::take(&mut self.body.phi_places) {
            section.0.extend_from_slice(&self.out.code.0[copied..place]);
            self.phis(block, section)?;
            copied = place;
        }
        section.0.extend_from_slice(&self.out.code.0[copied..]);
        self.out.code.0.clear();
        Ok(section.push(Opcode::FunctionEnd, &[])?)
    }

    #[inline]
    pub fn value_id(&mut self, value: Value<'c>) -> Written<Id> {
        match self.body.values.get(&value) {
            Some(&id) => Ok(id),
            // Blocks are written after their dominators, so both it and its user are unreachable.
            None => self.undefined(value),
        }
    }

    /// Makes `id` stand for `value` from here on.
    pub fn bind(&mut self, value: Value<'c>, id: Id) {
        self.body.values.insert(value, id);
    }

    pub(super) fn undefined(&mut self, value: Value<'c>) -> Written<Id> {
        let ty = self.type_id(value.ty())?;
        Ok(self.out.module.constant(Opcode::Undef, ty, &[])?)
    }

    pub(super) fn new_value(&mut self, value: Value<'c>) -> Id {
        let id = self.out.module.new_id();
        self.body.values.insert(value, id);
        id
    }
}
