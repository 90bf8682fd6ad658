//! The table of all passes, and one configured pass in a pipeline.
//!
//! Each pass has its own type of options. Hosts have only names and text, so an [`Entry`] hides the
//! type: it parses the options and makes an [`Instance`], which can be run on a raw op.

use mlir_sys::MlirOperation;

use crate::Error;
use crate::kernel::{FinishModule, IsolateKernels, LowerMemRef, ModuleToBinary, VulkanPipeline};
use crate::mlir::{Context, Failure, Root, Session, contain};
use crate::passes::{
    CompositeLayout, Declaration, DecorateLayout, MapStorageClass, MemRefToSpirv, Options, Pass,
};

/// Every pass that spirvane has.
pub static PASSES: [Entry; 9] = [
    Entry::of::<MapStorageClass>(),
    Entry::of::<MemRefToSpirv>(),
    Entry::of::<CompositeLayout>(),
    Entry::of::<DecorateLayout>(),
    Entry::of::<LowerMemRef>(),
    Entry::of::<IsolateKernels>(),
    Entry::of::<FinishModule>(),
    Entry::of::<VulkanPipeline>(),
    Entry::of::<ModuleToBinary>(),
];

/// A pass with its options applied.
type Run = Box<dyn for<'c> Fn(&Context<'c>, Root<'c>) -> Result<(), Failure>>;

/// A pass as hosts see it: its declaration in `td/Passes.td`, and a way to configure it.
pub struct Entry {
    pub declared: Declaration,
    create: fn(&[String]) -> Result<Run, Error>,
}

impl Entry {
    const fn of<P: Pass + 'static>() -> Self {
        let create = |values: &[String]| {
            // `parse` stops at the first value that it refuses, so the last one that it has read is
            // the one to report.
            let (mut last, pass) = (("", ""), P::Options::PASS);
            let named = pass.options.iter().zip(values).map(|(it, value)| (it.argument, &**value));
            let options = P::Options::parse(&mut named.inspect(|&it| last = it).map(|it| it.1));
            let (pass, (option, value)) = (pass.argument, last);
            let wrong =
                || invalid!("'{value}' is of the wrong type for the option {option} of {pass}");
            let pass = P::new(options.ok_or_else(wrong)?)?;
            let run: Run = Box::new(move |context, root| pass.run(context, root));
            Ok(run)
        };
        Self { declared: P::Options::PASS, create }
    }

    /// Returns the pass whose flag is `argument`, such as `convert-memref-to-spirv`.
    pub fn named(argument: &str) -> Option<&'static Self> {
        PASSES.iter().find(|entry| entry.declared.argument == argument)
    }

    /// Configures the pass, given one value for each declared option, in order.
    pub fn instantiate(&'static self, values: &[String]) -> Result<Instance, Error> {
        Ok(Instance { entry: self, run: contain(|| (self.create)(values))??, session: None })
    }
}

/// A pass in a pipeline. MLIR clones one for each thread, and runs it in one context only.
pub struct Instance {
    entry: &'static Entry,
    run: Run,
    /// It is made by the first run, and keeps its caches for the later ones.
    session: Option<Session>,
}

impl Instance {
    /// Runs the pass, and says whether it succeeded. It has reported its errors as diagnostics.
    ///
    /// # Safety
    /// A pass manager must have given this instance and the op to this thread alone.
    pub unsafe fn run(&mut self, op: MlirOperation) -> bool {
        let Declaration { argument, anchor, .. } = self.entry.declared;
        // SAFETY: a pass manager's context outlives its runs. It has verified the op, and loaded the
        // dialects that the pass declares.
        let outcome = unsafe {
            self.session.get_or_insert_with(|| Session::of(op)).run(op, |context, root| {
                if let Some(anchor) = anchor.filter(|&anchor| anchor != root.name()) {
                    let name = root.name();
                    return Err(
                        root.fail(invalid!("{argument} runs on '{anchor}', not on '{name}'"))
                    );
                }
                context.require_dialects(root.location(), argument)?;
                (self.run)(context, root)
            })
        };
        outcome.is_ok()
    }
}
