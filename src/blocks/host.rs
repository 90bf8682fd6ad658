//! Blocks as the structs of a C-like language, with every byte of padding a field.
//!
//! Such a language has no strides, so an element that is narrower than its stride is
//! wrapped in a struct. Nor can a field lie in another's tail padding, as Vulkan may
//! allow; so each type is made for the *room* that it has, and is cut short if it must be.

use heck::ToUpperCamelCase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Blocks, by_offset};
use crate::spirv::layout::{Layout, Parts};
use crate::spirv::{Scalar, Signedness, Type};

const BYTE: Scalar = Scalar::Int(8, Signedness::Unsigned);
const ADDRESS: Scalar = Scalar::Int(64, Signedness::Unsigned);
/// Neither language has a 16-bit float everywhere, so the host gets the bits.
const HALF_BITS: Scalar = Scalar::Int(16, Signedness::Unsigned);
/// Every other keyword, and every name in the C headers that we include, has another case.
const RESERVED: [&str; 5] = ["Self", "Clone", "Copy", "Debug", "Default"];
const MAX_NAME_LENGTH: usize = 60;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum HostType {
    /// An integer, or a float of 32 or 64 bits.
    Number(Scalar),
    /// With no length, it is a flexible array.
    Array(Box<HostType>, Option<u32>),
    Struct(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: HostType,
    pub note: Option<&'static str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body {
    pub fields: Vec<Field>,
    /// None if it ends in a flexible array.
    pub size: Option<u64>,
    /// The alignment to lower its fields' to, if its size is no multiple of theirs.
    pub packing: Option<u64>,
}

#[derive(Default)]
pub struct Structs {
    /// Each after those that it uses.
    pub structs: Vec<(String, Body)>,
    /// A line for each block, which names its struct.
    pub summary: Vec<String>,
    known: FxHashMap<(Option<String>, Body), String>,
    taken: FxHashSet<String>,
}

/// A type, with the size and alignment that the host gives it.
struct Measured {
    ty: HostType,
    size: Option<u64>,
    alignment: u64,
    note: Option<&'static str>,
}

/// What to call a struct. One that is only suggested a name may share another's.
enum Name<'a> {
    Own(&'a str),
    Suggested(&'a str),
}

impl Structs {
    pub fn of(blocks: &Blocks) -> Self {
        let mut this =
            Self { taken: RESERVED.map(String::from).into_iter().collect(), ..Self::default() };
        for block in &blocks.blocks {
            let layout = &block.buffer.layout;
            let name = identifier(layout.ty.name().map_or(&block.name, |name| name));
            let host = match layout.parts {
                Parts::Members(_) => this.members(layout, u64::MAX, Name::Own(&name)),
                _ => {
                    let items = this.any(layout, u64::MAX, &name);
                    let size = items.size;
                    this.structure(vec![("items".into(), 0, items)], size, Name::Own(&name))
                }
            };
            this.summary.push(match host.ty {
                HostType::Struct(name) => format!("{name} is {}", block.title()),
                _ => format!("Nothing is in {}", block.title()),
            });
        }
        this
    }

    fn any(&mut self, layout: &Layout, room: u64, name: &str) -> Measured {
        match (&layout.ty, &layout.parts) {
            (_, &Parts::Repeated { ref element, count, stride, is_row_major }) => {
                let row = self.repeated(element, count, stride.into(), room, name);
                let order = if is_row_major { "a matrix, by rows" } else { "a matrix, by columns" };
                Measured {
                    note: matches!(layout.ty, Type::Matrix { .. }).then_some(order).or(row.note),
                    ..row
                }
            }
            (&Type::Scalar(scalar), _) => number(scalar),
            (&Type::Vector(scalar, lanes), _) => array(number(scalar), Some(lanes.into())),
            (Type::Pointer(..), _) => {
                Measured { note: Some("a buffer device address"), ..number(ADDRESS) }
            }
            (ty, _) => match ty.name() {
                Some(own) => self.members(layout, room, Name::Own(&identifier(own))),
                None => self.members(layout, room, Name::Suggested(name)),
            },
        }
    }

    fn repeated(
        &mut self,
        element: &Layout,
        count: Option<u32>,
        stride: u64,
        room: u64,
        name: &str,
    ) -> Measured {
        let Some(count) = count.filter(|&count| u64::from(count) * stride > room) else {
            return array(self.padded(element, stride, name), count);
        };
        let last_offset = u64::from(count - 1) * stride;
        let first = array(self.padded(element, stride, name), Some(count - 1));
        let last = self.any(element, room - last_offset, &format!("{name}Last"));
        let fields = vec![("first".into(), 0, first), ("last".into(), last_offset, last)];
        self.structure(fields, Some(room), Name::Suggested(&format!("{name}Split")))
    }

    /// An element that fills its stride.
    fn padded(&mut self, element: &Layout, stride: u64, name: &str) -> Measured {
        let value = self.any(element, stride, name);
        if value.size == Some(stride) {
            return value;
        }
        let name = format!("{}Stride{stride}", spelled_out(&value.ty));
        self.structure(vec![("value".into(), 0, value)], Some(stride), Name::Suggested(&name))
    }

    fn members(&mut self, layout: &Layout, room: u64, name: Name) -> Measured {
        let size = layout.size.map(|size| size.next_multiple_of(layout.alignment.into()).min(room));
        let (Name::Own(outer) | Name::Suggested(outer)) = name;
        let fields = Vec::from_iter(by_offset(layout, size).into_iter().map(|member| {
            let inner = format!("{outer:.MAX_NAME_LENGTH$}M{}", member.index);
            (
                format!("m{}", member.index),
                member.offset,
                self.any(member.layout, member.room, &inner),
            )
        }));
        self.structure(fields, size, name)
    }

    fn structure(
        &mut self,
        members: Vec<(String, u64, Measured)>,
        size: Option<u64>,
        name: Name,
    ) -> Measured {
        let (mut fields, mut end, mut alignment) = (Vec::new(), 0, 1);
        let padding = |from: u64, to: u64| {
            let ty =
                array(number(BYTE), Some(to.checked_sub(from).filter(|&gap| gap > 0)? as u32)).ty;
            Some(Field { name: format!("_pad{from}"), offset: from, ty, note: None })
        };
        // C has nothing of size zero.
        for (name, offset, member) in
            members.into_iter().filter(|(.., member)| member.size != Some(0))
        {
            fields.extend(padding(end, offset));
            fields.push(Field { name, offset, ty: member.ty, note: member.note });
            (end, alignment) = (offset + member.size.unwrap_or(0), alignment.max(member.alignment));
        }
        fields.extend(size.and_then(|size| padding(end, size)));
        if fields.is_empty() {
            return array(number(BYTE), Some(0));
        }
        let packing = size.map(|size| 1 << size.trailing_zeros()).filter(|&most| most < alignment);
        let ty = HostType::Struct(self.declare(Body { fields, size, packing }, name));
        Measured { ty, size, alignment: packing.unwrap_or(alignment), note: None }
    }

    fn declare(&mut self, body: Body, name: Name) -> String {
        let (own, stem) = match name {
            Name::Own(name) => (Some(name.to_owned()), name),
            Name::Suggested(name) => (None, name),
        };
        let declared = self.known.entry((own, body)).or_insert_with_key(|(_, body)| {
            let mut name = stem.to_owned();
            while !self.taken.insert(name.clone()) {
                name = format!("{name}N{}", self.structs.len());
            }
            self.structs.push((name.clone(), body.clone()));
            name
        });
        declared.clone()
    }
}

fn number(scalar: Scalar) -> Measured {
    let (scalar, note) = match scalar {
        Scalar::Float(16) => (HALF_BITS, Some("the bits of f16")),
        Scalar::BFloat16 => (HALF_BITS, Some("the bits of bf16")),
        _ => (scalar, None),
    };
    let bytes = scalar.bytes().into();
    Measured { ty: HostType::Number(scalar), size: Some(bytes), alignment: bytes, note }
}

fn array(element: Measured, count: Option<u32>) -> Measured {
    let size = element.size.zip(count).map(|(size, count)| size * u64::from(count));
    Measured { ty: HostType::Array(element.ty.into(), count), size, ..element }
}

/// `F32x3`, for use in a name.
fn spelled_out(ty: &HostType) -> String {
    match ty {
        HostType::Number(scalar) => scalar.to_string().to_upper_camel_case(),
        HostType::Array(element, count) => {
            format!("{}x{}", spelled_out(element), count.unwrap_or(0))
        }
        HostType::Struct(name) => format!("{name:.MAX_NAME_LENGTH$}"),
    }
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), " ").to_upper_camel_case();
    // One with no small letter could be a macro of C's, such as NULL.
    let is_safe =
        name.starts_with(char::is_alphabetic) && (name.len() == 1 || name != name.to_uppercase());
    if is_safe { name } else { format!("Block{name}") }
}
