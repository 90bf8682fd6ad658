//! Solves the constraints: chooses a type for each class of sites, and plans the copies.
//!
//! A *site* is a place where a type is written, and a *class* is a set of sites that must have one
//! type. A *containment* says that an op needs one site's type to be a part of another's, as a
//! loaded value's type is the pointee of its pointer. [`constraints`](super::constraints) has the
//! details.
//!
//! Types propagate along containments, from a whole to its parts, and a class keeps the first type
//! that reaches it. Any containment that then does not hold costs a copy, so the order is chosen to
//! need few. A value takes the layout of the place that it is read from or, failing that, of the
//! first place that it is written to:
//!
//! ```text
//! %a = spirv.Load %std140               %a takes the layout of %std140
//! spirv.Store %std430, %a               needs a copy
//! %b = spirv.CompositeConstruct %x, %y
//! spirv.Store %std430, %b               %b takes the layout of %std430, and needs no copy
//! ```
//!
//! Solving changes nothing in the module. Only [`Solution::apply`] does, and it cannot fail.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constraints::{Constraints, Containment, MemoryCopy, Need, Site, SiteId};
use super::copies::{Conversion, Copies, Obstacle};
use super::retyper::Retyper;
use crate::mlir::{Attribute, AttributeExt, Failure, Op, Type};
use crate::spirv;

/// The result of one attempt to solve a module.
pub enum Outcome<'c> {
    Solved(Solution<'c>),
    /// The address of each of these variables must have the same type as a pointer into the middle
    /// of a buffer. That is impossible, because a variable's struct is a `Block` and an inner
    /// struct cannot be one. Once each is wrapped in a new struct, the outer struct is the `Block`.
    MustWrap(Vec<Op<'c>>),
}

/// The changes that lay a module out.
pub struct Solution<'c> {
    /// The new type of each site whose type changes.
    changes: Vec<(Site<'c>, Type<'c>)>,
    copies: Copies<'c>,
    bitcasts: Vec<Op<'c>>,
}

/// Finds the changes that satisfy `constraints`, or reports why there are none.
pub fn solve<'c>(
    constraints: Constraints<'c>,
    retyper: &mut Retyper<'_, 'c>,
) -> Result<Outcome<'c>, Failure> {
    let mut solver = Solver::new(&constraints, retyper);
    solver.assign_all()?;

    let mut copies = Copies::default();
    let mut conflicts = Vec::new();
    for containment in &constraints.containments {
        if let Err(obstacle) = solver.plan_copy(containment, &mut copies)? {
            conflicts.push((containment, obstacle));
        }
    }
    if let Some(&(first, obstacle)) = conflicts.first() {
        let classes = conflicts.iter().map(|(conflict, _)| constraints.classes[conflict.part]);
        let variables = solver.variables_to_wrap(classes);
        if !variables.is_empty() {
            return Ok(Outcome::MustWrap(variables));
        }
        // An `addressof` or an access chain has no choice of result type. So if its result is in
        // conflict, report the op that equates that pointer with another, such as a call.
        let makes_pointer = matches!(first.need, Need::Symbol(_) | Need::PointerToPart(..));
        let merger = constraints.sites[first.part].equated_by.filter(|_| makes_pointer);
        return Err(obstacle.report(merger.unwrap_or(first.op), makes_pointer));
    }
    for &MemoryCopy { op, target, source } in &constraints.memory_copies {
        let [to, from] = [target, source].map(|side| {
            let pointer = solver.type_of(side);
            solver.retyper.part(pointer, &[])
        });
        let planned = copies.split_memory_copy(op, Conversion { from, to }, solver.retyper);
        planned.map_err(|obstacle| obstacle.report(op, false))?;
    }

    let changes = constraints.sites.iter().enumerate().filter_map(|(id, info)| {
        Some((info.site, solver.type_of(id))).filter(|&(_, new)| new != info.old)
    });
    let changes = changes.collect();
    Ok(Outcome::Solved(Solution { changes, copies, bitcasts: constraints.bitcasts }))
}

/// How far a new type propagates.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Only to the results of ops, such as a value that is loaded through a pointer.
    Results,
    /// Also to the operands of ops, such as a value that is stored. Results still come first.
    ResultsAndOperands,
}

/// The worklist algorithm that gives each class its type.
struct Solver<'t, 's, 'c> {
    constraints: &'t Constraints<'c>,
    retyper: &'t mut Retyper<'s, 'c>,
    /// The type of each class that has one so far, at the index of its first site.
    types: Vec<Option<Type<'c>>>,
    /// The containments whose whole has no type yet, by the class of the whole.
    waiting: FxHashMap<SiteId, Vec<&'t Containment<'c>>>,
    /// The containments whose whole has its type, and whose part is a result.
    ready_results: Vec<&'t Containment<'c>>,
    /// The containments whose whole has its type, and whose part is an operand.
    ready_operands: Vec<&'t Containment<'c>>,
}

impl<'t, 's, 'c> Solver<'t, 's, 'c> {
    fn new(constraints: &'t Constraints<'c>, retyper: &'t mut Retyper<'s, 'c>) -> Self {
        let mut waiting = FxHashMap::<_, Vec<_>>::default();
        // The ready lists are stacks, so this order has them popped in program order.
        for containment in constraints.containments.iter().rev() {
            if let Some(whole) = containment.need.whole() {
                waiting.entry(constraints.classes[whole]).or_default().push(containment);
            }
        }
        Self {
            constraints,
            retyper,
            types: vec![None; constraints.sites.len()],
            waiting,
            ready_results: Vec::new(),
            ready_operands: Vec::new(),
        }
    }

    /// Gives every class a type, starting with the classes that have the least choice.
    fn assign_all(&mut self) -> Result<(), Failure> {
        self.assign_symbols()?;
        self.assign_uncopyable_values()?;
        self.propagate(Reach::Results)?;
        self.assign_remaining()
    }

    /// Lays out the global variables and specialization constants.
    fn assign_symbols(&mut self) -> Result<(), Failure> {
        for (id, info) in self.constraints.sites.iter().enumerate() {
            if let Site::Symbol(op) = info.site {
                let new = self.retyper.lay_out_symbol(op, info.old)?;
                // A variable that holds a pointer takes its type from the pointers stored in it.
                if self.retyper.stored_pointer(new) == new {
                    self.assign(id, new);
                }
            }
        }
        Ok(())
    }

    /// Gives their needed types to the values that a copy may not be able to replace.
    fn assign_uncopyable_values(&mut self) -> Result<(), Failure> {
        let containments = &self.constraints.containments;
        // A reference to a specialization constant may be used where SPIR-V requires a constant,
        // and a copy of it would not be one.
        for reference in containments.iter().filter(|it| matches!(it.need, Need::Symbol(_))) {
            if !self.is_pointer(reference.part) {
                self.assign_needed(reference)?;
            }
        }
        // Nothing is known of an op that `collect` has no rule for, so it may be illegal to insert
        // a copy before it. Shared constants and signatures with linkage have the same need.
        for unknown in containments.iter().filter(|it| matches!(it.need, Need::Standalone)) {
            if !self.is_pointer(unknown.part) {
                self.assign_standalone(unknown.part)?;
            }
        }
        Ok(())
    }

    /// Gives types to the classes that are left. A class that is no part of another gets its
    /// standalone type, which then propagates to its parts.
    fn assign_remaining(&mut self) -> Result<(), Failure> {
        let Constraints { sites, classes, containments, .. } = self.constraints;
        let parts = FxHashSet::from_iter(containments.iter().filter_map(|it| {
            // A pointer that is an operand counts as a whole, so the place that it is stored in
            // does not decide its type. No copy could convert it to that type.
            let decides_type = it.operand.is_none() || !self.is_pointer(it.part);
            (decides_type && it.need.whole().is_some()).then(|| classes[it.part])
        }));
        let wholes = || (0..sites.len()).filter(|&site| !parts.contains(&classes[site]));

        // Pointers are first, so that what is read through them has their layout.
        for site in wholes() {
            if self.is_pointer(site) {
                self.assign_standalone(site)?;
                self.propagate(Reach::Results)?;
            }
        }
        self.propagate(Reach::ResultsAndOperands)?;
        // The other wholes are next. What is left after them is in a cycle of containments.
        for site in wholes().chain(0..sites.len()) {
            self.assign_standalone(site)?;
            self.propagate(Reach::ResultsAndOperands)?;
        }
        Ok(())
    }

    /// Propagates types from wholes to parts, until nothing within `reach` is ready.
    fn propagate(&mut self, reach: Reach) -> Result<(), Failure> {
        while let Some(containment) = (self.ready_results.pop())
            .or_else(|| self.ready_operands.pop_if(|_| reach == Reach::ResultsAndOperands))
        {
            self.assign_needed(containment)?;
        }
        Ok(())
    }

    /// Gives the part of `containment` the type that its op needs, unless it has a type already.
    fn assign_needed(&mut self, containment: &Containment<'c>) -> Result<(), Failure> {
        if !self.has_type(containment.part) {
            let needed = self.needed_type(containment)?;
            self.assign(containment.part, needed);
        }
        Ok(())
    }

    /// Gives `site` the type that it would have in no buffer, unless it has a type already.
    fn assign_standalone(&mut self, site: SiteId) -> Result<(), Failure> {
        if !self.has_type(site) {
            let info = &self.constraints.sites[site];
            let standalone = self.retyper.lay_out_value(info.op, info.old)?;
            self.assign(site, standalone);
        }
        Ok(())
    }

    /// Sets the type of the class of `site`, and readies the containments that waited for it.
    fn assign(&mut self, site: SiteId, ty: Type<'c>) {
        let class = self.constraints.classes[site];
        self.types[class] = Some(self.retyper.stored_pointer(ty));
        for containment in self.waiting.remove(&class).unwrap_or_default() {
            match containment.operand {
                Some(_) => self.ready_operands.push(containment),
                None => self.ready_results.push(containment),
            }
        }
    }

    /// Returns the type that the op of `containment` needs. Its whole must have a type.
    fn needed_type(&mut self, containment: &Containment<'c>) -> Result<Type<'c>, Failure> {
        let sites = &self.constraints.sites;
        let Some(whole) = containment.need.whole() else {
            return self.retyper.lay_out_value(containment.op, sites[containment.part].old);
        };
        let new = self.type_of(whole);
        Ok(match &containment.need {
            _ if new == sites[whole].old => sites[containment.part].old,
            Need::Part(_, path) => self.retyper.part(new, path),
            Need::PointerToPart(_, path) => self.retyper.pointer_to_part(new, path),
            Need::Symbol(_) | Need::Standalone => new,
        })
    }

    fn has_type(&self, site: SiteId) -> bool {
        self.types[self.constraints.classes[site]].is_some()
    }

    /// Returns the new type of `site`, whose class must have one.
    fn type_of(&mut self, site: SiteId) -> Type<'c> {
        let chosen = self.types[self.constraints.classes[site]].expect("the class has its type");
        self.retyper.with_stored_pointer(self.constraints.sites[site].old, chosen)
    }

    fn is_pointer(&mut self, site: SiteId) -> bool {
        matches!(self.retyper.read(self.constraints.sites[site].old), spirv::Type::Pointer(..))
    }

    /// Plans a copy if `containment` does not hold. The inner error says why none can be made.
    fn plan_copy(
        &mut self,
        containment: &Containment<'c>,
        copies: &mut Copies<'c>,
    ) -> Result<Result<(), Obstacle>, Failure> {
        let &Containment { op, part, operand, .. } = containment;
        let (needed, chosen) = (self.needed_type(containment)?, self.type_of(part));
        Ok(match (self.constraints.sites[part].site, operand) {
            _ if needed == chosen => Ok(()),
            (Site::Value(_), Some(number)) => copies.convert_operand(
                op,
                number,
                Conversion { from: chosen, to: needed },
                self.retyper,
            ),
            (Site::Value(result), None) => {
                copies.convert_result(result, Conversion { from: needed, to: chosen }, self.retyper)
            }
            // Only a value can be copied. A signature with linkage has its standalone types
            // already, except that a pointer in it takes the type of its class.
            (Site::Symbol(_) | Site::Signature(..), _) => Ok(()),
        })
    }

    /// Returns the variables whose wrapping may resolve the conflicts in `classes`.
    ///
    /// Wrapping a variable changes the type of its address in every class that has it, so this
    /// searches the graph that joins each variable to the classes of its addresses.
    fn variables_to_wrap(&mut self, classes: impl Iterator<Item = SiteId>) -> Vec<Op<'c>> {
        if !self.retyper.is_for_vulkan() {
            return Vec::new();
        }
        let mut neighbours = FxHashMap::<_, Vec<_>>::default();
        for containment in &self.constraints.containments {
            if let Need::Symbol(symbol) = containment.need {
                let class = self.constraints.classes[containment.part];
                neighbours.entry(class).or_default().push(symbol);
                neighbours.entry(symbol).or_default().push(class);
            }
        }
        let (mut pending, mut variables) = (Vec::from_iter(classes), Vec::new());
        while let Some(site) = pending.pop() {
            let Some(next) = neighbours.remove(&site) else { continue };
            match self.constraints.sites[site].site {
                Site::Symbol(_) if !self.can_be_member(site) => continue,
                Site::Symbol(variable) => variables.push(variable),
                _ => {}
            }
            pending.extend(next);
        }
        variables
    }

    /// Whether `variable` is a storage buffer of a sized struct, which another struct can hold.
    fn can_be_member(&mut self, variable: SiteId) -> bool {
        let spirv::Type::Pointer(pointee, spirv::StorageClass::StorageBuffer) =
            self.retyper.read(self.constraints.sites[variable].old)
        else {
            return false;
        };
        self.retyper.is_sized_struct(&pointee)
    }
}

impl<'c> Solution<'c> {
    /// Sets the new types, and emits the copies.
    pub fn apply(self, retyper: &mut Retyper<'_, 'c>) {
        let mut signatures = FxHashMap::default();
        for (site, ty) in self.changes {
            match site {
                Site::Value(value) => value.set_type(ty),
                Site::Symbol(op) => op.set_attribute("type", Attribute::of_type(ty)),
                Site::Signature(function, number) => {
                    let (inputs, results) =
                        signatures.entry(function).or_insert_with(|| function.signature());
                    match number.checked_sub(inputs.len()) {
                        Some(result) => results[result] = ty,
                        None => inputs[number] = ty,
                    }
                }
            }
        }
        for (function, (inputs, results)) in signatures {
            let ty = retyper.context.function_type(&inputs, &results);
            function.set_attribute("function_type", Attribute::of_type(ty));
        }
        self.copies.apply(retyper);
        // The dialect does not allow a cast from a type to itself.
        for cast in self.bitcasts {
            if cast.operand(0).ty() == cast.result().ty() && cast.operand(0) != cast.result() {
                cast.result().replace_with(cast.operand(0));
                retyper.context.builder.erase(cast);
            }
        }
    }
}
