//! Tests of the software arithmetic.
//!
//! With known operands a routine folds to its result, so it can be compared with Rust's own numbers
//! and with the `half` crate. The device runs the same steps as instructions.

use half::{bf16, f16};

use super::{Bit, Format, Rounding, Wide, convert, from_integer, to_integer};

const NARROW: [&str; 13] = [
    "f16",
    "bf16",
    "tf32",
    "f8E5M2",
    "f8E4M3",
    "f8E3M4",
    "f8E4M3FN",
    "f8E5M2FNUZ",
    "f8E4M3FNUZ",
    "f8E4M3B11FNUZ",
    "f6E2M3FN",
    "f6E3M2FN",
    "f4E2M1FN",
];

/// Returns the numbers at the edges of each word, and then seeded ones of every length and sign.
fn integers(count: usize) -> Vec<u128> {
    let edges = [0, 1, 24, 31, 32, 53, 63, 64, 96, 127].map(|place| 1_u128 << place);
    let edges = edges.into_iter().flat_map(|power| [power - 1, power, power + 1]);
    let seeded = (1..=count as u128).map(|seed| {
        seed.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835) >> (seed * 37 % 128)
    });
    edges.chain(seeded).flat_map(|number| [number, number.wrapping_neg()]).collect()
}

fn value(number: Wide) -> u128 {
    number.known().unwrap()
}

fn holds(bit: Bit) -> bool {
    bit.to_word().known() == Some(1)
}

fn converted(bits: u128, from: Format, to: Format, rounding: Rounding) -> u128 {
    let result = convert(Wide::constant(bits, from.words()), from, to, rounding);
    value(result) & (u128::MAX >> (128 - to.bits()))
}

/// Returns the number that an encoding stands for.
fn real(bits: u128, format: Format) -> f64 {
    f64::from_bits(converted(bits, format, Format::F64, Rounding::NearestEven) as u64)
}

/// Defines a test that wide integers compute as a pair of Rust's integer types do.
macro_rules! agrees_with {
    ($test:ident, $unsigned:ty, $signed:ty) => {
        #[test]
        fn $test() {
            let wide =
                |number: $unsigned| Wide::constant(number as u128, size_of::<$unsigned>() / 4);
            let numbers = Vec::from_iter(integers(20).into_iter().map(|n| n as $unsigned));
            for (&a, &b) in
                numbers.iter().flat_map(|a| numbers.iter().step_by(3).map(move |b| (a, b)))
            {
                let (x, y, shift) = (wide(a), wide(b), b as u32 % <$unsigned>::BITS);
                let check =
                    |got, wanted: $unsigned| assert_eq!(value(got), wanted as u128, "{a} {b}");
                check(x + y, a.wrapping_add(b));
                check(x - y, a.wrapping_sub(b));
                check(x * y, a.wrapping_mul(b));
                check(x << shift, a << shift);
                check(x >> shift, a >> shift);
                check(x.shift_right_signed(shift.into()), (a as $signed >> shift) as _);
                check(x.leading_zeros().into(), a.leading_zeros() as _);
                check(x.trailing_mask().count_ones().into(), a.trailing_zeros() as _);
                check(x.power(wide(shift as _)), a.wrapping_pow(shift));
                assert_eq!(holds(x.is_below(y)), a < b);
                assert_eq!(holds(x.is_less(y, true)), (a as $signed) < b as $signed);
                if b != 0 {
                    let ([q, r], [signed_q, signed_r]) = (x.divide(y), x.divide_signed(y));
                    check(q, a / b);
                    check(r, a % b);
                    check(signed_q, (a as $signed).wrapping_div(b as _) as _);
                    check(signed_r, (a as $signed).wrapping_rem(b as _) as _);
                }
            }
            for a in integers(500).into_iter().map(|number| number as $unsigned) {
                let float = |is_signed, to| value(from_integer(wide(a), is_signed, to));
                assert_eq!(float(false, Format::F32), (a as f32).to_bits().into(), "{a}");
                assert_eq!(float(true, Format::F32), (a as $signed as f32).to_bits().into());
                assert_eq!(float(false, Format::F64), (a as f64).to_bits().into(), "{a}");
                assert_eq!(float(true, Format::F64), (a as $signed as f64).to_bits().into());
                let part = a as $signed as f64 / 3.0;
                let bits = Wide::constant(part.to_bits().into(), 2);
                let whole = to_integer(bits, Format::F64, wide(a).length());
                assert_eq!(value(whole), part as $signed as $unsigned as u128, "{part}");
            }
        }
    };
}

agrees_with!(two_words_are_a_u64, u64, i64);
agrees_with!(four_words_are_a_u128, u128, i128);

#[test]
fn widening_is_exact() {
    let brain = Format::named("bf16").unwrap();
    let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    for bits in (0..=u16::MAX).step_by(7).chain([0x7c00, 0x8000, 0xff80]) {
        assert!(same(real(bits.into(), Format::F16), f16::from_bits(bits).to_f64()), "{bits}");
        assert!(same(real(bits.into(), brain), bf16::from_bits(bits).to_f64()), "{bits}");
    }
    let largest =
        |name| Format::named(name).map(|format| real(format.max_finite(), format)).unwrap();
    assert_eq!(
        ["f8E4M3FN", "f8E5M2FNUZ", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN"].map(largest),
        [448.0, 57344.0, 7.5, 28.0, 6.0]
    );
    assert_eq!(real(0, Format::SCALE), 0.5_f64.powi(127));
    assert!(real(255, Format::SCALE).is_nan());
}

/// Rounding twice would be wrong for the f64s just beside a tie, so those are the ones tested.
#[test]
fn narrowing_picks_the_right_neighbour() {
    use Rounding::*;
    for format in NARROW.into_iter().chain(["f32"]).map(|name| Format::named(name).unwrap()) {
        let step = (format.max_finite() as usize / 60) | 1;
        for below in (0..format.max_finite()).step_by(step).chain([1, format.max_finite() - 1]) {
            let (low, above) = (real(below, format), below + 1);
            let tie = low.midpoint(real(above, format));
            for (number, wanted) in [
                (low, [below; 5]),
                (tie.next_down(), [below, below, above, below, below]),
                (tie, [above & !1, below, above, below, above]),
                (tie.next_up(), [above, below, above, below, above]),
            ] {
                let round = |x: f64, mode| converted(x.to_bits().into(), Format::F64, format, mode);
                let modes = [NearestEven, Downward, Upward, TowardZero, NearestAway];
                assert_eq!(modes.map(|mode| round(number, mode)), wanted, "{number}");
                let mirrored = [NearestEven, Upward, Downward, TowardZero, NearestAway];
                let negated = mirrored.map(|mode| real(round(-number, mode), format));
                assert_eq!(negated, wanted.map(|bits| -real(bits, format)), "-{number}");
            }
        }
    }
}

#[test]
fn overflow_gives_what_the_format_has() {
    let round = |x: f32, name, mode| {
        converted(x.to_bits().into(), Format::F32, Format::named(name).unwrap(), mode)
    };
    assert_eq!(round(65520.0, "f16", Rounding::NearestEven), 0x7c00);
    assert_eq!(round(-1e9, "f16", Rounding::Upward), 0xfbff);
    assert_eq!(round(f32::INFINITY, "f16", Rounding::TowardZero), 0x7c00);
    assert_eq!(round(465.0, "f8E4M3FN", Rounding::NearestEven), 0x7f);
    assert_eq!(round(-1e9, "f8E4M3FNUZ", Rounding::NearestEven), 0x80);
    assert_eq!(round(-1e9, "f4E2M1FN", Rounding::NearestEven), 0xf);
    assert_eq!(round(3.0, "f8E8M0FNU", Rounding::TowardZero), 128);
    assert_eq!(round(3.0, "f8E8M0FNU", Rounding::NearestEven), 129);
}

#[test]
fn a_wide_integer_is_rounded_once() {
    let just_past_tie = Wide::constant((1 << 60) + (1 << 52) + 1, 2);
    let brain = Format::named("bf16").unwrap();
    assert_eq!(
        real(value(from_integer(just_past_tie, true, brain)), brain),
        129.0 * 2_f64.powi(53)
    );
}

#[test]
fn comparisons_are_ieee() {
    use crate::predicate::FloatPredicate::*;
    let numbers = [f64::NEG_INFINITY, -1.5, -5e-324, -0.0, 0.0, 1.0, 1.0_f64.next_up(), f64::NAN];
    for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
        let [x, y] = [a, b].map(|number| Wide::constant(number.to_bits().into(), 2));
        let is_unordered = a.partial_cmp(&b).is_none();
        let relations = [a == b, a > b, a >= b, a < b, a <= b, a != b && !is_unordered];
        let predicates = [[Oeq, Ueq], [Ogt, Ugt], [Oge, Uge], [Olt, Ult], [Ole, Ule], [One, Une]];
        for ([ordered, unordered], relation) in predicates.into_iter().zip(relations) {
            assert_eq!(holds(Format::F64.compare(ordered, x, y)), relation);
            assert_eq!(holds(Format::F64.compare(unordered, x, y)), relation || is_unordered);
        }
    }
}
