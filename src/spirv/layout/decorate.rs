//! What each of a module's types becomes when its buffers are laid out for Vulkan.
//!
//! The calculator stops at pointers and knows nothing of `Block`. This follows
//! pointers, marks outermost structs, and takes layout off memory that may have none.
//!
//! A named struct's body is fixed once and for all in MLIR, so each *form* of it
//! that differs from the original needs a name of its own: `Light_std430`.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::upstream::lacks_layout;
use super::{Buffer, LayoutError, RuleChoice, Rules, Wrapping};
use crate::spirv::StorageClassExt;
use crate::spirv::{Definitions, StorageClass, Struct, Type, decoration_name};

const BLOCK_DECORATIONS: [&str; 2] = ["Block", "BufferBlock"];
const MATRIX_DECORATIONS: [&str; 3] = ["RowMajor", "ColMajor", "MatrixStride"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// As written, but for what its pointers point at.
    Value,
    /// With no offsets or strides.
    Plain,
    /// With the numbers that it lacked, by upstream's rules.
    Completed,
    /// The same, as a `Block`.
    Descriptor,
    Inner(Rules),
    Block(Rules),
}

impl Form {
    fn of_parts(self) -> Self {
        match self {
            Self::Block(rules) => Self::Inner(rules),
            Self::Descriptor => Self::Completed,
            _ => self,
        }
    }

    fn suffix(self) -> String {
        match self {
            Self::Value => "value".into(),
            Self::Plain => "plain".into(),
            Self::Completed => "laid_out".into(),
            Self::Descriptor => "block".into(),
            Self::Inner(rules) => rules.to_string(),
            Self::Block(rules) => format!("{rules}_block"),
        }
    }
}

/// Takes and gives open types.
pub struct Decorator {
    choice: RuleChoice,
    renamed: FxHashMap<(Rc<str>, Form), Rc<str>>,
    visited: FxHashSet<(Rc<str>, Form)>,
}

pub(super) type Decorated = Result<Type, LayoutError>;

impl Decorator {
    pub fn new(choice: RuleChoice) -> Self {
        Self { choice, renamed: FxHashMap::default(), visited: FxHashSet::default() }
    }

    pub fn is_for_vulkan(&self) -> bool {
        self.choice != RuleChoice::Everywhere(Rules::Upstream)
    }

    /// For the type of a variable, which is a pointer, or of a specialization constant.
    pub fn symbol(&mut self, ty: &Type, definitions: &mut Definitions) -> Decorated {
        let Type::Pointer(pointee, class) = ty else {
            let form = if self.is_for_vulkan() { Form::Plain } else { Form::Value };
            return self.settled(|this| this.convert(ty, form, definitions));
        };
        if !self.is_for_vulkan() {
            let pointee =
                self.settled(|this| this.upstream_variable(pointee, *class, definitions))?;
            return Ok(pointee.pointer(*class));
        }
        let Some(buffer) = Buffer::of_variable(pointee, *class, self.choice, definitions)? else {
            return self.value(ty, definitions);
        };
        let form = Form::Block(buffer.rules);
        let block = self.settled(|this| this.convert(&buffer.layout.ty, form, definitions))?;
        Ok(match buffer.wrapping {
            Wrapping::Descriptors(length) => block.array(length, 0).pointer(*class),
            _ => block.pointer(*class),
        })
    }

    /// For a value whose type follows from no variable's.
    pub fn value(&mut self, ty: &Type, definitions: &mut Definitions) -> Decorated {
        self.settled(|this| this.convert(ty, Form::Value, definitions))
    }

    /// A struct in a cycle is referred to before it is known to change, so go round until no more do.
    fn settled(&mut self, mut convert: impl FnMut(&mut Self) -> Decorated) -> Decorated {
        loop {
            let before = self.renamed.len();
            self.visited.clear();
            let ty = convert(self)?;
            if self.renamed.len() == before {
                return Ok(ty);
            }
        }
    }

    /// Unless the form is `Value` or `Plain`, `ty` lacks no numbers.
    pub(super) fn convert(
        &mut self,
        ty: &Type,
        form: Form,
        definitions: &mut Definitions,
    ) -> Decorated {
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
        // A pointer may lead into the middle of a buffer, so its struct is a Block only if it must be.
        let is_block = layout.size.is_none() || is_block(&layout.ty);
        let form = if is_block { Form::Block(rules) } else { Form::Inner(rules) };
        self.convert(&layout.ty, form, definitions)
    }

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
                let name =
                    self.renamed.entry(key.clone()).or_insert_with(|| fresh(stem, definitions));
                definitions.define(name.clone(), Struct { name: Some(name.clone()), ..new }.into());
            }
        }
        Ok(self.renamed.get(&key).cloned().map_or(reference, Type::StructRef))
    }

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

fn is_block(ty: &Type) -> bool {
    BLOCK_DECORATIONS.iter().any(|name| ty.is_decorated(name))
}

/// Whether `ty` itself has any, whatever its parts have.
fn has_layout(ty: &Type) -> bool {
    match ty {
        Type::Array { stride, .. } => *stride != 0,
        Type::Struct(body) => {
            is_block(ty)
                || body.members.iter().any(|member| {
                    member.offset.is_some()
                        || MATRIX_DECORATIONS.iter().any(|name| member.decoration(name).is_some())
                })
        }
        _ => false,
    }
}

fn fresh(stem: String, definitions: &Definitions) -> Rc<str> {
    let mut names =
        std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !definitions.has(name)).expect("the names do not run out").into()
}
