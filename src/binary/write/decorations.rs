//! Writes attributes as decorations.
//!
//! The dialect has two spellings for a decoration. On an op it is an attribute, named after the
//! decoration in snake case. In a struct type it is text, with the decoration's own name:
//!
//! ```text
//! {binding = 2 : i32}                      =>   OpDecorate %id Binding 2
//! !spirv.struct<(f32 [0, NonWritable])>    =>   OpMemberDecorate %id 0 NonWritable
//! ```
//!
//! Several of the messages here are upstream's, because its tests check their text.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use super::attributes::literals;
use super::error::WriteResult;
use crate::binary::attribute_text::{self, enum_number, parts};
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Context, Printed};
use crate::spirv::decoration::Argument;
use crate::spirv::grammar::{self, Enum};
use crate::spirv::words::{Id, ModuleBuilder, Opcode, string_words};

/// The name and number of each decoration, by the name of its attribute.
static BY_ATTRIBUTE_NAME: LazyLock<FxHashMap<String, (&str, u32)>> = LazyLock::new(|| {
    grammar::DECORATION.cases.iter().map(|&case| (case.0.to_snake_case(), case)).collect()
});

/// Whether an attribute of this name stands for a decoration.
pub fn is_decoration(attribute_name: &str) -> bool {
    BY_ATTRIBUTE_NAME.contains_key(attribute_name)
}

/// Writes `attributes` as decorations of `id`. An attribute whose name has a dialect's prefix
/// belongs to that dialect, and is left out.
pub fn decorate<'c>(
    context: &Context<'c>,
    module: &mut ModuleBuilder,
    id: Id,
    attributes: impl Iterator<Item = (&'c str, Attribute<'c>)>,
) -> WriteResult {
    for (name, value) in attributes.filter(|(name, _)| !name.contains('.')) {
        let &(name, number) = BY_ATTRIBUTE_NAME.get(name).ok_or_else(|| {
            unsupported!(
                "non-argument attributes expected to have snake-case-ified decoration name, \
                 unhandled attribute with name : {name}"
            )
        })?;
        let is_string = matches!(Argument::of(number), Argument::Text);
        let opcode = if is_string { Opcode::DecorateString } else { Opcode::Decorate };
        let lists = match Argument::of(number) {
            Argument::CacheControl(family) => cache_controls(name, value, family)?,
            _ => vec![arguments(context, name, number, (!value.is_unit()).then_some(value))?],
        };
        for words in lists {
            module.annotations.push_parts(opcode as u16, &[&[id, number], &words])?;
        }
    }
    Ok(())
}

/// Writes a `#spirv.decoration<...>` as a decoration of the parameter `id`.
pub fn decorate_parameter<'c>(
    context: &Context<'c>,
    module: &mut ModuleBuilder,
    id: Id,
    decoration: Attribute<'c>,
) -> WriteResult {
    let name = parts(decoration, grammar::DECORATION.mnemonic)
        .map_or_else(|| decoration.text(), |it| it.keyword().into());
    let (_, words) = type_decoration(context, &name)?;
    Ok(module.decorate(id, words[0], &words[1..])?)
}

/// Parses `Name` or `Name=value`. Returns whether the decoration takes a string, and its words,
/// which are its number and then its arguments.
pub fn type_decoration(context: &Context, text: &str) -> WriteResult<(bool, Vec<u32>)> {
    let (name, value) =
        text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    let number =
        grammar::DECORATION.number(name).ok_or_else(|| invalid!("{name} is no decoration"))?;
    let arguments = match (Argument::of(number), value.and_then(|value| value.parse::<u32>().ok()))
    {
        (Argument::Literal | Argument::Enum(_), Some(word)) => vec![word],
        _ => arguments(
            context,
            name,
            number,
            value.and_then(|value| context.parse_attribute(value)),
        )?,
    };
    Ok((matches!(Argument::of(number), Argument::Text), [&[number][..], &arguments].concat()))
}

/// Returns the words that follow the decoration `number`, which is called `name`.
fn arguments<'c>(
    context: &Context<'c>,
    name: &str,
    number: u32,
    value: Option<Attribute<'c>>,
) -> WriteResult<Vec<u32>> {
    let expected = |what: &str| invalid!("expected {what} for {name}");
    match (Argument::of(number), value) {
        (Argument::None, None) => Ok(Vec::new()),
        (Argument::None, Some(value))
            if enum_number(value, &grammar::DECORATION) == Some(number) =>
        {
            Ok(Vec::new())
        }
        (Argument::None, _) => Err(expected("unit attribute or decoration attribute")),
        (Argument::Literal, value) => literals(
            value
                .filter(|value| value.is_integer())
                .ok_or_else(|| expected("integer attribute"))?,
        ),
        (Argument::Enum(family), value) => {
            let spelled = |value: Attribute| family.number(str::from_utf8(value.to_name()?).ok()?);
            let case =
                value.and_then(|value| spelled(value).or_else(|| enum_number(value, family)));
            Ok(vec![case.ok_or_else(|| {
                let given = value
                    .and_then(Attribute::to_name)
                    .map(String::from_utf8_lossy)
                    .unwrap_or_default();
                invalid!(
                    "invalid {name} decoration attribute {given}; use a case of #spirv.{}",
                    family.mnemonic
                )
            })?])
        }
        (Argument::Text, value) => Ok(string_words(
            value.and_then(Attribute::to_name).ok_or_else(|| expected("a string"))?,
        )?),
        (Argument::Linkage, value) => {
            let (name, kind) = value
                .and_then(|value| linkage(context, value))
                .ok_or_else(|| expected("#spirv.linkage_attributes"))?;
            Ok([string_words(name)?, vec![kind]].concat())
        }
        (Argument::CacheControl(_) | Argument::Unsupported, _) => {
            Err(unsupported!("the dialect has no attribute for the operands of {name} here"))
        }
    }
}

/// Returns the name and the linkage type in a `#spirv.linkage_attributes<...>`.
pub fn linkage<'c>(context: &Context<'c>, attribute: Attribute<'c>) -> Option<(&'c [u8], u32)> {
    let fields = parts(attribute, "linkage_attributes")?;
    let (name, _) = attribute_text::string(context, &fields.field("linkage_name")?.head)?;
    Some((name, grammar::LINKAGE_TYPE.number(fields.field("linkage_type")?.keyword())?))
}

/// Returns the arguments for each entry of a list of cache controls. Each is a decoration of its
/// own.
fn cache_controls(name: &str, list: Attribute, family: &Enum) -> WriteResult<Vec<Vec<u32>>> {
    let control = |entry: Attribute| {
        let [level, case] = &parts(entry, &name.to_snake_case())?.items[..] else { return None };
        Some(vec![level.number()?, family.number(&case.head)?])
    };
    match list
        .elements()
        .into_iter()
        .map(control)
        .collect::<Option<Vec<_>>>()
        .filter(|_| list.is_array())
    {
        Some(controls) if controls.is_empty() => {
            Err(invalid!("expecting non-empty array attribute of {name} for {name}"))
        }
        Some(controls) => Ok(controls),
        None => Err(invalid!("expecting array attribute of {name} for {name}")),
    }
}
