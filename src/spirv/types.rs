//! The types of SPIR-V, as plain values that are compared by structure.
//!
//! They mirror the types of MLIR's `spirv` dialect, offsets and decorations included, but need no
//! MLIR context. Layout, the passes and the binary reader and writer all work on them, and
//! `type_text` converts them to and from MLIR's syntax.

use std::rc::Rc;

use super::StorageClass;

/// How deeply types may nest. SPIR-V guarantees 255 levels of structs ("Universal Limits").
pub const MAX_TYPE_DEPTH: usize = 1024;
/// How many parts a type may have, counting a shared part at each use.
pub const MAX_TYPE_PARTS: usize = 1 << 20;

/// Returns whether `OpTypeVector` may have this many lanes with no extension. 8 and 16 need the
/// capability `Vector16` (SPIR-V specification, "Universal Validation Rules").
pub fn is_vector_length(lanes: impl TryInto<u8>) -> bool {
    matches!(lanes.try_into(), Ok(2 | 3 | 4 | 8 | 16))
}

/// The limit that a type exceeds.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum TypeLimit {
    #[error("it nests deeper than the limit of {MAX_TYPE_DEPTH} levels")]
    Depth,
    #[error("it expands past the limit of {MAX_TYPE_PARTS} parts")]
    Parts,
}

impl From<TypeLimit> for crate::Error {
    fn from(error: TypeLimit) -> Self {
        over_limit!("{error}")
    }
}

/// MLIR's `i32`, `si32` and `ui32`. A binary does not distinguish signless from unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// A boolean, an integer or a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An integer of 8, 16, 32 or 64 bits.
    Int(u8, Signedness),
    /// An IEEE 754 float of 16, 32 or 64 bits.
    Float(u8),
    BFloat16,
}

impl Scalar {
    pub const I8: Self = Self::Int(8, Signedness::Signless);
    pub const I32: Self = Self::Int(32, Signedness::Signless);
    pub const I64: Self = Self::Int(64, Signedness::Signless);

    /// Returns the integer type of this width, if SPIR-V has one.
    pub fn int(bits: u32, signedness: Signedness) -> Option<Self> {
        matches!(bits, 8 | 16 | 32 | 64).then_some(Self::Int(bits as u8, signedness))
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(bits, _) | Self::Float(bits) => bits.into(),
            Self::BFloat16 => 16,
        }
    }

    /// Returns the low bits of `bits`, as many as this type has, as a two's complement number.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    /// Returns its size in bytes, rounded up.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }
}

/// A type. Cloning one is cheap, because its parts are shared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    /// A vector: its element and its number of lanes.
    Vector(Scalar, u8),
    Matrix {
        scalar: Scalar,
        rows: u8,
        columns: u8,
    },
    Array {
        element: Rc<Type>,
        /// It is `None` for a runtime array.
        length: Option<u32>,
        /// The `ArrayStride` in bytes, or zero if there is none.
        stride: u32,
    },
    Struct(Rc<Struct>),
    /// The struct of this name, which encloses the reference or is in some `Definitions`.
    StructRef(Rc<str>),
    Pointer(Rc<Type>, StorageClass),
    Image(Rc<Image>),
    SampledImage(Rc<Image>),
    /// A cooperative matrix: its element and its whole text.
    CooperativeMatrix(Scalar, Rc<str>),
    /// An Arm tensor: its element and its whole text.
    Tensor(Scalar, Rc<str>),
    /// A type that SPIR-V lacks, or an alias, kept as its text.
    Foreign(Rc<str>),
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<Struct> for Type {
    fn from(body: Struct) -> Self {
        Self::Struct(Rc::new(body))
    }
}

impl Type {
    /// Returns the type of a pointer to this type.
    pub fn pointer(self, class: StorageClass) -> Self {
        Self::Pointer(Rc::new(self), class)
    }

    /// Returns the type of an array of this type.
    pub fn array(self, length: Option<u32>, stride: u32) -> Self {
        Self::Array { element: Rc::new(self), length, stride }
    }

    /// Returns a struct of these members, with no name or decoration.
    pub fn structure(members: Vec<Member>) -> Self {
        Struct { name: None, members, decorations: Vec::new() }.into()
    }

    /// Returns a struct whose only member is this type.
    pub fn wrapped(self, offset: Option<u32>) -> Self {
        Self::structure(vec![Member { ty: self, offset, decorations: Vec::new() }])
    }

    /// Returns whether this is a struct or an array.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Struct(_) | Self::StructRef(_) | Self::Array { .. })
    }

    /// Returns the name of a named struct, or of a reference to one.
    pub fn name(&self) -> Option<&Rc<str>> {
        match self {
            Self::Struct(body) => body.name.as_ref(),
            Self::StructRef(name) => Some(name),
            _ => None,
        }
    }

    /// Returns whether it is a struct with this decoration.
    pub fn is_decorated(&self, name: &str) -> bool {
        matches!(self, Self::Struct(body) if find_decoration(&body.decorations, name).is_some())
    }

    /// Strips all the arrays around a type, and returns what is left.
    pub fn innermost_element(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.innermost_element(),
            _ => self,
        }
    }

    /// Returns whether `test` accepts this type, or a pointee, element or member at any depth.
    pub fn mentions(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Pointer(part, _) | Self::Array { element: part, .. } => part.mentions(test),
                Self::Struct(body) => body.members.iter().any(|member| member.ty.mentions(test)),
                _ => false,
            }
    }

    /// Returns this type with `map` applied to its direct pointee, element or members.
    pub fn map_parts(&self, mut map: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Pointer(pointee, class) => map(pointee).pointer(*class),
            Self::Array { element, length, stride } => map(element).array(*length, *stride),
            Self::Struct(body) => {
                let mut body = Struct::clone(body);
                body.members.iter_mut().for_each(|member| member.ty = map(&member.ty));
                Self::Struct(Rc::new(body))
            }
            _ => self.clone(),
        }
    }

    /// Returns the type that one index of an access chain selects. Only a struct needs the index's
    /// value.
    pub fn part(&self, index: Option<usize>) -> Option<Self> {
        match *self {
            Self::Vector(scalar, _)
            | Self::CooperativeMatrix(scalar, _)
            | Self::Tensor(scalar, _) => Some(scalar.into()),
            Self::Matrix { scalar, rows, .. } => Some(Self::Vector(scalar, rows)),
            Self::Array { ref element, .. } => Some(Self::clone(element)),
            Self::Struct(ref body) => Some(body.members.get(index?)?.ty.clone()),
            _ => None,
        }
    }
}

/// A struct type. Only one that has a name can be recursive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: Option<Rc<str>>,
    pub members: Vec<Member>,
    /// Its decorations as MLIR prints them, such as `Block` or `Location=3`.
    pub decorations: Vec<Rc<str>>,
}

impl Struct {
    /// Returns whether the members have no offsets. MLIR gives offsets to all of them or to none.
    pub fn lacks_offsets(&self) -> bool {
        self.members.iter().any(|member| member.offset.is_none())
    }
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub ty: Type,
    /// The `Offset` in bytes.
    pub offset: Option<u32>,
    /// Its other decorations as MLIR prints them, such as `NonWritable` or `MatrixStride=16`.
    pub decorations: Vec<Rc<str>>,
}

impl Member {
    /// If the member has this decoration, returns the text of its value, which may be empty.
    pub fn decoration(&self, name: &str) -> Option<&str> {
        find_decoration(&self.decorations, name)
    }
}

/// Returns the name in a decoration's text: `Location` for `Location=3`.
pub fn decoration_name(text: &str) -> &str {
    text.split_once('=').map_or(text, |(name, _)| name.trim_end())
}

fn find_decoration<'a>(decorations: &'a [Rc<str>], name: &str) -> Option<&'a str> {
    let text = decorations.iter().find(|text| decoration_name(text) == name)?;
    Some(text.split_once('=').map_or("", |(_, value)| value.trim_start()))
}

/// The operands of an `OpTypeImage`, with each enum as MLIR's keyword for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub texel: Type,
    pub dim: Rc<str>,
    /// The depth, arrayed, sampling and sampler-use keywords.
    pub usage: [Rc<str>; 4],
    pub format: Rc<str>,
}

impl Image {
    /// The texel type of an image that declares none, as in OpenCL.
    pub const NO_TEXEL: &str = "none";

    /// Iterates over the keywords in the order of `OpTypeImage`'s operands.
    pub fn keywords(&self) -> impl Iterator<Item = &str> {
        [&self.dim].into_iter().chain(&self.usage).chain([&self.format]).map(|keyword| &**keyword)
    }
}
