//! Makes MLIR attributes from the words of instructions.
//!
//! The C API cannot construct the `spirv` dialect's attributes, nor a float from its bits, so most
//! are written as text and parsed. That is slow, so each enum case is parsed only once.

use rustc_hash::FxHashMap;

use super::error::{ReadResult, not_in_dialect};
use crate::mlir::{Attribute, AttributeExt, Context};
use crate::spirv::grammar::Enum;
use crate::spirv::words::Instruction;
use crate::spirv::{Scalar, Signedness};

/// Makes attributes. Each method that can fail reports its error at the instruction `source`.
pub struct Attributes<'r, 'c> {
    pub context: &'r Context<'c>,
    enum_cases: FxHashMap<(*const Enum, u32), Attribute<'c>>,
}

impl<'r, 'c> Attributes<'r, 'c> {
    pub fn new(context: &'r Context<'c>) -> Self {
        Self { context, enum_cases: FxHashMap::default() }
    }

    /// Parses the text of an attribute.
    pub fn parse(&self, text: &str, source: Instruction) -> ReadResult<Attribute<'c>> {
        self.context
            .parse_attribute(text)
            .ok_or_else(|| not_in_dialect(source, format_args!("MLIR refuses {text}")))
    }

    /// Returns the attribute for the case, or the set of flags, that is `number` in `family`.
    pub fn enum_case(
        &mut self,
        family: &'static Enum,
        number: u32,
        source: Instruction,
    ) -> ReadResult<Attribute<'c>> {
        if let Some(&known) = self.enum_cases.get(&(family, number)) {
            return Ok(known);
        }
        let text = format!("#spirv.{}<{}>", family.mnemonic, spelling(family, number, source)?);
        let case = self.parse(&text, source)?;
        self.enum_cases.insert((family, number), case);
        Ok(case)
    }

    /// Returns a literal word as an `i32` attribute.
    pub fn word(&self, word: u32) -> Attribute<'c> {
        Attribute::integer(self.context.mlir_type(&Scalar::I32.into()), (word as i32).into())
    }

    /// Returns literal words as an array of `i32` attributes.
    pub fn words(&self, words: &[u32]) -> Attribute<'c> {
        self.context.array(&Vec::from_iter(words.iter().map(|&word| self.word(word))))
    }

    /// Returns the scalar that has these bits.
    pub fn number(
        &self,
        scalar: Scalar,
        bits: u64,
        source: Instruction,
    ) -> ReadResult<Attribute<'c>> {
        match scalar {
            Scalar::Int(..) => Ok(Attribute::integer(
                self.context.mlir_type(&scalar.into()),
                scalar.sign_extend(bits),
            )),
            Scalar::Bool => self.parse(&literal(scalar, bits), source),
            _ => self.parse(&format!("{} : {scalar}", literal(scalar, bits)), source),
        }
    }

    /// Returns a `dense<...>` of the shaped type `ty`. `numbers` has the bits of each element, or
    /// of one that fills them all.
    pub fn dense(
        &self,
        scalar: Scalar,
        numbers: &[u64],
        ty: &dyn std::fmt::Display,
        source: Instruction,
    ) -> ReadResult<Attribute<'c>> {
        let text = match numbers {
            [first, rest @ ..] if rest.iter().all(|bits| bits == first) => literal(scalar, *first),
            _ if scalar == Scalar::Bool => format!(
                "[{}]",
                Vec::from_iter(numbers.iter().map(|&bits| literal(scalar, bits))).join(", ")
            ),
            // Unlike a list of numbers, a string of bytes needs no brackets to match the shape.
            _ => {
                let bytes = numbers
                    .iter()
                    .flat_map(|bits| bits.to_le_bytes().into_iter().take(scalar.bytes() as usize));
                format!("\"0x{}\"", String::from_iter(bytes.map(|byte| format!("{byte:02x}"))))
            }
        };
        self.parse(&format!("dense<{text}> : {ty}"), source)
    }
}

/// Returns the dialect's name for the case, or the set of flags, that is `number` in `family`.
pub fn spelling(family: &Enum, number: u32, source: Instruction) -> ReadResult<String> {
    let missing = || {
        not_in_dialect(
            source,
            format_args!(
                "MLIR's spirv dialect has no {} with the number {number}",
                family.mnemonic
            ),
        )
    };
    family.spelling(number).ok_or_else(missing)
}

/// Returns the text of a scalar. A float is written as its bits, which keeps the payload of a NaN.
fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Int(_, Signedness::Signed) => scalar.sign_extend(bits).to_string(),
        Scalar::Int(..) => bits.to_string(),
        Scalar::Float(_) | Scalar::BFloat16 => format!("{bits:#x}"),
    }
}
