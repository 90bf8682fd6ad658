//! The types of SPIR-V, as plain values.

use std::rc::Rc;

use super::StorageClass;

/// How deeply types may nest. SPIR-V itself promises 255.
pub const MAX_TYPE_DEPTH: usize = 1024;
/// How many parts a type may have, counting a shared part at each use.
pub const MAX_TYPE_PARTS: usize = 1 << 20;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// 8, 16, 32 or 64 bits.
    Int(u8, Signedness),
    /// 16, 32 or 64 bits.
    Float(u8),
    BFloat16,
}

impl Scalar {
    pub const I8: Self = Self::Int(8, Signedness::Signless);
    pub const I32: Self = Self::Int(32, Signedness::Signless);
    pub const I64: Self = Self::Int(64, Signedness::Signless);

    /// The integer of this width, if SPIR-V has one.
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

    /// The number that has these low bits, in two's complement.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, u8),
    Matrix {
        scalar: Scalar,
        rows: u8,
        columns: u8,
    },
    Array {
        element: Rc<Type>,
        /// None for a runtime array.
        length: Option<u32>,
        /// Zero when there is no stride.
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
    /// The text of a type that SPIR-V lacks, or of an alias.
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
    pub fn pointer(self, class: StorageClass) -> Self {
        Self::Pointer(Rc::new(self), class)
    }

    pub fn array(self, length: Option<u32>, stride: u32) -> Self {
        Self::Array { element: Rc::new(self), length, stride }
    }

    /// The struct of these members, with no name or decoration.
    pub fn structure(members: Vec<Member>) -> Self {
        Struct { name: None, members, decorations: Vec::new() }.into()
    }

    /// The struct whose only member is `self`.
    pub fn wrapped(self, offset: Option<u32>) -> Self {
        Self::structure(vec![Member { ty: self, offset, decorations: Vec::new() }])
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Struct(_) | Self::StructRef(_) | Self::Array { .. })
    }

    /// Of a named struct, or a reference to one.
    pub fn name(&self) -> Option<&Rc<str>> {
        match self {
            Self::Struct(body) => body.name.as_ref(),
            Self::StructRef(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it is a struct with this decoration.
    pub fn is_decorated(&self, name: &str) -> bool {
        matches!(self, Self::Struct(body) if find_decoration(&body.decorations, name).is_some())
    }

    /// What is left inside all of the arrays around it.
    pub fn innermost_element(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.innermost_element(),
            _ => self,
        }
    }

    /// Whether `test` accepts it, or a pointee, element or member at any depth.
    pub fn mentions(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Pointer(part, _) | Self::Array { element: part, .. } => part.mentions(test),
                Self::Struct(body) => body.members.iter().any(|member| member.ty.mentions(test)),
                _ => false,
            }
    }

    /// This type with its pointee, element or members replaced.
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

    /// The type that one index selects. Only a struct needs to know its value.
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: Option<Rc<str>>,
    pub members: Vec<Member>,
    /// As written: `Block`, `Location=3`.
    pub decorations: Vec<Rc<str>>,
}

impl Struct {
    /// MLIR gives offsets to all members or to none.
    pub fn lacks_offsets(&self) -> bool {
        self.members.iter().any(|member| member.offset.is_none())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub ty: Type,
    pub offset: Option<u32>,
    /// As written: `NonWritable`, `MatrixStride=16`.
    pub decorations: Vec<Rc<str>>,
}

impl Member {
    /// The text of this decoration's value, which is empty if it takes none.
    pub fn decoration(&self, name: &str) -> Option<&str> {
        find_decoration(&self.decorations, name)
    }
}

/// `Location`, of `Location=3`.
pub fn decoration_name(text: &str) -> &str {
    text.split_once('=').map_or(text, |(name, _)| name.trim_end())
}

fn find_decoration<'a>(decorations: &'a [Rc<str>], name: &str) -> Option<&'a str> {
    let text = decorations.iter().find(|text| decoration_name(text) == name)?;
    Some(text.split_once('=').map_or("", |(_, value)| value.trim_start()))
}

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

    pub fn keywords(&self) -> impl Iterator<Item = &str> {
        [&self.dim].into_iter().chain(&self.usage).chain([&self.format]).map(|keyword| &**keyword)
    }
}
