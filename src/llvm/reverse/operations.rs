//! LLVM's names for the SPIR-V instructions that have an exact counterpart, such as `lshr` for
//! `OpShiftRightLogical`. Instructions and constant expressions both use these tables.

use super::types::Type;
use crate::spirv::words::Opcode::{self, *};

/// Returns the instruction for an operation or a comparison of two operands.
pub fn binary_name(opcode: Opcode) -> Option<&'static str> {
    integer_operation(opcode).or(float_operation(opcode)).or(comparison(opcode))
}

pub fn integer_operation(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        ShiftLeftLogical => "shl",
        ShiftRightLogical => "lshr",
        ShiftRightArithmetic => "ashr",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor => "xor",
        _ => return None,
    })
}

pub fn float_operation(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        FAdd => "fadd",
        FSub => "fsub",
        FMul | VectorTimesScalar => "fmul",
        FDiv => "fdiv",
        FRem => "frem",
        _ => return None,
    })
}

fn comparison(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        IEqual | LogicalEqual | PtrEqual => "icmp eq",
        INotEqual | LogicalNotEqual | PtrNotEqual => "icmp ne",
        UGreaterThan => "icmp ugt",
        UGreaterThanEqual => "icmp uge",
        ULessThan => "icmp ult",
        ULessThanEqual => "icmp ule",
        SGreaterThan => "icmp sgt",
        SGreaterThanEqual => "icmp sge",
        SLessThan => "icmp slt",
        SLessThanEqual => "icmp sle",
        FOrdEqual => "fcmp oeq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FOrdGreaterThan => "fcmp ogt",
        FOrdGreaterThanEqual => "fcmp oge",
        FOrdLessThan => "fcmp olt",
        FOrdLessThanEqual => "fcmp ole",
        FUnordEqual => "fcmp ueq",
        FUnordNotEqual => "fcmp une",
        FUnordGreaterThan => "fcmp ugt",
        FUnordGreaterThanEqual => "fcmp uge",
        FUnordLessThan => "fcmp ult",
        FUnordLessThanEqual => "fcmp ule",
        Ordered => "fcmp ord",
        Unordered => "fcmp uno",
        _ => return None,
    })
}

/// Returns the cast that converts `from` to `to` as `opcode` does, or `None` if that is no cast.
pub fn cast_name(opcode: Opcode, from: &Type, to: &Type) -> Option<&'static str> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    Some(match (opcode, from.bits().cmp(&to.bits())) {
        (UConvert | SConvert | FConvert, Equal) => "bitcast",
        (UConvert | SConvert, Greater) => "trunc",
        (UConvert, Less) => "zext",
        (SConvert, Less) => "sext",
        (FConvert, Greater) => "fptrunc",
        (FConvert, Less) => "fpext",
        (ConvertFToU, _) => "fptoui",
        (ConvertFToS, _) => "fptosi",
        (ConvertUToF, _) => "uitofp",
        (ConvertSToF, _) => "sitofp",
        (PtrCastToGeneric | GenericCastToPtr, _) => "addrspacecast",
        (ConvertPtrToU | ConvertUToPtr | Bitcast, _) => {
            match (from.is_pointer(), to.is_pointer()) {
                (true, false) => "ptrtoint",
                (false, true) => "inttoptr",
                _ => "bitcast",
            }
        }
        _ => return None,
    })
}
