//! A kernel's push constants: its PushConstant arguments, the words of its run-time shape, and
//! then the addresses of its PhysicalStorageBuffer arguments.

use std::rc::Rc;

use super::Parameter;
use crate::kernel::memory::storage::Storage;
use crate::kernel::memory::variables::Pointer;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Block, Op};
use crate::passes::emitter::Int;
use crate::reflection::{Address, PushArgument, PushConstants, Quantity, ShapeWord};
use crate::spirv::{self, Member, Scalar, StorageClass};

/// SPIR-V's limit on the members of a struct, less one for the shape.
const MAX_PUSHED_ARGUMENTS: usize = 16_382;

pub struct PushBlock<'c> {
    pub global: Op<'c>,
    pointer: Pointer<'c>,
    /// The member that is the array of shape words.
    shape_member: usize,
}

/// Appends members to a struct.
#[derive(Default)]
struct Layout {
    members: Vec<Member>,
    size: u32,
}

impl Layout {
    /// Gives the new member's offset.
    fn add(&mut self, ty: spirv::Type, size: u32, alignment: u32) -> u32 {
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset.saturating_add(size);
        self.members.push(Member { ty, offset: Some(offset), decorations: Vec::new() });
        offset
    }
}

impl<'c> Lowering<'_, 'c> {
    /// Makes the variables of `pushed`, which are the arguments that have no descriptor.
    pub(super) fn lay_out_push_constants(
        &mut self,
        kernel: Op<'c>,
        pushed: Vec<(Parameter<'c>, Storage)>,
        mut shape: Vec<ShapeWord>,
    ) -> Result<PushConstants> {
        if pushed.len() > MAX_PUSHED_ARGUMENTS {
            return Err(self.fail(format_args!(
                "it passes the limit of {MAX_PUSHED_ARGUMENTS} arguments in push constants"
            )));
        }
        let (values, addressed): (Vec<_>, Vec<_>) = pushed
            .into_iter()
            .partition(|(_, storage)| storage.class == StorageClass::PushConstant);
        let (mut layout, mut arguments, mut addresses) = (Layout::default(), vec![], vec![]);
        for (parameter, storage) in &values {
            let size = storage.size.and_then(|size| u16::try_from(size).ok()).ok_or_else(|| {
                self.refuse_argument(parameter, "is a push constant, so needs a small static size")
            })?;
            let size = u32::from(size).max(4);
            let offset = layout.add(storage.array.clone(), size, storage.alignment);
            let contents = self.contents(parameter)?;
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
            addresses.push(Address {
                argument: parameter.number,
                offset: layout.add(pointer, 8, 8),
                alignment: self.address_alignment(parameter.memref)?,
                size: storage.size,
                contents: self.contents(parameter)?,
            });
        }
        if layout.members.is_empty() {
            return Ok(PushConstants::default());
        }

        let stem = format!("{}_push_constants", kernel.string("sym_name").unwrap_or_default());
        let block = spirv::Type::structure(layout.members.clone());
        let (global, pointer) = self.add_global(&stem, block, StorageClass::PushConstant, &[]);
        let block = PushBlock { global, pointer: pointer.clone(), shape_member: values.len() };
        self.variables.push_constants.insert(kernel, block);
        for (member, (parameter, storage)) in values.into_iter().enumerate() {
            self.add_variable(parameter.value, storage, pointer.clone(), Some(member));
        }
        for (member, (parameter, storage)) in (first_address..).zip(addressed) {
            let ty = layout.members[member].ty.clone();
            let address = Pointer::Address { block: Rc::new(pointer.clone()), member, ty };
            self.add_variable(parameter.value, storage, address, Some(0));
        }
        Ok(PushConstants { size: layout.size, arguments, shape, addresses })
    }

    /// All dynamic sizes, and then each memref's dynamic offset and strides.
    pub(super) fn shape_words(&self, parameters: &[Parameter<'c>]) -> Result<Vec<ShapeWord>> {
        let (mut sizes, mut layouts) = (Vec::new(), Vec::new());
        for &Parameter { number: argument, memref, .. } in parameters {
            let (memref, strided) = self.memref_type(memref)?;
            let dynamic = |numbers: Vec<Option<i64>>, quantity| {
                let dimensions =
                    numbers.into_iter().enumerate().filter(|(_, number)| number.is_none());
                dimensions.map(move |(at, _)| ShapeWord {
                    argument,
                    quantity,
                    dimension: (quantity != Quantity::Offset).then_some(at),
                    offset: 0,
                })
            };
            sizes.extend(dynamic(memref.sizes, Quantity::Size));
            layouts.extend(dynamic(vec![strided.offset], Quantity::Offset));
            layouts
                .extend(dynamic(strided.strides, Quantity::Stride).filter(|_| !strided.is_implied));
        }
        sizes.append(&mut layouts);
        Ok(sizes)
    }

    /// A push constant in a kernel, and otherwise a further parameter.
    pub(super) fn shape_word(
        &mut self,
        function: Op<'c>,
        entry: Block<'c>,
        number: usize,
    ) -> Int<'c> {
        let word = self.emit.word;
        let Some(block) = self.variables.push_constants.get(&function) else {
            return word.of(entry.add_argument(word.ty, function.location()));
        };
        let (pointer, path) = (block.pointer.clone(), [block.shape_member, number]);
        word.of(self.load_push_constant(&pointer, &path, Scalar::I32.into()))
    }
}
