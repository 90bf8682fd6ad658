//! The instruction selector, which turns LLVM instructions into SPIR-V ones.
//!
//! Most instructions have a SPIR-V twin. The work is in three things that SPIR-V lacks:
//!
//! - **Opaque pointers.** A SPIR-V pointer has a pointee type. [`pointees`] first guesses one for
//!   each pointer. Every value then keeps the type that it is emitted with, and a user that needs
//!   another type casts it, so a wrong guess costs only a cast.
//! - **Vectors of any length.** One that SPIR-V has no type for is *split* into an array, and an
//!   instruction on it is selected once for each lane. See [`lanes`].
//! - **Integers of any width.** An *odd* integer, such as an `i33`, is held in a wider one. See
//!   [`odd_integers`].
//!
//! ```text
//! %p = alloca i32                     %p = OpVariable %ptr_int Function
//! %x = load float, ptr %p             %q = OpBitcast %ptr_float %p
//!                                     %x = OpLoad %float %q
//! ```
//!
//! There are two ways in. [`translate()`] does a whole module, for OpenCL. A shader cannot cast
//! pointers, so the Vulkan back end does memory and control flow itself, and gives the other
//! instructions to a [`Selector`] one at a time. What else differs between the two is behind the
//! [`Flavour`] trait.
//!
//! The files below are in layers, and each uses only its own layer and those before it. The one
//! recursion, from an operand into a constant expression, goes through a function pointer that
//! [`selector`] gives to [`operands::Operands`].

// What the environment shares with the selector.
mod decorations;
mod flavour;
mod helpers;

// Facts about the IR, and tables.
mod freeze;
mod intrinsic_names;
mod legality;
mod loops;
mod opcodes;
mod origins;
mod pointees;

// Code that takes SPIR-V values and emits more.
mod conversions;
mod flags;
mod locals;
mod math;
mod odd_integers;

// LLVM's types and values as SPIR-V ids.
mod globals;
mod initial_bytes;
mod operands;
mod types;

// The instructions other than calls.
mod arithmetic;
mod atomics;
mod bits;
mod control;
mod inputs;
mod instructions;
mod lanes;
mod memory;
mod odd_instructions;

// Calls.
mod across_lanes;
mod annotations;
mod built_in_calls;
mod bytes;
mod calls;
mod constrained;
mod functions;
mod intrinsics;
mod odd_intrinsics;

// The two ways in.
mod selector;
mod translate;

pub use self::atomics::{exchange_semantics, ordering_semantics, scope_of};
pub use self::flavour::{DeferredConstant, Flavour, Hints, Pointee};
pub use self::functions::Declared;
pub use self::helpers::{Helper, Helpers};
pub use self::intrinsic_names::{is_ignored, stem};
pub use self::legality::{has_odd_width, has_opencl_length, odd_width};
pub use self::loops::unrolling;
pub use self::memory::memory_operands;
pub use self::opcodes::{integer_comparison, update_opcode};
pub use self::origins::Origins;
pub use self::selector::Selector;
pub use self::translate::{Summary, translate};
