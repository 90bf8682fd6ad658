//! Reports on the blocks in a file.

use super::session::Session;
use crate::blocks::Format;
use crate::passes::survey;

/// Describes the buffers in `input`, which is text or bytecode from the file `name`.
/// Fails with MLIR's diagnostics, one to a line.
pub fn layout(
    mut input: Vec<u8>,
    name: &str,
    rules: &str,
    format: Format,
) -> Result<String, String> {
    let choice = rules.parse()?;
    let session = Session::new(name);
    let mut module = session.parse(&mut input)?;
    session.work_on(&mut module, |context, root| Ok(survey(context, root, choice)?.write(format)))
}
