//! Reads each `OpType...` instruction into a [`Type`].
//!
//! Only structs add to the module's text, because every other type is spelled in full where it is
//! used. Types that LLVM cannot have, or that nest too deeply, are refused here.

use std::rc::Rc;

use khronos::{Decoration, FPEncoding, StorageClass};

use super::definitions::Definitions;
use super::fault::{Result, invalid, over_limit, unsupported_operands};
use super::options::{Environment, Options};
use super::output::Output;
use super::preamble::Preamble;
use super::text::list;
use super::types::{Object, Struct, Type};
use crate::llvm::opencl::{self, FLOATS_OF_8_BITS, name_of};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{MAX_TYPE_DEPTH, TypeLimit};

/// The most lanes in a vector. There is a limit because some instructions are written once for
/// each lane.
const MAX_LANES: u32 = 1024;

/// Records the type that an instruction declares.
pub fn declare(
    source: Instruction,
    options: &Options,
    preamble: &Preamble,
    definitions: &mut Definitions,
    output: &mut Output,
) -> Result {
    use Opcode::*;
    let ([id], mut operands) = source.leading()?;
    let mut named_struct = |name: &str, members: Option<Vec<Type>>, is_packed| {
        let definition = match &members {
            None => "opaque".into(),
            Some(members) if is_packed => format!("<{{ {} }}>", list(members)),
            Some(members) => format!("{{ {} }}", list(members)),
        };
        let spelling =
            output.define_type(if name.is_empty() { "structtype" } else { name }, &definition);
        Type::Struct(Rc::new(Struct::new(
            id,
            spelling,
            members,
            is_packed,
            preamble.pointer_bytes(),
        )))
    };

    let ty = match (source.opcode(), operands.rest) {
        (TypeVoid, []) => Type::Void,
        (TypeBool, []) => Type::Int(1),
        (TypeInt, &[bits @ 2..=64, _]) => Type::Int(bits),
        (TypeFloat, &[bits @ (16 | 32 | 64)]) => Type::Float(bits),
        (TypeFloat, &[bits, encoding]) => match (bits, FPEncoding::from_u32(encoding)) {
            (16, Some(FPEncoding::BFloat16KHR)) => Type::BFloat,
            (8, Some(encoding)) => {
                Type::Float8(name_of(&FLOATS_OF_8_BITS, encoding).ok_or_else(unsupported_operands)?)
            }
            _ => return Err(unsupported_operands()),
        },
        (opcode @ (TypeVector | TypeVectorIdEXT), &[lane, lanes]) => {
            let lanes =
                if opcode == TypeVector { lanes } else { constant_word(definitions, lanes)? };
            match definitions.ty(lane)? {
                lane if lane.bits() > 0
                    && lane.part(0).is_none()
                    && (1..=MAX_LANES).contains(&lanes) =>
                {
                    Type::Vector(lane.into(), lanes)
                }
                _ => return Err(unsupported_operands()),
            }
        }
        (TypeMatrix, &[column, count]) => Type::Array(definitions.ty(column)?.into(), count.into()),
        (TypeCooperativeMatrixKHR, &[component, ref ids @ ..]) if ids.len() == 4 => {
            let numbers =
                ids.iter().map(|&it| constant_word(definitions, it)).collect::<Result<_>>()?;
            let component = Some(definitions.ty(component)?).filter(|it| it.bits() > 1);
            object(
                options,
                source.opcode(),
                Some(component.ok_or_else(unsupported_operands)?),
                numbers,
            )
        }
        (TypeArray, &[element, length]) => {
            let length = definitions.value(length)?.as_integer().and_then(|it| it.try_into().ok());
            Type::Array(definitions.ty(element)?.into(), length.ok_or_else(unsupported_operands)?)
        }
        (TypePointer, &[class, pointee]) => {
            Type::Pointer(address_space(class)?, definitions.ty(pointee)?.into())
        }
        // These give only an address space, so they point at bytes. A forward pointer is
        // replaced when its own instruction comes.
        (TypeForwardPointer | TypeUntypedPointerKHR, &[class]) => {
            Type::Pointer(address_space(class)?, Type::Int(8).into())
        }
        (TypeFunction, [_, ..]) => Type::Function,
        (TypeStruct, members) => {
            let members = members.iter().map(|&it| definitions.ty(it)).collect::<Result<_>>()?;
            let is_packed = preamble.has_decoration(id, Decoration::CPacked);
            named_struct(preamble.name(id).unwrap_or_default(), Some(members), is_packed)
        }
        (TypeOpaque, _) => named_struct(&operands.string()?, None, false),
        (TypeImage, &[texel, ref numbers @ ..]) if (6..=7).contains(&numbers.len()) => {
            let texel =
                Some(definitions.ty(texel)?).filter(|it| matches!(it, Type::Void) || it.bits() > 1);
            // The access qualifier is optional, and its default is read-only.
            let numbers = numbers.iter().copied().chain([0]).take(7).collect();
            object(options, source.opcode(), Some(texel.ok_or_else(unsupported_operands)?), numbers)
        }
        (TypeSampledImage, &[image]) => {
            let image = definitions.ty(image)?;
            let image =
                image.object().filter(|it| it.name == "Image").ok_or_else(unsupported_operands)?;
            object(options, source.opcode(), image.texel.clone(), image.numbers.clone())
        }
        (TypePipe, numbers @ [_])
        | (
            TypeSampler | TypeEvent | TypeDeviceEvent | TypeQueue | TypeReserveId | TypePipeStorage
            | TypeNamedBarrier,
            numbers @ [],
        ) => object(options, source.opcode(), None, numbers.into()),
        _ => return Err(unsupported_operands()),
    };
    // A pointer to a function needs a vendor's extension, and no composite can hold a function.
    let has_function = matches!(ty.part(0).or(ty.pointee()), Some(Type::Function));
    if has_function {
        return Err(unsupported_operands());
    }
    if ty.depth() > MAX_TYPE_DEPTH {
        return Err(over_limit(TypeLimit::Depth));
    }
    definitions.types.insert(id, ty);
    Ok(())
}

/// Returns SPIR's address space for a storage class.
fn address_space(class: u32) -> Result<u32> {
    let space = StorageClass::from_u32(class).and_then(opencl::address_space);
    space.ok_or_else(|| invalid(format_args!("OpenCL has no storage class {class}")))
}

/// Returns the low 32 bits of an operand that must be a constant integer.
fn constant_word(definitions: &Definitions, id: Id) -> Result<u32> {
    definitions.value(id)?.as_integer().map(|it| it as u32).ok_or_else(unsupported_operands)
}

/// Returns the type of an opaque object.
fn object(options: &Options, opcode: Opcode, texel: Option<Type>, numbers: Vec<u32>) -> Type {
    let address_space = match opcode {
        Opcode::TypeImage
        | Opcode::TypeSampledImage
        | Opcode::TypePipe
        | Opcode::TypePipeStorage
        | Opcode::TypeCooperativeMatrixKHR => 1,
        Opcode::TypeSampler => 2,
        _ => 0,
    };
    let is_pointer = !options.has_target_types
        && options.environment != Environment::SpirvIr
        && opcode != Opcode::TypeCooperativeMatrixKHR;
    let name = format!("{opcode:?}").split_off("Type".len());
    Type::Object(Rc::new(Object { name, texel, numbers, address_space, is_pointer }))
}
