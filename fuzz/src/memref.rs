//! Generates and prints memref types.
//!
//! MLIR's verifier computes the type that a view must have. So a type is kept here as sizes and
//! strides, from which the generators compute the same type.

use std::fmt::{self, Display, Formatter};

use crate::dice::{Dice, list};

/// A size, a stride or an offset, which is `None` if it is dynamic.
pub type Extent = Option<i64>;

#[derive(Clone)]
pub struct MemRef {
    pub sizes: Vec<Extent>,
    pub element: &'static str,
    /// The strides and the offset, or `None` for the identity layout or a `map`.
    pub layout: Option<(Vec<Extent>, Extent)>,
    /// The results of an affine map of two dimensions, in place of strides.
    pub map: Option<&'static str>,
    /// A number, a storage class, an address space of `gpu`, or `default`.
    pub space: &'static str,
}

/// Picks an element type. The rare ones are mostly those that SPIR-V lacks.
pub fn element(dice: &mut Dice) -> &'static str {
    dice.word_or_rarely(
        "f32 i32 i8 i16 i1 i2 i4 i64 f16 f64 bf16 index f8E4M3FN f8E5M2 complex<f32> complex<f16>
         vector<1xf32> vector<2xi64> vector<3xf32> vector<4xf16> vector<4xi1> vector<3xi8>
         vector<5xi32> vector<8xi4> vector<16xf32> vector<2xindex>",
        "ui32 si32 ui8 si16 i0 i3 i128 tf32 f80 f4E2M1FN f8E8M0FNU complex<i8> vector<f32>
         vector<2x2xf32> vector<[4]xf32> vector<1025xi8> memref<2xf32>",
    )
}

/// Picks a size. `?` does not parse, and so gives a dynamic one.
pub fn extent(dice: &mut Dice) -> Extent {
    dice.word_or_rarely("4 1 2 3 8 16 ? ?", "5 7 64 65536 2147483647 4294967296").parse().ok()
}

/// Multiplies two extents. Zero times anything is zero, and an overflow gives a dynamic extent.
pub fn product(a: Extent, b: Extent) -> Extent {
    if a == Some(0) || b == Some(0) { Some(0) } else { a?.checked_mul(b?) }
}

impl MemRef {
    pub fn new(dice: &mut Dice, space: &'static str) -> Self {
        let rank = dice.pick(&[1, 1, 2, 2, 0, 3]);
        let sizes = Vec::from_iter((0..rank).map(|_| extent(dice)));
        let mut memref = Self { sizes, element: element(dice), layout: None, map: None, space };
        if dice.one_in(5) {
            let strides = (0..rank).map(|_| dice.word_or_rarely("1 2 16 ?", "-1 0 2147483648"));
            let strides = strides.map(|stride| stride.parse().ok()).collect();
            memref.layout = Some((strides, dice.pick(&[Some(0), Some(3), None])));
        } else if rank == 2 && dice.one_in(8) {
            memref.map = Some(dice.pick(&["j, i", "i * 16 + j + 1", "i floordiv 2, j, i mod 2"]));
        } else if rank > 0 && dice.one_in(32) {
            memref.sizes[0] = Some(0);
        }
        memref
    }

    /// Returns the layout, or row-major strides if there is none. It ignores `map`.
    pub fn strides_and_offset(&self) -> (Vec<Extent>, Extent) {
        let inner = |after| self.sizes[after..].iter().copied().fold(Some(1), product);
        self.layout
            .clone()
            .unwrap_or_else(|| ((1..=self.sizes.len()).map(inner).collect(), Some(0)))
    }

    /// Returns whether the last stride is 1, as `vector.load` requires.
    pub fn has_dense_rows(&self) -> bool {
        self.map.is_none() && self.strides_and_offset().0.last() == Some(&Some(1))
    }

    /// Returns whether its memory space is one that a kernel allocates itself, rather than one for
    /// arguments. The numbers 3 and 6 map to `Workgroup` and `Function`.
    pub fn is_allocated(&self) -> bool {
        ["Workgroup", "Function", "Private", "workgroup", "private", "3", "6"].contains(&self.space)
    }

    /// Sets each dynamic size to 4, and drops the layout if any part of that is dynamic.
    pub fn make_static(&mut self) {
        self.sizes.iter_mut().for_each(|size| *size = size.or(Some(4)));
        self.layout.take_if(|(strides, offset)| strides.contains(&None) || offset.is_none());
    }

    pub fn unranked(&self) -> String {
        format!("memref<*x{}{}>", self.element, self.space_text())
    }

    fn space_text(&self) -> String {
        match self.space {
            "default" => String::new(),
            space if space.parse::<u8>().is_ok() => format!(", {space}"),
            space if space.starts_with(char::is_lowercase) => {
                format!(", #gpu.address_space<{space}>")
            }
            space => format!(", #spirv.storage_class<{space}>"),
        }
    }
}

impl Display for MemRef {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let text = |extent: &Extent| extent.map_or("?".into(), |number| number.to_string());
        let shape = String::from_iter(self.sizes.iter().map(|size| text(size) + "x"));
        write!(f, "memref<{shape}{}", self.element)?;
        if let Some((strides, offset)) = &self.layout {
            write!(f, ", strided<[{}], offset: {}>", list(strides.iter().map(text)), text(offset))?;
        }
        if let Some(results) = self.map {
            write!(f, ", affine_map<(i, j) -> ({results})>")?;
        }
        write!(f, "{}>", self.space_text())
    }
}
