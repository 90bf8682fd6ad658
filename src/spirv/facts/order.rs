//! Finds which buffers a kernel reads and writes, and where the order of those accesses matters.
//! The optimiser chooses the decorations `NonWritable` and `Aliased` from this.
//!
//! Any two of a kernel's arguments may be one buffer. A driver assumes that they are not, unless
//! both are `Aliased` (SPIR-V specification, "Aliasing"), and that nothing at all changes one that
//! is `NonWritable`. It may then delay a load until its value is needed, which *settles* the load.
//! So this is safe with no decoration:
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

use super::place::Place;

/// How many reads or writes are tracked by place. Beyond that only their variables are kept, so
/// that time stays linear.
const MAX_PLACES: usize = 64;

/// A variable, and where in it, if that is known relative to the other accesses.
pub type Touch = (usize, Option<Place>);

/// The analysis. It must be given a kernel's reads, writes and barriers in program order. The
/// writes of a loop must also be given before the loop, with no place, since they precede its next
/// iteration.
#[derive(Default)]
pub struct Order {
    /// The variables that are read.
    pub read: FxHashSet<usize>,
    /// The variables that are written.
    pub written: FxHashSet<usize>,
    /// The variables that must be decorated `Aliased`, because their order with another's accesses
    /// matters.
    pub aliased: FxHashSet<usize>,
    /// The barriers that must order buffer memory, because a write may precede them, or they
    /// separate a read from a later write.
    pub ordering_barriers: FxHashSet<usize>,
    /// The earlier writes whose places are known.
    writes: Vec<(usize, Place)>,
    /// The variables of the other earlier writes.
    unplaced_writes: Unplaced,
    /// The reads that are not yet settled, by their numbers.
    reads: FxHashMap<usize, Touch>,
    /// The variables of the reads that are no longer followed one by one.
    untracked_reads: Unplaced,
    /// For each block, its latest barrier that unsettled reads cross, with those reads' variables.
    crossings: FxHashMap<usize, (usize, Vec<usize>)>,
}

/// Variables that have been accessed at unknown places. Such an access conflicts with an access to
/// any other variable.
#[derive(Default)]
struct Unplaced(FxHashSet<usize>);

impl Unplaced {
    /// Records an access to `variable`. If the set has any other variable, all of them become
    /// aliased.
    fn alias_with(&mut self, variable: usize, aliased: &mut FxHashSet<usize>) {
        let Some(&other) = self.0.iter().find(|&&other| other != variable) else { return };
        aliased.extend(self.0.drain().chain([variable]));
        // Keeping two is enough, and keeps the time linear: the rest are aliased already, and any
        // later variable differs from at least one of these.
        self.0.extend([other, variable]);
    }
}

impl Order {
    /// Records a read. `number` identifies it to [`Self::settle`].
    pub fn read(&mut self, number: usize, touch: Touch) {
        self.read.insert(touch.0);
        self.check_against_writes(touch);
        if self.reads.len() == MAX_PLACES {
            self.untracked_reads.0.extend(self.reads.drain().map(|(_, (variable, _))| variable));
        }
        self.reads.insert(number, touch);
    }

    /// Records that the value of a read has been used, so that it cannot be delayed further.
    pub fn settle(&mut self, number: usize) {
        self.reads.remove(&number);
    }

    /// Records a write, which conflicts with earlier writes and with reads that are not settled.
    pub fn write(&mut self, touch @ (variable, place): Touch) {
        self.written.insert(variable);
        self.check_against_writes(touch);
        self.untracked_reads.alias_with(variable, &mut self.aliased);
        for &read in self.reads.values().filter(|&&read| conflict(read, touch)) {
            self.aliased.extend([read.0, variable]);
        }
        // A read that crossed a barrier conflicts with this write even if it has since been
        // settled, because another invocation may make the write as soon as it passes the barrier.
        for (_, (barrier, variables)) in self.crossings.drain() {
            self.ordering_barriers.insert(barrier);
            self.aliased.extend(variables.iter().copied().chain([variable]));
            self.untracked_reads.0.extend(variables);
        }
        match place {
            Some(place) if self.writes.len() < MAX_PLACES => self.writes.push((variable, place)),
            _ => drop(self.unplaced_writes.0.insert(variable)),
        }
    }

    /// Marks as aliased this access and each earlier write that it conflicts with.
    fn check_against_writes(&mut self, touch: Touch) {
        self.unplaced_writes.alias_with(touch.0, &mut self.aliased);
        for &(variable, place) in &self.writes {
            if conflict((variable, Some(place)), touch) {
                self.aliased.extend([variable, touch.0]);
            }
        }
    }

    /// Records a barrier in the basic block `block`. A read *crosses* it if it is not yet settled.
    /// A later barrier of the same block always runs too, so it takes over those reads.
    pub fn barrier(&mut self, number: usize, block: usize) {
        if !self.written.is_empty() || !self.untracked_reads.0.is_empty() {
            self.ordering_barriers.insert(number);
        }
        // After a barrier, other invocations' earlier writes are visible too. Their indices differ
        // from this invocation's, so the places of the earlier writes are no longer known.
        self.unplaced_writes.0.extend(self.writes.drain(..).map(|(variable, _)| variable));
        match Vec::from_iter(self.reads.values().map(|&(variable, _)| variable)) {
            variables if variables.is_empty() => self.crossings.remove(&block),
            variables => self.crossings.insert(block, (number, variables)),
        };
    }
}

/// Returns whether two accesses would overlap if their different variables were one buffer.
fn conflict((a, a_place): Touch, (b, b_place): Touch) -> bool {
    a != b && a_place.zip(b_place).is_none_or(|(a_place, b_place)| a_place.may_overlap(b_place))
}
