//! Reads inputs and writes outputs, where the path `-` is a standard stream.
//!
//! An output is written to a temporary file, which then takes the real one's place. So a command
//! that fails or is killed never leaves a half-written file.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

use crate::failure::Failure;

/// How many symbolic links Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Whether an output is standard output.
pub fn is_standard(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        false => fs::read(path),
    };
    read.with_context(|| format!("cannot read {}", path.display()))
}

/// Returns the file that an output path leads to, through any symbolic links, even if it does not
/// exist yet.
pub fn destination(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Fails if a binary would be written to a terminal.
pub fn refuse_terminal(output: &Path) -> Result<(), Failure> {
    match is_standard(output) && io::stdout().is_terminal() {
        true => Err(Failure::Usage(
            "a binary is not written to a terminal; use -o FILE or a pipe".into(),
        )),
        false => Ok(()),
    }
}

/// Opens a temporary file that replaces `path` when it is committed. Returns `None` if `path` is
/// standard output or is not a regular file, since a pipe or a device must be written directly.
pub fn replacement(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
    let is_stream = is_standard(path) || path.metadata().is_ok_and(|existing| !existing.is_file());
    (!is_stream).then(|| AtomicWriteFile::open(destination(path))).transpose()
}

/// Writes each output to its path. No file is replaced until all have been written whole.
pub fn write(outputs: &[(&Path, &[u8])]) -> Result<()> {
    let context = |path: &Path| format!("cannot write {}", path.display());
    let mut written = Vec::new();
    for &(path, bytes) in outputs {
        let outcome = replacement(path).and_then(|file| match file {
            Some(mut file) => file.write_all(bytes).map(|()| written.push((path, file))),
            None if is_standard(path) => {
                io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
            }
            None => fs::write(path, bytes),
        });
        outcome.with_context(|| context(path))?;
    }
    written.into_iter().try_for_each(|(path, file)| file.commit().with_context(|| context(path)))
}
