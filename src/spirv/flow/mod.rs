//! Turns a function's blocks and merge instructions into nested regions.
//!
//! In SPIR-V a block may leave several constructs at once, by `break` or `continue`, and a
//! value may be used outside the construct that defines it. A *region* allows neither: it is
//! left only through its merge, and gives out values only as results. So
//!
//! - an early exit sets a flag and goes to its region's merge, after which a branch on the
//!   flag goes on to the real target ([`exits`]);
//! - a value that is used outside becomes a result of each region around it ([`escapes`]).
//!
//! A result keeps the id of the value that it carries. Whoever follows the plan
//! binds the id anew there, and no use needs renaming.

mod dominators;
mod escapes;
mod exits;
mod regions;
#[cfg(feature = "passes")]
pub mod structure;

use smallvec::SmallVec;

#[cfg(feature = "passes")]
pub use self::dominators::postorder;
use super::words::Id;

/// How deeply constructs may nest. SPIR-V itself promises 1,023.
pub const MAX_NESTING: usize = 1024;

/// How many arguments a function's edges may gain. Each edge to a merge carries what any of them does.
pub const MAX_ADDED_ARGUMENTS: usize = 1 << 21;

/// The id that stands for the type of flags, which a module may not have declared.
pub const FLAG_TYPE: Id = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Typed {
    pub id: Id,
    pub ty: Id,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Id(Id),
    /// Of this type.
    Undefined(Id),
    Flag(bool),
}

pub type Arguments = SmallVec<[Argument; 2]>;

/// A block of the function. The first is its entry.
#[derive(Default)]
pub struct Block {
    pub phis: Vec<Typed>,
    /// Whether it has no instructions that become ops, but for its terminator.
    pub is_empty: bool,
    pub merge: Option<Merge>,
    /// What its terminator takes: a condition, a selector or a value to return.
    pub operand: Option<Id>,
    /// Each target, with a value for each of that block's phis.
    pub edges: SmallVec<[(usize, Arguments); 1]>,
}

#[derive(Clone, Copy)]
pub struct Merge {
    pub block: usize,
    /// None for a selection.
    pub continue_target: Option<usize>,
}

/// What the planner needs to know of a function's values.
pub trait Values {
    /// None for a value from outside the blocks.
    fn definition(&self, id: Id) -> Option<Definition>;
    /// Whether each use makes the value anew, as for a constant.
    fn is_remade(&self, id: Id) -> bool;
    /// Each value that an instruction uses outside its defining block, with the user's block.
    fn distant_uses(&self) -> &[(Id, usize)];
}

pub struct Definition {
    pub block: usize,
    pub ty: Id,
    pub is_phi: bool,
    /// It increases through the function.
    pub position: usize,
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// This block is entered from two constructs.
    Unstructured(usize),
    /// This block is a header past [`MAX_NESTING`].
    TooDeep(usize),
    /// The construct of this header passes [`MAX_ADDED_ARGUMENTS`].
    TooManyValues(usize),
}

/// The first region is the function's body. Each comes before those inside it.
/// Values that the function does not have get the ids after `last_id`.
pub fn plan(
    blocks: &mut [Block],
    values: &impl Values,
    last_id: &mut Id,
) -> Result<Vec<Region>, Fault> {
    let mut budget = Budget(MAX_ADDED_ARGUMENTS);
    let (mut regions, places) = regions::find(blocks, values, last_id, &mut budget)?;
    escapes::route(&mut regions, &places, values, &mut budget)?;
    Ok(regions)
}

#[derive(Default)]
pub struct Region {
    /// The block whose merge instruction declares it.
    pub header: usize,
    /// Each comes after those that dominate it.
    pub nodes: Vec<Node>,
    /// What edges give to its merge. They are its first results.
    pub parameters: Vec<Typed>,
    /// Its other results, which are defined on every path to the merge.
    pub passed: Vec<Typed>,
    /// The node that it is a step of.
    parent: Place,
    /// The number of the first region after it that is not inside it.
    end: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Place {
    region: usize,
    node: usize,
}

/// A block of a region.
#[derive(Default)]
pub struct Node {
    pub parameters: Vec<Typed>,
    pub steps: SmallVec<[Step; 2]>,
    pub exit: Exit,
    /// Nodes are to be listed in the order of this.
    pub rank: usize,
}

#[derive(Clone, Copy)]
pub enum Step {
    /// This block's instructions, but for its phis and its terminator.
    Body(usize),
    Bind {
        new: Id,
        old: Id,
    },
    Region(usize),
}

#[derive(Clone, Default)]
pub struct Exit {
    /// The block whose terminator this is. With none, it is a branch: on the operand, if there is one.
    pub block: Option<usize>,
    pub operand: Option<Id>,
    pub edges: SmallVec<[Edge; 1]>,
}

impl Exit {
    fn jump(edge: Edge) -> Self {
        Self { block: None, operand: None, edges: [edge].into() }
    }
}

#[derive(Clone)]
pub struct Edge {
    pub to: Target,
    pub arguments: Arguments,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Node(usize),
    /// The merge. It is on the way to the region's exit of this number, where 0 is the merge block itself.
    Merge(usize),
}

/// What is left of [`MAX_ADDED_ARGUMENTS`].
struct Budget(usize);

impl Budget {
    /// For `count` more arguments on each of a construct's `edges`.
    fn spend(&mut self, count: usize, edges: usize, header: usize) -> Result<(), Fault> {
        self.0 =
            self.0.checked_sub(count.saturating_mul(edges)).ok_or(Fault::TooManyValues(header))?;
        Ok(())
    }
}

fn edges_to_merge(nodes: &[Node]) -> usize {
    nodes
        .iter()
        .flat_map(|node| &node.exit.edges)
        .filter(|edge| matches!(edge.to, Target::Merge(_)))
        .count()
}

fn ids(values: &[Typed]) -> Arguments {
    values.iter().map(|value| Argument::Id(value.id)).collect()
}
