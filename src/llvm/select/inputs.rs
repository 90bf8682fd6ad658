//! Selects a load from a global that stands for a built-in variable, as SYCL's
//! `@__spirv_BuiltInGlobalInvocationId` does.
//!
//! Such a variable is in Input storage, which no pointer can be cast from. So the casts and
//! `getelementptr`s that lead to the load emit nothing, and the load reads the variable directly.

use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction};
use crate::spirv::module::Typed;
use crate::spirv::words::{Id, Opcode};

/// Loads a `ty` from the built-in variable for `global`. `steps` are the `getelementptr`s on the
/// way, which may select one lane, by its number or by its offset in bytes.
pub fn load_input<'m>(
    cx: &mut Operands<'_, 'm>,
    global: Global<'m>,
    steps: &[Instruction<'m>],
    ty: Id,
) -> Result<Typed> {
    let variable = cx.global(global)?;
    let whole = cx.out.pointer(variable.ty)?.1;
    let (lane, lanes) = cx.out.lanes(whole);
    let refusal = || unsupported!("a built-in variable can be loaded only whole, or by one lane");
    let index = match *steps {
        [] if whole == ty => return cx.out.op(Opcode::Load, ty, &[variable.id]),
        // The whole variable is loaded as another type of the same size.
        [] if lane != ty
            && cx.out.bits(ty) * cx.out.lanes(ty).1 == cx.out.bits(lane) * lanes
            && cx.out.bits(ty) > 1 =>
        {
            return cx.out.load(variable).and_then(|it| cx.out.cast(it, ty));
        }
        _ if lane != ty || lane == whole => return Err(refusal()),
        [] => cx.out.word(0)?,
        [step] => match Vec::from_iter(step.operands().skip(1))[..] {
            [zero, index] if zero.bits() == Some(0) => cx.operand(index)?,
            [index] if cx.ty(step.element_type())? == lane => cx.operand(index)?,
            // A constant offset in other units, such as bytes, must be that of a lane.
            [count] => {
                let step = cx.module.size_of(step.element_type());
                let bytes = step.zip(count.bits()).and_then(|(a, b)| a.checked_mul(b));
                let width = u64::from(cx.out.bits(lane) / 8);
                let index = (0..lanes).find(|&index| Some(u64::from(index) * width) == bytes);
                cx.out.word(index.ok_or_else(refusal)?)?
            }
            _ => return Err(refusal()),
        },
        _ => return Err(refusal()),
    };
    let pointer = cx.out.chain(Opcode::InBoundsAccessChain, lane, variable, &[index.id])?;
    cx.out.op(Opcode::Load, ty, &[pointer.id])
}
