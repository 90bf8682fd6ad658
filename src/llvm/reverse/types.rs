//! SPIR-V's types, displayed as LLVM spells them.
//!
//! A [`Type`] knows more than its spelling. LLVM's pointers are opaque, but `getelementptr`,
//! `byval` and mangled names all need the pointee, so a pointer keeps it. Likewise an image keeps
//! its dimensions even where it is spelled as a pointer:
//!
//! ```text
//! OpTypeVector %float 4                   Vector(Float(32), 4)    <4 x float>
//! OpTypePointer CrossWorkgroup %float     Pointer(1, Float(32))   ptr addrspace(1)
//! OpTypeImage %void 2D 0 0 0 0 Unknown    Object(Image, ...)      ptr addrspace(1)
//! ```
//!
//! With target types, the image is `target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)` instead.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::text::list;
use crate::spirv::words::Id;

/// SPIR's generic address space. Private is 0, global is 1, constant is 2 and local is 3.
pub const GENERIC: u32 = 4;

/// A type of the binary, or one that the translation has made.
#[derive(Clone)]
pub enum Type {
    Void,
    /// An integer of this width. A bool has one bit.
    Int(u32),
    Float(u32),
    BFloat,
    /// An 8-bit float, with the name of its encoding. LLVM holds it in an `i8`.
    Float8(&'static str),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct(Rc<Struct>),
    /// A pointer, with its address space and its pointee.
    Pointer(u32, Rc<Type>),
    /// A function type. Its parts are not needed, because each function repeats them.
    Function,
    Object(Rc<Object>),
}

/// A struct or an opaque type.
pub struct Struct {
    /// The id of its instruction, or 0 for a literal struct that the translation has made.
    pub id: Id,
    /// Its `%name`, or its members in braces if it is literal.
    pub spelling: String,
    pub members: Vec<Type>,
    pub is_packed: bool,
    depth: usize,
    /// Its size in bytes, unless it is opaque or too large.
    size: Option<u32>,
    alignment: u32,
}

/// An opaque object: an image, sampler, pipe, event, queue, reserve id or cooperative matrix.
pub struct Object {
    /// The name of its type's instruction, without `OpType`.
    pub name: String,
    /// The sampled type of an image, or the component type of a cooperative matrix.
    pub texel: Option<Type>,
    /// The other operands of its type's instruction.
    pub numbers: Vec<u32>,
    /// The address space of the pointer that stands for it in OpenCL C.
    pub address_space: u32,
    /// Whether it is spelled as that pointer, rather than as a `target(...)` type.
    pub is_pointer: bool,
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

impl Struct {
    /// Lays a struct out as C does. An opaque struct has no `members`, and so no size.
    pub fn new(
        id: Id,
        spelling: String,
        members: Option<Vec<Type>>,
        is_packed: bool,
        pointer_bytes: u32,
    ) -> Self {
        let place = |(end, widest): (u32, u32), member: &Type| {
            let (size, alignment) = member.layout(pointer_bytes)?;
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
        Self { id, spelling, members, is_packed, depth, size, alignment }
    }
}

impl Type {
    /// Returns a private `ptr` whose pointee does not matter.
    pub fn opaque_pointer() -> Self {
        Self::Pointer(0, Self::Void.into())
    }

    /// Returns whether two types are the same in LLVM, though they may differ in SPIR-V.
    pub fn is_spelled_as(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }

    /// Returns `{ a, b }`, a struct with no name.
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

    /// Returns the type of a lane, and their count. Anything but a vector is its own single lane.
    pub fn lanes(&self) -> (&Self, u32) {
        if let Self::Vector(lane, lanes) = self { (lane, *lanes) } else { (self, 1) }
    }

    /// Returns a vector of this type, or the type itself if `lanes` is 1.
    pub fn repeated(self, lanes: u32) -> Self {
        if lanes == 1 { self } else { Self::Vector(self.into(), lanes) }
    }

    /// Returns a type with as many lanes as this one has, each of the type `lane`.
    pub fn with_lane(&self, lane: Self) -> Self {
        if let Self::Vector(_, lanes) = self { Self::Vector(lane.into(), *lanes) } else { lane }
    }

    /// Returns the width of each lane, or 0 if this is no number and no vector.
    pub fn bits(&self) -> u32 {
        match self.lanes().0 {
            Self::Int(bits) | Self::Float(bits) => *bits,
            Self::BFloat => 16,
            Self::Float8(_) => 8,
            _ => 0,
        }
    }

    /// Returns whether this is a cooperative matrix.
    pub fn is_cooperative(&self) -> bool {
        self.object().is_some_and(|it| it.name == "CooperativeMatrixKHR")
    }

    /// Returns the type of the numbers in a vector, a cooperative matrix or an image. Any other
    /// type is returned as it is.
    pub fn component(&self) -> &Self {
        self.object().and_then(|it| it.texel.as_ref()).unwrap_or(self.lanes().0)
    }

    /// Returns this pointer type with another pointee. Anything but a pointer stays as it is.
    pub fn pointing_at(&self, pointee: &Self) -> Self {
        if let Self::Pointer(space, _) = self {
            Self::Pointer(*space, pointee.clone().into())
        } else {
            self.clone()
        }
    }

    /// Returns how many lanes, elements or members a composite has.
    pub fn part_count(&self) -> Option<u64> {
        match self {
            Self::Vector(_, lanes) => Some((*lanes).into()),
            Self::Array(_, length) => Some(*length),
            Self::Struct(body) => Some(body.members.len() as u64),
            _ => None,
        }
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

    /// Returns whether this is spelled as a pointer in LLVM IR. Some opaque objects are, too.
    pub fn is_pointer(&self) -> bool {
        self.pointee().is_some() || self.object().is_some_and(|object| object.is_pointer)
    }

    /// Returns the type of a composite's lane, element or member. Only a struct checks `index`.
    pub fn part(&self, index: u32) -> Option<&Self> {
        match self {
            Self::Vector(part, _) | Self::Array(part, _) => Some(part),
            Self::Struct(body) => body.members.get(index as usize),
            _ => None,
        }
    }

    /// Returns how the name of an overloaded intrinsic spells this type, such as `v4f32`.
    pub fn suffix(&self) -> String {
        match self {
            Self::Vector(lane, lanes) => format!("v{lanes}{}", lane.suffix()),
            Self::Float(bits) => format!("f{bits}"),
            Self::BFloat => "bf16".into(),
            Self::Pointer(space, _) => format!("p{space}"),
            _ => self.to_string(),
        }
    }

    /// Returns OpenCL C's name for a number or a vector, such as `uint4`.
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

    /// Returns how deeply this type nests, which bounds every recursion over it.
    pub fn depth(&self) -> usize {
        match self {
            Self::Array(part, _) | Self::Pointer(_, part) => 1 + part.depth(),
            Self::Struct(body) => body.depth,
            _ => 1,
        }
    }

    /// Returns the size and the alignment in bytes, or `None` if the type has no size or its size
    /// does not fit in 32 bits. A number or a vector is padded to a power of two, and aligned to
    /// that.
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
