//! The Vulkan flavour. The selector does the arithmetic; memory and control flow are done here, as
//! a shader has no addresses and no free branches.
//!
//! A pointer is never a value. It is a variable and a byte offset ([`pointers`]), which each access
//! turns into an access chain ([`locate`]) through the variable's [`shapes`].

mod access;
mod atomics;
mod bindings;
mod built_ins;
mod byte_swaps;
mod constant_buffers;
mod control;
mod copies;
mod entry_points;
mod floats;
mod freeze;
mod functions;
mod handles;
mod idioms;
mod images;
mod interface;
mod intrinsics;
mod locate;
mod long_vectors;
mod merges;
mod offsets;
mod old_spelling;
mod pointers;
mod prepare;
mod resources;
mod shapes;
mod stages;
mod survey;
mod types;
mod variables;

use std::rc::Rc;

use khronos::{AddressingModel, BuiltIn, Capability, MemoryModel};
use rustc_hash::{FxHashMap, FxHashSet};

use self::control::Body;
use self::interface::Variable;
use self::intrinsics::math::Library;
pub use self::old_spelling::{rename_intrinsics, restore_intrinsics};
use self::resources::Resources;
use self::shapes::{Placement, Shape};
use self::stages::Stage;
use self::types::{Glsl, has_long_vector, is_reference};
use self::variables::Object;
use super::Result;
use super::ir::{Function, Global, Instruction, Module, Operation, Type};
use super::select::{Declared, Origins, Selector, has_odd_width};
use crate::spirv::module::{InlineTypes, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

struct Shader<'s, 'm> {
    module: &'m Module,
    select: Selector<'s, 'm>,
    /// Whether it is for other modules to link with.
    is_library: bool,
    library: Library,
    /// Of the function that is being translated.
    stage: Option<Stage>,
    /// Of the module, unless it has several.
    only_stage: Option<Stage>,
    workgroup_size: Option<[u32; 3]>,
    /// The functions that take a derivative.
    differentiating: FxHashSet<Function<'m>>,
    has_freeze: bool,
    shapes: FxHashMap<(Type<'m>, Placement), Rc<Shape<'m>>>,
    /// An input or an output is made once for each stage.
    globals: FxHashMap<(Global<'m>, Option<Stage>), Rc<Object<'m>>>,
    built_ins: FxHashMap<(BuiltIn, Option<Stage>), Typed>,
    interface: FxHashMap<Id, Variable<'m>>,
    resources: Resources<'m>,
    /// The values that have been decorated so.
    non_uniform: FxHashSet<Id>,
    functions: FxHashMap<Function<'m>, Rc<Declared>>,
    body: Body<'m>,
}

pub fn translate(
    module: &mut Module,
    mut emitter: TypedBuilder,
    is_library: bool,
) -> Result<(Vec<u8>, InlineTypes)> {
    let has_entry_point = module.functions().any(entry_points::is_entry_point);
    let is_library = is_library || !has_entry_point;
    prepare::prepare(module, is_library)?;
    let module = &*module;
    let out = &mut emitter;
    out.need(Capability::Shader);
    let models = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
    out.module.memory_model.push(Opcode::MemoryModel, &models)?;
    out.module.sources.push(Opcode::Source, &[0, 0])?;
    if !has_entry_point {
        out.need(Capability::Linkage);
    }
    let library = Library { is_pinned: !has_entry_point };
    let mut flavour = Glsl::new(library);
    let mut shader = Shader {
        module,
        select: Selector::new(module, out, &mut flavour),
        is_library,
        library,
        stage: None,
        only_stage: stages::only_stage(module.functions()),
        differentiating: FxHashSet::default(),
        has_freeze: false,
        workgroup_size: entry_points::workgroup_size(module),
        shapes: FxHashMap::default(),
        globals: FxHashMap::default(),
        built_ins: FxHashMap::default(),
        interface: FxHashMap::default(),
        resources: Resources::of(module),
        non_uniform: FxHashSet::default(),
        functions: FxHashMap::default(),
        body: Body::default(),
    };
    let functions = shader.define_functions(has_entry_point)?;
    shader.declare_unused_globals()?;
    let entry_points = shader.declare_entry_points(&functions)?;
    if shader.has_freeze {
        freeze::define_the_undefined(shader.select.out)?;
    }
    let origins = Origins { functions, ..shader.select.origins };
    put_in_upstreams_order(out);
    let inline_types = std::mem::take(&mut out.inline_types);
    Ok((origins.finish(emitter, &entry_points)?, inline_types))
}

/// Upstream's tests expect types and their lengths, then other numbers from the least, and variables last.
fn put_in_upstreams_order(out: &mut TypedBuilder) {
    let is_type = |words: &[u32]| Opcode::from_u32(words[0] & 0xffff).is_some_and(Opcode::is_type);
    let types = out.module.globals.instructions().filter(|words| is_type(words));
    let operands: FxHashSet<_> = types
        .filter(|words| {
            words[0] as u16 == Opcode::TypeArray as u16
                || out.inline_types.contains_key(&(words[0] as u16, words[1]))
        })
        .flat_map(|words| words[2..].iter().copied())
        .collect();
    out.module.globals.sort_by_key(|words| match Opcode::from_u32(words[0] & 0xffff) {
        _ if is_type(words) => (0, 0),
        Some(Opcode::Constant) if operands.contains(&words[2]) => (0, 0),
        Some(Opcode::Constant) => (1, words[3]),
        Some(Opcode::Variable) => (3, 0),
        _ => (2, 0),
    });
}

impl<'m> Shader<'_, 'm> {
    /// None if it has no result, or that is a pointer or a resource.
    fn instruction(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        let operation = instruction.operation();
        self.has_freeze |= operation == LLVMFreeze;
        if is_reference(instruction.value().ty()) {
            return self.define_pointer(instruction).map(|()| None);
        }
        Ok(Some(match operation {
            LLVMCall => return self.call(instruction),
            LLVMStore => return self.store(instruction).map(|()| None),
            LLVMFence => return self.fence(instruction).map(|()| None),
            LLVMLoad => self.load(instruction)?,
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(instruction)?,
            LLVMPHI => self.phi(instruction)?,
            LLVMICmp if is_reference(instruction.operand(0).ty()) => {
                self.compare_pointers(instruction)?
            }
            LLVMPtrToInt => return Err(untyped!("a pointer in a shader has no address")),
            _ => match self.own_form(instruction)? {
                None => return self.compute(instruction),
                Some(made) => made,
            },
        }))
    }

    /// None unless a shader has another form for it than the selector's.
    fn own_form(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        match instruction.operation() {
            LLVMSelect => self.idiom(instruction),
            _ if has_long_vector(instruction) || has_odd_width(instruction) => Ok(None),
            LLVMOr | LLVMXor => self.join_of_bytes(instruction),
            _ => self.exact_form(instruction),
        }
    }

    /// Has the selector do it.
    fn compute(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        let operation = instruction.operation();
        if has_long_vector(instruction)
            && !(has_odd_width(instruction)
                || matches!(operation, LLVMExtractValue | LLVMInsertValue))
        {
            return self.move_lanes(instruction).map(Some);
        }
        instruction.operands().try_for_each(|operand| self.bring(operand))?;
        self.select.instruction(instruction)
    }
}
