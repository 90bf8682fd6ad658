//! Sorts LLVM's intrinsics by name: those that emit nothing, those that return their argument, and
//! those that are refused, each with its reason.
//!
//! Every name here is without its `llvm.` prefix. A list is a string of prefixes with spaces
//! between them.

use crate::Error;
use crate::llvm::ir::Instruction;

/// The intrinsics whose calls may be dropped. Most only inform an optimiser or a debugger. A few,
/// such as `trap` and `lifetime.`, are translated where that is possible, before this list is
/// asked.
const IGNORED: &str = "assume dbg. donothing fake.use pseudoprobe experimental.noalias.scope.decl instrprof. invariant. \
    lifetime. prefetch sideeffect stackrestore var.annotation trap debugtrap ubsantrap";

/// The intrinsics that return their first argument.
const TRANSPARENT: &str = "annotation arithmetic.fence expect launder.invariant.group \
    ptr.annotation ssa.copy strip.invariant.group threadlocal.address";

/// The intrinsics that cannot be translated, and why. The first list that matches gives the reason.
const REFUSED: [(&str, &str); 9] = [
    (
        "vp. experimental.vp. vector. experimental.vector. experimental.get.vector.length loop.dependence. vscale",
        "only the vectorisers for CPUs make it, so compile with -fno-vectorize",
    ),
    (
        "smul.fix umul.fix sdiv.fix udiv.fix",
        "it has no fixed-point arithmetic; multiply and shift wider integers",
    ),
    (
        "get.fp set.fp reset.fp set.rounding",
        "a kernel cannot read or change the floating-point environment",
    ),
    (
        "addressofreturnaddress frameaddress get.dynamic.area.offset local returnaddress sponentry stack va_ \
      read_ write_register thread.pointer swift. call.preallocated.",
        "a kernel has no stack or registers that it can address",
    ),
    (
        "coro. eh. seh. callbr. experimental.deoptimize experimental.guard",
        "a kernel cannot unwind or be suspended",
    ),
    (
        "adjust.trampoline init.trampoline clear_cache icall. ptrauth. type. public.type. load.relative",
        "a kernel cannot take the address of code",
    ),
    (
        "gc experimental.gc. objc. asan. hwasan. ubsan xray. alloc.token. experimental.stackmap experimental.patchpoint",
        "it needs a runtime library, which a device lacks",
    ),
    (
        "loop.decrement set.loop. start.loop. test.s preserve. codeview. pcmarker reloc.none protected.field.",
        "it is for the back ends of other processors",
    ),
    (
        "experimental.memset.pattern memcpy.element. memmove.element. memset.element. clmul",
        "write it as a loop",
    ),
];

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|start| name.starts_with(start))
}

/// Whether a call to the intrinsic may be dropped.
pub fn is_ignored(name: &str) -> bool {
    is_among(IGNORED, name)
}

/// Whether the intrinsic returns its first argument unchanged.
pub fn is_transparent(name: &str) -> bool {
    is_among(TRANSPARENT, name)
}

/// Returns the name without the types that it is overloaded on: `fma` for `fma.v4f32`.
pub fn stem(name: &str) -> &str {
    let is_type = |part: &str| {
        let is_numbered = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        part.strip_prefix(['i', 'f', 'p', 'v']).is_some_and(is_numbered)
            || part.starts_with("bf16")
            || part.starts_with("tspirv")
    };
    let end = name.match_indices('.').find(|&(at, _)| is_type(&name[at + 1..]));
    end.map_or(name, |(at, _)| &name[..at])
}

/// Returns the [`stem`] of the intrinsic that the instruction calls, if it calls one.
pub fn name_of<'m>(call: Instruction<'m>) -> Option<&'m str> {
    call.callee()?.name().strip_prefix("llvm.").map(stem)
}

/// Returns the error for an intrinsic that has no translation, with the reason if one is known.
pub fn unknown_intrinsic(name: &str) -> Error {
    match REFUSED.iter().find(|(starts, _)| is_among(starts, name)) {
        Some((_, reason)) => {
            unsupported!("SPIR-V has nothing for the intrinsic llvm.{}: {reason}", stem(name))
        }
        None => unsupported!("spirvane does not know the intrinsic llvm.{}", stem(name)),
    }
}
