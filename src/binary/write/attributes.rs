//! Reads the attributes of ops as the words that an instruction holds.
//!
//! An integer attribute becomes a literal word. An enum attribute becomes the number that SPIR-V
//! has for its case, which can be found only by printing the attribute and parsing the text. That
//! is slow, so the numbers are cached.

use rustc_hash::FxHashMap;

use super::error::WriteResult;
use crate::binary::attribute_text;
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Op, Printed};
use crate::spirv::grammar::Enum;
use crate::spirv::words::WriteError;

/// Returns the attribute `name` of `op`, or an error if it has none.
pub fn required<'c>(op: Op<'c>, name: &str) -> WriteResult<Attribute<'c>> {
    op.attribute(name).ok_or_else(|| invalid!("it has no '{name}'"))
}

/// Returns the words of an integer attribute, or of an array of them. A negative number is in two's
/// complement.
pub fn literals(attribute: Attribute) -> WriteResult<Vec<u32>> {
    let elements = if attribute.is_array() { attribute.elements() } else { vec![attribute] };
    WriteError::check_length(elements.len())?;
    let word = |element: Attribute| {
        let number = element
            .to_integer()
            .filter(|number| (i32::MIN.into()..=u32::MAX.into()).contains(number));
        number
            .map(|number| number as u32)
            .ok_or_else(|| invalid!("{} is no 32-bit integer", element.text()))
    };
    elements.into_iter().map(word).collect()
}

/// The number of each enum attribute that has been read.
#[derive(Default)]
pub struct EnumNumbers<'c>(FxHashMap<Attribute<'c>, u32>);

impl<'c> EnumNumbers<'c> {
    /// Returns the number that SPIR-V has for the enum attribute `name` of `op`.
    pub fn of(&mut self, op: Op<'c>, name: &str, family: &'static Enum) -> WriteResult<u32> {
        self.number(required(op, name)?, family)
    }

    /// Returns the number of `attribute`. The cache ignores `family`, so this is only for an
    /// inherent attribute, whose family the verifier has checked.
    pub fn number(&mut self, attribute: Attribute<'c>, family: &'static Enum) -> WriteResult<u32> {
        if let Some(&known) = self.0.get(&attribute) {
            return Ok(known);
        }
        let number = attribute_text::enum_number(attribute, family);
        let number = number
            .ok_or_else(|| invalid!("{} is no #spirv.{}", attribute.text(), family.mnemonic))?;
        if let with_operands @ 1.. = number & family.flags_with_unsupported_operands() {
            let flags = family.spelling(with_operands).unwrap_or_default();
            return Err(unsupported!(
                "{flags} needs an operand, for which the dialect has no place; remove it"
            ));
        }
        self.0.insert(attribute, number);
        Ok(number)
    }
}
