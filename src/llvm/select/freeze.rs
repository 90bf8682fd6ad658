//! `freeze`, which SPIR-V lacks.
//!
//! Every use of a frozen value must see the same bits, but each use of an `OpUndef` may see others, and
//! a broken promise such as `NoSignedWrap` is poison again to a driver that is built on LLVM. So the
//! instructions that a `freeze` depends on take zero for `undef` and `poison`, and make no promises.

use rustc_hash::FxHashSet;

use crate::llvm::ir::{Function, Instruction, Module, Operation, Value};

/// Each `freeze`, and all that it is computed from within its function.
pub fn frozen_instructions(module: &Module) -> FxHashSet<Instruction<'_>> {
    let all = module.functions().flat_map(Function::instructions);
    let mut pending = Vec::from_iter(all.filter(|it| it.operation() == Operation::LLVMFreeze));
    let mut frozen = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        if instruction.operation() != Operation::LLVMLoad && frozen.insert(instruction) {
            pending.extend(instruction.operands().filter_map(Value::as_instruction));
        }
    }
    frozen
}
