//! The input and the output of [`plan`](super::plan).
//!
//! The input is a list of [`Block`]s, with phis expressed as arguments on edges. The output is a
//! list of [`Region`]s, each a small graph of [`Node`]s whose [`Step`]s refer to the original
//! blocks and to inner regions. Blocks, nodes and regions are named by their indices. An `if` with
//! no `else` is planned like this:
//!
//! ```text
//! block 0: merge 2, to 1 or 2     region 0, node 0: Body(0), to Node(1)
//! block 1: to 2                             node 1: Region(1), Body(2), return
//! block 2: return                 region 1, node 0: block 0's branch, to Node(1) or Merge(0)
//!                                           node 1: Body(1), to Merge(0)
//! ```

use smallvec::SmallVec;

use crate::spirv::words::Id;

/// How deeply constructs may nest. SPIR-V guarantees 1,023 ("Universal Limits").
pub const MAX_NESTING: usize = 1024;

/// How many arguments a function's edges may gain. Every edge to a merge must pass an argument for
/// each value that any edge to it carries, so the total can be quadratic.
pub const MAX_ADDED_ARGUMENTS: usize = 1 << 21;

/// The type id of the boolean flags for early exits. It is a placeholder, because the module might
/// not declare a boolean type.
pub const FLAG_TYPE: Id = 0;

/// The id of a value, with the id of its type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Typed {
    pub id: Id,
    pub ty: Id,
}

/// What an edge passes for one parameter of its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Id(Id),
    /// An undefined value of this type.
    Undefined(Id),
    /// A constant that tells whether an early exit is being taken.
    Flag(bool),
}

pub type Arguments = SmallVec<[Argument; 2]>;

/// A block of the function. The first is its entry.
#[derive(Default)]
pub struct Block {
    pub phis: Vec<Typed>,
    /// Whether it has no instructions that become ops, apart from its terminator.
    pub is_empty: bool,
    pub merge: Option<Merge>,
    /// What its terminator takes: a condition, a selector or a value to return.
    pub operand: Option<Id>,
    /// Each target, with a value for each of that block's phis.
    pub edges: SmallVec<[(usize, Arguments); 1]>,
}

/// The operands of an `OpSelectionMerge` or an `OpLoopMerge`.
#[derive(Clone, Copy)]
pub struct Merge {
    pub block: usize,
    /// A loop's continue target. A selection has none.
    pub continue_target: Option<usize>,
}

/// What the planner needs to know of a function's values.
pub trait Values {
    /// Returns where a value is defined, or `None` if that is outside the blocks or the value is
    /// rematerialised.
    fn definition(&self, id: Id) -> Option<Definition>;
    /// Returns whether the value is rematerialised at each use, as a constant is.
    fn is_rematerialized(&self, id: Id) -> bool;
    /// Returns each value that an instruction uses outside its defining block, with the user's
    /// block. Uses by phis and terminators can be left out, because the planner finds those itself.
    fn cross_block_uses(&self) -> &[(Id, usize)];
}

/// Where a value is defined.
pub struct Definition {
    pub block: usize,
    pub ty: Id,
    pub is_phi: bool,
    /// A number that orders the definitions as the function does.
    pub position: usize,
}

/// Why a function cannot be planned. The first is invalid input, and the others are limits.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// This block is entered from two constructs.
    Unstructured(usize),
    /// This header is nested deeper than [`MAX_NESTING`].
    TooDeep(usize),
    /// The construct with this header exceeds [`MAX_ADDED_ARGUMENTS`].
    TooManyValues(usize),
}

/// A function's body, a selection or a loop, with one way in and one way out.
#[derive(Default)]
pub struct Region {
    /// The block whose merge instruction declares it. It is 0 for the function's body.
    pub header: usize,
    /// Its blocks. Each comes after those that dominate it.
    pub nodes: Vec<Node>,
    /// The parameters of its merge, which are its first results.
    pub parameters: Vec<Typed>,
    /// Its other results, which are defined on every path to the merge.
    pub passed: Vec<Typed>,
    /// The node that it is a step of.
    pub(super) parent: Place,
    /// The number of the first region after it that is not inside it.
    pub(super) end: usize,
}

/// A node, identified by its region and its index there.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Place {
    pub(super) region: usize,
    pub(super) node: usize,
}

/// A block of a region.
#[derive(Default)]
pub struct Node {
    pub parameters: Vec<Typed>,
    pub steps: SmallVec<[Step; 2]>,
    pub exit: Exit,
    /// The key to sort nodes by when they are emitted, which reproduces the order of MLIR's
    /// deserializer.
    pub rank: usize,
}

/// A part of a node's contents.
#[derive(Clone, Copy)]
pub enum Step {
    /// The instructions of this block, without its phis and its terminator.
    Body(usize),
    /// The id `new` becomes another name for the value `old`.
    Bind { new: Id, old: Id },
    /// The inner region with this index.
    Region(usize),
}

/// The terminator of a node.
#[derive(Clone, Default)]
pub struct Exit {
    /// The block whose terminator this is. If there is none, it is a new branch, which is
    /// conditional if it has an operand.
    pub block: Option<usize>,
    pub operand: Option<Id>,
    pub edges: SmallVec<[Edge; 1]>,
}

impl Exit {
    pub(super) fn jump(edge: Edge) -> Self {
        Self { block: None, operand: None, edges: [edge].into() }
    }
}

/// A branch's target, with an argument for each of the target's parameters.
#[derive(Clone)]
pub struct Edge {
    pub to: Target,
    pub arguments: Arguments,
}

/// Where an edge leads, which is always within its own region.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Node(usize),
    /// The region's merge. The number says where control goes afterwards: 0 for the merge block
    /// itself, and n for the nth early exit.
    Merge(usize),
}

/// What is left of [`MAX_ADDED_ARGUMENTS`].
pub(super) struct Budget(pub usize);

impl Budget {
    /// Accounts for `count` more arguments on each of `edges` edges, in the construct with this
    /// header.
    pub(super) fn spend(&mut self, count: usize, edges: usize, header: usize) -> Result<(), Fault> {
        self.0 =
            self.0.checked_sub(count.saturating_mul(edges)).ok_or(Fault::TooManyValues(header))?;
        Ok(())
    }
}

/// Counts the edges that leave a region.
pub(super) fn edges_to_merge(nodes: &[Node]) -> usize {
    nodes
        .iter()
        .flat_map(|node| &node.exit.edges)
        .filter(|edge| matches!(edge.to, Target::Merge(_)))
        .count()
}

/// Returns `values` as an edge's arguments.
pub(super) fn ids(values: &[Typed]) -> Arguments {
    values.iter().map(|value| Argument::Id(value.id)).collect()
}
