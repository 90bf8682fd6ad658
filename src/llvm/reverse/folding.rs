//! Evaluates `OpSpecConstantOp`.
//!
//! SPIR-V allows most arithmetic in a constant, but LLVM has constant expressions for addresses and
//! little else. Every specialization constant has its value by now, so an operation on numbers is
//! computed here, and only one on addresses stays an expression:
//!
//! ```text
//! OpSpecConstantOp %int IMul %six %seven         i32 42
//! OpSpecConstantOp %long ConvertPtrToU %g        i64 ptrtoint (ptr addrspace(1) @g to i64)
//! ```

// The opcodes, which are all imported, include one named `String`.
use std::string::String;

use super::addresses::{Address, chain_operands, is_chain};
use super::body::POISON_LANE;
use super::definitions::Definitions;
use super::fault::{Result, over_limit, unsupported_operands};
use super::operations::{cast_name, integer_operation};
use super::text::{float_text, nearest_half, signed};
use super::types::Type;
use super::value::{Value, check_limits};
use crate::rounding::{exact_for_rounding, round_to_odd};
use crate::spirv::words::Opcode::{self, *};
use crate::spirv::{MAX_TYPE_PARTS, TypeLimit};

/// Returns the value of a constant integer, sign-extended, or 0 or 1 for a constant bool. Returns
/// `None` for anything else, including a constant expression on an address.
fn integer(value: &Value) -> Option<i64> {
    match &*value.text {
        "true" => Some(1),
        // SPIR-V's undefined value is some number, and does not spread as poison does.
        "false" | "zeroinitializer" | "poison" | "undef" if matches!(value.ty, Type::Int(_)) => {
            Some(0)
        }
        _ => value.as_integer(),
    }
}

/// Returns the value of a constant float of 16, 32 or 64 bits, by reading its literal back. Returns
/// `None` for anything else.
fn float(value: &Value) -> Option<f64> {
    let bits_after = |prefix| u64::from_str_radix(value.text.strip_prefix(prefix)?, 16).ok();
    match value.ty {
        Type::Float(_) | Type::BFloat if &*value.text == "zeroinitializer" => Some(0.0),
        Type::BFloat => Some(half::bf16::from_bits(bits_after("0xR")? as u16).into()),
        Type::Float(16) => Some(half::f16::from_bits(bits_after("0xH")? as u16).into()),
        Type::Float(_) => Some(f64::from_bits(bits_after("0x")?)),
        _ => None,
    }
}

/// Rounds a number to the float type `ty`, and returns its literal. Returns `None` for a type that
/// LLVM has no literal of.
fn from_float(number: f64, ty: &Type) -> Option<String> {
    Some(match *ty {
        Type::BFloat => format!("0xR{:04X}", half::bf16::from_f32(round_to_odd(number)).to_bits()),
        Type::Float(16) => float_text(nearest_half(number).to_bits().into(), 16),
        Type::Float(32) => float_text((number as f32).to_bits().into(), 32),
        Type::Float(_) => float_text(number.to_bits(), 64),
        _ => return None,
    })
}

/// Evaluates an operation on integers of `bits` bits. Returns `None` if the opcode is no such
/// operation, and `Some(None)` if the result is undefined, as after a division by zero.
fn on_integers(opcode: Opcode, operands: &[i64], bits: u32) -> Option<Option<i64>> {
    let (a, b) = (*operands.first()?, *operands.last()?);
    // `a` and `b` are the operands as signed numbers, and `x` and `y` as unsigned ones. A unary
    // operation has its one operand in both places.
    let [x, y] = [a, b].map(|it| it as u64 & u64::MAX >> (64 - bits));
    let count = u32::try_from(b).ok().filter(|&count| count < bits);
    Some(match opcode {
        SDiv => a.checked_div(b),
        SRem => a.checked_rem(b),
        SMod => {
            a.checked_rem(b).map(|rest| if rest != 0 && rest ^ b < 0 { rest + b } else { rest })
        }
        UDiv => x.checked_div(y).map(|it| it as i64),
        UMod => x.checked_rem(y).map(|it| it as i64),
        ShiftLeftLogical => count.map(|count| a << count),
        ShiftRightArithmetic => count.map(|count| a >> count),
        ShiftRightLogical => count.map(|count| (x >> count) as i64),
        _ => Some(match opcode {
            SConvert => a,
            UConvert => x as i64,
            SNegate => a.wrapping_neg(),
            Not | LogicalNot => !a,
            IAdd => a.wrapping_add(b),
            ISub => a.wrapping_sub(b),
            IMul => a.wrapping_mul(b),
            BitwiseAnd | LogicalAnd => a & b,
            BitwiseOr | LogicalOr => a | b,
            BitwiseXor => a ^ b,
            IEqual | LogicalEqual => (a == b).into(),
            INotEqual | LogicalNotEqual => (a != b).into(),
            SLessThan => (a < b).into(),
            SLessThanEqual => (a <= b).into(),
            SGreaterThan => (a > b).into(),
            SGreaterThanEqual => (a >= b).into(),
            ULessThan => (x < y).into(),
            ULessThanEqual => (x <= y).into(),
            UGreaterThan => (x > y).into(),
            UGreaterThanEqual => (x >= y).into(),
            _ => return None,
        }),
    })
}

/// Evaluates an operation on floats, or returns `None` if the opcode is no such operation.
fn on_floats(opcode: Opcode, operands: &[f64]) -> Option<f64> {
    let (a, b) = (*operands.first()?, *operands.last()?);
    Some(match opcode {
        FConvert => a,
        FNegate => -a,
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FDiv => a / b,
        FRem => a % b,
        FMod if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        FMod => (a % b).copysign(b),
        _ => return None,
    })
}

/// Returns the literal that an operation on scalars yields. Returns `None` if an operand is no
/// plain number, or if the opcode is no operation on such numbers.
fn on_numbers(opcode: Opcode, ty: &Type, operands: &[Value], saturates: bool) -> Option<String> {
    let most = u64::MAX >> (64 - ty.bits().max(1));
    let from_integer = |number: i64| match ty.bits() {
        1 => (number & 1 == 1).to_string(),
        bits => signed(number as u64, bits).to_string(),
    };
    let (first, bits) = (operands.first()?, operands[0].ty.bits().max(1));
    let unsigned = || integer(first).map(|it| it as u64 & u64::MAX >> (64 - bits));
    let to_float = |it: i128| from_float(exact_for_rounding(it, ty.bits()), ty);
    Some(match opcode {
        // A result that does not fit is undefined, unless the conversion saturates.
        ConvertFToS => {
            from_integer((float(first)? as i64).clamp(-1 - (most >> 1) as i64, (most >> 1) as i64))
        }
        ConvertFToU => from_integer((float(first)? as u64).min(most) as i64),
        SConvert if saturates => {
            from_integer(integer(first)?.clamp(-1 - (most >> 1) as i64, (most >> 1) as i64))
        }
        UConvert if saturates => from_integer(unsigned()?.min(most) as i64),
        Bitcast => match (&first.ty, ty) {
            (&Type::Int(own), &Type::Float(bits)) if own == bits => float_text(unsigned()?, bits),
            (Type::Float(32), Type::Int(_)) => {
                // A NaN is not folded here, because converting it from `f64` may change its bits.
                from_integer((float(first).filter(|it| !it.is_nan())? as f32).to_bits().into())
            }
            (Type::Float(64), Type::Int(_)) => from_integer(float(first)?.to_bits() as i64),
            _ => return None,
        },
        ConvertSToF => to_float(integer(first)?.into())?,
        ConvertUToF => to_float(unsigned()?.into())?,
        _ if first.ty.is_float() => from_float(
            on_floats(opcode, &operands.iter().map(float).collect::<Option<Vec<_>>>()?)?,
            ty,
        )?,
        _ => {
            let numbers: Vec<_> = operands.iter().map(integer).collect::<Option<_>>()?;
            on_integers(opcode, &numbers, bits)?.map_or("poison".into(), from_integer)
        }
    })
}

/// Folds the constants of one module.
#[derive(Default)]
pub struct Folder {
    /// How many parts of composites have been copied, which is limited.
    copied_parts: usize,
}

impl Folder {
    /// Returns the constant that `opcode` makes of the operands in `words`. `saturates` says
    /// whether the result is decorated with `SaturatedConversion`.
    pub fn fold(
        &mut self,
        definitions: &Definitions,
        opcode: Opcode,
        ty: Type,
        words: &[u32],
        saturates: bool,
    ) -> Result<Value> {
        match (opcode, words) {
            (CompositeExtract, &[whole, ref path @ ..]) => {
                let whole = definitions.value(whole)?;
                path.iter().try_fold(whole, |whole, &at| constant_part(&whole, at))
            }
            (CompositeInsert, &[part, whole, ref path @ ..]) => {
                let (part, whole) = (definitions.value(part)?, definitions.value(whole)?);
                self.with_constant_part(&whole, part, path)
            }
            (VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let (first, second) = (definitions.value(first)?, definitions.value(second)?);
                let lane = |&at: &u32| match at.checked_sub(first.ty.lanes().1) {
                    _ if at == POISON_LANE => Ok(ty.lanes().0.poison()),
                    Some(at) => constant_part(&second, at),
                    None => constant_part(&first, at),
                };
                Value::composite(&ty, &lanes.iter().map(lane).collect::<Result<Vec<_>>>()?)
            }
            _ if is_chain(opcode) => {
                let operands = chain_operands(definitions, opcode, words)?;
                let Address { keyword, operands, ty, .. } = Address::new(opcode, &ty, &operands)?;
                Ok(Value::new(ty, format_args!("{keyword} ({operands})")))
            }
            _ => {
                let operands = definitions.values_of(words)?;
                check_limits(&operands)?;
                expression(opcode, ty, &operands, saturates)
            }
        }
    }

    /// Returns a composite with the part at `path` replaced.
    fn with_constant_part(&mut self, whole: &Value, part: Value, path: &[u32]) -> Result<Value> {
        let Some((&place, rest)) = path.split_first() else { return Ok(part) };
        let count = whole.ty.part_count().filter(|&count| count <= u16::MAX.into());
        let parts =
            (0..count.ok_or_else(unsupported_operands)? as u32).map(|at| constant_part(whole, at));
        let mut parts: Vec<_> = parts.collect::<Result<_>>()?;
        // Each insertion copies its composite, so they share one limit.
        self.copied_parts += parts.len();
        if self.copied_parts > MAX_TYPE_PARTS {
            return Err(over_limit(TypeLimit::Parts));
        }
        let old = parts.get_mut(place as usize).ok_or_else(unsupported_operands)?;
        *old = self.with_constant_part(old, part, rest)?;
        Value::composite(&whole.ty, &parts)
    }
}

/// Returns one lane, element or member of a constant.
fn constant_part(whole: &Value, at: u32) -> Result<Value> {
    let part = match (&whole.parts, &*whole.text) {
        (Some(parts), _) => parts.get(at as usize).cloned(),
        (None, "zeroinitializer") => whole.ty.part(at).map(Type::zero),
        (None, "undef" | "poison") => whole.ty.part(at).map(Type::poison),
        _ => None,
    };
    part.ok_or_else(unsupported_operands)
}

/// Evaluates an operation lane by lane, or else returns a constant expression that LLVM has.
fn expression(opcode: Opcode, ty: Type, operands: &[Value], saturates: bool) -> Result<Value> {
    let is_scalar = ty.part_count().is_none();
    if let Some(text) = on_numbers(opcode, &ty, operands, saturates).filter(|_| is_scalar) {
        return Ok(Value::new(ty, text));
    }
    let text = match (opcode, operands, &ty) {
        (Select, [condition, then, otherwise], _) if integer(condition).is_some() => {
            return Ok(if integer(condition) == Some(0) { otherwise } else { then }.clone());
        }
        (_, _, &Type::Vector(ref lane, lanes)) if opcode != Bitcast => {
            let one = |at| {
                let parts = operands.iter().map(|it| constant_part(it, at));
                expression(
                    opcode,
                    Type::clone(lane),
                    &parts.collect::<Result<Vec<_>>>()?,
                    saturates,
                )
            };
            return Value::composite(&ty, &(0..lanes).map(one).collect::<Result<Vec<_>>>()?);
        }
        // These are the only binary operations that LLVM has as constant expressions.
        (IAdd | ISub | BitwiseXor, [a, b], _) => {
            format!("{} ({a}, {b})", integer_operation(opcode).unwrap_or_default())
        }
        (_, [value], _) => {
            let name = cast_name(opcode, &value.ty, &ty).ok_or_else(unsupported_operands)?;
            format!("{name} ({value} to {ty})")
        }
        _ => return Err(unsupported_operands()),
    };
    Ok(Value::new(ty, text))
}
