//! Any bytes are read as a module that can be printed and written, or are refused with a reason.

#![no_main]

use spirvane_fuzz::{check_refusal, with_context};

libfuzzer_sys::fuzz_target!(|binary: &[u8]| {
    with_context(|context| {
        let written = spirvane::deserialize(context, binary).and_then(|module| {
            module.as_operation().to_string();
            spirvane::serialize(&module)
        });
        if let Err(error) = written {
            check_refusal(&error.to_string());
        }
    });
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirvane_fuzz::mutate_binary(data, size, max_size, seed)
});
