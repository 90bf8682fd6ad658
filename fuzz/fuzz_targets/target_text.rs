//! A target, as a `#spirv.target_env`, a name with features, or a Vulkan profile. Each is read or
//! refused with a reason, and what a name or a profile offers reads back from its attribute.

#![no_main]

use spirvane::fuzzing::availability::op_requirements;
use spirvane::fuzzing::vulkan::Offer;
use spirvane::fuzzing::{Capability, Requirement, Target, Type};
use spirvane_fuzz::check_refusal;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for offer in [Offer::from_name(text), Offer::from_profile(text.as_bytes())] {
        match offer.map(Offer::environment) {
            Ok(printed) => {
                let read = Target::parse(&printed).expect("a printed target reads back");
                assert!(read.has(Capability::Shader) && !read.has(Capability::Kernel), "{printed}");
            }
            Err(cause) => check_refusal(&cause.to_string()),
        }
    }
    if let Some(lacking) =
        Target::parse(text).and_then(|it| it.lacks(&needs_of_ops_and_types(text)))
    {
        check_refusal(&lacking.to_string());
    }
});

fn needs_of_ops_and_types(text: &str) -> Vec<Requirement> {
    let ops = text.split_ascii_whitespace().flat_map(op_requirements).copied();
    let types = text.match_indices('!').filter_map(|(at, _)| Type::parse_prefix(&text[at..]));
    ops.chain(types.flat_map(|(ty, _)| ty.requirements(None))).collect()
}
