//! Instructions that no op of the dialect can stand for, as calls to imported functions.

use super::decorations::implied_aliasing;
use super::index::first_operand;
use super::{Read, Reader};
use crate::binary::notation::{
    ALIGNMENT, Form, INSTRUCTION_PREFIX, MEMORY_ACCESS, form, instruction_name,
};
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Place, Type, Value, ops};
use crate::spirv::grammar::{self, Code};
use crate::spirv::words::{Instruction, Opcode, Operands};

impl<'c> Reader<'_, 'c> {
    pub(super) fn call_opcode(
        &mut self,
        opcode: Opcode,
        operands: &[Value<'c>],
        ty: Type<'c>,
        source: Instruction,
    ) -> Read<Op<'c>> {
        self.call_instruction(Code::Core(opcode as u16), operands, Some(ty), source)
    }

    /// Whether the memory access of a load or store takes scopes, which its op cannot hold.
    #[inline]
    pub(super) fn has_scoped_access(&self, source: Instruction) -> bool {
        let code = Code::Core(source.code);
        let Form { has_result, before_access } = form(code);
        let first = first_operand(code, has_result);
        let flags = before_access.and_then(|before| source.words.get(first + before));
        flags.is_some_and(|flags| flags & grammar::MEMORY_ACCESS.flags_with_lost_operands() != 0)
            && self.index.as_call(source).is_some()
    }

    pub(super) fn called(&mut self, source: Instruction) -> Read {
        let index = self.index;
        let (code, words) =
            index.as_call(source).ok_or_else(|| source.fail("it cannot be in a block"))?;
        let Form { has_result, before_access } = form(code);
        let (ids, rest) = words.split_at(before_access.unwrap_or(words.len()).min(words.len()));
        let (mut rest, mut attributes) = (Operands { instruction: source, rest }, Vec::new());
        if let Some(flags) = rest.optional() {
            let family = &grammar::MEMORY_ACCESS;
            attributes.push((MEMORY_ACCESS, self.enum_case(family, flags, source)?));
            if family.is_aligned(flags) {
                attributes.push((ALIGNMENT, self.word_attribute(rest.word()?)));
            }
        }
        let ty = has_result.then(|| self.ty(source.words[0], source)).transpose()?;
        let operands = ids.iter().chain(rest.rest).map(|&id| self.value(id, source));
        let operands: Vec<_> = operands.collect::<Read<_>>()?;
        let call = self.call_instruction(code, &operands, ty, source)?;
        attributes.into_iter().for_each(|(name, value)| call.set_attribute(name, value));
        if has_result { self.define(source.words[1], call) } else { Ok(()) }
    }

    fn call_instruction(
        &mut self,
        code: Code,
        operands: &[Value<'c>],
        ty: Option<Type<'c>>,
        source: Instruction,
    ) -> Read<Op<'c>> {
        let name = instruction_name(code).expect("only what has a name is called");
        let inputs = Vec::from_iter(operands.iter().map(|operand| operand.ty()));
        let key = (name, self.context.function_type(&inputs, ty.as_slice()));
        let callee = match self.imported_instructions.get(&key) {
            Some(&known) => known,
            None => {
                let new = self.import_instruction(&key.0, key.1, &inputs, source)?;
                *self.imported_instructions.entry(key).or_insert(new)
            }
        };
        let callee = [("callee", callee)];
        let call = NewOp::new(ops::spirv::FUNCTION_CALL, operands).attributes(&callee);
        Ok(self.insert(call.results(ty.as_slice()), source))
    }

    fn import_instruction(
        &mut self,
        name: &str,
        signature: Type<'c>,
        inputs: &[Type<'c>],
        source: Instruction,
    ) -> Read<Attribute<'c>> {
        let (symbol, reference) = self.new_symbol(name);
        let linkage = format!(
            "#spirv.linkage_attributes<linkage_name = \"{INSTRUCTION_PREFIX}{name}\", linkage_type = <Import>>"
        );
        let mut attributes = vec![
            ("function_type", Attribute::of_type(signature)),
            ("sym_name", symbol),
            ("function_control", self.enum_case(&grammar::FUNCTION_CONTROL, 0, source)?),
            ("linkage_attributes", self.parse_attribute(&linkage, source)?),
        ];
        let aliasing = inputs.iter().map(|&ty| {
            Ok(implied_aliasing(&self.context.spirv_type(ty).map_err(|limit| source.fail(limit))?))
        });
        attributes.extend(self.parameter_attributes(&aliasing.collect::<Read<Vec<_>>>()?, source)?);
        let function = NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region();
        // MLIR's verifier searches from the start of the module for each callee.
        self.declare(function, source, self.unknown).move_to(Place::StartOf(self.top));
        Ok(reference)
    }
}
