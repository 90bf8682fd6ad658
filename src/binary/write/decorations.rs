//! Attributes as decorations. An attribute's name is its decoration's, in snake case.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use super::{Writer, Written, literals};
use crate::binary::attribute_text::{self, enum_number, parts};
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Context, Printed};
use crate::spirv::decoration::Argument;
use crate::spirv::grammar::{self, Enum};
use crate::spirv::words::{Id, Opcode, string_words};

static BY_ATTRIBUTE_NAME: LazyLock<FxHashMap<String, (&str, u32)>> = LazyLock::new(|| {
    grammar::DECORATION.cases.iter().map(|&case| (case.0.to_snake_case(), case)).collect()
});

pub fn is_decoration(attribute_name: &str) -> bool {
    BY_ATTRIBUTE_NAME.contains_key(attribute_name)
}

impl<'c> Writer<'_, 'c> {
    /// An attribute with a dialect's prefix belongs to that dialect, and is left out.
    pub(super) fn decorate(
        &mut self,
        id: Id,
        attributes: impl Iterator<Item = (&'c str, Attribute<'c>)>,
    ) -> Written {
        for (name, value) in attributes.filter(|(name, _)| !name.contains('.')) {
            let &(name, number) = BY_ATTRIBUTE_NAME.get(name).ok_or_else(|| {
                untyped!("non-argument attributes expected to have snake-case-ified decoration name, unhandled attribute with name : {name}")
            })?;
            let is_string = matches!(Argument::of(number), Argument::Text);
            let opcode = if is_string { Opcode::DecorateString } else { Opcode::Decorate };
            let lists = match Argument::of(number) {
                Argument::CacheControl(family) => cache_controls(name, value, family)?,
                _ => vec![arguments(
                    self.context,
                    name,
                    number,
                    (!value.is_unit()).then_some(value),
                )?],
            };
            for words in lists {
                self.out.module.annotations.push_parts(opcode as u16, &[&[id, number], &words])?;
            }
        }
        Ok(())
    }

    /// `decoration` is a `#spirv.decoration<...>`.
    pub(super) fn decorate_parameter(&mut self, id: Id, decoration: Attribute<'c>) -> Written {
        let name = parts(decoration, grammar::DECORATION.mnemonic)
            .map_or_else(|| decoration.text(), |it| it.keyword().into());
        let (_, words) = type_decoration(self.context, &name)?;
        Ok(self.out.module.decorate(id, words[0], &words[1..])?)
    }
}

/// For `Name` or `Name=value`: whether it takes a string, then its number and its arguments.
pub fn type_decoration(context: &Context, text: &str) -> Written<(bool, Vec<u32>)> {
    let (name, value) =
        text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    let number =
        grammar::DECORATION.number(name).ok_or_else(|| untyped!("{name} is no decoration"))?;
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

fn arguments<'c>(
    context: &Context<'c>,
    name: &str,
    number: u32,
    value: Option<Attribute<'c>>,
) -> Written<Vec<u32>> {
    let expected = |what: &str| untyped!("expected {what} for {name}");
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
                untyped!(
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
            Err(untyped!("the dialect has no attribute for the operands of {name} here"))
        }
    }
}

pub fn linkage<'c>(context: &Context<'c>, attribute: Attribute<'c>) -> Option<(&'c [u8], u32)> {
    let fields = parts(attribute, "linkage_attributes")?;
    let (name, _) = attribute_text::string(context, &fields.field("linkage_name")?.head)?;
    Some((name, grammar::LINKAGE_TYPE.number(fields.field("linkage_type")?.keyword())?))
}

/// Upstream's tests pin these messages.
fn cache_controls(name: &str, list: Attribute, family: &Enum) -> Written<Vec<Vec<u32>>> {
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
            Err(untyped!("expecting non-empty array attribute of {name} for {name}"))
        }
        Some(controls) => Ok(controls),
        None => Err(untyped!("expecting array attribute of {name} for {name}")),
    }
}
