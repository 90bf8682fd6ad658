//! Translates LLVM IR to SPIR-V for OpenCL.
//!
//! The [selector](super::select) does the instructions. This folder adds what only OpenCL has: the
//! module's header, its kernels, and OpenCL C's built-in functions. Clang leaves a call to one of
//! those as a call to a declaration with a mangled name. It is recognised by that name and its
//! parameters, and becomes one instruction or a few.
//!
//! ```text
//! call float @_Z4sqrtf(float %x)      OpExtInst %float %opencl sqrt %x
//! call i32 @_Z3maxjj(i32 %a, i32 %b)  OpExtInst %uint %opencl u_max %a %b
//! ```
//!
//! The built-in functions are in *families*, with a file for each. The tables that they export are
//! read backwards by [`reverse`](super::reverse).

// Facts and helpers that the rest share.
mod address_spaces;
mod call;
mod enum_maps;
mod image_names;
mod mangling;
mod objects;
mod options;
mod signature;
mod tables;

// The families of built-in functions.
mod extensions;
mod groups;
mod images;
mod library;
mod queues;
mod spirv_calls;
mod synchronization;
mod work_items;

// The steps of a translation.
mod auxiliary;
mod built_in;
mod flavour;
mod header;
mod kernels;
mod prepare;

use khronos::Capability;
use rustc_hash::FxHashSet;

pub use self::address_spaces::address_space;
pub use self::extensions::{BIT_OPS, CLOCKS, FLOATS_OF_8_BITS, NARROW_CONVERSION};
use self::flavour::OpenCl;
pub use self::groups::{EXTENTS, NON_UNIFORM, SIMPLE, UNIFORM};
pub use self::header::pointer_bits;
pub use self::image_names::image_name;
pub use self::images::{FIRST_CHANNEL_ORDER, FIRST_CHANNEL_TYPE};
pub use self::library::CORE;
pub use self::options::{Contraction, Options};
pub use self::prepare::prepare;
pub use self::queues::{BLOCK_QUERIES, DIRECT, ENQUEUES, IN_GROUPS};
pub use self::spirv_calls::{is_callable, takes_id};
pub use self::synchronization::{ATOMICS, FENCES, FLOAT_ATOMICS, ORDERS, SCOPES};
pub use self::tables::name_of;
pub use self::work_items::FUNCTIONS as WORK_ITEM_FUNCTIONS;
use super::ir::Module;
use super::{Result, select};
use crate::spirv::module::{Convention, Kind, TypedBuilder};
use crate::spirv::words::Opcode;

/// Translates a module that has been [prepared](prepare()), and returns the binary.
pub fn translate(module: &Module, mut builder: TypedBuilder, options: &Options) -> Result<Vec<u8>> {
    let out = &mut builder;
    out.has_untyped_pointers =
        out.convention == Convention::Translator && out.permits("SPV_KHR_untyped_pointers");
    header::write(module, out)?;
    let (functions, origins) = select::translate(module, out, &mut OpenCl::new(module, options))?;
    // A module may lack an entry point only if it has this capability (SPIR-V, "Universal
    // Validation Rules").
    if !functions.iter().any(|summary| summary.function.is_kernel()) {
        out.need(Capability::Linkage);
    }
    let entry_points = kernels::declare(module, out, &functions, options)?;
    functions.into_iter().for_each(|summary| out.module.functions.0.extend(summary.code.0));
    if options.keeps_auxiliary_data {
        auxiliary::keep(module, out, &origins.symbols)?;
    }
    put_in_upstreams_order(out);
    drop_repeated_decorations(out);
    origins.finish(builder, &entry_points)
}

/// Sorts the names by id, and puts integer types and constants before all others. Khronos's
/// translator writes them so, and tests that were written for it expect that.
fn put_in_upstreams_order(out: &mut TypedBuilder) {
    out.module.names.sort_by_key(|words| words[1]);
    let mut globals = std::mem::take(&mut out.module.globals);
    globals.sort_by_key(|words| match Opcode::from_u32(words[0] & 0xffff) {
        Some(Opcode::TypeInt) => 0,
        Some(Opcode::Constant | Opcode::SpecConstant)
            if matches!(out.kind(words[1]), Kind::Int(_)) =>
        {
            1
        }
        Some(opcode) if opcode.is_type() => 2,
        _ => 3,
    });
    out.module.globals = globals;
}

/// Removes repeated decorations, which arise where metadata gives one that an attribute has given.
fn drop_repeated_decorations(out: &mut TypedBuilder) {
    let (all, mut seen) = (std::mem::take(&mut out.module.annotations), FxHashSet::default());
    out.module
        .annotations
        .0
        .extend(all.instructions().filter(|&words| seen.insert(words)).flatten());
}
