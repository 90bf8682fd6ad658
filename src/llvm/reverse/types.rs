//! SPIR-V's types as LLVM spells them. A pointer keeps its pointee, which instructions and mangled names need.

use std::fmt::{self, Display, Formatter, Write};
use std::rc::Rc;

use khronos::{Decoration, FPEncoding, StorageClass};

use super::{Environment, Read, Translator, Value};
use crate::llvm::opencl::{FLOATS_OF_8_BITS, name_of};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{MAX_TYPE_DEPTH, TypeLimit};

/// Some instructions are written once for each lane.
const MAX_LANES: u32 = 1024;

#[derive(Clone)]
pub enum Type {
    Void,
    /// A bool has one bit.
    Int(u32),
    Float(u32),
    BFloat,
    /// LLVM has only its bits. It has the name of its encoding.
    Float8(&'static str),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct(Rc<Struct>),
    /// In this address space.
    Pointer(u32, Rc<Type>),
    /// A function has its parameters' types again.
    Function,
    Object(Rc<Object>),
}

pub struct Struct {
    /// 0 for one of our own.
    pub id: Id,
    pub spelling: String,
    pub members: Vec<Type>,
    pub is_packed: bool,
    depth: usize,
    size: Option<u32>,
    alignment: u32,
}

/// An image, sampler, pipe, event, queue or reserve id.
pub struct Object {
    /// Its type's instruction without `OpType`.
    pub name: String,
    pub texel: Option<Type>,
    pub numbers: Vec<u32>,
    /// Of the pointer that it is, where it is one.
    pub address_space: u32,
    is_pointer: bool,
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let pointer = |f: &mut Formatter, space| match space {
            0 => f.write_str("ptr"),
            _ => write!(f, "ptr addrspace({space})"),
        };
        match self {
            Self::Void | Self::Function => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::BFloat => f.write_str("bfloat"),
            Self::Float8(_) => f.write_str("i8"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Vector(lane, lanes) => write!(f, "<{lanes} x {lane}>"),
            Self::Array(element, length) => write!(f, "[{length} x {element}]"),
            Self::Struct(body) => f.write_str(&body.spelling),
            Self::Pointer(space, _) => pointer(f, *space),
            Self::Object(object) if object.is_pointer => pointer(f, object.address_space),
            Self::Object(object) => {
                write!(f, "target(\"spirv.{}\"", object.name)?;
                object.texel.iter().try_for_each(|texel| write!(f, ", {texel}"))?;
                object.numbers.iter().try_for_each(|number| write!(f, ", {number}"))?;
                f.write_str(")")
            }
        }
    }
}

impl Type {
    /// `{ a, b }`, with no name.
    pub fn literal_struct(members: Vec<Self>) -> Self {
        let spelling = format!("{{ {} }}", list(&members));
        Self::Struct(Rc::new(Struct {
            id: 0,
            spelling,
            members,
            is_packed: false,
            depth: 1,
            size: None,
            alignment: 1,
        }))
    }

    /// Anything but a vector is its own one lane.
    pub fn lanes(&self) -> (&Self, u32) {
        if let Self::Vector(lane, lanes) = self { (lane, *lanes) } else { (self, 1) }
    }

    pub fn repeated(self, lanes: u32) -> Self {
        if lanes == 1 { self } else { Self::Vector(self.into(), lanes) }
    }

    /// As many lanes as this has, of another type.
    pub fn with_lane(&self, lane: Self) -> Self {
        if let Self::Vector(_, lanes) = self { Self::Vector(lane.into(), *lanes) } else { lane }
    }

    /// Of each lane.
    pub fn bits(&self) -> u32 {
        match self.lanes().0 {
            Self::Int(bits) | Self::Float(bits) => *bits,
            Self::BFloat => 16,
            Self::Float8(_) => 8,
            _ => 0,
        }
    }

    pub fn is_cooperative(&self) -> bool {
        self.object().is_some_and(|it| it.name == "CooperativeMatrixKHR")
    }

    /// The numbers that a vector or a cooperative matrix has.
    pub fn component(&self) -> &Self {
        self.object().and_then(|it| it.texel.as_ref()).unwrap_or(self.lanes().0)
    }

    /// Anything but a pointer stays as it is.
    pub fn pointing_at(&self, pointee: &Self) -> Self {
        if let Self::Pointer(space, _) = self {
            Self::Pointer(*space, pointee.clone().into())
        } else {
            self.clone()
        }
    }

    pub fn part_count(&self) -> Option<u64> {
        match self {
            Self::Vector(_, lanes) => Some((*lanes).into()),
            Self::Array(_, length) => Some(*length),
            Self::Struct(body) => Some(body.members.len() as u64),
            _ => None,
        }
    }

    pub fn zero(&self) -> Value {
        Value::new(
            self.clone(),
            if matches!(self, Self::Int(2..)) { "0" } else { "zeroinitializer" },
        )
    }

    pub fn is_float(&self) -> bool {
        matches!(self.lanes().0, Self::Float(_) | Self::BFloat)
    }

    pub fn pointee(&self) -> Option<&Self> {
        if let Self::Pointer(_, pointee) = self { Some(pointee) } else { None }
    }

    pub fn object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn is_pointer(&self) -> bool {
        self.pointee().is_some() || self.object().is_some_and(|object| object.is_pointer)
    }

    pub fn part(&self, index: u32) -> Option<&Self> {
        match self {
            Self::Vector(part, _) | Self::Array(part, _) => Some(part),
            Self::Struct(body) => body.members.get(index as usize),
            _ => None,
        }
    }

    /// How it goes in the name of an overloaded intrinsic.
    pub fn suffix(&self) -> String {
        match self {
            Self::Vector(lane, lanes) => format!("v{lanes}{}", lane.suffix()),
            Self::Float(bits) => format!("f{bits}"),
            Self::BFloat => "bf16".into(),
            Self::Pointer(space, _) => format!("p{space}"),
            _ => self.to_string(),
        }
    }

    /// This integer in every lane.
    pub fn number(&self, number: i64) -> Value {
        match self {
            Self::Vector(lane, _) => {
                Value::new(self.clone(), format_args!("splat ({lane} {number})"))
            }
            _ => Value::new(self.clone(), number),
        }
    }

    pub fn poison(&self) -> Value {
        Value::new(self.clone(), "poison")
    }

    /// OpenCL C's name for a number or a vector.
    pub fn c_name(&self, is_unsigned: bool) -> String {
        let (lane, lanes) = self.lanes();
        let name = match lane {
            Self::Int(1) => "bool".into(),
            Self::Float8(_) => "char".into(),
            Self::Int(bits) if !matches!(bits, 8 | 16 | 32 | 64) => format!("int{bits}_t"),
            Self::Int(bits) => {
                let name = ["char", "short", "int", "long"][bits.ilog2() as usize - 3];
                format!("{}{name}", if is_unsigned { "u" } else { "" })
            }
            _ => lane.to_string(),
        };
        if lanes > 1 { format!("{name}{lanes}") } else { name }
    }

    fn depth(&self) -> usize {
        match self {
            Self::Array(part, _) | Self::Pointer(_, part) => 1 + part.depth(),
            Self::Struct(body) => body.depth,
            _ => 1,
        }
    }

    /// Its size and alignment in bytes. None if it has none, or they are past 32 bits.
    pub fn layout(&self, pointer_bytes: u32) -> Option<(u32, u32)> {
        let aligned = |bytes: u32| Some((bytes.next_power_of_two(), bytes.next_power_of_two()));
        match self {
            Self::Int(_) | Self::Float(_) | Self::BFloat | Self::Float8(_) | Self::Vector(..) => {
                aligned(self.bits().div_ceil(8) * self.lanes().1)
            }
            Self::Pointer(..) | Self::Object(_) => aligned(pointer_bytes),
            Self::Array(element, length) => {
                let (size, alignment) = element.layout(pointer_bytes)?;
                Some((size.checked_mul(u32::try_from(*length).ok()?)?, alignment))
            }
            Self::Struct(body) => Some((body.size?, body.alignment)),
            Self::Void | Self::Function => None,
        }
    }
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

impl Translator<'_> {
    pub(super) fn address_space(&self, class: u32) -> Read<u32> {
        let space = StorageClass::from_u32(class).and_then(crate::llvm::opencl::address_space);
        space.ok_or_else(|| self.fail(format_args!("OpenCL has no storage class {class}")))
    }

    pub(super) fn declare_type(&mut self) -> Read {
        use Opcode::*;
        let ([id], mut operands) = self.source.leading()?;

        let ty = match (self.source.opcode(), operands.rest) {
            (TypeVoid, []) => Type::Void,
            (TypeBool, []) => Type::Int(1),
            (TypeInt, &[bits @ 2..=64, _]) => Type::Int(bits),
            (TypeFloat, &[bits @ (16 | 32 | 64)]) => Type::Float(bits),
            (TypeFloat, &[bits, encoding]) => match (bits, FPEncoding::from_u32(encoding)) {
                (16, Some(FPEncoding::BFloat16KHR)) => Type::BFloat,
                (8, Some(encoding)) => Type::Float8(
                    name_of(&FLOATS_OF_8_BITS, encoding).ok_or_else(|| self.unsupported())?,
                ),
                _ => return Err(self.unsupported()),
            },
            (opcode @ (TypeVector | TypeVectorIdEXT), &[lane, lanes]) => {
                let lanes = if opcode == TypeVector { lanes } else { self.constant_word(lanes)? };
                match self.ty(lane)? {
                    lane if lane.bits() > 0
                        && lane.part(0).is_none()
                        && (1..=MAX_LANES).contains(&lanes) =>
                    {
                        Type::Vector(lane.into(), lanes)
                    }
                    _ => return Err(self.unsupported()),
                }
            }
            (TypeMatrix, &[column, count]) => Type::Array(self.ty(column)?.into(), count.into()),
            (TypeCooperativeMatrixKHR, &[component, ref ids @ ..]) if ids.len() == 4 => {
                let numbers = ids.iter().map(|&it| self.constant_word(it)).collect::<Read<_>>()?;
                let component = Some(self.ty(component)?).filter(|it| it.bits() > 1);
                self.object(Some(component.ok_or_else(|| self.unsupported())?), numbers)
            }
            (TypeArray, &[element, length]) => {
                let length = self.value(length)?.known().and_then(|it| it.try_into().ok());
                Type::Array(self.ty(element)?.into(), length.ok_or_else(|| self.unsupported())?)
            }
            (TypePointer, &[class, pointee]) => {
                Type::Pointer(self.address_space(class)?, self.ty(pointee)?.into())
            }
            // What comes before the pointer's own instruction has only its address space.
            (TypeForwardPointer | TypeUntypedPointerKHR, &[class]) => {
                Type::Pointer(self.address_space(class)?, Type::Int(8).into())
            }
            (TypeFunction, [_, ..]) => Type::Function,
            (TypeStruct, members) => {
                let members = members.iter().map(|&it| self.ty(it)).collect::<Read<_>>()?;
                let name = self.names.get(&id).cloned().unwrap_or_default();
                self.structure(&name, Some(members), self.has_decoration(id, Decoration::CPacked))
            }
            (TypeOpaque, _) => self.structure(&operands.string()?, None, false),
            (TypeImage, &[texel, ref numbers @ ..]) if (6..=7).contains(&numbers.len()) => {
                let texel =
                    Some(self.ty(texel)?).filter(|it| matches!(it, Type::Void) || it.bits() > 1);
                let numbers = numbers.iter().copied().chain([0]).take(7).collect();
                self.object(Some(texel.ok_or_else(|| self.unsupported())?), numbers)
            }
            (TypeSampledImage, &[image]) => {
                let image = self.ty(image)?;
                let image = image
                    .object()
                    .filter(|it| it.name == "Image")
                    .ok_or_else(|| self.unsupported())?;
                self.object(image.texel.clone(), image.numbers.clone())
            }
            (TypePipe, numbers @ [_])
            | (
                TypeSampler | TypeEvent | TypeDeviceEvent | TypeQueue | TypeReserveId
                | TypePipeStorage | TypeNamedBarrier,
                numbers @ [],
            ) => self.object(None, numbers.into()),
            _ => return Err(self.unsupported()),
        };
        let has_function = matches!(ty.part(0).or(ty.pointee()), Some(Type::Function));
        if has_function {
            return Err(self.unsupported());
        }
        if ty.depth() > MAX_TYPE_DEPTH {
            return Err(self.fail(TypeLimit::Depth));
        }
        self.types.insert(id, ty);
        Ok(())
    }

    fn constant_word(&mut self, id: Id) -> Read<u32> {
        self.value(id)?.known().map(|it| it as u32).ok_or_else(|| self.unsupported())
    }

    fn structure(&mut self, name: &str, members: Option<Vec<Type>>, is_packed: bool) -> Type {
        let spelling = format!(
            "%{}",
            self.type_names.fresh(if name.is_empty() { "structtype" } else { name })
        );
        _ = match (&members, is_packed) {
            (None, _) => writeln!(self.out.types, "{spelling} = type opaque"),
            (Some(members), false) => {
                writeln!(self.out.types, "{spelling} = type {{ {} }}", list(members))
            }
            (Some(members), true) => {
                writeln!(self.out.types, "{spelling} = type <{{ {} }}>", list(members))
            }
        };
        let place = |(end, widest): (u32, u32), member: &Type| {
            let (size, alignment) = member.layout(self.pointer_bits / 8)?;
            let alignment = if is_packed { 1 } else { alignment };
            Some((
                end.checked_next_multiple_of(alignment)?.checked_add(size)?,
                widest.max(alignment),
            ))
        };
        let layout = members.as_ref().and_then(|members| members.iter().try_fold((0, 1), place));
        let size = layout.and_then(|(end, alignment)| end.checked_next_multiple_of(alignment));
        let members = members.unwrap_or_default();
        let depth = 1 + members.iter().map(Type::depth).max().unwrap_or(0);
        let alignment = layout.map_or(1, |(_, alignment)| alignment);
        let id = self.source.words[0];
        Type::Struct(Rc::new(Struct { id, spelling, members, is_packed, depth, size, alignment }))
    }

    fn object(&self, texel: Option<Type>, numbers: Vec<u32>) -> Type {
        let opcode = self.source.opcode();
        let address_space = match opcode {
            Opcode::TypeImage
            | Opcode::TypeSampledImage
            | Opcode::TypePipe
            | Opcode::TypePipeStorage
            | Opcode::TypeCooperativeMatrixKHR => 1,
            Opcode::TypeSampler => 2,
            _ => 0,
        };
        let is_pointer = !self.options.has_target_types
            && self.options.environment != Environment::SpirvIr
            && opcode != Opcode::TypeCooperativeMatrixKHR;
        let name = format!("{opcode:?}").split_off("Type".len());
        Type::Object(Rc::new(Object { name, texel, numbers, address_space, is_pointer }))
    }
}
