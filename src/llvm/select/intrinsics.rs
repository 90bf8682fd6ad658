//! LLVM's intrinsics.

use khronos::Decoration;

use super::Selector;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, ValueKind};
use crate::spirv::module::{Dialect, Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// They only tell the optimiser something.
const IGNORED: &str = "assume dbg. donothing fake.use pseudoprobe experimental.noalias.scope.decl instrprof. invariant. \
    lifetime. prefetch sideeffect stackrestore var.annotation trap debugtrap ubsantrap";

/// They give their first argument.
const TRANSPARENT: &str = "annotation arithmetic.fence expect launder.invariant.group \
    ptr.annotation ssa.copy strip.invariant.group threadlocal.address";

/// They have the library's name.
const LIBRARY: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma \
    ldexp log log10 log2 pow rint round sin sinh sqrt tan tanh trunc";

/// How the names start of those that cannot be translated, and why.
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

const EXPECT_ASSUME: &str = "SPV_KHR_expect_assume";

/// LLVM's flag `afn`, which allows the library's faster forms of these.
const APPROXIMATE: u32 = 1 << 6;
const NATIVE: [&str; 10] =
    ["cos", "exp", "exp10", "exp2", "log", "log10", "log2", "sin", "sqrt", "tan"];

/// The library's name for each of these, and how many of its arguments that takes.
const RENAMED: [(&str, &str, usize); 14] = [
    ("abs", "s_abs", 1),
    ("ctlz", "clz", 1),
    ("cttz", "ctz", 1),
    ("fmuladd", "mad", 3),
    ("maxnum", "fmax", 2),
    ("minnum", "fmin", 2),
    ("maximumnum", "fmax", 2),
    ("minimumnum", "fmin", 2),
    ("nearbyint", "rint", 1),
    ("roundeven", "rint", 1),
    ("sadd.sat", "s_add_sat", 2),
    ("ssub.sat", "s_sub_sat", 2),
    ("uadd.sat", "u_add_sat", 2),
    ("usub.sat", "u_sub_sat", 2),
];

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|start| name.starts_with(start))
}

pub fn is_ignored(name: &str) -> bool {
    is_among(IGNORED, name)
}

/// The name without the types that it is overloaded on.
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

/// The stem of the intrinsic that it calls, if it calls one.
pub fn name_of<'m>(call: Instruction<'m>) -> Option<&'m str> {
    call.callee()?.name().strip_prefix("llvm.").map(stem)
}

pub fn unknown_intrinsic(name: &str) -> Error {
    match REFUSED.iter().find(|(starts, _)| is_among(starts, name)) {
        Some((_, reason)) => {
            untyped!("SPIR-V has nothing for the intrinsic llvm.{}: {reason}", stem(name))
        }
        None => untyped!("spirvane does not know the intrinsic llvm.{}", stem(name)),
    }
}

impl<'m> Selector<'_, 'm> {
    /// Gives its value if it has one. None if we do not know it.
    pub(super) fn intrinsic(
        &mut self,
        call: Instruction<'m>,
        name: &str,
    ) -> Result<Option<Option<Typed>>> {
        let name = stem(name);
        if self.effect(call, name)? {
            return Ok(Some(None));
        }
        if name == "ptr.annotation" {
            self.annotate_pointer(call)?;
        }
        Ok(Some(Some(match name {
            "expect" if self.out.permits(EXPECT_ASSUME) => {
                let (value, expected) =
                    (self.operand(call.operand(0))?, self.operand(call.operand(1))?);
                self.out.binary(Opcode::ExpectKHR, value, expected)?
            }
            _ if is_among(TRANSPARENT, name) => self.operand(call.operand(0))?,
            _ => return Ok(self.function_of_arguments(call, name)?.map(Some)),
        })))
    }

    /// False unless it is one that gives no value.
    fn effect(&mut self, call: Instruction<'m>, name: &str) -> Result<bool> {
        let is_translator = self.out.dialect == Dialect::Translator;
        match name {
            "trap" | "ubsantrap" if self.out.dialect != Dialect::Shader => self.trap()?,
            "assume" if self.out.permits(EXPECT_ASSUME) => {
                let truth = self.operand(call.operand(0))?;
                self.out.statement(Opcode::AssumeTrueKHR, &[truth.id])?
            }
            "lifetime.start" if is_translator => self.mark_lifetime(call, Opcode::LifetimeStart)?,
            "lifetime.end" if is_translator => self.mark_lifetime(call, Opcode::LifetimeStop)?,
            "var.annotation" => self.annotate_pointer(call)?,
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.move_bytes(call, name)?
            }
            _ => return Ok(is_ignored(name)),
        }
        Ok(true)
    }

    fn function_of_arguments(
        &mut self,
        call: Instruction<'m>,
        name: &str,
    ) -> Result<Option<Typed>> {
        let ty = self.type_of(call.value())?;
        let constrained = name.strip_prefix("experimental.constrained.");
        match constrained.unwrap_or(name) {
            name if constrained.is_some() || name == "fptrunc.round" => {
                return self.constrained(call, name, ty).map(Some);
            }
            "is.constant" => {
                let is_known =
                    !matches!(call.operand(0).kind(), ValueKind::Local | ValueKind::Global(_));
                return self.out.number(ty, is_known.into()).map(Some);
            }
            // Its second argument says which end stands for a size that is not known.
            "objectsize" => {
                return self
                    .out
                    .number(ty, if call.operand(1).is_zero() { u64::MAX } else { 0 })
                    .map(Some);
            }
            // LangRef gives zero for a target that has no such counter.
            "readcyclecounter" | "readsteadycounter" => return self.out.number(ty, 0).map(Some),
            // Every variable has a fixed size, so there is nothing to restore.
            "stacksave" => return self.out.constant(Opcode::ConstantNull, ty, &[]).map(Some),
            // The rounding is always to nearest, which is 1.
            "get.rounding" | "experimental.widenable.condition" => {
                return self.out.number(ty, 1).map(Some);
            }
            _ if name.starts_with("allow.") => return self.out.number(ty, 1).map(Some),
            _ => {}
        }
        if let Some(ordered @ ("fadd" | "fmul")) = name.strip_prefix("vector.reduce.") {
            let arguments = [self.operand(call.operand(0))?, self.operand(call.operand(1))?];
            return self.reduce(ordered, &arguments).map(Some);
        }
        let count = RENAMED.iter().find(|it| it.0 == name).map_or(usize::MAX, |it| it.2);
        let arguments = call
            .arguments()
            .take(count)
            .map(|it| self.operand(it).and_then(|it| self.promoted(it)));
        let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
        let is_approximate = call.fast_math_flags() & APPROXIMATE != 0 && self.out.bits(ty) == 32;
        if is_approximate && NATIVE.contains(&name) {
            return self.math(&format!("native_{name}"), &arguments).map(Some);
        }
        let Kind::OtherFloat(..) = self.out.lane_kind(ty) else {
            return self.known_computation(name, ty, &arguments);
        };
        let wide = self.out.with_lanes_of(ty, Kind::Float(32))?;
        self.known_computation(name, wide, &arguments)?.map(|it| self.demoted(it, ty)).transpose()
    }

    pub(super) fn math(&mut self, name: &str, operands: &[Typed]) -> Result<Typed> {
        self.flavour.math(self.out, name, operands[0].ty, operands)
    }

    pub fn computation(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Typed> {
        self.known_computation(name, ty, arguments)?.ok_or_else(|| unknown_intrinsic(name))
    }

    fn known_computation(
        &mut self,
        name: &str,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        use Opcode::*;
        if let Some(name) = name.strip_prefix("spv.") {
            return self.target_intrinsic(name, ty, arguments).map(Some);
        }
        if let Some(reduced) = name.strip_prefix("vector.reduce.") {
            return self.reduce(reduced, arguments).map(Some);
        }
        if arguments.first().is_some_and(|it| self.out.lane_kind(it.ty) == Kind::Bool) {
            return self.on_bools(name, ty, arguments);
        }
        if let Some((_, renamed, _)) = RENAMED.iter().find(|it| it.0 == name) {
            return self.math(renamed, arguments).map(Some);
        }
        let mut choose = |opcode, a, b| {
            let is_first = self.out.test(opcode, &[a, b])?;
            self.out.select(is_first, a, b)
        };
        let made = match (name, arguments) {
            ("smax", &[a, b]) => choose(SGreaterThan, a, b),
            ("smin", &[a, b]) => choose(SLessThan, a, b),
            ("umax", &[a, b]) => choose(UGreaterThan, a, b),
            ("umin", &[a, b]) => choose(ULessThan, a, b),
            ("maximum" | "minimum", _) if self.out.dialect == Dialect::Shader => {
                self.math(name, arguments)
            }
            ("maximum" | "minimum", &[a, b]) => self.extreme(name == "maximum", a, b),
            ("powi" | "ldexp", &[base, exponent]) => {
                let exponent = self.exponent(exponent).and_then(|it| self.out.splat(it, ty))?;
                self.math(if name == "powi" { "pown" } else { name }, &[base, exponent])
            }
            _ if LIBRARY.split(' ').any(|known| known == name) => self.math(name, arguments),
            ("lround" | "llround" | "lrint" | "llrint", _) => {
                let whole = self.math(name.trim_start_matches('l'), arguments)?;
                self.out.op(ConvertFToS, ty, &[whole.id])
            }
            ("canonicalize", &[value]) => {
                self.out.float(ty, 1.0).and_then(|one| self.out.binary(FMul, value, one))
            }
            ("ptrmask", &[pointer, mask]) => {
                let (address, byte) = (self.address_bits(pointer)?, self.out.ty(Kind::Int(8))?);
                let masked = self.out.resize(mask, self.out.pointer_bits, true)?;
                let masked = self.out.binary(BitwiseAnd, address, masked)?;
                let (step, bytes) =
                    (self.out.binary(ISub, masked, address)?, self.out.point_at(pointer, byte)?);
                self.out.chain(PtrAccessChain, byte, bytes, &[step.id])
            }
            ("sshl.sat" | "ushl.sat", &[value, count]) => {
                self.saturating_shift(name == "sshl.sat", value, count)
            }
            ("bitreverse", &[value])
                if self.out.dialect != Dialect::Shader
                    && self.out.permits("SPV_KHR_bit_instructions") =>
            {
                self.out.op(BitReverse, ty, &[value.id])
            }
            ("ctpop", &[value]) => self.out.op(BitCount, ty, &[value.id]),
            ("bswap", &[value]) => self.call_byte_swap(value),
            ("bitreverse", &[value]) => self.reverse_bits(value),
            ("fshl" | "fshr", &[high, low, amount]) => {
                self.funnel(name == "fshl", high, low, amount)
            }
            ("fptosi.sat" | "fptoui.sat", &[value]) if self.out.bits(ty) > 1 => {
                let made = self.out.op(
                    if name == "fptosi.sat" { ConvertFToS } else { ConvertFToU },
                    ty,
                    &[value.id],
                )?;
                self.out.decorate(made.id, Decoration::SaturatedConversion, &[]).map(|()| made)
            }
            ("scmp" | "ucmp", &[a, b]) => {
                let less = if name == "scmp" { SLessThan } else { ULessThan };
                let (is_less, is_greater) =
                    (self.out.test(less, &[a, b])?, self.out.test(less, &[b, a])?);
                let rest = self.out.bool_to_number(is_greater, ty, 1)?;
                // NVIDIA's Vulkan driver can fail to compile a select or a difference here.
                if self.out.dialect == Dialect::Shader {
                    let below = self.out.bool_to_number(is_less, ty, u64::MAX)?;
                    return self.out.binary(BitwiseXor, rest, below).map(Some);
                }
                let minus = self.out.number(ty, u64::MAX)?;
                self.out.select(is_less, minus, rest)
            }
            ("frexp" | "modf" | "sincos", &[value]) => {
                let second = self.out.part_type(ty, &[1])?;
                if name == "frexp" && self.out.bits(second) != 32 {
                    return Err(Error::of_width(self.out.bits(second), "an exponent has 32"));
                }
                let place = self.variable(second)?;
                let first = self.math(name, &[value, place])?;
                let second = self.out.op(Load, second, &[place.id])?;
                self.out.op(CompositeConstruct, ty, &[first.id, second.id])
            }
            ("sincospi", &[value]) => {
                let members = [self.math("sinpi", &[value])?, self.math("cospi", &[value])?];
                self.out.build_struct(ty, &members)
            }
            ("convert.from.fp16" | "convert.to.fp16", &[value])
                if self.out.lanes(value.ty).1 != self.out.lanes(ty).1 =>
            {
                Err(untyped!("llvm.{name} converts only one number"))
            }
            ("convert.from.fp16", &[bits]) => {
                let half =
                    self.out.ty(Kind::Float(16)).and_then(|half| self.out.cast(bits, half))?;
                self.demoted(half, ty)
            }
            ("convert.to.fp16", &[value]) => {
                let half =
                    self.out.ty(Kind::Float(16)).and_then(|half| self.demoted(value, half))?;
                self.out.cast(half, ty)
            }
            ("is.fpclass", &[value, mask]) => {
                self.is_in_class(value, self.out.known(mask).unwrap_or(0), ty)
            }
            (_, &[a, b]) if name.ends_with(".with.overflow") => {
                let members = self.with_overflow(&name[..4], a, b)?;
                self.out.build_struct(ty, &members)
            }
            _ => return Ok(None),
        };
        made.map(Some)
    }

    /// As a 32-bit integer. One that is clamped to that has the same effect.
    fn exponent(&mut self, mut exponent: Typed) -> Result<Typed> {
        if self.out.bits(exponent.ty) > 32 {
            for (name, limit) in [("smax", i32::MIN), ("smin", i32::MAX)] {
                let limit = self.out.number(exponent.ty, i64::from(limit) as u64)?;
                exponent = self.computation(name, exponent.ty, &[exponent, limit])?;
            }
        }
        self.out.resize(exponent, 32, true)
    }
}
