//! Translates the instructions that LLVM lacks into calls.
//!
//! An instruction gets the name of the OpenCL C function that means the same, where there is one.
//! Those functions are irregular, so each family has a file that reorders and converts operands.
//! Any other instruction, and every one under `--spirv-target-env=SPV-IR`, gets a name that spells
//! the instruction, and keeps its operands:
//!
//! ```text
//! OpControlBarrier Workgroup Workgroup SequentiallyConsistent|WorkgroupMemory
//!
//! OpenCL C 1.2    call spir_func void @_Z7barrierj(i32 1)
//! SPV-IR          call spir_func void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 272)
//! ```
//!
//! The names come from the tables in [`crate::llvm::opencl`], which the forward translation reads
//! in the other direction.

mod blocks;
mod extensions;
mod groups;
mod images;
mod library;
mod queues;
mod spirv_calls;
mod synchronization;
mod work_items;

pub use self::blocks::{call_with_block, takes_block};
pub use self::extensions::convert_float8;
pub use self::images::SampledImages;
pub use self::library::opencl_std;
pub use self::spirv_calls::spirv_call;
pub use self::work_items::read_input;
use super::calls::Caller;
use super::fault::Result;
use super::types::Type;
use super::value::Value;
use crate::spirv::purity::is_atomic;
use crate::spirv::words::Opcode;

/// Emits the call for an instruction, and returns its result.
pub fn call(
    caller: &mut Caller,
    sampled_images: &mut SampledImages,
    opcode: Opcode,
    ty: Type,
    mut operands: Vec<Value>,
) -> Result<Value> {
    // The name has the type that an atomic is on, which an untyped pointer does not say.
    if is_atomic(opcode) && !operands.is_empty() {
        let content = match opcode {
            Opcode::AtomicFlagTestAndSet | Opcode::AtomicFlagClear => Type::Int(32),
            Opcode::AtomicStore => operands[operands.len() - 1].ty.clone(),
            _ => ty.clone(),
        };
        operands[0] = operands[0].pointing_at(&content);
    }
    if let Some(result) = extensions::as_intrinsic(caller, opcode, &ty, &operands) {
        return Ok(result);
    }
    if !caller.has_spirv_names() && !ty.is_cooperative() {
        if let Some(result) = images::translate(caller, sampled_images, opcode, &ty, &operands)? {
            return Ok(result);
        }
        for family in [
            library::translate,
            synchronization::translate,
            groups::translate,
            queues::translate,
            extensions::translate,
        ] {
            if let Some(result) = family(caller, opcode, &ty, &operands)? {
                return Ok(result);
            }
        }
    }
    spirv_call(caller, opcode, ty, operands)
}
