//! Selects the instructions, other than calls, that take or return an integer of an odd width.
//!
//! Each becomes [arithmetic on carriers](super::odd_integers). A vector of odd integers has been
//! [split](super::lanes) already, so this sees one lane at a time.

use super::arithmetic::select_arithmetic;
use super::bits::{bitcast_by_fields, load_in_parts};
use super::conversions::low_bits;
use super::legality::unsupported_width;
use super::odd_integers::{extend, odd_binary, odd_comparison, resize_integer};
use super::opcodes::{binary_opcodes, integer_comparison};
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::Operation::*;
use crate::llvm::ir::{Instruction, TypeKind};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode::*;

/// Selects an instruction that involves the odd width `bits`. It returns `None` if the instruction
/// only passes the integer on, and so can be selected as usual.
pub fn odd_instruction<'m>(
    cx: &mut Operands<'_, 'm>,
    instruction: Instruction<'m>,
    bits: u32,
) -> Result<Option<Typed>> {
    let (operation, result) = (instruction.operation(), instruction.value());
    let mut operand = |number| cx.integer(instruction.operand(number), bits);
    if let Some((opcode, _)) = binary_opcodes(operation) {
        let sides = [operand(0)?, operand(1)?];
        return odd_binary(cx.out, cx.flavour, opcode, sides, cx.is_frozen).map(Some);
    }
    // This is the result's width, which only the integer casts use.
    let width = if let TypeKind::Int(bits) = result.ty().lane().kind() { bits } else { 0 };
    Ok(Some(match operation {
        LLVMICmp => {
            let (a, b) = (operand(0)?, operand(1)?);
            odd_comparison(cx.out, integer_comparison(instruction.int_predicate()), a, b)?
        }
        LLVMTrunc | LLVMZExt | LLVMSExt if width <= 128 => {
            let source = operand(0)?;
            resize_integer(cx.out, source, width, operation == LLVMSExt)?
        }
        LLVMUIToFP | LLVMSIToFP if bits < 64 => {
            let is_signed = operation == LLVMSIToFP;
            let (source, ty) = (operand(0)?, cx.type_of(result)?);
            let source = extend(cx.out, source, is_signed)?;
            cx.out.op(if is_signed { ConvertSToF } else { ConvertUToF }, ty, &[source.id])?
        }
        LLVMFPToUI | LLVMFPToSI | LLVMPtrToInt if bits < 64 => {
            select_arithmetic(cx, instruction).and_then(|wide| low_bits(cx.out, wide, bits))?
        }
        LLVMBitCast if cx.lane.is_some() => cx.operand(instruction.operand(0))?,
        LLVMBitCast => bitcast_by_fields(cx, instruction)?,
        LLVMLoad => load_in_parts(cx, instruction)?,
        // A whole struct may have been loaded, with any bits in its member's padding.
        LLVMExtractValue if bits < 64 && result.ty().lanes().is_none() => {
            select_arithmetic(cx, instruction).and_then(|wide| low_bits(cx.out, wide, bits))?
        }
        LLVMFreeze | LLVMSelect | LLVMGetElementPtr | LLVMInsertValue | LLVMExtractValue => {
            return Ok(None);
        }
        LLVMExtractElement | LLVMInsertElement | LLVMIntToPtr if bits < 64 => return Ok(None),
        _ => return Err(unsupported_width(bits)),
    }))
}
