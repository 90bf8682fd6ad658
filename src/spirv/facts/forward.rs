//! Store-to-load forwarding within a run of accesses that has no branch or barrier.
//!
//! In `a[i] = x; y = a[i]` the load can only read `x`, so the optimiser removes it. That holds as
//! long as no store between the two may overlap the *cell*, which is the array element `a[i]`.

use super::merge::Access;

/// How many stores are remembered at once, so that time stays linear.
const MAX_STORES: usize = 32;

/// Returns pairs of indices: a store, and a later load of the same cell with no overlapping store
/// between them. They are in the order of the loads. The caller must check that both access the
/// whole cell.
pub fn stores_read_by_loads(accesses: &[Access]) -> Vec<(usize, usize)> {
    let (mut intact, mut pairs) = (Vec::<usize>::new(), Vec::new());
    let cell = |it: &Access| (it.variable, it.place.base, it.place.offset);
    for (number, access) in accesses.iter().enumerate() {
        if access.is_store {
            intact.retain(|&store| !accesses[store].place.may_overlap(access.place));
            intact.drain(..intact.len().saturating_sub(MAX_STORES));
            intact.push(number);
        } else if let Some(&store) = intact.iter().rfind(|&&it| cell(&accesses[it]) == cell(access))
        {
            pairs.push((store, number));
        }
    }
    pairs
}
