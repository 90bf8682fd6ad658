//! Sorts the integer ops of `arith` and `spirv` by what they compute.
//!
//! Lowered code mixes the two dialects: the user's arithmetic is still `arith`, and the addresses
//! that `memory` computes are `spirv`. With `arith.addi` and `spirv.IAdd` as one case, the analysis
//! and the optimiser need each rule only once.

use crate::mlir::{Op, Value, ops};
use crate::predicate::{IntPredicate, Relation};
use crate::spirv::facts::{Comparison, Operation};

/// What an op computes from its integer operands.
#[derive(Clone, Copy)]
pub enum IntegerOp {
    Constant,
    Binary(Operation),
    /// A comparison. For a `spirv` op, this holds the equivalent predicate of
    /// `arith.cmpi`. It is None for `arith.cmpi` itself, whose predicate is in an attribute.
    Compare(Option<IntPredicate>),
    Select,
    /// An extension, a truncation, or a cast to or from `index`.
    Resize {
        is_signed: bool,
    },
    Not,
    /// The extraction of a bit field. The operands are a word, an offset and a count.
    BitField {
        is_signed: bool,
    },
}

impl std::str::FromStr for IntegerOp {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        use Operation::*;
        let is_signed = matches!(
            name,
            ops::arith::DIVSI
                | ops::arith::REMSI
                | ops::arith::MINSI
                | ops::arith::MAXSI
                | ops::arith::EXTSI
                | ops::spirv::S_CONVERT
        );
        Ok(Self::Binary(match name {
            ops::arith::ADDI | ops::spirv::I_ADD => Add,
            ops::arith::SUBI | ops::spirv::I_SUB => Sub,
            ops::arith::MULI | ops::spirv::I_MUL => Mul,
            ops::arith::ANDI | ops::spirv::BITWISE_AND | ops::spirv::LOGICAL_AND => And,
            ops::arith::ORI | ops::spirv::BITWISE_OR | ops::spirv::LOGICAL_OR => Or,
            ops::arith::XORI | ops::spirv::BITWISE_XOR => Xor,
            ops::arith::SHLI | ops::spirv::SHIFT_LEFT_LOGICAL => ShiftLeft,
            ops::arith::SHRUI | ops::spirv::SHIFT_RIGHT_LOGICAL => ShiftRight { is_signed: false },
            ops::arith::SHRSI | ops::spirv::SHIFT_RIGHT_ARITHMETIC => {
                ShiftRight { is_signed: true }
            }
            ops::arith::DIVSI | ops::arith::DIVUI | ops::spirv::U_DIV => Div { is_signed },
            ops::arith::REMSI | ops::arith::REMUI | ops::spirv::U_MOD => Rem { is_signed },
            ops::arith::MINSI | ops::arith::MINUI => Min { is_signed },
            ops::arith::MAXSI | ops::arith::MAXUI => Max { is_signed },
            ops::arith::CONSTANT | ops::spirv::CONSTANT => return Ok(Self::Constant),
            ops::arith::CMPI => return Ok(Self::Compare(None)),
            ops::spirv::I_EQUAL => return Ok(Self::Compare(Some(IntPredicate::Eq))),
            ops::spirv::I_NOT_EQUAL => return Ok(Self::Compare(Some(IntPredicate::Ne))),
            ops::spirv::S_LESS_THAN => return Ok(Self::Compare(Some(IntPredicate::Slt))),
            ops::spirv::U_LESS_THAN => return Ok(Self::Compare(Some(IntPredicate::Ult))),
            ops::arith::SELECT | ops::spirv::SELECT => return Ok(Self::Select),
            ops::arith::INDEX_CAST => return Ok(Self::Resize { is_signed: true }),
            ops::arith::INDEX_CASTUI
            | ops::arith::EXTSI
            | ops::arith::EXTUI
            | ops::arith::TRUNCI
            | ops::spirv::S_CONVERT
            | ops::spirv::U_CONVERT => return Ok(Self::Resize { is_signed }),
            ops::spirv::NOT | ops::spirv::LOGICAL_NOT => return Ok(Self::Not),
            ops::spirv::BIT_FIELD_S_EXTRACT => return Ok(Self::BitField { is_signed: true }),
            ops::spirv::BIT_FIELD_U_EXTRACT => return Ok(Self::BitField { is_signed: false }),
            _ => return Err(()),
        }))
    }
}

/// A comparison in a canonical form: `a == b` or `a < b`, or the negation of one.
pub struct Test<'c> {
    pub comparison: Comparison,
    pub operands: [Value<'c>; 2],
    pub is_negated: bool,
}

/// Returns the canonical form of a comparison. `predicate` is that of [`IntegerOp::Compare`].
pub fn test_of(op: Op, predicate: Option<IntPredicate>) -> Option<Test> {
    let predicate = predicate.or_else(|| IntPredicate::from_repr(op.integer("predicate")?))?;
    let (a, b) = (op.operand(0), op.operand(1));
    let less = Comparison::Less { is_signed: predicate.is_signed() };
    let (comparison, operands, is_negated) = match predicate.relation() {
        Relation::Equal => (Comparison::Equal, [a, b], false),
        Relation::NotEqual => (Comparison::Equal, [a, b], true),
        Relation::Less => (less, [a, b], false),
        Relation::LessOrEqual => (less, [b, a], true),
        Relation::Greater => (less, [b, a], false),
        Relation::GreaterOrEqual => (less, [a, b], true),
    };
    Some(Test { comparison, operands, is_negated })
}
