//! Reads decorations as attributes.
//!
//! On an op, a decoration becomes an attribute that is named after it in snake case. In a struct
//! type it becomes text, with the decoration's own name:
//!
//! ```text
//! OpDecorate %id Binding 2              =>   {binding = 2 : i32}
//! OpMemberDecorate %id 0 NonWritable    =>   !spirv.struct<(f32 [0, NonWritable])>
//! ```
//!
//! A constant or a phi has no op to hold an attribute, and a parameter can hold only one
//! decoration. A *hint* is a decoration that does not change the module's meaning, and on those ids
//! it may be dropped. Any other decoration on them is kept in some other way, or is an error.

use std::rc::Rc;

use heck::ToSnakeCase;
use khronos::Decoration;

use super::attributes::{Attributes, spelling};
use super::error::{ReadResult, not_in_dialect};
use super::index::Index;
use crate::binary::notation::PARAMETER_DECORATION;
use crate::mlir::{Attribute, AttributeExt, Context, Op, Printed};
use crate::spirv::decoration::Argument;
use crate::spirv::words::{Id, Instruction, Operands, ReadError};
use crate::spirv::{self, StorageClass, grammar};

/// Gives `op` an attribute for each decoration of `id`.
#[inline]
pub fn decorate<'c>(
    index: &Index,
    attributes: &mut Attributes<'_, 'c>,
    op: Op<'c>,
    id: Id,
) -> ReadResult {
    for &operands in index.decorations(id) {
        let (number, name, mut arguments) = split(operands)?;
        let (source, name) = (operands.instruction, name.to_snake_case());
        let value = match Argument::of(number) {
            Argument::None | Argument::Unsupported => attributes.context.unit(),
            Argument::Literal => attributes.word(arguments.word()?),
            Argument::Enum(family) if number == Decoration::BuiltIn as u32 => {
                attributes.context.string(&spelling(family, arguments.word()?, source)?)
            }
            Argument::Enum(family) => attributes.enum_case(family, arguments.word()?, source)?,
            Argument::Text => attributes.context.string(&arguments.string()?),
            Argument::Linkage => {
                let linkage_name = attributes.context.string(&arguments.string()?).text();
                let kind = spelling(&grammar::LINKAGE_TYPE, arguments.word()?, source)?;
                attributes.parse(
                    &format!(
                        "#spirv.{name}<linkage_name = {linkage_name}, linkage_type = <{kind}>>"
                    ),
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
                let mut controls = op.attribute(&name).map(Attribute::elements).unwrap_or_default();
                controls.push(attributes.parse(&text, source)?);
                attributes.context.array(&controls)
            }
        };
        arguments.finish()?;
        op.set_attribute(&name, value);
    }
    Ok(())
}

/// Returns a decoration as a struct type spells it, such as `Block` or `MatrixStride=16`.
pub fn type_decoration(context: &Context, operands: Operands) -> ReadResult<Rc<str>> {
    let (number, name, mut arguments) = split(operands)?;
    let text = match Argument::of(number) {
        Argument::None => name.into(),
        Argument::Literal | Argument::Enum(_) => format!("{name}={}", arguments.word()?),
        Argument::Text => {
            format!("{name}={}", context.string(&arguments.string()?).text())
        }
        _ => {
            return Err(not_in_dialect(
                operands.instruction,
                format_args!("a struct cannot have {name}"),
            ));
        }
    };
    arguments.finish().map(|()| text.into())
}

/// Returns the `SpecId` of `id`, which is the only decoration that MLIR prints on a specialization
/// constant.
pub fn spec_id<'c>(
    index: &Index,
    attributes: &Attributes<'_, 'c>,
    id: Id,
) -> ReadResult<Option<Attribute<'c>>> {
    let found = index.decorations(id).iter().find(|it| is(it, Decoration::SpecId));
    found.map(|it| Ok(attributes.word(it.instruction.exactly::<3>()?[2]))).transpose()
}

/// Fails if the constant or phi `id` has a decoration that would be lost.
pub fn check_undecorated(index: &Index, id: Id) -> ReadResult {
    let is_read_elsewhere = |it: &Operands| {
        is(it, Decoration::NonUniform)
            || is(it, Decoration::SpecId)
            || is(it, Decoration::BuiltIn) && index.workgroup_size == Some(id)
    };
    let unplaced = index.decorations(id).iter().find(|it| !is_hint(it) && !is_read_elsewhere(it));
    unplaced.map_or(Ok(()), |&it| Err(no_place(it)))
}

pub fn is_non_uniform(index: &Index, id: Id) -> bool {
    index.decorations(id).iter().any(|it| is(it, Decoration::NonUniform))
}

/// Chooses the one decoration, with no arguments, that the parameter `id` of type `ty` keeps. The
/// order of preference is one that changes the meaning, the aliasing that the dialect requires,
/// `NonUniform`, and then a hint. `NonUniform` can give way because a copy of the parameter can
/// hold it instead.
pub fn parameter_decoration(index: &Index, id: Id, ty: &spirv::Type) -> ReadResult<Option<u32>> {
    let others = index.decorations(id).iter().filter(|it| !is(it, Decoration::NonUniform));
    let (hints, needed): (Vec<&Operands>, _) = others.partition(|it| is_hint(it));
    let is_bare = |it: &Operands| it.rest.len() == 1;
    if let Some(&&unplaced) = needed.iter().find(|it| !is_bare(it) || it.rest != needed[0].rest) {
        return Err(no_place(unplaced));
    }
    let implied = implied_aliasing(ty);
    let non_uniform = is_non_uniform(index, id).then_some(Decoration::NonUniform as u32);
    let hint = || hints.into_iter().find(|it| is_bare(it)).map(|it| it.rest[0]);
    Ok(needed.first().map(|it| it.rest[0]).or(implied).or(non_uniform).or_else(hint))
}

/// Returns the `arg_attrs` of a function whose parameters have `decorations`, if any has one.
pub fn parameter_attributes<'c>(
    attributes: &Attributes<'_, 'c>,
    decorations: &[Option<u32>],
    source: Instruction,
) -> ReadResult<Option<(&'static str, Attribute<'c>)>> {
    if decorations.iter().all(Option::is_none) {
        return Ok(None);
    }
    let dictionary = |&number: &Option<u32>| {
        let Some(number) = number else { return Ok(attributes.context.dictionary(&[])) };
        let name = spelling(&grammar::DECORATION, number, source)?;
        let text = format!("{{{PARAMETER_DECORATION} = #spirv.decoration<{name}>}}");
        attributes.parse(&text, source)
    };
    let all: Vec<_> = decorations.iter().map(dictionary).collect::<ReadResult<_>>()?;
    Ok(Some(("arg_attrs", attributes.context.array(&all))))
}

/// Returns the aliasing decoration that the dialect requires on a parameter of type `ty`, and that
/// newer SPIR-V leaves implied.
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

/// Whether this decoration is a hint, which can be dropped without changing the module's meaning.
pub fn is_hint(operands: &Operands) -> bool {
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

/// Returns the number of a decoration, its name in the dialect, and its arguments.
fn split(mut operands: Operands<'_>) -> ReadResult<(u32, &'static str, Operands<'_>)> {
    let number = operands.word()?;
    let name = grammar::DECORATION
        .case(number)
        .filter(|_| !matches!(Argument::of(number), Argument::Unsupported));
    let name = name.ok_or_else(|| {
        let official =
            Decoration::from_u32(number).map_or(number.to_string(), |it| format!("{it:?}"));
        not_in_dialect(
            operands.instruction,
            format_args!("MLIR's spirv dialect has no attribute for the decoration {official}"),
        )
    })?;
    Ok((number, name, operands))
}

fn is(operands: &Operands, decoration: Decoration) -> bool {
    operands.rest[0] == decoration as u32
}

/// Returns the error for a decoration that its target cannot hold in the dialect.
fn no_place(operands: Operands) -> ReadError {
    not_in_dialect(
        operands.instruction,
        "MLIR's spirv dialect has no place for this decoration on its target",
    )
}
