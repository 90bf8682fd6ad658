//! Any bytes become LLVM IR, which is then translated forward again, or are refused with a reason.

#![no_main]

use spirvane::llvm_commands::{
    Environment, Extensions, Options, ReverseOptions, to_llvm, to_spirv,
};
use spirvane_fuzz::check_refusal;

libfuzzer_sys::fuzz_target!(|binary: &[u8]| {
    use Environment::*;
    let choice = binary.iter().fold(0, |sum, &byte| sum + usize::from(byte));
    let options = ReverseOptions {
        environment: [Earliest, OpenCl1, OpenCl2, SpirvIr][choice % 4],
        has_target_types: choice % 3 == 0,
        has_input_variables: choice % 5 == 0,
        names_arguments: true,
        keeps_argument_types: true,
        keeps_auxiliary_data: true,
        ..Default::default()
    };
    let forward = Options {
        max_version: 6,
        extensions: Extensions(Vec::from_iter((choice % 7 < 4).then(|| "+all".into()))),
        keeps_auxiliary_data: choice % 11 == 0,
        ..Default::default()
    };
    if let Err(error) =
        to_llvm(binary, 6, &options).and_then(|bitcode| to_spirv(&bitcode, "-", &forward))
    {
        check_refusal(&error.to_string());
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirvane_fuzz::mutate_binary(data, size, max_size, seed)
});
