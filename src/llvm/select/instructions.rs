//! Chooses how to select an instruction other than a call, a phi or a terminator.
//!
//! One on split vectors is taken apart, and comes back here once for each lane. One on odd integers
//! works on their carriers. Any other goes to the file for its kind. Constant expressions take the
//! same path.

use super::arithmetic::select_arithmetic;
use super::atomics::{atomic_update, compare_exchange, select_fence};
use super::bits::store_in_parts;
use super::lanes::{must_split, split_instruction};
use super::legality::odd_width_in;
use super::memory::{change_address_space, select_alloca, select_gep, select_load, select_store};
use super::odd_instructions::odd_instruction;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation};
use crate::spirv::module::Typed;

/// Selects an instruction or a constant expression, and returns its value if it has one.
pub fn select_instruction<'m>(
    cx: &mut Operands<'_, 'm>,
    instruction: Instruction<'m>,
) -> Result<Option<Typed>> {
    use Operation::*;
    if !cx.types.has_usual_types(instruction) {
        if cx.lane.is_none() && must_split(cx.out, instruction) {
            return split_instruction(cx, instruction, select_instruction);
        }
        if let Some(bits) = odd_width_in(instruction) {
            if instruction.operation() == LLVMStore {
                return store_in_parts(cx, instruction).map(|()| None);
            }
            if let Some(emitted) = odd_instruction(cx, instruction, bits)? {
                return Ok(Some(emitted));
            }
        }
    }
    Ok(Some(match instruction.operation() {
        LLVMStore => return select_store(cx, instruction).map(|()| None),
        LLVMFence => return select_fence(cx.out, instruction).map(|()| None),
        LLVMLoad => select_load(cx, instruction)?,
        LLVMAlloca => select_alloca(cx, instruction)?,
        LLVMGetElementPtr => select_gep(cx, instruction)?,
        LLVMAtomicRMW => atomic_update(cx, instruction)?,
        LLVMAtomicCmpXchg => compare_exchange(cx, instruction)?,
        LLVMAddrSpaceCast => change_address_space(cx, instruction)?,
        _ => select_arithmetic(cx, instruction)?,
    }))
}
