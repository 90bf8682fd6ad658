//! Finds the loads that can only read what the same run of accesses has stored.

use super::merge::Access;

/// How many stores are remembered at once, so that time stays linear.
const MAX_STORES: usize = 32;

/// The numbers of each such store and load, in the order of the loads. Both are of one cell of one
/// variable, and no store between them may overlap it.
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
