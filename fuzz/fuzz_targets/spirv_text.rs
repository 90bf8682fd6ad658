//! Any text in llvm-spirv's format is refused with a reason, or gives a binary that prints.

#![no_main]

use spirvane::llvm_commands::{to_binary, to_text};
use spirvane_fuzz::check_refusal;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Err(error) = to_binary(text).and_then(|binary| to_text(&binary)) {
        check_refusal(&error.to_string());
    }
});
