//! Decorations as attributes, each named after its decoration in snake case.

use std::rc::Rc;

use heck::ToSnakeCase;
use khronos::Decoration;

use super::{Read, Reader, spelling};
use crate::binary::notation::PARAMETER_DECORATION;
use crate::mlir::{Attribute, AttributeExt, Op, Printed, Value};
use crate::spirv::decoration::Argument;
use crate::spirv::words::{Id, Instruction, Opcode, Operands};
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

    /// The one attribute of a specialization constant that MLIR prints.
    pub(super) fn spec_id(&self, id: Id) -> Read<Option<Attribute<'c>>> {
        let found = self.index.decorations(id).iter().find(|it| is(it, Decoration::SpecId));
        found.map(|it| Ok(self.word_attribute(it.instruction.exactly::<3>()?[2]))).transpose()
    }

    /// For a constant or a phi, neither of which has an op that could be decorated. The few
    /// decorations that mean something there are read elsewhere.
    pub(super) fn check_undecorated(&self, id: Id) -> Read {
        let is_kept = |it: &Operands| {
            is(it, Decoration::NonUniform)
                || is(it, Decoration::SpecId)
                || is(it, Decoration::BuiltIn) && self.index.workgroup_size == Some(id)
        };
        let lost = self.index.decorations(id).iter().find(|it| !is_hint(it) && !is_kept(it));
        lost.map_or(Ok(()), |&it| Err(no_place(it)))
    }

    /// Gives `id` a value whose op is another id's, or is printed without its attributes.
    /// If any decoration matters, a copy has them.
    pub(super) fn define_undecorated(
        &mut self,
        id: Id,
        mut value: Value<'c>,
        source: Instruction,
    ) -> Read {
        if !self.index.decorations(id).iter().all(is_hint) {
            let copy = self.call_opcode(Opcode::CopyObject, &[value], value.ty(), source)?;
            self.decorate(copy, id)?;
            value = copy.result();
        }
        self.cursor.values.insert(id, value);
        Ok(())
    }

    /// For an id that has just been bound to a block's argument. What uses a `NonUniform` value
    /// must be given one that says so, and a copy does.
    pub(super) fn keep_non_uniform(&mut self, id: Id, source: Instruction) -> Read {
        if self.is_non_uniform(id)
            && let Some(value) = self.cursor.values.get(id)
        {
            let copy = self.call_opcode(Opcode::CopyObject, &[value], value.ty(), source)?;
            copy.set_attribute("non_uniform", self.context.unit());
            self.cursor.values.insert(id, copy.result());
        }
        Ok(())
    }

    fn is_non_uniform(&self, id: Id) -> bool {
        self.index.decorations(id).iter().any(|it| is(it, Decoration::NonUniform))
    }

    /// A parameter has room for one decoration, with no arguments. `NonUniform` can do without it.
    pub(super) fn parameter_decoration(&mut self, parameter: Instruction) -> Read<Option<u32>> {
        let [ty, id] = parameter.exactly()?;
        let others = self.index.decorations(id).iter().filter(|it| !is(it, Decoration::NonUniform));
        let (hints, needed): (Vec<&Operands>, _) = others.partition(|it| is_hint(it));
        let is_bare = |it: &Operands| it.rest.len() == 1;
        if let Some(&&lost) = needed.iter().find(|it| !is_bare(it) || it.rest != needed[0].rest) {
            return Err(no_place(lost));
        }
        let implied = implied_aliasing(&self.open_type(ty, parameter)?);
        let non_uniform = self.is_non_uniform(id).then_some(Decoration::NonUniform as u32);
        let hint = || hints.into_iter().find(|it| is_bare(it)).map(|it| it.rest[0]);
        Ok(needed.first().map(|it| it.rest[0]).or(implied).or(non_uniform).or_else(hint))
    }

    /// The attribute of a function whose parameters have these decorations, if any has one.
    pub(super) fn parameter_attributes(
        &self,
        decorations: &[Option<u32>],
        source: Instruction,
    ) -> Read<Option<(&'static str, Attribute<'c>)>> {
        if decorations.iter().all(Option::is_none) {
            return Ok(None);
        }
        let dictionary = |&number: &Option<u32>| {
            let Some(number) = number else { return Ok(self.context.dictionary(&[])) };
            let name = spelling(&grammar::DECORATION, number, source)?;
            let text = format!("{{{PARAMETER_DECORATION} = #spirv.decoration<{name}>}}");
            self.parse_attribute(&text, source)
        };
        let all: Vec<_> = decorations.iter().map(dictionary).collect::<Read<_>>()?;
        Ok(Some(("arg_attrs", self.context.array(&all))))
    }
}

/// On a parameter of this type, the dialect insists on what newer SPIR-V takes for granted.
pub fn implied_aliasing(ty: &spirv::Type) -> Option<u32> {
    let is_address = |ty: &spirv::Type| {
        matches!(ty, spirv::Type::Pointer(_, StorageClass::PhysicalStorageBuffer))
    };
    match ty {
        spirv::Type::Pointer(pointee, _) if is_address(pointee) => {
            Some(Decoration::AliasedPointer as u32)
        }
        _ => is_address(ty.innermost_element()).then_some(Decoration::Aliased as u32),
    }
}

fn is(operands: &Operands, decoration: Decoration) -> bool {
    operands.rest[0] == decoration as u32
}

fn no_place(operands: Operands) -> crate::spirv::words::ReadError {
    operands.instruction.fail("MLIR's spirv dialect has no place for this decoration on its target")
}
