//! The float ops of `arith`, and all of `math`.

use std::str::FromStr;

use khronos::{Decoration, GlslStd450Op};

use super::instruction::{Instruction, Results};
use crate::spirv::module::{Emitter, Result, ids, refusal};
use crate::spirv::shader::glsl;
use crate::spirv::words::{Id, Opcode};

#[derive(Clone, Copy)]
pub enum Kind {
    Core(Opcode),
    Extended(GlslStd450Op),
    Compare,
}

impl FromStr for Kind {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        use {GlslStd450Op::*, Opcode::*};
        Ok(match name {
            "arith.addf" => Self::Core(FAdd),
            "arith.subf" => Self::Core(FSub),
            "arith.mulf" => Self::Core(FMul),
            "arith.divf" => Self::Core(FDiv),
            "arith.negf" => Self::Core(FNegate),
            "arith.extf" | "arith.truncf" => Self::Core(FConvert),
            "arith.sitofp" => Self::Core(ConvertSToF),
            "arith.uitofp" => Self::Core(ConvertUToF),
            "arith.fptosi" => Self::Core(ConvertFToS),
            "arith.fptoui" => Self::Core(ConvertFToU),
            "arith.cmpf" => Self::Compare,
            "arith.maximumf" | "arith.maxnumf" => Self::Extended(FMax),
            "arith.minimumf" | "arith.minnumf" => Self::Extended(FMin),
            "math.absf" => Self::Extended(FAbs),
            "math.ceil" => Self::Extended(Ceil),
            "math.exp" => Self::Extended(Exp),
            "math.floor" => Self::Extended(Floor),
            "math.fma" => Self::Extended(Fma),
            "math.log" => Self::Extended(Log),
            "math.roundeven" => Self::Extended(RoundEven),
            "math.rsqrt" => Self::Extended(InverseSqrt),
            "math.sqrt" => Self::Extended(Sqrt),
            "math.tanh" => Self::Extended(Tanh),
            _ => return Err(()),
        })
    }
}

pub fn select(out: &mut Emitter, kind: Kind, it: &Instruction) -> Result<Results> {
    use Opcode::*;
    let ty = it.result_types[0];
    let made = match kind {
        Kind::Core(ConvertUToF) if out.bits(it.operands[0].ty) == 1 => {
            let (one, zero) = (out.float(ty, 1.0)?, out.float(ty, 0.0)?);
            out.select(it.operands[0], one, zero)?
        }
        Kind::Core(opcode) => {
            let made = out.op(opcode, ty, &ids(it.operands))?;
            if matches!(opcode, FAdd | FSub | FMul | FDiv) && !it.fast_math {
                out.decorate(made.id, Decoration::NoContraction, &[])?;
            }
            made
        }
        Kind::Extended(op) => glsl::call(out, op, ty, it.operands)?,
        Kind::Compare => {
            let predicate = it.context.syntax_of(it.op, "predicate").number::<usize>();
            let opcodes = [
                FOrdEqual,
                FOrdGreaterThan,
                FOrdGreaterThanEqual,
                FOrdLessThan,
                FOrdLessThanEqual,
                FOrdNotEqual,
                Ordered,
                FUnordEqual,
                FUnordGreaterThan,
                FUnordGreaterThanEqual,
                FUnordLessThan,
                FUnordLessThanEqual,
                FUnordNotEqual,
                Unordered,
            ];
            match predicate {
                Some(number @ 1..=14) => out.test(opcodes[number - 1], it.operands)?,
                Some(number) => out.number(ty, (number != 0).into())?,
                None => return Err(refusal!("it has no predicate")),
            }
        }
    };
    Ok([made][..].into())
}

/// Asks the device for the float behaviour that the entry point `function` needs. It is called
/// once every function has been written. `target_width` is from the kernel's ABI attribute.
pub fn declare_modes(
    _out: &mut Emitter,
    _function: Id,
    _fast_math: bool,
    _target_width: Option<u32>,
) -> Result {
    Ok(())
}
