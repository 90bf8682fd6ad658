//! Upgrading only adds result types, adds each once, and looks inside no comment or string.

#![no_main]

use spirvane::fuzzing::old_spelling::upgrade;

const CHAIN: &[u8] = b"AccessChain";
const INERT: &[u8] = b"// spirv.AccessChain %p[] : i32 \" {\n\"spirv.AccessChain %p[] : i32 //\"\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(output) = upgrade(input) else {
        return;
    };
    let mut written = output.iter();
    assert!(input.iter().all(|byte| written.any(|other| other == byte)), "a byte is lost");
    assert!(output.len() > input.len());
    assert_eq!(upgrade(&[INERT, input].concat()), Some([INERT, &output].concat()));

    // Not the whole input, where a chain may lie within another's type, which is copied as it is.
    let mut chains = (0..input.len()).filter(|&at| input[at..].starts_with(CHAIN));
    let one_chain = &input[..chains.nth(1).unwrap_or(input.len())];
    if let Some(once) = upgrade(one_chain) {
        let is_copied = once.windows(CHAIN.len()).filter(|&word| word == CHAIN).count() > 1;
        assert!(is_copied || upgrade(&once).is_none(), "a second upgrade adds more");
    }
});
