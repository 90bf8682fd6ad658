//! Tests of the calculator. Each gives a struct's members as text, and checks the offsets and
//! strides that they get under some rules, or the error.

use super::*;
use crate::spirv::{Definitions, Type};

/// Returns the text of the laid-out struct, or of the error. `!` abbreviates `!spirv.` in both
/// directions.
fn lay_out(rules: Rules, members: &str) -> String {
    let ty = Type::parse(&format!("!spirv.struct<({})>", members.replace('!', "!spirv.")));
    match Layout::of(&ty, rules, &Definitions::default()) {
        Ok(layout) => layout.ty.to_string().replace("!spirv.", "!"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn members_go_at_their_alignment() {
    assert_eq!(
        lay_out(Rules::Upstream, "f32, vector<3xf32>, f32"),
        "!struct<(f32 [0], vector<3xf32> [16], f32 [28])>"
    );
    assert_eq!(
        lay_out(Rules::Upstream, "f32, !struct<(f64, f32)>, f32"),
        "!struct<(f32 [0], !struct<(f64 [0], f32 [8])> [8], f32 [24])>"
    );
    assert_eq!(
        lay_out(Rules::Upstream, "i8, !ptr<f32, PhysicalStorageBuffer>, !rtarray<i16>"),
        "!struct<(i8 [0], !ptr<f32, PhysicalStorageBuffer> [8], !rtarray<i16, stride=2> [16])>"
    );
}

#[test]
fn the_rule_sets_differ_in_padding() {
    let members = "f32, !array<2 x vector<3xf16>>, f16";
    for (rules, offset, stride, last) in
        [(Rules::Std140, 16, 16, 48), (Rules::Std430, 8, 8, 24), (Rules::Scalar, 4, 6, 16)]
    {
        assert_eq!(
            lay_out(rules, members),
            format!(
                "!struct<(f32 [0], !array<2 x vector<3xf16>, stride={stride}> [{offset}], f16 [{last}])>"
            )
        );
    }
}

#[test]
fn faults_name_the_member() {
    for (members, message) in [
        (
            "f32, !struct<(!rtarray<f32>)>, f32",
            "member 2: it follows a runtime array, which must come last",
        ),
        (
            "i8, !struct<(!array<1073741825 x f32>, i32)>",
            "member 1.1: its offset of 4294967300 bytes does not fit in 32 bits",
        ),
        (
            "!array<2 x !array<4294967295 x f64>>",
            "member 0: its stride of 34359738360 bytes does not fit in 32 bits",
        ),
        ("!ptr<f32, Function>", "member 0: '!spirv.ptr<f32, Function>' has no size in a buffer"),
    ] {
        assert_eq!(lay_out(Rules::Upstream, members), message);
    }
}

#[test]
fn given_numbers_may_be_as_tight_as_vulkan_allows() {
    for members in ["!array<4 x f32, stride=16> [0], f32 [52]", "f32 [8], vector<2xf32> [0]"] {
        assert_eq!(lay_out(Rules::Std430, members), format!("!struct<({members})>"));
    }
    assert_eq!(
        lay_out(Rules::Std430, "!struct<(vector<3xf32> [0])> [0], f32 [12]"),
        "member 1: its offset is 12, and must be at least 16, or it overlaps member 0"
    );
}

#[test]
fn upstream_keeps_the_numbers_of_a_named_member() {
    assert_eq!(
        lay_out(Rules::Upstream, "i8, !struct<s, (f32 [8])>, !struct<(f32 [8])>"),
        "!struct<(i8 [0], !struct<s, (f32 [8])> [4], !struct<(f32 [0])> [16])>"
    );
}

#[test]
fn a_matrix_has_std430s_place_under_upstreams_rules() {
    let members = "f32, !matrix<2 x vector<3xf32>>, f32";
    assert_eq!(lay_out(Rules::Upstream, members), lay_out(Rules::Std430, members));
}

#[test]
fn a_vector_may_lie_wherever_it_straddles_nothing() {
    for members in [
        "f32 [0], vector<3xf32> [4]",
        "f64 [0], vector<3xf64> [16]",
        "!struct<(vector<2xf32> [4])> [0]",
        "!array<2 x !struct<(vector<2xf32> [4])>, stride=16> [0]",
    ] {
        assert_eq!(lay_out(Rules::Std430, members), format!("!struct<({members})>"));
    }
    for (members, path) in [
        ("vector<3xf32> [8]", "0"),
        ("vector<3xf64> [8]", "0"),
        ("!struct<(vector<2xf32> [4])> [8]", "0.0"),
        ("!rtarray<!struct<(vector<2xf32> [4])>, stride=24> [0]", "0.0"),
    ] {
        let error = lay_out(Rules::Std430, members);
        assert!(
            error.starts_with(&format!("member {path}: ")) && error.contains("straddles"),
            "{error}"
        );
    }
}
