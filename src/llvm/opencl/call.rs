//! A call to a built-in function, as the code that lowers it sees it.
//!
//! Each family of built-in functions has a `find`, which maps a name to a signature and a [`Lower`].
//! That function gets a [`Call`], whose arguments are SPIR-V values already, and emits the
//! instructions. The methods here do what many of them need.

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

/// Emits the instructions for a call.
pub type Lower = fn(&mut Call) -> Lowered;

/// What a family returns for a name: the forms that the function has, and how to lower a call to
/// it. It is `None` if the name is not in the family.
pub type Found = Option<(Signature, Lower)>;

/// A declaration that has been recognised as a built-in function.
pub struct BuiltInFunction {
    /// Its name in the source, without mangling.
    pub name: String,
    /// The parameters that its mangled name gives. There are none if it is not mangled.
    pub parameters: Vec<Parameter>,
    /// Whether its result is unsigned. Only a template's mangled name says so.
    pub returns_unsigned: Option<bool>,
    pub lower: Lower,
}

/// A call to a built-in function, with the builder to emit its instructions with.
pub struct Call<'a> {
    pub out: &'a mut TypedBuilder,
    pub helpers: &'a mut Helpers,
    /// The built-in variables that the module has declared.
    pub inputs: &'a mut FxHashMap<BuiltIn, Typed>,
    pub function: &'a BuiltInFunction,
    pub arguments: Vec<Typed>,
    /// The constant arguments after those, which are not yet declared. Only an atomic has any.
    pub deferred: Vec<DeferredConstant>,
    /// The type that the call returns.
    pub result: Id,
    /// The storage class that the first argument points into, before any cast to a generic pointer.
    pub first_class: Option<StorageClass>,
}

impl<'a> Call<'a> {
    /// Emits the call.
    pub fn lower(mut self) -> Lowered {
        (self.function.lower)(&mut self)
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

    /// Returns an argument that is not deferred, or fails if the call has too few.
    pub fn argument(&self, number: usize) -> Result<Typed> {
        self.arguments.get(number).copied().ok_or_else(|| self.unsupported())
    }

    fn deferred(&self, number: usize) -> Option<DeferredConstant> {
        self.deferred.get(number.checked_sub(self.arguments.len())?).copied()
    }

    /// Returns the bits of an argument that is a constant, whether or not it is deferred.
    pub fn known(&self, number: usize) -> Option<u64> {
        match self.arguments.get(number) {
            Some(&value) => self.out.known(value),
            None => Some(self.deferred(number)?.bits),
        }
    }

    /// Returns the type of an argument that may be deferred.
    pub fn argument_type(&self, number: usize) -> Result<Id> {
        self.deferred(number).map_or_else(|| Ok(self.argument(number)?.ty), |it| Ok(it.ty))
    }

    /// Returns an argument, and declares it first if it is deferred.
    pub fn declare_argument(&mut self, number: usize) -> Result<Typed> {
        match self.deferred(number) {
            Some(DeferredConstant { ty, bits }) => self.out.number(ty, bits),
            None => self.argument(number),
        }
    }

    /// Returns the value of an argument that must be a constant.
    pub fn literal(&self, number: usize) -> Result<u32> {
        let known = self.out.known(self.argument(number)?).map(|bits| bits as u32);
        known.ok_or_else(|| unsupported!("argument {number} of {} must be a constant", self.name()))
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

    /// Emits one instruction whose operands are `first` and then the call's arguments.
    pub fn direct(&mut self, opcode: Opcode, first: &[u32]) -> Lowered {
        self.type_pointers_for_opcode(opcode)?;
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

    /// Casts the arguments to typed pointers, if this instruction cannot take untyped ones.
    pub fn type_pointers_for_opcode(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        let needs_them = (ReadPipe..=ReservedWritePipe).contains(&opcode)
            || matches!(
                opcode,
                AtomicFlagTestAndSet
                    | AtomicFlagClear
                    | GroupAsyncCopy
                    | CooperativeMatrixLoadKHR
                    | CooperativeMatrixStoreKHR
            );
        if needs_them { self.type_pointers() } else { Ok(()) }
    }

    fn type_pointers(&mut self) -> Result {
        for argument in &mut self.arguments {
            if let Ok((class, pointee)) = self.out.pointer(argument.ty) {
                let ty = self.out.typed_pointer(class, pointee)?;
                *argument = self.out.cast(*argument, ty)?;
            }
        }
        Ok(())
    }

    /// Does as [`Self::type_pointers_for_opcode`], for the instruction of OpenCL.std that has this name.
    pub fn type_pointers_for_library(&mut self, name: &str) -> Result {
        if matches!(name, "prefetch" | "vloadn" | "vstoren") {
            self.type_pointers()
        } else {
            Ok(())
        }
    }

    /// Emits an instruction whose result is a struct, and stores that through the first argument,
    /// which is the function's `sret` pointer.
    pub fn through_pointer(&mut self, opcode: Opcode, operands: &[u32]) -> Lowered {
        let place = self.argument(0)?;
        let emitted = self.out.op(opcode, self.out.pointer(place.ty)?.1, operands)?;
        self.out.statement(Opcode::Store, &[place.id, emitted.id]).map(|()| None)
    }
}

/// Whether an instruction's result is a bool, or a vector of them.
fn returns_bools(opcode: Opcode) -> bool {
    use Opcode::*;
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
