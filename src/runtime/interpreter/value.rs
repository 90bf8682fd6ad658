//! The values that host code computes with, as they sit in the interpreter's registers.
//!
//! A value carries no type, because each instruction has the types that it needs. Cloning one is
//! cheap, so operands are passed by value.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::runtime::{Array, Error, ErrorKind};

/// The content of a register.
#[derive(Clone)]
pub enum Value {
    /// The bits of an integer or a float of at most 64 bits, with zeros above them.
    Number(u64),
    /// A vector, a complex number or a wide integer, laid out as in a buffer.
    Bytes(Rc<[u8]>),
    Memref(Rc<Array>),
}

/// The operands or the results of an instruction.
pub type Values = SmallVec<[Value; 4]>;

/// Returns the error for a program whose behaviour is undefined, or whose assertion fails.
pub fn fault(message: impl std::fmt::Display) -> Error {
    ErrorKind::Fault.because(message)
}

/// MLIR has verified the code, so each operand is of the kind that its op takes.
impl Value {
    pub fn number(&self) -> u64 {
        if let Self::Number(bits) = self { *bits } else { unreachable!("it is no number") }
    }

    pub fn index(&self) -> i64 {
        self.number() as i64
    }

    pub fn memref(&self) -> &Array {
        if let Self::Memref(array) = self { array } else { unreachable!("it is no memref") }
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Memref(Rc::new(array))
    }
}
