//! Runs the kernel compiler's steps in order, for the command, the crate, Python and the passes
//! alike.
//!
//! A [`Compiler`] does all of the work. Its three parts, [`Compiler::isolate`], [`lower`] and
//! [`finish`], are also offered singly, so that users can run passes of their own between them.

use std::rc::Rc;

use super::attributes::FAST_MATH;
use super::baseline::Baseline;
use super::dead_blocks::erase_dead_blocks;
use super::optimize::{self, Remark};
use super::options::CompileOptions;
use super::origins::Origins;
use super::{entry_points, expand, isolate, log, memory, reflect, select, target};
use crate::Error;
use crate::binary::read_back;
use crate::mlir::{Context, Failure, Op};
use crate::reflection::{self, Reflection};
use crate::spirv::Target;
use crate::spirv::vulkan::Offer;

/// A compiler whose options have been checked. It can compile any number of modules.
pub struct Compiler {
    isolation: isolate::Settings,
    optimization: optimize::Settings,
}

/// A SPIR-V binary, and what an application must know to run it.
pub struct Compiled {
    pub binary: Vec<u8>,
    /// The reflection as indented JSON, for people and applications to read.
    pub reflection: String,
    description: Reflection,
}

impl Compiler {
    /// Fails if the options' target is unknown, or is a profile that cannot be used.
    pub fn new(options: &CompileOptions) -> Result<Self, Error> {
        let default_target = target::environment(&options.target)?;
        Ok(Self::for_target(options, default_target, target::is_profile(&options.target)))
    }

    /// Makes a compiler for the Vulkan profile in `json`, and ignores the options' target.
    pub fn for_profile(options: &CompileOptions, json: &str) -> Result<Self, Error> {
        let offer = Offer::from_profile(json.as_bytes())?;
        Ok(Self::for_target(options, offer.environment(), true))
    }

    fn for_target(options: &CompileOptions, default_target: String, is_profile: bool) -> Self {
        let &CompileOptions { fast_math, push_scalars, opt_level, remarks, .. } = options;
        Self {
            isolation: isolate::Settings { default_target, is_profile, fast_math, push_scalars },
            optimization: optimize::Settings { optimizes: opt_level > 0, remarks },
        }
    }

    /// Drops all but the kernels, and returns the one `gpu.module` that is left in `root`.
    pub fn isolate<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<Op<'c>, Failure> {
        isolate::isolate(context, root, &self.isolation)
    }

    /// Compiles the kernels in `root`, which is left partly lowered.
    pub fn compile<'c>(
        &self,
        context: &Context<'c>,
        root: Op<'c>,
    ) -> Result<(Compiled, Vec<Remark<'c>>), Failure> {
        let module = self.isolate(context, root)?;
        let (origins, remarks) = lower(context, module, Consumer::Selector, self.optimization)?;
        Ok((finish(context, module, module, &origins)?, remarks))
    }
}

/// What will take the lowered code, which decides what may be left in it.
#[derive(Clone, Copy, PartialEq)]
pub enum Consumer {
    /// Our selector takes it, so an op that the selector does not know is an error.
    Selector,
    /// The user's passes take it. They may know any op, and may include upstream's conversions.
    Passes,
}

/// Expands, lowers and optimises `module` in place. That leaves no memref, no type that the target
/// lacks, and no op that has an expansion.
///
/// Expansion may replace every op inside `module`, so earlier handles to those ops are stale.
pub fn lower<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    consumer: Consumer,
    settings: optimize::Settings,
) -> Result<(Origins<'c>, Vec<Remark<'c>>), Failure> {
    let target = target_of(context, module)?;
    erase_dead_blocks(context, module);
    let mut origins = Origins::of(module);
    memory::calls::make_calls_direct(context, module);
    memory::calls::give_each_kernel_its_callees(context, module)?;
    // `memory` runs even if `expand` has failed, so that one run reports every op that is refused.
    let expanded = expand::expand(context, module, &target, &mut origins);
    let mut is_selectable = select::selectable();
    let mut may_stay = |op| consumer == Consumer::Passes || is_selectable(op);
    let variables =
        memory::lower_module(context, module, &target, &origins, &mut may_stay, settings.optimizes);
    let variables = expanded.and(variables)?;
    if module.attribute(log::LOG).is_some() {
        log::write_prints(context, module);
    }
    let optimized = optimize::optimize(context, module, &target, &variables, settings)?;
    if consumer == Consumer::Passes {
        expand::guard_loop_results(context, module, &target, &mut origins);
    }
    memory::complete_module(context, module, &optimized.local_barriers)?;
    Ok((origins, optimized.remarks))
}

fn target_of<'c>(context: &Context<'c>, module: Op<'c>) -> Result<Rc<Target>, Failure> {
    context
        .declared_target(module)
        .ok_or_else(|| module.fail(invalid!("no target: give the module a spirv.target_env")))
}

/// Selects the instructions of `code`, and returns its binary and reflection.
///
/// `source` is the lowered `gpu.module`. `code` is the same op, or a `spirv.module` that the user's
/// passes have made from it.
pub fn finish<'c>(
    context: &Context<'c>,
    source: Op<'c>,
    code: Op<'c>,
    origins: &Origins<'c>,
) -> Result<Compiled, Failure> {
    let target = target_of(context, source)?;
    let entry_points = entry_points::describe(context, source, &target)?;
    let fast_math = source.attribute(FAST_MATH).is_some();
    let finished =
        select::select(context, code, target, fast_math, Baseline::read(source), origins)?;
    let log = source.string(log::LOG).and_then(|json| serde_json::from_str(&json).ok());
    let description = reflect::reflection(&finished.declaration, entry_points, log);
    let reflection = serde_json::to_string_pretty(&description).expect("plain data serializes");
    Ok(Compiled { binary: finished.binary, reflection, description })
}

impl Compiled {
    /// Returns the reflection as JSON with no white space, which is how the IR holds it.
    pub fn compact_reflection(&self) -> String {
        serde_json::to_string(&self.description).expect("plain data serializes")
    }

    /// Replaces the contents of `root` with the binary, read back as a `spirv.module`, and attaches
    /// the reflection to `root`.
    pub fn replace<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        context.builder.erase_all(&Vec::from_iter(root.children()));
        root.remove_attribute("gpu.container_module");
        root.set_attribute(reflection::ATTRIBUTE, context.string(&self.compact_reflection()));
        read_back(context, root, &self.binary)
    }
}
