//! Variables of the module and of its functions, and built-in inputs.

use std::rc::Rc;

use khronos::{BuiltIn, Decoration, StorageClass};
use rspirv::dr::Operand;

use super::images::Image;
use super::interface::{Variable, is_interpolation};
use super::pointers::Address;
use super::shapes::{Placement, Shape};
use super::stages::Stage;
use super::types::{holds, holds_reference};
use super::{Shader, built_ins};
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction, Type, Value, ValueKind};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// What a pointer can lead into.
pub struct Object<'m> {
    /// Or the parameter that stands for it.
    pub variable: Typed,
    pub class: StorageClass,
    pub content: Content<'m>,
    /// For an array of resources, the type of each.
    pub element: Option<Id>,
    pub is_global: bool,
    /// Whether its type comes from how a parameter is used.
    pub is_guessed: bool,
    /// See [`super::handles`].
    pub keeps_handles: bool,
}

pub enum Content<'m> {
    Memory(Rc<Shape<'m>>),
    Image(Image),
    Opaque,
}

impl<'m> Object<'m> {
    pub fn local(variable: Typed, class: StorageClass, content: Content<'m>) -> Self {
        Self {
            variable,
            class,
            content,
            element: None,
            is_global: false,
            is_guessed: false,
            keeps_handles: false,
        }
    }
}

/// As LLVM's SPIR-V target numbers them.
pub fn storage_class(address_space: u32) -> Result<StorageClass> {
    Ok(match address_space {
        0 => StorageClass::Function,
        1 => StorageClass::CrossWorkgroup,
        2 | 10 => StorageClass::Private,
        3 => StorageClass::Workgroup,
        7 => StorageClass::Input,
        8 => StorageClass::Output,
        11 => StorageClass::StorageBuffer,
        12 => StorageClass::Uniform,
        13 => StorageClass::PushConstant,
        _ => return Err(untyped!("Vulkan has no address space {address_space}")),
    })
}

/// Each as its number and its operands.
fn given_decorations(global: Global) -> Result<Vec<Vec<u32>>> {
    let words = |node: Value| {
        let words: Vec<_> =
            node.node_operands().into_iter().map(Value::word).collect::<Option<_>>()?;
        let expected =
            Operand::Decoration(Decoration::from_u32(*words.first()?)?).additional_operands();
        let is_known =
            words[0] != Decoration::BuiltIn as u32 || BuiltIn::from_u32(*words.get(1)?).is_some();
        (expected.len() + 1 == words.len() && is_known).then_some(words)
    };
    let nodes = global.metadata(c"spirv.Decorations").unwrap_or_default();
    let all = nodes.into_iter().map(words).collect::<Option<_>>();
    all.ok_or_else(|| {
        untyped!(
            "each of its !spirv.Decorations must be a decoration's number, and then its operands"
        )
    })
}

pub fn built_in_among(decorations: &[Vec<u32>]) -> Option<BuiltIn> {
    decorations
        .iter()
        .find(|it| it[0] == Decoration::BuiltIn as u32)
        .and_then(|it| BuiltIn::from_u32(it[1]))
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn local_object(&mut self, alloca: Instruction<'m>) -> Result<Rc<Object<'m>>> {
        if let Some(known) = self.body.objects.get(&alloca.value()) {
            return Ok(known.clone());
        }
        let ty = match alloca.operand(0).bits() {
            Some(0 | 1) => alloca.element_type(),
            Some(count) => alloca.element_type().array(count),
            None => return Err(untyped!("SPIR-V's variables have a fixed size")),
        };
        if holds(ty, |it| it.address_space().is_some()) {
            return Err(untyped!(
                "a shader cannot keep a pointer in memory, and this variable cannot be removed; keep an index in its place"
            ));
        }
        let keeps_handles = holds_reference(ty);
        let shape =
            self.shape(if keeps_handles { self.words_for(ty) } else { ty }, Placement::Plain)?;
        let variable = self.select.variable(shape.id)?;
        self.select.name(variable.id, alloca.value().name());
        let object = Object::local(variable, StorageClass::Function, Content::Memory(shape));
        let object = Object { keeps_handles, ..object };
        Ok(self.body.objects.entry(alloca.value()).or_insert(object.into()).clone())
    }

    pub(super) fn global_address(&mut self, global: Global<'m>) -> Result<Address<'m>> {
        let object = self.global_object(global).map_err(|cause| cause.in_global(global))?;
        if object.class == StorageClass::CrossWorkgroup {
            return Err(untyped!(
                "Vulkan has no variables in address space 1; use a buffer, or address space 10"
            ));
        }
        self.check_storage(object.class).map(|()| Address::of(object))
    }

    /// Those that nothing uses are declared too, as LLVM does, but for the names of resources.
    pub(super) fn declare_unused_globals(&mut self) -> Result {
        let byte = self.module.integer_type(8);
        for global in self.module.globals() {
            let (value, ty) = (global.value(), global.content_type());
            let is_name = global.is_constant() && ty.is_array() && ty.part(0) == Some(byte);
            // Vulkan has no such variables without a binding, even unused.
            let is_unbound = matches!(value.ty().address_space(), Some(1 | 11 | 12));
            let is_wanted = match self.is_library {
                true => !value.is_used() || value.is_exported(),
                false => !value.is_used() && !is_unbound,
            };
            if is_wanted
                && !(is_name
                    || value.name().starts_with(b"llvm.")
                    || holds_reference(ty)
                    || self.resources.is_member(global))
            {
                self.global_object(global).map_err(|cause| cause.in_global(global))?;
            }
        }
        Ok(())
    }

    fn global_object(&mut self, global: Global<'m>) -> Result<Rc<Object<'m>>> {
        let (value, ty) = (global.value(), global.content_type());
        let class = match storage_class(value.ty().address_space().unwrap_or(0))? {
            StorageClass::Function => StorageClass::Private,
            StorageClass::CrossWorkgroup if global.is_constant() => StorageClass::Private,
            class => class,
        };
        let is_at_edge = matches!(class, StorageClass::Input | StorageClass::Output);
        let stage = self.stage_of_variables().filter(|_| is_at_edge);
        if let Some(known) = self.globals.get(&(global, stage)) {
            return Ok(known.clone());
        }
        if holds_reference(ty) {
            return Err(untyped!(
                "a shader cannot keep a pointer in memory, or a resource with other data or at a place that is not constant"
            ));
        }
        let mut decorations = given_decorations(global)?;
        // Nothing is interpolated here. HLSL then ignores these, and Vulkan forbids them
        // (VUID-StandaloneSpirv-Flat-06201 and 06202).
        if let (Some(Stage::Vertex), StorageClass::Input)
        | (Some(Stage::Pixel), StorageClass::Output) = (stage, class)
        {
            decorations.retain(|it| !is_interpolation(it[0]));
        }
        let built_in = built_in_among(&decorations).filter(|_| class == StorageClass::Input);
        let mut shape = self.global_shape(ty, class)?;
        // Clang keeps a bool in an i32.
        if built_in.is_some_and(built_ins::is_bool) {
            let truth = self.module.integer_type(1);
            shape = Shape::of_bool(truth, self.select.ty(truth)?, shape.size).into();
        } else if is_at_edge && self.select.out.lane_kind(shape.id) == Kind::Bool {
            // Only a built-in may be a bool (VUID-StandaloneSpirv-Input-07290).
            let words = self.select.out.with_lanes_of(shape.id, Kind::Int(32))?;
            shape = Shape::of_words_for_bools(ty, words, shape.size).into();
        }
        let same = built_in.and_then(|it| self.built_ins.get(&(it, stage)).copied());
        let variable = match same
            .filter(|it| self.select.out.pointer(it.ty).is_ok_and(|it| it.1 == shape.id))
        {
            Some(variable) => variable,
            None => self.new_global(global, class, shape.id, decorations)?,
        };
        self.built_ins.extend(built_in.map(|it| ((it, stage), variable)));
        let object =
            Object { is_global: true, ..Object::local(variable, class, Content::Memory(shape)) };
        Ok(self.globals.entry((global, stage)).or_insert(object.into()).clone())
    }

    fn global_shape(&mut self, ty: Type<'m>, class: StorageClass) -> Result<Rc<Shape<'m>>> {
        if class == StorageClass::PushConstant {
            return self.block(ty, class, true);
        }
        let shape = self.shape(ty, Placement::of(class))?;
        if Placement::of(class) != Placement::Plain {
            shape.check_as_buffer()?;
        }
        Ok(shape)
    }

    fn new_global(
        &mut self,
        global: Global<'m>,
        class: StorageClass,
        ty: Id,
        decorations: Vec<Vec<u32>>,
    ) -> Result<Typed> {
        use StorageClass::*;
        let given = global.initializer().filter(|it| !matches!(it.kind(), ValueKind::Undefined));
        let initializer = match (class, given) {
            (Private | Output | CrossWorkgroup, Some(value)) => {
                Some(self.select.operand_as(value, ty)?)
            }
            (Workgroup, Some(value)) if value.is_zero() => {
                Some(self.select.out.constant(Opcode::ConstantNull, ty, &[])?)
            }
            (_, Some(value)) if !value.is_zero() => {
                return Err(untyped!("a shader cannot give a first value to {class:?} storage"));
            }
            _ => None,
        };
        let (variable, value) = (self.select.out.global(class, ty, initializer)?, global.value());
        self.select.name(variable.id, value.name());
        let is_defined = global.initializer().is_some();
        if matches!(class, Private | Workgroup | CrossWorkgroup)
            && self.is_library
            && value.is_exported()
        {
            self.select.link(variable.id, value.name(), global.linkage(), is_defined)?;
        }
        self.decorate_variable(variable, Some(global), decorations).map(|()| variable)
    }

    fn decorate_variable(
        &mut self,
        variable: Typed,
        global: Option<Global<'m>>,
        decorations: Vec<Vec<u32>>,
    ) -> Result {
        let out = &mut *self.select.out;
        for words in &decorations {
            out.module.decorate(variable.id, words[0], &words[1..])?;
        }
        let (class, ty) = out.pointer(variable.ty)?;
        self.interface.insert(variable.id, Variable { global, class, ty, decorations });
        Ok(())
    }

    pub(super) fn load_built_in(&mut self, built_in: BuiltIn, ty: Id) -> Result<Typed> {
        if let Some(stage) = self.stage {
            built_ins::check(self.select.out, built_in, stage, StorageClass::Input, ty)?;
        }
        let key = (built_in, self.stage_of_variables());
        if !self.built_ins.contains_key(&key) {
            let variable = self.select.out.global(StorageClass::Input, ty, None)?;
            self.select.name(variable.id, format!("__spirv_BuiltIn{built_in:?}").as_bytes());
            self.decorate_variable(
                variable,
                None,
                vec![vec![Decoration::BuiltIn as u32, built_in as u32]],
            )?;
            self.built_ins.insert(key, variable);
        }
        let (variable, out) = (self.built_ins[&key], &mut *self.select.out);
        if out.pointer(variable.ty)?.1 != ty {
            return Err(untyped!(
                "the module declares the built-in {built_in:?} with the wrong type"
            ));
        }
        out.load(variable)
    }
}
