//! The layout calculator: gives a type its offsets and strides.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::{Member, Scalar, StorageClass, Struct, Type};

const PHYSICAL_POINTER_BYTES: u32 = 8;

/// A type with offsets and strides, and the room that it takes.
#[derive(Debug)]
pub struct Layout {
    pub ty: Type,
    /// None if it ends in a runtime array.
    size: Option<u64>,
    alignment: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{path}{fault}")]
pub struct LayoutError {
    path: Path,
    pub fault: Fault,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("'{0}' has no size in a buffer")]
    Opaque(String),
    #[error("it follows a runtime array, which must come last")]
    AfterRuntimeArray,
    #[error("an array's elements cannot end in a runtime array")]
    UnsizedElement,
    #[error("its {0} of {1} bytes does not fit in 32 bits")]
    TooLarge(&'static str, u64),
    #[error("the named struct '{0}' cannot be changed; give it offsets or remove its name")]
    Named(String),
}

impl From<Fault> for LayoutError {
    fn from(fault: Fault) -> Self {
        let path = Path::default();
        Self { path, fault }
    }
}

/// The member numbers that lead to a fault, innermost first.
#[derive(Debug, Default, PartialEq)]
struct Path(Vec<usize>);

impl Display for Path {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let steps: Vec<_> = self.0.iter().rev().map(usize::to_string).collect();
        match steps.is_empty() {
            true => Ok(()),
            false => write!(f, "member {}: ", steps.join(".")),
        }
    }
}

impl Layout {
    /// Lays `ty` out by upstream MLIR's rules, over any offsets and strides that it has.
    pub fn of(ty: &Type) -> Result<Self, LayoutError> {
        let plain = |bytes: u32, count: u32, alignment| Self {
            ty: ty.clone(),
            size: Some((bytes * count).into()),
            alignment,
        };
        Ok(match *ty {
            Type::Scalar(scalar) => plain(scalar.bytes(), 1, scalar.bytes()),
            Type::Vector(scalar, lanes) => {
                plain(scalar.bytes(), lanes.into(), vector_alignment(scalar, lanes))
            }
            Type::Matrix { scalar, rows, columns } => {
                plain(scalar.bytes(), u32::from(rows) * u32::from(columns), scalar.bytes())
            }
            Type::Pointer(_, StorageClass::PhysicalStorageBuffer) => {
                plain(PHYSICAL_POINTER_BYTES, 1, PHYSICAL_POINTER_BYTES)
            }
            Type::Array { ref element, length, .. } => Self::of_array(element, length)?,
            Type::Struct(ref body) => Self::of_struct(body)?,
            _ => return Err(Fault::Opaque(ty.to_string()).into()),
        })
    }

    fn of_array(element: &Type, length: Option<u32>) -> Result<Self, LayoutError> {
        let element = Self::of(element)?;
        let stride = fit("stride", element.size.ok_or(Fault::UnsizedElement)?)?;
        Ok(Self {
            ty: element.ty.array(length, stride),
            size: length.map(|length| u64::from(length) * u64::from(stride)),
            alignment: element.alignment,
        })
    }

    fn of_struct(body: &Struct) -> Result<Self, LayoutError> {
        let (mut end, mut alignment) = (Some(0), 1);
        let mut members = Vec::with_capacity(body.members.len());
        for (index, member) in body.members.iter().enumerate() {
            let (layout, offset) = Self::place(&member.ty, end).map_err(|mut error| {
                error.path.0.push(index);
                error
            })?;
            end = layout.size.map(|size| size.saturating_add(offset.into()));
            alignment = alignment.max(layout.alignment);
            members.push(Member {
                ty: layout.ty,
                offset: Some(offset),
                decorations: member.decorations.clone(),
            });
        }
        if let Some(name) = &body.name
            && members != body.members
        {
            return Err(Fault::Named(name.to_string()).into());
        }
        Ok(Self {
            ty: Type::Struct(Rc::new(Struct {
                name: body.name.clone(),
                members,
                decorations: body.decorations.clone(),
            })),
            size: end.map(|end| round_up(end, alignment)),
            alignment,
        })
    }

    /// Lays out a member and finds its offset, given where the last one ends.
    fn place(ty: &Type, end: Option<u64>) -> Result<(Self, u32), LayoutError> {
        let end = end.ok_or(Fault::AfterRuntimeArray)?;
        let layout = Self::of(ty)?;
        let offset = fit("offset", round_up(end, layout.alignment))?;
        Ok((layout, offset))
    }
}

fn vector_alignment(scalar: Scalar, lanes: u8) -> u32 {
    scalar.bytes() * if lanes == 2 { 2 } else { 4 }
}

/// Saturates, as nothing that large can pass [`fit`].
fn round_up(bytes: u64, alignment: u32) -> u64 {
    bytes.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX)
}

fn fit(quantity: &'static str, bytes: u64) -> Result<u32, Fault> {
    u32::try_from(bytes).map_err(|_| Fault::TooLarge(quantity, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out(members: &str) -> String {
        let ty = Type::parse(&format!("!spirv.struct<({})>", members.replace('!', "!spirv.")));
        match Layout::of(&ty) {
            Ok(layout) => layout.ty.to_string().replace("!spirv.", "!"),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn members_go_at_their_alignment() {
        assert_eq!(
            lay_out("f32, vector<3xf32>, f32"),
            "!struct<(f32 [0], vector<3xf32> [16], f32 [28])>"
        );
        assert_eq!(
            lay_out("f32, !struct<(f64, f32)>, f32"),
            "!struct<(f32 [0], !struct<(f64 [0], f32 [8])> [8], f32 [24])>"
        );
        assert_eq!(
            lay_out("i8, !ptr<f32, PhysicalStorageBuffer>, !rtarray<i16>"),
            "!struct<(i8 [0], !ptr<f32, PhysicalStorageBuffer> [8], !rtarray<i16, stride=2> [16])>"
        );
    }

    #[test]
    fn faults_name_the_member() {
        assert_eq!(
            lay_out("f32, !struct<(!rtarray<f32>)>, f32"),
            "member 2: it follows a runtime array, which must come last"
        );
        assert_eq!(
            lay_out("i8, !struct<(!array<1073741825 x f32>, i32)>"),
            "member 1.1: its offset of 4294967300 bytes does not fit in 32 bits"
        );
        assert_eq!(
            lay_out("!array<2 x !array<4294967295 x f64>>"),
            "member 0: its stride of 34359738360 bytes does not fit in 32 bits"
        );
        assert_eq!(
            lay_out("!ptr<f32, Function>"),
            "member 0: '!spirv.ptr<f32, Function>' has no size in a buffer"
        );
    }

    #[test]
    fn a_named_member_must_be_laid_out_already() {
        assert_eq!(
            lay_out("i8, !struct<s, (f32 [0])>"),
            "!struct<(i8 [0], !struct<s, (f32 [0])> [4])>"
        );
        assert!(lay_out("!struct<s, (f32)>").starts_with("member 0: the named struct 's'"));
    }
}
