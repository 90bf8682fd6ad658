//! Every pass, behind one interface that no panic leaves.

use mlir_sys::MlirOperation;

use crate::Error;
use crate::kernel::{FinishModule, IsolateKernels, LowerMemRef, ModuleToBinary, VulkanPipeline};
use crate::mlir::{Context, Failure, Op, Session, contain};
use crate::passes::{
    CompositeLayout, Declaration, DecorateLayout, MapStorageClass, MemRefToSpirv, Options, Pass,
};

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

type Run = Box<dyn for<'c> Fn(&Context<'c>, Op<'c>) -> Result<(), Failure>>;

pub struct Entry {
    pub declared: Declaration,
    create: fn(&[String]) -> Result<Run, Error>,
}

impl Entry {
    const fn of<P: Pass + 'static>() -> Self {
        let create = |values: &[String]| {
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

    pub fn named(argument: &str) -> Option<&'static Self> {
        PASSES.iter().find(|entry| entry.declared.argument == argument)
    }

    /// Takes one value for each declared option, in order.
    pub fn instantiate(&'static self, values: &[String]) -> Result<Instance, Error> {
        Ok(Instance { entry: self, run: contain(|| (self.create)(values))??, session: None })
    }
}

/// A pass in a pipeline. MLIR clones one for each thread, and runs it in one context only.
pub struct Instance {
    entry: &'static Entry,
    run: Run,
    session: Option<Session>,
}

impl Instance {
    /// # Safety
    /// A pass manager must have given this instance and the op to this thread alone.
    pub unsafe fn run(&mut self, op: MlirOperation) -> bool {
        let Declaration { argument, anchor, .. } = self.entry.declared;
        // SAFETY: a pass manager's context outlives its runs, and it has verified the op.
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
