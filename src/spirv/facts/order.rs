//! Which buffers a kernel reads and writes, and where the order of that matters.
//!
//! Any two of a kernel's arguments may be one buffer. A driver takes it that they are not, unless
//! both are `Aliased`, and that nothing at all changes one that is `NonWritable`. It may then delay
//! a load until its value is needed, which *settles* it. So this is safe with no decoration:
//!
//! ```text
//! x = a[i];  b[i] = x + 1
//! ```
//!
//! and each of these is not, if `a` is `b`:
//!
//! ```text
//! b[i] = 0;  x = a[j]            x = a[j];  b[i] = 0;  c[i] = x
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::Place;

/// Past so many reads or writes, their places are forgotten, so that time stays linear.
const MAX_PLACES: usize = 64;

/// A variable, and where in it, if that is known relative to the other accesses.
pub type Touch = (usize, Option<Place>);

/// Takes a kernel's events in the order of its text. The writes of a loop must also be given, with
/// no place, before the loop.
#[derive(Default)]
pub struct Order {
    pub read: FxHashSet<usize>,
    pub written: FxHashSet<usize>,
    /// The variables whose accesses must keep their order with another's.
    pub aliased: FxHashSet<usize>,
    /// The barriers that a write may precede, or that keep a read from a later write.
    pub ordering_barriers: FxHashSet<usize>,
    /// The earlier writes that have a place, and the variables of the rest.
    writes: Vec<(usize, Place)>,
    unplaced_writes: Anywhere,
    /// By their numbers.
    reads: FxHashMap<usize, Touch>,
    /// The variables of the reads that are no longer followed one by one.
    lost_reads: Anywhere,
    /// By its block, the barriers that unsettled reads cross, with their variables.
    crossings: FxHashMap<usize, (usize, Vec<usize>)>,
}

/// Variables that have been touched at places which are not known, so conflict with every other.
#[derive(Default)]
struct Anywhere(FxHashSet<usize>);

impl Anywhere {
    fn meet(&mut self, variable: usize, aliased: &mut FxHashSet<usize>) {
        let Some(&other) = self.0.iter().find(|&&other| other != variable) else { return };
        aliased.extend(self.0.drain().chain([variable]));
        // The rest are aliased already, and any later variable differs from one of these two.
        self.0.extend([other, variable]);
    }
}

impl Order {
    pub fn read(&mut self, number: usize, touch: Touch) {
        self.read.insert(touch.0);
        self.meet_writes(touch);
        if self.reads.len() == MAX_PLACES {
            self.lost_reads.0.extend(self.reads.drain().map(|(_, (variable, _))| variable));
        }
        self.reads.insert(number, touch);
    }

    /// The value of this read has been needed.
    pub fn settle(&mut self, number: usize) {
        self.reads.remove(&number);
    }

    pub fn write(&mut self, touch @ (variable, place): Touch) {
        self.written.insert(variable);
        self.meet_writes(touch);
        self.lost_reads.meet(variable, &mut self.aliased);
        for &read in self.reads.values().filter(|&&read| conflict(read, touch)) {
            self.aliased.extend([read.0, variable]);
        }
        for (_, (barrier, variables)) in self.crossings.drain() {
            self.ordering_barriers.insert(barrier);
            self.aliased.extend(variables.iter().copied().chain([variable]));
            self.lost_reads.0.extend(variables);
        }
        match place {
            Some(place) if self.writes.len() < MAX_PLACES => self.writes.push((variable, place)),
            _ => drop(self.unplaced_writes.0.insert(variable)),
        }
    }

    fn meet_writes(&mut self, touch: Touch) {
        self.unplaced_writes.meet(touch.0, &mut self.aliased);
        for &(variable, place) in &self.writes {
            if conflict((variable, Some(place)), touch) {
                self.aliased.extend([variable, touch.0]);
            }
        }
    }

    /// A later barrier of the same block always runs too, so it takes over from this one.
    pub fn barrier(&mut self, number: usize, block: usize) {
        if !self.written.is_empty() || !self.lost_reads.0.is_empty() {
            self.ordering_barriers.insert(number);
        }
        // From here on, what other invocations have done counts too, and their places differ.
        self.unplaced_writes.0.extend(self.writes.drain(..).map(|(variable, _)| variable));
        match Vec::from_iter(self.reads.values().map(|&(variable, _)| variable)) {
            variables if variables.is_empty() => self.crossings.remove(&block),
            variables => self.crossings.insert(block, (number, variables)),
        };
    }
}

fn conflict((a, here): Touch, (b, there): Touch) -> bool {
    a != b && here.zip(there).is_none_or(|(here, there)| here.may_overlap(there))
}
