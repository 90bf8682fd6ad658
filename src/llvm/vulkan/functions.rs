//! Which functions a module keeps, their signatures, and calls.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Shader;
use super::control::Body;
use super::entry_points::is_entry_point;
use super::pointers::Address;
use super::prepare::{callees, must_be_inlined};
use super::shapes::Placement;
use super::stages::{Stage, stages_of};
use super::types::{BUFFER, is_reference, is_resource, parameters};
use super::variables::{Content, Object, storage_class};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Operation, Type, Value};
use crate::llvm::select::Declared;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

impl<'m> Shader<'_, 'm> {
    /// Clang leaves its helpers in the module after it has inlined them. They are dropped.
    fn is_wanted(&self, function: Function, has_entry_point: bool) -> bool {
        let value = function.value();
        let is_helper = match has_entry_point {
            true => value.is_hidden() || must_be_inlined(function),
            false => function.attributes().has("alwaysinline"),
        };
        is_entry_point(function)
            || self.is_library && value.is_exported()
            || !(value.is_used() || is_helper)
    }

    /// Gives each with its id.
    pub(super) fn define_functions(
        &mut self,
        has_entry_point: bool,
    ) -> Result<Vec<(Id, Function<'m>)>> {
        let defined = Vec::from_iter(self.module.functions().filter(|it| it.has_body()));
        let mut pending = Vec::from_iter(
            defined.iter().copied().filter(|&it| self.is_wanted(it, has_entry_point)),
        );
        let mut kept = FxHashSet::from_iter(pending.iter().copied());
        let callees = callees(self.module);
        while let Some(caller) = pending.pop() {
            pending.extend(callees[&caller].iter().filter(|&&it| kept.insert(it)));
        }
        for import in self.module.functions().filter(|&it| kept.contains(&it) && is_import(it)) {
            let declared = self.declare(import).map_err(|cause| cause.in_function(import))?;
            let mut code = declared.signature(import)?;
            code.push(Opcode::FunctionEnd, &[])?;
            self.select.out.module.declarations.0.extend(code.0);
        }
        let kept = defined.into_iter().filter(|it| kept.contains(it));
        let stages = stages_of(&callees);
        let define = |function| {
            let own = stages.get(&function).map_or(&[][..], |it| it);
            Ok((self.define(function, own).map_err(|cause| cause.in_function(function))?, function))
        };
        kept.map(define).collect()
    }

    /// What a pointer parameter is declared, used or passed as. The largest of those has the others in it.
    fn pointee(&self, function: Function<'m>, number: usize, parameter: Value<'m>) -> Type<'m> {
        let attributes = function.parameter_attributes(number);
        let byte = self.module.integer_type(8);
        let used_as = |user: Instruction<'m>| match user.operation() {
            Operation::LLVMGetElementPtr => Some(user.element_type()).filter(|&ty| ty != byte),
            Operation::LLVMLoad => Some(user.value().ty()),
            Operation::LLVMStore => Some(user.operand(0).ty()),
            _ => None,
        };
        let calls = function.value().users().filter(|call| call.callee() == Some(function));
        let passed = calls.filter_map(|call| call.operand(number).as_instruction());
        let passed = passed
            .filter(|it| it.operation() == Operation::LLVMAlloca)
            .map(Instruction::element_type);
        let guess = || {
            parameter
                .users()
                .filter_map(used_as)
                .chain(passed)
                .max_by_key(|&ty| self.module.size_of(ty))
        };
        attributes
            .ty("byval")
            .or(attributes.ty("sret"))
            .or_else(guess)
            .unwrap_or(self.module.integer_type(32))
    }

    fn declare(&mut self, function: Function<'m>) -> Result<Rc<Declared>> {
        if let Some(known) = self.functions.get(&function) {
            return Ok(known.clone());
        }
        if function.is_variadic() {
            return Err(untyped!("a shader's function cannot take any number of arguments"));
        }
        if is_reference(function.result_type()) {
            return Err(untyped!("a shader cannot give a pointer or a resource to another module"));
        }
        let (result, mut types) = (self.select.ty(function.result_type())?, Vec::new());
        for (number, parameter) in function.parameters().enumerate() {
            types.push(match parameter.ty().address_space().map(storage_class).transpose()? {
                Some(class) => {
                    let shape = self
                        .shape(self.pointee(function, number, parameter), Placement::of(class))?;
                    self.select.out.ty(Kind::Pointer(class, shape.id))?
                }
                None if parameters(parameter.ty(), BUFFER).is_some() => {
                    return Err(untyped!("a shader cannot pass a buffer to another module"));
                }
                None => self.select.ty(parameter.ty())?,
            });
        }
        let declared = self.select.new_function(result, &types)?;
        let value = function.value();
        self.select.name(declared.id, value.name());
        function
            .parameters()
            .zip(&declared.parameters)
            .for_each(|(it, made)| self.select.name(made.id, it.name()));
        if !function.has_body()
            || self.is_library && value.is_exported() && !is_entry_point(function)
        {
            self.select.link(declared.id, value.name(), function.linkage(), function.has_body())?;
        }
        Ok(self.functions.entry(function).or_insert(declared.into()).clone())
    }

    fn define(&mut self, function: Function<'m>, stages: &[Stage]) -> Result<Id> {
        if stages.len() > 1 {
            return Err(untyped!(
                "several stages call it, and it cannot be inlined; give each stage a module of its own"
            ));
        }
        self.stage = stages.first().copied();
        let declared = self.declare(function)?;
        let mut code = declared.signature(function)?;
        for (number, (parameter, &made)) in
            function.parameters().zip(&declared.parameters).enumerate()
        {
            if !is_reference(parameter.ty()) {
                self.bind(parameter, made);
                continue;
            }
            let (content, class) = match self.select.out.pointer(made.ty) {
                Ok((class, _)) => {
                    let shape = self
                        .shape(self.pointee(function, number, parameter), Placement::of(class))?;
                    (Content::Memory(shape), class)
                }
                Err(_) => self.resource_content(parameter.ty()).map(|it| (it.0, it.1))?,
            };
            let attributes = function.parameter_attributes(number);
            let is_guessed = !(attributes.has("byval") || attributes.has("sret"));
            let mut object = Object { is_guessed, ..Object::local(made, class, content) };
            if let (true, Content::Memory(shape)) = (attributes.has("byval"), &object.content) {
                object.variable = self.select.variable(shape.id)?;
                self.body.prologue.push(Opcode::CopyMemory, &[object.variable.id, made.id])?;
            }
            self.body.pointers.insert(parameter, Address::of(object.into()).into());
        }
        self.blocks(function, declared.result, &mut code)?;
        code.push(Opcode::FunctionEnd, &[])?;
        (self.body, self.stage) = (Body::default(), None);
        self.select.out.module.functions.0.extend(code.0);
        Ok(declared.id)
    }

    pub(super) fn call(&mut self, call: Instruction<'m>) -> Result<Option<Typed>> {
        let callee = call.callee().ok_or_else(|| {
            untyped!("SPIR-V can call only a function by its name, with its own type")
        })?;
        if !callee.has_body() && !is_import(callee) {
            return self.intrinsic(call, callee.name());
        }
        if is_entry_point(callee) {
            return Err(untyped!("SPIR-V cannot call an entry point; move its body to a function"));
        }
        let declared = self.declare(callee)?;
        let mut operands = vec![declared.id];
        for (argument, parameter) in call.arguments().zip(&declared.parameters) {
            let made = match is_reference(argument.ty()) {
                true => self.reference_argument(argument)?,
                false => self.operand(argument)?,
            };
            if made.ty != parameter.ty {
                return Err(untyped!("a shader cannot pass that to a function of another module"));
            }
            operands.push(made.id);
        }
        self.select.out.op(Opcode::FunctionCall, declared.result, &operands).map(Some)
    }

    /// For a function that cannot be inlined, which takes only an image or a whole variable.
    fn reference_argument(&mut self, argument: Value<'m>) -> Result<Typed> {
        let partial = || {
            untyped!("a shader can pass only a whole variable to a function that is not inlined")
        };
        let [address] = &self.pointer(argument)?.options[..] else { return Err(partial()) };
        if is_resource(argument.ty()) {
            return self.load_resource(address);
        }
        let is_whole = address.offset.known() == Some(0) && address.descriptor.is_none();
        is_whole.then_some(address.object.variable).ok_or_else(partial)
    }
}

/// Whether it is for another module to define.
pub fn is_import(function: Function) -> bool {
    let name = function.name();
    let is_built_in = ["llvm.", "LLVM.spv.", "__hlsl_", "__cxa_guard_"]
        .iter()
        .any(|start| name.starts_with(start))
        || name.contains("__spirv_");
    !function.has_body() && !is_built_in
}
