//! A target, then ops and types. The least declaration of what they need must be one that
//! the target allows, and must still meet those needs once printed and read back.

#![no_main]

use spirvane::fuzzing::availability::op_requirements;
use spirvane::fuzzing::{Declaration, Requirement, Target, Type};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(target) = Target::parse(text) else {
        return;
    };
    let mut needs = needs_of_ops_and_types(text);
    needs.retain(|&need| match need {
        Requirement::AnyCapability(any) => {
            any.iter().any(|&one| target.has(one) && one.in_vulkan(false).is_some())
        }
        _ => target.lacks(&[need]).is_none(),
    });

    let least = target.least(&needs);
    assert_eq!(target.lacks(&[Requirement::MinVersion(least.version)]), None);
    assert!(least.capabilities.iter().all(|&capability| target.has(capability)));
    assert!(least.extensions.iter().all(|extension| text.contains(&extension.to_string())));

    let printed = print(&least);
    let read = Target::parse(&printed).expect("a printed target reads back");
    assert_eq!(read.lacks(&needs), None, "declared {printed}");
    let made = Target::new(least.version, least.capabilities, least.extensions);
    assert_eq!(format!("{read:?}"), format!("{made:?}"));
});

fn needs_of_ops_and_types(text: &str) -> Vec<Requirement> {
    let ops = text.split_ascii_whitespace().flat_map(op_requirements).copied();
    let types = text.match_indices('!').filter_map(|(at, _)| Type::parse_prefix(&text[at..]));
    ops.chain(types.flat_map(|(ty, _)| ty.requirements(None))).collect()
}

fn print(Declaration { version, capabilities, extensions }: &Declaration) -> String {
    let capabilities = Vec::from_iter(capabilities.iter().map(ToString::to_string)).join(", ");
    let extensions = Vec::from_iter(extensions.iter().map(ToString::to_string)).join(", ");
    format!("#spirv.target_env<#spirv.vce<{version}, [{capabilities}], [{extensions}]>>")
}
