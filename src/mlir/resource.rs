//! Large constants: reading the bytes of a `dense_resource`, and making dense arrays.
//!
//! Exported models keep their weights in `dense_resource` attributes, whose data is stored beside the
//! module and not in it.

use melior::ir::attribute::AttributeLike;
use melior::ir::r#type::RankedTensorType;
use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::*;

use super::{Context, NewOp, ops};

impl<'c> Context<'c> {
    /// The data of a `dense_resource`. None for another attribute, or if the data was elided.
    ///
    /// The C API's getters know few element types, check no bounds, and crash on data that was
    /// elided. The printer has none of these faults, and ends an op that has no parent with its
    /// resources, each as a string of hexadecimal digits.
    pub fn resource_bytes(&self, attribute: Attribute<'c>) -> Option<Vec<u8>> {
        /// The data follows a word that gives its alignment.
        const ALIGNMENT_DIGITS: usize = 8;

        // SAFETY: the test takes any attribute.
        unsafe { mlirAttributeIsADenseResourceElements(attribute.to_raw()) }.then_some(())?;
        let (value, types) = ([("value", attribute)], [attribute.r#type()]);
        let holder = NewOp::new(ops::arith::CONSTANT, &[]).attributes(&value).results(&types);
        let text = self.builder.detached(holder, self.unknown_location()).text();
        let resources = &text[memchr::memmem::find(&text, b"\n{-#")?..];
        let digits = &resources[memchr::memmem::rfind(resources, b": \"0x")? + 5..];
        let digits = digits.get(ALIGNMENT_DIGITS..memchr::memchr(b'"', digits)?)?;
        // A letter has the bit for 64, and its low bits count from 1.
        let value = |digit: u8| (digit & 15) + 9 * (digit >> 6);
        Some(
            digits.as_chunks().0.iter().map(|&[high, low]| value(high) << 4 | value(low)).collect(),
        )
    }

    /// The attribute `array<i64: ...>`.
    pub fn dense_longs(&self, numbers: &[i64]) -> Attribute<'c> {
        melior::ir::attribute::DenseI64ArrayAttribute::new(self.melior(), numbers).into()
    }

    /// The attribute `dense<[...]> : tensor<Nxi32>`.
    pub fn tensor_of_words(&self, words: &[u32]) -> Attribute<'c> {
        let word = self.mlir_type(&crate::spirv::Scalar::I32.into());
        let ty = Type::from(RankedTensorType::new(&[words.len() as u64], word, None));
        // SAFETY: there is a word for each element of the type, and they are copied.
        unsafe {
            let count = words.len() as isize;
            Attribute::from_raw(mlirDenseElementsAttrUInt32Get(ty.to_raw(), count, words.as_ptr()))
        }
    }
}
