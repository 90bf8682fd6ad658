//! Finds where the pointers that a function merges can come from.
//!
//! A *merge* is a `phi` or `select` of pointers or handles, or a load of a handle from a local
//! variable. Merges that feed one another form a *web*. Whatever else feeds a web is one of its
//! *origins*, once its *steps* are peeled off. A step is a `getelementptr`, a cast or a call of
//! `llvm.spv.resource.getpointer`:
//!
//! ```text
//! %p = phi ptr [ @a, %entry ], [ %next, %loop ]       merges:    %p, %q
//! %q = select i1 %c, ptr %p, ptr @b                   origins:   @a, @b
//! %next = getelementptr i32, ptr %q, i32 1            alignment: 4
//! ```
//!
//! Every merge of a web is taken to point into any of its origins, so one linear pass is enough.
//! [`super::merges`] writes the code that chooses among them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::Bindings;
use super::calls::{is_getpointer, is_pointer_cast};
use super::divisors::{gcd, low_zeros};
use super::types::{is_reference, is_resource};
use crate::llvm::ir::{Instruction, Module, Operation, Value};

/// A connected set of merges.
pub struct Web<'m> {
    pub merges: Vec<Value<'m>>,
    pub origins: Vec<Value<'m>>,
    /// A power of two, at most 8, that divides the offset of every `getelementptr` on the way to a
    /// merge.
    pub alignment: u64,
}

/// The graph of a function's merges and their origins.
#[derive(Default)]
pub struct MergeGraph<'m> {
    /// For each merge, the merges and origins that feed it, and the merges that it feeds.
    neighbours: FxHashMap<Value<'m>, Vec<Value<'m>>>,
    /// For each merge, a common divisor of the offsets that are added on the way to its inputs, or
    /// zero if none are.
    divisors: FxHashMap<Value<'m>, u64>,
}

/// For each derived pointer, the merge or origin that it comes from, and a common divisor of the
/// offsets that have been added since.
type Roots<'m> = FxHashMap<Value<'m>, (Value<'m>, u64)>;

/// Returns whether a value is a merge. A loaded handle merges all those of its type that the
/// function stores in its variables; see [`super::handles`].
pub fn is_merge<'m>(bindings: &Bindings<'m>, value: Value<'m>) -> bool {
    let definition = value.as_instruction().filter(|_| is_reference(value.ty()));
    definition.is_some_and(|it| match it.operation() {
        Operation::LLVMPHI | Operation::LLVMSelect => true,
        Operation::LLVMLoad => !bindings.is_global_handle(value.ty(), it.operand(0)),
        _ => false,
    })
}

impl<'m> MergeGraph<'m> {
    /// Builds the graph for the instructions of one function.
    pub fn new(module: &'m Module, bindings: &Bindings<'m>, body: &[Instruction<'m>]) -> Self {
        let mut stored = FxHashMap::<_, Vec<_>>::default();
        for handle in locally_stored_handles(bindings, body) {
            stored.entry(handle.ty()).or_default().push(handle);
        }
        let (mut graph, mut roots) = (Self::default(), Roots::default());
        for instruction in body.iter().filter(|it| is_merge(bindings, it.value())) {
            let (merge, mut divisor) = (instruction.value(), 0);
            let inputs = match instruction.operation() {
                // The next load of this type is fed only by this one, so the graph grows linearly.
                Operation::LLVMLoad => stored.insert(merge.ty(), vec![merge]).unwrap_or_default(),
                _ => instruction.operands().filter(|it| is_reference(it.ty())).collect(),
            };
            graph.neighbours.entry(merge).or_default();
            for input in inputs {
                let (root, steps) = find_root(module, &mut roots, input, merge);
                divisor = gcd(divisor, steps);
                graph.neighbours.entry(merge).or_default().push(root);
                if is_merge(bindings, root) {
                    graph.neighbours.entry(root).or_default().push(merge);
                }
            }
            graph.divisors.insert(merge, divisor);
        }
        graph
    }

    /// Removes from the graph the web that a merge is in, and returns it.
    pub fn take_web(&mut self, merge: Value<'m>) -> Web<'m> {
        let mut web = Web { merges: Vec::new(), origins: Vec::new(), alignment: 8 };
        let (mut pending, mut seen) = (vec![merge], FxHashSet::from_iter([merge]));
        while let Some(value) = pending.pop() {
            let Some(neighbours) = self.neighbours.remove(&value) else {
                web.origins.push(value);
                continue;
            };
            pending.extend(neighbours.into_iter().filter(|&it| seen.insert(it)));
            web.alignment = gcd(web.alignment, self.divisors.get(&value).copied().unwrap_or(0));
            web.merges.push(value);
        }
        web
    }
}

/// Returns the handles that a function puts in its own variables, by `memcpy` or by `store`.
fn locally_stored_handles<'m>(bindings: &Bindings<'m>, body: &[Instruction<'m>]) -> Vec<Value<'m>> {
    let copied = body.iter().filter_map(|&it| bindings.copied_handles(it)).flatten();
    let stores = body.iter().filter(|it| it.operation() == Operation::LLVMStore);
    let stored = stores.filter_map(|store| {
        let (value, place) = (store.operand(0), store.operand(1));
        (is_resource(value.ty()) && !bindings.is_global_handle(value.ty(), place)).then_some(value)
    });
    copied.map(|it| it.value).chain(stored).collect()
}

/// Peels the steps off an input of `merge`. Returns the merge or origin that is left, and a common
/// divisor of the steps' offsets. `roots` caches the answers.
fn find_root<'m>(
    module: &'m Module,
    roots: &mut Roots<'m>,
    input: Value<'m>,
    merge: Value<'m>,
) -> (Value<'m>, u64) {
    let (mut root, mut divisor, mut path) = (input, 0, Vec::new());
    while let Some(step) = root.as_instruction() {
        if let Some(&known) = roots.get(&root) {
            (root, divisor) = known;
            break;
        }
        let is_gep = step.operation() == Operation::LLVMGetElementPtr;
        if !(is_gep || is_pointer_cast(step) || is_getpointer(step)) {
            break;
        }
        // An unreachable step may use itself, and this provisional entry ends such a cycle.
        roots.insert(root, (merge, 0));
        let strides = is_gep.then(|| module.strides(step)).into_iter().flatten();
        let divisors = strides.map(|(index, scale, bytes)| gcd(scale << low_zeros(index), bytes));
        path.push((root, divisors.fold(0, gcd)));
        root = step.operand(0);
    }
    for (derived, step_divisor) in path.into_iter().rev() {
        divisor = gcd(divisor, step_divisor);
        roots.insert(derived, (root, divisor));
    }
    (root, divisor)
}
