//! What `spirvane llc` and `spirvane llvm-spirv` share.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::Parser;

use crate::Failure;

/// LLVM's tools take a long option with one dash.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.as_bytes() {
        [b'-', b'-', _] | [b'-', b'-', b'O', _] => {
            OsStr::from_bytes(&argument.as_bytes()[1..]).into()
        }
        [b'-', b'a'..=b'z', b'a'..=b'z', ..] => ["-".into(), argument].into_iter().collect(),
        _ => argument,
    }
}

pub fn parse<T: Parser>(command: &str, arguments: Vec<OsString>) -> T {
    T::parse_from([command.into()].into_iter().chain(arguments.into_iter().map(with_two_dashes)))
}

/// The errors of LLVM's parser have their places already.
pub fn located(input: &str, cause: String) -> Failure {
    Failure::Diagnostics(if cause.starts_with(input) {
        cause
    } else {
        format!("{input}: error: {cause}")
    })
}

pub fn warn_of_debug_info(input: &str, had_any: bool) {
    if had_any {
        eprintln!("{input}: warning: debug information is dropped");
    }
}
