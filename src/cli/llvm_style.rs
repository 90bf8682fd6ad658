//! `spirvane opt` and `spirvane translate`, whose arguments are for LLVM to parse.
//!
//! LLVM empties the output file before it starts, and would write a binary to a terminal.
//! So its output goes to a file of ours, which takes the real one's place on success.

use std::ffi::{OsStr, OsString};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Context;

use crate::{Failure, files};

/// The last of these says whether the output is a binary.
const OUTPUT_FLAGS: [(&[u8], bool); 5] = [
    (b"emit-bytecode", true),
    (b"serialize-spirv", true),
    (b"deserialize-spirv", false),
    (b"test-spirv-roundtrip", false),
    (b"test-spirv-roundtrip-debug", false),
];

/// What follows an option's one or two dashes.
fn flag(argument: &OsStr) -> Option<&[u8]> {
    let text = argument.as_bytes().strip_prefix(b"-")?;
    Some(text.strip_prefix(b"-").unwrap_or(text))
}

/// Removes `-o FILE` or `-o=FILE`.
fn take_output(arguments: &mut Vec<OsString>) -> Option<PathBuf> {
    let at = arguments.iter().position(|it| matches!(flag(it), Some([b'o'] | [b'o', b'=', ..])))?;
    let path = match flag(&arguments[at])? {
        [_, _, path @ ..] => OsStr::from_bytes(path).into(),
        _ if at + 1 < arguments.len() => arguments.remove(at + 1),
        _ => return None,
    };
    arguments.remove(at);
    Some(path.into())
}

pub fn run(
    name: &str,
    mut arguments: Vec<OsString>,
    main: fn(Vec<OsString>) -> bool,
) -> Result<(), Failure> {
    let output =
        std::iter::from_fn(|| take_output(&mut arguments)).last().unwrap_or_else(|| "-".into());
    let kind = arguments.iter().rev().find_map(|it| {
        OUTPUT_FLAGS.iter().find(|(name, _)| {
            flag(it).map(|flag| flag.strip_suffix(b"=true").unwrap_or(flag)) == Some(name)
        })
    });
    if let Some((_, true)) = kind {
        files::refuse_terminal(&output)?;
    }
    let context = || format!("cannot write {}", output.display());
    let pending = files::replacement(&output).with_context(context)?;
    let path = pending
        .as_ref()
        .map_or(output.clone().into(), |file| format!("/proc/self/fd/{}", file.as_raw_fd()).into());
    let mut all = vec![name.into()];
    all.extend([OsString::from("-o"), path].into_iter().filter(|_| !files::is_standard(&output)));
    if !main([all, arguments].concat()) {
        return Err(Failure::Diagnostics(String::new()));
    }
    Ok(pending.map_or(Ok(()), |file| file.commit()).with_context(context)?)
}
