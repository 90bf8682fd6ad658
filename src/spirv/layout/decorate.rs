//! Works out what each of a module's types becomes when its buffers are laid out.
//!
//! [`Layout::of`] stops at pointers and knows nothing of `Block`. The [`Decorator`] follows
//! pointers, marks each buffer's outermost struct, and removes layout from memory that must have
//! none (VUID-StandaloneSpirv-None-10684).
//!
//! In MLIR the body of a named struct can never change, so each [`Form`] of it that differs from
//! the original needs a new name:
//!
//! ```text
//! ptr<struct<Light, (f32)>, StorageBuffer>
//! ptr<struct<Light_std430_block, (f32 [0]), Block>, StorageBuffer>
//! ```

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::{Buffer, Wrapping};
use super::error::LayoutError;
use super::form::{
    BLOCK_DECORATIONS, Form, MATRIX_DECORATIONS, has_layout, is_block, lacks_layout,
};
use super::rules::{RuleChoice, Rules};
use super::tree::Layout;
use crate::spirv::{Definitions, StorageClass, StorageClassExt, Struct, Type, decoration_name};

/// Converts the types of one module. All that it takes and returns are in open form (see
/// [`Definitions`]).
pub struct Decorator {
    choice: RuleChoice,
    /// The new name of each named struct in each form that changes it.
    renamed: FxHashMap<(Rc<str>, Form), Rc<str>>,
    /// The named structs that the current round has reached, which ends the recursion in a cycle.
    visited: FxHashSet<(Rc<str>, Form)>,
}

/// A converted type, or the reason that it cannot be laid out.
type Decorated = Result<Type, LayoutError>;

impl Decorator {
    pub fn new(choice: RuleChoice) -> Self {
        Self { choice, renamed: FxHashMap::default(), visited: FxHashSet::default() }
    }

    /// Returns whether it follows Vulkan's rules rather than upstream's.
    pub fn is_for_vulkan(&self) -> bool {
        self.choice != RuleChoice::Everywhere(Rules::Upstream)
    }

    /// Converts the type of a global variable, which is a pointer, or of a specialization constant.
    pub fn symbol(&mut self, ty: &Type, definitions: &mut Definitions) -> Decorated {
        let Type::Pointer(pointee, class) = ty else {
            let form = if self.is_for_vulkan() { Form::Plain } else { Form::Value };
            return self.until_stable(|this| this.convert(ty, form, definitions));
        };
        if !self.is_for_vulkan() {
            let pointee =
                self.until_stable(|this| this.upstream_variable(pointee, *class, definitions))?;
            return Ok(pointee.pointer(*class));
        }
        let Some(buffer) = Buffer::of_variable(pointee, *class, self.choice, definitions)? else {
            return self.value(ty, definitions);
        };
        let form = Form::Block(buffer.rules);
        let block = self.until_stable(|this| this.convert(&buffer.layout.ty, form, definitions))?;
        Ok(match buffer.wrapping {
            Wrapping::Descriptors(length) => block.array(length, 0).pointer(*class),
            _ => block.pointer(*class),
        })
    }

    /// Converts the type of a value that is not derived from a variable.
    pub fn value(&mut self, ty: &Type, definitions: &mut Definitions) -> Decorated {
        self.until_stable(|this| this.convert(ty, Form::Value, definitions))
    }

    /// Repeats `convert` until it renames no more structs. One round is not enough, because a
    /// struct in a cycle is referred to before it is known to change.
    fn until_stable(&mut self, mut convert: impl FnMut(&mut Self) -> Decorated) -> Decorated {
        loop {
            let before = self.renamed.len();
            self.visited.clear();
            let ty = convert(self)?;
            if self.renamed.len() == before {
                return Ok(ty);
            }
        }
    }

    /// Returns `ty` in the given form. Unless that is `Value` or `Plain`, `ty` must already have
    /// all its offsets and strides.
    fn convert(&mut self, ty: &Type, form: Form, definitions: &mut Definitions) -> Decorated {
        match definitions.resolve(ty).clone() {
            Type::Pointer(pointee, class) => {
                Ok(self.pointee(&pointee, class, definitions)?.pointer(class))
            }
            Type::Array { element, length, stride } => {
                let stride = if form == Form::Plain { 0 } else { stride };
                Ok(self.convert(&element, form.of_parts(), definitions)?.array(length, stride))
            }
            Type::Struct(body) => match &body.name {
                Some(name) => self.named(name, &body, form, definitions),
                None => Ok(self.body(&body, form, definitions)?.into()),
            },
            leaf => Ok(leaf),
        }
    }

    /// Converts the pointee of a pointer in `class`, which decides its form.
    fn pointee(
        &mut self,
        ty: &Type,
        class: StorageClass,
        definitions: &mut Definitions,
    ) -> Decorated {
        if !self.is_for_vulkan() {
            return self.upstream_pointee(ty, class, definitions);
        }
        if !Buffer::is_in(ty, class, definitions) {
            let is_plain = class.is_invocation_private() || class == StorageClass::Workgroup;
            return self.convert(ty, if is_plain { Form::Plain } else { Form::Value }, definitions);
        }
        if let (Wrapping::Descriptors(length), Type::Array { element, .. }) =
            (Wrapping::of(ty, class, definitions), ty)
        {
            let block = self.pointee(element, class, definitions)?;
            if is_block(definitions.resolve(&block)) {
                return Ok(block.array(length, 0));
            }
        }
        let Buffer { rules, layout, .. } =
            Buffer::behind_pointer(ty, class, self.choice, definitions)?;
        // A pointer may lead into the middle of a buffer, so its struct is a `Block` only if it
        // already is one, or ends in a runtime array.
        let is_block = layout.size.is_none() || is_block(&layout.ty);
        let form = if is_block { Form::Block(rules) } else { Form::Inner(rules) };
        self.convert(&layout.ty, form, definitions)
    }

    /// Converts a named struct, defines the result under a new name if it differs, and returns a
    /// reference to it.
    fn named(
        &mut self,
        name: &Rc<str>,
        body: &Struct,
        form: Form,
        definitions: &mut Definitions,
    ) -> Decorated {
        let reference = Type::StructRef(name.clone());
        // Where a form changes nothing, the struct must keep the name that it has as a value.
        let is_as_written = match form {
            Form::Plain => !definitions.contents(&reference).any(has_layout),
            Form::Completed => !definitions.contents(&reference).any(lacks_layout),
            _ => false,
        };
        let key = (name.clone(), if is_as_written { Form::Value } else { form });
        if self.visited.insert(key.clone()) {
            let new = self.body(body, form, definitions)?;
            if !matches!(definitions.resolve(&reference), Type::Struct(old) if **old == new) {
                let stem = format!("{name}_{}", key.1.suffix());
                let name = self
                    .renamed
                    .entry(key.clone())
                    .or_insert_with(|| unused_name(stem, definitions));
                definitions.define(name.clone(), Struct { name: Some(name.clone()), ..new }.into());
            }
        }
        Ok(self.renamed.get(&key).cloned().map_or(reference, Type::StructRef))
    }

    /// Converts a struct's members, and adds or removes its own decorations.
    fn body(
        &mut self,
        body: &Struct,
        form: Form,
        definitions: &mut Definitions,
    ) -> Result<Struct, LayoutError> {
        let mut body = body.clone();
        for (index, member) in body.members.iter_mut().enumerate() {
            member.ty = (self.convert(&member.ty, form.of_parts(), definitions))
                .map_err(|error| error.in_member(index))?;
            if form == Form::Plain {
                member.offset = None;
                member
                    .decorations
                    .retain(|text| !MATRIX_DECORATIONS.contains(&decoration_name(text)));
            }
        }
        let marks_block = |text: &Rc<str>| BLOCK_DECORATIONS.contains(&decoration_name(text));
        match form {
            Form::Plain | Form::Inner(_) => body.decorations.retain(|text| !marks_block(text)),
            Form::Block(_) | Form::Descriptor if !body.decorations.iter().any(marks_block) => {
                body.decorations.push("Block".into());
            }
            _ => {}
        }
        Ok(body)
    }
}

// The drop-in pass, which follows MLIR's own. It lays out what a buffer needs to be valid, but
// it wraps nothing in a struct and removes no layout.
impl Decorator {
    /// Converts the pointee of a global variable.
    fn upstream_variable(
        &mut self,
        ty: &Type,
        class: StorageClass,
        definitions: &mut Definitions,
    ) -> Decorated {
        match definitions.resolve(ty).clone() {
            Type::Struct(_) if class.is_buffer() => self.complete(ty, Form::Completed, definitions),
            // A serializer marks a variable's struct as a Block, but not one in an array of
            // descriptors. Upstream's tests require that any other array stays as it is.
            Type::Array { element, length, .. }
                if class.has_descriptor()
                    && matches!(definitions.resolve(&element), Type::Struct(body) if !body.members.is_empty()) =>
            {
                Ok(self.complete(&element, Form::Descriptor, definitions)?.array(length, 0))
            }
            _ => self.upstream_pointee(ty, class, definitions),
        }
    }

    /// Converts the pointee of any other pointer. Only a physical pointer is laid out here, since
    /// the others take their layout from the variable that they point into.
    fn upstream_pointee(
        &mut self,
        ty: &Type,
        class: StorageClass,
        definitions: &mut Definitions,
    ) -> Decorated {
        match class {
            StorageClass::PhysicalStorageBuffer => self.complete(ty, Form::Completed, definitions),
            _ => self.convert(ty, Form::Value, definitions),
        }
    }

    /// Adds the offsets and strides that `ty` lacks, and converts it to `form`.
    fn complete(&mut self, ty: &Type, form: Form, definitions: &mut Definitions) -> Decorated {
        if !definitions.contents(ty).any(lacks_layout) {
            return self.convert(ty, form, definitions);
        }
        let layout = Layout::of(ty, Rules::Upstream, definitions)?;
        self.convert(&layout.ty, form, definitions)
    }
}

/// Returns `stem`, with a number appended if a struct already has that name.
fn unused_name(stem: String, definitions: &Definitions) -> Rc<str> {
    let mut names =
        std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !definitions.has(name)).expect("the names do not run out").into()
}
