//! Reads what a built-in function's mangled name says that its LLVM type does not: which integers
//! are unsigned, what pointers point at, and which pointers stand for images and the like.
//!
//! The name is demangled to C++ text, and each parameter is kept as its text. `_Z3maxjj` becomes
//! `max(unsigned int, unsigned int)`.

use super::objects;
use crate::llvm::ir::{Module, Type};
use crate::llvm::select::Pointee;

/// A parameter's type, as C++ spells it.
pub struct Parameter(String);

/// Returns a function's name, and its parameters if they can be read. It returns `None` unless the
/// symbol is a mangled function outside any namespace.
pub fn demangle(mangled: &str) -> Option<(&str, Vec<Parameter>)> {
    let rest = mangled.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let name = rest.get(..length.parse().ok()?)?;
    let text = demangled_text(mangled);
    let list = text.as_deref().and_then(last_list);
    let parameters = list.into_iter().flat_map(|list| list.split_terminator(", "));
    Some((name, parameters.map(|text| Parameter(text.into())).collect()))
}

/// Returns the text in the last pair of parentheses, which is the parameter list. A vector type has
/// parentheses of its own, and may come before the list or within it.
fn last_list(text: &str) -> Option<&str> {
    let (text, mut depth) = (text.strip_suffix(')')?, 1);
    let start = text.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    })?;
    Some(&text[start + 1..])
}

fn demangled_text(mangled: &str) -> Option<String> {
    cpp_demangle::Symbol::new(mangled).ok()?.demangle().ok()
}

/// Returns whether a `__spirv_` function's result is unsigned, or `None` if the name does not say.
/// Only a template's name includes its result type.
pub fn returns_unsigned(mangled: &str) -> Option<bool> {
    let text = demangled_text(mangled)?;
    let (result, _) = text.split_once(" __spirv_")?;
    // Any other bracket means that the match is within a list of parameters or template arguments,
    // or that the result is no plain number or vector.
    (!result.contains(['(', '<']) || result.contains("__vector(") && !result.contains('<'))
        .then(|| result.contains("unsigned"))
}

impl Parameter {
    /// Whether it is an unsigned integer, a vector of them, or a pointer to either.
    pub fn is_unsigned(&self) -> bool {
        self.0.contains("unsigned")
    }

    /// Whether it is an image, a sampler or the like.
    pub fn is_object(&self) -> bool {
        self.0.starts_with("ocl_")
    }

    /// Returns the object that it is, or the type that it points at.
    pub fn hint<'m>(&self, module: &'m Module) -> Option<Pointee<'m>> {
        let object = self.0.strip_prefix("ocl_").filter(|name| !name.contains('*'));
        object
            .and_then(|name| objects::named(module, name))
            .map(Pointee::Object)
            .or_else(|| self.pointee(module).map(Pointee::Plain))
    }

    /// Returns the type that it points at, if that is a number, a vector or an object.
    fn pointee<'m>(&self, module: &'m Module) -> Option<Type<'m>> {
        let pointee = self.0.strip_suffix('*').filter(|pointee| !pointee.contains('*'))?;
        let words = || pointee.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let lane = words().find_map(|word| {
            Some(match word {
                "void" | "char" => module.integer_type(8),
                "short" => module.integer_type(16),
                "int" => module.integer_type(32),
                "long" => module.integer_type(64),
                "bool" => module.integer_type(8),
                "half" | "_Float16" => module.float_type(16),
                "float" => module.float_type(32),
                "double" => module.float_type(64),
                _ => objects::named(module, word.strip_prefix("ocl_")?)?,
            })
        })?;
        let lanes =
            words().skip_while(|&word| word != "__vector").find_map(|word| word.parse().ok());
        lanes.map_or(Some(lane), |lanes| lane.vector(lanes))
    }
}
