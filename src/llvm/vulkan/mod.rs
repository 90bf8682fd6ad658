//! The back end behind `spirvane llc`: LLVM IR to SPIR-V for Vulkan.
//!
//! LLVM IR has addresses and free branches, and a shader has neither. A shader reaches memory only
//! by an access chain through the declared type of a variable, and its branches must nest. So the
//! shared [`Selector`] does the arithmetic, and this folder does memory and control flow.
//!
//! A pointer is never a SPIR-V value here. It is tracked at compile time as a variable and a byte
//! offset, and each load or store turns that offset back into indices:
//!
//! ```text
//! %s = alloca { i32, [4 x float] }             %s = OpVariable %ptr_struct Function
//! %a = getelementptr i8, ptr %s, i32 4         ; no code: %s + 4
//! %p = getelementptr float, ptr %a, i32 2      ; no code: %s + 12
//! %v = load float, ptr %p                      %p = OpAccessChain %ptr_float %s %uint_1 %uint_2
//!                                              %v = OpLoad %float %p
//! ```
//!
//! The files form layers, and each uses only its own layer and those above it in this table.
//!
//! | Layer | Files |
//! |---|---|
//! | Reading and preparing the IR | [`old_spelling`], [`types`], [`calls`], [`divisors`], [`ranges`], [`stages`], [`prepare`], [`segments`], [`bindings`], [`webs`] |
//! | Types | [`image_types`], [`math`], [`flavour`], [`constant_buffers`], [`laid_out`], [`retyping`], [`layouter`] |
//! | Writing code | [`builder`] |
//! | Arithmetic | [`floats`], [`idioms`], [`byte_swaps`], [`long_vectors`], [`arithmetic`] |
//! | Memory | [`offsets`], [`addresses`], [`locate`], [`gep`], [`merges`], [`texels`], [`relayout`], [`access`], [`atomics`], [`handles`] |
//! | Variables | [`built_ins`], [`interface`], [`globals`], [`resources`], [`pointers`] |
//! | Functions | [`copies`], [`intrinsics`], [`discard`], [`functions`], [`instructions`], [`control`] |
//! | The finished module | [`entry_points`], [`freeze`] |

mod access;
mod addresses;
mod arithmetic;
mod atomics;
mod bindings;
mod builder;
mod built_ins;
mod byte_swaps;
mod calls;
mod constant_buffers;
mod control;
mod copies;
mod discard;
mod divisors;
mod entry_points;
mod flavour;
mod floats;
mod freeze;
mod functions;
mod gep;
mod globals;
mod handles;
mod idioms;
mod image_types;
mod instructions;
mod interface;
mod intrinsics;
mod laid_out;
mod layouter;
mod locate;
mod long_vectors;
mod math;
mod merges;
mod offsets;
mod old_spelling;
mod pointers;
mod prepare;
mod ranges;
mod relayout;
mod resources;
mod retyping;
mod segments;
mod stages;
mod texels;
mod types;
mod webs;

use khronos::{AddressingModel, Capability, MemoryModel};
use rustc_hash::FxHashSet;

use self::builder::Builder;
use self::calls::{callees, is_entry_point, is_import};
use self::flavour::Glsl;
use self::functions::Functions;
use self::globals::Globals;
use self::instructions::Instructions;
use self::intrinsics::Intrinsics;
use self::math::MathLibrary;
pub use self::old_spelling::{rename_intrinsics, restore_intrinsics};
use self::pointers::Pointers;
use self::resources::Resources;
use self::retyping::Retyping;
use self::segments::Cfg;
use self::stages::{Stage, stages_of};
use super::Result;
use super::inlining::transitive_callers;
use super::ir::{Function, Module};
use super::select::{Origins, Selector};
use crate::spirv::module::{InlineTypes, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Translates a module, which it first changes with LLVM's passes.
///
/// Returns the binary, and what a disassembler must know about the types that the source spelled
/// as `spirv.Type`. `names_library` says whether the triple does. Such a module, or any with no
/// entry point, exports its external symbols.
pub fn translate(
    module: &mut Module,
    new_builder: impl Fn() -> TypedBuilder,
    names_library: bool,
) -> Result<(Vec<u8>, InlineTypes)> {
    prepare::prepare(module, is_library(module, names_library))?;
    // Few modules need a second translation. Each new one declares more types as integers (see
    // `retyping`), and a module has finitely many types, so the loop ends.
    let mut retyping = Retyping::default();
    loop {
        if let Some(done) = try_translate(module, new_builder(), names_library, &mut retyping)? {
            return Ok(done);
        }
    }
}

fn is_library(module: &Module, names_library: bool) -> bool {
    names_library || !module.functions().any(is_entry_point)
}

/// Translates a prepared module. Returns None if it has added to `retyping`, and must start over.
fn try_translate<'m>(
    module: &'m Module,
    mut out: TypedBuilder,
    names_library: bool,
    retyping: &mut Retyping<'m>,
) -> Result<Option<(Vec<u8>, InlineTypes)>> {
    let has_entry_point = module.functions().any(is_entry_point);
    let is_library = is_library(module, names_library);
    out.need(Capability::Shader);
    let models = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
    out.module.memory_model.push(Opcode::MemoryModel, &models)?;
    // The source language is Unknown, and its version is zero.
    out.module.sources.push(Opcode::Source, &[0, 0])?;
    if !has_entry_point {
        out.need(Capability::Linkage);
    }

    let math = MathLibrary { prefers_native: !has_entry_point && !names_library };
    let mut flavour = Glsl::new(math);
    let mut shader = Shader {
        builder: Builder::new(module, Selector::new(module, &mut out, &mut flavour), retyping),
        globals: Globals::new(module, is_library),
        resources: Resources::new(module),
        functions: Functions::new(is_library, has_entry_point),
        intrinsics: Intrinsics::new(math, stages::common_workgroup_size(module)),
        has_freeze: false,
    };
    shader.builder.writes_short_texels = names_library;
    let functions = shader.define_functions(module)?;
    if shader.builder.retyping.grant() {
        return Ok(None);
    }

    let Shader { mut builder, mut globals, resources, intrinsics, has_freeze, .. } = shader;
    globals.declare_unused(&mut builder, &resources.bindings)?;
    let mut derivative_users = intrinsics.derivative_users;
    derivative_users.extend(transitive_callers(derivative_users.iter().copied()));
    discard::check_derivatives(builder.out(), functions.iter().map(|it| it.1), &derivative_users)?;
    let entry_points = entry_points::declare(
        builder.out(),
        &mut globals.interface,
        &functions,
        &derivative_users,
    )?;
    if has_freeze {
        freeze::zero_undefined_values(builder.out())?;
    }
    let origins = Origins { functions, ..builder.select.origins };
    sort_declarations(&mut out);
    let inline_types = std::mem::take(&mut out.inline_types);
    Ok(Some((origins.finish(out, &entry_points)?, inline_types)))
}

/// Owns the state that outlasts a function, and lends each part to the code that needs it.
struct Shader<'s, 'm> {
    builder: Builder<'s, 'm>,
    globals: Globals<'m>,
    resources: Resources<'m>,
    functions: Functions<'m>,
    intrinsics: Intrinsics<'m>,
    /// Whether a `freeze` has been translated. See [`freeze`].
    has_freeze: bool,
}

impl<'m> Shader<'_, 'm> {
    /// Translates the functions that the module keeps, and returns each with its id.
    fn define_functions(&mut self, module: &'m Module) -> Result<Vec<(Id, Function<'m>)>> {
        let callees = callees(module);
        let live = self.functions.live(module, &callees);
        for &import in live.iter().filter(|&&it| is_import(it)) {
            self.functions.import(&mut self.builder, import)?;
        }
        let stages = stages_of(&callees);
        let define = |function| {
            let stages = stages.get(&function).map_or(&[][..], |it| it);
            let id = self.define(function, stages).map_err(|cause| cause.in_function(function))?;
            Ok((id, function))
        };
        live.into_iter().filter(|it| it.has_body()).map(define).collect()
    }

    /// Translates one function, which runs in `stages`, and returns its id.
    fn define(&mut self, function: Function<'m>, stages: &[Stage]) -> Result<Id> {
        if stages.len() > 1 {
            return Err(unsupported!(
                "several stages call it, and it cannot be inlined; give each stage a module of its own"
            ));
        }
        let builder = &mut self.builder;
        builder.stage = stages.first().copied();
        let declared = self.functions.declare(builder, function)?;
        let mut code = declared.signature(function)?;

        let cfg = Cfg::of(function, |call| control::ends_invocation(builder.select.out, call));
        let mut pointers = Pointers::new(&mut self.globals, &mut self.resources, &cfg.instructions);
        let prologue = functions::bind_parameters(builder, &mut pointers, function, &declared)?;
        let instructions = Instructions {
            pointers,
            functions: &mut self.functions,
            intrinsics: &mut self.intrinsics,
            has_freeze: &mut self.has_freeze,
        };
        let result = declared.result;
        let blocks = control::BlockWriter { builder, instructions, function, cfg: &cfg, result };
        blocks.write(prologue, &mut code)?;

        code.push(Opcode::FunctionEnd, &[])?;
        self.builder.out().module.functions.0.extend(code.0);
        Ok(declared.id)
    }
}

/// Puts the module's declarations in the order that LLVM's own tests expect: types and the
/// constants that they use, then the other `OpConstant`s in ascending order of their low word, then
/// the rest, and variables last.
fn sort_declarations(out: &mut TypedBuilder) {
    let opcode = |words: &[u32]| Opcode::from_u32(words[0] & 0xffff);
    let is_type = |words: &[u32]| opcode(words).is_some_and(Opcode::is_type);
    let types = out.module.globals.instructions().filter(|words| is_type(words));
    let used_by_types: FxHashSet<_> = types
        .filter(|words| {
            opcode(words) == Some(Opcode::TypeArray)
                || out.inline_types.contains_key(&(words[0] as u16, words[1]))
        })
        .flat_map(|words| words[2..].iter().copied())
        .collect();
    out.module.globals.sort_by_key(|words| match opcode(words) {
        _ if is_type(words) => (0, 0),
        Some(Opcode::Constant) if used_by_types.contains(&words[2]) => (0, 0),
        Some(Opcode::Constant) => (1, words[3]),
        Some(Opcode::Variable) => (3, 0),
        _ => (2, 0),
    });
}
