//! Floats in the IR, with Rust's operators, so that the complex formulas can be written as
//! formulas.
//!
//! Each operation emits one op, and returns its result:
//!
//! ```text
//! (x * x + 1.0).sqrt()    =>    %0 = arith.mulf %x, %x
//!                               %1 = arith.addf %0, %one
//!                               %2 = math.sqrt %1
//! ```

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Attribute, NewOp, Type, Value, ops};
use crate::predicate::FloatPredicate;

/// Emits the ops of one formula, all of one float type.
pub struct Formula<'r, 's, 'c> {
    pub rewriter: RefCell<&'r mut Rewriter<'s, 'c>>,
    pub ty: Type<'c>,
    pub fast_math: Option<Attribute<'c>>,
}

/// The operations that a [`Real`] needs from its [`Formula`]. A `Real` holds this as a trait
/// object, so that its type need not name the rewriter's lifetimes.
pub trait Emit<'c> {
    /// Emits an op that has the formula's type and fast-math flags.
    fn float_op(&self, name: &'static str, operands: &[Value<'c>]) -> Value<'c>;
    /// Emits an op that has no flags, and the type of its last operand.
    fn plain_op(&self, name: &'static str, operands: &[Value<'c>]) -> Value<'c>;
    fn compare(&self, predicate: FloatPredicate, operands: [Value<'c>; 2]) -> Value<'c>;
    fn constant(&self, number: f64) -> Value<'c>;
}

impl<'c> Emit<'c> for Formula<'_, '_, 'c> {
    fn float_op(&self, name: &'static str, operands: &[Value<'c>]) -> Value<'c> {
        let flags = self.fast_math.map(|flags| ("fastmath", flags));
        let op = NewOp::new(name, operands).attributes(flags.as_slice()).result(self.ty);
        self.rewriter.borrow_mut().insert(op).result()
    }

    fn plain_op(&self, name: &'static str, operands: &[Value<'c>]) -> Value<'c> {
        self.rewriter.borrow_mut().op(name, operands, operands[operands.len() - 1].ty())
    }

    fn compare(&self, predicate: FloatPredicate, operands: [Value<'c>; 2]) -> Value<'c> {
        self.rewriter.borrow_mut().comparison(ops::arith::CMPF, predicate as i64, operands)
    }

    fn constant(&self, number: f64) -> Value<'c> {
        self.rewriter.borrow_mut().float(self.ty, number)
    }
}

/// A float in the IR, with the formula that it belongs to.
#[derive(Clone, Copy)]
pub struct Real<'f, 'c>(pub &'f dyn Emit<'c>, pub Value<'c>);

/// An `i1` in the IR, with the formula that it belongs to.
#[derive(Clone, Copy)]
pub struct Condition<'f, 'c>(pub &'f dyn Emit<'c>, pub Value<'c>);

/// The right side of an operator: a [`Real`], or an `f64` that becomes a constant.
pub trait Operand<'c> {
    fn value(self, emit: &dyn Emit<'c>) -> Value<'c>;
}

impl<'c> Operand<'c> for Real<'_, 'c> {
    fn value(self, _: &dyn Emit<'c>) -> Value<'c> {
        self.1
    }
}

impl<'c> Operand<'c> for f64 {
    fn value(self, emit: &dyn Emit<'c>) -> Value<'c> {
        emit.constant(self)
    }
}

/// Defines a method of [`Real`] for each of these ops.
macro_rules! functions {
    ($($function:ident($($other:ident)?) = $name:expr,)*) => {$(
        pub fn $function(self $(, $other: impl Operand<'c>)?) -> Self {
            Self(self.0, self.0.float_op($name, &[self.1 $(, $other.value(self.0))?]))
        }
    )*};
}

impl<'f, 'c> Real<'f, 'c> {
    functions! {
        abs() = ops::math::ABSF,
        sqrt() = ops::math::SQRT,
        exp() = ops::math::EXP,
        exp_m1() = ops::math::EXPM1,
        ln() = ops::math::LOG,
        ln_1p() = ops::math::LOG1P,
        sin() = ops::math::SIN,
        cos() = ops::math::COS,
        tan() = ops::math::TAN,
        sinh() = ops::math::SINH,
        cosh() = ops::math::COSH,
        atan2(x) = ops::math::ATAN2,
        powf(exponent) = ops::math::POWF,
        copysign(sign) = ops::math::COPYSIGN,
        maximum(other) = ops::arith::MAXIMUMF,
        minimum(other) = ops::arith::MINIMUMF,
    }

    /// Emits a constant in the same formula as `self`.
    pub fn like(self, number: f64) -> Self {
        Self(self.0, self.0.constant(number))
    }

    pub fn test(self, predicate: FloatPredicate, other: impl Operand<'c>) -> Condition<'f, 'c> {
        Condition(self.0, self.0.compare(predicate, [self.1, other.value(self.0)]))
    }

    pub fn is(self, other: impl Operand<'c>) -> Condition<'f, 'c> {
        self.test(FloatPredicate::Oeq, other)
    }

    pub fn is_below(self, other: impl Operand<'c>) -> Condition<'f, 'c> {
        self.test(FloatPredicate::Olt, other)
    }

    pub fn is_nan(self) -> Condition<'f, 'c> {
        self.test(FloatPredicate::Uno, self)
    }

    pub fn is_infinite(self) -> Condition<'f, 'c> {
        self.abs().is(f64::INFINITY)
    }

    pub fn is_finite(self) -> Condition<'f, 'c> {
        self.abs().is_below(f64::INFINITY)
    }
}

impl<'f, 'c> Condition<'f, 'c> {
    pub fn choose(self, then: impl Operand<'c>, otherwise: impl Operand<'c>) -> Real<'f, 'c> {
        let operands = [self.1, then.value(self.0), otherwise.value(self.0)];
        Real(self.0, self.0.plain_op(ops::arith::SELECT, &operands))
    }
}

macro_rules! arithmetic {
    ($($operator:ident::$method:ident = $name:expr,)*) => {$(
        impl<'c, T: Operand<'c>> $operator<T> for Real<'_, 'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(self.0, self.0.float_op($name, &[self.1, other.value(self.0)]))
            }
        }
    )*};
}

arithmetic! {
    Add::add = ops::arith::ADDF,
    Sub::sub = ops::arith::SUBF,
    Mul::mul = ops::arith::MULF,
    Div::div = ops::arith::DIVF,
}

impl Neg for Real<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0, self.0.float_op(ops::arith::NEGF, &[self.1]))
    }
}

impl BitAnd for Condition<'_, '_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0, self.0.plain_op(ops::arith::ANDI, &[self.1, other.1]))
    }
}

impl BitOr for Condition<'_, '_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0, self.0.plain_op(ops::arith::ORI, &[self.1, other.1]))
    }
}
