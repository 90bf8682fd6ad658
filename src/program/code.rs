//! Host code, in the form that the runtime interprets.
//!
//! It mirrors MLIR's core ops, with everything that was a pointer or a name turned into a number:
//! values are registers, and regions, blocks, functions and kernels are positions in lists. Types
//! are kept only where they change what an instruction does.
//!
//! ```text
//! %c = arith.constant 1 : i32          r1 = Number(1)
//! %y = arith.addi %x, %c : i32         r2 = Arithmetic(AddI, Int(32), Int(32)) r0, r1
//! return %y : i32                      Yield r2
//! ```

use serde::{Deserialize, Serialize};

use super::element::{Element, Lane};
use crate::predicate::{FloatPredicate, IntPredicate};
use crate::reflection::Layout;

/// The number of a value in its function.
pub type Register = usize;

/// A `func.func` that has a body.
#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Its parameters, if it is an entry point, which callers outside the program may call.
    pub parameters: Option<Vec<Parameter>>,
    /// The type of each result that is a number or a vector, and `None` for a memref.
    pub results: Vec<Option<Element>>,
    pub register_count: usize,
    /// All its regions, of which the first is its body. An instruction names one by its position
    /// here.
    pub regions: Vec<Region>,
}

/// A parameter that a caller outside the program passes an array for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub ty: Shaped,
    /// Whether it is a number or a vector, rather than a memref. Its type then has no dimensions.
    pub is_value: bool,
}

/// The type of a ranked memref.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shaped {
    pub element: Element,
    /// The size of each dimension, or `None` where that is dynamic.
    pub sizes: Vec<Option<i64>>,
    /// Its offset and strides, or `None` if its elements are in row-major order with no gaps.
    pub layout: Option<Layout>,
}

/// The blocks of a region. The first is its entry.
pub type Region = Vec<Block>;

/// A basic block, which ends in a `Yield`, a `Branch`, or an `Assert` that always fails.
#[derive(Serialize, Deserialize)]
pub struct Block {
    pub arguments: Vec<Register>,
    pub instructions: Vec<Instruction>,
}

/// One op.
#[derive(Serialize, Deserialize)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operands: Vec<Register>,
    pub results: Vec<Register>,
    /// The registers of memrefs that nothing needs after it, so that their memory can be freed.
    pub last_uses: Vec<Register>,
    /// The number of its source location in the program.
    pub location: usize,
}

/// What an instruction does. Unless noted, its operands are those of the op that it stands for.
#[derive(Serialize, Deserialize)]
pub enum Opcode {
    /// A constant number, by its bits.
    Number(u64),
    /// A constant that is no number, laid out as in a buffer.
    Bytes(Vec<u8>),
    /// Returns its operands. It stands for ops that need no work here, such as `memref.dealloc`. If
    /// the op has more results than operands, the extra one is an async token that nothing reads.
    Identity,
    Select,
    /// An operation on operands of the first type, for a result of the second.
    Arithmetic(Arithmetic, Lane, Lane),
    Memory(MemoryOp),

    /// Ends a region, and passes its operands to the instruction or the caller that ran the region.
    Yield,
    /// Jumps to `targets[i + 1]` if the first operand is `cases[i]`, and otherwise to `targets[0]`.
    /// The last operands are the arguments of each target in turn.
    Branch {
        cases: Vec<u64>,
        targets: Vec<usize>,
    },
    /// An `scf.if`, with its then and else regions.
    If([usize; 2]),
    /// An `scf.for`, with the type of its counter.
    For {
        body: usize,
        counter: Lane,
        is_unsigned: bool,
    },
    /// An `scf.while`, with its before and after regions.
    While([usize; 2]),
    /// Runs a region once.
    Region(usize),
    /// Calls the function of this number.
    Call(usize),
    Library(Library),
    /// Launches a kernel. The operands are three counts of workgroups, and then the kernel's
    /// arguments. With `is_in_parts`, the launch may be split into several dispatches. The kernel
    /// is then also given the id of each dispatch's first workgroup, and the counts of the whole
    /// launch.
    Launch {
        kernel: usize,
        is_in_parts: bool,
    },
    /// Stops the program with this message, unless it has an operand that is true.
    Assert(String),
    /// Prints its operand if it has one, with this type and these vector sizes, and then the text.
    Print {
        value: Option<(Element, Vec<u32>)>,
        text: String,
    },
}

/// The ops of `arith` and `math` that host code computes itself. Most have their op's name.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum Arithmetic {
    AddI, SubI, MulI, DivSI, DivUI, RemSI, RemUI, AndI, OrI, XorI, ShlI, ShrSI, ShrUI,
    MinSI, MinUI, MaxSI, MaxUI, AbsI, CtPop, CtLz, CtTz,
    AddF, SubF, MulF, DivF, RemF, NegF, MinimumF, MaximumF, MinNumF, MaxNumF, AbsF, CopySign, Fma,
    Ceil, Floor, Round, RoundEven, Trunc, Sqrt, RSqrt, Cbrt, PowF, Exp, Exp2, ExpM1, Log, Log2, Log10,
    Log1P, Sin, Cos, Tan, ASin, ACos, ATan, ATan2, SinH, CosH, TanH,
    /// Sign-extends or truncates an integer.
    ResizeSigned,
    /// Zero-extends or truncates the bits of a number.
    Resize,
    /// Extends or rounds a float.
    ResizeFloat,
    SIToFP, UIToFP, FPToSI, FPToUI,
    CmpI(IntPredicate), CmpF(FloatPredicate),
}

/// An op on memrefs. Where it has lists of offsets, sizes or strides, every entry of those is an
/// operand, even a static one.
#[derive(Serialize, Deserialize)]
pub enum MemoryOp {
    /// Allocates a memref of this type. The operands are its dynamic sizes.
    Allocate(Shaped),
    /// Allocates a copy of the first operand, with the size that the second gives.
    Reallocate,
    /// Returns the global of this number.
    Global(usize),
    Load,
    Store,
    /// Copies the first operand to the second.
    Copy,
    /// Sets each element of the first operand to the second.
    Fill,
    Dim,
    Rank,
    /// Returns the base, the offset, the sizes and the strides.
    Metadata,
    View(ViewOp),
}

/// An op that returns another view of its first operand, the source.
#[derive(Serialize, Deserialize)]
pub enum ViewOp {
    /// Checks that the source has this type. There is none for a cast to an unranked memref.
    Cast(Option<Shaped>),
    /// A `memref.subview`, with whether the result keeps each dimension of the source.
    Subview(Vec<bool>),
    /// A `memref.reinterpret_cast`.
    Reinterpret,
    /// A `memref.view`. The operands are a memref of bytes, a shift and the dynamic sizes.
    OfBytes(Shaped),
    /// Merges each of these groups of the source's dimensions into one.
    Collapse(Vec<Vec<usize>>),
    /// Splits each dimension of the source into one of these groups of the result's dimensions.
    Expand(Vec<Vec<usize>>),
    /// A `memref.reshape`, whose second operand is a memref that holds the new sizes.
    Reshape,
    /// Permutes the dimensions, given the source's dimension for each of the result's.
    Transpose(Vec<usize>),
}

/// The functions of `mlir-runner`'s libraries that a program may declare and call.
#[derive(Clone, Serialize, Deserialize)]
pub enum Library {
    PrintMemref { is_unranked: bool, has_data: bool },
    Clock,
    PrintFlops,
}
