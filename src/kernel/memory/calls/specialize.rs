//! Copies helper functions, so that each copy knows its kernel and its buffers.
//!
//! Vulkan has no pointers to pass, so a helper names its callers' buffers directly. One body for
//! all callers would have to branch among all of their buffers at every access. Instead, each
//! distinct list of buffers gets an *instance* of the helper:
//!
//! ```text
//! call @scale(%a)                 call @scale(%a)
//! call @scale(%b)           =>    call @scale_1(%b)
//! call @scale(%row_of_a)          call @scale(%row_of_a)
//! ```
//!
//! A helper that has subgroup ops or workgroup reductions depends on its kernel's workgroup, so
//! each kernel gets its own instance of that too. All the instances are planned on the original
//! functions before any is copied.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::CallGraph;
use crate::kernel::memory::cursor::Result;
use crate::kernel::queries::{is_matrix_op, is_memref, viewed};
use crate::mlir::{AttributeExt, Context, Op, Place, SYMBOL_NAME, Value, ops};
use crate::passes::symbols::Symbols;

/// How many ops may be copied in all. Nested helpers can have exponentially many instances.
const MAX_CLONED_OPS: usize = 1 << 19;

/// What a memref is a view of, as far as can be told without running the kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Buffer<'c> {
    /// A value in the instance that has this number.
    Value(usize, Value<'c>),
    /// The `memref.global` of this name.
    Global(&'c [u8]),
}

/// A function, specialized for some of its callers.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Instance<'c> {
    function: Op<'c>,
    /// The kernel, or other uncalled function, that it serves. None if it can serve all.
    root: Option<Op<'c>>,
    /// The buffer of each memref parameter. It is empty for a root, for a function that takes no
    /// memrefs, and for an instance that callers with different buffers share.
    buffers: Rc<[Buffer<'c>]>,
}

/// Finds the instances that the roots need, without changing the IR.
struct Planner<'g, 'c> {
    graph: &'g CallGraph<'c>,
    /// The functions that two kernels cannot share.
    unshared: FxHashSet<Op<'c>>,
    instances: Vec<Instance<'c>>,
    /// The position of each instance in `instances`.
    numbers: FxHashMap<Instance<'c>, usize>,
    /// The size in ops of each function that has an instance already. The first instance keeps the
    /// original body, so only the later ones count against the limit.
    sizes: FxHashMap<Op<'c>, usize>,
    /// The number of ops that are copied to tell buffers apart, which is an optimisation.
    specialized_ops: usize,
    /// The number of ops that are copied to tell kernels apart, which is necessary.
    unshared_ops: usize,
}

/// Whether what `op` becomes depends on its kernel's workgroup or subgroups.
pub fn depends_on_workgroup(op: Op) -> bool {
    is_matrix_op(op)
        || matches!(
            op.name(),
            ops::gpu::LANE_ID
                | ops::gpu::SUBGROUP_BROADCAST
                | ops::gpu::SUBGROUP_ID
                | ops::gpu::SUBGROUP_REDUCE
                | ops::gpu::SUBGROUP_SIZE
                | ops::gpu::NUM_SUBGROUPS
                | ops::gpu::SHUFFLE
                | ops::gpu::ROTATE
                | ops::gpu::ALL_REDUCE
        )
}

/// Makes the instances of each helper, and redirects each call to its own. Recursion is an error.
pub fn give_each_kernel_its_callees<'c>(context: &Context<'c>, module: Op<'c>) -> Result<()> {
    let graph = CallGraph::of(module);
    let roots = graph.roots();
    let uncalled = FxHashSet::from_iter(&roots);
    let mut unshared = FxHashSet::default();
    for function in graph.callees_first()?.into_iter().filter(|op| !uncalled.contains(op)) {
        if function.signature().0.into_iter().any(is_memref)
            || function.walk().any(depends_on_workgroup)
            || graph.calls_in(function).iter().any(|(_, callee)| unshared.contains(callee))
        {
            // A declaration has no body to copy.
            unshared.extend(function.blocks().next().map(|_| function));
        }
    }
    if unshared.is_empty() {
        return Ok(());
    }

    let root = |&function| Instance { function, root: Some(function), buffers: Rc::default() };
    let mut planner = Planner {
        graph: &graph,
        unshared,
        instances: roots.iter().map(root).collect(),
        numbers: FxHashMap::default(),
        sizes: FxHashMap::default(),
        specialized_ops: 0,
        unshared_ops: 0,
    };
    // Planning the calls of one instance may add more instances, which are planned in turn.
    let mut callees = Vec::new();
    while callees.len() < planner.instances.len() {
        callees.push(planner.plan_calls(callees.len())?);
    }

    copy_instances(context, module, &graph, &planner.instances, callees);
    Ok(())
}

/// Gives each instance a body, and redirects its calls to the instances that `callees` lists for
/// it. The first instance of a function keeps the original.
fn copy_instances<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    graph: &CallGraph<'c>,
    instances: &[Instance<'c>],
    callees: Vec<Vec<usize>>,
) {
    let mut symbols = Symbols::of(&[module]);
    let mut last_copies = FxHashMap::default();
    let bodies = Vec::from_iter(instances.iter().map(|&Instance { function, .. }| {
        let body = last_copies.get(&function).map_or(function, |&last| {
            let copy = function.clone_to(Place::After(last));
            let name = symbols.fresh(&function.symbol_name().unwrap_or_default());
            copy.set_attribute(SYMBOL_NAME, context.string(&name));
            copy
        });
        last_copies.insert(function, body);
        body
    }));
    for (body, callees) in bodies.iter().zip(callees) {
        for (call, number) in body.walk().filter(|&op| graph.callee(op).is_some()).zip(callees) {
            let name = bodies[number].symbol_name().unwrap_or_default();
            call.set_attribute("callee", context.symbol_ref(&name));
        }
    }
}

impl<'c> Planner<'_, 'c> {
    /// Returns the instance that each call in the instance of this number goes to.
    fn plan_calls(&mut self, number: usize) -> Result<Vec<usize>> {
        let caller = self.instances[number].clone();
        let parameters = caller.function.blocks().take(1).flat_map(|entry| entry.arguments());
        let parameters = parameters.filter(|parameter| is_memref(parameter.ty()));
        let mut known = FxHashMap::from_iter(parameters.zip(caller.buffers.iter().copied()));
        let calls = self.graph.calls_in(caller.function).iter().map(|&(call, function)| {
            if !self.unshared.contains(&function) {
                return self.instance(call, Instance { function, root: None, buffers: [].into() });
            }
            let memrefs = call.operands().filter(|operand| is_memref(operand.ty()));
            let buffers = memrefs.map(|memref| buffer_of(memref, number, &mut known)).collect();
            self.instance(call, Instance { function, root: caller.root, buffers })
        });
        calls.collect()
    }

    /// Returns the number of the instance `wanted`, and adds it if it is new. Once half of the
    /// limit is spent, calls share an instance that takes any buffers.
    fn instance(&mut self, call: Op<'c>, wanted: Instance<'c>) -> Result<usize> {
        if let Some(&number) = self.numbers.get(&wanted) {
            return Ok(number);
        }
        match self.sizes.get(&wanted.function) {
            None => drop(self.sizes.insert(wanted.function, wanted.function.walk().count())),
            Some(size) if wanted.buffers.is_empty() => self.unshared_ops += size,
            Some(size) if self.specialized_ops + size <= MAX_CLONED_OPS / 2 => {
                self.specialized_ops += size
            }
            Some(_) => return self.instance(call, Instance { buffers: [].into(), ..wanted }),
        }
        if self.specialized_ops + self.unshared_ops > MAX_CLONED_OPS {
            return Err(call.fail(over_limit!(
                "cannot lower '{}': each kernel needs its own copy of the functions that \
                 take memrefs, which passes the limit of {MAX_CLONED_OPS} ops; compile fewer \
                 kernels at once",
                call.name()
            )));
        }
        self.numbers.insert(wanted.clone(), self.instances.len());
        self.instances.push(wanted);
        Ok(self.instances.len() - 1)
    }
}

/// Follows `memref` back through its views to its buffer. `known` caches the answers for the
/// instance of this number.
fn buffer_of<'c>(
    mut memref: Value<'c>,
    instance: usize,
    known: &mut FxHashMap<Value<'c>, Buffer<'c>>,
) -> Buffer<'c> {
    let mut path = FxHashSet::default();
    // Views in a block that nothing reaches may form a cycle.
    while !known.contains_key(&memref) && path.insert(memref) {
        memref = viewed(memref).unwrap_or(memref);
    }
    let global = memref.defining_op().filter(|op| op.name() == ops::memref::GET_GLOBAL);
    let global = global.and_then(|op| op.attribute("name")?.to_name()).map(Buffer::Global);
    let buffer = known.get(&memref).copied().or(global).unwrap_or(Buffer::Value(instance, memref));
    known.extend(path.into_iter().map(|view| (view, buffer)));
    buffer
}
