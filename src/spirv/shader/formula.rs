//! Lets numerical code read as its formula does.
//!
//! An operator on a [`Value`] writes its instruction at once, and a number beside a value takes
//! that value's type. So this writes an `OpFMul`, an `OpFSub` and a `Sqrt`, for any float or vector:
//!
//! ```text
//! formula::write(out, [x], |[x]| (1.0 - x * x).sqrt())
//! ```
//!
//! No operator returns an error. The first one is kept, nothing more is written, and [`write`]
//! returns it. Float arithmetic is marked `NoContraction`, as the algorithms count on each rounding.

use std::cell::{OnceCell, RefCell};
use std::ops;

use khronos::{Decoration, GlslStd450Op};
use smallvec::SmallVec;

use super::format::Format;
use super::glsl;
use crate::Error;
use crate::spirv::module::{Kind, Result, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

struct Formula<'f> {
    out: RefCell<&'f mut TypedBuilder>,
    error: &'f OnceCell<Error>,
}

/// A float, an integer or a bool, or a vector of them.
#[derive(Clone, Copy)]
pub struct Value<'f> {
    formula: &'f Formula<'f>,
    pub typed: Typed,
}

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
    /// None if this or an earlier step has failed.
    pub fn attempt<T>(self, step: impl FnOnce(&mut TypedBuilder) -> Result<T>) -> Option<T> {
        let Formula { out, error } = self.formula;
        if error.get().is_some() {
            return None;
        }
        step(&mut out.borrow_mut()).map_err(|cause| error.get_or_init(|| cause)).ok()
    }

    pub fn emit(self, step: impl FnOnce(&mut TypedBuilder) -> Result<Typed>) -> Self {
        Self { typed: self.attempt(step).unwrap_or(self.typed), ..self }
    }

    pub fn ask<T>(self, question: impl FnOnce(&mut TypedBuilder) -> T) -> T {
        question(&mut self.formula.out.borrow_mut())
    }

    /// The bits in each lane.
    pub fn width(self) -> u32 {
        self.ask(|out| out.bits(self.typed.ty))
    }

    pub fn lanes(self) -> u32 {
        self.ask(|out| out.lanes(self.typed.ty).1)
    }

    fn kind(self) -> Kind {
        self.ask(|out| out.lane_kind(self.typed.ty))
    }

    /// A number of this value's type.
    pub fn constant(self, number: impl Operand<'f>) -> Self {
        number.like(self)
    }

    /// As many lanes as this has, of another kind.
    pub fn type_with(self, lane: Kind) -> Id {
        self.attempt(|out| out.with_lanes_of(self.typed.ty, lane)).unwrap_or(self.typed.ty)
    }

    /// A 32-bit integer in as many lanes as this has.
    pub fn word(self, number: i64) -> Self {
        let ty = self.type_with(Kind::Int(32));
        self.emit(|out| out.number(ty, number as u64))
    }

    pub fn convert(self, opcode: Opcode, ty: Id) -> Self {
        self.emit(|out| out.op(opcode, ty, &[self.typed.id]))
    }

    /// A float with no fraction, as a 32-bit integer.
    pub fn to_integer(self) -> Self {
        self.convert(Opcode::ConvertFToS, self.type_with(Kind::Int(32)))
    }

    /// A signed integer, as a float of the same type as `like`.
    pub fn to_float(self, like: Self) -> Self {
        self.convert(Opcode::ConvertSToF, like.typed.ty)
    }

    pub fn unsigned_to_float(self, like: Self) -> Self {
        self.convert(Opcode::ConvertUToF, like.typed.ty)
    }

    pub fn part(self, index: u32) -> Self {
        self.emit(|out| out.extract(self.typed, &[index]))
    }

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
            self.attempt(|out| out.decorate(self.typed.id, Decoration::NoContraction, &[]));
        }
        self
    }

    pub fn binary(self, opcode: Opcode, right: impl Operand<'f>) -> Self {
        let right = right.like(self);
        self.emit(|out| out.binary(opcode, self.typed, right.typed)).precise()
    }

    pub fn test(self, opcode: Opcode, right: impl Operand<'f>) -> Self {
        let right = right.like(self);
        self.emit(|out| out.test(opcode, &[self.typed, right.typed]))
    }

    pub fn glsl(self, op: GlslStd450Op, others: &[Self]) -> Self {
        let all: SmallVec<[_; 3]> = [self].iter().chain(others).map(|it| it.typed).collect();
        self.emit(|out| glsl::apply(out, op, &all))
    }

    /// `for_integers` if this is an integer. The other is for a float or a bool.
    fn by_kind<T>(self, for_integers: T, other: T) -> T {
        if matches!(self.kind(), Kind::Int(_)) { for_integers } else { other }
    }

    /// `self × factor + term`, which the device may round once or twice.
    pub fn mul_add(self, factor: impl Operand<'f>, term: impl Operand<'f>) -> Self {
        self.glsl(GlslStd450Op::Fma, &[factor.like(self), term.like(self)]).precise()
    }

    /// By Horner's rule. The constant term is first.
    pub fn horner(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&it| self.constant(it));
        terms.reduce(|sum, term| sum.mul_add(self, term)).unwrap_or_else(|| self.constant(0.0))
    }

    /// `then` where this holds, and `otherwise` elsewhere.
    pub fn select(self, then: Self, otherwise: impl Operand<'f>) -> Self {
        let otherwise = otherwise.like(then);
        then.emit(|out| out.select(self.typed, then.typed, otherwise.typed))
    }

    /// This, but `exception` where `condition` holds.
    pub fn unless(self, condition: Self, exception: impl Operand<'f>) -> Self {
        condition.select(exception.like(self), self)
    }

    /// One where this holds, and zero elsewhere.
    pub fn count(self) -> Self {
        self.select(self.word(1), 0)
    }

    /// Compares unsigned integers.
    pub fn is_below(self, right: impl Operand<'f>) -> Self {
        self.test(Opcode::ULessThan, right)
    }

    /// Shifts in copies of the sign, where `>>` shifts in zeros.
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

    /// Integers are signed. If a float is NaN, the result is either operand.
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

/// Integers are signed, and a comparison with NaN is false.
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
