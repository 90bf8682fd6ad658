//! How the IR says what the dialect has no op, type or attribute for. All of it is plain functions
//! and discardable attributes, which any MLIR verifies, prints and parses.

use crate::spirv::grammar::Code;
use crate::spirv::words::Opcode;

/// On a function, the *stand-in*: the number that the module has in place of the function's
/// result, as an array's length, a cooperative matrix's rows or columns, or a mode's operand.
pub const SIZE: &str = "spirvane.size";

/// On the function whose result is the `WorkgroupSize` built-in.
pub const WORKGROUP_SIZE: &str = "spirvane.workgroup_size";

/// On a global variable whose initializer is `OpConstantNull`.
pub const NULL_INITIALIZER: &str = "spirvane.null_initializer";

/// A call to a function that is imported under a name with this prefix is one instruction.
pub const INSTRUCTION_PREFIX: &str = "spirvane.";

pub const GLSL: &str = "GLSL.std.450";

/// On such a call, the flags of its memory access, and the alignment if they have `Aligned`.
pub const MEMORY_ACCESS: &str = "spirvane.memory_access";
pub const ALIGNMENT: &str = "spirvane.alignment";

/// How an instruction's words follow from its call. Its operands are the call's, in order.
#[derive(Clone, Copy)]
pub struct Form {
    pub has_result: bool,
    /// How many operands come before its memory access, if it has one. The scopes come after.
    pub before_access: Option<usize>,
}

const PLAIN: Form = Form { has_result: true, before_access: None };

const fn access(has_result: bool, before: usize) -> Form {
    Form { has_result, before_access: Some(before) }
}

/// With all of [`GLSL`], what can be a call.
const CALLED_OPCODES: [(Opcode, Form); 10] = [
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

fn called_opcode(number: u16) -> Option<(Opcode, Form)> {
    CALLED_OPCODES.into_iter().find(|&(opcode, _)| opcode as u16 == number)
}

/// For an instruction that has a name.
pub fn form(code: Code) -> Form {
    match code {
        Code::Core(number) => called_opcode(number).map_or(PLAIN, |(_, form)| form),
        Code::Extended(..) => PLAIN,
    }
}

/// The name, after [`INSTRUCTION_PREFIX`], of an instruction that can be a call.
pub fn instruction_name(code: Code) -> Option<String> {
    match code {
        Code::Core(number) => called_opcode(number).map(|(opcode, _)| format!("Op{opcode:?}")),
        Code::Extended(GLSL, number) => {
            khronos::GlslStd450Op::from_u32(number).map(|it| format!("{GLSL}.{it:?}"))
        }
        Code::Extended(..) => None,
    }
}

pub fn named_instruction(name: &[u8]) -> Option<Code<'static>> {
    let core = CALLED_OPCODES.into_iter().map(|(opcode, _)| Code::Core(opcode as u16));
    let extended = (1..=khronos::GlslStd450Op::NClamp as u32).map(|it| Code::Extended(GLSL, it));
    core.chain(extended)
        .find(|&code| instruction_name(code).is_some_and(|it| it.as_bytes() == name))
}
