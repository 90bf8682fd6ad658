//! Whatever is read as a type prints as text that reads back as the same type.

#![no_main]

use spirvane::fuzzing::{Definitions, Type};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((ty, rest)) = Type::parse_prefix(text) else {
        assert_eq!(Type::parse(text), Type::Foreign(text.into()));
        return;
    };
    let read = text.strip_suffix(rest).expect("the rest is the end of the text");
    assert_eq!(Type::parse(read), ty, "the type does not depend on what follows it");

    let printed = ty.to_string();
    assert_eq!(Type::parse_prefix(&printed), Some((ty.clone(), "")), "printed as {printed}");

    ty.shape();
    let mut definitions = Definitions::default();
    let opened = definitions.open(&ty);
    if definitions.measure(&opened).is_ok() {
        definitions.close(&opened);
    }
});
