//! The serializer, which writes a verified `spirv.module` as a binary. It does not change the IR.
//!
//! A binary has fixed sections, with all types and constants ahead of the functions, while the
//! dialect mentions them wherever they are used. The writer makes one pass over the ops, and
//! appends to each section separately. A type, constant or symbol is declared when an op first
//! needs it, and the sections are joined at the end:
//!
//! ```text
//! %one = spirv.Constant 1 : i32          globals:     %5 = OpTypeInt 32 0
//! %sum = spirv.IAdd %x, %one : i32  =>                %6 = OpConstant %5 1
//!                                        functions:   %8 = OpIAdd %5 %7 %6
//! ```
//!
//! Each part uses only those above it in this list:
//!
//! - [`types`], [`constants`] and [`symbols`] declare what is outside the functions, with
//!   [`decorations`], [`block_structs`] and [`lines`].
//! - [`tables`] holds those together, with the ids of a function's values.
//! - [`instructions`] and [`branches`] write a function's code. [`function`], [`graph`], [`sizes`],
//!   [`entry_points`] and [`header`] write the rest.
//! - [`writer`] walks the module, and owns the recursion into regions.

mod attributes;
mod block_structs;
mod branches;
mod constants;
mod decorations;
mod entry_points;
mod error;
mod function;
mod graph;
mod header;
mod instructions;
mod kind;
mod lines;
mod sizes;
mod symbols;
mod tables;
mod types;
mod writer;

use self::error::Blame;
use self::writer::OnlySpirv;
pub use self::writer::{OtherDialects, Writer};
use crate::mlir::{Context, Failure, Op, ops};
use crate::spirv::Version;
use crate::spirv::module::{Convention, TypedBuilder};

/// The options of [`serialize`].
#[derive(Clone, Copy, Default)]
pub struct WriteOptions {
    /// Whether each op's location becomes an `OpLine`.
    pub debug_lines: bool,
}

/// Returns the binary for `root`, which is a `spirv.module` or a builtin module around exactly one.
pub fn serialize<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    options: WriteOptions,
) -> Result<Vec<u8>, Failure> {
    let module = find_module(root)?;
    // The module states its own header, so the builder gets the most permissive settings.
    let mut writer =
        Writer::new(context, module, TypedBuilder::new(Convention::Kernel, Version(6), 32));
    let version = writer.header(module, options.debug_lines).at(module)?;
    writer.symbols(module, &mut OnlySpirv)?;
    Ok(writer.finish(module)?.module.finish(version))
}

/// Returns the one `spirv.module` that `root` is or holds.
fn find_module(root: Op) -> Result<Op, Failure> {
    let is_spirv = |op: &Op| op.name() == ops::spirv::MODULE;
    let inside = Vec::from_iter(
        root.children().filter(|op| root.name() == ops::builtin::MODULE && is_spirv(op)),
    );
    match inside[..] {
        _ if is_spirv(&root) => Ok(root),
        [only] => Ok(only),
        // Upstream's tests check this text.
        _ => Err(root.fail(invalid!(
            "expected a 'spirv.module' op, got '{}' with {} of them inside",
            root.name(),
            inside.len()
        ))),
    }
}
