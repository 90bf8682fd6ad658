//! Decorations as attributes, each named after its decoration in snake case.

use std::rc::Rc;

use heck::ToSnakeCase;
use khronos::Decoration;

use super::{Read, Reader, spelling};
use crate::binary::PARAMETER_DECORATION;
use crate::mlir::{Attribute, AttributeExt, Op, Printed};
use crate::spirv::decoration::Argument;
use crate::spirv::words::{Id, Instruction, Operands};
use crate::spirv::{self, Scalar, StorageClass, grammar};

/// A decoration's number, its name in the dialect, and its arguments.
fn split(mut operands: Operands<'_>) -> Read<(u32, &'static str, Operands<'_>)> {
    let number = operands.word()?;
    let name = grammar::DECORATION
        .case(number)
        .filter(|_| !matches!(Argument::of(number), Argument::Unsupported));
    let name = name.ok_or_else(|| {
        let official =
            Decoration::from_u32(number).map_or(number.to_string(), |it| format!("{it:?}"));
        operands.instruction.fail(format_args!(
            "MLIR's spirv dialect has no attribute for the decoration {official}"
        ))
    })?;
    Ok((number, name, operands))
}

/// Whether a module means the same without it.
fn is_hint(operands: &Operands) -> bool {
    use Decoration::*;
    use khronos::FunctionParameterAttribute::{ByVal, Sext, Sret, Zext};
    match (Decoration::from_u32(operands.rest[0]), &operands.rest[1..]) {
        (Some(FuncParamAttr), [kind]) => {
            ![Zext, Sext, ByVal, Sret].map(|it| it as u32).contains(kind)
        }
        (
            Some(
                RelaxedPrecision | NonWritable | NonReadable | Alignment | MaxByteOffset | Uniform
                | UserSemantic | UserTypeGOOGLE,
            ),
            _,
        ) => true,
        _ => false,
    }
}

impl<'c> Reader<'_, 'c> {
    pub(super) fn word_attribute(&self, word: u32) -> Attribute<'c> {
        Attribute::integer(self.context.mlir_type(&Scalar::I32.into()), (word as i32).into())
    }

    pub(super) fn word_list(&self, words: &[u32]) -> Attribute<'c> {
        self.context.array(&Vec::from_iter(words.iter().map(|&word| self.word_attribute(word))))
    }

    #[inline]
    pub(super) fn decorate(&mut self, op: Op<'c>, id: Id) -> Read {
        for &operands in self.index.decorations(id) {
            let (number, name, mut arguments) = split(operands)?;
            let (source, name) = (operands.instruction, name.to_snake_case());
            let value = match Argument::of(number) {
                Argument::None | Argument::Unsupported => self.context.unit(),
                Argument::Literal => self.word_attribute(arguments.word()?),
                Argument::Enum(family) if number == Decoration::BuiltIn as u32 => {
                    self.context.string(&spelling(family, arguments.word()?, source)?)
                }
                Argument::Enum(family) => self.enum_case(family, arguments.word()?, source)?,
                Argument::Text => self.context.string(&arguments.string()?),
                Argument::Linkage => {
                    let linked = self.context.string(&arguments.string()?).text();
                    let kind = spelling(&grammar::LINKAGE_TYPE, arguments.word()?, source)?;
                    self.parse_attribute(
                        &format!("#spirv.{name}<linkage_name = {linked}, linkage_type = <{kind}>>"),
                        source,
                    )?
                }
                Argument::CacheControl(family) => {
                    let (level, control) =
                        (arguments.word()?, spelling(family, arguments.word()?, source)?);
                    let text = format!(
                        "#spirv.{name}<cache_level = {level}, {} = {control}>",
                        family.mnemonic
                    );
                    let mut controls =
                        op.attribute(&name).map(Attribute::elements).unwrap_or_default();
                    controls.push(self.parse_attribute(&text, source)?);
                    self.context.array(&controls)
                }
            };
            arguments.finish()?;
            op.set_attribute(&name, value);
        }
        Ok(())
    }

    /// As a struct type spells it.
    pub(super) fn type_decoration(&self, operands: Operands) -> Read<Rc<str>> {
        let (number, name, mut arguments) = split(operands)?;
        let text = match Argument::of(number) {
            Argument::None => name.into(),
            Argument::Literal | Argument::Enum(_) => format!("{name}={}", arguments.word()?),
            Argument::Text => {
                format!("{name}={}", self.context.string(&arguments.string()?).text())
            }
            _ => {
                return Err(operands.instruction.fail(format_args!("a struct cannot have {name}")));
            }
        };
        arguments.finish().map(|()| text.into())
    }

    /// For a value that has no op of its own. Whatever is made of it says again if it is `NonUniform`.
    pub(super) fn check_undecorated(&self, id: Id) -> Read {
        let is_lost = |it: &&Operands| !is_hint(it) && it.rest[0] != Decoration::NonUniform as u32;
        self.index.decorations(id).iter().find(is_lost).map_or(Ok(()), |&it| Err(no_place(it)))
    }

    /// A parameter's attribute dictionary. It has room for one decoration, with no arguments.
    pub(super) fn parameter_attributes(
        &mut self,
        parameter: Instruction,
    ) -> Read<Option<Attribute<'c>>> {
        let [ty, id] = parameter.exactly()?;
        let (hints, needed): (Vec<&Operands>, _) =
            self.index.decorations(id).iter().partition(|it| is_hint(it));
        let is_bare = |it: &Operands| it.rest.len() == 1;
        if let Some(&&lost) = needed.iter().find(|it| !is_bare(it) || it.rest != needed[0].rest) {
            return Err(no_place(lost));
        }
        // The dialect insists on what newer SPIR-V takes for granted.
        let is_address = |ty: &spirv::Type| {
            matches!(ty, spirv::Type::Pointer(_, StorageClass::PhysicalStorageBuffer))
        };
        let implied = match self.open_type(ty, parameter)? {
            spirv::Type::Pointer(pointee, _) if is_address(&pointee) => {
                Some(Decoration::AliasedPointer as u32)
            }
            ty => is_address(ty.innermost_element()).then_some(Decoration::Aliased as u32),
        };
        let hint = || hints.into_iter().find(|it| is_bare(it)).map(|it| it.rest[0]);
        let Some(number) = needed.first().map(|it| it.rest[0]).or(implied).or_else(hint) else {
            return Ok(None);
        };
        let name = spelling(&grammar::DECORATION, number, parameter)?;
        self.parse_attribute(
            &format!("{{{PARAMETER_DECORATION} = #spirv.decoration<{name}>}}"),
            parameter,
        )
        .map(Some)
    }
}

fn no_place(operands: Operands) -> crate::spirv::words::ReadError {
    operands.instruction.fail("MLIR's spirv dialect has no place for this decoration on its target")
}
