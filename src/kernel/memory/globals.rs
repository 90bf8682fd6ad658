//! `memref.global`, and its initial value.

use super::storage::Storage;
use super::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Op, Value};
use crate::spirv::{self, StorageClass};

/// An initialiser is one instruction.
const MAX_INITIAL_WORDS: u32 = 65_532;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn declare_global(&mut self, global: Op<'c>, origin: Value<'c>) -> Result<()> {
        let (initial, is_constant) =
            (initial_value(global), global.attribute("constant").is_some());
        let class = match self.class_of(origin.ty())? {
            _ if is_constant && initial.is_some() => StorageClass::Private,
            Some(StorageClass::Private | StorageClass::Function) => StorageClass::Private,
            Some(StorageClass::Workgroup) if initial.is_none() => StorageClass::Workgroup,
            Some(StorageClass::Workgroup) => {
                return Err(self.fail(
                    "workgroup memory cannot have an initial value; store it in the kernel",
                ));
            }
            _ => {
                return Err(self.fail(
                    "a global must be constant, or in #gpu.address_space<private> or <workgroup>; \
                     pass a buffer as an argument",
                ));
            }
        };
        let (element, count) =
            (self.element(origin.ty())?, self.element_count(origin.ty(), std::iter::empty())?);
        let storage = self.storage(origin, &element, class, Some(self.expect(count)?))?;
        let stem = format!("{}_memory", global.string("sym_name").unwrap_or_default());
        let initializer =
            initial.map(|value| self.initializer(value, origin, &storage, &stem)).transpose()?;
        let attributes = Vec::from_iter(initializer.map(|symbol| ("initializer", symbol)));
        let pointer = self.add_global(&stem, storage.array.clone(), class, &attributes).1;
        self.add_variable(origin, storage, pointer, None);
        Ok(())
    }

    /// The dialect initialises a variable only from specialization constants. These have no id, so cannot change.
    fn initializer(
        &mut self,
        value: Attribute<'c>,
        origin: Value<'c>,
        storage: &Storage,
        stem: &str,
    ) -> Result<Attribute<'c>> {
        let element = self.element(origin.ty())?;
        let lanes = value
            .to_bits()
            .filter(|_| self.memref_type(origin.ty()).is_ok_and(|(_, strided)| strided.is_implied));
        let lanes = lanes.ok_or_else(|| {
            self.fail("its initial value must be a dense<...> of numbers, with the default layout")
        })?;
        let spirv::Type::Array { length: Some(length @ ..=MAX_INITIAL_WORDS), .. } = storage.array
        else {
            return Err(self.fail(format_args!(
                "its initial value is past the limit of {MAX_INITIAL_WORDS} words; pass a buffer"
            )));
        };
        let (mut words, pitch) = (vec![0_u32; length as usize], element.lane_bits() as usize);
        // An empty global still has a word, which is too little for a 64-bit lane.
        let starts = (0..words.len() * 32 / pitch).map(|number| number * pitch);
        for (at, &lane) in starts.zip(lanes.iter().cycle()) {
            words[at / 32] |= ((lane & u64::MAX >> (64 - pitch)) as u32) << (at % 32);
            if pitch == 64 {
                words[at / 32 + 1] = (lane >> 32) as u32;
            }
        }

        let (context, word) = (self.context, self.emit.word.ty);
        let constituents = Vec::from_iter(words.into_iter().map(|number| {
            if let Some(&known) = self.variables.constants.get(&number) {
                return known;
            }
            let value = [("default_value", Attribute::integer(word, (number as i32).into()))];
            let (_, name) = self.variables.add_symbol(
                context,
                "spirv.SpecConstant",
                &format!("word_{number:x}"),
                &value,
            );
            *self.variables.constants.entry(number).or_insert(context.symbol_ref(&name))
        }));
        let attributes = [
            ("type", Attribute::of_type(context.mlir_type(&storage.array))),
            ("constituents", context.array(&constituents)),
        ];
        let (_, name) = self.variables.add_symbol(
            context,
            "spirv.SpecConstantComposite",
            &format!("{stem}_value"),
            &attributes,
        );
        Ok(context.symbol_ref(&name))
    }
}

pub fn initial_value(global: Op) -> Option<Attribute> {
    global.attribute("initial_value").filter(|value| !value.is_unit())
}
