//! Works out `OpSpecConstantOp`. LLVM has constant expressions for addresses, and little else.

use super::addresses::is_chain;
use super::globals::{float_text, signed};
use super::operations::{cast_name, integer_operation};
use super::types::Type;
use super::{Read, Translator, Value};
use crate::spirv::words::Opcode::{self, *};
use crate::spirv::{MAX_TYPE_PARTS, TypeLimit};

/// Of a constant integer, extended by its sign, or of a bool.
fn integer(value: &Value) -> Option<i64> {
    match &*value.text {
        "true" => Some(1),
        // SPIR-V's undefined value is some number, and does not spread as poison does.
        "false" | "zeroinitializer" | "poison" | "undef" if matches!(value.ty, Type::Int(_)) => {
            Some(0)
        }
        _ => value.known(),
    }
}

fn float(value: &Value) -> Option<f64> {
    let Type::Float(_) = value.ty else { return None };
    match value.text.strip_prefix("0xH") {
        Some(bits) => u16::from_str_radix(bits, 16).ok().map(|it| half::f16::from_bits(it).into()),
        None if &*value.text == "zeroinitializer" => Some(0.0),
        None => u64::from_str_radix(value.text.strip_prefix("0x")?, 16).ok().map(f64::from_bits),
    }
}

fn from_float(number: f64, bits: u32) -> std::string::String {
    match bits {
        16 => float_text(half::f16::from_f64(number).to_bits().into(), bits),
        32 => float_text((number as f32).to_bits().into(), bits),
        _ => float_text(number.to_bits(), bits),
    }
}

/// The inner None is a result that is not defined, such as that of a division by zero.
fn on_integers(opcode: Opcode, operands: &[i64], bits: u32) -> Option<Option<i64>> {
    let (a, b) = (*operands.first()?, *operands.last()?);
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

/// None unless the operands are numbers, and the instruction is one on those.
fn on_numbers(
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
    saturates: bool,
) -> Option<std::string::String> {
    let most = u64::MAX >> (64 - ty.bits().max(1));
    let from_integer = |number: i64| match ty.bits() {
        1 => (number & 1 == 1).to_string(),
        bits => signed(number as u64, bits).to_string(),
    };
    let (first, bits) = (operands.first()?, operands[0].ty.bits().max(1));
    let unsigned = || integer(first).map(|it| it as u64 & u64::MAX >> (64 - bits));
    // Going through a double would round twice.
    let from_whole = |it: i128| {
        from_float(if ty.bits() == 32 { (it as f32).into() } else { it as f64 }, ty.bits())
    };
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
                from_integer((float(first).filter(|it| !it.is_nan())? as f32).to_bits().into())
            }
            (Type::Float(64), Type::Int(_)) => from_integer(float(first)?.to_bits() as i64),
            _ => return None,
        },
        ConvertSToF => from_whole(integer(first)?.into()),
        ConvertUToF => from_whole(unsigned()?.into()),
        _ if first.ty.is_float() => from_float(
            on_floats(opcode, &operands.iter().map(float).collect::<Option<Vec<_>>>()?)?,
            ty.bits(),
        ),
        _ => {
            let numbers: Vec<_> = operands.iter().map(integer).collect::<Option<_>>()?;
            on_integers(opcode, &numbers, bits)?.map_or("poison".into(), from_integer)
        }
    })
}

impl Translator<'_> {
    /// `words` are the instruction's operands.
    pub(super) fn fold(&mut self, opcode: Opcode, ty: Type, words: &[u32]) -> Read<Value> {
        match (opcode, words) {
            (CompositeExtract, &[whole, ref path @ ..]) => {
                let whole = self.value(whole)?;
                path.iter().try_fold(whole, |whole, &at| self.constant_part(&whole, at))
            }
            (CompositeInsert, &[part, whole, ref path @ ..]) => {
                let (part, whole) = (self.value(part)?, self.value(whole)?);
                self.with_constant_part(&whole, part, path)
            }
            (VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let (first, second) = (self.value(first)?, self.value(second)?);
                let lane = |&at: &u32| match at.checked_sub(first.ty.lanes().1) {
                    _ if at == u32::MAX => Ok(ty.lanes().0.poison()),
                    Some(at) => self.constant_part(&second, at),
                    None => self.constant_part(&first, at),
                };
                self.composite(&ty, &lanes.iter().map(lane).collect::<Read<Vec<_>>>()?)
            }
            _ if is_chain(opcode) => {
                let (keyword, operands, ty) = self.address_of(opcode, ty, words)?;
                Ok(Value::new(ty, format_args!("{keyword} ({operands})")))
            }
            _ => {
                let operands = self.values_of(words)?;
                self.within_limits(&operands)?;
                self.expression(opcode, ty, &operands)
            }
        }
    }

    fn constant_part(&self, whole: &Value, at: u32) -> Read<Value> {
        let part = match (&whole.parts, &*whole.text) {
            (Some(parts), _) => parts.get(at as usize).cloned(),
            (None, "zeroinitializer") => whole.ty.part(at).map(Type::zero),
            (None, "undef" | "poison") => whole.ty.part(at).map(Type::poison),
            _ => None,
        };
        part.ok_or_else(|| self.unsupported())
    }

    fn with_constant_part(&mut self, whole: &Value, part: Value, path: &[u32]) -> Read<Value> {
        let Some((&place, rest)) = path.split_first() else { return Ok(part) };
        let count = whole.ty.part_count().filter(|&count| count <= u16::MAX.into());
        let parts = (0..count.ok_or_else(|| self.unsupported())? as u32)
            .map(|at| self.constant_part(whole, at));
        let mut parts: Vec<_> = parts.collect::<Read<_>>()?;
        // Each insertion copies its composite, so they share one limit.
        self.copied_parts += parts.len();
        if self.copied_parts > MAX_TYPE_PARTS {
            return Err(self.fail(TypeLimit::Parts));
        }
        let old = parts.get_mut(place as usize).ok_or_else(|| self.unsupported())?;
        *old = self.with_constant_part(old, part, rest)?;
        self.composite(&whole.ty, &parts)
    }

    fn expression(&self, opcode: Opcode, ty: Type, operands: &[Value]) -> Read<Value> {
        let saturates =
            self.has_decoration(self.source.words[1], khronos::Decoration::SaturatedConversion);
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
                    let parts = operands.iter().map(|it| self.constant_part(it, at));
                    self.expression(opcode, Type::clone(lane), &parts.collect::<Read<Vec<_>>>()?)
                };
                return self.composite(&ty, &(0..lanes).map(one).collect::<Read<Vec<_>>>()?);
            }
            (IAdd | ISub | BitwiseXor, [a, b], _) => {
                format!("{} ({a}, {b})", integer_operation(opcode).unwrap_or_default())
            }
            (_, [value], _) => {
                let name = cast_name(opcode, &value.ty, &ty).ok_or_else(|| self.unsupported())?;
                format!("{name} ({value} to {ty})")
            }
            _ => return Err(self.unsupported()),
        };
        Ok(Value::new(ty, text))
    }
}
