//! The text of one function's body, and the names of its values.
//!
//! [`Body`] plays the part of LLVM's `IRBuilder`: it appends an instruction and returns its value.
//! A value is numbered unless a name has been asked for just before:
//!
//! ```text
//! body.emit(ty, "add i32 %0, 1")                  %96 = add i32 %0, 1
//! body.named("sum").emit(ty, "add i32 %0, 1")     %"sum" = add i32 %0, 1
//! body.result().emit(ty, ...)                     named as OpName names the SPIR-V result
//! ```
//!
//! LLVM's parser wants numbers to rise through a function, but allows gaps. The caller therefore
//! reserves a range of numbers for each SPIR-V instruction, so that a branch can use the number of
//! a block that has not been reached.

use std::fmt::{Display, Write};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::operations::cast_name;
use super::text::{Names, list};
use super::types::Type;
use super::value::Value;
use crate::spirv::words::Opcode;

/// In a shuffle's mask, this stands for a lane that is poison.
pub const POISON_LANE: u32 = u32::MAX;

/// A function's instructions so far.
#[derive(Default)]
pub struct Body {
    pub code: String,
    /// The `alloca`s of temporaries, which go at the start of the entry block.
    pub temporaries: String,
    /// The forward translation calls a helper to map a `memory_scope` that is not constant to a
    /// SPIR-V Scope. This has the argument of each such call by the name of its result, so that the
    /// Scope need not be mapped back.
    pub original_scopes: FxHashMap<Rc<str>, Value>,
    names: Names,
    next_number: usize,
    last_temporary: usize,
    /// The name of the result of the SPIR-V instruction that is being translated.
    result_name: Option<String>,
    /// The name that the next value is to have.
    wanted_name: Option<String>,
}

impl Body {
    /// Starts a function. Its parameters and its entry block take the first numbers, and its
    /// temporaries those that follow.
    pub fn new(parameter_count: usize) -> Self {
        Self { last_temporary: parameter_count, ..Self::default() }
    }

    /// Starts on a SPIR-V instruction, whose unnamed values are numbered from `first_number`.
    pub fn begin(&mut self, first_number: usize, result_name: Option<&str>) {
        self.next_number = first_number;
        self.result_name = result_name.map(Into::into);
    }

    /// Returns a `%name` that is new in this function, or `%number` if there is no name.
    pub fn local_name(&mut self, name: Option<&str>, number: usize) -> String {
        match name {
            Some(name) => format!("%{}", self.names.fresh(name)),
            None => format!("%{number}"),
        }
    }

    /// Makes the next value have this name.
    pub fn named(&mut self, name: &str) -> &mut Self {
        self.wanted_name = Some(name.into());
        self
    }

    /// Makes the next value have the name of the SPIR-V instruction's result.
    pub fn result(&mut self) -> &mut Self {
        self.wanted_name = self.result_name.clone();
        self
    }

    /// Makes the next value have no name.
    pub fn unnamed(&mut self) -> &mut Self {
        self.wanted_name = None;
        self
    }

    /// Appends an instruction that has no result.
    pub fn statement(&mut self, text: impl Display) {
        _ = writeln!(self.code, "{text}");
    }

    /// Appends an instruction, and returns its result.
    pub fn emit(&mut self, ty: Type, text: impl Display) -> Value {
        let wanted = self.wanted_name.take();
        let name = self.local_name(wanted.as_deref(), self.next_number);
        self.next_number += 1;
        self.statement(format_args!("{name} = {text}"));
        Value::new(ty, name)
    }

    /// Appends a call. If it returns `void`, the result is a placeholder that nothing may use.
    pub fn emit_call(&mut self, ty: Type, text: &str) -> Value {
        if let Type::Void = ty {
            self.unnamed().statement(text);
            return ty.poison();
        }
        self.emit(ty, text)
    }

    /// Returns a pointer to a new private variable.
    pub fn temporary(&mut self, ty: &Type) -> Value {
        self.last_temporary += 1;
        let wanted = self.wanted_name.take();
        let name = self.local_name(wanted.as_deref(), self.last_temporary);
        _ = writeln!(self.temporaries, "{name} = alloca {ty}");
        Value::new(Type::Pointer(0, ty.clone().into()), name)
    }

    /// Stores a value in a new temporary, and returns a pointer to that.
    pub fn spill(&mut self, value: &Value) -> Value {
        let place = self.temporary(&value.ty);
        self.statement(format_args!("store {value}, {place}"));
        place
    }

    /// Converts a value as `opcode` would. The value is returned as it is if it has the type
    /// already, or if `opcode` is not a cast.
    pub fn convert(&mut self, opcode: Opcode, value: Value, ty: &Type) -> Value {
        match cast_name(opcode, &value.ty, ty).filter(|_| !value.ty.is_spelled_as(ty)) {
            Some(name) => self.emit(ty.clone(), format_args!("{name} {value} to {ty}")),
            None => value,
        }
    }

    /// Extracts one lane of a vector.
    pub fn lane(&mut self, vector: &Value, index: u32) -> Value {
        self.emit(vector.ty.lanes().0.clone(), format_args!("extractelement {vector}, i32 {index}"))
    }

    /// Returns `vector` with one lane replaced.
    pub fn with_lane(&mut self, vector: &Value, lane: &Value, index: u32) -> Value {
        self.emit(vector.ty.clone(), format_args!("insertelement {vector}, {lane}, i32 {index}"))
    }

    /// Returns a vector that has `value` in each of its lanes.
    pub fn splat(&mut self, value: Value, lanes: u32) -> Value {
        let first = self.with_lane(&value.ty.clone().repeated(lanes).poison(), &value, 0);
        self.shuffle(&first, &first.ty.poison(), &vec![0; lanes as usize])
    }

    /// Picks lanes from two vectors of the same type.
    pub fn shuffle(&mut self, first: &Value, second: &Value, lanes: &[u32]) -> Value {
        let index =
            |&lane| if lane == POISON_LANE { Type::Int(32).poison() } else { Value::i32(lane) };
        let (count, mask) = (lanes.len(), list(lanes.iter().map(index)));
        let ty = first.ty.lanes().0.clone().repeated(count as u32);
        self.emit(ty, format_args!("shufflevector {first}, {second}, <{count} x i32> <{mask}>"))
    }

    /// Returns the first `count` lanes of a vector, with poison for those that it lacks.
    pub fn resize(&mut self, vector: Value, count: u32) -> Value {
        let own = vector.ty.lanes().1;
        let lanes =
            Vec::from_iter((0..count).map(|lane| if lane < own { lane } else { POISON_LANE }));
        if own == count { vector } else { self.shuffle(&vector, &vector.ty.poison(), &lanes) }
    }
}
