//! Declares the variables for buffers and images, and makes the handles to them.
//!
//! [`super::bindings`] has found each handle's set and binding. A variable is declared for each
//! binding at its first use, and a handle is then the [`Address`] of its start. For a
//! `RWStructuredBuffer<int>` at set 0 and binding 3:
//!
//! ```text
//! %h = call target("spirv.VulkanBuffer", [0 x i32], 12, 1)
//!          @llvm.spv.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr @name)
//!
//!   ->            OpDecorate %buffer DescriptorSet 0
//!                 OpDecorate %buffer Binding 3
//!       %block  = OpTypeStruct %runtime_array_of_uint
//!       %buffer = OpVariable %ptr_block StorageBuffer         ; %h is byte 0 of %buffer
//! ```

use std::collections::hash_map::Entry;
use std::rc::Rc;

use khronos::{Capability, Decoration, MemorySemantics, Scope, StorageClass};
use rustc_hash::FxHashMap;

use super::addresses::{Address, Anchor, Content, Descriptor, Object};
use super::bindings::{Bindings, Handle};
use super::builder::Builder;
use super::image_types::{self, Image};
use super::laid_out::{LaidOutType, Parts};
use super::locate::Cursor;
use super::offsets::Offset;
use super::retyping::Retypable;
use super::texels;
use super::types::{BUFFER, target_parameters};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Global, Instruction, Module, Type, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

/// The module's resources, and the variables that have been declared for them so far.
pub struct Resources<'m> {
    pub bindings: Bindings<'m>,
    /// The keys are a set, a binding, a type and a length. Several variables may share a binding.
    objects: FxHashMap<(u32, u32, Type<'m>, Option<u32>), Rc<Object<'m>>>,
    /// The `Block` struct for each type of buffer.
    blocks: FxHashMap<Type<'m>, Rc<LaidOutType<'m>>>,
}

impl<'m> Resources<'m> {
    pub fn new(module: &'m Module) -> Self {
        let bindings = Bindings::new(module);
        Self { bindings, objects: FxHashMap::default(), blocks: FxHashMap::default() }
    }

    /// Returns what a resource of this type holds, its storage class, and its SPIR-V type.
    pub fn content(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        ty: Type<'m>,
    ) -> Result<(Content<'m>, StorageClass, Id)> {
        let Some((types, numbers)) = target_parameters(ty, BUFFER) else {
            let id = builder.select.ty(ty)?;
            let content =
                Image::of(ty, &mut builder.select)?.map_or(Content::Opaque, Content::Image);
            return Ok((content, StorageClass::UniformConstant, id));
        };
        let class = numbers.first().copied().and_then(StorageClass::from_u32);
        let (
            &[content],
            &[_, is_writable],
            Some(class @ (StorageClass::StorageBuffer | StorageClass::Uniform)),
        ) = (&types[..], &numbers[..], class)
        else {
            return Err(invalid!(
                "a {BUFFER} takes a type, the storage class 12 or 2, and whether it is writable"
            ));
        };
        let block = match self.blocks.entry(ty) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(builder.layouter().block(content, class, is_writable != 0)?)
            }
        };
        Ok((Content::Memory(block.clone()), class, block.id))
    }

    /// Returns the object that a handle leads into, and declares its variable at its first use.
    pub fn object(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        handle: &Handle<'m>,
    ) -> Result<Rc<Object<'m>>> {
        let number = self.bindings.number(handle)?;
        let key = (handle.set, number, handle.ty, handle.length);
        if let Some(known) = self.objects.get(&key) {
            return Ok(known.clone());
        }
        let (mut content, class, mut single) = self.content(builder, handle.ty)?;
        // Only a storage buffer that is writable, as its second number says, may need retyping.
        let mut retypable = None;
        if let Some((types, numbers)) = target_parameters(handle.ty, BUFFER)
            && class == StorageClass::StorageBuffer
            && numbers[1] != 0
        {
            let variable =
                *retypable.insert(Retypable::Buffer { set: handle.set, binding: number });
            let replaced = builder.retyping.replaced_in(variable).to_vec();
            if !replaced.is_empty() {
                let block = builder.layouter().retyped_block(types[0], &replaced)?;
                (single, content) = (block.id, Content::Memory(block));
            }
        }
        let out = builder.out();
        let ty = match handle.length {
            Some(1) => single,
            Some(length) => out.ty(Kind::Array(single, length.into()))?,
            None => {
                out.need(Capability::RuntimeDescriptorArray);
                out.ty(Kind::Other(Opcode::TypeRuntimeArray, [single].into()))?
            }
        };
        // VUID-StandaloneSpirv-UniformConstant-06677
        let variable = out.global(class, ty, None)?;
        out.decorate(variable.id, Decoration::DescriptorSet, &[handle.set])?;
        out.decorate(variable.id, Decoration::Binding, &[number])?;
        let suffix: &[u8] = if handle.is_counter { b".counter" } else { b"" };
        builder.select.name(variable.id, &[handle.name, suffix].concat());
        let descriptor_type = (ty != single).then_some(single);
        let object =
            Object { descriptor_type, retypable, ..Object::global(variable, class, content) };
        Ok(self.objects.entry(key).or_insert(object.into()).clone())
    }

    /// Returns the address that stands for a handle in the current function.
    pub fn address(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        handle: &Handle<'m>,
    ) -> Result<Address<'m>> {
        let mut address = Address::start_of(self.object(builder, handle)?);
        if builder.stage.is_some() && address.object.class == StorageClass::UniformConstant {
            let ty = builder.select.ty(handle.ty)?;
            image_types::check_bindable(builder.out(), ty)?;
        }
        if address.object.descriptor_type.is_some() {
            let index = builder.operand(handle.index).map(|it| builder.def(it))?;
            address.descriptor = Some(Descriptor { index, is_non_uniform: handle.is_non_uniform });
        }
        // LLVM's tests expect a copy of a buffer's pointer here. An image is loaded at each use.
        if let Some(layout) = address.object.layout().filter(|_| !handle.is_counter) {
            let pointer = address.base_pointer(builder)?;
            let copy = builder.out().op(Opcode::CopyObject, pointer.ty, &[pointer.id])?;
            address.mark_if_non_uniform(builder, copy)?;
            address.anchor = Some(Anchor {
                pointer: builder.def(copy),
                layout: layout.clone(),
                offset: Offset::default(),
                is_whole_object: true,
            });
        }
        Ok(address)
    }

    /// Returns the address of each member of a constant buffer that a function uses.
    ///
    /// Clang declares each such member as a global of its own, and lists them in `!hlsl.cbs`.
    /// This emits an access chain to each, so it is called at the start of the function.
    pub fn constant_addresses(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        function: Function<'m>,
    ) -> Result<Vec<(Global<'m>, Address<'m>)>> {
        let constants = &self.bindings.constants;
        if constants.is_empty() {
            return Ok(Vec::new());
        }
        let globals =
            function.instructions().flat_map(Instruction::operands).filter_map(base_global);
        let mut used = Vec::from_iter(globals.filter_map(|it| Some((*constants.get(&it)?, it))));
        used.sort_by_key(|&((buffer, number), _)| (buffer.value().name(), number));
        used.dedup();

        let mut addresses = Vec::new();
        for in_buffer in used.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let ((buffer, _), _) = in_buffer[0];
            let handle = self.address(builder, &self.bindings.stored_in((buffer, 0))?)?;
            for &((_, number), global) in in_buffer {
                addresses.push((global, member_address(builder, &handle, number)?));
            }
        }
        Ok(addresses)
    }
}

/// Returns the global that a value is, or that it is a constant expression of.
fn base_global(mut value: Value) -> Option<Global> {
    while let ValueKind::Expression(step) = value.kind() {
        value = step.operand(0);
    }
    value.as_global()
}

/// Returns the address of a member of a constant buffer. LLVM sees that member as an object of its
/// own.
fn member_address<'m>(
    builder: &mut Builder<'_, 'm>,
    buffer: &Address<'m>,
    number: usize,
) -> Result<Address<'m>> {
    let (mut address, mut cursor) = (buffer.clone(), Cursor::at_content(builder, buffer)?);
    let member = match &cursor.layout.parts {
        Parts::Members(members) if number < members.len() => members[number].clone(),
        _ => return Err(invalid!("!hlsl.cbs lists more constants than its buffer has")),
    };
    cursor.push(builder.out().word(number as u32)?, &member.layout);
    address.offset.constant = member.offset as i64;
    cursor.anchor(builder, &mut address, Opcode::AccessChain)?;
    if let Some(anchor) = &mut address.anchor {
        anchor.is_whole_object = true;
    }
    Ok(address)
}

/// Adds `step` to a structured buffer's counter. Returns the count before a step up, or after a
/// step down, as HLSL's `IncrementCounter` and `DecrementCounter` do.
pub fn update_counter<'m>(
    builder: &mut Builder<'_, 'm>,
    counter: &Address<'m>,
    step: Typed,
) -> Result<Typed> {
    let cursor = Cursor::at_content(builder, counter)?;
    let (pointer, out) = (cursor.emit_chain(builder, Opcode::AccessChain)?, builder.out());
    let step =
        out.known(step).ok_or_else(|| unsupported!("a counter's step must be a constant"))? as i8;
    let (scope, relaxed) =
        (out.word(Scope::Device as u32)?, out.word(MemorySemantics::RELAXED.bits())?);
    let change = out.word(i32::from(step).cast_unsigned())?;
    if cursor.layout.id != change.ty {
        return Err(invalid!("a counter is a buffer of one i32"));
    }
    let old =
        out.atomic(Opcode::AtomicIAdd, change.ty, &ids(&[pointer, scope, relaxed, change]))?;
    if step < 0 { out.binary(Opcode::IAdd, old, change) } else { Ok(old) }
}

/// Returns the number of elements in a buffer, or of texels in an image.
pub fn length<'m>(builder: &mut Builder<'_, 'm>, handle: &Address<'m>) -> Result<Typed> {
    let word = builder.out().word_type()?;
    if handle.object.is_image() {
        return texels::length(builder, handle);
    }
    match Cursor::at_content(builder, handle)?.layout.parts {
        Parts::Elements { length: Some(length), .. } => builder.out().number(word, length),
        Parts::Elements { .. } => {
            let block = handle.base_pointer(builder)?;
            builder.out().op(Opcode::ArrayLength, word, &[block.id, 0])
        }
        _ => Err(invalid!("only a buffer of an array has a length")),
    }
}
