//! Any bytes become LLVM IR, which is then translated forward again, or are refused with a reason.

#![no_main]

use spirvane::llvm_commands::{
    Contraction, Environment, Options, ReverseOptions, to_llvm, to_spirv,
};
use spirvane_fuzz::check_refusal;

libfuzzer_sys::fuzz_target!(|binary: &[u8]| {
    let environments = [Environment::OpenCl1, Environment::OpenCl2, Environment::SpirvIr];
    let choice = binary.iter().fold(0, |sum, &byte| sum + usize::from(byte));
    let options = ReverseOptions {
        environment: environments[choice % 3],
        has_target_types: choice % 2 == 0,
        names_arguments: true,
    };
    let forward = Options { max_version: 6, contraction: Contraction::On };
    if let Err(error) =
        to_llvm(binary, &options).and_then(|bitcode| to_spirv(&bitcode, "-", &forward))
    {
        check_refusal(&error);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirvane_fuzz::mutate_binary(data, size, max_size, seed)
});
