//! Tests of the analyses. The two largest are randomised checks of soundness: every [`Fact`] must
//! hold of the real results, and merged accesses must read and write the same bytes as the
//! originals.

use super::merge::{Access, Coverage, Obstacle, Plan};
use super::order::Order;
use super::{Comparison, Fact, Operation, Place, Sum, stores_read_by_loads};

/// Returns a seeded generator of numbers below a bound.
fn random_source(mut state: u64) -> impl FnMut(u64) -> u64 {
    move |bound| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    }
}

/// Returns whether `fact` is true of `number`.
fn holds(fact: Fact, number: i128) -> bool {
    let (modulus, rest) = fact.residue(1 << 31);
    (fact.least..=fact.most).contains(&number) && number.rem_euclid(modulus.into()) == rest.into()
}

/// Returns a few evenly spaced `i8`s, and the fact that holds of them all.
fn some_bytes(random: &mut impl FnMut(u64) -> u64) -> (Vec<i8>, Fact) {
    let first = if random(2) == 0 { random(9) } else { random(256) } as i8;
    let step = [1, 2, 3, 4, 8, 16, 64][random(7) as usize];
    let all =
        Vec::from_iter((0..=random(6) as i8).map(|n| first.wrapping_add(n.wrapping_mul(step))));
    let fact = all.iter().map(|&n| Fact::exactly(8, n.into())).reduce(Fact::join).unwrap();
    (all, fact)
}

/// Returns the real result of an operation, if it is defined.
fn compute(operation: Operation, a: i8, b: i8) -> Option<i8> {
    use Operation::*;
    let (x, y) = (a as u8, b as u8);
    match operation {
        Add => Some(a.wrapping_add(b)),
        Sub => Some(a.wrapping_sub(b)),
        Mul => Some(a.wrapping_mul(b)),
        And => Some(a & b),
        Or => Some(a | b),
        Xor => Some(a ^ b),
        ShiftLeft => a.checked_shl(y.into()),
        ShiftRight { is_signed: true } => a.checked_shr(y.into()),
        ShiftRight { is_signed: false } => x.checked_shr(y.into()).map(|n| n as i8),
        Div { is_signed: true } => a.checked_div(b),
        Div { is_signed: false } => x.checked_div(y).map(|n| n as i8),
        Rem { is_signed: true } => a.checked_rem(b),
        Rem { is_signed: false } => x.checked_rem(y).map(|n| n as i8),
        Min { is_signed } => Some(if is_signed { a.min(b) } else { x.min(y) as i8 }),
        Max { is_signed } => Some(if is_signed { a.max(b) } else { x.max(y) as i8 }),
    }
}

#[test]
fn every_fact_holds_of_every_result() {
    use Operation::*;
    let mut random = random_source(1);
    for _ in 0..20_000 {
        let ((lefts, a), (rights, b)) = (some_bytes(&mut random), some_bytes(&mut random));
        let is_signed = random(2) == 0;
        let by_sign = [
            ShiftRight { is_signed },
            Div { is_signed },
            Rem { is_signed },
            Min { is_signed },
            Max { is_signed },
        ];
        for (&x, &y) in lefts.iter().flat_map(|x| rights.iter().map(move |y| (x, y))) {
            for operation in [Add, Sub, Mul, And, Or, Xor, ShiftLeft].into_iter().chain(by_sign) {
                let Some(result) = compute(operation, x, y) else { continue };
                assert!(holds(a.apply(operation, b), result.into()), "{operation:?} {a:?} {b:?}");
                assert!(
                    !a.is_unchanged_by(operation, b) || result == x,
                    "{operation:?} {a:?} {b:?}"
                );
            }
            if let Some(product) = x.checked_mul(y) {
                assert!(holds(a.apply_no_wrap(Mul, b), product.into()));
            }
            let is_less = if is_signed { x < y } else { (x as u8) < y as u8 };
            assert_ne!(a.compare(Comparison::Less { is_signed }, b), Some(!is_less));
            assert_ne!(a.compare(Comparison::Equal, b), Some(x != y));
            assert!(holds(
                a.resize(16, is_signed),
                if is_signed { x.into() } else { (x as u8).into() }
            ));
            assert!(holds(a.resize(4, is_signed), (x << 4 >> 4).into()));
            assert!(holds(a.stepped(b), x.wrapping_add(y.wrapping_mul(3)).into()));
        }
    }
}

#[test]
fn alignment_and_sign_follow_from_index_arithmetic() {
    let (id, known) = (Fact::between(32, 0, 255), |number| Fact::exactly(32, number));
    let index = id.apply(Operation::Mul, known(8)).apply(Operation::Add, known(4));
    assert_eq!((index.least, index.most, index.residue(16)), (4, 2044, (8, 4)));
    assert_eq!(index.apply(Operation::Rem { is_signed: true }, known(8)).known(), Some(4));
    assert_eq!(id.trips(known(1024), 256), Some(4));
    assert_eq!(id.trips(known(1000), 256), None);

    let natural = Fact::between(32, 0, i32::MAX.into());
    assert!(!natural.apply(Operation::Mul, known(4)).is_non_negative());
    assert!(natural.apply_no_wrap(Operation::Mul, known(4)).is_non_negative());
}

#[test]
fn sums_of_the_same_terms_are_a_constant_apart() {
    let scaled = |sum: Sum| Sum::default().plus(&sum, 4).unwrap();
    let (a, b) = (scaled(Sum::term(0).offset(1)), scaled(Sum::term(0)).offset(7));
    assert_eq!(b.plus(&a, -1).unwrap().to_constant(), Some(3));
    assert_eq!(b.plus(&Sum::term(1), -4).unwrap().to_constant(), None);
}

/// Returns an access of a whole word, from a base that is a multiple of 16 bytes.
fn word(variable: usize, base: usize, offset: i64, is_store: bool) -> Access {
    let phase = offset as u32 % 16;
    let place =
        Place { space: 0, base, offset, window: 16, phase, bits: u32::MAX.into(), has_more: false };
    Access { variable, place, bytes: 4, is_store, widest: 16 }
}

fn sizes(plan: &Plan) -> Vec<u32> {
    plan.pieces.iter().map(|piece| piece.bytes).collect()
}

#[test]
fn loads_and_stores_pass_each_other_only_if_they_cannot_overlap() {
    let copy = |shift| {
        let pair = |n: i64| [word(0, 0, 4 * n, false), word(1, 1, 4 * ((n + shift) % 4), true)];
        Vec::from_iter((0..4).flat_map(pair))
    };
    assert_eq!(sizes(&Plan::new(&copy(0), false)), [16, 16]);
    let shifted = Plan::new(&copy(1), false);
    assert!(!sizes(&shifted).contains(&16));
    assert!(shifted.obstacles().contains(&Some(Obstacle::Overlap)));
    let assuming = Plan::new(&copy(1), true);
    assert_eq!((sizes(&assuming), assuming.assumed), (vec![16, 16], vec![[0, 1]]));
}

#[test]
fn a_store_reaches_a_load_unless_another_may_overlap_it() {
    let around =
        |between| stores_read_by_loads(&[word(0, 0, 4, true), between, word(0, 0, 4, false)]);
    assert_eq!(around(word(1, 1, 4, false)), [(0, 2)]);
    assert_eq!(around(word(1, 1, 8, true)), [(0, 2)]);
    assert_eq!(around(word(0, 0, 4, true)), [(1, 2)]);
    assert_eq!(around(word(1, 1, 4, true)), []);
}

#[test]
fn bytes_that_fill_a_word_need_no_atomics() {
    let byte = |n: u32| {
        let access = word(0, 0, 0, true);
        Access { place: Place { bits: 0xff << (8 * n), ..access.place }, ..access }
    };
    let coverage =
        |count| Plan::new(&Vec::from_iter((0..count).map(byte)), false).pieces[0].coverage;
    assert_eq!(coverage(4), Coverage::Whole);
    assert_eq!(coverage(3), Coverage::Shared(0xff_ffff));
}

#[test]
fn an_unknown_alignment_keeps_neighbours_apart() {
    let at = |offset| {
        let access = word(0, 0, offset, false);
        Access { place: Place { window: 4, phase: 0, ..access.place }, ..access }
    };
    let plan = Plan::new(&[at(0), at(4), at(64)], false);
    let [near, far] = [Obstacle::Alignment, Obstacle::NoNeighbour].map(Some);
    assert_eq!((sizes(&plan), plan.obstacles()), (vec![], vec![near, near, far]));
}

/// Runs the accesses on one buffer, in this order. Returns what each load saw, and then the memory.
fn trace(accesses: &[Access], bases: &[i64], order: &[usize]) -> Vec<Vec<usize>> {
    let (mut memory, mut seen) = (vec![usize::MAX; 96], vec![Vec::new(); accesses.len()]);
    for &number in order {
        let Access { place, is_store, .. } = accesses[number];
        for byte in (0..4).filter(|byte| place.bits >> (8 * byte) & 1 == 1) {
            let cell = &mut memory[(bases[place.base] + place.offset + byte) as usize];
            if is_store { *cell = number } else { seen[number].push(*cell) }
        }
    }
    seen.push(memory);
    seen
}

#[test]
fn merging_changes_no_value_wherever_the_bases_are() {
    let (mut random, mut merged) = (random_source(2), 0);
    for _ in 0..20_000 {
        let windows = [16, 16, [4, 8, 16][random(3) as usize]];
        let bases = windows.map(|window| (random(3) * window) as i64);
        let accesses = Vec::from_iter((0..2 + random(12)).map(|_| {
            let (base, offset) = (random(3) as usize, 4 * random(5) as u32);
            let access = word(random(2) as usize, base, offset.into(), random(2) == 0);
            let bits = [0xffff_ffff, 0xffff_ffff, 0xffff, 0xffff_0000, 0xff00][random(5) as usize];
            let window = windows[base] as u32;
            let place = Place { window, phase: offset % window, bits, ..access.place };
            Access { place, widest: if random(8) == 0 { 0 } else { 16 }, ..access }
        }));
        let plan = Plan::new(&accesses, false);
        let pieces = plan.piece_of_each();
        let time = |&number: &usize| match pieces[number] {
            Some(piece) if accesses[number].is_store => piece.members[piece.members.len() - 1],
            Some(piece) => piece.members[0],
            None => number,
        };
        let original = Vec::from_iter(0..accesses.len());
        let mut moved = original.clone();
        moved.sort_by_key(time);
        assert_eq!(trace(&accesses, &bases, &moved), trace(&accesses, &bases, &original));
        merged += usize::from(moved != original);
    }
    assert!(merged > 2000, "only {merged} runs had anything to move");
}

#[test]
fn a_read_is_aliased_unless_it_is_settled_before_every_write() {
    let aliased = |events: fn(&mut Order)| {
        let mut order = Order::default();
        events(&mut order);
        order.aliased.contains(&0) && order.aliased.contains(&1)
    };
    assert!(!aliased(|it| {
        it.read(0, (0, None));
        it.settle(0);
        it.write((1, None));
    }));
    assert!(aliased(|it| {
        it.read(0, (0, None));
        it.write((1, None));
    }));
    assert!(aliased(|it| {
        it.write((1, None));
        it.read(0, (0, None));
    }));
    assert!(!aliased(|it| {
        it.write((1, Some(word(1, 0, 0, true).place)));
        it.read(0, (0, Some(word(0, 1, 4, false).place)));
    }));
}

#[test]
fn a_barrier_orders_buffers_after_a_write_or_across_a_read() {
    let mut order = Order::default();
    order.read(0, (0, None));
    order.barrier(10, 0);
    order.settle(0);
    order.barrier(11, 0);
    order.read(1, (0, None));
    order.barrier(12, 0);
    order.settle(1);
    order.write((1, None));
    order.barrier(13, 0);
    assert_eq!(order.ordering_barriers, [12, 13].into_iter().collect());
    assert!(order.aliased.contains(&0));
}
