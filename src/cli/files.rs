//! Inputs and outputs, where `-` is a standard stream.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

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

/// A file is written whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if is_standard(path) {
        io::stdout().write_all(bytes)
    } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        fs::write(path, bytes)
    } else {
        atomic_write_file::AtomicWriteFile::open(path)
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file.commit()))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}
