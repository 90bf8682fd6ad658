//! Models blocks as the structs of a C-like language, for the C and Rust reports.
//!
//! A C or Rust compiler lays structs out by its own rules, which are not Vulkan's. To force the
//! right offsets, every gap becomes a field of bytes. Two things need more than that:
//!
//! - C and Rust have no array strides, so an element that is smaller than its stride is wrapped in
//!   a struct that pads it.
//! - Vulkan may put a member in the tail padding of the one before it, and those languages cannot.
//!   So each type is made for the *room* that it has before the next member, and its padding is cut
//!   short if need be.
//!
//! ```text
//! array<4 x f32, stride=16>   =>   struct F32Stride16 { float value; uint8_t _pad4[12]; };
//!                                  F32Stride16 m0[4];
//! ```

use heck::ToUpperCamelCase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Blocks, by_offset};
use super::defaults::DefaultLengths;
use crate::spirv::layout::{Layout, Parts};
use crate::spirv::{Scalar, Signedness, Type};

const BYTE: Scalar = Scalar::Int(8, Signedness::Unsigned);
const ADDRESS: Scalar = Scalar::Int(64, Signedness::Unsigned);
/// Neither language has a 16-bit float everywhere, so its field is an integer that holds the bits.
const HALF_BITS: Scalar = Scalar::Int(16, Signedness::Unsigned);
/// The names that a struct must not have. Ours are in upper camel case, which no other keyword of
/// either language is, nor any name in the C headers that we include.
const RESERVED: [&str; 5] = ["Self", "Clone", "Copy", "Debug", "Default"];
/// The most characters of a struct's name that go into the names derived from it.
const MAX_NAME_LENGTH: usize = 60;

/// The type of a field.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum FieldType {
    /// An integer, or a float of 32 or 64 bits.
    Number(Scalar),
    /// An array, which is flexible if it has no length.
    Array(Box<FieldType>, Option<u32>),
    Struct(String),
}

/// A field of a struct, which is a member of the block or padding.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: FieldType,
    /// A comment on what the type does not show.
    pub note: Option<String>,
}

/// The definition of a struct.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body {
    pub fields: Vec<Field>,
    /// The size in bytes, or `None` if it ends in a flexible array.
    pub size: Option<u64>,
    /// The alignment to pack it to. It is needed if its size is no multiple of its fields'
    /// alignment, as the compiler would then add padding.
    pub packing: Option<u64>,
}

/// The structs for all the blocks of a module.
#[derive(Default)]
pub struct Structs<'b> {
    /// The structs by name, each after those that it uses.
    pub structs: Vec<(String, Body)>,
    /// A line for each block, which names its struct.
    pub summary: Vec<String>,
    /// The unique name of each struct so far. The key is the name that the module has for it, if
    /// any, and its body.
    known: FxHashMap<(Option<String>, Body), String>,
    taken: FxHashSet<String>,
    /// The specialized lengths of the block that is being added.
    defaults: Option<&'b DefaultLengths>,
}

/// A type, with the size and alignment that C and Rust give it.
struct Measured {
    ty: FieldType,
    size: Option<u64>,
    alignment: u64,
    note: Option<String>,
}

/// What to call a struct.
enum Name<'a> {
    /// The name that the module has for it.
    Own(&'a str),
    /// A name that we made up. If an equal struct already has such a name, that one is used.
    Suggested(&'a str),
}

impl<'b> Structs<'b> {
    pub fn of(blocks: &'b Blocks) -> Self {
        let mut this =
            Self { taken: RESERVED.map(String::from).into_iter().collect(), ..Self::default() };
        for block in &blocks.blocks {
            this.defaults = Some(blocks.defaults(block.scope));
            let layout = &block.buffer.layout;
            let name = identifier(layout.ty.name().map_or(&block.name, |name| name));
            let whole = match layout.parts {
                Parts::Members(_) => this.members(layout, u64::MAX, Name::Own(&name)),
                _ => {
                    let items = this.field_type(layout, u64::MAX, &name);
                    let size = items.size;
                    this.padded_struct(vec![("items".into(), 0, items)], size, Name::Own(&name))
                }
            };
            this.summary.push(match whole.ty {
                FieldType::Struct(name) => format!("{name} is {}", block.title()),
                _ => format!("Nothing is in {}", block.title()),
            });
        }
        this
    }

    /// Returns the type for `layout`, in at most `room` bytes. `name` is used for a struct that has
    /// no name of its own.
    fn field_type(&mut self, layout: &Layout, room: u64, name: &str) -> Measured {
        match (&layout.ty, &layout.parts) {
            (_, &Parts::Repeated { ref element, count, stride, is_row_major }) => {
                let row = self.repeated(element, count, stride.into(), room, name);
                let is_specialized = self.defaults.is_some_and(|it| it.is_specialized(&layout.ty));
                let note = match (&layout.ty, count) {
                    (Type::Matrix { .. }, _) if is_row_major => Some("a matrix, by rows".into()),
                    (Type::Matrix { .. }, _) => Some("a matrix, by columns".into()),
                    (_, Some(count)) if is_specialized => {
                        let inner = row.note.map(|note| format!("; {note}")).unwrap_or_default();
                        Some(format!("the length {count} is specialized{inner}"))
                    }
                    _ => row.note,
                };
                Measured { note, ..row }
            }
            (&Type::Scalar(scalar), _) => number(scalar),
            (&Type::Vector(scalar, lanes), _) => array(number(scalar), Some(lanes.into())),
            (Type::Pointer(..), _) => {
                Measured { note: Some("a buffer device address".into()), ..number(ADDRESS) }
            }
            (ty, _) => match ty.name() {
                Some(own) => self.members(layout, room, Name::Own(&identifier(own))),
                None => self.members(layout, room, Name::Suggested(name)),
            },
        }
    }

    /// Returns the type for an array or a matrix. If the padding of the last element does not fit
    /// in `room`, that element becomes a field of its own.
    fn repeated(
        &mut self,
        element: &Layout,
        count: Option<u32>,
        stride: u64,
        room: u64,
        name: &str,
    ) -> Measured {
        let Some(count) = count.filter(|&count| u64::from(count) * stride > room) else {
            return array(self.strided_element(element, stride, name), count);
        };
        let last_offset = u64::from(count - 1) * stride;
        let first = array(self.strided_element(element, stride, name), Some(count - 1));
        let last = self.field_type(element, room - last_offset, &format!("{name}Last"));
        let fields = vec![("first".into(), 0, first), ("last".into(), last_offset, last)];
        self.padded_struct(fields, Some(room), Name::Suggested(&format!("{name}Split")))
    }

    /// Returns a type for `element` whose size is exactly `stride`.
    fn strided_element(&mut self, element: &Layout, stride: u64, name: &str) -> Measured {
        let value = self.field_type(element, stride, name);
        if value.size == Some(stride) {
            return value;
        }
        let name = format!("{}Stride{stride}", spelled_out(&value.ty));
        self.padded_struct(vec![("value".into(), 0, value)], Some(stride), Name::Suggested(&name))
    }

    /// Returns the type for a struct, whose members are named `m0`, `m1` and so on.
    fn members(&mut self, layout: &Layout, room: u64, name: Name) -> Measured {
        let size = layout.size.map(|size| size.next_multiple_of(layout.alignment.into()).min(room));
        let (Name::Own(outer) | Name::Suggested(outer)) = name;
        let fields = Vec::from_iter(by_offset(layout, size).into_iter().map(|member| {
            let inner = format!("{outer:.MAX_NAME_LENGTH$}M{}", member.index);
            (
                format!("m{}", member.index),
                member.offset,
                self.field_type(member.layout, member.room, &inner),
            )
        }));
        self.padded_struct(fields, size, name)
    }

    /// Declares a struct of `members`, each with its name and offset, and fills the gaps with
    /// padding.
    fn padded_struct(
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
        // C has no type of size zero, so such a member is left out.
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
        // `most` is the largest power of two that divides the size.
        let packing = size.map(|size| 1 << size.trailing_zeros()).filter(|&most| most < alignment);
        let ty = FieldType::Struct(self.declare(Body { fields, size, packing }, name));
        Measured { ty, size, alignment: packing.unwrap_or(alignment), note: None }
    }

    /// Adds a struct unless it has been added already, and returns its unique name.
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
        Scalar::Float(16) => (HALF_BITS, Some("the bits of f16".into())),
        Scalar::BFloat16 => (HALF_BITS, Some("the bits of bf16".into())),
        _ => (scalar, None),
    };
    let bytes = scalar.bytes().into();
    Measured { ty: FieldType::Number(scalar), size: Some(bytes), alignment: bytes, note }
}

fn array(element: Measured, count: Option<u32>) -> Measured {
    let size = element.size.zip(count).map(|(size, count)| size * u64::from(count));
    Measured { ty: FieldType::Array(element.ty.into(), count), size, ..element }
}

/// Returns a spelling of `ty` that can be part of a name, such as `F32x3`.
fn spelled_out(ty: &FieldType) -> String {
    match ty {
        FieldType::Number(scalar) => scalar.to_string().to_upper_camel_case(),
        FieldType::Array(element, count) => {
            format!("{}x{}", spelled_out(element), count.unwrap_or(0))
        }
        FieldType::Struct(name) => format!("{name:.MAX_NAME_LENGTH$}"),
    }
}

/// Turns any name into one that both languages allow for a struct.
fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), " ").to_upper_camel_case();
    // A name with no lower-case letter could be one of C's macros, such as `NULL`.
    let is_safe =
        name.starts_with(char::is_alphabetic) && (name.len() == 1 || name != name.to_uppercase());
    if is_safe { name } else { format!("Block{name}") }
}
