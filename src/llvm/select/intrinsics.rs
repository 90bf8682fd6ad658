//! LLVM's intrinsics.

use khronos::Decoration;

use super::Selector;
use crate::llvm::ir::{Instruction, ValueKind};
use crate::llvm::{Refusal, Result, refusal};
use crate::spirv::module::{Dialect, Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// They only tell the optimiser something.
const IGNORED: &str = "assume dbg. donothing fake.use pseudoprobe experimental.noalias.scope.decl instrprof. invariant. \
    lifetime. prefetch sideeffect var.annotation trap debugtrap ubsantrap";

/// They give their first argument.
const TRANSPARENT: &str = "annotation arithmetic.fence expect launder.invariant.group \
    ptr.annotation ssa.copy strip.invariant.group";

/// They have the library's name.
const LIBRARY: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma \
    ldexp log log10 log2 pow rint round sin sinh sqrt tan tanh trunc";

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

pub fn unknown_intrinsic(name: &str) -> Refusal {
    refusal!("spirvane has no SPIR-V for the intrinsic llvm.{}", stem(name))
}

impl<'m> Selector<'_, 'm> {
    /// Gives its value if it has one. None if we do not know it.
    pub(super) fn intrinsic(&mut self, call: Instruction<'m>, name: &str) -> Result<Option<Option<Typed>>> {
        let name = stem(name);
        if self.effect(call, name)? {
            return Ok(Some(None));
        }
        if name == "ptr.annotation" {
            self.annotate_pointer(call)?;
        }
        Ok(Some(Some(match name {
            "expect" if self.out.permits(EXPECT_ASSUME) => {
                let (value, expected) = (self.operand(call.operand(0))?, self.operand(call.operand(1))?);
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
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => self.move_bytes(call, name)?,
            _ => return Ok(is_ignored(name)),
        }
        Ok(true)
    }

    fn function_of_arguments(&mut self, call: Instruction<'m>, name: &str) -> Result<Option<Typed>> {
        let ty = self.type_of(call.value())?;
        let constrained = name.strip_prefix("experimental.constrained.");
        match constrained.unwrap_or(name) {
            name if constrained.is_some() || name == "fptrunc.round" => return self.constrained(call, name, ty).map(Some),
            "is.constant" => {
                let is_known = !matches!(call.operand(0).kind(), ValueKind::Local | ValueKind::Global(_));
                return self.out.number(ty, is_known.into()).map(Some);
            }
            // Its second argument says which end stands for a size that is not known.
            "objectsize" => return self.out.number(ty, if call.operand(1).is_zero() { u64::MAX } else { 0 }).map(Some),
            "allow.runtime.check" | "allow.ubsan.check" => return self.out.number(ty, 1).map(Some),
            _ => {}
        }
        let count = RENAMED.iter().find(|it| it.0 == name).map_or(usize::MAX, |it| it.2);
        let arguments = call.arguments().take(count).map(|it| self.operand(it).and_then(|it| self.promoted(it)));
        let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
        let is_approximate = call.fast_math_flags() & APPROXIMATE != 0 && self.out.bits(ty) == 32;
        if is_approximate && NATIVE.contains(&name) {
            return self.math(&format!("native_{name}"), &arguments).map(Some);
        }
        let Kind::OtherFloat(..) = self.out.lane_kind(ty) else { return self.known_computation(name, ty, &arguments) };
        let wide = self.out.with_lanes_of(ty, Kind::Float(32))?;
        self.known_computation(name, wide, &arguments)?.map(|it| self.demoted(it, ty)).transpose()
    }

    fn math(&mut self, name: &str, operands: &[Typed]) -> Result<Typed> {
        self.flavour.math(self.out, name, operands[0].ty, operands)
    }

    pub fn computation(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Typed> {
        self.known_computation(name, ty, arguments)?.ok_or_else(|| unknown_intrinsic(name))
    }

    fn known_computation(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Option<Typed>> {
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
                let (step, bytes) = (self.out.binary(ISub, masked, address)?, self.out.point_at(pointer, byte)?);
                self.out.chain(PtrAccessChain, byte, bytes, &[step.id])
            }
            ("sshl.sat" | "ushl.sat", &[value, count]) => self.saturating_shift(name == "sshl.sat", value, count),
            ("bitreverse", &[value]) if self.out.dialect != Dialect::Shader && self.out.permits("SPV_KHR_bit_instructions") => {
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
                    return Err(Refusal::of_width(self.out.bits(second), "an exponent has 32"));
                }
                let place = self.variable(second)?;
                let first = self.math(name, &[value, place])?;
                let second = self.out.op(Load, second, &[place.id])?;
                self.out.op(CompositeConstruct, ty, &[first.id, second.id])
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

    /// It has overflowed if shifting back gives another number.
    fn saturating_shift(&mut self, is_signed: bool, value: Typed, count: Typed) -> Result<Typed> {
        use Opcode::*;
        let shifted = self.out.binary(ShiftLeftLogical, value, count)?;
        let back = self.out.binary(if is_signed { ShiftRightArithmetic } else { ShiftRightLogical }, shifted, count)?;
        let (fits, last) = (self.out.test(IEqual, &[back, value])?, u64::from(self.out.bits(value.ty) - 1));
        let limit = if is_signed {
            let signs = self.out.with_number(ShiftRightArithmetic, value, last)?;
            self.out.with_number(BitwiseXor, signs, (1 << last) - 1)?
        } else {
            self.out.number(value.ty, u64::MAX)?
        };
        self.out.select(fits, shifted, limit)
    }

    /// An intrinsic on `i1`, in which true is 1, or -1 where it has a sign.
    fn on_bools(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Option<Typed>> {
        use Opcode::*;
        let (a, b) = (arguments[0], arguments[arguments.len().min(2) - 1]);
        let mut only = |a, b| self.out.test(LogicalNot, &[b]).and_then(|it| self.out.binary(LogicalAnd, a, it));
        let made = match name {
            "abs" | "ctpop" | "bitreverse" | "fshl" | "sshl.sat" | "ushl.sat" => Ok(a),
            "fshr" => Ok(b),
            "usub.sat" | "ssub.sat" => only(a, b),
            "usub.with.overflow" | "ssub.with.overflow" => {
                let members = [only(b, a)?, self.out.binary(LogicalNotEqual, a, b)?];
                self.out.build_struct(ty, &[members[1], members[0]])
            }
            "ctlz" | "cttz" => self.out.test(LogicalNot, &[a]),
            "umax" | "smin" | "uadd.sat" | "sadd.sat" => self.out.binary(LogicalOr, a, b),
            "umin" | "smax" => self.out.binary(LogicalAnd, a, b),
            "uadd.with.overflow" | "sadd.with.overflow" | "umul.with.overflow" | "smul.with.overflow" => {
                let both = self.out.binary(LogicalAnd, a, b)?;
                let members = match &name[..4] {
                    "umul" => [both, self.out.number(a.ty, 0)?],
                    "smul" => [both, both],
                    _ => [self.out.binary(LogicalNotEqual, a, b)?, both],
                };
                self.out.build_struct(ty, &members)
            }
            "scmp" | "ucmp" => {
                let truth = if name == "scmp" { u64::MAX } else { 1 };
                let words = [self.bool_as_word(a, truth)?, self.bool_as_word(b, truth)?];
                self.computation(name, ty, &words)
            }
            _ => return Ok(None),
        };
        made.map(Some)
    }

    /// Unlike `fmax`, it keeps a NaN, and takes -0 to be less than +0.
    fn extreme(&mut self, is_maximum: bool, a: Typed, b: Typed) -> Result<Typed> {
        let bits = self.out.with_lanes_of(a.ty, Kind::Int(self.out.bits(a.ty)))?;
        let [x, y] = [self.out.cast(a, bits)?, self.out.cast(b, bits)?];
        let merged = self.out.binary(
            if is_maximum { Opcode::BitwiseAnd } else { Opcode::BitwiseOr },
            x,
            y,
        )?;
        let (tied, is_tie) =
            (self.out.cast(merged, a.ty)?, self.out.test(Opcode::FOrdEqual, &[a, b])?);
        let plain = self.math(if is_maximum { "fmax" } else { "fmin" }, &[a, b])?;
        let ordered = self.out.select(is_tie, tied, plain)?;
        let (nan, has_nan) =
            (self.out.binary(Opcode::FAdd, a, b)?, self.out.test(Opcode::Unordered, &[a, b])?);
        self.out.select(has_nan, nan, ordered)
    }

    /// The wrapped result, and whether it has wrapped.
    fn with_overflow(&mut self, name: &str, a: Typed, b: Typed) -> Result<[Typed; 2]> {
        use Opcode::*;
        if self.out.dialect == Dialect::Shader && matches!(name, "uadd" | "usub") {
            let opcode = if name == "uadd" { IAddCarry } else { ISubBorrow };
            let ty = self.out.ty(Kind::Struct([a.ty; 2].into()))?;
            let pair = self.out.op(opcode, ty, &[a.id, b.id])?;
            let (result, carry) = (self.out.extract(pair, &[0])?, self.out.extract(pair, &[1])?);
            return Ok([result, self.out.test_number(INotEqual, carry, 0)?]);
        }
        let opcode = match &name[1..] {
            "add" => IAdd,
            "sub" => ISub,
            _ => IMul,
        };
        let result = self.out.binary(opcode, a, b)?;
        let has_wrapped = match name {
            "uadd" => self.out.test(ULessThan, &[result, a])?,
            "usub" => self.out.test(ULessThan, &[a, b])?,
            "sadd" | "ssub" => {
                let has_fallen = self.out.test(SLessThan, &[result, a])?;
                let should_fall = self.out.test_number(
                    if name == "sadd" { SLessThan } else { SGreaterThan },
                    b,
                    0,
                )?;
                self.out.test(LogicalNotEqual, &[has_fallen, should_fall])?
            }
            "umul" => self
                .math("u_mul_hi", &[a, b])
                .and_then(|high| self.out.test_number(INotEqual, high, 0))?,
            _ => {
                let signs = self.out.with_number(
                    ShiftRightArithmetic,
                    result,
                    (self.out.bits(a.ty) - 1).into(),
                )?;
                self.math("s_mul_hi", &[a, b])
                    .and_then(|high| self.out.test(INotEqual, &[high, signs]))?
            }
        };
        Ok([result, has_wrapped])
    }

    fn reduce(&mut self, name: &str, arguments: &[Typed]) -> Result<Typed> {
        use Opcode::*;
        let (vector, start) = (arguments[arguments.len() - 1], &arguments[..arguments.len() - 1]);
        let ((lane, lanes), mut terms) = (self.out.lanes(vector.ty), start.to_vec());
        for number in 0..lanes {
            let index = self.out.word(number)?;
            terms.push(self.out.op(VectorExtractDynamic, lane, &[vector.id, index.id])?);
        }
        self.reduce_terms(name, terms)
    }

    /// The start is the first of them, if there is one.
    pub(super) fn reduce_terms(&mut self, name: &str, mut terms: Vec<Typed>) -> Result<Typed> {
        use Opcode::*;
        let lane = terms[0].ty;
        let is_bool = self.out.kind(lane) == Kind::Bool;
        let combine = |this: &mut Self, a, b| match name {
            "and" | "mul" | "umin" | "smax" if is_bool => this.out.binary(LogicalAnd, a, b),
            "or" | "umax" | "smin" if is_bool => this.out.binary(LogicalOr, a, b),
            _ if is_bool => this.out.binary(LogicalNotEqual, a, b),
            "add" => this.out.binary(IAdd, a, b),
            "mul" => this.out.binary(IMul, a, b),
            "and" => this.out.binary(BitwiseAnd, a, b),
            "or" => this.out.binary(BitwiseOr, a, b),
            "xor" => this.out.binary(BitwiseXor, a, b),
            "fadd" | "fmul" => {
                let made = this.out.binary(if name == "fadd" { FAdd } else { FMul }, a, b)?;
                // A Vulkan device may regroup what is not so marked.
                if this.out.dialect == Dialect::Shader {
                    this.out.decorate(made.id, Decoration::NoContraction, &[])?;
                }
                Ok(made)
            }
            "fmax" | "fmin" => this.math(name, &[a, b]),
            _ => this.computation(name.trim_start_matches('f'), lane, &[a, b]),
        };
        // Floats that have a start must be taken in order. The rest go in pairs.
        if matches!(name, "fadd" | "fmul") {
            return terms[1..].iter().try_fold(terms[0], |sum, &term| combine(self, sum, term));
        }
        while terms.len() > 1 {
            let pairs = terms.chunks(2).map(|pair| match *pair {
                [a, b] => combine(self, a, b),
                _ => Ok(pair[0]),
            });
            terms = pairs.collect::<Result<_>>()?;
        }
        Ok(terms[0])
    }

    /// Each class of `llvm.is.fpclass` is a range of magnitudes, with a sign unless it is a NaN.
    fn is_in_class(&mut self, value: Typed, mask: u64, ty: Id) -> Result<Typed> {
        use Opcode::*;
        let bits = self.out.bits(value.ty);
        let (sign, normal) =
            (1_u64 << (bits - 1), 1_u64 << [10, 23, 52][bits.ilog2() as usize - 4]);
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        let magnitudes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let nans = [infinity + 1..quiet, quiet..sign].into_iter().zip(0..);
        let classes = (nans.flat_map(|(range, bit)| [(range.clone(), 0, bit), (range, sign, bit)]))
            .chain(
                magnitudes
                    .into_iter()
                    .zip(0..)
                    .flat_map(|(it, n)| [(it.clone(), sign, 5 - n), (it, 0, 6 + n)]),
            );
        let integer = self.out.with_lanes_of(value.ty, Kind::Int(bits))?;
        let (value, mut any) = (self.out.cast(value, integer)?, self.out.number(ty, 0)?);
        for (range, sign, _) in classes.filter(|&(_, _, bit)| mask >> bit & 1 == 1) {
            let offset = self.out.with_number(ISub, value, range.start | sign)?;
            let is_within = self.out.test_number(ULessThan, offset, range.end - range.start)?;
            any = self.out.binary(LogicalOr, any, is_within)?;
        }
        Ok(any)
    }
}
