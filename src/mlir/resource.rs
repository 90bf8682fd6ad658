//! The contents of tables: reading a `dense_resource`, and making a large `dense`.

use melior::ir::attribute::AttributeLike;
use melior::ir::r#type::RankedTensorType;
use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::*;

use super::{Context, NewOp};

impl<'c> Context<'c> {
    /// None unless it is a `dense_resource` that has its data.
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
        let holder = NewOp::new("arith.constant", &[]).attributes(&value).results(&types);
        let text = self.builder.detached(holder, self.unknown_location()).text();
        let (_, resources) = str::from_utf8(&text).ok()?.split_once("\n{-#")?;
        let (digits, _) = resources.rsplit_once(": \"0x")?.1.split_once('"')?;
        let bytes = (ALIGNMENT_DIGITS..digits.len()).step_by(2);
        bytes.map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
    }

    /// `array<i64: ...>`.
    pub fn dense_longs(&self, numbers: &[i64]) -> Attribute<'c> {
        melior::ir::attribute::DenseI64ArrayAttribute::new(self.melior(), numbers).into()
    }

    /// `dense<[...]> : tensor<Nxi32>`.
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
