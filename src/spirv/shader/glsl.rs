//! GLSL.std.450, and what it lacks of OpenCL's library, made from what it has.

use khronos::GlslStd450Op::{self, *};

use crate::spirv::module::{Emitter, Kind, Result, Typed, ids, refusal};
use crate::spirv::words::{Id, Opcode};

/// By OpenCL's names. These take floats of 16 and 32 bits only.
const TRANSCENDENTAL: [(&str, GlslStd450Op); 15] = [
    ("acos", Acos),
    ("asin", Asin),
    ("atan", Atan),
    ("atan2", Atan2),
    ("cos", Cos),
    ("cosh", Cosh),
    ("exp", Exp),
    ("exp2", Exp2),
    ("log", Log),
    ("log2", Log2),
    ("pow", Pow),
    ("sin", Sin),
    ("sinh", Sinh),
    ("tan", Tan),
    ("tanh", Tanh),
];

const EXACT: [(&str, GlslStd450Op); 14] = [
    ("ceil", Ceil),
    ("fabs", FAbs),
    ("floor", Floor),
    ("fma", Fma),
    ("fmax", NMax),
    ("fmin", NMin),
    ("frexp", Frexp),
    ("ldexp", Ldexp),
    ("mad", Fma),
    ("modf", Modf),
    ("rint", RoundEven),
    ("s_abs", SAbs),
    ("sqrt", Sqrt),
    ("trunc", Trunc),
];

pub fn call(out: &mut Emitter, op: GlslStd450Op, ty: Id, operands: &[Typed]) -> Result<Typed> {
    let is_narrow = matches!(op, Degrees | Radians) || TRANSCENDENTAL.iter().any(|it| it.1 == op);
    if is_narrow && out.bits(ty) > 32 {
        return Err(refusal!("Vulkan has no {op:?} of a double; use a float"));
    }
    let set = out.module.import("GLSL.std.450")?;
    out.op(Opcode::ExtInst, ty, &[&[set, op as u32], &ids(operands)[..]].concat())
}

/// The result has the type of the first operand.
pub fn apply(out: &mut Emitter, op: GlslStd450Op, operands: &[Typed]) -> Result<Typed> {
    call(out, op, operands[0].ty, operands)
}

pub fn math(out: &mut Emitter, name: &str, ty: Id, operands: &[Typed]) -> Result<Typed> {
    let name = name.trim_start_matches("native_");
    if let Some(&(_, op)) = TRANSCENDENTAL.iter().chain(&EXACT).find(|it| it.0 == name) {
        return call(out, op, ty, operands);
    }
    let bits = out.bits(ty);
    match (name, operands) {
        ("log10", &[x]) => {
            apply(out, Log2, &[x]).and_then(|it| times(out, it, std::f64::consts::LOG10_2))
        }
        ("exp10", &[x]) => {
            times(out, x, std::f64::consts::LOG2_10).and_then(|it| apply(out, Exp2, &[it]))
        }
        ("sincos", &[x, place]) => {
            let cosine = apply(out, Cos, &[x])?;
            out.statement(Opcode::Store, &[place.id, cosine.id])?;
            apply(out, Sin, &[x])
        }
        ("copysign", &[magnitude, sign]) => copy_sign(out, magnitude, sign),
        ("round", &[x]) => round_away(out, x),
        ("pown", &[base, exponent]) => integer_power(out, base, exponent),
        ("clz", &[x]) => {
            let (found, last) = (find_bit(out, FindUMsb, x)?, u64::from(bits - 1));
            let count = out
                .number(found.ty, last)
                .and_then(|last| out.binary(Opcode::ISub, last, found))?;
            out.resize(count, bits, false)
        }
        ("ctz", &[x]) => {
            let found = find_bit(out, FindILsb, x)?;
            let count = out
                .number(found.ty, bits.into())
                .and_then(|all| apply(out, UMin, &[found, all]))?;
            out.resize(count, bits, false)
        }
        ("u_mul_hi" | "s_mul_hi", _) => {
            let opcode =
                if name == "u_mul_hi" { Opcode::UMulExtended } else { Opcode::SMulExtended };
            let pair = out.ty(Kind::Struct([ty; 2].into()))?;
            out.op(opcode, pair, &ids(operands)).and_then(|it| out.extract(it, &[1]))
        }
        (_, &[a, b]) if name.ends_with("_sat") => saturate(out, name, a, b),
        _ => Err(refusal!("Vulkan has no {name}")),
    }
}

fn times(out: &mut Emitter, x: Typed, factor: f64) -> Result<Typed> {
    let (lane, lanes) = out.lanes(x.ty);
    let factor = out.float(lane, factor)?;
    out.binary(if lanes > 1 { Opcode::VectorTimesScalar } else { Opcode::FMul }, x, factor)
}

fn copy_sign(out: &mut Emitter, magnitude: Typed, sign: Typed) -> Result<Typed> {
    let bits = out.bits(magnitude.ty);
    let (ty, top) = (out.with_lanes_of(magnitude.ty, Kind::Int(bits))?, 1 << (bits - 1));
    let low =
        out.cast(magnitude, ty).and_then(|it| out.with_number(Opcode::BitwiseAnd, it, top - 1))?;
    let high = out.cast(sign, ty).and_then(|it| out.with_number(Opcode::BitwiseAnd, it, top))?;
    out.binary(Opcode::BitwiseOr, low, high).and_then(|it| out.cast(it, magnitude.ty))
}

/// GLSL's `Round` may take a half either way.
fn round_away(out: &mut Emitter, x: Typed) -> Result<Typed> {
    let (whole, sign, half) =
        (apply(out, Trunc, &[x])?, apply(out, FSign, &[x])?, out.float(x.ty, 0.5)?);
    let rest = out.binary(Opcode::FSub, x, whole).and_then(|it| apply(out, FAbs, &[it]))?;
    let (is_far, next) = (
        out.test(Opcode::FOrdGreaterThanEqual, &[rest, half])?,
        out.binary(Opcode::FAdd, whole, sign)?,
    );
    out.select(is_far, next, whole)
}

/// GLSL's `Pow` takes no negative base, and no zero to the power of zero.
fn integer_power(out: &mut Emitter, base: Typed, exponent: Typed) -> Result<Typed> {
    let operands =
        [apply(out, FAbs, &[base])?, out.op(Opcode::ConvertSToF, base.ty, &[exponent.id])?];
    let power = apply(out, Pow, &operands)?;
    let is_odd = out
        .with_number(Opcode::BitwiseAnd, exponent, 1)
        .and_then(|it| out.test_number(Opcode::INotEqual, it, 0))?;
    let signed = copy_sign(out, power, base).and_then(|it| out.select(is_odd, it, power))?;
    let (is_zero, one) = (out.test_number(Opcode::IEqual, exponent, 0)?, out.float(base.ty, 1.0)?);
    out.select(is_zero, one, signed)
}

/// Limits the second operand to the room that the first leaves.
fn saturate(out: &mut Emitter, name: &str, a: Typed, b: Typed) -> Result<Typed> {
    use Opcode::{IAdd, ISub};
    let top = 1 << (out.bits(a.ty) - 1);
    let [least, most, zero, ones] = [
        out.number(a.ty, top)?,
        out.number(a.ty, top - 1)?,
        out.number(a.ty, 0)?,
        out.number(a.ty, u64::MAX)?,
    ];
    let limited = match name {
        "u_add_sat" => out.binary(ISub, ones, a).and_then(|room| apply(out, UMin, &[b, room]))?,
        "u_sub_sat" => apply(out, UMin, &[b, a])?,
        "s_add_sat" => {
            let low = apply(out, SMin, &[a, zero]).and_then(|it| out.binary(ISub, least, it))?;
            let high = apply(out, SMax, &[a, zero]).and_then(|it| out.binary(ISub, most, it))?;
            apply(out, SClamp, &[b, low, high])?
        }
        _ => {
            let low = apply(out, SMax, &[a, ones]).and_then(|it| out.binary(ISub, it, most))?;
            let high = apply(out, SMin, &[a, ones]).and_then(|it| out.binary(ISub, it, least))?;
            apply(out, SClamp, &[b, low, high])?
        }
    };
    out.binary(if name.contains("add") { IAdd } else { ISub }, a, limited)
}

/// The two words of each lane of 64 bits, the low one first.
pub fn words(out: &mut Emitter, x: Typed) -> Result<[Typed; 2]> {
    let high = out.with_number(Opcode::ShiftRightLogical, x, 32)?;
    Ok([out.resize(x, 32, false)?, out.resize(high, 32, false)?])
}

/// For an integer of any width. The result has 32 bits, all ones if there is no such bit.
pub fn find_bit(out: &mut Emitter, op: GlslStd450Op, mut x: Typed) -> Result<Typed> {
    if out.bits(x.ty) <= 32 {
        return out.resize(x, 32, op == FindSMsb).and_then(|it| apply(out, op, &[it]));
    }
    if op == FindSMsb {
        x = out
            .with_number(Opcode::ShiftRightArithmetic, x, 63)
            .and_then(|sign| out.binary(Opcode::BitwiseXor, x, sign))?;
    }
    let (find, choose) = if op == FindILsb { (FindILsb, UMin) } else { (FindUMsb, SMax) };
    let [low, high] = words(out, x)?;
    let low = apply(out, find, &[low])?;
    let high =
        apply(out, find, &[high]).and_then(|it| out.with_number(Opcode::BitwiseOr, it, 32))?;
    apply(out, choose, &[low, high])
}

/// `OpBitCount` or `OpBitReverse`, which Vulkan has for 32 bits only.
pub fn on_words(out: &mut Emitter, opcode: Opcode, x: Typed) -> Result<Typed> {
    let (bits, is_count) = (out.bits(x.ty), opcode == Opcode::BitCount);
    let each = |out: &mut Emitter, word: Typed| out.op(opcode, word.ty, &[word.id]);
    if bits <= 32 {
        let mut result = out.resize(x, 32, false).and_then(|it| each(out, it))?;
        if !is_count && bits < 32 {
            result = out.with_number(Opcode::ShiftRightLogical, result, (32 - bits).into())?;
        }
        return out.resize(result, bits, false);
    }
    let [low, high] = words(out, x)?;
    let mut low = each(out, low).and_then(|it| out.resize(it, 64, false))?;
    let high = each(out, high).and_then(|it| out.resize(it, 64, false))?;
    if !is_count {
        low = out.with_number(Opcode::ShiftLeftLogical, low, 32)?;
    }
    out.binary(Opcode::IAdd, low, high)
}

/// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
pub fn convert_saturating(out: &mut Emitter, x: Typed, ty: Id, is_signed: bool) -> Result<Typed> {
    let bits = out.bits(ty) - u32::from(is_signed);
    let (most, bound) = (u64::MAX >> (64 - bits), 2_f64.powi(bits as i32));
    let (convert, least, low) = if is_signed {
        (Opcode::ConvertFToS, !most, -bound)
    } else {
        (Opcode::ConvertFToU, 0, 0.0)
    };
    let mut result = out.op(convert, ty, &[x.id])?;
    for (test, limit, value) in
        [(Opcode::FOrdLessThanEqual, low, least), (Opcode::FOrdGreaterThanEqual, bound, most)]
    {
        let (is_past, value) = (
            out.float(x.ty, limit).and_then(|it| out.test(test, &[x, it]))?,
            out.number(ty, value)?,
        );
        result = out.select(is_past, value, result)?;
    }
    let (is_nan, zero) = (out.test(Opcode::IsNan, &[x])?, out.number(ty, 0)?);
    out.select(is_nan, zero, result)
}
