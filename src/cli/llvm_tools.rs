//! What `spirvane llc` and `spirvane llvm-spirv` share: LLVM's style of options, and the form of
//! their messages. Both stand in for tools that existing scripts and tests already call.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::Parser;

use crate::Failure;

/// Respells an option for clap. LLVM's tools take any option with one dash or two, while clap wants
/// two for a long one and one for a short one.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.as_bytes() {
        [b'-', b'-', _] | [b'-', b'-', b'O', _] => {
            OsStr::from_bytes(&argument.as_bytes()[1..]).into()
        }
        [b'-', b'a'..=b'z', b'a'..=b'z', ..] => ["-".into(), argument].into_iter().collect(),
        _ => argument,
    }
}

/// Parses a command's arguments, or prints the usage and exits.
pub fn parse<T: Parser>(command: &str, arguments: Vec<OsString>) -> T {
    T::parse_from([command.into()].into_iter().chain(arguments.into_iter().map(with_two_dashes)))
}

/// Puts the input's name in front of an error, unless it starts with that already, as the errors of
/// LLVM's parser do.
pub fn located(input: &str, error: spirvane::Error) -> Failure {
    let cause = error.to_string();
    Failure::Diagnostics(if cause.starts_with(input) {
        cause
    } else {
        format!("{input}: error: {cause}")
    })
}

/// Warns that the input's debug information has been dropped, if it had any.
pub fn warn_of_debug_info(input: &str, had_any: bool) {
    if had_any {
        eprintln!("{input}: warning: debug information is dropped");
    }
}
