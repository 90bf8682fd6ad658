//! Rewrites a function's signature once its memrefs and emulated types are gone.
//!
//! A kernel is left with no parameters, and any other function takes and returns packed values. The
//! new types are computed while the old ones can still be read, and are applied at the very end.

use crate::kernel::memory::boundary::packed_type;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::variables::Variables;
use crate::kernel::queries::{is_kernel, is_memref};
use crate::mlir::{Attribute, AttributeExt, Context, Op, Type, Value};

/// The parameter and result types of a lowered function.
pub struct Signature<'c> {
    inputs: Vec<Type<'c>>,
    results: Vec<Type<'c>>,
}

/// Returns the signature that `function` is going to have, or None for a kernel.
pub fn lowered_signature<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &Variables<'c>,
    function: Op<'c>,
) -> Result<Option<Signature<'c>>> {
    cx.op = function;
    let (inputs, results) = function.signature();
    if function.blocks().next().is_none() && inputs.iter().chain(&results).any(|&ty| is_memref(ty))
    {
        return Err(cx.fail(unsupported!(
            "a function that takes or gives a memref needs a body; define it in this module"
        )));
    }
    let mut pack = |types: Vec<_>| {
        types.into_iter().map(|ty| packed_type(cx, variables, ty)).collect::<Result<_>>()
    };
    let signature = Signature { inputs: pack(inputs)?, results: pack(results)? };
    Ok((!is_kernel(function)).then_some(signature))
}

/// Applies what [`lowered_signature`] has returned. For a kernel, that removes all its arguments.
/// Any other function with a body takes its input types from its entry block, which includes the
/// parameters that were added. So those arguments must have their new types already.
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
