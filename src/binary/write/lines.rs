//! Locations as `OpLine`s.

use rustc_hash::FxHashMap;

use super::{Writer, Written};
use crate::binary::attribute_text::{file_position, string};
use crate::mlir::{Context, Op};
use crate::spirv::words::{Id, Opcode, Section};
use crate::spirv::{Extension, Requirement};

#[derive(Default)]
pub struct Lines {
    /// By their literals.
    files: FxHashMap<String, Id>,
}

/// Upstream's tests pin that lines need this extension, though `OpLine` does not.
pub fn check_extension<'c>(context: &Context<'c>, module: Op<'c>) -> Written {
    const EXTENSION: Extension = Extension::SPV_KHR_non_semantic_info;
    let target =
        module.ancestors().find_map(|op| context.target(op.attribute("spirv.target_env")?));
    match target
        .is_some_and(|target| target.lacks(&[Requirement::AnyExtension(&[EXTENSION])]).is_none())
    {
        true => Ok(()),
        false => Err(untyped!(
            "{EXTENSION} extension not available; add it to the module or its spirv.target_env"
        )),
    }
}

impl<'c> Writer<'_, 'c> {
    /// Says where `op` is from, before its instruction goes in a section.
    #[inline]
    pub(super) fn line(&mut self, op: Op<'c>, section: fn(&mut Self) -> &mut Section) -> Written {
        let Some(lines) = &mut self.lines else {
            return Ok(());
        };
        let Some((file, line, column)) = file_position(op.location()) else {
            return Ok(section(self).push(Opcode::NoLine, &[])?);
        };
        let file = match lines.files.get(&file) {
            Some(&known) => known,
            None => {
                let id =
                    self.out.module.string(string(self.context, &file).unwrap_or_default().0)?;
                *lines.files.entry(file).or_insert(id)
            }
        };
        Ok(section(self).push(Opcode::Line, &[file, line, column])?)
    }
}
