//! Tells when two paths are one file, so that no output replaces a source or another output.
//!
//! Comparing paths is not enough: `a/../k.mlir`, a symbolic link, a hard link and a redirected
//! standard stream can all be `k.mlir`. So a file is known by its device and inode, and a file that
//! does not exist yet is known by its name and its folder's device and inode.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use crate::failure::Failure;
use crate::files::{destination, is_standard};

/// The identity of a file.
#[derive(PartialEq)]
struct Place {
    device: u64,
    inode: u64,
    /// The name of a file that does not exist yet. The other two fields are then its folder's.
    new_name: Option<OsString>,
}

impl Place {
    fn of(existing: &Metadata) -> Self {
        Self { device: existing.dev(), inode: existing.ino(), new_name: None }
    }

    /// Returns the identity of an input, or `None` unless it is an existing regular file. A pipe or
    /// a terminal has no content to lose.
    fn of_source(path: &Path) -> Option<Self> {
        let found =
            if path == Path::new("-") { stream(io::stdin().as_fd()) } else { path.metadata() };
        found.ok().filter(Metadata::is_file).as_ref().map(Self::of)
    }

    /// Returns the identity of an output. Returns `None` for a device such as `/dev/null`, which
    /// can take any number of outputs, and for a path whose folder does not exist.
    fn of_output(path: &Path) -> Option<Self> {
        let found = if is_standard(path) { stream(io::stdout().as_fd()) } else { path.metadata() };
        if let Ok(existing) = found {
            return (!existing.file_type().is_char_device()).then(|| Self::of(&existing));
        }
        let path = destination(path);
        let folder = fs::metadata(path.parent()?).ok()?;
        Some(Self { new_name: Some(path.file_name()?.into()), ..Self::of(&folder) })
    }
}

fn stream(descriptor: BorrowedFd) -> io::Result<Metadata> {
    File::from(descriptor.try_clone_to_owned()?).metadata()
}

/// Refuses an output that is one of the sources, or is another of the outputs.
pub fn keep_apart(sources: &[&Path], outputs: &[&Path]) -> Result<(), Failure> {
    for (index, &output) in outputs.iter().enumerate() {
        let place = Place::of_output(output);
        let is_here = |other: Option<Place>| place.is_some() && other == place;
        if let Some(source) = sources.iter().find(|source| is_here(Place::of_source(source))) {
            return Err(Failure::Usage(format!(
                "the output {} would overwrite the source {}; write it elsewhere",
                output.display(),
                source.display()
            )));
        }
        let is_same = |other: &&&Path| {
            is_standard(output) && is_standard(other) || is_here(Place::of_output(other))
        };
        if let Some(other) = outputs[..index].iter().find(is_same) {
            return Err(Failure::Usage(format!(
                "the outputs {} and {} are one file, and need different places",
                other.display(),
                output.display()
            )));
        }
    }
    Ok(())
}
