//! The predicates of `arith.cmpi` and `arith.cmpf`, with the numbers that MLIR gives them.
//!
//! The kernel compiler, its emulation of wide types and the interpreter of host code all need them.
//! Each predicate is a [`Relation`], together with a signedness or a rule for NaNs:
//!
//! ```text
//! cmpi ule     LessOrEqual, unsigned
//! cmpf ule     LessOrEqual, and true if an operand is a NaN
//! ```

// The runtime and the passes can each be built alone, and each uses only a part.
#![cfg_attr(not(all(feature = "passes", feature = "runtime")), allow(dead_code))]

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use strum::{EnumString, FromRepr};

/// What a comparison asks of two numbers that are not NaNs.
#[derive(Clone, Copy)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// A predicate of `arith.cmpi`. Its keyword is also that of `index.cmp`.
#[derive(Clone, Copy, PartialEq, EnumString, FromRepr, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[repr(i64)]
#[rustfmt::skip]
pub enum IntPredicate { Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge }

impl IntPredicate {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    pub fn relation(self) -> Relation {
        match self {
            Self::Eq => Relation::Equal,
            Self::Ne => Relation::NotEqual,
            Self::Slt | Self::Ult => Relation::Less,
            Self::Sle | Self::Ule => Relation::LessOrEqual,
            Self::Sgt | Self::Ugt => Relation::Greater,
            Self::Sge | Self::Uge => Relation::GreaterOrEqual,
        }
    }
}

/// A predicate of `arith.cmpf`. If an operand is a NaN, an *ordered* one such as `Olt` is false, and
/// an *unordered* one such as `Ult` is true.
#[derive(Clone, Copy, PartialEq, FromRepr, Serialize, Deserialize)]
#[repr(i64)]
#[rustfmt::skip]
pub enum FloatPredicate {
    False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Ueq, Ugt, Uge, Ult, Ule, Une, Uno, True,
}

impl FloatPredicate {
    /// Whether it holds when an operand is a NaN.
    pub fn holds_for_nan(self) -> bool {
        self as i64 >= Self::Ueq as i64
    }

    /// Returns the relation that it asks of operands that are not NaNs. If it asks none, the error
    /// is its result for all such operands.
    pub fn relation(self) -> Result<Relation, bool> {
        match self {
            Self::Oeq | Self::Ueq => Ok(Relation::Equal),
            Self::One | Self::Une => Ok(Relation::NotEqual),
            Self::Olt | Self::Ult => Ok(Relation::Less),
            Self::Ole | Self::Ule => Ok(Relation::LessOrEqual),
            Self::Ogt | Self::Ugt => Ok(Relation::Greater),
            Self::Oge | Self::Uge => Ok(Relation::GreaterOrEqual),
            Self::Ord | Self::True => Err(true),
            Self::Uno | Self::False => Err(false),
        }
    }
}
