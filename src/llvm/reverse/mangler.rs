//! Mangles the names of built-in functions by the Itanium C++ ABI, as clang does for OpenCL C.
//!
//! A symbol is the function's name and a code for each parameter's type. A compound type that has
//! occurred before is replaced by a reference to it, which the ABI calls a substitution:
//!
//! ```text
//! dot(float4, float4)                       _Z3dotDv4_fS_
//! atomic_add(volatile global int*, int)     _Z10atomic_addPU3AS1Vii
//! ```

use super::options::Environment;
use super::types::{Object, Type};
use crate::llvm::opencl::image_name;

/// A parameter's type, as C++ has it.
#[derive(Clone, PartialEq)]
pub enum Mangled {
    /// The code of a built-in type, which is never substituted.
    Plain(&'static str),
    /// A struct or an enum, by its name.
    Named(String),
    /// A vector, a pointer or a qualified type: its prefix, and what is inside.
    Around(String, Box<Mangled>),
}

impl Mangled {
    /// Returns the C++ type that stands for `ty`. SPIR-V for OpenCL does not say whether an integer
    /// is signed, so the caller must.
    pub fn of(ty: &Type, is_unsigned: bool, environment: Environment) -> Self {
        let inner = |ty| Self::of(ty, is_unsigned, environment);
        match ty {
            Type::Int(1) => Self::Plain("b"),
            Type::Int(bits) => {
                // These are the ABI's codes for `char`, `short`, `int` and `long`.
                let codes = if is_unsigned { ["h", "t", "j", "m"] } else { ["c", "s", "i", "l"] };
                Self::Plain(codes[(bits.ilog2() as usize).clamp(3, 6) - 3])
            }
            Type::BFloat => Self::Plain("DF16b"),
            Type::Float8(_) => Self::Plain("c"),
            Type::Float(16) => Self::Plain("Dh"),
            Type::Float(32) => Self::Plain("f"),
            Type::Float(_) => Self::Plain("d"),
            Type::Vector(lane, lanes) => inner(lane).inside(format!("Dv{lanes}_")),
            Type::Array(element, _) => inner(element).pointer(0, ""),
            Type::Pointer(space, pointee)
                if matches!(**pointee, Type::Array(..) | Type::Pointer(..)) =>
            {
                Self::Plain("v").pointer(*space, "")
            }
            Type::Pointer(space, pointee) => inner(pointee).pointer(*space, ""),
            Type::Object(object) if environment == Environment::SpirvIr || ty.is_cooperative() => {
                Self::Named(spirv_name(object)).pointer(object.address_space, "")
            }
            Type::Object(object) => Self::Named(opencl_name(object)),
            Type::Struct(body)
                if body.spelling.starts_with("%\"class.") && !body.spelling.contains('\\') =>
            {
                Self::Named(body.spelling.trim_matches(['%', '"']).into())
            }
            Type::Void | Type::Function | Type::Struct(_) => Self::Plain("v"),
        }
    }

    /// Wraps this type in a prefix, such as `Dv4_` for a vector.
    pub fn inside(self, prefix: impl Into<String>) -> Self {
        Self::Around(prefix.into(), self.into())
    }

    /// Returns a pointer to this type. `qualifiers` may have `V` for volatile and `K` for const.
    pub fn pointer(self, space: u32, qualifiers: &str) -> Self {
        let space = if space == 0 { String::new() } else { format!("U3AS{space}") };
        let prefix = space + qualifiers;
        if prefix.is_empty() { self } else { self.inside(prefix) }.inside("P")
    }

    /// Appends this type's code to `name`. `written` lists the types that can be substituted.
    fn write<'a>(&'a self, name: &mut String, written: &mut Vec<&'a Self>) {
        match (self, written.iter().position(|&other| other == self)) {
            (Self::Plain(code), _) => return name.push_str(code),
            // The ABI numbers substitutions `S_`, `S0_`, `S1_` and so on, in base 36.
            (_, Some(0)) => return name.push_str("S_"),
            (_, Some(number)) => {
                let digit =
                    char::from_digit(number as u32 - 1, 36).unwrap_or('Z').to_ascii_uppercase();
                return name.extend(['S', digit, '_']);
            }
            (Self::Named(own), _) => name.push_str(&format!("{}{own}", own.len())),
            (Self::Around(prefix, inner), _) => {
                name.push_str(prefix);
                inner.write(name, written);
            }
        }
        written.push(self);
    }
}

impl std::fmt::Display for Mangled {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut name = String::new();
        self.write(&mut name, &mut Vec::new());
        f.write_str(&name)
    }
}

/// Returns the symbol of a function with these parameters.
pub fn mangle(name: &str, parameters: &[Mangled]) -> String {
    let (mut symbol, mut written) = (format!("_Z{}{name}", name.len()), Vec::new());
    parameters.iter().for_each(|parameter| parameter.write(&mut symbol, &mut written));
    if parameters.is_empty() { symbol + "v" } else { symbol }
}

/// Returns the name of an object's struct in SPIR-V friendly IR, such as `__spirv_Pipe__0`.
fn spirv_name(object: &Object) -> String {
    let parts = object
        .texel
        .iter()
        .map(|it| it.c_name(object.name == "CooperativeMatrixKHR" && it.bits() == 32))
        .chain(object.numbers.iter().map(u32::to_string));
    let parts = String::from_iter(parts.map(|part| format!("_{part}")));
    format!("__spirv_{}{}{parts}", object.name, if parts.is_empty() { "" } else { "_" })
}

/// Returns clang's name for an object's type, such as `ocl_image2d_ro`.
fn opencl_name(object: &Object) -> String {
    match &*object.name {
        "Image" => format!(
            "ocl_{}_{}",
            image_name(&object.numbers),
            ["ro", "wo", "rw"][object.numbers[6].min(2) as usize]
        ),
        "DeviceEvent" => "ocl_clkevent".into(),
        name => format!("ocl_{}", name.to_lowercase()),
    }
}
