//! Turns `UserSemantic` decorations back into what clang makes of `__attribute__((annotate))`.
//!
//! LLVM has three forms: an entry of `llvm.global.annotations` for a function or a global
//! variable, a call to `llvm.var.annotation` for a local variable, and a call to
//! `llvm.ptr.annotation` on each pointer to an annotated member of a struct.

use khronos::Decoration;

use super::calls::Caller;
use super::output::Output;
use super::preamble::Preamble;
use super::types::Type;
use super::value::Value;
use crate::spirv::words::Id;

/// Annotates a function or a global variable.
pub fn annotate_symbol(preamble: &Preamble, output: &mut Output, id: Id, symbol: &Value) {
    for text in annotations_of(preamble, id) {
        let target = match symbol.ty {
            Type::Pointer(0, _) => symbol.clone(),
            _ => {
                Value::new(Type::opaque_pointer(), format_args!("addrspacecast ({symbol} to ptr)"))
            }
        };
        let entry = operands(output, &target, &text);
        output.add_to_list("llvm.global.annotations", &entry);
    }
}

/// Annotates a local variable.
pub fn annotate_variable(caller: &mut Caller, id: Id, variable: &Value) {
    for text in annotations_of(caller.preamble, id) {
        let operands = operands(caller.output, variable, &text);
        caller.intrinsic("llvm.var.annotation.p0.p0", Type::Void, &operands);
    }
}

/// Annotates a pointer to a member of the struct `whole`, and returns the pointer to use instead.
pub fn annotate_member(caller: &mut Caller, mut pointer: Value, whole: Id, member: u32) -> Value {
    for text in caller.preamble.member_annotations.get(&(whole, member)).into_iter().flatten() {
        let operands = operands(caller.output, &pointer, text);
        let name = format!("llvm.ptr.annotation.{}.p0", pointer.ty.suffix());
        pointer = caller.intrinsic(&name, pointer.ty.clone(), &operands);
    }
    pointer
}

fn annotations_of(preamble: &Preamble, id: Id) -> Vec<String> {
    let all = preamble.decorations(id, Decoration::UserSemantic);
    all.filter_map(|mut it| it.string().ok()).collect()
}

/// Returns an annotation's target, text, file, line and arguments. SPIR-V keeps only the first two,
/// so the others are poison.
fn operands(output: &mut Output, target: &Value, text: &str) -> [Value; 5] {
    let pointer = Type::opaque_pointer();
    let text = Value::new(pointer.clone(), output.annotation_string(text));
    [target.clone(), text, pointer.poison(), Type::Int(32).poison(), pointer.poison()]
}
