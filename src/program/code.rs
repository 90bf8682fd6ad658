//! Host code, as the runtime interprets it. It is MLIR's core ops with each value given a number.

use serde::{Deserialize, Serialize};

use super::element::{Element, Lane};
use crate::reflection::Layout;

/// The number of a value in its function.
pub type Slot = usize;

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Each parameter, if callers outside the program can give and take all of its types.
    pub parameters: Option<Vec<Parameter>>,
    pub results: Vec<Option<Element>>,
    pub slots: usize,
    /// The first is its body. An op names its regions by their numbers here.
    pub regions: Vec<Region>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub ty: Shaped,
    /// Whether it is a number or a vector, rather than a memref.
    pub is_value: bool,
}

/// A ranked memref's type, with None for a dynamic size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shaped {
    pub element: Element,
    pub sizes: Vec<Option<i64>>,
    /// None if its elements are in row-major order, with no gaps.
    pub layout: Option<Layout>,
}

/// The first block is the entry.
pub type Region = Vec<Block>;

#[derive(Serialize, Deserialize)]
pub struct Block {
    pub arguments: Vec<Slot>,
    pub instructions: Vec<Instruction>,
}

#[derive(Serialize, Deserialize)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operands: Vec<Slot>,
    pub results: Vec<Slot>,
    /// The memrefs that nothing needs after it, so that their memory can be freed.
    pub last_uses: Vec<Slot>,
    pub location: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Opcode {
    Number(u64),
    /// A constant that is no number, laid out as in a buffer.
    Bytes(Vec<u8>),
    /// Each result is the operand of its number, or else a token that nothing reads.
    Same,
    Select,
    /// On operands of the first type, for a result of the second.
    Arithmetic(Arithmetic, Lane, Lane),
    Memory(MemoryOp),

    /// Gives its operands to the op around it.
    Yield,
    /// The first target is taken unless the first operand is one of the cases. The last operands
    /// are the arguments of each target in turn.
    Branch {
        cases: Vec<u64>,
        targets: Vec<usize>,
    },
    If([usize; 2]),
    For {
        body: usize,
        counter: Lane,
        is_unsigned: bool,
    },
    While([usize; 2]),
    Region(usize),
    Call(usize),
    Library(Library),
    /// The operands are three counts of workgroups, and then the kernel's arguments. One that can be
    /// dispatched in parts also takes the first workgroup's id and those counts.
    Launch {
        kernel: usize,
        is_in_parts: bool,
    },
    /// Stops the program, unless it has an operand that is true.
    Assert(String),
    /// `vector.print`: its operand if it has one, and then the text.
    Print {
        value: Option<(Element, Vec<u32>)>,
        text: String,
    },
}

/// The ops of `arith` and `math` that host code computes itself, by their names there.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Arithmetic {
    AddI, SubI, MulI, DivSI, DivUI, RemSI, RemUI, AndI, OrI, XorI, ShlI, ShrSI, ShrUI,
    MinSI, MinUI, MaxSI, MaxUI, AbsI, CtPop, CtLz, CtTz,
    AddF, SubF, MulF, DivF, RemF, NegF, MinimumF, MaximumF, MinNumF, MaxNumF, AbsF, CopySign, Fma,
    Ceil, Floor, Round, RoundEven, Trunc, Sqrt, RSqrt, Cbrt, PowF, Exp, Exp2, ExpM1, Log, Log2, Log10,
    Log1P, Sin, Cos, Tan, ASin, ACos, ATan, ATan2, SinH, CosH, TanH,
    #[strum(serialize = "extsi", serialize = "index_cast")]
    ResizeSigned,
    #[strum(serialize = "extui", serialize = "trunci", serialize = "index_castui", serialize = "bitcast")]
    Resize,
    #[strum(serialize = "extf", serialize = "truncf")]
    ResizeFloat,
    SIToFP, UIToFP, FPToSI, FPToUI,
    /// With the number of the predicate.
    CmpI(u8), CmpF(u8),
}

/// Where an op has lists of offsets, sizes or strides, every entry of those is an operand.
#[derive(Serialize, Deserialize)]
pub enum MemoryOp {
    /// The operands are its dynamic sizes.
    Allocate(Shaped),
    /// The operands are the old memref and the new size.
    Reallocate,
    Global(usize),
    Load,
    Store,
    /// From the first operand to the second.
    Copy,
    /// Sets each element of the first operand to the second.
    Fill,
    Dim,
    Rank,
    /// The base, the offset, the sizes and the strides.
    Metadata,
    View(ViewOp),
}

/// The first operand is the source.
#[derive(Serialize, Deserialize)]
pub enum ViewOp {
    /// Checks what the type claims, unless that is unranked.
    Cast(Option<Shaped>),
    /// For each dimension of the source, whether the result has it.
    Subview(Vec<bool>),
    Reinterpret,
    /// The operands are a memref of bytes, a shift and the dynamic sizes.
    OfBytes(Shaped),
    /// Each group is some dimensions of the source, or for `Expand` of the result.
    Collapse(Vec<Vec<usize>>),
    Expand(Vec<Vec<usize>>),
    Reshape,
    Transpose(Vec<usize>),
}

/// The functions of upstream's runner that a program may declare and call.
#[derive(Clone, Serialize, Deserialize)]
pub enum Library {
    PrintMemref { is_unranked: bool, has_data: bool },
    Clock,
    PrintFlops,
}
