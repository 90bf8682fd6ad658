//! The code that the fuzz targets which use MLIR share.
//!
//! Random bytes are almost never valid MLIR. So for the target `passes`, the fuzzer's bytes are
//! read as choices that generate a valid module, a [`Case`]. `functions`, `buffers` and `kernels`
//! each generate one kind. For targets that read SPIR-V, [`mutate_binary`] changes whole
//! instructions.

mod body;
mod buffers;
mod dice;
mod functions;
mod kernels;
mod memref;
mod mutation;

use std::cell::RefCell;
use std::fmt::{self, Debug, Formatter};

use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
use melior::Context;
use melior::dialect::DialectRegistry;

use self::dice::Dice;
pub use self::mutation::mutate_binary;

/// A context is slow to make, so it is reused. It never frees a type or an attribute, so it is
/// replaced after this many inputs.
const INPUTS_PER_CONTEXT: usize = 1000;

/// Runs `work` in this thread's context, which has every dialect registered.
pub fn with_context<T>(work: impl FnOnce(&Context) -> T) -> T {
    thread_local!(static CURRENT: RefCell<(Context, usize)> = RefCell::new((new_context(), 0)));
    CURRENT.with_borrow_mut(|(context, uses)| {
        *uses += 1;
        if *uses % INPUTS_PER_CONTEXT == 0 {
            *context = new_context();
        }
        work(context)
    })
}

fn new_context() -> Context {
    let dialects = DialectRegistry::new();
    melior::utility::register_all_dialects(&dialects);
    let context = Context::new_with_registry(&dialects, false);
    context.set_allow_unregistered_dialects(true);
    context
}

/// Checks the message with which an input was refused. It must not be empty, and must not be an
/// internal error, which is how a caught panic is reported.
pub fn check_refusal(message: &str) {
    assert!(!message.is_empty(), "a failure with no diagnostic");
    assert!(!message.contains("internal error"), "{message}");
}

/// A valid module, and the passes to run on it in turn.
pub struct Case {
    pub text: String,
    pub passes: Vec<&'static str>,
    /// Whether it is also input for `compile`.
    pub has_kernels: bool,
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Self> {
        let dice = &mut Dice::new(bytes.bytes(bytes.len())?);
        Ok(dice.pick(&[functions::generate, buffers::generate, kernels::generate])(dice))
    }
}

/// cargo-fuzz shows a failing input in this form, which is ready for `spirvane opt`.
impl Debug for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let pipeline = self.passes.join(",");
        write!(f, "// --pass-pipeline='builtin.module({pipeline})'\n{}", self.text)
    }
}
