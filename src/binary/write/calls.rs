//! Calls, among them those that stand for an instruction that the dialect has no op for.

use super::decorations::linkage;
use super::{Writer, Written, literals, required};
use crate::binary::attribute_text::enum_number;
use crate::binary::notation::{
    ALIGNMENT, Form, INSTRUCTION_PREFIX, MEMORY_ACCESS, form, named_instruction,
};
use crate::mlir::{AttributeExt, Op};
use crate::spirv::grammar::{self, Code};
use crate::spirv::words::Opcode;

impl<'c> Writer<'_, 'c> {
    /// The instruction that a call to `op` is, if `op` is a function that imports one.
    pub(super) fn imported_instruction(&self, op: Op<'c>) -> Written<Option<Code<'static>>> {
        if !op.is_function() || op.blocks().next().is_some() {
            return Ok(None);
        }
        let linked = op.attribute("linkage_attributes").and_then(|it| linkage(self.context, it));
        let name = linked.and_then(|(name, _)| name.strip_prefix(INSTRUCTION_PREFIX.as_bytes()));
        let unknown = |name: &[u8]| untyped!("{} is no instruction to import", name.escape_ascii());
        name.map(|name| named_instruction(name).ok_or_else(|| unknown(name))).transpose()
    }

    pub(super) fn call(&mut self, op: Op<'c>) -> Written {
        let callee = required(op, "callee")?;
        if let Some(&code) = callee.to_name().and_then(|name| self.imported_instructions.get(name))
        {
            return self.instruction_on_values(op, code);
        }
        let mut words = match op.results().next() {
            Some(result) => vec![self.type_id(result.ty())?, self.new_value(result)],
            None => vec![self.void_type()?, self.out.module.new_id()],
        };
        words.push(self.symbol_id(callee)?);
        for argument in op.operands() {
            words.push(self.value_id(argument)?);
        }
        self.line(op, |this| &mut this.out.code)?;
        self.out.code.push(Opcode::FunctionCall, &words)?;
        self.decorate(words[1], op.named_attributes(false))
    }

    /// Writes `op` as an instruction that has the same result and operands.
    pub(super) fn instruction_on_values(&mut self, op: Op<'c>, code: Code<'static>) -> Written {
        let (Form { has_result, before_access }, result) = (form(code), op.results().next());
        if result.is_some() != has_result || op.operand_count() < before_access.unwrap_or(0) {
            return Err(untyped!("its instruction has other operands or results"));
        }
        let mut words = Vec::new();
        if let Some(result) = result {
            let ty = self.type_id(result.ty())?;
            if code == Code::Core(Opcode::ConstantNull as u16) {
                let null = self.out.module.constant(Opcode::ConstantNull, ty, &[])?;
                self.bind(result, null);
                return Ok(());
            }
            words.extend([ty, self.new_value(result)]);
            self.decorate(words[1], op.named_attributes(false))?;
        }
        let mut opcode = self.opcode(code, &mut words)?;
        // A pass may have given both sides one layout, which OpCopyLogical does not allow.
        if opcode == Opcode::CopyLogical as u16
            && op.operands().next().map(|it| self.type_id(it.ty())).transpose()? == Some(words[0])
        {
            opcode = Opcode::CopyObject as u16;
        }
        let access = before_access.map(|before| words.len() + before);
        for argument in op.operands() {
            words.push(self.value_id(argument)?);
        }
        if let Some(at) = access {
            words.splice(at..at, memory_access(op)?);
        }
        self.line(op, |this| &mut this.out.code)?;
        Ok(self.out.code.push_parts(opcode, &[&words])?)
    }
}

/// Its flags, and its alignment if it has one.
fn memory_access(call: Op) -> Written<Vec<u32>> {
    let family = &grammar::MEMORY_ACCESS;
    let flags = enum_number(required(call, MEMORY_ACCESS)?, family)
        .ok_or_else(|| untyped!("its {MEMORY_ACCESS} is no #spirv.{}", family.mnemonic))?;
    let alignment = family.is_aligned(flags).then(|| literals(required(call, ALIGNMENT)?));
    Ok([vec![flags], alignment.transpose()?.unwrap_or_default()].concat())
}
