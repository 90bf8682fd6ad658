//! Functions and calls.

use khronos::{Decoration, FunctionControl, FunctionParameterAttribute as Parameter};

use super::{Pointee, Selector};
use crate::llvm::ir::{
    Attributes, Function, Instruction, Linkage, Operation, Shape, Value, ValueKind,
};
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, Section};

#[derive(Clone)]
pub struct Declared {
    pub id: Id,
    ty: Id,
    pub result: Id,
    pub parameters: Vec<Typed>,
}

/// A function that has been defined.
pub struct Summary<'m> {
    pub function: Function<'m>,
    pub id: Id,
    pub callees: Vec<Function<'m>>,
    /// Its instructions.
    pub code: Section,
}

impl Declared {
    /// The instructions that start it.
    pub fn signature(&self, function: Function) -> Result<Section> {
        /// `memory(...)` has two bits for each kind of memory: it is read, and it is written.
        const WRITES: u64 = 0xaaaa_aaaa;
        let attributes = function.attributes();
        let mut control = match attributes.number("memory") {
            Some(0) => FunctionControl::CONST,
            Some(effects) if effects & WRITES == 0 => FunctionControl::PURE,
            _ => FunctionControl::NONE,
        };
        control.set(FunctionControl::INLINE, attributes.has("alwaysinline"));
        control.set(FunctionControl::DONT_INLINE, attributes.has("noinline"));
        let mut code = Section::default();
        code.push(Opcode::Function, &[self.result, self.id, control.bits(), self.ty])?;
        for parameter in &self.parameters {
            code.push(Opcode::FunctionParameter, &[parameter.ty, parameter.id])?;
        }
        Ok(code)
    }
}

/// A constant, or what a load from a constant variable gives.
fn initial_number(value: Value) -> Option<u64> {
    let loaded = || match value
        .as_instruction()
        .filter(|it| it.operation() == Operation::LLVMLoad)?
        .operand(0)
        .kind()
    {
        ValueKind::Global(global) if global.is_constant() => global.initializer()?.bits(),
        _ => None,
    };
    value.bits().or_else(loaded)
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn functions(&mut self) -> Result<Vec<Summary<'m>>> {
        for function in self.module.functions().filter(|function| !function.has_body()) {
            let is_ours =
                self.pointees.is_built_in(function) || function.name().starts_with("llvm.");
            if !is_ours && function.value().is_used() {
                let declared =
                    self.declare(function).map_err(|cause| cause.in_function(function))?;
                let mut code = declared.signature(function)?;
                code.push(Opcode::FunctionEnd, &[])?;
                self.out.module.declarations.0.extend(code.0);
            }
        }
        let defined = self.module.functions().filter(|function| function.has_body());
        let mut summaries: Vec<_> = defined
            .map(|it| self.define(it).map_err(|cause| cause.in_function(it)))
            .collect::<Result<_>>()?;
        summaries.sort_by_key(|summary| summary.id);
        Ok(summaries)
    }

    fn declare(&mut self, function: Function<'m>) -> Result<Declared> {
        if let Some(known) = self.functions.get(&function) {
            return Ok(known.clone());
        }
        if function.is_variadic() {
            return Err(refusal!(
                "@{} takes any number of arguments, as only printf may",
                function.name()
            ));
        }
        // Upstream's tests pin the order in which these types are declared.
        if !matches!(function.result_type().shape(), Shape::Void) {
            self.guessed(function.result_type(), function.value())?;
        }
        let types: Vec<_> =
            function.parameters().map(|it| self.type_of(it)).collect::<Result<_>>()?;
        let result = self.guessed(function.result_type(), function.value())?;
        let declared = self.new_function(result, &types)?;
        let id = declared.id;
        if !function.is_kernel() {
            self.name(id, function.value().name());
            let is_defined = function.has_body()
                && function.linkage() != Linkage::LLVMAvailableExternallyLinkage;
            if is_defined || !function.has_body() {
                self.link(id, function.value().name(), function.linkage(), is_defined)?;
            }
        }
        self.describe_parameter(id, function.result_attributes())?;
        for (number, (value, &Typed { id, .. })) in
            function.parameters().zip(&declared.parameters).enumerate()
        {
            self.name(id, value.name());
            let attributes = function.parameter_attributes(number);
            self.describe_parameter(id, attributes)?;
            if let Some(bytes) = attributes.number("align").and_then(|it| it.try_into().ok()) {
                self.out.decorate(id, Decoration::Alignment, &[bytes])?;
            }
        }
        Ok(self.functions.entry(function).or_insert(declared).clone())
    }

    /// Gives ids to a function and its parameters.
    pub fn new_function(&mut self, result: Id, types: &[Id]) -> Result<Declared> {
        let ty =
            self.out.ty(Kind::Other(Opcode::TypeFunction, [&[result], types].concat().into()))?;
        let id = self.out.module.new_id();
        let parameters =
            types.iter().map(|&ty| Typed { id: self.out.module.new_id(), ty }).collect();
        Ok(Declared { id, ty, result, parameters })
    }

    fn describe_parameter(&mut self, id: Id, attributes: Attributes) -> Result {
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

    fn define(&mut self, function: Function<'m>) -> Result<Summary<'m>> {
        let declared = self.declare(function)?;
        let mut code = declared.signature(function)?;
        let Declared { id, result, parameters, .. } = declared;
        self.body.values.extend(function.parameters().zip(parameters));
        self.blocks(function, result, &mut code)?;
        code.push(Opcode::FunctionEnd, &[])?;
        let super::Body { callees, helpers, .. } = std::mem::take(&mut self.body);
        code.0.extend(helpers.0);
        self.origins.functions.push((id, function));
        Ok(Summary { function, id, callees, code })
    }

    fn built_in_argument(
        &mut self,
        argument: Value<'m>,
        hint: Option<Pointee<'m>>,
    ) -> Result<Typed> {
        match (hint, argument.ty().shape(), argument.kind()) {
            (Some(Pointee::Plain(pointee)), Shape::Pointer(_), _) => {
                self.ty(pointee).and_then(|it| self.pointer_to(argument, it))
            }
            (Some(Pointee::Object(_)), Shape::Int(_), _) => match initial_number(argument) {
                Some(bits) => self.flavour.object_from_number(self.out, bits),
                None => self.operand(argument),
            },
            (
                Some(Pointee::Object(ty)),
                Shape::Pointer(_),
                ValueKind::Null | ValueKind::Undefined,
            ) => self.ty(ty).and_then(|ty| self.operand_as(argument, ty)),
            _ => self.operand(argument),
        }
    }

    pub(super) fn call(&mut self, call: Instruction<'m>) -> Result<Option<Typed>> {
        let indirect =
            || refusal!("SPIR-V can call only a function by its name, with its own type");
        let callee = call.callee().ok_or_else(indirect)?;
        if let Some(name) = callee.name().strip_prefix("llvm.") {
            return self.intrinsic(call, name);
        }
        if self.pointees.is_built_in(callee) {
            let mut arguments = Vec::new();
            for (number, argument) in call.arguments().enumerate() {
                arguments.push(
                    self.built_in_argument(argument, self.pointees.declared(callee, number))?,
                );
            }
            let result = self.type_of(call.value())?;
            return self.flavour.call_built_in(self.out, callee, arguments, result);
        }
        if callee.is_kernel() {
            return Err(refusal!("SPIR-V cannot call a kernel; move its body to a function"));
        }
        let Declared { id, result, parameters, .. } = self.declare(callee)?;
        let mut operands = vec![id];
        for (argument, parameter) in call.arguments().zip(parameters) {
            operands.push(self.operand_as(argument, parameter.ty)?.id);
        }
        self.body.callees.push(callee);
        self.out.op(Opcode::FunctionCall, result, &operands).map(Some)
    }
}
