//! The compile-time form of LLVM's pointers and resource handles.
//!
//! A shader cannot compute with a pointer, so one is described instead. An [`Address`] is an
//! [`Object`] and a byte offset into it. A [`Pointer`] is one address, or several candidates and a
//! run-time number that chooses among them:
//!
//! ```text
//! %p = getelementptr i32, ptr @a, i32 %i      @a + 4 * %i
//! %q = select i1 %c, ptr %p, ptr @b           choice = %c ? 0 : 1;  0: @a + 4 * %i,  1: @b + 0
//! ```
//!
//! A resource's handle is the address of the start of its buffer or image.

use std::rc::Rc;

use khronos::{Capability, StorageClass};
use smallvec::SmallVec;

use super::builder::{Builder, Def};
use super::image_types::Image;
use super::laid_out::LaidOutType;
use super::offsets::Offset;
use super::retyping::Retypable;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// What a pointer can point into: a variable, a resource, or an array of resources.
pub struct Object<'m> {
    /// The `OpVariable`, or the parameter that stands for it.
    pub variable: Typed,
    pub class: StorageClass,
    pub content: Content<'m>,
    /// The SPIR-V type of one resource, if the object is an array of resources.
    pub descriptor_type: Option<Id>,
    pub is_global: bool,
    /// Whether it is a pointer parameter whose pointee type was guessed from its uses.
    pub has_guessed_type: bool,
    /// Whether it is a local variable that holds resources. See [`super::handles`].
    pub holds_handles: bool,
    /// The key by which [`super::retyping`] knows it, if it can be declared with another type.
    pub retypable: Option<Retypable<'m>>,
}

/// What an [`Object`] holds, or each resource of it if it is an array of them.
pub enum Content<'m> {
    Memory(Rc<LaidOutType<'m>>),
    Image(Image),
    /// A sampler or a sampled image, which can only be passed on.
    Opaque,
    /// Nothing: this is the object that a null pointer points at.
    Null,
}

impl<'m> Object<'m> {
    pub fn local(variable: Typed, class: StorageClass, content: Content<'m>) -> Self {
        Self {
            variable,
            class,
            content,
            descriptor_type: None,
            is_global: false,
            has_guessed_type: false,
            holds_handles: false,
            retypable: None,
        }
    }

    pub fn global(variable: Typed, class: StorageClass, content: Content<'m>) -> Self {
        Self { is_global: true, ..Self::local(variable, class, content) }
    }

    /// Makes the object of null pointers. No variable has the id zero, so it differs from them all.
    pub fn null() -> Self {
        Self::local(Typed { id: 0, ty: 0 }, StorageClass::Function, Content::Null)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn is_image(&self) -> bool {
        matches!(self.content, Content::Image(_))
    }

    /// Returns the layout of its content, if that is plain memory or a buffer.
    pub fn layout(&self) -> Option<&Rc<LaidOutType<'m>>> {
        if let Content::Memory(layout) = &self.content { Some(layout) } else { None }
    }

    /// Returns the capability that it takes to index an array of such resources.
    fn indexing_capability(&self, is_non_uniform: bool) -> Capability {
        use Capability::*;
        let [uniform, non_uniform] = match (&self.content, self.class) {
            (Content::Image(image), _) => image.indexing_capabilities(),
            (_, StorageClass::StorageBuffer) => {
                [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing]
            }
            (_, StorageClass::Uniform) => {
                [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing]
            }
            _ => [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing],
        };
        if is_non_uniform { non_uniform } else { uniform }
    }
}

/// A byte in one object.
#[derive(Clone)]
pub struct Address<'m> {
    pub object: Rc<Object<'m>>,
    /// The value of [`Pointer::choice`] that selects this address.
    pub tag: u64,
    /// Which resource it is in, if the object is an array of them.
    pub descriptor: Option<Descriptor>,
    /// Which texel it is in, if the object is an image.
    pub coordinate: Option<Def>,
    /// The offset from the start of the object, or of the texel.
    pub offset: Offset,
    pub anchor: Option<Anchor<'m>>,
    /// The kind of access chain that the last `getelementptr` since the anchor asks for.
    pub chain_opcode: Option<Opcode>,
}

/// An index into an array of resources.
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub index: Def,
    /// Whether the index may differ among invocations.
    pub is_non_uniform: bool,
}

/// The last SPIR-V pointer that was made on the way to an address. The next access chain can start
/// from it, and so need not repeat its indices.
#[derive(Clone)]
pub struct Anchor<'m> {
    pub pointer: Def,
    /// What that pointer points at.
    pub layout: Rc<LaidOutType<'m>>,
    /// How far past that pointer the address is.
    pub offset: Offset,
    /// Whether LLVM treats the pointee as an object of its own, so that no valid access through
    /// this anchor is outside it.
    pub is_whole_object: bool,
}

impl<'m> Address<'m> {
    pub fn start_of(object: Rc<Object<'m>>) -> Self {
        Self {
            object,
            tag: 0,
            descriptor: None,
            coordinate: None,
            offset: Offset::default(),
            anchor: None,
            chain_opcode: None,
        }
    }

    pub fn advance(&mut self, bytes: &Offset) {
        self.offset.add(bytes);
        if let Some(anchor) = &mut self.anchor {
            anchor.offset.add(bytes);
        }
    }

    pub fn is_non_uniform(&self) -> bool {
        self.descriptor.is_some_and(|it| it.is_non_uniform)
    }

    /// Decorates a value that leads to this address as `NonUniform`, if the resource may differ
    /// among invocations (VUID-RuntimeSpirv-None-10148 and VUID-RuntimeSpirv-subgroupSize-10149).
    pub fn mark_if_non_uniform(&self, builder: &mut Builder, value: Typed) -> Result<Typed> {
        if self.is_non_uniform() {
            builder.mark_non_uniform(value)?;
        }
        Ok(value)
    }

    /// Returns a SPIR-V pointer to the object, or to the one resource of it that the address is in.
    pub fn base_pointer(&self, builder: &mut Builder) -> Result<Typed> {
        let object = &*self.object;
        let Some((ty, descriptor)) = object.descriptor_type.zip(self.descriptor) else {
            return Ok(object.variable);
        };
        let index = builder.use_def(descriptor.index)?;
        builder.out().need(object.indexing_capability(descriptor.is_non_uniform));
        self.mark_if_non_uniform(builder, index)?;
        let ty = builder.out().ty(Kind::Pointer(object.class, ty))?;
        let pointer = builder.out().op(Opcode::AccessChain, ty, &[object.variable.id, index.id])?;
        self.mark_if_non_uniform(builder, pointer)
    }

    /// Returns the image or sampler that this is the handle of, as a SPIR-V value.
    pub fn load_resource(&self, builder: &mut Builder) -> Result<Typed> {
        let pointer = self.base_pointer(builder)?;
        // A parameter holds the image or sampler itself, and not a pointer to it.
        if !self.object.is_global {
            return Ok(pointer);
        }
        let value = builder.out().load(pointer)?;
        self.mark_if_non_uniform(builder, value)
    }
}

/// The addresses that a pointer or a handle may have. One that is `undef` or `poison` has none.
#[derive(Clone, Default)]
pub struct Pointer<'m> {
    /// They are in the order of their tags.
    pub candidates: SmallVec<[Address<'m>; 1]>,
    /// If there are several candidates, the tag of the right one.
    pub choice: Option<Def>,
}

impl<'m> From<Address<'m>> for Pointer<'m> {
    fn from(address: Address<'m>) -> Self {
        Self { candidates: [address].into(), choice: None }
    }
}

impl<'m> Pointer<'m> {
    pub fn advanced(&self, bytes: &Offset) -> Self {
        let mut moved = self.clone();
        moved.candidates.iter_mut().for_each(|address| address.advance(bytes));
        moved
    }

    /// Writes `access` once for each candidate, under branches that run only the chosen one, and
    /// returns its result. An access through null is undefined, so that candidate gets no branch.
    ///
    /// Returns None if `access` has no result, or if the pointer is undefined or can only be null.
    pub fn for_chosen<'s>(
        &self,
        builder: &mut Builder<'s, 'm>,
        mut access: impl FnMut(&mut Builder<'s, 'm>, &Address<'m>) -> Result<Option<Typed>>,
    ) -> Result<Option<Typed>> {
        let candidates: SmallVec<[_; 2]> =
            self.candidates.iter().filter(|it| !it.object.is_null()).collect();
        let Some(choice) = self.choice.filter(|_| candidates.len() > 1) else {
            return candidates.first().map_or(Ok(None), |only| access(builder, only));
        };
        let tags = Vec::from_iter(candidates.iter().map(|it| it.tag));
        let choice = builder.use_def(choice)?;
        builder.switch_on_ranges(choice, &tags, &mut |builder, at| access(builder, candidates[at]))
    }
}
