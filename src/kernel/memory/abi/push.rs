//! Lays out a kernel's push constants.
//!
//! An entry point may use only one block of them (VUID-StandaloneSpirv-OpEntryPoint-06674), so one
//! struct holds three things in turn: the PushConstant arguments, the *shape words*, and the
//! addresses of the PhysicalStorageBuffer arguments. The shape words are the sizes, offsets and
//! strides that the types of the kernel's memrefs leave dynamic.
//!
//! ```text
//! %a: memref<2xf32, PushConstant>               bytes 0..8      the two floats
//! %b: memref<?xf32, PhysicalStorageBuffer>      bytes 8..12     the size of %b
//!                                               bytes 16..24    the address of %b
//! ```

use std::rc::Rc;

use super::parameter::{Parameter, parameter_contents, refuse_argument};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::variables::{
    ModuleSymbols, Pointer, Storage, Variables, address_alignment,
};
use crate::kernel::memory::view::strided_layout;
use crate::mlir::Op;
use crate::passes::emitter::Int;
use crate::reflection::{self, PushArgument, PushConstants, Quantity, ShapeWord};
use crate::spirv::{self, Member, Scalar, StorageClass};

/// The limit on a struct's members in SPIR-V's "Universal Limits", less one for the shape words.
const MAX_PUSHED_ARGUMENTS: usize = 16_382;

/// The variable that holds a kernel's push constants.
pub struct PushBlock<'c> {
    /// The `spirv.GlobalVariable`.
    pub global: Op<'c>,
    pointer: Pointer<'c>,
    /// The member that is the array of shape words.
    shape_member: usize,
}

impl<'c> PushBlock<'c> {
    /// Loads the shape word of this number.
    pub fn load_shape_word(
        &self,
        cx: &mut Cursor<'_, 'c>,
        variables: &mut Variables<'c>,
        number: usize,
    ) -> Int<'c> {
        let path = [self.shape_member, number];
        let word =
            variables.pointers.load_push_constant(cx, &self.pointer, &path, Scalar::I32.into());
        cx.emit.word.of(word)
    }
}

/// The members of a struct so far, and its size in bytes.
#[derive(Default)]
struct StructLayout {
    members: Vec<Member>,
    size: u32,
}

impl StructLayout {
    /// Appends a member, and returns its offset.
    fn add(&mut self, ty: spirv::Type, size: u32, alignment: u32) -> u32 {
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset.saturating_add(size);
        self.members.push(Member { ty, offset: Some(offset), decorations: Vec::new() });
        offset
    }
}

/// Declares the push constant block of `kernel`, and the variables of `pushed`, which are the
/// arguments that have no descriptor. Returns the layout for the reflection, and the block unless
/// it would be empty.
pub fn declare_push_constants<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    symbols: &mut ModuleSymbols<'c>,
    kernel: Op<'c>,
    pushed: Vec<(Parameter<'c>, Storage)>,
    mut shape: Vec<ShapeWord>,
) -> Result<(PushConstants, Option<PushBlock<'c>>)> {
    if pushed.len() > MAX_PUSHED_ARGUMENTS {
        return Err(cx.fail(over_limit!(
            "it passes the limit of {MAX_PUSHED_ARGUMENTS} arguments in push constants"
        )));
    }
    let (values, addressed): (Vec<_>, Vec<_>) =
        pushed.into_iter().partition(|(_, storage)| storage.class == StorageClass::PushConstant);
    let (mut layout, mut arguments, mut addresses) = (StructLayout::default(), vec![], vec![]);
    for (parameter, storage) in &values {
        let size = storage.size.and_then(|size| u16::try_from(size).ok()).ok_or_else(|| {
            let cause = unsupported!("is a push constant, so needs a small static size");
            refuse_argument(cx, parameter, cause)
        })?;
        let size = u32::from(size).max(4);
        let offset = layout.add(storage.array.clone(), size, storage.alignment);
        let contents = parameter_contents(cx, parameter)?;
        arguments.push(PushArgument { argument: parameter.number, offset, size, contents });
    }
    if let count @ 1.. = shape.len() as u32 {
        let words = spirv::Type::from(Scalar::I32).array(Some(count), 4);
        let start = layout.add(words, 4 * count, 4);
        shape.iter_mut().zip((start..).step_by(4)).for_each(|(word, at)| word.offset = at);
    }
    let first_address = layout.members.len();
    for (parameter, storage) in &addressed {
        let pointer = storage.array.clone().wrapped(Some(0)).pointer(storage.class);
        addresses.push(reflection::Address {
            argument: parameter.number,
            offset: layout.add(pointer, 8, 8),
            alignment: address_alignment(cx, parameter.memref)?,
            size: storage.size,
            contents: parameter_contents(cx, parameter)?,
        });
    }
    if layout.members.is_empty() {
        return Ok((PushConstants::default(), None));
    }

    let stem = format!("{}_push_constants", kernel.symbol_name().unwrap_or_default());
    let block = spirv::Type::structure(layout.members.clone());
    let (global, pointer) = symbols.add_global(cx, &stem, block, StorageClass::PushConstant, &[]);
    let block = PushBlock { global, pointer: pointer.clone(), shape_member: values.len() };

    for (member, (parameter, storage)) in values.into_iter().enumerate() {
        variables.add(cx, parameter.value, storage, pointer.clone(), Some(member));
    }
    for (member, (parameter, storage)) in (first_address..).zip(addressed) {
        let ty = layout.members[member].ty.clone();
        let address = Pointer::Address { block: Rc::new(pointer.clone()), member, ty };
        variables.add(cx, parameter.value, storage, address, Some(0));
    }
    Ok((PushConstants { size: layout.size, arguments, shape, addresses }, Some(block)))
}

/// Lists the shape words: all the dynamic sizes, and then each memref's dynamic offset and strides.
/// Their offsets in the block are left as zero.
pub fn shape_words<'c>(
    cx: &Cursor<'_, 'c>,
    parameters: &[Parameter<'c>],
) -> Result<Vec<ShapeWord>> {
    let (mut sizes, mut layouts) = (Vec::new(), Vec::new());
    for &Parameter { number: argument, memref, .. } in parameters {
        let (memref, strided) = strided_layout(cx, memref)?;
        let dynamic = |numbers: Vec<Option<i64>>, quantity| {
            let dimensions = numbers.into_iter().enumerate().filter(|(_, number)| number.is_none());
            dimensions.map(move |(at, _)| ShapeWord {
                argument,
                quantity,
                dimension: (quantity != Quantity::Offset).then_some(at),
                offset: 0,
            })
        };
        sizes.extend(dynamic(memref.sizes, Quantity::Size));
        layouts.extend(dynamic(vec![strided.offset], Quantity::Offset));
        layouts.extend(dynamic(strided.strides, Quantity::Stride).filter(|_| !strided.is_implied));
    }
    sizes.append(&mut layouts);
    Ok(sizes)
}
