//! Runs `spirvane opt` and `spirvane translate`, whose arguments LLVM's own option parser reads.
//!
//! LLVM empties the output file before it starts, and would write a binary to a terminal. So its
//! output goes to a temporary file, which replaces the real one on success, and a binary for a
//! terminal is refused first.

use std::ffi::{OsStr, OsString};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::failure::Failure;
use crate::files;
use crate::places::keep_apart;

/// Whether the output may overwrite the input.
#[derive(PartialEq)]
pub enum InPlace {
    Allowed,
    Refused,
}

/// The flags that name a report, which is a file that MLIR or LLVM writes besides the output.
const REPORT_FLAGS: [&str; 6] = [
    "info-output-file",
    "log-actions-to",
    "mlir-generate-reproducer",
    "mlir-pass-pipeline-crash-reproducer",
    "profile-actions-to",
    "remarks-output-file",
];

/// The flags that choose the form of the output, with whether that is a binary. The last one wins.
const OUTPUT_FLAGS: [(&[u8], bool); 5] = [
    (b"emit-bytecode", true),
    (b"serialize-spirv", true),
    (b"deserialize-spirv", false),
    (b"test-spirv-roundtrip", false),
    (b"test-spirv-roundtrip-debug", false),
];

/// Returns what follows an option's one or two dashes, or `None` if `argument` has no leading dash.
fn flag(argument: &OsStr) -> Option<&[u8]> {
    let text = argument.as_bytes().strip_prefix(b"-")?;
    Some(text.strip_prefix(b"-").unwrap_or(text))
}

/// Removes each `-NAME FILE` and `-NAME=FILE`, and returns the last file.
fn take_path(arguments: &mut Vec<OsString>, name: &str) -> Option<PathBuf> {
    let rest = |argument: &OsStr| Some(flag(argument)?.strip_prefix(name.as_bytes())?.to_vec());
    let mut path = None;
    for at in (0..arguments.len()).rev() {
        let found = match rest(&arguments[at]).as_deref() {
            Some([b'=', file @ ..]) => OsStr::from_bytes(file).into(),
            Some([]) if at + 1 < arguments.len() => arguments.remove(at + 1),
            _ => continue,
        };
        arguments.remove(at);
        path = path.or(Some(found.into()));
    }
    path
}

/// Returns the files of the Vulkan profiles that a pass pipeline names, as in
/// `spirvane-vulkan-pipeline{target=gpu.json}`.
fn profiles(arguments: &[OsString]) -> impl Iterator<Item = &Path> {
    let words =
        arguments.iter().filter_map(|it| it.to_str()).flat_map(|it| it.split(['{', '}', ' ']));
    let targets =
        words.filter_map(|word| Some(word.split_once("target=")?.1.trim_matches(['"', '\''])));
    targets.filter_map(|target| spirvane::CompileOptions::profile_named(target).ok()?)
}

/// Fails if the output or a report would overwrite an input or each other.
fn check_places(arguments: &[OsString], output: &Path, in_place: InPlace) -> Result<(), Failure> {
    let mut rest = arguments.to_vec();
    let mut reports = Vec::from_iter(REPORT_FLAGS.iter().filter_map(|it| take_path(&mut rest, it)));
    // A report may share the terminal with the output.
    reports.retain(|path| !files::is_standard(path));
    let mut outputs = Vec::from_iter(reports.iter().map(PathBuf::as_path));
    let mut inputs = Vec::from_iter(rest.iter().filter(|it| flag(it).is_none()).map(Path::new));
    if inputs.is_empty() {
        inputs.push(Path::new("-"));
    }
    keep_apart(&inputs, &outputs)?;
    if in_place == InPlace::Refused {
        keep_apart(&inputs, &[output])?;
    }
    outputs.push(output);
    keep_apart(&Vec::from_iter(profiles(&rest)), &outputs)
}

/// Runs `main`, one of LLVM's main loops, as the program `name`.
pub fn run(
    name: &str,
    mut arguments: Vec<OsString>,
    main: fn(Vec<OsString>) -> bool,
    in_place: InPlace,
) -> Result<(), Failure> {
    let output = take_path(&mut arguments, "o").unwrap_or_else(|| "-".into());
    check_places(&arguments, &output, in_place)?;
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
    // LLVM opens its output by name, so it gets the path of the temporary file's descriptor.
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
