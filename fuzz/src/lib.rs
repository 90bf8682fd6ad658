//! What the targets that use MLIR share, and the modules that `passes` is given.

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

/// A context is slow to make, but never frees a type or attribute.
const INPUTS_PER_CONTEXT: usize = 1000;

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

/// Bad input is to be refused with a reason, which a caught panic is not.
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

/// What cargo-fuzz shows of a finding, ready for `spirvane opt`.
impl Debug for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let pipeline = self.passes.join(",");
        write!(f, "// --pass-pipeline='builtin.module({pipeline})'\n{}", self.text)
    }
}
