//! Translates the constants of a module.
//!
//! LLVM spells a constant where it is used, so most of them only become a [`Value`]. It has no
//! specialization constants: each gets the value from `--spec-const`, or else its default, and
//! [`folding`](super::folding) evaluates whatever is computed from them.

use std::fmt::Write;

use khronos::Decoration;

use super::addresses::follow_input;
use super::definitions::Definitions;
use super::fault::{Result, unsupported, unsupported_operands};
use super::folding::Folder;
use super::output::Output;
use super::preamble::Preamble;
use super::specialization::Specialization;
use super::text::{float_text, list, signed};
use super::types::Type;
use super::value::Value;
use crate::spirv::words::{Instruction, Opcode};

/// The state that translating constants keeps: the values from `--spec-const`, and the [`Folder`]
/// that evaluates `OpSpecConstantOp`.
pub struct Constants {
    specialization: Specialization,
    folder: Folder,
}

impl Constants {
    pub fn new(specialization: Specialization) -> Self {
        Self { specialization, folder: Folder::default() }
    }

    /// Records the constant that an instruction defines, and refuses any other instruction.
    pub fn define(
        &mut self,
        source: Instruction,
        preamble: &Preamble,
        definitions: &mut Definitions,
        output: &mut Output,
    ) -> Result {
        use Opcode::*;
        let opcode = source.opcode();
        if !opcode.is_constant() && !matches!(opcode, Undef | ConstantPipeStorage) {
            return Err(unsupported("spirvane has no LLVM IR for it outside a function"));
        }
        let ([type_id, id], mut operands) = source.leading()?;
        let ty = definitions.ty(type_id)?;
        let given = preamble
            .decoration(id, Decoration::SpecId)
            .and_then(|it| self.specialization.get(&it).copied());
        let text = match (opcode, &ty, operands.rest) {
            (ConstantTrue | SpecConstantTrue, ..) => (given != Some(0)).to_string(),
            (ConstantFalse | SpecConstantFalse, ..) => given.is_some_and(|it| it != 0).to_string(),
            (Undef, ..) => "undef".into(),
            (ConstantNull, ..) => ty.zero().text.to_string(),
            (Constant | SpecConstant, ..) if ty.bits() > 0 && ty.part(0).is_none() => {
                let bits = given.unwrap_or(operands.literal(ty.bits().max(32))?)
                    & u64::MAX >> (64 - ty.bits());
                match ty {
                    Type::Float(width) => float_text(bits, width),
                    Type::BFloat => format!("0xR{bits:04X}"),
                    _ => signed(bits, ty.bits()).to_string(),
                }
            }
            (ConstantComposite | SpecConstantComposite, _, parts) => {
                let composite = Value::composite(&ty, &definitions.values_of(parts)?)?;
                definitions.values.insert(id, composite);
                return Ok(());
            }
            (ConstantPipeStorage, _, numbers @ [_, _, _]) if ty.is_pointer() => {
                let (symbol, numbers) = (
                    output.symbol(preamble.name(id), source.offset),
                    list(numbers.iter().map(|&it| Value::i32(it))),
                );
                _ = writeln!(
                    output.globals,
                    "{symbol} = linkonce_odr addrspace(1) global {{ i32, i32, i32 }} {{ {numbers} }}, align 4"
                );
                symbol
            }
            (ConstantSampler, _, &[addressing, is_normalized, filter]) => {
                // These are the bits of OpenCL C's `CLK_` constants for a sampler.
                let bits = (addressing & 7) << 1 | is_normalized & 1 | ((filter & 1) + 1) << 4;
                definitions.samplers.insert(id, (ty, bits));
                return Ok(());
            }
            (SpecConstantOp, _, &[code, ref rest @ ..]) => {
                let opcode = Opcode::from_u32(code).ok_or_else(unsupported_operands)?;
                if !follow_input(definitions, opcode, [type_id, id], rest)? {
                    let saturates = preamble.has_decoration(id, Decoration::SaturatedConversion);
                    let folded = self.folder.fold(definitions, opcode, ty, rest, saturates)?;
                    definitions.values.insert(id, folded);
                }
                return Ok(());
            }
            _ => return Err(unsupported_operands()),
        };
        definitions.values.insert(id, Value::new(ty, text));
        Ok(())
    }
}
