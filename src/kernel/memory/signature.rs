//! A function's signature once its memrefs are gone.

use std::collections::hash_map::Entry;

use super::variables::Pointer;
use super::{Lowering, Result, is_kernel, is_memref};
use crate::mlir::{Attribute, AttributeExt, Context, Op, Type, Value};

pub struct Signature<'c> {
    inputs: Vec<Type<'c>>,
    results: Vec<Type<'c>>,
}

impl<'c> Lowering<'_, 'c> {
    /// Gives a callee a further parameter for each pointer that its memrefs may be views of.
    pub(super) fn hand_pointers_to(&mut self, function: Op<'c>) {
        let Some(entry) = function.blocks().next().filter(|_| !self.is_entry(function)) else {
            return;
        };
        let mut handed = Vec::new();
        for memref in Vec::from_iter(entry.arguments().filter(|argument| is_memref(argument.ty())))
        {
            for variable in self.variables_behind(memref) {
                if let Pointer::Parameter(ty) = variable.pointer
                    && let Entry::Vacant(place) =
                        self.variables.parameters.entry((function, variable.number))
                {
                    place.insert(entry.add_argument(ty, function.location()));
                    handed.push(variable);
                }
            }
        }
        self.variables
            .handed_on
            .insert(function.string("sym_name").unwrap_or_default().into(), handed);
    }

    pub(super) fn pass_pointers(&mut self, call: Op<'c>) {
        let handed = self.variables.handed_on.get(&*call.string("callee").unwrap_or_default());
        let handed = handed.cloned().unwrap_or_default();
        let pointers =
            handed.iter().map(|variable| self.base_pointer(&variable.pointer, variable.number));
        call.append_operands(&Vec::from_iter(pointers));
    }

    /// The signature that `function` is going to have. None for a kernel, which has nothing.
    pub(super) fn signature(&mut self, function: Op<'c>) -> Result<Option<Signature<'c>>> {
        self.current = function;
        let (inputs, results) = function.signature();
        if function.blocks().next().is_none()
            && inputs.iter().chain(&results).any(|&ty| is_memref(ty))
        {
            return Err(self.fail(
                "a function that takes or gives a memref needs a body; define it in this module",
            ));
        }
        let mut cross = |types: Vec<_>| {
            types.into_iter().map(|ty| self.crossing_type(ty)).collect::<Result<_>>()
        };
        let signature = Signature { inputs: cross(inputs)?, results: cross(results)? };
        Ok((!is_kernel(function)).then_some(signature))
    }
}

/// Call once the entry block's arguments have their new types.
pub fn set_signature<'c>(
    context: &Context<'c>,
    function: Op<'c>,
    signature: Option<Signature<'c>>,
) {
    let entry = || function.blocks().next();
    let Signature { inputs, results } = signature.unwrap_or_else(|| {
        entry().into_iter().for_each(|entry| context.builder.erase_arguments(entry));
        for name in ["workgroup_attributions", "workgroup_attrib_attrs", "private_attrib_attrs"] {
            function.remove_attribute(name);
        }
        Signature { inputs: Vec::new(), results: Vec::new() }
    });
    let inputs = entry().map_or(inputs, |entry| entry.arguments().map(Value::ty).collect());
    if inputs.len() != function.signature().0.len() {
        function.remove_attribute("arg_attrs");
    }
    function.set_attribute(
        "function_type",
        Attribute::of_type(context.function_type(&inputs, &results)),
    );
}
