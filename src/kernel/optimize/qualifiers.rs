//! Decorates each buffer with what its kernel does to it, and finds the barriers that need not
//! order buffers.
//!
//! Any two arguments may be one buffer, but a driver assumes that they are not unless both are
//! `Aliased`, and that decoration makes code slower. So a buffer gets it only if sharing could
//! change a result. Otherwise it is `NonWritable` or `NonReadable` where that holds:
//!
//! ```text
//! b[i] = a[i] + 1                   a: NonWritable, b: NonReadable
//! b[i] = 0;  b[i + 1] = a[j]        a and b: Aliased
//! ```
//!
//! [`Order`] has the rules. This file feeds it a kernel's reads, writes and barriers in order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::Access;
use super::addresses::Addresses;
use super::effects::{Effect, Effects};
use crate::kernel::facts::Facts;
use crate::kernel::memory::calls::CallGraph;
use crate::kernel::queries::{is_kernel, may_write};
use crate::mlir::{Attribute, AttributeExt, Context, Op, Type, ops};
use crate::spirv::StorageClass::{PhysicalStorageBuffer, StorageBuffer};
use crate::spirv::facts::order::Order;
use crate::spirv::{self, Member, StorageClassExt};

/// Stands for every buffer that is reached by its address, or by the user's own `spirv` ops.
const OTHER: usize = usize::MAX;

/// A read or a write of a buffer.
#[derive(Clone, Copy)]
struct Touch<'c> {
    /// The number of its array, or [`OTHER`].
    variable: usize,
    /// The access, unless the variable is [`OTHER`].
    access: Option<Access<'c>>,
    reads: bool,
    writes: bool,
}

/// The variables that a function touches, each paired with `true` for a write or `false` for a
/// read. A variable that is both read and written has two entries.
type Summary = FxHashSet<(usize, bool)>;

/// The state of a walk through one kernel.
#[derive(Default)]
struct Walk<'c> {
    order: Order,
    addresses: Addresses<'c>,
    /// The ops whose values have been needed, so that a driver cannot delay them any further.
    settled: FxHashSet<Op<'c>>,
    /// The barriers that may turn out not to need to order buffers.
    barriers: Vec<Op<'c>>,
    /// The buffers that the kernel writes.
    written: FxHashSet<usize>,
    /// Whether the kernel has read one of those yet.
    has_read_written: bool,
}

/// Decorates the buffers of a group of functions.
pub struct Qualifier<'a, 's, 'c> {
    pub context: &'s Context<'c>,
    pub effects: &'a mut Effects<'s, 'c>,
    pub facts: &'a mut Facts<'s, 'c>,
}

impl<'c> Qualifier<'_, '_, 'c> {
    /// Marks all of a kernel's buffers as `Aliased` if it has several and writes any. This is for
    /// `-O0`, where nothing is proved.
    pub fn alias_every_buffer(&mut self, graph: &CallGraph<'c>, group: &[Op<'c>]) {
        let summaries = self.summaries(group);
        for &kernel in group.iter().filter(|&&op| is_kernel(op)) {
            let reached = graph.reached_from(&[kernel]);
            let all = Vec::from_iter(reached.iter().flat_map(|function| &summaries[function]));
            if all.iter().any(|it| it.1) && all.iter().any(|it| it.0 != all[0].0) {
                all.into_iter().for_each(|&(variable, _)| self.mark_aliased(variable));
            }
        }
    }

    /// Decorates the buffers of each kernel in `group`, and adds the barriers that need to order
    /// only workgroup memory to `local_barriers`.
    pub fn qualify_buffers(
        &mut self,
        graph: &CallGraph<'c>,
        group: &[Op<'c>],
        local_barriers: &mut FxHashSet<Op<'c>>,
    ) {
        let summaries = self.summaries(group);
        for &kernel in group.iter().filter(|&&op| is_kernel(op)) {
            let reached = graph.reached_from(&[kernel]);
            let all = Vec::from_iter(reached.iter().flat_map(|function| &summaries[function]));
            let buffers = |writes| {
                FxHashSet::from_iter(
                    all.iter().filter(|it| it.1 == writes).map(|it| self.buffer(it.0)),
                )
            };
            let (read, mut walk) =
                (buffers(false), Walk { written: buffers(true), ..Walk::default() });
            // The walk does not enter helpers, so assume that they may run at any time. Their
            // accesses come first, at unknown places, and their reads are never settled.
            for (number, &(variable, writes)) in
                reached[1..].iter().flat_map(|it| &summaries[it]).enumerate()
            {
                if writes {
                    walk.order.write((variable, None))
                } else {
                    walk.order.read(number, (variable, None))
                }
            }
            self.visit(kernel, false, &mut walk);

            let Walk { order, barriers, written, .. } = walk;
            local_barriers.extend(
                barriers.into_iter().filter(|op| !order.ordering_barriers.contains(&op.address())),
            );
            let mut blocks = FxHashMap::default();
            for &(variable, _) in all {
                let qualifier = match self.buffer(variable) {
                    OTHER => continue,
                    _ if order.aliased.contains(&variable) => {
                        self.mark_aliased(variable);
                        continue;
                    }
                    buffer if !written.contains(&buffer) => "NonWritable",
                    buffer if !read.contains(&buffer) => "NonReadable",
                    _ => continue,
                };
                blocks.extend(self.qualify_block(variable, qualifier));
            }
            let addresses = reached.iter().flat_map(|function| function.walk());
            for op in addresses.filter(|op| op.name() == ops::spirv::MLIR_ADDRESSOF) {
                let ty = op.attribute("variable").and_then(|name| blocks.get(&name));
                ty.inspect(|&&ty| op.result().set_type(ty));
            }
        }
        self.erase_replaced_variables(&summaries);
    }

    /// Returns the number of the first array on the binding of `variable`.
    fn buffer(&self, variable: usize) -> usize {
        self.effects.arrays.get(variable).map_or(OTHER, |array| array.buffer)
    }

    fn mark_aliased(&self, variable: usize) {
        self.effects
            .arrays
            .get(variable)
            .inspect(|array| array.global.set_attribute("aliased", self.context.unit()));
    }

    /// Decorates the member of a variable's block, and returns the variable's symbol and new type.
    /// If the variable itself were decorated, NVIDIA's driver would apply that to every later
    /// variable of its type too.
    fn qualify_block(&self, variable: usize, qualifier: &str) -> Option<(Attribute<'c>, Type<'c>)> {
        let global = self.effects.arrays[variable].global;
        let old = self.context.spirv_type(global.type_attribute("type")?).ok()?;
        let spirv::Type::Pointer(block, class) = old else { return None };
        let spirv::Type::Struct(block) = &*block else { return None };
        let qualified =
            |member: &Member| Member { decorations: vec![qualifier.into()], ..member.clone() };
        let block = spirv::Type::structure(block.members.iter().map(qualified).collect());
        let ty = self.context.mlir_type(&block.pointer(class));
        global.set_attribute("type", Attribute::of_type(ty));
        Some((self.context.symbol_ref(&global.symbol_name()?), ty))
    }

    /// Erases each buffer variable that is now accessed only through its wider aliases. One whose
    /// cells are not 32-bit numbers stays, as it is what declares their storage capability.
    fn erase_replaced_variables(&self, summaries: &FxHashMap<Op<'c>, Summary>) {
        let used = FxHashSet::from_iter(summaries.values().flatten().map(|it| it.0));
        let arrays = &self.effects.arrays;
        let replaced = used.iter().copied().filter(|&number| self.buffer(number) != number);
        for number in FxHashSet::from_iter(replaced.map(|alias| arrays[alias].buffer)) {
            let has_word_cells =
                matches!(arrays[number].cell, spirv::Type::Scalar(scalar) if scalar.bits() == 32);
            if has_word_cells && !used.contains(&number) {
                self.context.builder.erase(arrays[number].global);
            }
        }
    }

    fn summaries(&mut self, group: &[Op<'c>]) -> FxHashMap<Op<'c>, Summary> {
        let mut summary = |function: Op<'c>| {
            let touches = function.walk().filter_map(|op| self.touch(op));
            let kinds = |it: Touch| {
                [it.reads.then_some((it.variable, false)), it.writes.then_some((it.variable, true))]
            };
            touches.flat_map(kinds).flatten().collect()
        };
        group.iter().map(|&function| (function, summary(function))).collect()
    }

    /// Returns how `op` touches a buffer, if it does.
    fn touch(&mut self, op: Op<'c>) -> Option<Touch<'c>> {
        match self.effects.of(op) {
            Effect::Access(access) => {
                let (reads, writes) = (access.reads(), access.writes());
                match self.effects.arrays[access.array].class {
                    StorageBuffer => {
                        Some(Touch { variable: access.array, access: Some(access), reads, writes })
                    }
                    PhysicalStorageBuffer => {
                        Some(Touch { variable: OTHER, access: None, reads, writes })
                    }
                    _ => None,
                }
            }
            Effect::Fence => {
                let mut classes =
                    op.operands().filter_map(|operand| self.effects.class_of(operand));
                let (reads, writes) = (op.name() != ops::spirv::STORE, may_write(op));
                classes.any(|class| class.is_buffer()).then_some(Touch {
                    variable: OTHER,
                    access: None,
                    reads,
                    writes,
                })
            }
            _ => None,
        }
    }

    /// Feeds the ops inside `parent` to the walk's order. `is_in_loop` says that their writes have
    /// been fed to it already, as a write in a loop also precedes the next iteration's reads.
    fn visit(&mut self, parent: Op<'c>, is_in_loop: bool, walk: &mut Walk<'c>) {
        // A function of several blocks may have a loop among them.
        let may_repeat = match parent.name() {
            ops::scf::IF => false,
            _ => !parent.is_function() || parent.blocks().nth(1).is_some(),
        };
        if may_repeat && !is_in_loop {
            let writes = parent.walk().filter_map(|op| self.touch(op)).filter(|it| it.writes);
            writes.for_each(|it| walk.order.write((it.variable, None)));
        }
        for block in parent.blocks() {
            for op in block.ops() {
                // A driver may delay a load until a write, a fence or control flow needs its value.
                // Another load, or a store to a local variable, may itself be delayed.
                match self.effects.of(op) {
                    Effect::Pure => continue,
                    Effect::Access(access) if !access.writes() => {}
                    Effect::Access(access) => access.ops().for_each(|op| walk.settle_operands(op)),
                    Effect::Private if op.dialect() != "scf" => {}
                    _ => walk.settle_operands(op),
                }
                if op.name() != ops::gpu::BARRIER && self.effects.synchronizes(op) {
                    // The op may be a call that does not always reach its barrier, so it must not
                    // take over the work of an earlier barrier. Give it a block number of its own.
                    walk.order.barrier(op.address(), op.address().wrapping_add(1));
                }
                if let Some(touch) = self.touch(op) {
                    self.visit_touch(op, touch, walk);
                } else if op.name() == ops::gpu::BARRIER {
                    walk.barrier(op, block.first_op().map_or(0, Op::address));
                } else if op.blocks().next().is_some() {
                    self.visit(op, is_in_loop || may_repeat, walk);
                }
            }
        }
    }

    fn visit_touch(&mut self, op: Op<'c>, touch: Touch<'c>, walk: &mut Walk<'c>) {
        // A place only serves to prove that the variable need not be `Aliased`, so it is not
        // computed for one that is `Aliased` already.
        let access = touch.access.filter(|_| !walk.order.aliased.contains(&touch.variable));
        let place = access.map(|access| {
            walk.addresses.describe(self.facts, &self.effects.arrays[access.array], access).place
        });
        if touch.writes {
            walk.order.write((touch.variable, place));
        } else {
            walk.order.read(op.address(), (touch.variable, place));
            walk.has_read_written |= walk.written.contains(&self.buffer(touch.variable));
        }
    }
}

impl<'c> Walk<'c> {
    /// Tells the order that every value which `op` depends on is needed by now.
    fn settle_operands(&mut self, op: Op<'c>) {
        let mut pending = vec![op];
        while let Some(op) = pending.pop() {
            for source in op.operands().filter_map(|operand| operand.defining_op()) {
                if self.settled.insert(source) {
                    self.order.settle(source.address());
                    pending.push(source);
                }
            }
        }
    }

    /// Records a `gpu.barrier`. It must order buffers if the kernel has read a buffer that it also
    /// writes, because another invocation's later write could otherwise overtake that read.
    fn barrier(&mut self, op: Op<'c>, block: usize) {
        self.order.barrier(op.address(), block);
        self.barriers.extend((!self.has_read_written).then_some(op));
    }
}
