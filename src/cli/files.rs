//! Inputs and outputs, where `-` is a standard stream.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

use crate::Failure;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match is_standard(path) {
        true => io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        false => fs::read(path),
    };
    read.with_context(|| format!("cannot read {}", path.display()))
}

/// For an output that is to be a binary.
pub fn refuse_terminal(output: &Path) -> Result<(), Failure> {
    match is_standard(output) && io::stdout().is_terminal() {
        true => Err(Failure::Usage("a binary is not written to a terminal; use -o FILE or a pipe")),
        false => Ok(()),
    }
}

/// A file that takes the place of `path` once it is committed. None for a stream or a device.
pub fn replacement(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
    let is_stream = is_standard(path)
        || path.starts_with("/dev")
        || path.metadata().is_ok_and(|existing| !existing.is_file());
    (!is_stream).then(|| AtomicWriteFile::open(path)).transpose()
}

/// A file is written whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = replacement(path).and_then(|file| match file {
        Some(mut file) => file.write_all(bytes).and_then(|()| file.commit()),
        None if is_standard(path) => {
            io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
        }
        None => fs::write(path, bytes),
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}
