//! Prepares the arguments of a call to one of OpenCL's built-in functions, which the flavour then
//! lowers.
//!
//! The flavour sees only SPIR-V values. So here each pointer is cast to what the function's name
//! says it points at, and an integer that stands for a sampler becomes a sampler. A *block*, which
//! is OpenCL C's closure, is expanded to the operands that SPIR-V takes for it.

use super::flavour::{DeferredConstant, Pointee};
use super::functions::{Declared, Functions};
use super::helpers::Helpers;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Operation, TypeKind, Value, ValueKind};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode;

/// Selects a call to the built-in function `callee`, and returns its value if it has one.
pub fn call_built_in<'m>(
    cx: &mut Operands<'_, 'm>,
    functions: &mut Functions<'m>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    callee: Function<'m>,
) -> Result<Option<Typed>> {
    let all = Vec::from_iter(call.arguments());
    let may_defer = cx.types.pointees.built_in(callee).is_some_and(|it| it.defers_constants);
    let trailing = Vec::from_iter(
        all.iter().rev().map_while(|&it| Some((it, it.bits().filter(|_| may_defer)?))),
    );
    let mut leading = all[..all.len() - trailing.len()].iter().copied().enumerate();
    let (mut arguments, mut deferred) = (Vec::new(), Vec::new());
    while let Some((number, argument)) = leading.next() {
        // Clang passes a block as its kernel, and then its literal.
        if let Some(kernel) = argument.without_casts().as_function()
            && let Some((_, literal)) = leading.next()
        {
            arguments.extend(block_operands(cx, functions, kernel, literal)?);
        } else {
            let hint = cx.types.pointees.declared(callee, number);
            arguments.push(built_in_argument(cx, argument, hint)?);
        }
    }
    for (constant, bits) in trailing.into_iter().rev() {
        deferred.push(DeferredConstant { ty: cx.type_of(constant)?, bits });
    }
    let result = cx.type_of(call.value())?;
    cx.flavour.call_built_in(cx.out, helpers, call, arguments, deferred, result)
}

/// Returns an argument as the type that `hint` says the function takes.
fn built_in_argument<'m>(
    cx: &mut Operands<'_, 'm>,
    argument: Value<'m>,
    hint: Option<Pointee<'m>>,
) -> Result<Typed> {
    match (hint, argument.ty().kind(), argument.kind()) {
        (Some(Pointee::Plain(pointee)), TypeKind::Pointer(_), _) => {
            cx.ty(pointee).and_then(|it| cx.cast_pointer(argument, it))
        }
        (Some(Pointee::Object(_)), TypeKind::Int(_), _) => match initial_number(argument) {
            Some(bits) => cx.flavour.object_from_number(cx.out, bits),
            None => cx.operand(argument),
        },
        (
            Some(Pointee::Object(ty)),
            TypeKind::Pointer(_),
            ValueKind::Null | ValueKind::Undefined,
        ) => cx.ty(ty).and_then(|ty| cx.operand_as(argument, ty)),
        _ => cx.operand(argument),
    }
}

/// Returns the bits of a constant, or of a load from a constant variable.
fn initial_number(value: Value) -> Option<u64> {
    let loaded = || match value
        .as_instruction()
        .filter(|it| it.operation() == Operation::LLVMLoad)?
        .operand(0)
        .kind()
    {
        ValueKind::Global(global) if global.is_constant() => global.initializer()?.bits(),
        _ => None,
    };
    value.bits().or_else(loaded)
}

/// Returns the operands that `OpEnqueueKernel` and the like take for a block: its kernel, its
/// literal, which holds what it captures, and the literal's size and alignment.
fn block_operands<'m>(
    cx: &mut Operands<'_, 'm>,
    functions: &mut Functions<'m>,
    kernel: Function<'m>,
    literal: Value<'m>,
) -> Result<[Typed; 4]> {
    let Declared { id, ty, .. } = functions.declare(cx, kernel)?;
    let (byte, source) = (cx.out.ty(Kind::Int(8))?, literal.without_casts());
    let allocated = source.as_instruction().filter(|it| it.operation() == Operation::LLVMAlloca);
    let content =
        allocated.map(Instruction::element_type).or(source.as_global().map(|it| it.content_type()));
    let mut bytes = cx.cast_pointer(literal, byte)?;
    // Upstream's tests pin the cast, even where it changes nothing.
    if cx.out.has_untyped_pointers {
        bytes = cx.out.op(Opcode::Bitcast, bytes.ty, &[bytes.id])?;
    }
    let [size, alignment] = match content {
        Some(ty) => [cx.module.stored_size_of(ty) as u32, cx.module.alignment_of(ty)]
            .map(|it| cx.out.word(it)),
        // The literal's type is unknown here, but clang starts each with its size and alignment.
        None => [0, 1].map(|at| {
            let (word, at) = (cx.out.word_type()?, cx.out.word(at)?);
            let first = cx.out.point_at(bytes, word)?;
            let place = cx.out.chain(Opcode::InBoundsPtrAccessChain, word, first, &[at.id])?;
            cx.out.load(place)
        }),
    };
    Ok([Typed { id, ty }, bytes, size?, alignment?])
}
