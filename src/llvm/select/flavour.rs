//! What the selector asks of the environment that a module is for, which is OpenCL or Vulkan.
//!
//! The two have different storage classes, opaque types and math libraries. Each implements
//! [`Flavour`], so that the selector itself knows neither.

use khronos::StorageClass;

use super::helpers::Helpers;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Global, Instruction, Type};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::Id;

/// What a pointer is known to stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pointee<'m> {
    /// It points at a value of this type. Any pointer inside that value is to bytes.
    Plain(Type<'m>),
    /// It is no real pointer, but an image, a sampler or the like, of this target type.
    Object(Type<'m>),
}

/// What a function's name or metadata says about it.
#[derive(Default)]
pub struct Hints<'m> {
    /// Whether calls to it go to [`Flavour::call_built_in`].
    pub is_built_in: bool,
    /// Whether the constants at the end of a call are passed as [`DeferredConstant`]s.
    pub defers_constants: bool,
    /// What each parameter stands for, if that is known. The list may end before the parameters do.
    pub parameters: Vec<Option<Pointee<'m>>>,
    pub result: Option<Pointee<'m>>,
}

/// A constant argument that has not been emitted as an `OpConstant`. The built-in function is
/// likely to replace it with another number, which would leave that constant unused.
#[derive(Clone, Copy)]
pub struct DeferredConstant {
    pub ty: Id,
    pub bits: u64,
}

/// What differs between the environments that SPIR-V runs in.
///
/// The methods that have a default matter only to a flavour that lets the selector do calls and
/// memory too.
pub trait Flavour<'m> {
    /// Returns the storage class of one of LLVM's address spaces.
    fn storage_class(&self, address_space: u32) -> Result<StorageClass>;

    /// Declares the type that LLVM spells `target("name", types..., numbers...)`.
    fn target_type(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        types: &[Id],
        numbers: &[u32],
    ) -> Result<Id>;

    /// Emits a function of the environment's math library, by the name that OpenCL.std has for it.
    fn math(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        ty: Id,
        operands: &[Typed],
    ) -> Result<Typed>;

    /// Emits a library function whose result has the type of its first operand.
    fn math_like(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        operands: &[Typed],
    ) -> Result<Typed> {
        let first = operands.first().ok_or_else(|| invalid!("{name} needs an argument"))?;
        self.math(out, name, first.ty, operands)
    }

    /// Returns what the environment knows about a function. It is called once for each function.
    fn hints(&mut self, _: Function<'m>) -> Hints<'m> {
        Hints::default()
    }

    /// Declares a constant object, such as a sampler, for which the IR has only a number.
    fn object_from_number(&self, _: &mut TypedBuilder, _bits: u64) -> Result<Typed> {
        Err(unsupported!("it takes a number for a resource"))
    }

    /// Emits a call to a function whose hints say that it is built in, and returns its value if
    /// it has one. The `deferred` arguments come after the others.
    fn call_built_in(
        &mut self,
        _: &mut TypedBuilder,
        _: &mut Helpers,
        _: Instruction<'m>,
        _arguments: Vec<Typed>,
        _deferred: Vec<DeferredConstant>,
        _result: Id,
    ) -> Result<Option<Typed>> {
        Err(internal!("it calls no built-in function"))
    }

    /// Whether an intrinsic that has no translation is imported, for a linker to resolve.
    fn imports_intrinsic(&self, _name: &str) -> bool {
        false
    }

    /// Whether the attributes of declarations are kept, which needs an id for each.
    fn keeps_declarations(&self) -> bool {
        false
    }

    /// Whether a global may be in private memory. A binary that is for a device cannot have one.
    fn has_private_globals(&self) -> bool {
        false
    }

    /// Whether a global stands for an input from the device, such as an invocation's number.
    fn is_input(&self, _: Global<'m>) -> bool {
        false
    }

    /// Declares the built-in variable for a global that [is an input](Self::is_input).
    fn input(&mut self, _: &mut TypedBuilder, _: Global<'m>, _ty: Id) -> Result<Typed> {
        Err(internal!("it is no built-in variable"))
    }
}
