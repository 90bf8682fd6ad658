//! The disassembler behind `spirvane llc`'s assembly output.
//!
//! LLVM's tests match the text that upstream's `llc` prints, so this follows its spelling and
//! spacing rather than those of `spirv-dis`. `spirv-as` can read the result. Khronos's grammar
//! gives the kind of each operand, so few opcodes need code of their own.
//!
//! ```text
//! words   0x00040015 2 32 0
//! text    %2 = OpTypeInt 32 0
//! ```

use std::fmt::Write;

use khronos::FPEncoding;
use rspirv::binary::Disassemble;
use rspirv::dr::Operand;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;

use super::module::InlineTypes;
use super::words::{Binary, Id, Instruction, Opcode, Operands, ReadError};

type Read<T = ()> = Result<T, ReadError>;

/// The column at which the comments that begin and end a function start.
const COMMENT_COLUMN: usize = 40;

/// An integer or float type, which decides how a literal is read and printed.
#[derive(Clone, Copy)]
struct Number {
    bits: u32,
    /// The bits of its fraction, if it is a float.
    fraction_bits: Option<u32>,
}

/// The text so far, and what earlier instructions have said that later ones need.
#[derive(Default)]
struct Printer {
    text: String,
    /// A cache of the grammar's entries by opcode, because its own lookup is linear.
    grammar: FxHashMap<u16, &'static grammar::Instruction<'static>>,
    /// Each number type, and each 64-bit value. `OpSwitch` needs the latter, because its literals
    /// are as wide as its selector.
    numbers: FxHashMap<Id, Number>,
    /// The name of each imported instruction set.
    imports: FxHashMap<Id, String>,
    /// The names that `OpName` has given.
    names: FxHashMap<Id, String>,
}

/// Returns the assembly for `binary`. The types in `inline` are printed as raw words. With
/// `has_comments`, each function is marked where it begins and ends.
pub fn print(binary: &Binary, inline: &InlineTypes, has_comments: bool) -> Read<String> {
    let mut printer = Printer::default();
    for instruction in binary.instructions(binary.extent()) {
        let start = printer.text.len();
        printer.text.push('\t');
        printer.record_definition(instruction)?;
        match instruction.words.first().and_then(|&id| inline.get(&(instruction.code, id))) {
            Some(are_ids) => printer.inline_type(instruction, are_ids),
            None => printer.instruction(instruction)?,
        }
        if has_comments {
            printer.comment(instruction, start);
        }
        printer.text.push('\n');
    }
    Ok(printer.text)
}

impl Printer {
    /// Records the number type, instruction set or name that `instruction` defines, if any.
    fn record_definition(&mut self, instruction: Instruction) -> Read {
        let mut operands = instruction.operands();
        match instruction.opcode() {
            opcode @ (Opcode::TypeInt | Opcode::TypeFloat) => {
                let [id, bits] = operands.several()?;
                let encoding = operands.optional().and_then(FPEncoding::from_u32);
                let fraction_bits = match (bits, encoding) {
                    _ if opcode == Opcode::TypeInt => None,
                    (16, Some(FPEncoding::BFloat16KHR)) => Some(7),
                    (16, None) => Some(10),
                    (32, None) => Some(23),
                    (64, None) => Some(52),
                    (8, Some(FPEncoding::Float8E5M2EXT)) => Some(2),
                    (8, Some(FPEncoding::Float8E4M3EXT)) => Some(3),
                    _ => None,
                };
                self.numbers.insert(id, Number { bits, fraction_bits });
            }
            Opcode::ExtInstImport => _ = self.imports.insert(operands.word()?, operands.string()?),
            Opcode::Name => _ = self.names.insert(operands.word()?, operands.string()?),
            _ => {}
        }
        Ok(())
    }

    /// Adds the comment that begins or ends a function. The current line began at byte `start`.
    fn comment(&mut self, instruction: Instruction, start: usize) {
        match (instruction.opcode(), instruction.words) {
            (Opcode::Function, [_, id, ..]) => {
                // The line's leading tab is one byte but eight columns, hence the 7.
                let gap = COMMENT_COLUMN.saturating_sub(self.text.len() - start + 7).max(1);
                let name = self.names.get(id).map_or("", String::as_str).escape_debug();
                _ = write!(self.text, "{:gap$}; -- Begin function {name}", "");
            }
            (Opcode::FunctionEnd, _) => {
                _ = write!(self.text, "\n{:COMMENT_COLUMN$}; -- End function", "")
            }
            _ => {}
        }
    }

    /// Prints a type that the source gave as an opcode and operands, which the grammar may lack.
    /// `are_ids` tells whether each word after the result is an id.
    fn inline_type(&mut self, Instruction { code, words, .. }: Instruction, are_ids: &[bool]) {
        _ = write!(self.text, "OpUnknown({code}, {})", words.len() + 1);
        for (word, &is_id) in words.iter().zip([&true].into_iter().chain(are_ids)) {
            _ = write!(self.text, " {}{word}", if is_id { "%" } else { "" });
        }
    }

    fn instruction(&mut self, instruction: Instruction) -> Read {
        let opcode = instruction.opcode();
        let entry =
            *self.grammar.entry(instruction.code).or_insert_with(|| INSTRUCTION_TABLE.get(opcode));
        if let Some(at) = entry.operands.iter().position(|it| it.kind == OperandKind::IdResult) {
            let id = instruction.words[at];
            _ = write!(self.text, "%{id} = ");
            // If the result's type is wider than a word, record that for a later `OpSwitch`.
            let number = self.numbers.get(&instruction.words[0]).filter(|it| it.bits > 32);
            self.numbers.extend(number.map(|&number| (id, number)));
        }
        _ = write!(self.text, "Op{}", entry.opname);
        let mut operands = instruction.operands();
        for expected in entry.operands {
            while !operands.rest.is_empty() {
                self.operand(expected.kind, &mut operands)?;
                if expected.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
        // Upstream's tests require a space where an access qualifier could be.
        if opcode == Opcode::TypeImage {
            self.text.push(' ');
        }
        Ok(())
    }

    /// Consumes and prints one operand of this kind, with any operands that it introduces.
    fn operand(&mut self, kind: OperandKind, operands: &mut Operands) -> Read {
        use OperandKind::*;
        let words = operands.instruction.words;
        // The first word decides a literal's type: it is a constant's type or a switch's selector.
        let number = || self.numbers.get(&words[0]).copied();
        let number = || number().unwrap_or(Number { bits: 32, fraction_bits: None });
        _ = match kind {
            IdResult => return operands.word().map(drop),
            IdResultType | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => {
                write!(self.text, " %{}", operands.word()?)
            }
            LiteralInteger => write!(self.text, " {}", operands.word()?),
            LiteralString => {
                let escaped = operands.string()?.replace('\\', "\\\\").replace('"', "\\\"");
                write!(self.text, " \"{escaped}\"")
            }
            LiteralContextDependentNumber | PairLiteralIntegerIdRef => {
                let Number { bits, fraction_bits } = number();
                let value = operands.literal(bits)?;
                let text =
                    fraction_bits.map_or(value.to_string(), |it| float_text(value, bits, it));
                let label = operands.optional().map(|id| format!(" %{id}"));
                write!(self.text, " {text}{}", label.unwrap_or_default())
            }
            LiteralExtInstInteger => return self.extended(operands),
            LiteralSpecConstantOpInteger => {
                let opcode = Opcode::from_u32(operands.word()?).unwrap_or(Opcode::Nop);
                _ = write!(self.text, " {opcode:?}");
                // The wrapped instruction has no result type or result of its own, so skip those.
                return self.remaining_operands(
                    INSTRUCTION_TABLE.get(opcode).operands.get(2..).unwrap_or(&[]),
                    operands,
                );
            }
            _ => return self.enumerant(kind, operands),
        };
        Ok(())
    }

    /// Prints all the operands that remain. The last of `expected` also describes any beyond it.
    fn remaining_operands(
        &mut self,
        expected: &[grammar::LogicalOperand],
        operands: &mut Operands,
    ) -> Read {
        for next in expected.iter().chain(expected.last().into_iter().cycle()) {
            if operands.rest.is_empty() {
                break;
            }
            self.operand(next.kind, operands)?;
        }
        Ok(())
    }

    /// Prints the name and operands of an `OpExtInst`'s instruction.
    fn extended(&mut self, operands: &mut Operands) -> Read {
        let (set, number) = (operands.instruction.words[2], operands.word()?);
        let table = self.imports.get(&set).and_then(|name| grammar::ext_inst_table(name));
        let entry = table.and_then(|table| table.lookup_opcode(number));
        let entry = entry.ok_or_else(|| operands.instruction.fail("its set has no such number"))?;
        _ = write!(self.text, " {}", entry.opname);
        self.remaining_operands(entry.operands, operands)
    }

    /// Prints the name of an enum's case or flags, and then the operands that those take.
    fn enumerant(&mut self, kind: OperandKind, operands: &mut Operands) -> Read {
        let unknown = || operands.instruction.fail(format_args!("it has an unknown {kind:?}"));
        let case = operands
            .rest
            .first()
            .and_then(|&word| super::words::decode_enumerant(kind, word))
            .ok_or_else(unknown)?;
        operands.word()?;
        let name = case.disassemble();
        let (name, suffix) = match case {
            Operand::Dim(_) => (name.trim_start_matches("Dim"), ""),
            // These are from `SPV_EXT_descriptor_indexing`. They lost their suffix when they became
            // core, but LLVM still prints it.
            Operand::Capability(it) if (5301..=5312).contains(&(it as u32)) => (&*name, "EXT"),
            Operand::Decoration(khronos::Decoration::NonUniform) => (&*name, "EXT"),
            _ => (&*name, ""),
        };
        _ = write!(self.text, " {name}{suffix}");
        case.additional_operands().iter().try_for_each(|it| self.operand(it.kind, operands))
    }
}

/// Formats the float that has the bits `value` and is `bits` wide. It follows C's `%.17g`,
/// but uses an exponent from 10¹⁶ on. Subnormals, infinities and NaNs are written in hexadecimal,
/// the only form in which `spirv-as` reads them.
fn float_text(value: u64, bits: u32, fraction_bits: u32) -> String {
    let bias = (1 << (bits - fraction_bits - 2)) - 1;
    let sign = if value >> (bits - 1) == 1 { "-" } else { "" };
    let fraction = (value & ((1 << fraction_bits) - 1)) << (52 - fraction_bits);
    let exponent = (value >> fraction_bits) as i32 & (2 * bias + 1);
    match (exponent, fraction) {
        (0, 0) => return format!("{sign}0"),
        (0, _) => return format!("{sign}0x0.{fraction:013x}p{}", 1 - bias),
        // E4M3 has no infinity. Its top exponent holds ordinary numbers, and one NaN.
        _ if fraction_bits == 3 && value & 0x7f != 0x7f => {}
        _ if exponent > 2 * bias => return format!("{sign}0x1.{fraction:013x}p+{}", bias + 1),
        _ => {}
    }
    let magnitude = f64::from_bits(((exponent - bias + 1023) as u64) << 52 | fraction);
    let scientific = format!("{magnitude:.16e}");
    let (digits, power) = scientific.split_once('e').unwrap_or_default();
    let (digits, power) = match power.parse::<i32>().unwrap_or(0) {
        power @ -4..16 => (format!("{magnitude:.*}", (16 - power) as usize), String::new()),
        power => (digits.into(), format!("e{power:+03}")),
    };
    format!("{sign}{}{power}", digits.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::float_text;

    #[test]
    fn floats_are_printed_in_full() {
        let single = |value: f32| float_text(value.to_bits().into(), 32, 23);
        assert_eq!([100.0, -0.0, 0.1].map(single), ["100", "-0", "0.10000000149011612"]);
        assert_eq!(single(1e20), "1.0000000200408773e+20");
        assert_eq!(single(f32::NEG_INFINITY), "-0x1.0000000000000p+128");
        assert_eq!(float_text(0x3e00, 16, 10), "1.5");
        assert_eq!(float_text(0x3fc0, 16, 7), "1.5");
        assert_eq!(float_text(0x3e, 8, 2), "1.5");
        assert_eq!(float_text(0x7e, 8, 3), "448");
    }
}
