//! Sorts the ops of the `spirv` dialect by how they are written.
//!
//! Most ops are *regular*: one instruction, whose operands are the op's operands and attributes in
//! the order of its TableGen definition. The generated [`OpInfo`] table describes those. The ops
//! that need code of their own each have a case here.

use std::str::FromStr;

use crate::mlir::ops;
use crate::spirv::grammar::OpInfo;

/// How an op in a function is written. An op of another dialect has no kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One instruction, which the table describes in full.
    Regular(&'static OpInfo),
    /// One instruction that is in the table, but needs more than the table says.
    Special(&'static OpInfo, Special),
    Constant,
    Replicate,
    Undef,
    AddressOf,
    ReferenceOf,
    SpecConstantOperation,
    Call,
    Selection,
    Loop,
    Branch,
    BranchConditional,
    Switch,
    GraphConstant,
}

/// The ops that are almost regular.
#[derive(Clone, Copy, PartialEq)]
pub enum Special {
    /// It must move to the first block of its function.
    Variable,
    /// Its two types may be one type in SPIR-V.
    Bitcast,
    /// The type of its base pointer may need an `ArrayStride`.
    PointerChain,
    /// It has a storage class operand, which the dialect keeps only in its result type.
    ExplicitCast,
}

impl FromStr for Kind {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let special =
            |special| OpInfo::named(name).map(|info| Self::Special(info, special)).ok_or(());
        Ok(match name {
            ops::spirv::CONSTANT => Self::Constant,
            ops::spirv::EXT_CONSTANT_COMPOSITE_REPLICATE => Self::Replicate,
            ops::spirv::UNDEF => Self::Undef,
            ops::spirv::MLIR_ADDRESSOF => Self::AddressOf,
            ops::spirv::MLIR_REFERENCEOF => Self::ReferenceOf,
            ops::spirv::SPEC_CONSTANT_OPERATION => Self::SpecConstantOperation,
            ops::spirv::FUNCTION_CALL => Self::Call,
            ops::spirv::MLIR_SELECTION => Self::Selection,
            ops::spirv::MLIR_LOOP => Self::Loop,
            ops::spirv::BRANCH => Self::Branch,
            ops::spirv::BRANCH_CONDITIONAL => Self::BranchConditional,
            ops::spirv::SWITCH => Self::Switch,
            ops::spirv::ARM_GRAPH_CONSTANT => Self::GraphConstant,
            ops::spirv::VARIABLE => special(Special::Variable)?,
            ops::spirv::BITCAST => special(Special::Bitcast)?,
            ops::spirv::PTR_ACCESS_CHAIN | ops::spirv::IN_BOUNDS_PTR_ACCESS_CHAIN => {
                special(Special::PointerChain)?
            }
            ops::spirv::GENERIC_CAST_TO_PTR_EXPLICIT => special(Special::ExplicitCast)?,
            _ => Self::Regular(OpInfo::named(name).ok_or(())?),
        })
    }
}
