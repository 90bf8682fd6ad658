//! Declares the module's global variables, other than resources, and the built-in inputs.
//!
//! Each is declared at its first use, in the storage class that its address space stands for:
//!
//! ```text
//! @tile = addrspace(3) global [64 x i32] undef    %tile = OpVariable %ptr_array Workgroup
//! @seed = addrspace(10) global i32 7              %seed = OpVariable %ptr_uint Private %uint_7
//! call i32 @llvm.spv.group.id.i32(i32 0)          %id = OpVariable %ptr_v3uint Input
//!                                                 OpDecorate %id BuiltIn WorkgroupId
//! ```
//!
//! An input or an output is declared once for each stage that uses it, because one stage may need a
//! decoration that another forbids. An integer input must be `Flat` in a pixel shader, for example,
//! and must not be in a vertex shader.

use std::rc::Rc;

use khronos::{BuiltIn, Decoration, StorageClass};
use rspirv::dr::Operand;
use rustc_hash::FxHashMap;

use super::addresses::{Address, Content, Object};
use super::bindings::Bindings;
use super::builder::Builder;
use super::built_ins;
use super::interface::{Interface, Variable, built_in_among, is_interpolation};
use super::laid_out::{LaidOutType, Placement};
use super::retyping::Retypable;
use super::stages::{self, Stage};
use super::types::holds_reference;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Module, Type, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The global variables that have been declared so far.
pub struct Globals<'m> {
    /// Whether external variables are exported.
    is_library: bool,
    /// The stage of all the entry points, if they have the same.
    common_stage: Option<Stage>,
    /// Only inputs and outputs have a stage in their keys.
    objects: FxHashMap<(Global<'m>, Option<Stage>), Rc<Object<'m>>>,
    /// The variable for each built-in input, which globals and intrinsics share.
    built_ins: FxHashMap<(BuiltIn, Option<Stage>), Typed>,
    pub interface: Interface<'m>,
}

/// Returns the storage class of an address space, as LLVM's SPIR-V target numbers them.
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
        _ => return Err(unsupported!("Vulkan has no address space {address_space}")),
    })
}

impl<'m> Globals<'m> {
    pub fn new(module: &Module, is_library: bool) -> Self {
        Self {
            is_library,
            common_stage: stages::common_stage(module),
            objects: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            interface: Interface::default(),
        }
    }

    /// Returns the address of a global, for a use in the current function.
    pub fn address(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        global: Global<'m>,
    ) -> Result<Address<'m>> {
        let object = self.object(builder, global).map_err(|cause| cause.in_global(global))?;
        // VUID-StandaloneSpirv-None-04643
        if object.class == StorageClass::CrossWorkgroup {
            return Err(unsupported!(
                "Vulkan has no variables in address space 1; use a buffer, or address space 10"
            ));
        }
        stages::check_storage(builder.stage, object.class)?;
        Ok(Address::start_of(object))
    }

    /// Loads a built-in input of the type `ty`, for an intrinsic.
    pub fn load_built_in(
        &mut self,
        builder: &mut Builder,
        built_in: BuiltIn,
        ty: Id,
    ) -> Result<Typed> {
        if let Some(stage) = builder.stage {
            built_ins::check(builder.out(), built_in, stage, StorageClass::Input, ty)?;
        }
        let key = (built_in, builder.stage.or(self.common_stage));
        if !self.built_ins.contains_key(&key) {
            let variable = builder.out().global(StorageClass::Input, ty, None)?;
            builder.select.name(variable.id, format!("__spirv_BuiltIn{built_in:?}").as_bytes());
            let decorations = vec![vec![Decoration::BuiltIn as u32, built_in as u32]];
            self.decorate(builder.out(), variable, None, decorations)?;
            self.built_ins.insert(key, variable);
        }
        let (variable, out) = (self.built_ins[&key], builder.out());
        if out.pointer(variable.ty)?.1 != ty {
            return Err(invalid!(
                "the module declares the built-in {built_in:?} with the wrong type"
            ));
        }
        out.load(variable)
    }

    /// Declares the globals that no code uses, as LLVM's own back end does. It leaves out LLVM's
    /// own globals, strings, those that hold pointers or handles, and the members of constant
    /// buffers.
    pub fn declare_unused(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        bindings: &Bindings<'m>,
    ) -> Result {
        let byte = builder.module.integer_type(8);
        for global in builder.module.globals() {
            let (value, ty) = (global.value(), global.content_type());
            // Vulkan has no CrossWorkgroup variables (1), and a StorageBuffer (11) or Uniform (12)
            // variable needs a binding even if it is unused.
            let is_unbound = matches!(value.ty().address_space(), Some(1 | 11 | 12));
            let is_wanted = match self.is_library {
                true => !value.is_used() || value.is_exported(),
                false => !value.is_used() && !is_unbound,
            };
            let is_string = global.is_constant() && ty.is_array() && ty.part(0) == Some(byte);
            let is_description = || {
                is_string
                    || value.name().starts_with(b"llvm.")
                    || holds_reference(ty)
                    || bindings.constants.contains_key(&global)
            };
            if is_wanted && !is_description() {
                self.object(builder, global).map_err(|cause| cause.in_global(global))?;
            }
        }
        Ok(())
    }

    /// Returns the object for a global in the current stage, and declares it at its first use.
    fn object(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        global: Global<'m>,
    ) -> Result<Rc<Object<'m>>> {
        use StorageClass::*;
        let class = match storage_class(global.value().ty().address_space().unwrap_or(0))? {
            // A variable outside a function cannot have the class Function.
            Function => Private,
            CrossWorkgroup if global.is_constant() => Private,
            class => class,
        };
        let stage = builder.stage.or(self.common_stage).filter(|_| matches!(class, Input | Output));
        if let Some(known) = self.objects.get(&(global, stage)) {
            return Ok(known.clone());
        }
        if holds_reference(global.content_type()) {
            return Err(unsupported!(
                "a shader cannot keep a pointer in memory, or a resource with other data or at a place that is not constant"
            ));
        }
        let mut decorations = given_decorations(global)?;
        // Nothing is interpolated at these two ends of the pipeline. HLSL ignores the decorations
        // there, and Vulkan forbids them (VUID-StandaloneSpirv-Flat-06201 and 06202).
        if let (Some(Stage::Vertex), Input) | (Some(Stage::Pixel), Output) = (stage, class) {
            decorations.retain(|it| !is_interpolation(it[0]));
        }
        let built_in = built_in_among(&decorations).filter(|_| class == Input);
        let layout = lay_out(builder, global.content_type(), class, built_in)?;
        // Another module relies on the type of an exported variable.
        let is_exported = self.is_library && global.value().is_exported();
        let retypable = (matches!(class, Workgroup | Private) && !is_exported)
            .then_some(Retypable::Variable(global.value()));
        let layout = builder.as_words_if_requested(retypable, layout)?;
        // An intrinsic or another global may have declared the variable for this built-in already.
        let declared = built_in
            .and_then(|it| self.built_ins.get(&(it, stage)).copied())
            .filter(|it| builder.out().pointer(it.ty).is_ok_and(|it| it.1 == layout.id));
        let variable = match declared {
            Some(variable) => variable,
            None => {
                let variable = self.declare(builder, global, class, layout.id)?;
                self.decorate(builder.out(), variable, Some(global), decorations)?;
                variable
            }
        };
        self.built_ins.extend(built_in.map(|it| ((it, stage), variable)));
        let object =
            Object { retypable, ..Object::global(variable, class, Content::Memory(layout)) };
        Ok(self.objects.entry((global, stage)).or_insert(object.into()).clone())
    }

    /// Declares the `OpVariable` for a global, with its initializer, name and linkage.
    fn declare(
        &self,
        builder: &mut Builder<'_, 'm>,
        global: Global<'m>,
        class: StorageClass,
        ty: Id,
    ) -> Result<Typed> {
        use StorageClass::*;
        let given = global.initializer().filter(|it| !matches!(it.kind(), ValueKind::Undefined));
        let is_words =
            !builder.retyping.replaced_in(Retypable::Variable(global.value())).is_empty();
        // VUID-StandaloneSpirv-OpVariable-04651 and 04734
        let initializer = match (class, given) {
            (Workgroup, Some(value)) if value.is_zero() => {
                Some(builder.out().constant(Opcode::ConstantNull, ty, &[])?)
            }
            (Private, Some(value)) if is_words => Some(builder.select.initial_bytes(value, ty)?),
            (Private | Output | CrossWorkgroup, Some(value)) => {
                Some(builder.select.operand_as(value, ty)?)
            }
            (_, Some(value)) if !value.is_zero() => {
                return Err(unsupported!(
                    "a shader cannot give a first value to {class:?} storage"
                ));
            }
            _ => None,
        };
        let (variable, value) = (builder.out().global(class, ty, initializer)?, global.value());
        builder.select.name(variable.id, value.name());
        let is_linkable = matches!(class, Private | Workgroup | CrossWorkgroup);
        if is_linkable && self.is_library && value.is_exported() {
            let is_defined = global.initializer().is_some();
            builder.select.link(variable.id, value.name(), global.linkage(), is_defined)?;
        }
        Ok(variable)
    }

    /// Decorates a new variable, and records it for the checks on each entry point's interface.
    fn decorate(
        &mut self,
        out: &mut TypedBuilder,
        variable: Typed,
        global: Option<Global<'m>>,
        decorations: Vec<Vec<u32>>,
    ) -> Result {
        for words in &decorations {
            out.module.decorate(variable.id, words[0], &words[1..])?;
        }
        let (class, ty) = out.pointer(variable.ty)?;
        self.interface.insert(variable.id, Variable { global, class, ty, decorations });
        Ok(())
    }
}

/// Returns the layout of a global's content, which is not always of the type that LLVM gives it.
fn lay_out<'m>(
    builder: &mut Builder<'_, 'm>,
    ty: Type<'m>,
    class: StorageClass,
    built_in: Option<BuiltIn>,
) -> Result<Rc<LaidOutType<'m>>> {
    // VUID-StandaloneSpirv-PushConstant-06808
    if class == StorageClass::PushConstant {
        return builder.layouter().block(ty, class, true);
    }
    let layout = builder.layouter().lay_out(ty, Placement::of(class))?;
    if Placement::of(class) != Placement::Plain {
        layout.check_as_buffer()?;
    }
    // Clang declares as an i32 the built-ins that Vulkan needs to be bools.
    if built_in.is_some_and(built_ins::is_bool) {
        let truth = builder.module.integer_type(1);
        return Ok(LaidOutType::indivisible(truth, builder.select.ty(truth)?, layout.size).into());
    }
    // No other input or output may be a bool (VUID-StandaloneSpirv-Input-07290).
    if matches!(class, StorageClass::Input | StorageClass::Output)
        && builder.out().lane_kind(layout.id) == Kind::Bool
    {
        let words = builder.out().with_lanes_of(layout.id, Kind::Int(32))?;
        return Ok(LaidOutType::words_for_bools(ty, words, layout.size).into());
    }
    Ok(layout)
}

/// Reads a global's `!spirv.Decorations`. Each is a decoration's number, followed by its operands.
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
    nodes.into_iter().map(words).collect::<Option<_>>().ok_or_else(|| {
        invalid!(
            "each of its !spirv.Decorations must be a decoration's number, and then its operands"
        )
    })
}
