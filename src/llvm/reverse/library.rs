//! OpenCL.std, and the conversions and relations that are functions in OpenCL C.

use khronos::FPRoundingMode;
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;

use super::function::ATTRIBUTES;
use super::types::{Type, list};
use super::{Environment, Read, Translator, Value};
use crate::llvm::opencl::{CORE, name_of};
use crate::spirv::words::Opcode::{self, *};

impl Translator<'_> {
    pub(super) fn extended(&mut self, ty: Type, words: &[u32]) -> Read<Value> {
        let (entry, words) = match words {
            [set, number, rest @ ..] if self.opencl_sets.contains(set) => {
                (OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(*number), rest)
            }
            _ => {
                return Err(
                    self.fail("spirvane has LLVM IR only for the instructions of OpenCL.std")
                );
            }
        };
        let entry = entry.ok_or_else(|| self.unsupported())?;
        let (name, mut operands) = (entry.opname, self.operands_by(entry.operands, words)?);
        let (is_load, is_store) = (name.starts_with("vload"), name.starts_with("vstore"));
        let moved = operands.first().filter(|_| is_store).map_or(&ty, |data| &data.ty);
        // An untyped pointer does not say what it points at.
        let pointee = match name {
            _ if name.contains("_half") => Some(Type::Float(16)),
            _ if is_load || is_store => Some(moved.lanes().0.clone()),
            "fract" | "modf" | "sincos" => Some(ty.clone()),
            "frexp" | "lgamma_r" | "remquo" => Some(ty.with_lane(Type::Int(32))),
            _ => None,
        };
        if let Some(pointee) = pointee {
            operands.iter_mut().for_each(|it| *it = it.pointing_at(&pointee));
        }
        let unsigned: &[usize] = match name {
            _ if name.starts_with("u_") => &[0, 1, 2],
            "nan" => &[0],
            "s_upsample" | "shuffle" | "prefetch" => &[1],
            "shuffle2" => &[2],
            _ if is_load => &[0],
            _ if is_store => &[1],
            _ => &[],
        };
        let symbol = match (self.options.environment, name) {
            (_, "printf") => return self.print(ty, &operands),
            (Environment::SpirvIr, _) if is_load => {
                format!("__spirv_ocl_{name}_R{}", ty.c_name(false))
            }
            (Environment::SpirvIr, "nan") if matches!(ty.lanes().0, Type::BFloat) => {
                format!("__spirv_ocl_nan_R{}", self.argument(&ty.poison(), false).1)
            }
            (Environment::SpirvIr, _) => format!("__spirv_ocl_{name}"),
            (_, "fclamp" | "fmax_common" | "fmin_common") => {
                name[1..].trim_end_matches("_common").into()
            }
            _ if is_load || is_store => {
                let mode = name
                    .ends_with("_r")
                    .then(|| FPRoundingMode::from_u32(operands.pop()?.known()? as u32));
                let mode = mode.map(|mode| {
                    mode.map(|it| format!("_{it:?}").to_lowercase())
                        .ok_or_else(|| self.unsupported())
                });
                operands.truncate(if is_load { 2 } else { 3 });
                let lanes =
                    operands.first().filter(|_| is_store).map_or(&ty, |data| &data.ty).lanes().1;
                let stem = name.trim_end_matches("_r");
                stem.strip_suffix('n').map_or(stem.into(), |stem| format!("{stem}{lanes}"))
                    + &mode.transpose()?.unwrap_or_default()
            }
            _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name).into(),
        };
        let mut arguments = self.arguments(&operands, unsigned);
        let read = if is_load { Some(1) } else { (name == "prefetch").then_some(0) };
        if let Some(number) = read.filter(|&number| number < operands.len()) {
            arguments[number] = self.qualified(&operands[number], false, "K", |own| own);
        }
        Ok(self.call(&symbol, ty, arguments))
    }

    fn print(&mut self, ty: Type, operands: &[Value]) -> Read<Value> {
        let format = &operands.first().ok_or_else(|| self.unsupported())?.ty;
        let symbol = if self.options.environment == Environment::SpirvIr {
            "_Z18__spirv_ocl_printfPU3AS2cz"
        } else {
            "printf"
        };
        self.declare_callee(symbol, format_args!("spir_func {ty} @{symbol}({format}, ...)"));
        let text = format!(
            "call spir_func {ty} ({format}, ...) @{symbol}({}) {ATTRIBUTES}",
            list(operands)
        );
        Ok(self.result().emit_call(ty, &text))
    }

    pub(super) fn library(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Read<Option<Value>> {
        Ok(Some(match (opcode, operands) {
            (Dot, _) => self.call("dot", ty.clone(), self.arguments(operands, &[])),
            (BitCount, [value]) => {
                let count = self.call("popcount", value.ty.clone(), self.arguments(operands, &[]));
                self.convert(UConvert, count, ty)
            }
            (Any | All, [truths]) => {
                let signs =
                    self.convert(SConvert, truths.clone(), &truths.ty.with_lane(Type::Int(8)));
                self.call_for_truths(
                    if opcode == Any { "any" } else { "all" },
                    ty,
                    32,
                    self.arguments(&[signs], &[]),
                )
            }
            (IsNan | IsInf | IsFinite | IsNormal | SignBitSet, [value]) => {
                let bits = if value.ty.lanes().1 == 1 { 32 } else { value.ty.bits() };
                self.call_for_truths(
                    name_of(&CORE, opcode).unwrap_or_default(),
                    ty,
                    bits,
                    self.arguments(operands, &[]),
                )
            }
            (
                ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert
                | FConvert | SatConvertSToU | SatConvertUToS,
                [value],
            ) => {
                let modes = if matches!(opcode, SatConvertSToU | SatConvertUToS) {
                    "_sat".into()
                } else {
                    self.conversion_modes()
                };
                let name = format!(
                    "convert_{}{modes}",
                    ty.c_name(matches!(opcode, ConvertFToU | UConvert | SatConvertSToU))
                );
                self.call(
                    &name,
                    ty.clone(),
                    vec![self.argument(
                        value,
                        matches!(opcode, ConvertUToF | UConvert | SatConvertUToS),
                    )],
                )
            }
            _ => return Ok(None),
        }))
    }
}
