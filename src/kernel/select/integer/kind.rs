//! The table of the integer ops that the selector knows, with the SPIR-V instruction of each.
//!
//! The same table serves to select an op, and to fold one on constant indices.

use khronos::GlslStd450Op;

use crate::mlir::ops;
use crate::spirv::words::Opcode::{self, *};

/// How an integer op is written.
#[derive(Clone, Copy)]
pub enum Kind {
    Constant,
    Poison,
    /// The op is this instruction.
    Binary(Opcode),
    /// The op is the first instruction on integers, and the second on `i1`.
    Bitwise(Opcode, Opcode),
    /// A minimum or a maximum, which is this instruction of `GLSL.std.450`.
    Extremum(GlslStd450Op),
    SignedRemainder,
    Compare,
    /// The op is `arith.select`.
    Choose,
    /// An extension, a truncation, or a cast to or from `index`.
    Resize {
        is_signed: bool,
    },
    /// The op is `arith.bitcast`.
    Reinterpret,
    AddWithCarry,
    WideMultiply {
        is_signed: bool,
    },
}

impl std::str::FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            ops::arith::CONSTANT => Self::Constant,
            ops::ub::POISON => Self::Poison,
            ops::arith::ADDI => Self::Binary(IAdd),
            ops::arith::SUBI => Self::Binary(ISub),
            ops::arith::MULI => Self::Binary(IMul),
            ops::arith::DIVSI => Self::Binary(SDiv),
            ops::arith::DIVUI => Self::Binary(UDiv),
            ops::arith::REMUI => Self::Binary(UMod),
            ops::arith::REMSI => Self::SignedRemainder,
            ops::arith::SHLI => Self::Binary(ShiftLeftLogical),
            ops::arith::SHRSI => Self::Binary(ShiftRightArithmetic),
            ops::arith::SHRUI => Self::Binary(ShiftRightLogical),
            ops::arith::ANDI => Self::Bitwise(BitwiseAnd, LogicalAnd),
            ops::arith::ORI => Self::Bitwise(BitwiseOr, LogicalOr),
            ops::arith::XORI => Self::Bitwise(BitwiseXor, LogicalNotEqual),
            ops::arith::MAXSI => Self::Extremum(GlslStd450Op::SMax),
            ops::arith::MAXUI => Self::Extremum(GlslStd450Op::UMax),
            ops::arith::MINSI => Self::Extremum(GlslStd450Op::SMin),
            ops::arith::MINUI => Self::Extremum(GlslStd450Op::UMin),
            ops::arith::CMPI => Self::Compare,
            ops::arith::SELECT => Self::Choose,
            ops::arith::EXTSI | ops::arith::INDEX_CAST => Self::Resize { is_signed: true },
            ops::arith::EXTUI | ops::arith::INDEX_CASTUI | ops::arith::TRUNCI => {
                Self::Resize { is_signed: false }
            }
            ops::arith::BITCAST => Self::Reinterpret,
            ops::arith::ADDUI_EXTENDED => Self::AddWithCarry,
            ops::arith::MULSI_EXTENDED => Self::WideMultiply { is_signed: true },
            ops::arith::MULUI_EXTENDED => Self::WideMultiply { is_signed: false },
            _ => return Err(strum::ParseError::VariantNotFound),
        })
    }
}
