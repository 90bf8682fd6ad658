//! Reads attributes and locations by parsing their printed form.
//!
//! MLIR's C API has no accessors for the `spirv` dialect's attributes, and in older releases of
//! MLIR none for a file location. The writer needs what is in both, so it prints them and takes the
//! text apart.

use crate::mlir::{Attribute, AttributeExt, Context, Location, Printed};
use crate::spirv::grammar::Enum;
use crate::spirv::scan::string_length;
use crate::spirv::syntax::Syntax;

/// Returns the parsed text of `attribute`, if it is a `#spirv.mnemonic<...>`.
pub fn parts(attribute: Attribute, mnemonic: &str) -> Option<Syntax> {
    Some(Syntax::parse(&attribute.text()))
        .filter(|it| it.head.strip_prefix("#spirv.") == Some(mnemonic))
}

/// Returns the number that SPIR-V has for `attribute`, if it is a case or a set of flags of
/// `family`.
pub fn enum_number(attribute: Attribute, family: &Enum) -> Option<u32> {
    family.number(parts(attribute, family.mnemonic)?.words().next()?)
}

/// Returns the bytes of the string literal that `text` starts with, and the text after it.
pub fn string<'c, 't>(context: &Context<'c>, text: &'t str) -> Option<(&'c [u8], &'t str)> {
    let (literal, rest) = text.split_at(string_length(text).filter(|_| text.starts_with('"'))?);
    Some((context.parse_attribute(literal)?.to_name()?, rest))
}

/// Returns the first file that `location` names, as a quoted literal, with the line and column.
pub fn file_position(location: Location) -> Option<(String, u32, u32)> {
    let text = location.text();
    let mut rest = &text[..];
    loop {
        rest = &rest[rest.find('"')?..];
        let (file, after) = rest.split_at(string_length(rest)?);
        if let Some(position) = after.strip_prefix(':') {
            let mut numbers = position.split(|c: char| !c.is_ascii_digit()).map(str::parse);
            return Some((file.into(), numbers.next()?.ok()?, numbers.next()?.unwrap_or(0)));
        }
        rest = after;
    }
}
