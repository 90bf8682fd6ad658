//! The types that arrays have outside a program, which are NumPy's.
//!
//! MLIR has many more element types than NumPy or Rust. Each is passed as the nearest [`Dtype`]
//! that can hold it: an `i4` as an `int8`, an `index` as an `int64`, and a `vector<3xf32>` as a
//! last dimension of three `float32`s.

use crate::program::element::{Element, Grouping, Lane};

/// The type of an array's elements. It is displayed and parsed as NumPy names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Dtype {
    Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64,
    Float16, BFloat16, Float32, Float64, Complex64, Complex128,
}

impl Dtype {
    /// Returns the size of one element, in bytes.
    pub fn size(self) -> usize {
        self.element().bits() as usize / 8
    }

    /// Returns the program's type that has exactly these bits.
    pub(super) fn element(self) -> Element {
        let lane = match self {
            Self::Bool => Lane::Int(1),
            Self::Int8 => Lane::Int(8),
            Self::Int16 => Lane::Int(16),
            Self::Int32 => Lane::Int(32),
            Self::Int64 => Lane::Int(64),
            Self::UInt8 => Lane::Unsigned(8),
            Self::UInt16 => Lane::Unsigned(16),
            Self::UInt32 => Lane::Unsigned(32),
            Self::UInt64 => Lane::Unsigned(64),
            Self::Float16 => Lane::F16,
            Self::BFloat16 => Lane::BF16,
            Self::Float32 | Self::Complex64 => Lane::F32,
            Self::Float64 | Self::Complex128 => Lane::F64,
        };
        let is_complex = matches!(self, Self::Complex64 | Self::Complex128);
        Element { lane, grouping: if is_complex { Grouping::Complex } else { Grouping::Scalar } }
    }

    /// Returns the type of the array in which a caller passes or receives an `element`, and the
    /// size of a last dimension if one is needed to hold its lanes. Returns `None` for an integer
    /// of more than 64 bits.
    pub(super) fn standing_for(element: Element) -> Option<(Self, Option<i64>)> {
        let find =
            |wanted| <Self as strum::IntoEnumIterator>::iter().find(|it| it.element() == wanted);
        let whole_bytes = |bits: u32| bits.next_power_of_two().max(8);
        let lane = match element.lane {
            Lane::Index => Lane::Int(64),
            Lane::Int(bits @ 2..) => Lane::Int(whole_bytes(bits)),
            Lane::Unsigned(bits) | Lane::OtherFloat(bits) => Lane::Unsigned(whole_bytes(bits)),
            lane => lane,
        };
        let by_lanes = || Some((find(lane.into())?, Some(element.lanes().into())));
        find(Element { lane, ..element }).map(|it| (it, None)).or_else(by_lanes)
    }
}

/// A Rust type that arrays can be made of.
pub trait Number: bytemuck::Pod {
    /// The same type, as an array has it.
    const DTYPE: Dtype;
}

macro_rules! numbers {
    ($($ty:ty: $dtype:ident),*) => {$(
        impl Number for $ty {
            const DTYPE: Dtype = Dtype::$dtype;
        }
    )*};
}
numbers!(i8: Int8, i16: Int16, i32: Int32, i64: Int64, f32: Float32, f64: Float64);
numbers!(u8: UInt8, u16: UInt16, u32: UInt32, u64: UInt64);
