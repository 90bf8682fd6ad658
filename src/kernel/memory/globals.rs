//! `memref.global`, and its initial value.
//!
//! A constant global is a *table*. Each function that reads it has a variable that starts as one
//! `spirv.Constant`, and drivers keep that in constant memory. A global that may change is a
//! Private variable, which the dialect can initialise only from specialization constants.

use super::numbers::constant_bits;
use super::storage::Storage;
use super::variables::Pointer;
use super::{Lowering, Result};
use crate::mlir::{
    Attribute, AttributeExt, AttributeLike, Context, Op, Type, TypeExt, TypeLike, Value, ops,
};
use crate::spirv::{self, Scalar, StorageClass};

/// A composite constant is one instruction, which has room for so many parts.
const MAX_CONSTITUENTS: u32 = 65_532;
/// A larger table is an array of rows of this many words.
const ROW_WORDS: u32 = 4096;
/// Each distinct word takes an id, and SPIR-V promises only 2²² of those.
const MAX_TABLE_WORDS: u32 = 1 << 21;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn declare_global(&mut self, global: Op<'c>, origin: Value<'c>) -> Result<()> {
        let initial = initial_value(global);
        let table = initial.filter(|_| global.attribute("constant").is_some());
        let class = match self.class_of(origin.ty())? {
            _ if table.is_some() => StorageClass::Function,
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
        if let Some(value) = table {
            return self.declare_table(origin, value, storage);
        }
        let stem = format!("{}_memory", global.string("sym_name").unwrap_or_default());
        let mut attributes = Vec::new();
        if let Some(value) = initial {
            let words = self.initial_words(value, origin, &storage, MAX_CONSTITUENTS)?;
            attributes.push(("initializer", self.initializer(&words, &storage, &stem)));
        }
        let pointer = self.add_global(&stem, storage.array.clone(), class, &attributes).1;
        self.add_variable(origin, storage, pointer, None);
        Ok(())
    }

    fn declare_table(
        &mut self,
        origin: Value<'c>,
        value: Attribute<'c>,
        mut storage: Storage,
    ) -> Result<()> {
        let context = self.context;
        let mut words = self.initial_words(value, origin, &storage, MAX_TABLE_WORDS)?;
        if words.len() > MAX_CONSTITUENTS as usize {
            let rows = (words.len() as u32).div_ceil(ROW_WORDS);
            words.resize((rows * ROW_WORDS) as usize, 0);
            storage.row_length = Some(ROW_WORDS);
            storage.array =
                spirv::Type::from(Scalar::I32).array(Some(ROW_WORDS), 0).array(Some(rows), 0);
        }
        let pointer = Pointer::Table {
            value: context.tensor_of_words(&words),
            array: context.mlir_type(&storage.array),
            ty: context.mlir_type(&storage.array.clone().pointer(storage.class)),
        };
        self.add_variable(origin, storage, pointer, None);
        Ok(())
    }

    /// The bytes that a buffer with this value would have.
    fn initial_words(
        &mut self,
        value: Attribute<'c>,
        origin: Value<'c>,
        storage: &Storage,
        limit: u32,
    ) -> Result<Vec<u32>> {
        let length = storage.size.map_or(0, |bytes| bytes / 4).max(1) as usize;
        if length > limit as usize {
            return Err(self.fail(format_args!(
                "its initial value is past the limit of {limit} words; pass a buffer"
            )));
        }
        let element = self.element(origin.ty())?;
        let count = self.element_count(origin.ty(), std::iter::empty())?.unwrap_or(0) as usize;
        let lanes =
            constant_lanes(self.context, value, element.ty.lane(), count * element.shape.count());
        let lanes = lanes.map_err(|cause| self.fail(cause))?;
        if !self.memref_type(origin.ty())?.1.is_implied {
            return Err(self.fail("a global with an initial value must have the default layout"));
        }
        if element.ty.is_index() {
            lanes.iter().try_for_each(|lane| self.known_index(lane as i64).map(drop))?;
        }
        let (mut words, pitch) = (vec![0_u32; length], element.lane_bits() as usize);
        // An empty global still has a word, which is too little for a 64-bit lane.
        let starts = (0..words.len() * 32 / pitch).map(|number| number * pitch);
        for (at, lane) in starts.zip(lanes.iter().cycle()) {
            let lane = (lane & u128::MAX >> (128 - element.shape.lane.repr.bits())) << (at % 32);
            for (number, word) in words[at / 32..][..pitch.div_ceil(32)].iter_mut().enumerate() {
                *word |= (lane >> (32 * number)) as u32;
            }
        }
        Ok(words)
    }

    /// These specialization constants have no id, so cannot change.
    fn initializer(&mut self, words: &[u32], storage: &Storage, stem: &str) -> Attribute<'c> {
        let (context, word) = (self.context, self.emit.word.ty);
        let constituents = Vec::from_iter(words.iter().map(|&number| {
            if let Some(&known) = self.variables.constants.get(&number) {
                return known;
            }
            let value = [("default_value", Attribute::integer(word, (number as i32).into()))];
            let (_, name) = self.variables.add_symbol(
                context,
                ops::spirv::SPEC_CONSTANT,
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
            ops::spirv::SPEC_CONSTANT_COMPOSITE,
            &format!("{stem}_value"),
            &attributes,
        );
        context.symbol_ref(&name)
    }
}

pub fn initial_value(global: Op) -> Option<Attribute> {
    global.attribute("initial_value").filter(|value| !value.is_unit())
}

/// The lanes of a constant. Each takes whole bytes, and an index takes eight. A splat has one element's.
pub struct ConstantLanes {
    pub bytes: Vec<u8>,
    pub lane_size: usize,
}

impl ConstantLanes {
    pub fn iter(&self) -> impl Iterator<Item = u128> + Clone {
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
        self.bytes.chunks(self.lane_size).map(number)
    }
}

/// `value` is to have `count` lanes of the type `lane`. Fails with the cause.
pub fn constant_lanes<'c>(
    context: &Context<'c>,
    value: Attribute<'c>,
    lane: Type<'c>,
    count: usize,
) -> Result<ConstantLanes, String> {
    let lane_size = lane.bit_width().unwrap_or(64).div_ceil(8) as usize;
    if let Some(lanes) = constant_bits(value) {
        let bytes =
            lanes.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(lane_size));
        return Ok(ConstantLanes { bytes: bytes.collect(), lane_size });
    }
    let bytes = context.resource_bytes(value).ok_or(
        "its initial value must be a dense<...> of numbers, or a dense_resource whose data is in the file",
    )?;
    match (bytes.len(), count.saturating_mul(lane_size)) {
        (has, needed) if has != needed => {
            Err(format!("its dense_resource has {has} bytes, but its type needs {needed}"))
        }
        _ => Ok(ConstantLanes { bytes, lane_size }),
    }
}
