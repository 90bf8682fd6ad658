//! The integer ops of `arith` and `spirv`, by what they compute.

use crate::mlir::{Op, Value};
use crate::spirv::facts::{Comparison, Operation};

#[derive(Clone, Copy)]
pub enum IntegerOp {
    Constant,
    Binary(Operation),
    /// With the number of its `arith.cmpi` predicate, unless it has that attribute.
    Compare(Option<i64>),
    Select,
    Resize {
        is_signed: bool,
    },
    Not,
    /// Of a word, an offset and a count.
    BitField {
        is_signed: bool,
    },
}

impl std::str::FromStr for IntegerOp {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        use Operation::*;
        let is_signed = name.ends_with("si") || name.starts_with("spirv.S");
        Ok(Self::Binary(match name {
            "arith.addi" | "spirv.IAdd" => Add,
            "arith.subi" | "spirv.ISub" => Sub,
            "arith.muli" | "spirv.IMul" => Mul,
            "arith.andi" | "spirv.BitwiseAnd" | "spirv.LogicalAnd" => And,
            "arith.ori" | "spirv.BitwiseOr" | "spirv.LogicalOr" => Or,
            "arith.xori" | "spirv.BitwiseXor" => Xor,
            "arith.shli" | "spirv.ShiftLeftLogical" => ShiftLeft,
            "arith.shrui" | "spirv.ShiftRightLogical" => ShiftRight { is_signed: false },
            "arith.shrsi" | "spirv.ShiftRightArithmetic" => ShiftRight { is_signed: true },
            "arith.divsi" | "arith.divui" | "spirv.UDiv" => Div { is_signed },
            "arith.remsi" | "arith.remui" | "spirv.UMod" => Rem { is_signed },
            "arith.minsi" | "arith.minui" => Min { is_signed },
            "arith.maxsi" | "arith.maxui" => Max { is_signed },
            "arith.constant" | "spirv.Constant" => return Ok(Self::Constant),
            "arith.cmpi" => return Ok(Self::Compare(None)),
            "spirv.IEqual" => return Ok(Self::Compare(Some(0))),
            "spirv.INotEqual" => return Ok(Self::Compare(Some(1))),
            "spirv.SLessThan" => return Ok(Self::Compare(Some(2))),
            "spirv.ULessThan" => return Ok(Self::Compare(Some(6))),
            "arith.select" | "spirv.Select" => return Ok(Self::Select),
            "arith.index_cast" => return Ok(Self::Resize { is_signed: true }),
            "arith.index_castui" | "arith.extsi" | "arith.extui" | "arith.trunci"
            | "spirv.SConvert" | "spirv.UConvert" => return Ok(Self::Resize { is_signed }),
            "spirv.Not" | "spirv.LogicalNot" => return Ok(Self::Not),
            "spirv.BitFieldSExtract" => return Ok(Self::BitField { is_signed: true }),
            "spirv.BitFieldUExtract" => return Ok(Self::BitField { is_signed: false }),
            _ => return Err(()),
        }))
    }
}

/// A comparison op as `a == b` or `a < b`, and whether it gives the opposite.
pub struct Test<'c> {
    pub comparison: Comparison,
    pub operands: [Value<'c>; 2],
    pub is_negated: bool,
}

/// `predicate` is that of [`IntegerOp::Compare`].
pub fn test_of(op: Op, predicate: Option<i64>) -> Option<Test> {
    // They are eq and ne, and then lt, le, gt and ge, first as signed and then as unsigned.
    let (predicate, a, b) =
        (predicate.or_else(|| op.integer("predicate"))?, op.operand(0), op.operand(1));
    let less = Comparison::Less { is_signed: predicate < 6 };
    let (comparison, operands, is_negated) = match predicate {
        0 | 1 => (Comparison::Equal, [a, b], predicate == 1),
        2 | 6 => (less, [a, b], false),
        3 | 7 => (less, [b, a], true),
        4 | 8 => (less, [b, a], false),
        _ => (less, [a, b], true),
    };
    Some(Test { comparison, operands, is_negated })
}
