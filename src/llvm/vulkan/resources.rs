//! The variables for buffers and images, and the handles to them.

use std::rc::Rc;

use khronos::{Capability, Decoration, MemorySemantics, Scope, StorageClass};
use rustc_hash::FxHashMap;

use super::Shader;
use super::bindings::{Bindings, Handle};
use super::images::{self, Image};
use super::offsets::Offset;
use super::pointers::{Address, Descriptor, Near, Pointer};
use super::shapes::{Parts, Shape};
use super::types::{BUFFER, holds_reference, is_resource, parameters};
use super::variables::{Content, Object};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Global, Instruction, Module, Type, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

pub struct Resources<'m> {
    pub bindings: Bindings<'m>,
    /// By set, binding, type and length. Several may share a binding.
    objects: FxHashMap<(u32, u32, Type<'m>, Option<u32>), Rc<Object<'m>>>,
    blocks: FxHashMap<Type<'m>, Rc<Shape<'m>>>,
}

impl<'m> Resources<'m> {
    pub fn of(module: &'m Module) -> Self {
        Self {
            bindings: Bindings::of(module),
            objects: FxHashMap::default(),
            blocks: FxHashMap::default(),
        }
    }

    pub fn is_member(&self, global: Global<'m>) -> bool {
        self.bindings.members.contains_key(&global)
    }

    /// Whether it points into a variable that holds handles.
    pub fn is_slot(&self, pointer: Value<'m>) -> bool {
        self.bindings
            .slot(pointer)
            .is_some_and(|(global, _)| holds_reference(global.content_type()))
    }

    /// Whether an access of a `ty` is to a handle at a constant place in a global variable.
    pub fn is_in_global(&self, ty: Type, pointer: Value<'m>) -> bool {
        is_resource(ty) && self.bindings.slot(pointer).is_some()
    }
}

/// What it takes to choose among such resources: with an index that is uniform, and with any.
fn indexing_capabilities(object: &Object) -> [Capability; 2] {
    use Capability::*;
    match (&object.content, object.class) {
        (Content::Image(image), _) => image.indexing_capabilities(),
        (_, StorageClass::StorageBuffer) => {
            [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing]
        }
        (_, StorageClass::Uniform) => {
            [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing]
        }
        _ => [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing],
    }
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn resource_object(&mut self, handle: Value<'m>) -> Result<Rc<Object<'m>>> {
        self.bound_object(&self.resources.bindings.handle(handle)?)
    }

    /// What a resource of this type holds, where, and as what type.
    pub(super) fn resource_content(
        &mut self,
        ty: Type<'m>,
    ) -> Result<(Content<'m>, StorageClass, Id)> {
        let Some((types, numbers)) = parameters(ty, BUFFER) else {
            let id = self.select.ty(ty)?;
            let content = Image::of(ty, &mut self.select)?.map_or(Content::Opaque, Content::Image);
            return Ok((content, StorageClass::UniformConstant, id));
        };
        let class = numbers.first().copied().and_then(StorageClass::from_u32);
        let (
            &[content],
            &[_, is_writable],
            Some(class @ (StorageClass::StorageBuffer | StorageClass::Uniform)),
        ) = (&types[..], &numbers[..], class)
        else {
            return Err(untyped!(
                "a {BUFFER} takes a type, the storage class 12 or 2, and whether it is writable"
            ));
        };
        if !self.resources.blocks.contains_key(&ty) {
            let block = self.block(content, class, is_writable != 0)?;
            self.resources.blocks.insert(ty, block);
        }
        let block = &self.resources.blocks[&ty];
        Ok((Content::Memory(block.clone()), class, block.id))
    }

    fn bound_object(&mut self, handle: &Handle<'m>) -> Result<Rc<Object<'m>>> {
        let number = self.resources.bindings.number(handle);
        let key = (handle.set, number, handle.ty, handle.length);
        if let Some(known) = self.resources.objects.get(&key) {
            return Ok(known.clone());
        }
        let (content, class, one) = self.resource_content(handle.ty)?;
        let out = &mut *self.select.out;
        let ty = match handle.length {
            Some(1) => one,
            Some(length) => out.ty(Kind::Array(one, length.into()))?,
            None => {
                out.need(Capability::RuntimeDescriptorArray);
                out.ty(Kind::Other(Opcode::TypeRuntimeArray, [one].into()))?
            }
        };
        let variable = out.global(class, ty, None)?;
        out.decorate(variable.id, Decoration::DescriptorSet, &[handle.set])?;
        out.decorate(variable.id, Decoration::Binding, &[number])?;
        self.select.name(
            variable.id,
            &[handle.name, if handle.is_counter { b".counter" } else { b"" }].concat(),
        );
        let element = Some(one).filter(|&one| one != ty);
        let object = Object { element, is_global: true, ..Object::local(variable, class, content) };
        Ok(self.resources.objects.entry(key).or_insert(object.into()).clone())
    }

    /// For a call that makes a handle, or a load of one.
    pub(super) fn open_resource(&mut self, value: Value<'m>) -> Result<Address<'m>> {
        self.open_handle(&self.resources.bindings.handle(value)?)
    }

    pub(super) fn open_handle(&mut self, handle: &Handle<'m>) -> Result<Address<'m>> {
        let mut address = Address::of(self.bound_object(handle)?);
        if self.stage.is_some() && address.object.class == StorageClass::UniformConstant {
            let ty = self.select.ty(handle.ty)?;
            images::check_bound(self.select.out, ty)?;
        }
        if address.object.element.is_some() {
            let index = self.operand(handle.index)?;
            address.descriptor = Some(Descriptor {
                index: self.local(index),
                is_non_uniform: handle.is_non_uniform,
            });
        }
        // Upstream's tests pin a copy of a buffer's pointer here. An image is loaded at each use.
        if let Content::Memory(shape) = &address.object.content
            && !handle.is_counter
        {
            let pointer = self.resource_pointer(&address)?;
            let copy = self.select.out.op(Opcode::CopyObject, pointer.ty, &[pointer.id])?;
            self.mark_if_non_uniform(&address, copy)?;
            address.near = Some(Near {
                pointer: self.local(copy),
                shape: shape.clone(),
                rest: Offset::default(),
                is_whole: true,
            });
        }
        Ok(address)
    }

    /// As [`Self::pointer`], for one that must be a resource.
    pub(super) fn handle(&mut self, value: Value<'m>) -> Result<Pointer<'m>> {
        let handle = self.pointer(value)?;
        let is_bound = is_resource(value.ty()) && !handle.options.is_empty();
        is_bound.then_some(handle).ok_or_else(|| untyped!("it uses a resource that is never bound"))
    }

    /// The object's variable, or its element that the address is in.
    pub(super) fn resource_pointer(&mut self, address: &Address<'m>) -> Result<Typed> {
        let object = &*address.object;
        let Some((element, Descriptor { index, is_non_uniform })) =
            object.element.zip(address.descriptor)
        else {
            return Ok(object.variable);
        };
        let index = self.here(index)?;
        self.select.out.need(indexing_capabilities(object)[usize::from(is_non_uniform)]);
        self.mark_if_non_uniform(address, index)?;
        let ty = self.select.out.ty(Kind::Pointer(object.class, element))?;
        let pointer =
            self.select.out.op(Opcode::AccessChain, ty, &[object.variable.id, index.id])?;
        self.mark_if_non_uniform(address, pointer).map(|()| pointer)
    }

    pub(super) fn mark_if_non_uniform(&mut self, address: &Address, value: Typed) -> Result {
        let is_non_uniform = address.descriptor.is_some_and(|it| it.is_non_uniform);
        if is_non_uniform { self.mark_non_uniform(value) } else { Ok(()) }
    }

    pub(super) fn mark_non_uniform(&mut self, value: Typed) -> Result {
        match self.non_uniform.insert(value.id) {
            true => self.select.out.decorate(value.id, Decoration::NonUniform, &[]),
            false => Ok(()),
        }
    }

    /// Makes a pointer to each constant that the function reads, at its start.
    pub(super) fn open_constant_buffers(&mut self, function: Function<'m>) -> Result {
        let members = &self.resources.bindings.members;
        let base = |value: Value<'m>| {
            let inner = |it: &Value<'m>| {
                if let ValueKind::Expression(step) = it.kind() {
                    Some(step.operand(0))
                } else {
                    None
                }
            };
            std::iter::successors(Some(value), inner).last()?.as_global()
        };
        let operands = function
            .instructions()
            .take_while(|_| !members.is_empty())
            .flat_map(Instruction::operands);
        let mut used = Vec::from_iter(
            operands.filter_map(base).filter_map(|it| Some((it, *members.get(&it)?))),
        );
        used.sort_by_key(|&(_, (buffer, at))| (buffer.value().name(), at));
        used.dedup();
        for of_buffer in used.chunk_by(|a, b| a.1.0 == b.1.0) {
            let handle =
                self.open_handle(&self.resources.bindings.stored_in((of_buffer[0].1.0, 0))?)?;
            for &(global, (_, at)) in of_buffer {
                let (mut address, mut spot) = (handle.clone(), self.content(&handle)?);
                let content = spot.shape.clone();
                let member =
                    if let Parts::Members(all) = &content.parts { all.get(at) } else { None };
                let member = member.ok_or_else(|| {
                    untyped!("!hlsl.cbs lists more constants than its buffer has")
                })?;
                spot.go(self.select.out.word(at as u32)?, &member.shape);
                address.offset.fixed = member.offset as i64;
                self.settle(&mut address, spot, Opcode::AccessChain)?;
                address.near.iter_mut().for_each(|near| near.is_whole = true);
                self.body.pointers.insert(global.value(), address.into());
            }
        }
        Ok(())
    }

    /// Gives the count before a step up, or after a step down.
    pub(super) fn update_counter(&mut self, handle: &Address<'m>, step: Typed) -> Result<Typed> {
        let spot = self.content(handle)?;
        let pointer = self.chain(&spot, Opcode::AccessChain)?;
        let out = &mut *self.select.out;
        let step =
            out.known(step).ok_or_else(|| untyped!("a counter's step must be a constant"))? as i8;
        let (scope, relaxed) =
            (out.word(Scope::Device as u32)?, out.word(MemorySemantics::RELAXED.bits())?);
        let change = out.word(i32::from(step).cast_unsigned())?;
        if spot.shape.id != change.ty {
            return Err(untyped!("a counter is a buffer of one i32"));
        }
        let old =
            out.atomic(Opcode::AtomicIAdd, change.ty, &ids(&[pointer, scope, relaxed, change]))?;
        if step < 0 { out.binary(Opcode::IAdd, old, change) } else { Ok(old) }
    }

    pub(super) fn length_of(&mut self, handle: &Address<'m>) -> Result<Typed> {
        let word = self.select.out.word_type()?;
        if let Content::Image(_) = handle.object.content {
            return self.image_length(handle);
        }
        match self.content(handle)?.shape.parts {
            Parts::Row { length: Some(length), .. } => self.select.out.number(word, length),
            Parts::Row { .. } => {
                let block = self.resource_pointer(handle)?;
                self.select.out.op(Opcode::ArrayLength, word, &[block.id, 0])
            }
            _ => Err(untyped!("only a buffer of an array has a length")),
        }
    }
}
