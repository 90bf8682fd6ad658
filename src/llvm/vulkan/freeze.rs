//! Makes `freeze` keep its promise, that all its uses see the same value.
//!
//! Each use of an `OpUndef` may see another value. A driver also turns a load from a variable that
//! has not been written into an undefined value, and the variable of a phi is not written on an
//! edge that brings `undef`. Such a value can reach a `freeze` through any instruction or call. So
//! in a module that has a `freeze`, undefined constants are zero, and so is the first value of each
//! local scalar or vector variable:
//!
//! ```text
//! %u = OpUndef %int                       %u = OpConstantNull %int
//! %v = OpVariable %ptr_int Function       %v = OpVariable %ptr_int Function %zero
//! ```

use crate::llvm::Result;
use crate::spirv::module::{Kind, TypedBuilder};
use crate::spirv::words::{Opcode, Section};

/// Rewrites a module whose functions have all been written. A variable of an array or a struct is
/// left as it is, because to clear one would take time in every invocation.
pub fn zero_undefined_values(out: &mut TypedBuilder) -> Result {
    let mut functions = Section::default();
    for words in std::mem::take(&mut out.module.functions).instructions() {
        // An `OpVariable` of four words has no initializer.
        if let &[first, pointer, id, class] = words
            && first as u16 == Opcode::Variable as u16
            && let (_, ty) = out.pointer(pointer)?
            && matches!(out.lane_kind(ty), Kind::Bool | Kind::Int(_) | Kind::Float(_))
        {
            let zero = out.constant(Opcode::ConstantNull, ty, &[])?;
            functions.push(Opcode::Variable, &[pointer, id, class, zero.id])?;
        } else {
            functions.0.extend(words);
        }
    }
    out.module.functions = functions;
    for words in std::mem::take(&mut out.module.globals).instructions() {
        // `OpConstantNull` cannot make an image or a sampler.
        if words[0] as u16 == Opcode::Undef as u16 && !out.is_object(words[1]) {
            out.module.globals.push(Opcode::ConstantNull, &words[1..])?;
        } else {
            out.module.globals.0.extend(words);
        }
    }
    Ok(())
}
