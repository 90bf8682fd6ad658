//! Emits calls to the built-in functions and intrinsics that stand for SPIR-V instructions.
//!
//! Such a function is not in the binary, so its first call also declares it. OpenCL C's built-ins
//! are overloaded, and their symbols encode what LLVM's types leave out: signedness, pointees and
//! qualifiers. So an [`Argument`] pairs a value with its type in the mangled name.
//!
//! ```text
//! call("popcount", i32, [argument(%x, signed)])    call spir_func i32 @_Z8popcounti(i32 %x)
//! ```

use khronos::{Decoration, FPRoundingMode};

use super::body::Body;
use super::fault::{Result, unsupported_operands};
use super::mangler::{Mangled, mangle};
use super::options::{Environment, Options};
use super::output::Output;
use super::preamble::Preamble;
use super::text::{list, quoted};
use super::types::{GENERIC, Type};
use super::value::Value;
use crate::spirv::words::{Instruction, Opcode};

/// The default attributes of a function. It is `convergent` because it may reach a barrier.
pub const ATTRIBUTES: &str = "convergent nounwind";

/// The attributes of a function whose result follows from its arguments.
pub const PURE: &str = "nounwind willreturn memory(none)";

/// A value, and its type in the callee's mangled name.
pub type Argument = (Value, Mangled);

/// Emits the calls for one SPIR-V instruction.
pub struct Caller<'a> {
    pub options: &'a Options,
    pub preamble: &'a Preamble<'a>,
    /// The module, which gets the declarations.
    pub output: &'a mut Output,
    /// The function, which gets the calls.
    pub body: &'a mut Body,
    /// The instruction that is being translated.
    pub source: Instruction<'a>,
    /// If the very next instruction is an `OpStore` of this one's result, the pointer that it
    /// stores to.
    pub destination: Option<Value>,
}

impl Caller<'_> {
    /// Returns whether functions are named after instructions, rather than as in OpenCL C.
    pub fn has_spirv_names(&self) -> bool {
        self.options.environment == Environment::SpirvIr
    }

    /// Returns a type as a mangled name has it.
    pub fn mangled(&self, ty: &Type, is_unsigned: bool) -> Mangled {
        Mangled::of(ty, is_unsigned, self.options.environment)
    }

    pub fn argument(&self, value: &Value, is_unsigned: bool) -> Argument {
        (value.clone(), self.mangled(&value.ty, is_unsigned))
    }

    /// Returns the values as arguments. Those at the positions in `unsigned` are unsigned.
    pub fn arguments(&self, values: &[Value], unsigned: &[usize]) -> Vec<Argument> {
        let argument = |(at, value)| self.argument(value, unsigned.contains(&at));
        values.iter().enumerate().map(argument).collect()
    }

    /// Returns a pointer as an argument with the `qualifiers` of [`Mangled::pointer`]. `pointee`
    /// maps its real pointee to the one that the callee's name has. A value that is not a pointer
    /// becomes a plain argument.
    pub fn qualified(
        &self,
        pointer: &Value,
        is_unsigned: bool,
        qualifiers: &str,
        pointee: fn(Mangled) -> Mangled,
    ) -> Argument {
        let Type::Pointer(space, own) = &pointer.ty else {
            return self.argument(pointer, is_unsigned);
        };
        (pointer.clone(), pointee(self.mangled(own, is_unsigned)).pointer(*space, qualifiers))
    }

    /// Returns a pointer as an argument that points at `const`.
    pub fn const_pointer(&self, pointer: &Value) -> Argument {
        self.qualified(pointer, false, "K", |own| own)
    }

    /// Makes the next call have the name of the instruction's result.
    pub fn for_result(&mut self) -> &mut Self {
        self.body.result();
        self
    }

    /// Calls the overloaded built-in that computes the instruction's result.
    pub fn call(&mut self, name: &str, ty: Type, arguments: Vec<Argument>) -> Value {
        self.for_result().call_with(name, ty, arguments, ATTRIBUTES)
    }

    /// Calls an overloaded built-in that has these attributes.
    pub fn call_with(
        &mut self,
        name: &str,
        ty: Type,
        arguments: Vec<Argument>,
        attributes: &str,
    ) -> Value {
        let (values, types): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        self.call_symbol(&mangle(name, &types), ty, &values, attributes)
    }

    /// Calls a function by its exact symbol.
    pub fn call_symbol(
        &mut self,
        symbol: &str,
        ty: Type,
        arguments: &[Value],
        attributes: &str,
    ) -> Value {
        let callee = format!("spir_func {ty} @{}", quoted(symbol));
        self.output.declare(symbol, format_args!("{callee}({}) {attributes}", types(arguments)));
        let is_math = self.source.opcode() == Opcode::ExtInst && ty.is_float();
        let flags = if is_math {
            self.preamble.fast_math_flags(self.source.words[1])
        } else {
            String::new()
        };
        self.body.emit_call(ty, &format!("call{flags} {callee}({}) {attributes}", list(arguments)))
    }

    /// Calls a function with LLVM's default calling convention and no attributes.
    pub fn intrinsic(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Value {
        let callee = format!("{ty} @{}", quoted(name));
        self.output.declare(name, format_args!("{callee}({})", types(arguments)));
        self.body.emit_call(ty, &format!("call {callee}({})", list(arguments)))
    }

    /// Calls a built-in that returns a struct through an `sret` pointer, and loads the struct. That
    /// pointer is not among the parameters in the mangled name.
    pub fn call_for_struct(&mut self, name: &str, ty: Type, arguments: Vec<Argument>) -> Value {
        let (values, mangled): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        // If the result is about to be stored to private or generic memory, the callee writes
        // straight there, and needs no temporary.
        let takes_generic = self.source.opcode() != Opcode::BuildNDRange;
        let place = self.destination.clone().filter(|it| match it.ty {
            Type::Pointer(space, _) => space == 0 || space == GENERIC && takes_generic,
            _ => false,
        });
        let place = place.unwrap_or_else(|| self.body.temporary(&ty));
        // The forms for a private and a generic pointer have the same mangled name. So the second
        // gets `.1`, as LLVM renames a symbol that is taken.
        let suffix = if matches!(place.ty, Type::Pointer(0, _)) { "" } else { ".1" };
        let symbol = mangle(name, &mangled) + suffix;
        let callee = format!("spir_func void @{}({} sret({ty})", quoted(&symbol), place.ty);
        self.output.declare(&symbol, format_args!("{callee}, {})", types(&values)));
        self.body.statement(format_args!("call {callee} {}, {})", place.text, list(&values)));
        self.body.result().emit(ty.clone(), format_args!("load {ty}, {place}"))
    }

    /// Calls a built-in that returns its truth values as integers of `bits` bits. Compares them
    /// with zero, to give a result of the type `bools`.
    pub fn call_for_bools(
        &mut self,
        name: &str,
        bools: &Type,
        bits: u32,
        arguments: Vec<Argument>,
    ) -> Value {
        let numbers = self.call_with(name, bools.with_lane(Type::Int(bits)), arguments, ATTRIBUTES);
        self.body.result().emit(bools.clone(), format_args!("icmp ne {numbers}, zeroinitializer"))
    }

    /// Casts a pointer to the generic address space, which the built-ins of OpenCL C 2.0 take.
    pub fn generic_pointer(&mut self, pointer: &Value) -> Result<Value> {
        let pointee = pointer.ty.pointee().ok_or_else(unsupported_operands)?;
        if pointer.text.starts_with("%\"") {
            self.body.named(&format!("{}.as", pointer.text.trim_matches(['%', '"'])));
        }
        let ty = Type::Pointer(GENERIC, pointee.clone().into());
        let generic = self.body.convert(Opcode::PtrCastToGeneric, pointer.clone(), &ty);
        // If it was generic already, the name is still waiting for a value.
        self.body.unnamed();
        Ok(generic)
    }

    /// Returns the suffixes, such as `_sat_rte`, that a conversion's decorations ask for.
    pub fn conversion_modes(&self) -> String {
        let id = self.source.words[1];
        let saturates = self.preamble.has_decoration(id, Decoration::SaturatedConversion);
        let rounding = self.preamble.decoration(id, Decoration::FPRoundingMode);
        let rounding = rounding.and_then(rounding_suffix).unwrap_or_default();
        if saturates { format!("_sat{rounding}") } else { rounding }
    }
}

/// Returns the suffix, such as `_rte`, for the number of a rounding mode.
pub fn rounding_suffix(mode: u32) -> Option<String> {
    FPRoundingMode::from_u32(mode).map(|mode| format!("_{mode:?}").to_lowercase())
}

/// Returns the parameter list of a function that takes these values.
fn types(values: &[Value]) -> String {
    list(values.iter().map(|it| &it.ty))
}
