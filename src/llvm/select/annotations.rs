//! Turns the source's `__attribute__((annotate("...")))` into `UserSemantic` decorations.
//!
//! Clang records those on locals and members as calls to intrinsics, and those on globals in
//! `@llvm.global.annotations`. An annotation means nothing to a device, so one that cannot be
//! expressed is dropped.

use khronos::Decoration;
use rustc_hash::FxHashMap;

use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Value};
use crate::spirv::words::{Id, Opcode, string_words};

/// Selects `llvm.var.annotation` or `llvm.ptr.annotation`, on a variable or a struct's member.
pub fn annotate_pointer<'m>(cx: &mut Operands<'_, 'm>, call: Instruction<'m>) -> Result {
    let Some(source) = call.operand(0).without_casts().as_instruction() else { return Ok(()) };
    match (source.operation(), &Vec::from_iter(source.operands())[..]) {
        (Operation::LLVMAlloca, _) => {
            let variable = cx.locals.allocated.get(&source.value()).map(|it| it.id);
            variable.map_or(Ok(()), |id| annotate(cx, &[id], call.operand(1)))
        }
        (Operation::LLVMGetElementPtr, [_, _, member]) if source.element_type().is_struct() => {
            let target = [cx.ty(source.element_type())?, member.word().unwrap_or(0)];
            annotate(cx, &target, call.operand(1))
        }
        _ => Ok(()),
    }
}

/// Annotates the functions and global variables, whose ids are in `symbols`.
pub fn annotate_symbols<'m>(
    cx: &mut Operands<'_, 'm>,
    symbols: &FxHashMap<Value<'m>, Id>,
) -> Result {
    for entry in cx.module.list(c"llvm.global.annotations") {
        let Some((target, text)) = entry.element(0).zip(entry.element(1)) else { continue };
        let id = symbols.get(&target.without_casts()).copied();
        id.map_or(Ok(()), |id| annotate(cx, &[id], text))?;
    }
    Ok(())
}

/// Decorates `target`, which is an id, or a struct and a member's number. `UserSemantic` needs
/// SPIR-V 1.4.
fn annotate(cx: &mut Operands, target: &[u32], text: Value) -> Result {
    let Some(text) = text_at(text).filter(|_| cx.out.may_use(4)) else { return Ok(()) };
    let opcode = if target.len() == 1 { Opcode::Decorate } else { Opcode::MemberDecorate };
    let operands = [target, &[Decoration::UserSemantic as u32], &string_words(text)?];
    Ok(cx.out.module.annotations.push_parts(opcode as u16, &operands)?)
}

/// Returns the string that an annotation points at.
fn text_at<'m>(pointer: Value<'m>) -> Option<&'m [u8]> {
    Some(pointer.without_casts().as_global()?.initializer()?.c_string())
}
