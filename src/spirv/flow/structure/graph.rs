//! The input and the output of the structurizer.
//!
//! A front end describes a function as a [`Graph`] of numbered *blocks*. It gets back a
//! [`Structure`] of *nodes*, which are the blocks of the SPIR-V function. Some nodes hold a block's
//! instructions, and the rest are new headers, merges and guards.

use smallvec::SmallVec;

use crate::spirv::flow::dominators::Dominators;

/// How deeply constructs may nest. SPIR-V guarantees 1,023 ("Universal Limits"), and a few are left
/// for constructs inside a block's own code.
pub const MAX_DEPTH: usize = 1000;

/// A function's blocks. The first is its entry, and has no predecessor.
#[derive(Default)]
pub struct Graph {
    pub successors: Vec<Vec<usize>>,
    /// Whether each block has a convergent operation, such as a subgroup instruction, for which it
    /// matters which invocations run it together.
    pub is_convergent: Vec<bool>,
    /// Pairs of a block and a loop's header, where the block must run inside an iteration of that
    /// loop even though it does not branch back.
    pub loop_members: Vec<(usize, usize)>,
}

/// Why a graph cannot be structured. The first is unsupported input, and the second is a limit.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// This block is one of several ways into a cycle.
    Irreducible(usize),
    /// This block heads a loop that is nested deeper than [`MAX_DEPTH`].
    TooDeep(usize),
}

/// A block of the result.
#[derive(Default)]
pub struct Node {
    /// The block whose instructions it has.
    pub block: Option<usize>,
    /// The guarded block whose number it stores, at its end.
    pub pending: Option<usize>,
    pub merge: Option<Merge>,
    pub exit: Exit,
}

/// The merge instruction of a node that heads a construct.
#[derive(Clone, Copy, PartialEq)]
pub enum Merge {
    /// A selection that merges at this node.
    Selection(usize),
    /// A loop. `merge` and `continue_target` are nodes, and `header` is the graph's block.
    Loop { merge: usize, continue_target: usize, header: usize },
}

/// The terminator of a node.
#[derive(Default)]
pub enum Exit {
    #[default]
    Unreachable,
    Jump(usize),
    /// The block's own terminator, with a node for each of its successors.
    Own(SmallVec<[usize; 2]>),
    /// A guard's test. It branches to the first node if the guard variable holds this block's
    /// number, and otherwise to the second.
    IfPending(usize, [usize; 2]),
}

impl Exit {
    pub(super) fn targets(&self) -> &[usize] {
        match self {
            Self::Unreachable => &[],
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Own(targets) => targets,
            Self::IfPending(_, targets) => targets,
        }
    }
}

/// A function with structured control flow.
pub struct Structure {
    pub nodes: Vec<Node>,
    /// The nodes in use, in the order in which to write them. Each comes after the nodes that
    /// dominate it, and each block comes after those that dominate it in the [`Graph`].
    pub order: Vec<usize>,
    /// Whether each block is guarded.
    pub is_guarded: Vec<bool>,
    /// The dominator tree of the nodes. A guard can separate a value from uses that it dominated in
    /// the graph, and the front end must then pass it through a variable.
    pub dominators: Dominators,
}

impl Structure {
    /// Returns whether the function needs the variable that guards test.
    pub fn has_guards(&self) -> bool {
        self.is_guarded.contains(&true)
    }
}
