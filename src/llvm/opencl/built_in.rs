//! Tells built-in functions by their names, and holds what lowering a call to one needs.

use khronos::{BuiltIn, StorageClass};
use rustc_hash::FxHashMap;

use super::mangling::{self, Parameter, demangle};
use super::signature::{Signature, admits};
use super::{
    extensions, groups, images, library, queues, spirv_calls, synchronization, work_items,
};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Module};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// A call's value, if it has one.
pub type Lowered = Result<Option<Typed>>;

/// Lowers a call.
pub type Lower = fn(&mut Call) -> Lowered;

/// What a family knows of a name that is its own.
pub type Found = Option<(Signature, Lower)>;

/// A name may be in several, with other parameters.
const FAMILIES: [fn(&str) -> Found; 8] = [
    work_items::find,
    spirv_calls::find,
    synchronization::find,
    images::find,
    groups::find,
    queues::find,
    library::find,
    extensions::find,
];

pub struct BuiltInFunction {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Only a template's name says that.
    pub gives_unsigned: Option<bool>,
    lower: Lower,
}

impl BuiltInFunction {
    /// None if it is the program's own, as one with a body always is.
    pub fn of(module: &Module, function: Function) -> Option<Self> {
        let symbol = Some(function.name()).filter(|_| !function.has_body())?;
        // The few that clang does not mangle.
        let plain = (symbol == "printf" || symbol.starts_with("__")).then(|| (symbol, Vec::new()));
        let (name, parameters) = demangle(symbol).or(plain)?;
        let mut found = FAMILIES.iter().filter_map(|find| find(name));
        let (_, lower) =
            found.find(|(signature, _)| admits(signature, module, function, name, &parameters))?;
        let gives_unsigned = mangling::gives_unsigned(symbol);
        Some(Self { name: name.into(), parameters, gives_unsigned, lower })
    }
}

pub struct Call<'a> {
    pub out: &'a mut TypedBuilder,
    pub inputs: &'a mut FxHashMap<BuiltIn, Typed>,
    pub function: &'a BuiltInFunction,
    pub arguments: Vec<Typed>,
    /// The type and bits of each argument after those, which is a constant that is not yet declared.
    pub deferred: Vec<(Id, u64)>,
    pub result: Id,
    /// Where the first argument points, if it is a pointer, from before any cast to a generic one.
    pub first_class: Option<StorageClass>,
}

impl<'a> Call<'a> {
    pub fn lower(mut self) -> Lowered {
        (self.function.lower)(&mut self)
    }

    pub fn name(&self) -> &'a str {
        &self.function.name
    }

    pub fn unsupported(&self) -> crate::Error {
        untyped!(
            "spirvane has no SPIR-V for the built-in function {} with these arguments",
            self.name()
        )
    }

    pub fn argument(&self, number: usize) -> Result<Typed> {
        self.arguments.get(number).copied().ok_or_else(|| self.unsupported())
    }

    fn deferred(&self, number: usize) -> Option<(Id, u64)> {
        self.deferred.get(number.checked_sub(self.arguments.len())?).copied()
    }

    /// Returns the bits of an argument that is a constant, whether or not it is deferred.
    pub fn known(&self, number: usize) -> Option<u64> {
        match self.arguments.get(number) {
            Some(&value) => self.out.known(value),
            None => Some(self.deferred(number)?.1),
        }
    }

    /// Returns the type of an argument that may be deferred.
    pub fn argument_type(&self, number: usize) -> Result<Id> {
        self.deferred(number).map_or_else(|| Ok(self.argument(number)?.ty), |(ty, _)| Ok(ty))
    }

    /// Returns an argument, and declares it first if it is deferred.
    pub fn declare_argument(&mut self, number: usize) -> Result<Typed> {
        match self.deferred(number) {
            Some((ty, bits)) => self.out.number(ty, bits),
            None => self.argument(number),
        }
    }

    /// An argument that must be a constant.
    pub fn literal(&self, number: usize) -> Result<u32> {
        let known = self.out.known(self.argument(number)?).map(|bits| bits as u32);
        known.ok_or_else(|| untyped!("argument {number} of {} must be a constant", self.name()))
    }

    pub fn is_unsigned(&self, number: usize) -> bool {
        self.function.parameters.get(number).is_some_and(Parameter::is_unsigned)
    }

    /// Of the opcodes for floats, signed and unsigned integers, that for this argument.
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

    /// One instruction that gives the call's result, if that is not void.
    pub fn instruction(&mut self, opcode: Opcode, operands: &[u32]) -> Lowered {
        if self.out.kind(self.result) == Kind::Void {
            return self.out.statement(opcode, operands).map(|()| None);
        }
        if !gives_bools(opcode) {
            return self.out.op(opcode, self.result, operands).map(Some);
        }
        let ty = self.out.with_lanes_of(self.result, Kind::Bool)?;
        let truths = self.out.op(opcode, ty, operands)?;
        self.give_truths(truths)
    }

    /// One instruction, whose operands are `first` and then the arguments.
    pub fn direct(&mut self, opcode: Opcode, first: &[u32]) -> Lowered {
        self.keep_pointees_of(opcode)?;
        self.instruction(opcode, &[first, &ids(&self.arguments)].concat())
    }

    /// In OpenCL C true is 1, but all ones in a vector.
    pub fn give_truths(&mut self, truths: Typed) -> Lowered {
        let truth = if self.out.lanes(self.result).1 > 1 { u64::MAX } else { 1 };
        match truths.ty == self.result {
            true => Ok(Some(truths)),
            false => self.out.bool_to_number(truths, self.result, truth).map(Some),
        }
    }

    /// Makes an argument a bool, which is true unless it is zero.
    pub fn take_as_truth(&mut self, number: usize) -> Result {
        let value = self.argument(number)?;
        let bool = self.out.with_lanes_of(value.ty, Kind::Bool)?;
        self.arguments[number] = match self.out.known(value) {
            _ if value.ty == bool => value,
            Some(bits) => self.out.number(bool, (bits != 0).into())?,
            None => self.out.test_number(Opcode::INotEqual, value, 0)?,
        };
        Ok(())
    }

    /// Gives typed pointers to an instruction that cannot take untyped ones.
    pub fn keep_pointees_of(&mut self, opcode: Opcode) -> Result {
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
        if needs_them { self.keep_pointees() } else { Ok(()) }
    }

    fn keep_pointees(&mut self) -> Result {
        for argument in &mut self.arguments {
            if let Ok((class, pointee)) = self.out.pointer(argument.ty) {
                let ty = self.out.typed_pointer(class, pointee)?;
                *argument = self.out.cast(*argument, ty)?;
            }
        }
        Ok(())
    }

    /// The same, for the instruction of OpenCL.std that has this name.
    pub fn keep_pointees_for(&mut self, name: &str) -> Result {
        if matches!(name, "prefetch" | "vloadn" | "vstoren") {
            self.keep_pointees()
        } else {
            Ok(())
        }
    }

    /// For an op that gives a struct, which the function returns through its first argument.
    pub fn through_pointer(&mut self, opcode: Opcode, operands: &[u32]) -> Lowered {
        let place = self.argument(0)?;
        let made = self.out.op(opcode, self.out.pointer(place.ty)?.1, operands)?;
        self.out.statement(Opcode::Store, &[place.id, made.id]).map(|()| None)
    }
}

fn gives_bools(opcode: Opcode) -> bool {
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

/// What a table has for a name.
pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The first name that a table has for something.
pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], wanted: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == wanted).map(|entry| entry.0)
}
