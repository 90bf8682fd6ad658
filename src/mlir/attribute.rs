//! Making builtin attributes, and reading their contents.
//!
//! Each reader returns None for an attribute of another kind. melior's conversions print the attribute
//! into an error instead, which is too slow for a pass that probes every op.

use melior::ir::attribute::{AttributeLike, DictionaryAttribute, IntegerAttribute, TypeAttribute};
use melior::ir::{Attribute, Identifier, Type, TypeLike};
use mlir_sys::*;

use super::{Context, Op, Printed, TypeExt, text};

/// The parts of an attribute that may contain a type, for a pass that rewrites types.
pub enum AttributeParts<'c> {
    Type(Type<'c>),
    Array(Vec<Attribute<'c>>),
    Dictionary(Vec<(Identifier<'c>, Attribute<'c>)>),
    /// It belongs to the dialect of this name, and only its text shows what it holds.
    Dialect(&'c [u8]),
    Nothing,
}

/// The methods that this layer adds to melior's `Attribute`.
pub trait AttributeExt<'c>: Sized {
    /// An attribute of the integer or index type `ty`.
    fn integer(ty: Type<'c>, value: i64) -> Self;
    /// The nearest number of the float type `ty`.
    fn float(ty: Type<'c>, value: f64) -> Self;
    /// A vector constant with this number in every lane. Unless this is a number and `ty` is a
    /// vector of its type, it returns the attribute itself.
    fn splat(self, ty: Type<'c>) -> Self;
    fn of_type(ty: Type<'c>) -> Self;
    /// None unless it is an integer whose value fits. True is 1.
    fn to_integer(self) -> Option<i64>;
    fn to_type(self) -> Option<Type<'c>>;
    /// The bytes of a string, or of the name that a symbol reference starts with.
    fn to_name(self) -> Option<&'c [u8]>;
    /// The elements of an `array<i64: ...>`.
    fn to_integers(self) -> Option<Vec<i64>>;
    /// The bits of a number, or of each number in a `dense<...>`; a splat gives its one element.
    fn to_wide_bits(self) -> Option<Vec<u128>>;
    /// As [`Self::to_wide_bits`], or None if a number needs more than 64 bits.
    fn to_bits(self) -> Option<Vec<u64>> {
        self.to_wide_bits()?.into_iter().map(|bits| bits.try_into().ok()).collect()
    }
    /// The dimension at each result, if it is an affine map that only permutes.
    fn to_permutation(self) -> Option<Vec<usize>>;
    /// The elements of an array attribute. Any other attribute has none.
    fn elements(self) -> Vec<Self>;
    /// How many indices it takes to reach a number in a constant.
    fn nesting(self) -> usize;
    /// The value under `name`, if this is a dictionary that has one.
    fn entry(self, name: &str) -> Option<Self>;
    fn parts(self) -> AttributeParts<'c>;
}

impl<'c> AttributeExt<'c> for Attribute<'c> {
    fn integer(ty: Type<'c>, value: i64) -> Self {
        assert!(ty.is_integer() || ty.is_index(), "an integer attribute must have an integer type");
        IntegerAttribute::new(ty, value).into()
    }

    fn float(ty: Type<'c>, value: f64) -> Self {
        assert!(ty.is_float(), "a float attribute must have a float type");
        let ty = ty.to_raw();
        // SAFETY: it is a float type.
        unsafe { Self::from_raw(mlirFloatAttrDoubleGet(mlirTypeGetContext(ty), ty, value)) }
    }

    fn splat(self, ty: Type<'c>) -> Self {
        let is_number = self.is_integer() || self.is_float();
        if !is_number || !ty.is_vector() || ty.lanes().is_none_or(|it| it.0 != self.r#type()) {
            return self;
        }
        // SAFETY: the vector's shape is static, and its lanes are of this number's type.
        unsafe { Self::from_raw(mlirDenseElementsAttrSplatGet(ty.to_raw(), self.to_raw())) }
    }

    fn of_type(ty: Type<'c>) -> Self {
        TypeAttribute::new(ty).into()
    }

    fn to_integer(self) -> Option<i64> {
        if !self.is_integer() {
            return None;
        }
        let (raw, ty) = (self.to_raw(), self.r#type());
        // SAFETY: each getter is called only for the signedness and widths that it takes.
        unsafe {
            if ty.is_index() {
                return Some(mlirIntegerAttrGetValueInt(raw));
            }
            let ty = ty.to_raw();
            match mlirIntegerTypeGetWidth(ty) {
                65.. => self.text().split(' ').next()?.parse().ok(),
                _ if mlirIntegerTypeIsUnsigned(ty) => {
                    mlirIntegerAttrGetValueUInt(raw).try_into().ok()
                }
                _ if mlirIntegerTypeIsSigned(ty) => Some(mlirIntegerAttrGetValueSInt(raw)),
                1 => Some(mlirBoolAttrGetValue(raw).into()),
                _ => Some(mlirIntegerAttrGetValueInt(raw)),
            }
        }
    }

    fn to_type(self) -> Option<Type<'c>> {
        // SAFETY: it is a type attribute.
        self.is_type().then(|| unsafe { Type::from_raw(mlirTypeAttrGetValue(self.to_raw())) })
    }

    fn to_name(self) -> Option<&'c [u8]> {
        // SAFETY: each getter matches the kind, and the text lives as long as the context.
        unsafe {
            if self.is_string() {
                Some(text::bytes(mlirStringAttrGetValue(self.to_raw())))
            } else if self.is_symbol_ref() {
                Some(text::bytes(mlirSymbolRefAttrGetRootReference(self.to_raw())))
            } else {
                None
            }
        }
    }

    fn to_integers(self) -> Option<Vec<i64>> {
        let raw = self.to_raw();
        // SAFETY: it is an array of i64, and each index is in range.
        self.is_dense_i64_array().then(|| unsafe {
            (0..mlirDenseArrayGetNumElements(raw))
                .map(|index| mlirDenseI64ArrayGetElement(raw, index))
                .collect()
        })
    }

    fn to_wide_bits(self) -> Option<Vec<u128>> {
        // SAFETY: the attribute is made dense first, and no more bytes are read than it has.
        unsafe {
            let dense = if self.is_integer() || self.is_float() {
                let vector = mlirVectorTypeGet(1, &1, self.r#type().to_raw());
                mlirDenseElementsAttrSplatGet(vector, self.to_raw())
            } else {
                self.is_dense_elements().then(|| self.to_raw())?
            };
            let element = Type::from_raw(mlirShapedTypeGetElementType(mlirAttributeGetType(dense)));
            let (lane, lanes) = element
                .lanes()
                .filter(|_| element.is_complex())
                .map_or((element, 1), |(lane, _)| (lane, 2));
            let count = if mlirDenseElementsAttrIsSplat(dense) {
                1
            } else {
                mlirElementsAttrGetNumElements(dense) as usize
            };
            let bits = if lane.is_index() {
                64
            } else {
                lane.bit_width().filter(|bits| (1..=128).contains(bits))?
            };
            // Bools may be packed, so they have a getter of their own. No getter reads `complex<i1>`.
            if bits == 1 {
                (lanes == 1).then_some(())?;
                return Some(
                    (0..count)
                        .map(|at| mlirDenseElementsAttrGetBoolValue(dense, at as isize).into())
                        .collect(),
                );
            }
            let size = bits.div_ceil(8) as usize;
            let data = MlirStringRef {
                data: mlirDenseElementsAttrGetRawData(dense).cast(),
                length: count * lanes * size,
            };
            let number =
                |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
            Some(text::bytes(data).chunks(size).map(number).collect())
        }
    }

    fn to_permutation(self) -> Option<Vec<usize>> {
        // SAFETY: it is a map, and each result of a permutation is a dimension.
        unsafe {
            let map = self.is_affine_map().then(|| mlirAffineMapAttrGetValue(self.to_raw()))?;
            let dimension =
                |index| mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, index)) as usize;
            mlirAffineMapIsPermutation(map)
                .then(|| (0..mlirAffineMapGetNumResults(map)).map(dimension).collect())
        }
    }

    fn elements(self) -> Vec<Self> {
        match self.parts() {
            AttributeParts::Array(elements) => elements,
            _ => Vec::new(),
        }
    }

    fn nesting(self) -> usize {
        match self.elements().first() {
            Some(first) => 1 + first.nesting(),
            // SAFETY: the type of dense elements is shaped.
            None if self.is_dense_elements() => unsafe {
                mlirShapedTypeGetRank(self.r#type().to_raw()) as usize
            },
            None => 0,
        }
    }

    fn entry(self, name: &str) -> Option<Self> {
        // SAFETY: it is a dictionary, and a missing entry is null.
        self.is_dictionary().then(|| unsafe {
            Self::from_option_raw(mlirDictionaryAttrGetElementByName(
                self.to_raw(),
                text::borrow(name),
            ))
        })?
    }

    fn parts(self) -> AttributeParts<'c> {
        let raw = self.to_raw();
        // SAFETY: each getter matches the kind, and each index is in range.
        unsafe {
            if let Some(ty) = self.to_type() {
                AttributeParts::Type(ty)
            } else if self.is_array() {
                let element = |index| Self::from_raw(mlirArrayAttrGetElement(raw, index));
                AttributeParts::Array((0..mlirArrayAttrGetNumElements(raw)).map(element).collect())
            } else if self.is_dictionary() {
                let entries = (0..mlirDictionaryAttrGetNumElements(raw)).map(|index| {
                    let entry = mlirDictionaryAttrGetElement(raw, index);
                    (Identifier::from_raw(entry.name), Self::from_raw(entry.attribute))
                });
                AttributeParts::Dictionary(entries.collect())
            } else {
                match text::bytes(mlirDialectGetNamespace(mlirAttributeGetDialect(raw))) {
                    b"builtin" => AttributeParts::Nothing,
                    dialect => AttributeParts::Dialect(dialect),
                }
            }
        }
    }
}

impl<'c> Context<'c> {
    pub fn dictionary(&self, entries: &[(Identifier<'c>, Attribute<'c>)]) -> Attribute<'c> {
        DictionaryAttribute::new(self.melior(), entries).into()
    }

    /// Adds to the attributes of a function's argument, or replaces the one of that name.
    pub fn set_argument_attribute(
        &self,
        function: Op<'c>,
        number: usize,
        name: &str,
        value: Attribute<'c>,
    ) {
        let mut all =
            function.attribute("arg_attrs").map(AttributeExt::elements).unwrap_or_default();
        all.resize(function.signature().0.len(), self.dictionary(&[]));
        let AttributeParts::Dictionary(mut entries) = all[number].parts() else { return };
        let name = Identifier::new(self.melior(), name);
        entries.retain(|entry| entry.0 != name);
        entries.push((name, value));
        all[number] = self.dictionary(&entries);
        function.set_attribute("arg_attrs", self.array(&all));
    }
}
