//! Writes the locations of ops as `OpLine` instructions, if the user asks for them.
//!
//! An `OpLine` applies to all that follows it in its block, so an op that has no file location gets
//! an `OpNoLine`. Each file's name is declared once, as an `OpString`.

use rustc_hash::FxHashMap;

use super::error::WriteResult;
use crate::binary::attribute_text::{file_position, string};
use crate::mlir::{Context, Op};
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode, Section};

/// Writes debug lines, or does nothing if they are not enabled.
pub struct Lines<'s, 'c> {
    context: &'s Context<'c>,
    pub is_enabled: bool,
    /// The `OpString` of each file, by its name as a quoted literal.
    files: FxHashMap<String, Id>,
}

impl<'s, 'c> Lines<'s, 'c> {
    pub fn new(context: &'s Context<'c>) -> Self {
        Self { context, is_enabled: false, files: FxHashMap::default() }
    }

    /// Writes the location of `op` to the section that its instruction is about to go in.
    #[inline]
    pub fn mark(
        &mut self,
        out: &mut TypedBuilder,
        op: Op<'c>,
        section: fn(&mut TypedBuilder) -> &mut Section,
    ) -> WriteResult {
        if !self.is_enabled {
            return Ok(());
        }
        let Some((file, line, column)) = file_position(op.location()) else {
            return Ok(section(out).push(Opcode::NoLine, &[])?);
        };
        let file = match self.files.get(&file) {
            Some(&known) => known,
            None => {
                let id = out.module.string(string(self.context, &file).unwrap_or_default().0)?;
                *self.files.entry(file).or_insert(id)
            }
        };
        Ok(section(out).push(Opcode::Line, &[file, line, column])?)
    }
}
