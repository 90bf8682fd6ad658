//! Calls to the functions that stand for instructions.

use std::fmt::Write;

use super::function::ATTRIBUTES;
use super::mangler::{Mangled, mangle};
use super::types::{Type, list};
use super::{Environment, Read, Translator, Value, quoted};
use crate::spirv::words::Opcode;

/// For a function whose result follows from its arguments.
pub const PURE: &str = "nounwind willreturn memory(none)";

/// A value, and its type in the callee's name.
pub type Argument = (Value, Mangled);

impl Translator<'_> {
    /// `words` are those after the result, if there is one.
    pub(super) fn built_in(&mut self, opcode: Opcode, ty: Type, words: &[u32]) -> Read<Value> {
        if opcode == Opcode::ExtInst {
            return self.extended(ty, words);
        }
        let mut operands = self.operands(opcode, words)?;
        // An untyped pointer does not say what an atomic is on.
        if format!("{opcode:?}").starts_with("Atomic") && !operands.is_empty() {
            let content = match opcode {
                Opcode::AtomicFlagTestAndSet | Opcode::AtomicFlagClear => Type::Int(32),
                Opcode::AtomicStore => operands[operands.len() - 1].ty.clone(),
                _ => ty.clone(),
            };
            operands[0] = operands[0].pointing_at(&content);
        }
        if let Some(made) = self.as_intrinsic(opcode, &ty, &operands) {
            return Ok(made);
        }
        if self.options.environment != Environment::SpirvIr && !ty.is_cooperative() {
            for family in [
                Self::library,
                Self::synchronization,
                Self::image,
                Self::group,
                Self::queue,
                Self::extension,
            ] {
                if let Some(made) = family(self, opcode, &ty, &operands)? {
                    return Ok(made);
                }
            }
        }
        self.spirv_call(opcode, ty, operands)
    }

    pub(super) fn argument(&self, value: &Value, is_unsigned: bool) -> Argument {
        (value.clone(), Mangled::of(&value.ty, is_unsigned, self.options.environment))
    }

    /// Those of these numbers are unsigned.
    pub(super) fn arguments(&self, values: &[Value], unsigned: &[usize]) -> Vec<Argument> {
        values
            .iter()
            .enumerate()
            .map(|(at, value)| self.argument(value, unsigned.contains(&at)))
            .collect()
    }

    /// A pointer, to what `pointee` makes of its own pointee.
    pub(super) fn qualified(
        &self,
        pointer: &Value,
        is_unsigned: bool,
        qualifiers: &str,
        pointee: fn(Mangled) -> Mangled,
    ) -> Argument {
        let Type::Pointer(space, own) = &pointer.ty else {
            return self.argument(pointer, is_unsigned);
        };
        (
            pointer.clone(),
            pointee(Mangled::of(own, is_unsigned, self.options.environment))
                .pointer(*space, qualifiers),
        )
    }

    /// Its value has the name of the instruction's result.
    pub(super) fn call(&mut self, name: &str, ty: Type, arguments: Vec<Argument>) -> Value {
        self.result().call_with(name, ty, arguments, ATTRIBUTES)
    }

    pub(super) fn call_with(
        &mut self,
        name: &str,
        ty: Type,
        arguments: Vec<Argument>,
        attributes: &str,
    ) -> Value {
        let (values, types): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        self.call_symbol(&mangle(name, &types), ty, &values, attributes)
    }

    pub(super) fn call_symbol(
        &mut self,
        symbol: &str,
        ty: Type,
        arguments: &[Value],
        attributes: &str,
    ) -> Value {
        let callee = format!("spir_func {ty} @{}", quoted(symbol));
        self.declare_callee(
            symbol,
            format_args!("{callee}({}) {attributes}", list(arguments.iter().map(|it| &it.ty))),
        );
        let is_library = self.source.opcode() == Opcode::ExtInst && ty.is_float();
        let flags =
            if is_library { self.fast_math_flags(self.source.words[1]) } else { String::new() };
        self.emit_call(ty, &format!("call{flags} {callee}({}) {attributes}", list(arguments)))
    }

    pub(super) fn intrinsic(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Value {
        let callee = format!("{ty} @{}", quoted(name));
        self.declare_callee(
            name,
            format_args!("{callee}({})", list(arguments.iter().map(|it| &it.ty))),
        );
        self.emit_call(ty, &format!("call {callee}({})", list(arguments)))
    }

    /// For a function that returns a struct through a pointer, which its name leaves out.
    pub(super) fn call_for_struct(
        &mut self,
        name: &str,
        ty: Type,
        arguments: Vec<Argument>,
    ) -> Value {
        let (values, types): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        let place = self.stored_at().unwrap_or_else(|| self.temporary(&ty));
        // The form that takes a generic pointer has LLVM's suffix for a name that is taken.
        let symbol =
            mangle(name, &types) + if matches!(place.ty, Type::Pointer(0, _)) { "" } else { ".1" };
        let (callee, types) = (
            format!("spir_func void @{}({} sret({ty})", quoted(&symbol), place.ty),
            list(values.iter().map(|it| &it.ty)),
        );
        self.declare_callee(&symbol, format_args!("{callee}, {types})"));
        self.statement(format_args!("call {callee} {}, {})", place.text, list(&values)));
        self.result().emit(ty.clone(), format_args!("load {ty}, {place}"))
    }

    /// The private or generic memory that the result goes to at once.
    fn stored_at(&self) -> Option<Value> {
        let store = self.body.next.filter(|next| next.opcode() == Opcode::Store)?;
        let &[pointer, value] = store.words.first_chunk()?;
        let pointer = self.values.get(&pointer).filter(|it| match it.ty {
            Type::Pointer(space, _) => {
                space == 0 || space == 4 && self.source.opcode() != Opcode::BuildNDRange
            }
            _ => false,
        });
        pointer.filter(|_| self.source.words.get(1) == Some(&value)).cloned()
    }

    /// Unless the module has it already.
    pub(super) fn declare_callee(&mut self, symbol: &str, declaration: impl std::fmt::Display) {
        if !self.symbols.taken.contains(symbol) && self.declared.insert(symbol.into()) {
            _ = writeln!(self.out.declarations, "declare {declaration}");
        }
    }

    pub(super) fn emit_call(&mut self, ty: Type, text: &str) -> Value {
        if let Type::Void = ty {
            self.body.wanted_name = None;
            self.statement(text);
            return ty.poison();
        }
        self.emit(ty, text)
    }

    /// For a function that gives bools as integers of this width.
    pub(super) fn call_for_truths(
        &mut self,
        name: &str,
        truths: &Type,
        bits: u32,
        arguments: Vec<Argument>,
    ) -> Value {
        let numbers =
            self.call_with(name, truths.with_lane(Type::Int(bits)), arguments, ATTRIBUTES);
        self.result().emit(truths.clone(), format_args!("icmp ne {numbers}, zeroinitializer"))
    }

    /// A function that takes a bool takes an `int`.
    pub(super) fn truth_as_int(&mut self, value: &Value) -> Value {
        match (&value.ty, &*value.text) {
            (Type::Int(1), "true" | "false") => Value::word((&*value.text == "true").into()),
            (Type::Int(1), _) => self.convert(Opcode::UConvert, value.clone(), &Type::Int(32)),
            _ => value.clone(),
        }
    }
}
