//! Chooses which of a run of accesses become one. The run has no branch and no barrier.
//!
//! Loads in one window form a *group*, and move up to its first. Stores move down to their group's
//! last. Neither passes an access that may overlap it. A group is then cut into aligned *pieces* of
//! 4, 8 or 16 bytes, each of which is one instruction:
//!
//! ```text
//! load a[4g]    store b[4g]    load a[4g + 1]    store b[4g + 1]
//! load a[4g .. 4g + 2]                           store b[4g .. 4g + 2]
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::place::{Place, WIDEST, bits_of};

/// How many groups may grow at once. Each access is compared with all of them.
const MAX_OPEN_GROUPS: usize = 64;
/// Storing a part of a word takes two atomics, which cost about as much as so many accesses.
const ATOMIC_COST: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub variable: usize,
    pub place: Place,
    /// The size of the variable's cells. A cell of 4 bytes may be touched only in part.
    pub bytes: u32,
    pub is_store: bool,
    /// The size of the largest piece that it may be in, or 0 if it must stay as it is.
    pub widest: u32,
}

#[derive(Debug)]
pub struct Piece {
    /// The numbers of its accesses, in order.
    pub members: SmallVec<[usize; 4]>,
    pub offset: i64,
    pub bytes: u32,
    pub coverage: Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    Whole,
    /// It stores these bits of one word, and other invocations may store the rest.
    Shared(u32),
    /// The same, but the run stores all of the rest too, so no other invocation may.
    Owned(u32),
}

/// Why an access is not in a wider piece.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    NoNeighbour,
    Alignment,
    Overlap,
}

pub struct Plan {
    /// With each window as large as any access of its base shows it to be.
    pub accesses: Vec<Access>,
    pub pieces: Vec<Piece>,
    /// The pairs of bases that it takes to be apart, though they may not be.
    pub assumed: Vec<[usize; 2]>,
    /// The number of each access's group.
    groups: Vec<usize>,
}

struct Group {
    /// Its first member, with the bits of all.
    whole: Access,
    members: SmallVec<[usize; 4]>,
    /// The bits of its window that may have been stored since its first load.
    stale: u128,
}

impl Plan {
    /// If `assumes_apart`, accesses of different bases are taken not to overlap.
    pub fn new(accesses: &[Access], assumes_apart: bool) -> Self {
        let accesses = with_shared_windows(accesses);
        let mut assumed = FxHashSet::default();
        let groups = form_groups(&accesses, |own, other| {
            let shadow = own.shadow_of(other);
            if !assumes_apart || shadow == 0 || own.base == other.base || other.has_more {
                return shadow;
            }
            assumed.insert([own.base.min(other.base), own.base.max(other.base)]);
            0
        });
        let mut assumed = Vec::from_iter(assumed);
        assumed.sort_unstable();
        let mut plan =
            Self { groups: vec![0; accesses.len()], accesses, pieces: Vec::new(), assumed };
        let stored = stored_bits(&plan.accesses);
        for (number, group) in groups.iter().enumerate() {
            group.members.iter().for_each(|&member| plan.groups[member] = number);
            plan.cut(group, &stored);
        }
        plan
    }

    fn cut(&mut self, Group { whole, members, .. }: &Group, stored: &StoredBits) {
        let word = |at: u32| (whole.place.bits >> (8 * at)) as u32;
        // The rest of a word may be read with it only if the word is one cell.
        let is_usable =
            |at| word(at) == u32::MAX || !whole.is_store && whole.bytes == 4 && word(at) != 0;
        let mut at = 0;
        while at + 4 <= whole.place.window && whole.widest >= 4 {
            let fits = |&bytes: &u32| {
                bytes <= whole.widest.min(whole.place.window)
                    && at % bytes == 0
                    && (at..at + bytes).step_by(4).all(is_usable)
            };
            let (bytes, offset) =
                ([WIDEST, 8, 4].into_iter().find(fits), whole.place.offset + i64::from(at));
            let coverage = match (bytes, stored.get(&(whole.variable, whole.place.base, offset))) {
                (Some(_), _) => Coverage::Whole,
                (None, Some(&u32::MAX)) => Coverage::Owned(word(at)),
                (None, _) => Coverage::Shared(word(at)),
            };
            let (is_possible, bytes) = (bytes.is_some() || whole.bytes == 4, bytes.unwrap_or(4));
            let is_inside =
                |&member: &usize| (at..at + bytes).contains(&self.accesses[member].place.phase);
            let members = SmallVec::from_iter(members.iter().copied().filter(is_inside));
            let is_gain =
                members.len() > 1 || members.len() == 1 && matches!(coverage, Coverage::Owned(_));
            if is_possible && is_gain {
                self.pieces.push(Piece { members, offset, bytes, coverage });
            }
            at += bytes;
        }
    }

    /// The piece that each access is in.
    pub fn piece_of_each(&self) -> Vec<Option<&Piece>> {
        let mut all = vec![None; self.accesses.len()];
        for piece in &self.pieces {
            piece.members.iter().for_each(|&member| all[member] = Some(piece));
        }
        all
    }

    /// In accesses.
    pub fn cost(&self) -> usize {
        let of_piece = |piece: &Piece| match piece.coverage {
            Coverage::Whole => 1,
            Coverage::Owned(_) => 2,
            Coverage::Shared(_) => ATOMIC_COST,
        };
        let left = self.accesses.iter().zip(self.piece_of_each()).filter(|it| it.1.is_none());
        let of_access = |access: &Access| if access.stores_part() { ATOMIC_COST } else { 1 };
        self.pieces.iter().map(of_piece).chain(left.map(|it| of_access(it.0))).sum()
    }

    /// For each access. None if it is as wide as it can be, or has no more neighbours to take in.
    pub fn obstacles(&self) -> Vec<Option<Obstacle>> {
        let key = |it: &Access, offset| (it.variable, it.is_store, it.place.base, offset);
        let numbered = self.accesses.iter().zip(0..).map(|(it, n)| (key(it, it.place.offset), n));
        let (at, pieces): (FxHashMap<_, usize>, _) = (numbered.collect(), self.piece_of_each());
        let obstacle = |(number, access): (usize, &Access)| {
            let own = (access.place.offset, access.bytes);
            let (first, bytes) = pieces[number].map_or(own, |piece| (piece.offset, piece.bytes));
            let beside = [first - i64::from(access.bytes), first + i64::from(bytes)];
            let [below, above] = beside.map(|offset| at.get(&key(access, offset)).copied());
            let is_kept_apart = |other: usize| {
                self.accesses[other].place.start() == access.place.start()
                    && self.groups[other] != self.groups[number]
            };
            let is_aligned = access.place.window.min(access.widest) == WIDEST
                && (below.is_some() || first == access.place.start());
            match (below.or(above), pieces[number]) {
                _ if bytes >= WIDEST => None,
                (None, None) if access.bytes <= 4 => Some(Obstacle::NoNeighbour),
                (None, _) => None,
                _ if access.widest == 0 => None,
                _ if below.into_iter().chain(above).any(is_kept_apart) => Some(Obstacle::Overlap),
                _ => (!is_aligned).then_some(Obstacle::Alignment),
            }
        };
        self.accesses.iter().enumerate().map(obstacle).collect()
    }
}

impl Access {
    fn stores_part(&self) -> bool {
        self.is_store && self.bytes == 4 && self.place.bits != bits_of(4)
    }
}

fn with_shared_windows(accesses: &[Access]) -> Vec<Access> {
    let mut best = FxHashMap::<usize, Place>::default();
    for &Access { place, .. } in accesses {
        let known = best.entry(place.base).or_insert(place);
        if place.window > known.window {
            *known = place;
        }
    }
    let widen = |access: &Access| {
        let best = best[&access.place.base];
        let phase = (access.place.offset - best.start()).rem_euclid(best.window.into()) as u32;
        Access { place: Place { window: best.window, phase, ..access.place }, ..*access }
    };
    accesses.iter().map(widen).collect()
}

/// By variable, base and offset, the bits of each word that are surely stored.
type StoredBits = FxHashMap<(usize, usize, i64), u32>;

fn stored_bits(accesses: &[Access]) -> StoredBits {
    let mut stored = StoredBits::default();
    for &Access { variable, place, .. } in accesses.iter().filter(|it| it.stores_part()) {
        *stored.entry((variable, place.base, place.offset)).or_default() |= place.bits as u32;
    }
    stored
}

/// `shadow` stands for [`Place::shadow_of`].
fn form_groups(accesses: &[Access], mut shadow: impl FnMut(Place, Place) -> u128) -> Vec<Group> {
    let (mut groups, mut open) = (Vec::<Group>::new(), Vec::<usize>::new());
    for (number, access) in accesses.iter().enumerate() {
        let place = access.place.whole_window();
        let key = |it: &Access| (it.variable, it.is_store, it.place.base, it.place.start());
        let is_fit =
            |group: &Group| key(&group.whole) == key(access) && group.stale & place.bits == 0;
        let found = open.iter().copied().rfind(|&it| access.widest > 0 && is_fit(&groups[it]));
        let own = found.unwrap_or(groups.len());
        if found.is_none() {
            groups.push(Group {
                whole: Access { place, ..*access },
                members: SmallVec::new(),
                stale: 0,
            });
            open.extend((access.widest > 0).then_some(own));
        }
        groups[own].members.push(number);
        groups[own].whole.place.bits |= place.bits;

        // The earlier stores of its group now happen here too.
        let stored = groups[own].whole.place;
        open.retain(|&other| {
            let Group { whole, stale, .. } = &mut groups[other];
            if other != own && whole.is_store {
                return shadow(whole.place, place) & whole.place.bits == 0;
            }
            if !whole.is_store && access.is_store {
                *stale |= shadow(whole.place, stored);
            }
            true
        });
        if open.len() > MAX_OPEN_GROUPS {
            open.remove(0);
        }
    }
    groups
}
