//! LLVM's intrinsics.

use khronos::{Decoration, MemoryAccess};

use super::Selector;
use super::memory::memory_operands;
use crate::llvm::ir::{Instruction, Linkage, ValueKind};
use crate::llvm::{BYTE_SWAP, Result, refusal};
use crate::spirv::module::{Dialect, Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// They only tell the optimiser something.
const IGNORED: &str = "assume dbg. donothing experimental.noalias.scope.decl instrprof. invariant. \
    lifetime. prefetch sideeffect var.annotation trap debugtrap ubsantrap";

/// They give their first argument.
const TRANSPARENT: &str = "annotation arithmetic.fence expect launder.invariant.group \
    ptr.annotation ssa.copy strip.invariant.group";

/// They have the library's name.
const LIBRARY: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma \
    ldexp log log10 log2 pow rint round sin sinh sqrt tan tanh trunc";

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
            || part.starts_with("tspirv")
    };
    let end = name.match_indices('.').find(|&(at, _)| is_type(&name[at + 1..]));
    end.map_or(name, |(at, _)| &name[..at])
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn intrinsic(&mut self, call: Instruction<'m>, name: &str) -> Result<Option<Typed>> {
        let name = stem(name);
        match name {
            _ if is_ignored(name) => return Ok(None),
            _ if is_among(TRANSPARENT, name) => return self.operand(call.operand(0)).map(Some),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                return self.move_bytes(call, name).map(|()| None);
            }
            _ => {}
        }
        let ty = self.type_of(call.value())?;
        if name == "is.constant" {
            let is_known =
                !matches!(call.operand(0).kind(), ValueKind::Local | ValueKind::Global(_));
            return self.out.number(ty, is_known.into()).map(Some);
        }
        let count = RENAMED.iter().find(|it| it.0 == name).map_or(usize::MAX, |it| it.2);
        let arguments: Vec<_> =
            call.arguments().take(count).map(|it| self.operand(it)).collect::<Result<_>>()?;
        let is_approximate = call.fast_math_flags() & APPROXIMATE != 0 && self.out.bits(ty) == 32;
        if is_approximate && NATIVE.contains(&name) {
            return self.math(&format!("native_{name}"), &arguments).map(Some);
        }
        self.computation(name, ty, &arguments).map(Some)
    }

    fn math(&mut self, name: &str, operands: &[Typed]) -> Result<Typed> {
        self.flavour.math(self.out, name, operands[0].ty, operands)
    }

    pub fn computation(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Typed> {
        use Opcode::*;
        if let Some((_, renamed, _)) = RENAMED.iter().find(|it| it.0 == name) {
            return self.math(renamed, arguments);
        }
        if let Some(name) = name.strip_prefix("spv.") {
            return self.target_intrinsic(name, ty, arguments);
        }
        if let Some(reduced) = name.strip_prefix("vector.reduce.") {
            return self.reduce(reduced, arguments);
        }
        let mut choose = |opcode, a, b| {
            let is_first = self.out.test(opcode, &[a, b])?;
            self.out.select(is_first, a, b)
        };
        match (name, arguments) {
            ("smax", &[a, b]) => choose(SGreaterThan, a, b),
            ("smin", &[a, b]) => choose(SLessThan, a, b),
            ("umax", &[a, b]) => choose(UGreaterThan, a, b),
            ("umin", &[a, b]) => choose(ULessThan, a, b),
            ("maximum" | "minimum", _) if self.out.dialect == Dialect::Shader => {
                self.math(name, arguments)
            }
            ("maximum" | "minimum", &[a, b]) => self.extreme(name == "maximum", a, b),
            ("powi" | "ldexp", &[base, exponent]) if self.out.bits(exponent.ty) == 32 => {
                let exponent = self.out.splat(exponent, ty)?;
                self.math(if name == "powi" { "pown" } else { name }, &[base, exponent])
            }
            _ if name != "ldexp" && LIBRARY.split(' ').any(|known| known == name) => {
                self.math(name, arguments)
            }
            ("ctpop", &[value]) => self.out.op(BitCount, ty, &[value.id]),
            ("bswap", &[value]) => self.call_byte_swap(value),
            ("bitreverse", &[value]) => self.reverse_bits(value),
            ("fshl" | "fshr", &[high, low, amount]) => {
                self.funnel(name == "fshl", high, low, amount)
            }
            ("fptosi.sat" | "fptoui.sat", &[value]) => {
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
                    return self.out.binary(BitwiseXor, rest, below);
                }
                let minus = self.out.number(ty, u64::MAX)?;
                self.out.select(is_less, minus, rest)
            }
            ("frexp" | "modf" | "sincos", &[value]) => {
                let second = self.out.part_type(ty, &[1])?;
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
            _ => Err(refusal!("spirvane has no SPIR-V for the intrinsic llvm.{name}")),
        }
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

    /// By swapping ever larger neighbours.
    fn reverse_bits(&mut self, mut value: Typed) -> Result<Typed> {
        let widths = std::iter::successors(Some(1_u32), |width| Some(width * 2));
        let bits = self.out.bits(value.ty);
        for width in widths.take_while(|&width| width < bits) {
            let lower_halves = u64::MAX / ((1 << width) + 1);
            let low = self.out.with_number(Opcode::BitwiseAnd, value, lower_halves)?;
            let raised = self.out.with_number(Opcode::ShiftLeftLogical, low, width.into())?;
            let high = self.out.with_number(Opcode::ShiftRightLogical, value, width.into())?;
            let lowered = self.out.with_number(Opcode::BitwiseAnd, high, lower_halves)?;
            value = self.out.binary(Opcode::BitwiseOr, raised, lowered)?;
        }
        Ok(value)
    }

    /// It is a function of its own, by whose name a reader may know it for `llvm.bswap` again.
    fn call_byte_swap(&mut self, value: Typed) -> Result<Typed> {
        use Opcode::*;
        let ty = value.ty;
        if !self.byte_swaps.contains_key(&ty) {
            let id = self.out.module.new_id();
            let lanes = Some(self.out.lanes(ty).1).filter(|&lanes| lanes > 1);
            let lanes = lanes.map(|lanes| format!("v{lanes}")).unwrap_or_default();
            let name = format!("{BYTE_SWAP}{lanes}i{}", self.out.bits(ty));
            self.name(id, name.as_bytes());
            // Khronos's reader drops the body, and then needs the linkage of a declaration.
            self.link(id, name.as_bytes(), Linkage::LLVMExternalLinkage, true)?;
            let caller = std::mem::take(&mut self.out.code);
            let signature = self.out.ty(Kind::Other(TypeFunction, [ty, ty].into()))?;
            self.out.statement(Function, &[ty, id, 0, signature])?;
            let (parameter, label) =
                (self.out.op(FunctionParameter, ty, &[])?, self.out.module.new_id());
            self.out.statement(Label, &[label])?;
            let swapped = self.swap_bytes(parameter)?;
            self.out.statement(ReturnValue, &[swapped.id])?;
            self.out.statement(FunctionEnd, &[])?;
            self.body.helpers.0.extend(std::mem::replace(&mut self.out.code, caller).0);
            self.byte_swaps.insert(ty, id);
        }
        self.out.op(FunctionCall, ty, &[self.byte_swaps[&ty], value.id])
    }

    pub fn swap_bytes(&mut self, value: Typed) -> Result<Typed> {
        let (last, mut parts) = (u64::from(self.out.bits(value.ty)) - 8, Vec::new());
        for from in (0..=last).step_by(8) {
            let to = last - from;
            let shift =
                if to > from { Opcode::ShiftLeftLogical } else { Opcode::ShiftRightLogical };
            parts.push((self.out.with_number(shift, value, to.abs_diff(from))?, to));
        }
        // The shifts have cleared all around the outer two.
        for (part, to) in parts.iter_mut().filter(|(_, to)| (8..last).contains(to)) {
            *part = self.out.with_number(Opcode::BitwiseAnd, *part, 0xff << *to)?;
        }
        let merge = |all, &(part, _): &_| self.join_disjoint(all, part);
        parts[1..].iter().try_fold(parts[0].0, merge)
    }

    /// The far half moves in two steps, as one shift by the whole width is undefined.
    fn funnel(&mut self, is_left: bool, high: Typed, low: Typed, amount: Typed) -> Result<Typed> {
        let (mut near, mut far) =
            ((Opcode::ShiftLeftLogical, high), (Opcode::ShiftRightLogical, low));
        if !is_left {
            std::mem::swap(&mut near, &mut far);
        }
        let last = u64::from(self.out.bits(high.ty) - 1);
        let amount = self.out.with_number(Opcode::BitwiseAnd, amount, last)?;
        let rest = self.out.with_number(Opcode::BitwiseXor, amount, last)?;
        let kept = self.out.binary(near.0, near.1, amount)?;
        let started = self.out.with_number(far.0, far.1, 1)?;
        let entered = self.out.binary(far.0, started, rest)?;
        self.join_disjoint(kept, entered)
    }

    /// NVIDIA's Vulkan driver miscompiles an `or` that swaps the bytes of 16 bits, but not a sum.
    fn join_disjoint(&mut self, a: Typed, b: Typed) -> Result<Typed> {
        let is_at_risk = self.out.dialect == Dialect::Shader && self.out.bits(a.ty) == 16;
        self.out.binary(if is_at_risk { Opcode::IAdd } else { Opcode::BitwiseOr }, a, b)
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
            "fadd" => this.out.binary(FAdd, a, b),
            "fmul" => this.out.binary(FMul, a, b),
            "fmax" | "fmin" => this.math(name, &[a, b]),
            _ => this.computation(name.trim_start_matches('f'), lane, &[a, b]),
        };
        // Floats that have a start must be taken in order. The rest go in pairs.
        if !start.is_empty() {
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

    /// `memcpy`, `memmove` and `memset`.
    fn move_bytes(&mut self, call: Instruction<'m>, name: &str) -> Result {
        let count = self.operand(call.operand(2))?;
        if self.out.known(count) == Some(0) {
            return Ok(());
        }
        let is_volatile = call.operand(3).bits() == Some(1);
        let flags = if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
        let byte = self.out.ty(Kind::Int(8))?;
        let target = self.pointer_to(call.operand(0), byte)?;
        let source = match name.starts_with("memset") {
            true => self.operand(call.operand(1))?,
            false => self.pointer_to(call.operand(1), byte)?,
        };
        if name.starts_with("memcpy") {
            let [to, from] = [0, 1].map(|number| call.argument_alignment(number));
            let hints =
                match to.zip(from).is_some_and(|(to, from)| to != from) && self.out.may_use(4) {
                    true => [memory_operands(flags, to), memory_operands(flags, from)].concat(),
                    false => memory_operands(flags, to.min(from)).to_vec(),
                };
            let operands = [&[target.id, source.id, count.id], &hints[..]].concat();
            return self.out.statement(Opcode::CopyMemorySized, &operands);
        }
        // A move to a higher address starts from the end.
        let backwards = (name == "memmove").then(|| {
            let addresses = [self.address_bits(source)?, self.address_bits(target)?];
            Ok::<_, crate::llvm::Refusal>((
                self.out.test(Opcode::ULessThan, &addresses)?,
                self.out.with_number(Opcode::ISub, count, 1)?,
            ))
        });
        let (backwards, hints) = (backwards.transpose()?, memory_operands(flags, None));
        self.repeat(count, |Self { out, .. }, mut index| {
            let mut value = source;
            if let Some((is_backwards, last)) = backwards {
                let mirrored = out.binary(Opcode::ISub, last, index)?;
                index = out.select(is_backwards, mirrored, index)?;
                let from = out.binary(Opcode::PtrAccessChain, source, index)?;
                value = out.op(Opcode::Load, byte, &[&[from.id], &hints[..]].concat())?;
            }
            let to = out.binary(Opcode::PtrAccessChain, target, index)?;
            out.statement(Opcode::Store, &[&[to.id, value.id], &hints[..]].concat())
        })
    }
}
