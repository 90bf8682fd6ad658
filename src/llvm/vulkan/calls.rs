//! Classifies LLVM's functions and calls, and builds the call graph.
//!
//! A function is an entry point, an ordinary definition, an import that another module defines,
//! or a built-in that [`super::intrinsics`] turns into instructions.

use crate::llvm::inlining::{self, Callees};
use crate::llvm::ir::{Function, Instruction, Module, Operation};
use crate::llvm::select::stem;

/// Returns whether clang has marked the function as the entry point of some stage.
pub fn is_entry_point(function: Function) -> bool {
    function.has_body() && function.attributes().text("hlsl.shader").is_some()
}

/// Returns whether the function is left for another module to define.
pub fn is_import(function: Function) -> bool {
    const BUILT_IN_PREFIXES: [&str; 4] = ["llvm.", "LLVM.spv.", "__hlsl_", "__cxa_guard_"];
    let name = function.name();
    let is_built_in =
        BUILT_IN_PREFIXES.iter().any(|it| name.starts_with(it)) || name.contains("__spirv_");
    !function.has_body() && !is_built_in
}

pub fn is_trap(function: Function) -> bool {
    matches!(function.name(), "llvm.trap" | "llvm.ubsantrap")
}

/// Returns the name of the `llvm.spv.` intrinsic that an instruction calls, without that prefix
/// or the types that it is overloaded on. [`super::old_spelling`] explains the `LLVM.` form.
pub fn intrinsic_name<'m>(call: Instruction<'m>) -> Option<&'m str> {
    let name = call.called_function()?.name();
    name.strip_prefix("llvm.spv.").or_else(|| name.strip_prefix("LLVM.spv.")).map(stem)
}

/// Returns whether the instruction makes a pointer to an element of a buffer or an image.
pub fn is_getpointer(instruction: Instruction) -> bool {
    intrinsic_name(instruction) == Some("resource.getpointer")
}

/// Returns whether an instruction whose result is a pointer points where its first operand does.
pub fn is_pointer_cast(instruction: Instruction) -> bool {
    use Operation::*;
    matches!(instruction.operation(), LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze)
}

/// Builds the call graph, without the calls to built-in functions.
pub fn callees(module: &Module) -> Callees<'_> {
    inlining::callees(module, |it| it.has_body() || is_import(it))
}
