//! Prints and parses [`Type`]s in the syntax of MLIR's `spirv` dialect.
//!
//! MLIR's C API has no functions for that dialect's types, so they cross it as text. The parser is
//! recursive descent, and also accepts what people write by hand:
//!
//! ```text
//! read      !spirv.array<4xvector< 2 x f32 >, stride = 0x8>
//! printed   !spirv.array<4 x vector<2xf32>, stride=8>
//! ```
//!
//! A type that SPIR-V lacks, such as `index` or an alias, is kept as text in [`Type::Foreign`], so
//! that it prints unchanged.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::str::FromStr;

use super::scan::{item_length, skip_blanks};
use super::storage_class::StorageClassExt;
use super::types::{
    Image, MAX_TYPE_DEPTH, Member, Scalar, Signedness, Struct, Type, is_vector_length,
};

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("i1"),
            Self::Int(bits, Signedness::Signless) => write!(f, "i{bits}"),
            Self::Int(bits, Signedness::Signed) => write!(f, "si{bits}"),
            Self::Int(bits, Signedness::Unsigned) => write!(f, "ui{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::BFloat16 => f.write_str("bf16"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(scalar, lanes) => write!(f, "vector<{lanes}x{scalar}>"),
            Self::Matrix { scalar, rows, columns } => {
                write!(f, "!spirv.matrix<{columns} x vector<{rows}x{scalar}>>")
            }
            Self::Array { element, length, stride } => {
                match length {
                    Some(length) => write!(f, "!spirv.array<{length} x {element}")?,
                    None => write!(f, "!spirv.rtarray<{element}")?,
                }
                if *stride != 0 {
                    write!(f, ", stride={stride}")?;
                }
                f.write_str(">")
            }
            Self::Struct(body) => body.fmt(f),
            Self::StructRef(name) => write!(f, "!spirv.struct<{name}>"),
            Self::Pointer(pointee, class) => write!(f, "!spirv.ptr<{pointee}, {}>", class.name()),
            Self::Image(image) => image.fmt(f),
            Self::SampledImage(image) => write!(f, "!spirv.sampled_image<{image}>"),
            Self::CooperativeMatrix(_, text) | Self::Tensor(_, text) | Self::Foreign(text) => {
                f.write_str(text)
            }
        }
    }
}

impl Display for Struct {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("!spirv.struct<")?;
        if let Some(name) = &self.name {
            write!(f, "{name}, ")?;
        }
        f.write_str("(")?;
        for (index, member) in self.members.iter().enumerate() {
            write!(f, "{}{member}", if index == 0 { "" } else { ", " })?;
        }
        f.write_str(")")?;
        for decoration in &self.decorations {
            write!(f, ", {decoration}")?;
        }
        f.write_str(">")
    }
}

impl Display for Member {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.ty.fmt(f)?;
        let decorations = self.decorations.join(", ");
        match (self.offset, decorations.is_empty()) {
            (None, true) => Ok(()),
            (None, false) => write!(f, " [{decorations}]"),
            (Some(offset), true) => write!(f, " [{offset}]"),
            (Some(offset), false) => write!(f, " [{offset}, {decorations}]"),
        }
    }
}

impl Display for Image {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { texel, dim, format, .. } = self;
        let usage = self.usage.join(", ");
        write!(f, "!spirv.image<{texel}, {dim}, {usage}, {format}>")
    }
}

impl FromStr for Scalar {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let int = |signedness, bits: &str| Self::int(bits.parse().ok()?, signedness);
        match text.split_once('i') {
            Some(("", "1")) => Some(Self::Bool),
            Some(("", bits)) => int(Signedness::Signless, bits),
            Some(("s", bits)) => int(Signedness::Signed, bits),
            Some(("u", bits)) => int(Signedness::Unsigned, bits),
            _ => match text {
                "bf16" => Some(Self::BFloat16),
                "f16" => Some(Self::Float(16)),
                "f32" => Some(Self::Float(32)),
                "f64" => Some(Self::Float(64)),
                _ => None,
            },
        }
        .ok_or(())
    }
}

impl Type {
    /// Returns the sizes of a cooperative matrix or a tensor, and the keywords after its element
    /// type. A dynamic size is `None`, and an unranked tensor has no sizes.
    pub fn shape(&self) -> Option<(Vec<Option<u32>>, Vec<&str>)> {
        let (Self::CooperativeMatrix(_, text) | Self::Tensor(_, text)) = self else {
            return None;
        };
        let mut items = text.split_once('<')?.1.strip_suffix('>')?.split(',').map(str::trim);
        let sizes = items.next()?.rsplit_once('x')?.0.split('x').filter(|&size| size != "*");
        let sizes =
            sizes.map(|size| if size == "?" { Some(None) } else { size.parse().ok().map(Some) });
        Some((sizes.collect::<Option<_>>()?, items.collect()))
    }

    /// Parses the type that `text` starts with, and returns it with the text that follows. Returns
    /// `None` if it is malformed or nests deeper than [`MAX_TYPE_DEPTH`].
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let mut reader = Reader { rest: text, depth: 0 };
        let ty = reader.ty()?;
        Some((ty, reader.rest))
    }

    /// Parses all of `text` as one type. Text that cannot be parsed becomes [`Type::Foreign`].
    pub fn parse(text: &str) -> Self {
        match Self::parse_prefix(text) {
            Some((ty, "")) => ty,
            _ => Self::Foreign(text.into()),
        }
    }
}

/// The parser. A method that is named after a type parses what is between that type's `<` and `>`.
struct Reader<'t> {
    rest: &'t str,
    depth: usize,
}

impl<'t> Reader<'t> {
    fn ty(&mut self) -> Option<Type> {
        if self.depth == MAX_TYPE_DEPTH {
            return None;
        }
        self.skip_blanks();
        let start = self.rest;
        let head = self.take_while(|c| c.is_ascii_alphanumeric() || "!._$-".contains(c))?;
        // An alias may contain a dash, but the dash of a following `->` is not part of it. Any
        // other trailing dash is refused, because printing it before a `>` would make an arrow.
        let head = head.strip_suffix('-').filter(|_| self.rest.starts_with('>')).unwrap_or(head);
        if head.is_empty() || head.ends_with('-') {
            return None;
        }
        self.rest = &start[head.len()..];
        if !self.eat('<') {
            return Some(head.parse().map_or_else(|()| Type::Foreign(head.into()), Type::Scalar));
        }
        self.depth += 1;
        let ty = match head {
            "!spirv.ptr" => self.pointer(),
            "!spirv.array" => self.array(true),
            "!spirv.rtarray" => self.array(false),
            "!spirv.struct" => self.structure(),
            "!spirv.matrix" => self.or_foreign(start, Self::matrix),
            "!spirv.image" => self.image(),
            "!spirv.sampled_image" => self.or_foreign(start, |this| match this.ty()? {
                Type::Image(image) => Some(Type::SampledImage(image)),
                _ => None,
            }),
            _ => self.shaped(head, start),
        };
        self.depth -= 1;
        self.expect('>')?;
        ty
    }

    /// Parses a type's body with `read`. If that fails, as it does when the inner type is an alias,
    /// it keeps the whole type as text. That text begins at `start`.
    fn or_foreign(&mut self, start: &'t str, read: fn(&mut Self) -> Option<Type>) -> Option<Type> {
        let body = self.rest;
        read(self).or_else(|| {
            self.rest = body;
            self.shaped("", start)
        })
    }

    fn pointer(&mut self) -> Option<Type> {
        let pointee = self.ty()?;
        self.expect(',')?;
        Some(pointee.pointer(self.word()?.parse().ok()?))
    }

    fn array(&mut self, has_length: bool) -> Option<Type> {
        let length = if has_length { Some(self.count()?) } else { None };
        let element = self.ty()?;
        let mut stride = 0;
        if self.eat(',') {
            self.word().filter(|word| *word == "stride")?;
            self.expect('=')?;
            stride = self.number()?;
        }
        Some(element.array(length, stride))
    }

    fn matrix(&mut self) -> Option<Type> {
        let columns = self.count()?.try_into().ok()?;
        let Type::Vector(scalar, rows) = self.ty()? else {
            return None;
        };
        Some(Type::Matrix { scalar, rows, columns })
    }

    fn image(&mut self) -> Option<Type> {
        let texel = self.ty()?;
        let mut keyword = || self.expect(',').and_then(|()| self.word()).map(Rc::from);
        Some(Type::Image(Rc::new(Image {
            texel,
            dim: keyword()?,
            usage: [keyword()?, keyword()?, keyword()?, keyword()?],
            format: keyword()?,
        })))
    }

    fn structure(&mut self) -> Option<Type> {
        let name = self.word().map(Rc::<str>::from);
        if let Some(name) = &name
            && !self.eat(',')
        {
            return Some(Type::StructRef(name.clone()));
        }
        self.expect('(')?;
        let mut members = Vec::new();
        while !self.eat(')') {
            if !members.is_empty() {
                self.expect(',')?;
            }
            members.push(self.member()?);
        }
        let decorations = self.further_decorations(Vec::new())?;
        Some(Type::Struct(Rc::new(Struct { name, members, decorations })))
    }

    fn member(&mut self) -> Option<Member> {
        let mut member = Member { ty: self.ty()?, offset: None, decorations: Vec::new() };
        if self.eat('[') {
            if skip_blanks(self.rest).starts_with(|c: char| c.is_ascii_digit()) {
                member.offset = Some(self.number()?);
            } else {
                member.decorations.push(self.decoration()?);
            }
            member.decorations = self.further_decorations(member.decorations)?;
            self.expect(']')?;
        }
        Some(member)
    }

    /// Appends to `found` each decoration that follows a comma.
    fn further_decorations(&mut self, mut found: Vec<Rc<str>>) -> Option<Vec<Rc<str>>> {
        while self.eat(',') {
            found.push(self.decoration()?);
        }
        Some(found)
    }

    fn decoration(&mut self) -> Option<Rc<str>> {
        self.skip_blanks();
        let text = self.item()?;
        (text.starts_with(|c: char| c.is_ascii_alphabetic()) && !text.ends_with('-'))
            .then(|| text.into())
    }

    /// Parses the body of any other `head<...>`, whose whole text begins at `start`.
    fn shaped(&mut self, head: &str, start: &'t str) -> Option<Type> {
        let shape = self.item()?;
        while self.eat(',') || self.rest.starts_with("//") {
            self.skip_blanks();
            self.item()?;
        }
        // The range is inclusive, to take in the closing `>` that the caller has yet to consume.
        let text = || Some(Rc::from(start.get(..=start.len() - self.rest.len())?));
        let (sizes, element) = shape.rsplit_once('x').unwrap_or_default();
        Some(match (head, sizes.trim().parse::<u8>(), element.trim().parse()) {
            ("vector", Ok(lanes), Ok(scalar)) if is_vector_length(lanes) => {
                Type::Vector(scalar, lanes)
            }
            ("!spirv.coopmatrix", _, Ok(scalar)) => Type::CooperativeMatrix(scalar, text()?),
            ("!spirv.arm.tensor", _, Ok(scalar)) => Type::Tensor(scalar, text()?),
            _ => Type::Foreign(text()?),
        })
    }

    /// Consumes the text up to the next comma, comment or closing bracket that is not nested.
    fn item(&mut self) -> Option<&'t str> {
        let (item, rest) = self.rest.split_at(item_length(self.rest)?);
        self.rest = rest;
        Some(item.trim())
    }

    /// Parses the `4 x` before an element type.
    fn count(&mut self) -> Option<u32> {
        let count = self.number()?;
        self.expect('x')?;
        Some(count)
    }

    fn number(&mut self) -> Option<u32> {
        self.skip_blanks();
        match self.rest.strip_prefix("0x") {
            Some(digits) => {
                self.rest = digits;
                u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit())?, 16).ok()
            }
            None => self.take_while(|c| c.is_ascii_digit())?.parse().ok(),
        }
    }

    fn word(&mut self) -> Option<&'t str> {
        self.skip_blanks();
        self.take_while(|c| c.is_ascii_alphanumeric() || "._$".contains(c))
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> Option<&'t str> {
        let end = self.rest.find(|c| !accept(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        (end > 0).then_some(taken)
    }

    /// Consumes `symbol` if it is next. Otherwise it consumes nothing, not even blanks.
    fn eat(&mut self, symbol: char) -> bool {
        let after = skip_blanks(self.rest).strip_prefix(symbol);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, symbol: char) -> Option<()> {
        self.eat(symbol).then_some(())
    }

    fn skip_blanks(&mut self) {
        self.rest = skip_blanks(self.rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printed_types_read_back_as_written() {
        for text in [
            "i1",
            "ui16",
            "bf16",
            "vector<3xsi8>",
            "!spirv.matrix<2 x vector<4xf16>>",
            "!spirv.ptr<!spirv.rtarray<!spirv.array<4 x f32, stride=4>>, Uniform>",
            "!spirv.struct<()>",
            "!spirv.struct<(f32 [NonWritable], i32), Block, Location=3>",
            "!spirv.struct<(f32 [0, UserSemantic=\"a]>,\\\"\"], f64 [8])>",
            "!spirv.struct<a.b$c, (!spirv.ptr<!spirv.struct<a.b$c>, Generic> [0])>",
            "!spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, Arrayed, SingleSampled, \
             NeedSampler, R32f>>",
            "!spirv.coopmatrix<8x8xf16, Subgroup, MatrixA>",
            "!spirv.array<2 x !spirv.arm.tensor<2x3xi8>>",
        ] {
            let ty = Type::parse(text);
            assert!(!matches!(ty, Type::Foreign(_)), "{text}");
            assert_eq!(ty.to_string(), text);
        }
    }

    #[test]
    fn handwritten_spacing_and_comments_are_read() {
        let text =
            "!spirv.struct< ( !spirv.array<4xvector< 2 x f32 > , stride = 0x8> [ 0 ] // a\r\n) >";
        assert_eq!(
            Type::parse(text).to_string(),
            "!spirv.struct<(!spirv.array<4 x vector<2xf32>, stride=8> [0])>"
        );
    }

    #[test]
    fn a_comment_is_no_part_of_a_decoration() {
        let text = "!spirv.struct<(f32 [0, // a, b\n NonWritable // c\n]), Block // d\n>";
        assert_eq!(Type::parse(text).to_string(), "!spirv.struct<(f32 [0, NonWritable]), Block>");
    }

    #[test]
    fn what_would_print_as_another_type_is_malformed() {
        for text in [
            "!spirv.struct<(f32 [])>",
            "!spirv.struct<(f32 [4294967296])>",
            "!spirv.struct<(f32 [0x NonWritable])>",
            "!spirv.struct<(), a- >",
            "!spirv.rtarray<!a- >",
            "->",
        ] {
            assert_eq!(Type::parse_prefix(text), None, "{text}");
        }
    }

    #[test]
    fn other_types_keep_their_text() {
        for text in ["index", "i3", "vector<5xf32>", "!alias", "tuple<() -> (), i8>", "!spirv.ptr<"]
        {
            assert_eq!(Type::parse(text), Type::Foreign(text.into()));
        }
    }

    #[test]
    fn a_type_ends_before_an_arrow() {
        assert_eq!(Type::parse_prefix("i32->f32"), Some((Scalar::I32.into(), "->f32")));
    }

    #[test]
    fn depth_is_limited() {
        let nested = |depth| "!spirv.rtarray<".repeat(depth) + "f32" + &">".repeat(depth);
        assert!(Type::parse_prefix(&nested(MAX_TYPE_DEPTH - 1)).is_some());
        assert!(Type::parse_prefix(&nested(MAX_TYPE_DEPTH)).is_none());
    }
}
