//! Operator overloading for emitting SPIR-V, so that the math functions read like their formulas.
//!
//! An operator on a [`Value`] writes its instruction at once, and a number beside a value takes
//! that value's type. So this writes an `OpFMul`, an `OpFSub` and a `Sqrt`, for any float or
//! vector:
//!
//! ```text
//! formula::write(out, [x], |[x]| (1.0 - x * x).sqrt())
//! ```
//!
//! No operator returns an error. Instead the first error is kept, nothing more is written, and
//! [`write()`] returns it. Float arithmetic is marked `NoContraction`, as the algorithms count on
//! each rounding.

use std::cell::{OnceCell, RefCell};
use std::ops;

use khronos::{Decoration, GlslStd450Op};
use smallvec::SmallVec;

use super::format::Format;
use super::glsl;
use crate::Error;
use crate::spirv::module::{Kind, Result, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// The builder and the first error, which all the values of a formula share.
struct Formula<'f> {
    out: RefCell<&'f mut TypedBuilder>,
    error: &'f OnceCell<Error>,
}

/// A SPIR-V value whose operators emit instructions. It is a float, an integer or a bool, or a
/// vector of them.
#[derive(Clone, Copy)]
pub struct Value<'f> {
    formula: &'f Formula<'f>,
    pub typed: Typed,
}

/// Emits the formula `body` on `operands`, and returns its result or its first error.
pub fn write<const N: usize>(
    out: &mut TypedBuilder,
    operands: [Typed; N],
    body: impl for<'f> FnOnce([Value<'f>; N]) -> Value<'f>,
) -> Result<Typed> {
    let error = OnceCell::new();
    let formula = Formula { out: RefCell::new(out), error: &error };
    let result = body(operands.map(|typed| Value { formula: &formula, typed })).typed;
    error.into_inner().map_or(Ok(result), Err)
}

/// A value, or a number that takes the type of the value beside it.
pub trait Operand<'f>: Copy {
    /// Returns this operand as a value. A number becomes a constant of the type of `other`.
    fn like(self, other: Value<'f>) -> Value<'f>;
}

impl<'f> Operand<'f> for Value<'f> {
    fn like(self, _: Value<'f>) -> Value<'f> {
        self
    }
}

impl<'f> Operand<'f> for f64 {
    fn like(self, other: Value<'f>) -> Value<'f> {
        let ty = other.typed.ty;
        match self.is_nan() {
            true => other.emit(|out| out.number(ty, Format::of(out.bits(ty)).quiet_nan())),
            false => other.emit(|out| out.float(ty, self)),
        }
    }
}

impl<'f> Operand<'f> for i64 {
    fn like(self, other: Value<'f>) -> Value<'f> {
        other.emit(|out| out.number(other.typed.ty, self as u64))
    }
}

impl<'f> Value<'f> {
    /// Runs `step` on the builder, and returns `None` if it or an earlier step has failed.
    pub fn try_emit<T>(self, step: impl FnOnce(&mut TypedBuilder) -> Result<T>) -> Option<T> {
        let Formula { out, error } = self.formula;
        if error.get().is_some() {
            return None;
        }
        step(&mut out.borrow_mut()).map_err(|cause| error.get_or_init(|| cause)).ok()
    }

    /// Runs `step` on the builder, and returns the value that it makes. After a failure it returns
    /// `self` as a placeholder.
    pub fn emit(self, step: impl FnOnce(&mut TypedBuilder) -> Result<Typed>) -> Self {
        Self { typed: self.try_emit(step).unwrap_or(self.typed), ..self }
    }

    /// Runs a function that cannot fail on the builder, even after an error.
    pub fn with_builder<T>(self, question: impl FnOnce(&mut TypedBuilder) -> T) -> T {
        question(&mut self.formula.out.borrow_mut())
    }

    /// Returns the number of bits in each lane.
    pub fn width(self) -> u32 {
        self.with_builder(|out| out.bits(self.typed.ty))
    }

    pub fn lanes(self) -> u32 {
        self.with_builder(|out| out.lanes(self.typed.ty).1)
    }

    fn kind(self) -> Kind {
        self.with_builder(|out| out.lane_kind(self.typed.ty))
    }

    /// Returns a constant of this value's type.
    pub fn constant(self, number: impl Operand<'f>) -> Self {
        number.like(self)
    }

    /// Returns the type that has as many lanes as this value, each of the kind `lane`.
    pub fn type_with(self, lane: Kind) -> Id {
        self.try_emit(|out| out.with_lanes_of(self.typed.ty, lane)).unwrap_or(self.typed.ty)
    }

    /// Returns a 32-bit integer constant with as many lanes as this value.
    pub fn word(self, number: i64) -> Self {
        let ty = self.type_with(Kind::Int(32));
        self.emit(|out| out.number(ty, number as u64))
    }

    /// Applies an instruction with one operand, whose result has the type `ty`.
    pub fn convert(self, opcode: Opcode, ty: Id) -> Self {
        self.emit(|out| out.op(opcode, ty, &[self.typed.id]))
    }

    /// Converts a float that has no fraction to a 32-bit integer.
    pub fn to_integer(self) -> Self {
        self.convert(Opcode::ConvertFToS, self.type_with(Kind::Int(32)))
    }

    /// Converts a signed integer to the float type of `like`.
    pub fn to_float(self, like: Self) -> Self {
        self.convert(Opcode::ConvertSToF, like.typed.ty)
    }

    pub fn unsigned_to_float(self, like: Self) -> Self {
        self.convert(Opcode::ConvertUToF, like.typed.ty)
    }

    /// Extracts a lane or a member.
    pub fn part(self, index: u32) -> Self {
        self.emit(|out| out.extract(self.typed, &[index]))
    }

    /// Builds a vector from scalars.
    pub fn vector(lanes: &[Self]) -> Self {
        let parts: SmallVec<[_; 4]> = lanes.iter().map(|it| it.typed).collect();
        lanes[0].emit(|out| {
            let ty = out.ty(Kind::Vector(parts[0].ty, parts.len() as u32))?;
            out.op(Opcode::CompositeConstruct, ty, &ids(&parts))
        })
    }

    /// Keeps the driver from fusing, regrouping or simplifying the instruction that made this.
    fn precise(self) -> Self {
        if matches!(self.kind(), Kind::Float(_)) {
            self.try_emit(|out| out.decorate(self.typed.id, Decoration::NoContraction, &[]));
        }
        self
    }

    pub fn binary(self, opcode: Opcode, right: impl Operand<'f>) -> Self {
        let right = right.like(self);
        self.emit(|out| out.binary(opcode, self.typed, right.typed)).precise()
    }

    /// Applies a comparison, whose result is a bool for each lane.
    pub fn test(self, opcode: Opcode, right: impl Operand<'f>) -> Self {
        let right = right.like(self);
        self.emit(|out| out.test(opcode, &[self.typed, right.typed]))
    }

    /// Applies an instruction of GLSL.std.450 to this value and `others`.
    pub fn glsl(self, op: GlslStd450Op, others: &[Self]) -> Self {
        let all: SmallVec<[_; 3]> = [self].iter().chain(others).map(|it| it.typed).collect();
        self.emit(|out| glsl::apply(out, op, &all))
    }

    /// Returns `for_integers` if this is an integer, and `other` if it is a float or a bool.
    fn by_kind<T>(self, for_integers: T, other: T) -> T {
        if matches!(self.kind(), Kind::Int(_)) { for_integers } else { other }
    }

    /// Returns `self × factor + term`, which the device may round once or twice.
    pub fn mul_add(self, factor: impl Operand<'f>, term: impl Operand<'f>) -> Self {
        self.glsl(GlslStd450Op::Fma, &[factor.like(self), term.like(self)]).precise()
    }

    /// Evaluates a polynomial at this value by Horner's rule. The constant term is first.
    pub fn horner(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&it| self.constant(it));
        terms.reduce(|sum, term| sum.mul_add(self, term)).unwrap_or_else(|| self.constant(0.0))
    }

    /// Returns `then` where this bool holds, and `otherwise` elsewhere.
    pub fn select(self, then: Self, otherwise: impl Operand<'f>) -> Self {
        let otherwise = otherwise.like(then);
        then.emit(|out| out.select(self.typed, then.typed, otherwise.typed))
    }

    /// Returns this value, but `exception` where `condition` holds. Both are computed.
    pub fn unless(self, condition: Self, exception: impl Operand<'f>) -> Self {
        condition.select(exception.like(self), self)
    }

    /// Converts this bool to a 32-bit integer that is 1 or 0.
    pub fn one_if_true(self) -> Self {
        self.select(self.word(1), 0)
    }

    /// Tests whether this is less than `right`, as unsigned integers.
    pub fn is_below(self, right: impl Operand<'f>) -> Self {
        self.test(Opcode::ULessThan, right)
    }

    /// Shifts right arithmetically, whereas `>>` shifts in zeros.
    pub fn shift_signed(self, amount: i64) -> Self {
        self.binary(Opcode::ShiftRightArithmetic, amount)
    }

    pub fn abs(self) -> Self {
        self.glsl(GlslStd450Op::FAbs, &[])
    }

    pub fn floor(self) -> Self {
        self.glsl(GlslStd450Op::Floor, &[])
    }

    pub fn round_even(self) -> Self {
        self.glsl(GlslStd450Op::RoundEven, &[])
    }

    pub fn sqrt(self) -> Self {
        self.glsl(GlslStd450Op::Sqrt, &[])
    }

    /// Returns the lesser operand. Integers are signed, and if a float is NaN the result is either
    /// operand.
    pub fn min(self, other: impl Operand<'f>) -> Self {
        self.glsl(self.by_kind(GlslStd450Op::SMin, GlslStd450Op::FMin), &[other.like(self)])
    }

    pub fn max(self, other: impl Operand<'f>) -> Self {
        self.glsl(self.by_kind(GlslStd450Op::SMax, GlslStd450Op::FMax), &[other.like(self)])
    }

    pub fn clamp(self, least: impl Operand<'f>, most: impl Operand<'f>) -> Self {
        self.max(least).min(most)
    }
}

/// Defines comparison methods from an integer and a float opcode. Integers are signed, and a
/// comparison with NaN is false.
macro_rules! comparisons {
    ($($name:ident: $integer:ident $float:ident;)*) => {
        impl<'f> Value<'f> {$(
            pub fn $name(self, right: impl Operand<'f>) -> Self {
                self.test(self.by_kind(Opcode::$integer, Opcode::$float), right)
            }
        )*}
    };
}

comparisons! {
    equals: IEqual FOrdEqual;
    differs: INotEqual FOrdNotEqual;
    lt: SLessThan FOrdLessThan;
    gt: SGreaterThan FOrdGreaterThan;
    ge: SGreaterThanEqual FOrdGreaterThanEqual;
}

/// Defines operators from an opcode for integers and one for floats or bools. The listed Rust types
/// may also be the left operand.
macro_rules! operators {
    ($($trait:ident $name:ident: $integer:ident $other:ident, $($number:ty)*;)*) => {$(
        impl<'f, R: Operand<'f>> ops::$trait<R> for Value<'f> {
            type Output = Self;
            fn $name(self, right: R) -> Self {
                self.binary(self.by_kind(Opcode::$integer, Opcode::$other), right)
            }
        }
        $(impl<'f> ops::$trait<Value<'f>> for $number {
            type Output = Value<'f>;
            fn $name(self, right: Value<'f>) -> Value<'f> {
                ops::$trait::$name(self.like(right), right)
            }
        })*
    )*};
}

operators! {
    Add add: IAdd FAdd, f64;
    Sub sub: ISub FSub, f64 i64;
    Mul mul: IMul FMul, f64;
    Div div: UDiv FDiv, f64;
    BitAnd bitand: BitwiseAnd LogicalAnd, ;
    BitOr bitor: BitwiseOr LogicalOr, ;
    BitXor bitxor: BitwiseXor LogicalNotEqual, ;
    Shl shl: ShiftLeftLogical ShiftLeftLogical, i64;
    Shr shr: ShiftRightLogical ShiftRightLogical, ;
}

impl ops::Neg for Value<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.convert(self.by_kind(Opcode::SNegate, Opcode::FNegate), self.typed.ty).precise()
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.convert(self.by_kind(Opcode::Not, Opcode::LogicalNot), self.typed.ty)
    }
}
