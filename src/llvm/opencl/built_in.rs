//! Recognises the declarations that are built-in functions, and says what their pointers are.
//!
//! A name is not enough, as a program may overload `length` or `dot` for types of its own. So a
//! declaration is built in only if one of the families knows its name, and its parameters fit that
//! family's [signature](super::signature) for the name.

use super::call::{BuiltInFunction, NameMatch};
use super::mangling::{self, demangle};
use super::signature::admits;
use super::{
    extensions, groups, images, library, objects, queues, spirv_calls, synchronization, work_items,
};
use crate::llvm::ir::{Function, Module, TypeKind};
use crate::llvm::select::{Hints, Pointee};

/// Each family's lookup. A name may be in several, with different parameters, as `dot` is.
const FAMILIES: [fn(&str) -> NameMatch; 8] = [
    work_items::find,
    spirv_calls::find,
    synchronization::find,
    images::find,
    groups::find,
    queues::find,
    library::find,
    extensions::find,
];

/// Returns the built-in function that `function` declares, or `None` if it is the program's own. A
/// function that has a body is always the program's own.
pub fn recognize(module: &Module, function: Function) -> Option<BuiltInFunction> {
    let symbol = Some(function.name()).filter(|_| !function.has_body())?;
    // Clang mangles the name of every built-in function but `printf` and those that start with
    // `__`.
    let plain = (symbol == "printf" || symbol.starts_with("__")).then(|| (symbol, Vec::new()));
    let (name, parameters) = demangle(symbol).or(plain)?;
    let mut found = FAMILIES.iter().filter_map(|find| find(name));
    let (_, handler) =
        found.find(|(signature, _)| admits(signature, module, function, name, &parameters))?;
    let returns_unsigned = mangling::returns_unsigned(symbol);
    Some(BuiltInFunction { name: name.into(), parameters, returns_unsigned, handler })
}

/// Returns what a built-in function's name and attributes say about its pointers and objects.
pub fn hints<'m>(
    module: &'m Module,
    function: Function<'m>,
    built_in: &BuiltInFunction,
) -> Hints<'m> {
    let mut parameters = Vec::from_iter(built_in.parameters.iter().map(|it| it.hint(module)));
    // SPIR-V compares and exchanges only integers.
    if built_in.name.starts_with("atomic_compare_exchange") {
        for hint in parameters.iter_mut().flatten() {
            if let Pointee::Plain(ty) = hint
                && let TypeKind::Float(bits) = ty.kind()
            {
                *ty = module.integer_type(bits);
            }
        }
    }
    // The `sret` pointer is usually not among the mangled parameters. If it is, this replaces it.
    if let Some(result) = function.parameter_attributes(0).ty("sret") {
        parameters.drain(..usize::from(parameters.len() == function.parameters().count()));
        parameters.insert(0, Some(Pointee::Plain(result)));
    }
    if parameters.is_empty() {
        parameters = objects::of_plain_function(module, &built_in.name);
    }
    for number in 0..function.parameters().count() {
        if let Some(content) = function.parameter_attributes(number).ty("byval") {
            parameters.resize(parameters.len().max(number + 1), None);
            parameters[number] = Some(Pointee::Plain(content));
        }
    }
    let result = objects::of_result(module, &built_in.name);
    let defers_constants = synchronization::defers_constants(&built_in.name);
    Hints { is_built_in: true, defers_constants, parameters, result }
}
