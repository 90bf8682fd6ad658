//! Functions and calls.

use khronos::FunctionControl;

use super::intrinsics::unknown_intrinsic;
use super::odd_instructions::width_of;
use super::{Pointee, Selector};
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Linkage, Operation, Shape, Type, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode, Section};

#[derive(Clone)]
pub struct Declared {
    pub id: Id,
    ty: Id,
    pub result: Id,
    pub parameters: Vec<Typed>,
    /// The types of the result and the parameters, as they are written.
    declared: Vec<Id>,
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
        code.push(Opcode::Function, &[self.declared[0], self.id, control.bits(), self.ty])?;
        for (parameter, &ty) in self.parameters.iter().zip(&self.declared[1..]) {
            code.push(Opcode::FunctionParameter, &[ty, parameter.id])?;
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
                self.import(function).map_err(|cause| cause.in_function(function))?;
            }
        }
        let defined = self.module.functions().filter(|function| function.has_body());
        let mut summaries: Vec<_> = defined
            .map(|it| self.define(it).map_err(|cause| cause.in_function(it)))
            .collect::<Result<_>>()?;
        summaries.sort_by_key(|summary| summary.id);
        Ok(summaries)
    }

    fn import(&mut self, function: Function<'m>) -> Result {
        let mut code = self.declare(function)?.signature(function)?;
        code.push(Opcode::FunctionEnd, &[])?;
        self.out.module.declarations.0.extend(code.0);
        Ok(())
    }

    /// Whoever calls a function from outside must agree on how each value is passed.
    fn check_shared_type(&self, ty: Type<'m>) -> Result {
        let remedy = "only a function that no other module sees can take or give one";
        match (width_of(ty), ty.lanes()) {
            (Some(bits), _) => Err(Error::of_width(bits, remedy)),
            // Upstream's tests pin this text.
            (_, Some(lanes)) if !self.out.has_vectors_of(lanes) => Err(untyped!(
                "RequiresExtension: Feature requires the following SPIR-V extension:\n\
                 SPV_EXT_long_vector or SPV_INTEL_vector_compute\n\
                 Unsupported vector type with {lanes} elements. Without one of those, {remedy}"
            )),
            _ => Ok(()),
        }
    }

    fn parameter_type(
        &mut self,
        function: Function<'m>,
        number: usize,
        parameter: Value<'m>,
    ) -> Result<Id> {
        let (ty, attributes) = (self.type_of(parameter)?, function.parameter_attributes(number));
        if attributes.has("byval")
            && self.is_kept_as_bytes(attributes.ty("byval").unwrap_or(parameter.ty()))?
        {
            return Err(untyped!(
                "it takes by value a struct that no SPIR-V type has the layout of"
            ));
        }
        match self.out.pointer(ty) {
            Ok((class, pointee)) if attributes.has("byval") || attributes.has("sret") => {
                self.out.typed_pointer(class, pointee)
            }
            _ => Ok(ty),
        }
    }

    fn declare(&mut self, function: Function<'m>) -> Result<Declared> {
        if let Some(known) = self.functions.get(&function) {
            return Ok(known.clone());
        }
        if function.is_variadic() {
            return Err(untyped!(
                "@{} takes any number of arguments, as only printf may",
                function.name()
            ));
        }
        // Upstream's tests pin the order in which these types are declared.
        if !function.has_body() || !matches!(function.result_type().shape(), Shape::Void) {
            self.guessed(function.result_type(), function.value())?;
        }
        if function.value().is_exported() {
            let mut types = function.parameters().map(Value::ty).chain([function.result_type()]);
            types.try_for_each(|ty| self.check_shared_type(ty))?;
        }
        let types =
            function.parameters().enumerate().map(|(at, it)| self.parameter_type(function, at, it));
        let types: Vec<_> = types.collect::<Result<_>>()?;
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
        self.describe_passing(id, function.result_attributes())?;
        self.describe_parameters(function, &declared.parameters)?;
        Ok(self.functions.entry(function).or_insert(declared).clone())
    }

    /// Gives ids to a function and its parameters.
    pub fn new_function(&mut self, result: Id, types: &[Id]) -> Result<Declared> {
        let ty =
            self.out.ty(Kind::Other(Opcode::TypeFunction, [&[result], types].concat().into()))?;
        let id = self.out.module.new_id();
        let parameters =
            types.iter().map(|&ty| Typed { id: self.out.module.new_id(), ty }).collect();
        let declared =
            [&[result], types].concat().iter().map(|&it| self.out.declared(it)).collect();
        Ok(Declared { id, ty, result, parameters, declared })
    }

    fn define(&mut self, function: Function<'m>) -> Result<Summary<'m>> {
        let declared = self.declare(function)?;
        let mut code = declared.signature(function)?;
        self.body.values.extend(function.parameters().zip(declared.parameters.iter().copied()));
        self.blocks(function, declared.result, &mut code)?;
        code.push(Opcode::FunctionEnd, &[])?;
        let super::Body { callees, helpers, .. } = std::mem::take(&mut self.body);
        code.0.extend(helpers.0);
        let id = match function.is_kernel() && function.callers().next().is_some() {
            true => self.wrap_kernel(function, &declared, &mut code)?,
            false => declared.id,
        };
        self.origins.functions.push((id, function));
        Ok(Summary { function, id, callees, code })
    }

    /// No entry point may be called (SPIR-V, 2.16.1), so a kernel that is gets another, which only calls it.
    fn wrap_kernel(
        &mut self,
        kernel: Function<'m>,
        inner: &Declared,
        code: &mut Section,
    ) -> Result<Id> {
        let types = Vec::from_iter(inner.parameters.iter().map(|it| it.ty));
        let outer = self.new_function(inner.result, &types)?;
        self.describe_parameters(kernel, &outer.parameters)?;
        let [label, call] = [(); 2].map(|()| self.out.module.new_id());
        code.0.extend(outer.signature(kernel)?.0);
        code.push(Opcode::Label, &[label])?;
        code.push_parts(
            Opcode::FunctionCall as u16,
            &[&[inner.result, call, inner.id], &ids(&outer.parameters)],
        )?;
        code.push(Opcode::Return, &[])?;
        code.push(Opcode::FunctionEnd, &[])?;
        Ok(outer.id)
    }

    /// What the instructions on a block take: its kernel, its literal, and that one's size and alignment.
    fn block(&mut self, kernel: Function<'m>, literal: Value<'m>) -> Result<[Typed; 4]> {
        let Declared { id, ty, .. } = self.declare(kernel)?;
        let (byte, source) = (self.out.ty(Kind::Int(8))?, literal.without_casts());
        let allocated =
            source.as_instruction().filter(|it| it.operation() == Operation::LLVMAlloca);
        let content = allocated
            .map(Instruction::element_type)
            .or(source.as_global().map(|it| it.content_type()));
        let mut bytes = self.pointer_to(literal, byte)?;
        // Upstream's tests pin the cast, even where it changes nothing.
        if self.out.has_untyped_pointers {
            bytes = self.out.op(Opcode::Bitcast, bytes.ty, &[bytes.id])?;
        }
        let [size, alignment] = match content {
            Some(ty) => [self.module.stored_size_of(ty) as u32, self.module.alignment_of(ty)]
                .map(|it| self.out.word(it)),
            // Clang starts each literal with the two.
            None => [0, 1].map(|at| {
                let (word, at) = (self.out.word_type()?, self.out.word(at)?);
                let first = self.out.point_at(bytes, word)?;
                let place =
                    self.out.chain(Opcode::InBoundsPtrAccessChain, word, first, &[at.id])?;
                self.out.load(place)
            }),
        };
        Ok([Typed { id, ty }, bytes, size?, alignment?])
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
            || untyped!("SPIR-V can call only a function by its name, with its own type");
        let callee = call.callee().ok_or_else(indirect)?;
        if let Some(name) = callee.name().strip_prefix("llvm.") {
            match self.intrinsic(call, name)? {
                Some(made) => return Ok(made),
                None if !self.flavour.imports_intrinsic(callee.name()) => {
                    return Err(unknown_intrinsic(name));
                }
                None if self.functions.contains_key(&callee) => {}
                None => self.import(callee)?,
            }
        }
        if self.pointees.is_built_in(callee) {
            let all = Vec::from_iter(call.arguments());
            let may_defer = self.pointees.defers_constants(callee);
            let is_deferred = |it: &Value| may_defer && it.bits().is_some();
            let count = all.iter().rposition(|it| !is_deferred(it)).map_or(0, |last| last + 1);
            let (mut arguments, mut given) = (Vec::new(), call.arguments().take(count).enumerate());
            while let Some((number, argument)) = given.next() {
                let kernel = argument.without_casts().as_function();
                match kernel.and_then(|kernel| Some((kernel, given.next()?.1))) {
                    Some((kernel, literal)) => arguments.extend(self.block(kernel, literal)?),
                    None => arguments.push(
                        self.built_in_argument(argument, self.pointees.declared(callee, number))?,
                    ),
                }
            }
            let deferred =
                all[count..].iter().map(|&it| Ok((self.type_of(it)?, it.bits().unwrap_or(0))));
            let deferred = deferred.collect::<Result<_>>()?;
            let result = self.type_of(call.value())?;
            return self.flavour.call_built_in(self.out, call, arguments, deferred, result);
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
