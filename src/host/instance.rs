//! Every pass, behind one interface that no panic leaves.

use mlir_sys::{MlirOperation, mlirOperationGetContext};

use super::work::contain;
use crate::kernel::{FinishModule, IsolateKernels, LowerMemRef, ModuleToBinary, VulkanPipeline};
use crate::mlir::{Context, Failure, Op};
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

type Run = Box<dyn Fn(&Context<'static>, Op<'static>) -> Result<(), Failure>>;

pub struct Entry {
    pub declared: Declaration,
    create: fn(&[String]) -> Result<Run, String>,
}

impl Entry {
    const fn of<P: Pass + 'static>() -> Self {
        let create = |values: &[String]| {
            let (mut last, pass) = (("", ""), P::Options::PASS);
            let named = pass.options.iter().zip(values).map(|(it, value)| (it.argument, &**value));
            let options = P::Options::parse(&mut named.inspect(|&it| last = it).map(|it| it.1));
            let (pass, (option, value)) = (pass.argument, last);
            let wrong =
                || format!("'{value}' is of the wrong type for the option {option} of {pass}");
            let pass = P::new(options.ok_or_else(wrong)?)?;
            Ok(Box::new(move |context: &_, root| pass.run(context, root)) as Run)
        };
        Self { declared: P::Options::PASS, create }
    }

    pub fn named(argument: &str) -> Option<&'static Self> {
        PASSES.iter().find(|entry| entry.declared.argument == argument)
    }

    /// Takes one value for each declared option, in order.
    pub fn instantiate(&'static self, values: &[String]) -> Result<Instance, String> {
        Ok(Instance { entry: self, run: contain(|| (self.create)(values))??, context: None })
    }
}

/// A pass in a pipeline. MLIR clones one for each thread, and runs it in one context only.
pub struct Instance {
    entry: &'static Entry,
    run: Run,
    context: Option<Context<'static>>,
}

impl Instance {
    /// # Safety
    /// A pass manager must have given this instance and the op to this thread alone.
    pub unsafe fn run(&mut self, op: MlirOperation) -> bool {
        // SAFETY: a pass manager's context outlives its runs.
        let (root, context) = unsafe {
            let context = || Context::from_raw(mlirOperationGetContext(op));
            (Op::from_raw(op), self.context.get_or_insert_with(context))
        };
        let Declaration { argument, anchor, .. } = self.entry.declared;
        let outcome = contain(|| {
            if let Some(anchor) = anchor.filter(|&anchor| anchor != root.name()) {
                return Err(root.fail(format_args!(
                    "{argument} runs on '{anchor}', not on '{}'",
                    root.name()
                )));
            }
            context.require_dialects(root.location(), argument)?;
            (self.run)(context, root)
        });
        outcome.unwrap_or_else(|message| Err(root.fail(message))).is_ok()
    }
}
