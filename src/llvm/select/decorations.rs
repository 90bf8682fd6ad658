//! The decorations that attributes, metadata and annotations give to values.

use khronos::{Decoration, FunctionParameterAttribute as Parameter};

use super::Selector;
use crate::llvm::Result;
use crate::llvm::ir::{Attributes, Function, Instruction, Operation, Value};
use crate::spirv::module::Typed;
use crate::spirv::words::{Id, Opcode, string_words};

/// The string that an annotation points at.
fn text_at<'m>(pointer: Value<'m>) -> Option<&'m [u8]> {
    Some(pointer.without_casts().as_global()?.initializer()?.c_string())
}

impl<'m> Selector<'_, 'm> {
    /// Each node has a decoration's number, and then its numbers and strings.
    pub(super) fn decorate_as_given(&mut self, id: Id, nodes: Option<Vec<Value<'m>>>) -> Result {
        for node in nodes.into_iter().flatten() {
            let mut words = Vec::new();
            for operand in node.node_operands() {
                words.extend(
                    operand
                        .word()
                        .map_or_else(|| string_words(operand.string()), |it| Ok(vec![it]))?,
                );
            }
            let decoration = words.first().and_then(|&it| Decoration::from_u32(it));
            let unknown = || untyped!("its metadata names a decoration that SPIR-V lacks");
            self.out.decorate(id, decoration.ok_or_else(unknown)?, &words[1..])?;
        }
        Ok(())
    }

    pub(super) fn describe_parameters(
        &mut self,
        function: Function<'m>,
        parameters: &[Typed],
    ) -> Result {
        let given = function.metadata(c"spirv.ParameterDecorations").unwrap_or_default();
        let qualifiers = function.metadata(c"kernel_arg_type_qual").unwrap_or_default();
        for (number, (value, &Typed { id, .. })) in
            function.parameters().zip(parameters).enumerate()
        {
            self.name(id, value.name());
            let attributes = function.parameter_attributes(number);
            self.describe_passing(id, attributes)?;
            let bytes = |name| attributes.number(name).and_then(|it| it.try_into().ok());
            if let Some(bytes) = bytes("align") {
                self.out.decorate(id, Decoration::Alignment, &[bytes])?;
            }
            if let Some(bytes) = bytes("dereferenceable").filter(|_| self.out.may_use(1)) {
                self.out.decorate(id, Decoration::MaxByteOffset, &[bytes])?;
            }
            let mut words = qualifiers
                .get(number)
                .into_iter()
                .flat_map(|it| it.string().split(|&it| it == b' '));
            if value.ty().address_space().is_some() && words.any(|it| it == b"volatile") {
                self.out.decorate(id, Decoration::Volatile, &[])?;
            }
            self.decorate_as_given(id, given.get(number).map(|it| it.node_operands()))?;
        }
        Ok(())
    }

    /// Of a parameter, or of a function's result.
    pub(super) fn describe_passing(&mut self, id: Id, attributes: Attributes) -> Result {
        let given = [
            (attributes.has("byval"), Parameter::ByVal),
            (attributes.has("noalias"), Parameter::NoAlias),
            (attributes.number("captures") == Some(0), Parameter::NoCapture),
            (attributes.has("sret"), Parameter::Sret),
            (attributes.has("readonly"), Parameter::NoWrite),
            (attributes.has("readnone"), Parameter::NoReadWrite),
            (attributes.has("zeroext"), Parameter::Zext),
            (attributes.has("signext"), Parameter::Sext),
        ];
        let mut given = given.into_iter().filter(|&(is_given, _)| is_given);
        given.try_for_each(|(_, kind)| {
            self.out.decorate(id, Decoration::FuncParamAttr, &[kind as u32])
        })
    }

    /// `target` is an id, or a struct and a member. An annotation means nothing to a device, so it is
    /// dropped where the version has no `UserSemantic`.
    fn annotate(&mut self, target: &[u32], text: Value<'m>) -> Result {
        let Some(text) = text_at(text).filter(|_| self.out.may_use(4)) else { return Ok(()) };
        let opcode = if target.len() == 1 { Opcode::Decorate } else { Opcode::MemberDecorate };
        let operands = [target, &[Decoration::UserSemantic as u32], &string_words(text)?];
        Ok(self.out.module.annotations.push_parts(opcode as u16, &operands)?)
    }

    /// `llvm.var.annotation` or `llvm.ptr.annotation`.
    pub(super) fn annotate_pointer(&mut self, call: Instruction<'m>) -> Result {
        let Some(source) = call.operand(0).without_casts().as_instruction() else { return Ok(()) };
        match (source.operation(), &Vec::from_iter(source.operands())[..]) {
            (Operation::LLVMAlloca, _) => {
                let variable = self.body.allocated.get(&source.value()).map(|it| it.id);
                variable.map_or(Ok(()), |id| self.annotate(&[id], call.operand(1)))
            }
            (Operation::LLVMGetElementPtr, [_, _, member]) if source.element_type().is_struct() => {
                let target = [self.ty(source.element_type())?, member.word().unwrap_or(0)];
                self.annotate(&target, call.operand(1))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn annotate_symbols(&mut self) -> Result {
        for entry in self.module.list(c"llvm.global.annotations") {
            let Some((target, text)) = entry.element(0).zip(entry.element(1)) else { continue };
            let id = self.origins.symbols.get(&target.without_casts()).copied();
            id.map_or(Ok(()), |id| self.annotate(&[id], text))?;
        }
        Ok(())
    }
}
