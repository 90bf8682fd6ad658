//! Decides which functions a module keeps, declares their signatures, and translates calls of them.
//!
//! [`super::prepare`] has inlined every call that passes a pointer or a resource, where it could.
//! Such a parameter is left only on a function that is exported, imported or never called. LLVM's
//! pointers have no pointee type and SPIR-V's need one, so that type is guessed from the
//! parameter's uses:
//!
//! ```text
//! define void @f(ptr %p) {        ->    %f = OpFunction %void None %type
//!   store float 1.0, ptr %p             %p = OpFunctionParameter %ptr_Function_float
//! ```

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::{Address, Content, Object};
use super::builder::Builder;
use super::calls::is_entry_point;
use super::globals::storage_class;
use super::laid_out::Placement;
use super::pointers::Pointers;
use super::prepare::must_be_inlined;
use super::types::{BUFFER, is_reference, is_resource, target_parameters};
use crate::llvm::Result;
use crate::llvm::inlining::Callees;
use crate::llvm::ir::{Function, Instruction, Module, Operation, Type, Value};
use crate::llvm::select::Declared;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, Section};

/// The functions that have been declared so far.
pub struct Functions<'m> {
    /// Whether external functions are exported.
    is_library: bool,
    has_entry_point: bool,
    declared: FxHashMap<Function<'m>, Rc<Declared>>,
}

impl<'m> Functions<'m> {
    pub fn new(is_library: bool, has_entry_point: bool) -> Self {
        Self { is_library, has_entry_point, declared: FxHashMap::default() }
    }

    /// Returns the definitions and imports that the output has, in the module's order.
    pub fn live(&self, module: &'m Module, callees: &Callees<'m>) -> Vec<Function<'m>> {
        let mut pending = Vec::from_iter(module.functions().filter(|&it| self.is_root(it)));
        let mut live = FxHashSet::from_iter(pending.iter().copied());
        while let Some(caller) = pending.pop() {
            pending.extend(callees[&caller].iter().filter(|&&it| live.insert(it)));
        }
        module.functions().filter(|it| live.contains(it)).collect()
    }

    /// Returns whether a function is kept even if no kept function calls it. Entry points are, and
    /// so are a library's exports. An unused function is kept too, as in LLVM's own back end,
    /// unless it looks like a helper that clang has inlined and left behind.
    fn is_root(&self, function: Function) -> bool {
        let value = function.value();
        let is_helper = || match self.has_entry_point {
            true => value.is_hidden() || must_be_inlined(function),
            false => function.attributes().has("alwaysinline"),
        };
        function.has_body()
            && (is_entry_point(function)
                || self.is_library && value.is_exported()
                || !value.is_used() && !is_helper())
    }

    /// Writes the declaration of a function that another module defines.
    pub fn import(&mut self, builder: &mut Builder<'_, 'm>, function: Function<'m>) -> Result {
        let declared = self.declare(builder, function).map_err(|it| it.in_function(function))?;
        let mut code = declared.signature(function)?;
        code.push(Opcode::FunctionEnd, &[])?;
        builder.out().module.declarations.0.extend(code.0);
        Ok(())
    }

    /// Returns a function's ids and type. At its first use, it also gets its names and linkage.
    pub fn declare(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        function: Function<'m>,
    ) -> Result<Rc<Declared>> {
        if let Some(known) = self.declared.get(&function) {
            return Ok(known.clone());
        }
        if function.is_variadic() {
            return Err(unsupported!("a shader's function cannot take any number of arguments"));
        }
        if is_reference(function.result_type()) {
            return Err(unsupported!(
                "a shader cannot give a pointer or a resource to another module"
            ));
        }
        let result = builder.select.ty(function.result_type())?;
        let parameters = function.parameters().enumerate();
        let types = parameters.map(|(number, it)| parameter_type(builder, function, number, it));
        let types = types.collect::<Result<Vec<_>>>()?;

        let (select, value) = (&mut builder.select, function.value());
        let declared = select.new_function(result, &types)?;
        select.name(declared.id, value.name());
        for (parameter, translated) in function.parameters().zip(&declared.parameters) {
            select.name(translated.id, parameter.name());
        }
        let is_exported = self.is_library && value.is_exported() && !is_entry_point(function);
        if is_exported || !function.has_body() {
            select.link(declared.id, value.name(), function.linkage(), function.has_body())?;
        }
        Ok(self.declared.entry(function).or_insert(declared.into()).clone())
    }

    /// Translates a call of a definition or an import.
    pub fn call(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        pointers: &mut Pointers<'_, 'm>,
        call: Instruction<'m>,
        callee: Function<'m>,
    ) -> Result<Typed> {
        if is_entry_point(callee) {
            return Err(unsupported!(
                "SPIR-V cannot call an entry point; move its body to a function"
            ));
        }
        let declared = self.declare(builder, callee)?;
        let mut operands = vec![declared.id];
        for (argument, parameter) in call.arguments().zip(&declared.parameters) {
            let argument = match is_reference(argument.ty()) {
                true => reference_argument(builder, pointers, argument)?,
                false => builder.operand(argument)?,
            };
            if argument.ty != parameter.ty {
                return Err(unsupported!(
                    "a shader cannot pass that to a function of another module"
                ));
            }
            operands.push(argument.id);
        }
        builder.out().op(Opcode::FunctionCall, declared.result, &operands)
    }
}

/// Records what a function's parameters stand for. Returns the code that its first block must start
/// with, which copies each `byval` parameter to a variable.
pub fn bind_parameters<'m>(
    builder: &mut Builder<'_, 'm>,
    pointers: &mut Pointers<'_, 'm>,
    function: Function<'m>,
    declared: &Declared,
) -> Result<Section> {
    let mut prologue = Section::default();
    for (number, (parameter, &passed)) in
        function.parameters().zip(&declared.parameters).enumerate()
    {
        if !is_reference(parameter.ty()) {
            builder.bind(parameter, passed);
            continue;
        }
        let (content, class) = if let Ok((class, _)) = builder.out().pointer(passed.ty) {
            let pointee = pointee(builder.module, function, number, parameter);
            (Content::Memory(builder.layouter().lay_out(pointee, Placement::of(class))?), class)
        } else {
            let (content, class, _) = pointers.resources.content(builder, parameter.ty())?;
            (content, class)
        };
        let attributes = function.parameter_attributes(number);
        let has_guessed_type = !(attributes.has("byval") || attributes.has("sret"));
        let mut object = Object { has_guessed_type, ..Object::local(passed, class, content) };
        if let Some(layout) = object.layout().filter(|_| attributes.has("byval")) {
            object.variable = builder.select.variable(layout.id)?;
            prologue.push(Opcode::CopyMemory, &[object.variable.id, passed.id])?;
        }
        pointers.bind(parameter, Address::start_of(object.into()));
    }
    Ok(prologue)
}

fn parameter_type<'m>(
    builder: &mut Builder<'_, 'm>,
    function: Function<'m>,
    number: usize,
    parameter: Value<'m>,
) -> Result<Id> {
    if target_parameters(parameter.ty(), BUFFER).is_some() {
        return Err(unsupported!("a shader cannot pass a buffer to another module"));
    }
    let Some(address_space) = parameter.ty().address_space() else {
        return builder.select.ty(parameter.ty());
    };
    let class = storage_class(address_space)?;
    let pointee = pointee(builder.module, function, number, parameter);
    let layout = builder.layouter().lay_out(pointee, Placement::of(class))?;
    builder.out().ty(Kind::Pointer(class, layout.id))
}

/// Returns the type that a pointer parameter points at. Unless an attribute says, it is the largest
/// type that the parameter is used or passed as, because that one should contain the others. With
/// no such use, it is `i32`.
fn pointee<'m>(
    module: &'m Module,
    function: Function<'m>,
    number: usize,
    parameter: Value<'m>,
) -> Type<'m> {
    let attributes = function.parameter_attributes(number);
    if let Some(declared) = attributes.ty("byval").or(attributes.ty("sret")) {
        return declared;
    }
    // A `getelementptr` over bytes is how LLVM spells any offset, so it says nothing of the type.
    let byte = module.integer_type(8);
    let used_as = parameter.users().filter_map(|user| match user.operation() {
        Operation::LLVMGetElementPtr => Some(user.element_type()).filter(|&ty| ty != byte),
        Operation::LLVMLoad => Some(user.value().ty()),
        Operation::LLVMStore => Some(user.operand(0).ty()),
        _ => None,
    });
    let calls = function.value().users().filter(|call| call.callee() == Some(function));
    let passed_as = calls
        .filter_map(|call| call.operand(number).as_instruction())
        .filter(|it| it.operation() == Operation::LLVMAlloca)
        .map(Instruction::element_type);
    used_as.chain(passed_as).max_by_key(|&ty| module.size_of(ty)).unwrap_or(module.integer_type(32))
}

/// Returns a pointer or a handle as an argument. `OpFunctionCall` can pass an image, or a pointer
/// that is a memory object declaration ("Universal Validation Rules" in SPIR-V).
fn reference_argument<'m>(
    builder: &mut Builder<'_, 'm>,
    pointers: &mut Pointers<'_, 'm>,
    argument: Value<'m>,
) -> Result<Typed> {
    match &pointers.get(builder, argument)?.candidates[..] {
        [handle] if is_resource(argument.ty()) => handle.load_resource(builder),
        [Address { object, offset, descriptor: None, .. }]
            if offset.known() == Some(0) && !object.is_null() =>
        {
            Ok(object.variable)
        }
        _ => Err(unsupported!(
            "a shader can pass only a whole variable to a function that is not inlined"
        )),
    }
}
