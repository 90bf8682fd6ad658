//! What each id of the binary has become in LLVM IR.
//!
//! Most ids become a type, a value or a function. Two kinds have no value in LLVM IR, and are
//! remembered until an instruction uses them: pointers into built-in variables, and constant
//! samplers. Each such use becomes a call.

use std::rc::Rc;

use khronos::BuiltIn;
use rustc_hash::FxHashMap;

use super::fault::{Result, invalid};
use super::types::Type;
use super::value::Value;
use crate::spirv::words::{Id, Instruction, Opcode};

/// The translation of every id that has been defined so far.
#[derive(Default)]
pub struct Definitions {
    pub types: FxHashMap<Id, Type>,
    pub values: FxHashMap<Id, Value>,
    pub functions: FxHashMap<Id, Rc<Signature>>,
    pub inputs: FxHashMap<Id, Input>,
    /// The type of each constant sampler, and the number that encodes it in OpenCL C.
    pub samplers: FxHashMap<Id, (Type, u32)>,
}

/// What a call needs to know of a function of the module.
pub struct Signature {
    /// Its name, with the `@`.
    pub symbol: String,
    /// Its calling convention.
    pub convention: &'static str,
    /// The result's attributes, followed by its type.
    pub result: String,
    pub parameters: Vec<Parameter>,
}

/// A parameter of a function of the module.
pub struct Parameter {
    pub id: Id,
    pub ty: Type,
    pub attributes: String,
}

/// A pointer into a built-in variable.
#[derive(Clone)]
pub struct Input {
    pub name: BuiltIn,
    /// The type of the whole variable.
    pub content: Type,
    /// The index of the lane that it points at, or `None` if no access chain has selected one.
    pub lane: Option<Value>,
}

/// The operands of `OpVariable` or `OpUntypedVariableKHR`.
pub struct VariableOperands {
    /// A pointer to the variable's content, even if the instruction's own type is untyped.
    pub ty: Type,
    pub id: Id,
    pub initializer: Option<Id>,
}

impl Definitions {
    pub fn ty(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| invalid(format_args!("%{id} is no type")))
    }

    pub fn value(&self, id: Id) -> Result<Value> {
        let value = self.values.get(&id).cloned();
        value.ok_or_else(|| invalid(format_args!("%{id} has no value where it is used")))
    }

    pub fn values_of(&self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// Decodes the instruction of a global or a local variable.
    pub fn variable_operands(&self, source: Instruction) -> Result<VariableOperands> {
        let ([ty, id, _], mut operands) = source.leading()?;
        let mut ty = self.ty(ty)?;
        if source.opcode() == Opcode::UntypedVariableKHR {
            ty = ty.pointing_at(&self.ty(operands.word()?)?);
        }
        Ok(VariableOperands { ty, id, initializer: operands.optional() })
    }
}
