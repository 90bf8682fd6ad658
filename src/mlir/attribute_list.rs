//! Reading or rewriting all of an op's attributes at once.
//!
//! The C API takes linear time to reach each attribute, which is quadratic for all of them. So our C++
//! [shim](super::shim) hands over the whole dictionary, except in Python, which has no shim.
//!
//! An *inherent* attribute is one that the op's definition lists, and any other is *discardable*.
//! MLIR stores the inherent ones apart and is slow to list them, so callers may leave them out.

use melior::ir::Attribute;
use melior::ir::attribute::AttributeLike;
use mlir_sys::*;

use super::shim::SHIM;
use super::{Op, text};

impl<'c> Op<'c> {
    /// Replaces each attribute with what `map` makes of it. Those that are left out stay as they are.
    pub fn map_attributes(
        self,
        with_inherent: bool,
        mut map: impl FnMut(Attribute<'c>) -> Attribute<'c>,
    ) {
        let (mut all, mut has_changed) = (self.raw_attributes(with_inherent), false);
        // SAFETY: the op, its attributes and their names are alive.
        unsafe {
            for named in &mut all {
                let new = map(Attribute::from_raw(named.attribute)).to_raw();
                if std::mem::replace(&mut named.attribute, new).ptr != new.ptr {
                    has_changed = true;
                    if SHIM.is_none() {
                        mlirOperationSetAttributeByName(self.0, mlirIdentifierStr(named.name), new);
                    }
                }
            }
            if let Some(shim) = SHIM.filter(|_| has_changed) {
                let context = mlirOperationGetContext(self.0);
                let all = mlirDictionaryAttrGet(context, all.len() as isize, all.as_ptr());
                (shim.op_set_attributes)(self.0, all);
            }
        }
    }

    /// Each attribute with its name, which is empty if it is not UTF-8.
    pub fn named_attributes(
        self,
        with_inherent: bool,
    ) -> impl Iterator<Item = (&'c str, Attribute<'c>)> {
        self.raw_attributes(with_inherent).into_iter().map(|named| {
            // SAFETY: both live as long as the context.
            let (name, value) = unsafe {
                (text::bytes(mlirIdentifierStr(named.name)), Attribute::from_raw(named.attribute))
            };
            (str::from_utf8(name).unwrap_or_default(), value)
        })
    }

    pub fn has_discardable_attributes(self) -> bool {
        // SAFETY: the op is alive.
        unsafe { mlirOperationGetNumDiscardableAttributes(self.0) > 0 }
    }

    pub(super) fn raw_attributes(self, with_inherent: bool) -> Vec<MlirNamedAttribute> {
        // SAFETY: the op is alive, and each index is in range.
        unsafe {
            match SHIM {
                Some(shim) => {
                    let all = (shim.op_attributes)(self.0, with_inherent);
                    let indices = 0..mlirDictionaryAttrGetNumElements(all);
                    indices.map(|index| mlirDictionaryAttrGetElement(all, index)).collect()
                }
                None if with_inherent => (0..mlirOperationGetNumAttributes(self.0))
                    .map(|index| mlirOperationGetAttribute(self.0, index))
                    .collect(),
                None => (0..mlirOperationGetNumDiscardableAttributes(self.0))
                    .map(|index| mlirOperationGetDiscardableAttribute(self.0, index))
                    .collect(),
            }
        }
    }
}
