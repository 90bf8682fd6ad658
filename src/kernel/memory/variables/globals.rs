//! Declares the variable of a `memref.global`, with its initial value.
//!
//! A constant global is a *table*. Each function that reads it has a variable whose initializer is
//! one `spirv.Constant`, and Vulkan drivers keep that in constant memory. A global that may change
//! is a Private or Workgroup variable. An initial value is always an array of words:
//!
//! ```text
//! memref.global constant @t : memref<4xi8> = dense<[1, 2, 3, 4]>
//!
//! %words = spirv.Constant dense<0x04030201> : tensor<1xi32> : !spirv.array<1 x i32>
//! %t = spirv.Variable init(%words)
//! ```

use super::storage::{Storage, choose_storage, element_count, storage_class_of};
use super::symbols::ModuleSymbols;
use super::table::Variables;
use super::variable::Pointer;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::kernel::memory::numbers::constant_lanes;
use crate::kernel::memory::view::strided_layout;
use crate::mlir::{Attribute, AttributeLike, Op, TypeExt, TypeLike, Value};
use crate::spirv::words::MAX_CONSTITUENTS;
use crate::spirv::{self, Scalar, StorageClass};

/// A table with more words than one OpConstantComposite can list is split into rows of this length.
const ROW_WORDS: u32 = 4096;
/// Each distinct word takes an id, and SPIR-V's "Universal Limits" promise only about 2²² of those.
const MAX_TABLE_WORDS: u32 = 1 << 21;

/// Returns the initial value of a `memref.global`, unless it is external or `uninitialized`.
pub fn initial_value(global: Op) -> Option<Attribute> {
    global.attribute("initial_value").filter(|value| !value.is_unit())
}

/// Declares the variable of `global`, and returns its number. `origin` is a use of the global.
pub fn declare_global<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    symbols: &mut ModuleSymbols<'c>,
    global: Op<'c>,
    origin: Value<'c>,
) -> Result<usize> {
    let initial = initial_value(global);
    let table = initial.filter(|_| global.attribute("constant").is_some());
    let class = match storage_class_of(cx, origin.ty())? {
        _ if table.is_some() => StorageClass::Function,
        Some(StorageClass::Private | StorageClass::Function) => StorageClass::Private,
        Some(StorageClass::Workgroup) if initial.is_none() => StorageClass::Workgroup,
        // Only a null initializer is allowed (VUID-StandaloneSpirv-OpVariable-04734).
        Some(StorageClass::Workgroup) => {
            return Err(cx.fail(unsupported!(
                "workgroup memory cannot have an initial value; store it in the kernel"
            )));
        }
        _ => {
            return Err(cx.fail(unsupported!(
                "a global must be constant, or in #gpu.address_space<private> or \
                 <workgroup>; pass a buffer as an argument"
            )));
        }
    };
    let element = element_of(cx, origin.ty())?;
    let count = element_count(cx, origin.ty(), std::iter::empty())?;
    let cell_kind = variables.groups.get(origin).cell_kind;
    let storage = choose_storage(cx, cell_kind, &element, class, Some(cx.expect(count)?))?;
    if let Some(value) = table {
        return declare_table(cx, variables, origin, value, storage);
    }
    let stem = format!("{}_memory", global.symbol_name().unwrap_or_default());
    let mut attributes = Vec::new();
    if let Some(value) = initial {
        let words = initial_words(cx, value, origin, &storage, MAX_CONSTITUENTS)?;
        attributes
            .push(("initializer", symbols.add_initializer(cx, &words, &storage.array, &stem)));
    }
    let pointer = symbols.add_global(cx, &stem, storage.array.clone(), class, &attributes).1;
    Ok(variables.add(cx, origin, storage, pointer, None))
}

/// Declares a constant global whose initial value is `value`, and returns its number.
fn declare_table<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    origin: Value<'c>,
    value: Attribute<'c>,
    mut storage: Storage,
) -> Result<usize> {
    let context = cx.context;
    let mut words = initial_words(cx, value, origin, &storage, MAX_TABLE_WORDS)?;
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
    Ok(variables.add(cx, origin, storage, pointer, None))
}

/// Returns the words that a buffer with this value would have. There may be at most `limit`.
fn initial_words<'c>(
    cx: &mut Cursor<'_, 'c>,
    value: Attribute<'c>,
    origin: Value<'c>,
    storage: &Storage,
    limit: u32,
) -> Result<Vec<u32>> {
    let length = storage.size.map_or(0, |bytes| bytes / 4).max(1) as usize;
    if length > limit as usize {
        return Err(cx.fail(over_limit!(
            "its initial value is past the limit of {limit} words; pass a buffer"
        )));
    }
    let element = element_of(cx, origin.ty())?;
    let count = element_count(cx, origin.ty(), std::iter::empty())?.unwrap_or(0) as usize;
    let lanes = constant_lanes(cx.context, value, element.ty.lane(), count * element.shape.count());
    let lanes = lanes.map_err(|cause| cx.fail(cause))?;
    if !strided_layout(cx, origin.ty())?.1.is_implied {
        return Err(
            cx.fail(unsupported!("a global with an initial value must have the default layout"))
        );
    }
    if element.ty.is_index() {
        lanes.iter().try_for_each(|lane| cx.known_index(lane as i64).map(drop))?;
    }
    // A splat has the lanes of only one element, so the lanes are repeated to fill the array.
    let (mut words, pitch) = (vec![0_u32; length], element.lane_bits() as usize);
    // Only the lanes that fit whole are written. An empty global has one word, so no 64-bit lane
    // fits.
    let starts = (0..words.len() * 32 / pitch).map(|number| number * pitch);
    for (at, lane) in starts.zip(lanes.iter().cycle()) {
        let lane = (lane & u128::MAX >> (128 - element.shape.lane.repr.bits())) << (at % 32);
        for (number, word) in words[at / 32..][..pitch.div_ceil(32)].iter_mut().enumerate() {
            *word |= (lane >> (32 * number)) as u32;
        }
    }
    Ok(words)
}
