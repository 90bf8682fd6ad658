//! The instructions of Khronos's extensions, in OpenCL C's names or as LLVM's intrinsics.

use khronos::Scope;

use super::types::Type;
use super::{Read, Translator, Value};
use crate::llvm::opencl::{BIT_OPS, CLOCKS, NARROW_CONVERSION, name_of};
use crate::spirv::text::is_integer_dot;
use crate::spirv::words::Opcode::{self, *};

/// Which of an integer dot product's operands are unsigned.
pub fn unsigned_factors(opcode: Opcode) -> &'static [usize] {
    match opcode {
        UDot | UDotAccSat => &[0, 1, 2, 3],
        SUDot | SUDotAccSat => &[1],
        _ => &[],
    }
}

impl Translator<'_> {
    /// Those that are the same in every environment.
    pub(super) fn as_intrinsic(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Option<Value> {
        let stem = match opcode {
            AssumeTrueKHR => return Some(self.intrinsic("llvm.assume", Type::Void, operands)),
            ExpectKHR => "expect",
            FmaKHR => "fma",
            ArithmeticFenceEXT => "arithmetic.fence",
            BitReverse => "bitreverse",
            _ => return None,
        };
        Some(self.result().intrinsic(&format!("llvm.{stem}.{}", ty.suffix()), ty.clone(), operands))
    }

    pub(super) fn extension(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Read<Option<Value>> {
        let bit_op = BIT_OPS.iter().find(|entry| entry.1.0 == opcode);
        let (name, arguments) = match (opcode, operands, bit_op) {
            (.., Some(&(name, _))) => {
                let mut values = operands.to_vec();
                let first_count = values.len().saturating_sub(2).max(1);
                for count in values.iter_mut().skip(first_count) {
                    *count = self.convert(UConvert, count.clone(), &Type::Int(32));
                }
                (name.into(), self.arguments(&values, &Vec::from_iter(first_count..values.len())))
            }
            (ReadClockKHR, [scope], _) => {
                let scope =
                    scope.known().and_then(|it| name_of(&CLOCKS, Scope::from_u32(it as u32)?));
                let halves = if ty.lanes().1 == 2 { "hilo_" } else { "" };
                (
                    format!("clock_read_{halves}{}", scope.ok_or_else(|| self.unsupported())?),
                    Vec::new(),
                )
            }
            (_, [first, _, ..], _) if is_integer_dot(opcode) && ty.bits() == 32 => {
                let saturates = opcode >= SDotAccSat;
                let values =
                    operands.get(..2 + usize::from(saturates)).ok_or_else(|| self.unsupported())?;
                let (stem, unsigned) =
                    (if saturates { "dot_acc_sat" } else { "dot" }, unsigned_factors(opcode));
                match (first.ty.bits(), first.ty.lanes().1, unsigned.len()) {
                    (8, 4, _) | (16, 2, _) => (stem.into(), self.arguments(values, unsigned)),
                    (32, 1, 0) => {
                        (format!("{stem}_4x8packed_ss_int"), self.arguments(values, &[0, 1]))
                    }
                    (32, 1, 1) => {
                        (format!("{stem}_4x8packed_su_int"), self.arguments(values, &[0, 1]))
                    }
                    (32, 1, _) => {
                        (format!("{stem}_4x8packed_uu_uint"), self.arguments(values, unsigned))
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(self.call(&name, ty.clone(), arguments)))
    }

    /// `OpFConvert` to or from floats of 8 bits, which LLVM has as bytes.
    pub(super) fn convert_narrow(&mut self, ty: Type, value: &Value) -> Read<Value> {
        let name = |ty: &Type| match ty.component() {
            Type::Float8(name) => Ok(*name),
            Type::Float(16) => Ok("FP16"),
            Type::BFloat => Ok("BF16"),
            _ => Err(self.fail("LLVM IR converts floats of 8 bits only to and from those of 16")),
        };
        let name = format!("{NARROW_CONVERSION}{}To{}EXT", name(&value.ty)?, name(&ty)?);
        Ok(self.call(&name, ty, vec![self.argument(value, false)]))
    }
}
