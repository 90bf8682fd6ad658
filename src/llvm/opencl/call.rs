//! A call to a built-in function, as the code that lowers it sees it.
//!
//! Each family of built-in functions has a `find`, which maps a name to a signature and a
//! [`Handler`]. The handler gets a [`Call`], whose arguments are SPIR-V values already, and emits
//! the instructions. The methods here do what many handlers need.
//!
//! The constants at the end of a call to an atomic are not values yet. They are *deferred*, which
//! means that no `OpConstant` has been emitted for them. An order or a scope is replaced by
//! SPIR-V's number for it, so emitting OpenCL C's number too would leave an unused constant in the
//! module. Deferred arguments keep their positions, and the accessors treat them differently:
//!
//! - [`Call::argument`] returns a SPIR-V value, and fails for a deferred argument.
//! - [`Call::declare_argument`] returns a SPIR-V value, and emits the `OpConstant` if it must.
//! - [`Call::constant_bits`] and [`Call::argument_type`] take either kind, and emit nothing.

use khronos::{BuiltIn, StorageClass};
use rustc_hash::FxHashMap;

use super::mangling::Parameter;
use super::signature::Signature;
use crate::llvm::Result;
use crate::llvm::select::{DeferredConstant, Helpers};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// The outcome of lowering a call: its value, if it has one.
pub type Lowered = Result<Option<Typed>>;

/// A function that emits the instructions for a call to a built-in function.
pub type Handler = fn(&mut Call) -> Lowered;

/// What a family's `find` returns: the parameters that a function of that name may have, and the
/// handler for calls to it. It is `None` if the name is not in the family.
pub type NameMatch = Option<(Signature, Handler)>;

/// A declaration that has been recognised as a built-in function.
pub struct BuiltInFunction {
    /// Its name in the source, without mangling.
    pub name: String,
    /// The parameters that its mangled name gives. There are none if it is not mangled.
    pub parameters: Vec<Parameter>,
    /// Whether its result is unsigned, or `None` if the name does not say. Only the mangled name of
    /// a `__spirv_` template includes the result type.
    pub returns_unsigned: Option<bool>,
    pub handler: Handler,
}

/// A call to a built-in function, with the builder to emit its instructions with.
pub struct Call<'a> {
    pub out: &'a mut TypedBuilder,
    /// The module's helper functions. A handler may call one, which defines it at its first use.
    pub helpers: &'a mut Helpers,
    /// A cache of the module's built-in variables, so that each is declared only once.
    pub variables: &'a mut FxHashMap<BuiltIn, Typed>,
    pub function: &'a BuiltInFunction,
    /// The arguments that are not deferred.
    pub arguments: Vec<Typed>,
    /// The deferred constants, which follow `arguments` in the call. Only an atomic has any.
    pub deferred: Vec<DeferredConstant>,
    /// The type that the call returns.
    pub result: Id,
    /// The storage class that the first argument points into, looking through casts such as one to
    /// a generic pointer. It is `None` if there is no such argument, if that is not a pointer, or
    /// if OpenCL lacks its address space.
    pub pointer_storage: Option<StorageClass>,
}

impl<'a> Call<'a> {
    /// Emits the call, by running its function's handler.
    pub fn lower(mut self) -> Lowered {
        (self.function.handler)(&mut self)
    }

    /// Returns the function's name, without mangling.
    pub fn name(&self) -> &'a str {
        &self.function.name
    }

    /// Returns the error for a call whose arguments fit no form that can be lowered.
    pub fn unsupported(&self) -> crate::Error {
        unsupported!(
            "spirvane has no SPIR-V for the built-in function {} with these arguments",
            self.name()
        )
    }

    /// Returns the argument at this position. It fails if there is none, or if it is deferred.
    pub fn argument(&self, number: usize) -> Result<Typed> {
        self.arguments.get(number).copied().ok_or_else(|| self.unsupported())
    }

    /// Returns the argument at this position if it is deferred.
    fn deferred(&self, number: usize) -> Option<DeferredConstant> {
        self.deferred.get(number.checked_sub(self.arguments.len())?).copied()
    }

    /// Returns the bits of a scalar constant argument, whether or not it is deferred. It returns
    /// `None` if the argument is anything else, or is missing.
    pub fn constant_bits(&self, number: usize) -> Option<u64> {
        match self.arguments.get(number) {
            Some(&value) => self.out.known(value),
            None => Some(self.deferred(number)?.bits),
        }
    }

    /// Returns the type of an argument that may be deferred.
    pub fn argument_type(&self, number: usize) -> Result<Id> {
        self.deferred(number).map_or_else(|| Ok(self.argument(number)?.ty), |it| Ok(it.ty))
    }

    /// Returns an argument as a SPIR-V value. For a deferred one, it emits the `OpConstant`.
    pub fn declare_argument(&mut self, number: usize) -> Result<Typed> {
        match self.deferred(number) {
            Some(DeferredConstant { ty, bits }) => self.out.number(ty, bits),
            None => self.argument(number),
        }
    }

    /// Returns an argument that must be a scalar constant of at most 32 bits. It also fails for a
    /// deferred one, but no handler of an atomic calls it.
    pub fn require_constant(&self, number: usize) -> Result<u32> {
        let known = self.out.known(self.argument(number)?).and_then(|bits| bits.try_into().ok());
        known.ok_or_else(|| {
            unsupported!(
                "argument {number} of {} must be a constant that fits in 32 bits",
                self.name()
            )
        })
    }

    /// Whether the mangled name says that a parameter is unsigned, or points at unsigned numbers.
    pub fn is_unsigned(&self, number: usize) -> bool {
        self.function.parameters.get(number).is_some_and(Parameter::is_unsigned)
    }

    /// Chooses among the forms for floats, signed integers and unsigned integers, by the type of an
    /// argument or of what it points at.
    pub fn by_type<T: Copy>(&self, number: usize, [float, signed, unsigned]: [T; 3]) -> Result<T> {
        let ty = self.argument(number)?.ty;
        let ty = self.out.pointer(ty).map_or(ty, |(_, pointee)| pointee);
        Ok(if self.out.is_float(ty) {
            float
        } else if self.is_unsigned(number) {
            unsigned
        } else {
            signed
        })
    }

    /// Emits one instruction whose result, if it has one, is the call's. Bools become OpenCL C's
    /// integers.
    pub fn instruction(&mut self, opcode: Opcode, operands: &[u32]) -> Lowered {
        if self.out.kind(self.result) == Kind::Void {
            return self.out.statement(opcode, operands).map(|()| None);
        }
        if !returns_bools(opcode) {
            return self.out.op(opcode, self.result, operands).map(Some);
        }
        let ty = self.out.with_lanes_of(self.result, Kind::Bool)?;
        let bools = self.out.op(opcode, ty, operands)?;
        self.return_bools(bools)
    }

    /// Emits one instruction whose operands are `first` and then the call's arguments. It leaves
    /// out deferred arguments, so it does not suit a function that has any.
    pub fn emit_with_arguments(&mut self, opcode: Opcode, first: &[u32]) -> Lowered {
        self.cast_pointers_for_opcode(opcode)?;
        self.instruction(opcode, &[first, &ids(&self.arguments)].concat())
    }

    /// Converts bools to the call's result. In OpenCL C, true is 1 in a scalar and -1 in a vector.
    pub fn return_bools(&mut self, bools: Typed) -> Lowered {
        let truth = if self.out.lanes(self.result).1 > 1 { u64::MAX } else { 1 };
        match bools.ty == self.result {
            true => Ok(Some(bools)),
            false => self.out.bool_to_number(bools, self.result, truth).map(Some),
        }
    }

    /// Replaces an integer argument with a bool, which is true unless the integer is zero.
    pub fn convert_to_bool(&mut self, number: usize) -> Result {
        let value = self.argument(number)?;
        let bool = self.out.with_lanes_of(value.ty, Kind::Bool)?;
        self.arguments[number] = match self.out.known(value) {
            _ if value.ty == bool => value,
            Some(bits) => self.out.number(bool, (bits != 0).into())?,
            None => self.out.test_number(Opcode::INotEqual, value, 0)?,
        };
        Ok(())
    }

    /// Casts the pointer arguments to typed pointers, if this instruction needs them.
    ///
    /// With `SPV_KHR_untyped_pointers`, a pointer's type has no pointee. The instructions listed
    /// here depend on one: it gives the unit of a count or a stride, or must be a certain type.
    /// Without that extension, this emits nothing.
    pub fn cast_pointers_for_opcode(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        // The range is `OpReadPipe`, `OpWritePipe` and their two `Reserved` forms.
        let needs_them = (ReadPipe..=ReservedWritePipe).contains(&opcode)
            || matches!(
                opcode,
                AtomicFlagTestAndSet
                    | AtomicFlagClear
                    | GroupAsyncCopy
                    | CooperativeMatrixLoadKHR
                    | CooperativeMatrixStoreKHR
            );
        if needs_them { self.cast_to_typed_pointers() } else { Ok(()) }
    }

    fn cast_to_typed_pointers(&mut self) -> Result {
        for argument in &mut self.arguments {
            if let Ok((class, pointee)) = self.out.pointer(argument.ty) {
                let ty = self.out.typed_pointer(class, pointee)?;
                *argument = self.out.cast(*argument, ty)?;
            }
        }
        Ok(())
    }

    /// Does as [`Self::cast_pointers_for_opcode`], for the instruction of OpenCL.std that has this
    /// name.
    ///
    /// `prefetch` counts in units of its pointee, and the pointee of `vloadn` or `vstoren` must be
    /// the type of the vector's lanes. `vload_halfn` and its like always access `half`s, and
    /// `spirv-val` accepts an untyped pointer for them.
    pub fn cast_pointers_for_library(&mut self, name: &str) -> Result {
        if matches!(name, "prefetch" | "vloadn" | "vstoren") {
            self.cast_to_typed_pointers()
        } else {
            Ok(())
        }
    }

    /// Emits an instruction whose result is a struct, and stores that through the first argument,
    /// which is the function's `sret` pointer.
    pub fn emit_to_sret(&mut self, opcode: Opcode, operands: &[u32]) -> Lowered {
        let place = self.argument(0)?;
        let emitted = self.out.op(opcode, self.out.pointer(place.ty)?.1, operands)?;
        self.out.statement(Opcode::Store, &[place.id, emitted.id]).map(|()| None)
    }
}

/// Whether an instruction's result is a bool, or a vector of them.
fn returns_bools(opcode: Opcode) -> bool {
    use Opcode::*;
    // The two ranges are SPIR-V's relational and logical instructions. `OpSelect` lies between
    // them, and is left out because its result may have any type.
    (Any as u32..=LogicalNot as u32).contains(&(opcode as u32))
        || (IEqual as u32..=FUnordGreaterThanEqual as u32).contains(&(opcode as u32))
        || matches!(
            opcode,
            GroupAll
                | GroupAny
                | IsValidEvent
                | IsValidReserveId
                | AtomicFlagTestAndSet
                | GroupNonUniformElect
                | GroupNonUniformAll
                | GroupNonUniformAny
                | GroupNonUniformAllEqual
                | GroupNonUniformInverseBallot
                | GroupNonUniformBallotBitExtract
                | GroupNonUniformLogicalAnd
                | GroupNonUniformLogicalOr
                | GroupNonUniformLogicalXor
                | GroupLogicalAndKHR
                | GroupLogicalOrKHR
                | GroupLogicalXorKHR
        )
}
