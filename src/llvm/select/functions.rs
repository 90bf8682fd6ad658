//! Declares functions: their types, ids, linkage and parameters.
//!
//! A function is declared at its first call or at its definition, whichever comes first. Its
//! pointer parameters have their guessed pointees, so every call casts to the same types.

use khronos::FunctionControl;
use rustc_hash::FxHashMap;

use super::decorations::{decorate_parameters, decorate_with_attributes, set_linkage, set_name};
use super::legality::width_of;
use super::operands::Operands;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Linkage, Type, TypeKind, Value};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

/// A function that has been given its ids.
#[derive(Clone)]
pub struct Declared {
    pub id: Id,
    /// Its `OpTypeFunction`.
    pub ty: Id,
    /// The type that it returns.
    pub result: Id,
    pub parameters: Vec<Typed>,
    /// The types of the result and the parameters as they are written in the module. They differ
    /// from those above for an untyped pointer, whose pointee only the builder knows.
    declared: Vec<Id>,
}

impl Declared {
    /// Gives ids to a function and to parameters of these types.
    pub fn new(out: &mut TypedBuilder, result: Id, types: &[Id]) -> Result<Self> {
        let all = [&[result], types].concat();
        let ty = out.ty(Kind::Other(Opcode::TypeFunction, all.as_slice().into()))?;
        let id = out.module.new_id();
        let parameters = types.iter().map(|&ty| Typed { id: out.module.new_id(), ty }).collect();
        let declared = all.iter().map(|&it| out.declared(it)).collect();
        Ok(Self { id, ty, result, parameters, declared })
    }

    /// Returns its `OpFunction` and `OpFunctionParameter`s, with the attributes of `function`.
    pub fn signature(&self, function: Function) -> Result<Section> {
        /// `memory(...)` has a read bit and then a write bit for each kind of memory.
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

/// The functions that have been declared.
#[derive(Default)]
pub struct Functions<'m>(FxHashMap<Function<'m>, Declared>);

impl<'m> Functions<'m> {
    /// Returns each function with its id.
    pub fn ids(&self) -> impl Iterator<Item = (Value<'m>, Id)> {
        self.0.iter().map(|(function, declared)| (function.value(), declared.id))
    }

    /// Declares a function that has no body and adds it to the module, unless that has been done.
    pub fn import(&mut self, cx: &mut Operands<'_, 'm>, function: Function<'m>) -> Result {
        if self.0.contains_key(&function) {
            return Ok(());
        }
        let mut code = self.declare(cx, function)?.signature(function)?;
        code.push(Opcode::FunctionEnd, &[])?;
        cx.out.module.declarations.0.extend(code.0);
        Ok(())
    }

    /// Returns a function's ids. The first time, it also emits its name and decorations.
    pub fn declare(
        &mut self,
        cx: &mut Operands<'_, 'm>,
        function: Function<'m>,
    ) -> Result<Declared> {
        if let Some(known) = self.0.get(&function) {
            return Ok(known.clone());
        }
        if function.is_variadic() {
            return Err(unsupported!(
                "@{} takes any number of arguments, as only printf may",
                function.name()
            ));
        }
        // This declares the result's type before the parameters' types, unless it is the `void` of
        // a definition. Upstream's tests pin that order.
        if !function.has_body() || !matches!(function.result_type().kind(), TypeKind::Void) {
            cx.types.type_with_guess(
                cx.out,
                cx.flavour,
                function.result_type(),
                function.value(),
            )?;
        }
        if function.value().is_exported() {
            let mut types = function.parameters().map(Value::ty).chain([function.result_type()]);
            types.try_for_each(|ty| check_shared_type(cx, ty))?;
        }
        let types =
            function.parameters().enumerate().map(|(at, it)| parameter_type(cx, function, at, it));
        let types: Vec<_> = types.collect::<Result<_>>()?;
        let result = cx.types.type_with_guess(
            cx.out,
            cx.flavour,
            function.result_type(),
            function.value(),
        )?;
        let declared = Declared::new(cx.out, result, &types)?;
        let id = declared.id;
        if !function.is_kernel() {
            set_name(cx.out, id, function.value().name());
            let is_defined = function.has_body()
                && function.linkage() != Linkage::LLVMAvailableExternallyLinkage;
            if is_defined || !function.has_body() {
                set_linkage(cx.out, id, function.value().name(), function.linkage(), is_defined)?;
            }
        }
        decorate_with_attributes(cx.out, id, function.result_attributes())?;
        decorate_parameters(cx.out, function, &declared.parameters)?;
        Ok(self.0.entry(function).or_insert(declared).clone())
    }
}

/// Refuses an odd integer, or a vector of a length that SPIR-V lacks, in the signature of an
/// exported function. Another module might not represent it as this one does.
fn check_shared_type(cx: &Operands, ty: Type) -> Result {
    let remedy = "only a function that no other module sees can take or give one";
    match (width_of(ty), ty.lanes()) {
        (Some(bits), _) => Err(Error::of_width(bits, remedy)),
        // Upstream's tests pin this text.
        (_, Some(lanes)) if !cx.out.has_vectors_of(lanes) => Err(unsupported!(
            "RequiresExtension: Feature requires the following SPIR-V extension:\n\
                 SPV_EXT_long_vector or SPV_INTEL_vector_compute\n\
                 Unsupported vector type with {lanes} elements. Without one of those, {remedy}"
        )),
        _ => Ok(()),
    }
}

/// Returns a parameter's type. A `byval` or `sret` pointer is always typed, as its pointee says
/// how much is passed.
fn parameter_type<'m>(
    cx: &mut Operands<'_, 'm>,
    function: Function<'m>,
    number: usize,
    parameter: Value<'m>,
) -> Result<Id> {
    let attributes = function.parameter_attributes(number);
    if attributes.has("byval")
        && cx.is_kept_as_bytes(attributes.ty("byval").unwrap_or(parameter.ty()))?
    {
        return Err(unsupported!(
            "it takes by value a struct that no SPIR-V type has the layout of"
        ));
    }
    match parameter.ty().address_space() {
        Some(space) if attributes.has("byval") || attributes.has("sret") => {
            let pointee = cx.pointee_of(parameter)?;
            cx.out.typed_pointer(cx.flavour.storage_class(space)?, pointee)
        }
        _ => cx.type_of(parameter),
    }
}
