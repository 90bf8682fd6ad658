//! Chooses which loads and stores to merge into wider ones, in a run of accesses that has no branch
//! or barrier.
//!
//! The loads in one aligned window (see [`Place`]) form a *group*, and move up to its first member.
//! Stores move down to their group's last member. Neither may pass an access that may overlap it. A
//! group is then cut into aligned *pieces* of 4, 8 or 16 bytes, each of which is one instruction:
//!
//! ```text
//! load a[4g]    store b[4g]    load a[4g + 1]    store b[4g + 1]
//! load a[4g .. 4g + 2]                           store b[4g .. 4g + 2]
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::place::{MAX_ACCESS_BYTES, Place, bits_of};

/// How many groups may grow at once. Each access is compared with all of them.
const MAX_OPEN_GROUPS: usize = 64;
/// The cost, in plain accesses, of storing a part of a word, which takes two atomics.
const ATOMIC_COST: usize = 8;

/// A load or a store of one *cell*, which is an element of a variable's array.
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

/// One wide access that replaces several.
#[derive(Debug)]
pub struct Piece {
    /// The indices of the accesses that it replaces, in order.
    pub members: SmallVec<[usize; 4]>,
    /// Its distance in bytes from their common base.
    pub offset: i64,
    pub bytes: u32,
    pub coverage: Coverage,
}

/// How much of its bytes a piece accesses, which decides whether a store needs atomics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    /// It is a plain load or store.
    Whole,
    /// It stores these bits of one word, and other invocations may store the rest.
    Shared(u32),
    /// It stores these bits of one word, and the same run stores the rest. Another invocation
    /// cannot then store to that word without a race, so no atomics are needed.
    Owned(u32),
}

/// Why an access is not in a wider piece. It is reported in optimisation remarks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The run has no access to an adjacent cell.
    NoNeighbour,
    /// The address is not known to be aligned.
    Alignment,
    /// An access that may overlap lies between it and its neighbour.
    Overlap,
}

/// The pieces that have been chosen for one run.
pub struct Plan {
    /// The run's accesses, each with the largest window that any access of its base has.
    pub accesses: Vec<Access>,
    pub pieces: Vec<Piece>,
    /// The pairs of bases that the plan assumes not to overlap, which the caller must ensure.
    pub assumed: Vec<[usize; 2]>,
    /// The number of each access's group.
    groups: Vec<usize>,
}

/// Loads, or stores, in one window that can all move to one point of the run.
struct Group {
    /// Its first member, extended to the whole window and with the bits of every member.
    whole: Access,
    members: SmallVec<[usize; 4]>,
    /// For loads, the bits of its window that may have been stored since the first one. A later
    /// load of those bits cannot join, because it would move above that store.
    stale: u128,
}

impl Plan {
    /// Plans a run. If `assumes_apart`, accesses with different bases are assumed not to overlap.
    pub fn new(accesses: &[Access], assumes_apart: bool) -> Self {
        let accesses = with_shared_windows(accesses);
        let mut assumed = FxHashSet::default();
        let groups = form_groups(&accesses, |own, other| {
            let overlap = own.overlap_mask(other);
            if !assumes_apart || overlap == 0 || own.base == other.base || other.has_more {
                return overlap;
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

    /// Cuts a group into the widest aligned pieces, and keeps those that save something.
    fn cut(&mut self, Group { whole, members, .. }: &Group, stored: &StoredBits) {
        let word = |at: u32| (whole.place.bits >> (8 * at)) as u32;
        // A piece may include a word whose bits are all accessed. A load may also include a word
        // that it needs only in part, if that word is a single cell.
        let is_usable =
            |at| word(at) == u32::MAX || !whole.is_store && whole.bytes == 4 && word(at) != 0;
        let mut at = 0;
        while at + 4 <= whole.place.window && whole.widest >= 4 {
            let fits = |&bytes: &u32| {
                bytes <= whole.widest.min(whole.place.window)
                    && at % bytes == 0
                    && (at..at + bytes).step_by(4).all(is_usable)
            };
            let (bytes, offset) = (
                [MAX_ACCESS_BYTES, 8, 4].into_iter().find(fits),
                whole.place.offset + i64::from(at),
            );
            // If no size fits, the piece can only be a store to a part of one word.
            let coverage = match (bytes, stored.get(&(whole.variable, whole.place.base, offset))) {
                (Some(_), _) => Coverage::Whole,
                (None, Some(&u32::MAX)) => Coverage::Owned(word(at)),
                (None, _) => Coverage::Shared(word(at)),
            };
            let (is_possible, bytes) = (bytes.is_some() || whole.bytes == 4, bytes.unwrap_or(4));
            let is_inside =
                |&member: &usize| (at..at + bytes).contains(&self.accesses[member].place.phase);
            let members = SmallVec::from_iter(members.iter().copied().filter(is_inside));
            // Even a single store gains from an `Owned` piece, which saves its atomics.
            let is_gain =
                members.len() > 1 || members.len() == 1 && matches!(coverage, Coverage::Owned(_));
            if is_possible && is_gain {
                self.pieces.push(Piece { members, offset, bytes, coverage });
            }
            at += bytes;
        }
    }

    /// Returns, for each access, the piece that replaces it.
    pub fn piece_of_each(&self) -> Vec<Option<&Piece>> {
        let mut all = vec![None; self.accesses.len()];
        for piece in &self.pieces {
            piece.members.iter().for_each(|&member| all[member] = Some(piece));
        }
        all
    }

    /// Returns the cost of the merged run, counted in plain accesses.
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

    /// Returns, for each access, what keeps it from being wider. That is `None` if it is as wide as
    /// it can be, must stay as it is, or has no more neighbours to take in.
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
            let is_aligned = access.place.window.min(access.widest) == MAX_ACCESS_BYTES
                && (below.is_some() || first == access.place.start());
            match (below.or(above), pieces[number]) {
                _ if bytes >= MAX_ACCESS_BYTES => None,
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
    /// Returns whether it stores only some bits of a word.
    fn stores_part(&self) -> bool {
        self.is_store && self.bytes == 4 && self.place.bits != bits_of(4)
    }
}

/// Gives each access the best alignment that is known for its base.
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

/// The bits of each word that the run stores in parts, keyed by variable, base and offset.
type StoredBits = FxHashMap<(usize, usize, i64), u32>;

fn stored_bits(accesses: &[Access]) -> StoredBits {
    let mut stored = StoredBits::default();
    for &Access { variable, place, .. } in accesses.iter().filter(|it| it.stores_part()) {
        *stored.entry((variable, place.base, place.offset)).or_default() |= place.bits as u32;
    }
    stored
}

/// Puts each access in the latest open group that it can join, or in a new one. A group of stores
/// closes when another access may overlap it. `overlap` stands in for [`Place::overlap_mask`].
fn form_groups(accesses: &[Access], mut overlap: impl FnMut(Place, Place) -> u128) -> Vec<Group> {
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

        // If this is a store, the earlier stores of its group move down to here. So the groups of
        // loads are checked against all of that group's bits.
        let stored = groups[own].whole.place;
        open.retain(|&other| {
            let Group { whole, stale, .. } = &mut groups[other];
            if other != own && whole.is_store {
                return overlap(whole.place, place) & whole.place.bits == 0;
            }
            if !whole.is_store && access.is_store {
                *stale |= overlap(whole.place, stored);
            }
            true
        });
        if open.len() > MAX_OPEN_GROUPS {
            open.remove(0);
        }
    }
    groups
}
