//! The small types that the builder and its callers pass to each other: a typed value, the
//! description of a type, and the conventions that a module follows.

use std::rc::Rc;

use khronos::{FPEncoding, StorageClass};
use smallvec::SmallVec;

use crate::Error;
use crate::spirv::words::{Id, Opcode};

/// The result of building something, which fails if SPIR-V or the target cannot express it.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The id of a value, with the id of its type.
#[derive(Clone, Copy, PartialEq)]
pub struct Typed {
    pub id: Id,
    pub ty: Id,
}

/// The description of a type, in which parts are ids. Integers have no sign, and widths are in
/// bits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    /// A float in an encoding other than IEEE 754's, such as bfloat16.
    OtherFloat(u32, FPEncoding),
    /// An element type and a number of lanes.
    Vector(Id, u32),
    /// An element type and a length, which is 0 if it is not a plain constant.
    Array(Id, u64),
    Struct(Rc<[Id]>),
    Pointer(StorageClass, Id),
    /// Any other type: its instruction, and that instruction's operands.
    Other(Opcode, Rc<[u32]>),
}

/// The tool whose conventions the module follows, where several encodings would be valid.
#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    /// Khronos's `llvm-spirv`, for OpenCL. The module gets the earliest version that is enough.
    Translator,
    /// LLVM's `llc`, for OpenCL. The name is that of SPIR-V's capability `Kernel`, and has nothing
    /// to do with the kernel compiler.
    Kernel,
    /// LLVM's `llc`, for Vulkan. The kernel compiler follows these too.
    Shader,
}

/// Returns the ids of `values`, for use as an instruction's operands.
pub fn ids(values: &[Typed]) -> SmallVec<[Id; 8]> {
    values.iter().map(|value| value.id).collect()
}
