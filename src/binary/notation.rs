//! How the IR records what a binary says and the `spirv` dialect cannot.
//!
//! The notation uses only plain functions and discardable attributes, so that any MLIR can verify,
//! print and parse it. Our reader produces it, and our writer turns it back. It has two main forms.
//!
//! A size that the application specializes becomes a *placeholder*, an arbitrary large number,
//! since the dialect's types take only numbers. A marked function computes the real size:
//!
//! ```text
//! %n = OpSpecConstant %int 4          spirv.func @size_1000001() -> i32
//! %a = OpTypeArray %float %n    <=>       attributes {spirvane.size = 1000001} { returns @n }
//!                                     !spirv.array<1000001 x f32>
//! ```
//!
//! An instruction that has no op becomes a call to a function that is imported under its name:
//!
//! ```text
//! %r = OpAny %bool %v           <=>   %r = spirv.FunctionCall @OpAny(%v)
//!                                     // @OpAny has the linkage name "spirvane.OpAny".
//! ```

use crate::spirv::grammar::Code;
use crate::spirv::words::Opcode;

/// Marks a function that computes a specialized size. Its value is the placeholder that the module
/// uses for that size in an array's length, a cooperative matrix's rows or columns, or an execution
/// mode.
pub const SIZE: &str = "spirvane.size";

/// Marks the function whose result is the `WorkgroupSize` built-in.
pub const WORKGROUP_SIZE: &str = "spirvane.workgroup_size";

/// Marks a global variable whose initializer is `OpConstantNull`.
pub const NULL_INITIALIZER: &str = "spirvane.null_initializer";

/// The start of the linkage name of a function whose calls are single instructions.
pub const INSTRUCTION_PREFIX: &str = "spirvane.";

/// The entry of a parameter's attribute dictionary that holds its one decoration. This is the
/// dialect's own convention.
pub const PARAMETER_DECORATION: &str = "spirv.decoration";

/// The name of the extended instruction set of shaders.
pub const GLSL: &str = "GLSL.std.450";

/// Holds the memory operand flags of a call that stands for a load or a store.
pub const MEMORY_ACCESS: &str = "spirvane.memory_access";
/// Holds the alignment of such a call, if its flags include `Aligned`.
pub const ALIGNMENT: &str = "spirvane.alignment";

/// How the words of an instruction follow from its call. Its id operands are the call's arguments,
/// in order.
#[derive(Clone, Copy)]
pub struct OperandLayout {
    pub has_result: bool,
    /// How many arguments come before the memory operand flags, if it has those. The remaining
    /// arguments are the scopes that the flags take.
    pub before_access: Option<usize>,
}

const PLAIN: OperandLayout = OperandLayout { has_result: true, before_access: None };

/// Returns the layout of a load or a store that has `before` ids ahead of its memory operand flags.
const fn access(has_result: bool, before: usize) -> OperandLayout {
    OperandLayout { has_result, before_access: Some(before) }
}

/// The core instructions that a call can stand for. A call can also stand for any of [`GLSL`].
const CALLED_OPCODES: [(Opcode, OperandLayout); 10] = [
    (Opcode::All, PLAIN),
    (Opcode::Any, PLAIN),
    (Opcode::CompositeConstruct, PLAIN),
    (Opcode::ConstantNull, PLAIN),
    (Opcode::CopyLogical, PLAIN),
    (Opcode::CopyObject, PLAIN),
    (Opcode::Load, access(true, 1)),
    (Opcode::Store, access(false, 2)),
    (Opcode::CooperativeMatrixLoadKHR, access(true, 3)),
    (Opcode::CooperativeMatrixStoreKHR, access(false, 4)),
];

fn called_opcode(number: u16) -> Option<(Opcode, OperandLayout)> {
    CALLED_OPCODES.into_iter().find(|&(opcode, _)| opcode as u16 == number)
}

/// Returns the operand layout of an instruction that a call can stand for.
pub fn operand_layout(code: Code) -> OperandLayout {
    match code {
        Code::Core(number) => {
            called_opcode(number).map_or(PLAIN, |(_, operand_layout)| operand_layout)
        }
        Code::Extended(..) => PLAIN,
    }
}

/// Returns the name that follows [`INSTRUCTION_PREFIX`], if a call can stand for `code`.
pub fn instruction_name(code: Code) -> Option<String> {
    match code {
        Code::Core(number) => called_opcode(number).map(|(opcode, _)| format!("Op{opcode:?}")),
        Code::Extended(GLSL, number) => {
            khronos::GlslStd450Op::from_u32(number).map(|it| format!("{GLSL}.{it:?}"))
        }
        Code::Extended(..) => None,
    }
}

/// Returns the instruction called `name`, as the inverse of [`instruction_name`].
pub fn named_instruction(name: &[u8]) -> Option<Code<'static>> {
    let core = CALLED_OPCODES.into_iter().map(|(opcode, _)| Code::Core(opcode as u16));
    let extended = (1..=khronos::GlslStd450Op::NClamp as u32).map(|it| Code::Extended(GLSL, it));
    core.chain(extended)
        .find(|&code| instruction_name(code).is_some_and(|it| it.as_bytes() == name))
}
