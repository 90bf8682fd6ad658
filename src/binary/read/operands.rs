//! Makes the op for a regular instruction, from the table that is generated from `SPIRVOps.td`.
//!
//! The table lists an op's operands and attributes in the order of the instruction's words, so one
//! loop reads any of them:
//!
//! ```text
//! %v = OpLoad %float %p Aligned 4   =>   %v = spirv.Load "Function" %p ["Aligned", 4] : f32
//! ```
//!
//! An instruction in a function and one inside an `OpSpecConstantOp` differ only in where the
//! values of their ids come from, so the caller supplies those.

use smallvec::SmallVec;

use super::builder::OpBuilder;
use super::error::{ReadResult, not_in_dialect};
use super::index::{Index, first_operand};
use super::types::TypeReader;
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Type, TypeExt, TypeLike, Value, ops};
use crate::spirv;
use crate::spirv::grammar::{Encoding, OpInfo, Operand};
use crate::spirv::words::{Id, Instruction, Opcode, Operands};

/// Something that can read types and create ops.
pub trait OpReader<'r, 'c: 'r>: TypeReader<'r, 'c> {
    fn builder(&mut self) -> &mut OpBuilder<'r, 'c>;
}

/// Emits the op that `info` describes, with a result of type `ty` if that is given. `words` are the
/// instruction's operands, and `value` returns the value for each id among them.
pub fn regular_op<'r, 'c: 'r, R: OpReader<'r, 'c>>(
    reader: &mut R,
    info: &OpInfo,
    mut words: Operands,
    ty: Option<Type<'c>>,
    mut value: impl FnMut(&mut R, Id) -> ReadResult<Value<'c>>,
) -> ReadResult<Op<'c>> {
    let source = words.instruction;
    let mut operands = SmallVec::<[Value; 4]>::new();
    let mut attributes = SmallVec::<[_; 4]>::new();
    // Operands that the dialect requires to have one type are cast to the result's, if that must
    // match too, and otherwise to that of the first of them.
    let mut shared_type = ty.filter(|_| info.has_same_type_result);
    // An alignment is present only if the mask just before it has the flag `Aligned`.
    let mut is_aligned = false;
    for (number, operand) in info.operands.iter().enumerate() {
        match *operand {
            Operand::Value => {
                let mut operand = value(reader, words.word()?)?;
                if info.same_type_operands >> number & 1 == 1 {
                    operand = with_signedness(
                        reader.builder(),
                        operand,
                        *shared_type.get_or_insert(operand.ty()),
                        source,
                    );
                }
                operands.push(operand);
            }
            Operand::Values => {
                for &id in words.remaining() {
                    operands.push(value(reader, id)?);
                }
            }
            Operand::Attribute { encoding: Encoding::Alignment, .. }
                if !std::mem::take(&mut is_aligned) => {}
            Operand::Attribute { is_optional: true, encoding: Encoding::Enum(_), .. }
                if words.rest.is_empty() => {}
            Operand::Attribute { name, encoding: Encoding::Enum(family), .. }
                if std::ptr::eq(family, &spirv::grammar::IMAGE_OPERANDS) =>
            {
                let flags = image_operands(reader, words.word()?, source)?;
                if flags != 0 {
                    attributes.push((
                        name,
                        reader.builder().attributes.enum_case(family, flags, source)?,
                    ));
                }
            }
            Operand::Attribute { name, encoding, .. } => {
                is_aligned = match (encoding, words.rest) {
                    (Encoding::Enum(family), &[flags, ..]) => family.is_aligned(flags),
                    _ => false,
                };
                attributes.push((name, attribute(reader, encoding, &mut words)?));
            }
        }
    }
    words.finish()?;
    Ok(reader.builder().insert(
        NewOp::new(info.name, &operands).attributes(&attributes).results(ty.as_slice()),
        source,
    ))
}

/// Reads the attribute that is next in `words`.
fn attribute<'r, 'c: 'r>(
    reader: &mut impl OpReader<'r, 'c>,
    encoding: Encoding,
    words: &mut Operands,
) -> ReadResult<Attribute<'c>> {
    let source = words.instruction;
    match encoding {
        Encoding::Enum(family) => match words.word()? {
            flags if flags & family.flags_with_unsupported_operands() == 0 => {
                reader.builder().attributes.enum_case(family, flags, source)
            }
            _ => Err(not_in_dialect(
                source,
                "MLIR's spirv dialect has no place for the ids that its memory access takes",
            )),
        },
        Encoding::EnumId(family) => {
            let builder = reader.builder();
            builder.attributes.enum_case(
                family,
                builder.index.number(words.word()?, source)?,
                source,
            )
        }
        Encoding::Alignment => Ok(reader.builder().attributes.word(words.word()?)),
        Encoding::Literals => Ok(reader.builder().attributes.words(words.remaining())),
        Encoding::Type => Ok(Attribute::of_type(reader.ty(words.word()?, source)?)),
    }
}

/// Returns the image operand flags that the op must have. MLIR's verifier fails an assertion on any
/// but `Bias`, `Lod`, `Grad` and `Sample`, so any other is an error. The exception is a
/// `SignExtend` or `ZeroExtend` that the texel's type already implies, which is dropped.
fn image_operands<'r, 'c: 'r>(
    reader: &mut impl OpReader<'r, 'c>,
    flags: u32,
    source: Instruction,
) -> ReadResult<u32> {
    use khronos::ImageOperands as Flags;
    let mut flags = Flags::from_bits_retain(flags);
    let extension = flags & (Flags::SIGN_EXTEND | Flags::ZERO_EXTEND);
    if !extension.is_empty() && texel_extension(reader, source)? == Some(extension) {
        flags -= extension;
    }
    let unsupported = flags - (Flags::BIAS | Flags::LOD | Flags::GRAD | Flags::SAMPLE);
    match spirv::grammar::IMAGE_OPERANDS.spelling(unsupported.bits()) {
        _ if unsupported.is_empty() => Ok(flags.bits()),
        names => Err(not_in_dialect(
            source,
            format!(
                "MLIR's spirv dialect does not support the image operand {}",
                names.unwrap_or_else(|| format!("{:#x}", unsupported.bits()))
            ),
        )),
    }
}

/// Returns how an image instruction extends its texel if no operand says so, which follows from the
/// signedness of the texel's type.
fn texel_extension<'r, 'c: 'r>(
    reader: &mut impl OpReader<'r, 'c>,
    source: Instruction,
) -> ReadResult<Option<khronos::ImageOperands>> {
    let ty = match (source.opcode(), source.words) {
        (Opcode::ImageWrite, &[_, _, texel, ..]) => {
            reader.builder().index.definition(texel, source)?.words[0]
        }
        (_, words) => words[0],
    };
    let texel = reader.open_type(ty, source)?;
    Ok(match texel.part(None).unwrap_or(texel) {
        spirv::Type::Scalar(spirv::Scalar::Int(_, spirv::Signedness::Signed)) => {
            Some(khronos::ImageOperands::SIGN_EXTEND)
        }
        spirv::Type::Scalar(spirv::Scalar::Int(..)) => Some(khronos::ImageOperands::ZERO_EXTEND),
        _ => None,
    })
}

/// Casts `value` to `ty` if they differ only in signedness. SPIR-V lets the integers of an
/// instruction differ in that, where the dialect requires one type.
#[inline]
pub fn with_signedness<'c>(
    builder: &OpBuilder<'_, 'c>,
    value: Value<'c>,
    ty: Type<'c>,
    source: Instruction,
) -> Value<'c> {
    let shape = |ty: Type<'c>| {
        let (lane, lanes) = ty.lanes().unwrap_or((ty, Vec::new()));
        lane.is_integer().then(|| (lane.bit_width(), lanes))
    };
    match value.ty() != ty && shape(ty).is_some() && shape(ty) == shape(value.ty()) {
        true => {
            builder.insert(NewOp::new(ops::spirv::BITCAST, &[value]).result(ty), source).result()
        }
        false => value,
    }
}

/// Returns the words of `instruction` that `info` describes.
pub fn own_operands<'w>(info: &OpInfo, instruction: Instruction<'w>) -> Operands<'w> {
    Operands { instruction, rest: &instruction.words[first_operand(info.code, info.has_result)..] }
}

/// Returns the ids of the values that `instruction` uses. It must not be a phi or a terminator.
pub fn used_ids<'w>(
    index: &Index,
    instruction: Instruction<'w>,
) -> impl Iterator<Item = &'w Id> + use<'w> {
    const ALL: &[Operand] = &[Operand::Values];
    let (layout, words) = match instruction.opcode() {
        Opcode::FunctionCall => (ALL, instruction.words.get(3..).unwrap_or_default()),
        Opcode::CopyObject | Opcode::CopyLogical => (ALL, &instruction.words[2..]),
        _ => match index.op_info(instruction) {
            Ok(info) => (info.operands, own_operands(info, instruction).rest),
            Err(_) => (ALL, index.as_call(instruction).map_or(&[][..], |(_, ids)| ids)),
        },
    };
    // An attribute that comes before a value is always one word, so words and operands stay in
    // step.
    let kinds = layout.iter().chain(
        std::iter::repeat(&ALL[0])
            .take_while(move |_| matches!(layout.last(), Some(Operand::Values))),
    );
    words
        .iter()
        .zip(kinds)
        .filter(|(_, kind)| !matches!(kind, Operand::Attribute { .. }))
        .map(|(id, _)| id)
}
