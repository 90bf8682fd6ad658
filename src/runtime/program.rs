//! Loads a program onto a device, and calls its functions.
//!
//! Loading does all the slow work and the checks that need no arguments: it creates a pipeline for
//! each distinct kernel, on several threads, and fills the globals. A call then only converts its
//! arguments and runs the interpreter.

#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashSet;

use super::argument::{self, Arguments};
use super::array::Array;
use super::device::Device;
use super::error::{Error, ErrorKind, Result};
use super::interpreter::{self, Loaded};
use super::kernel::Kernel;
use super::requirements::describe_pipeline;
use super::vulkan::{Pipeline, PipelineDescription};
use crate::program::{self, Global};
use crate::reflection::{self, Reflection};

/// The host code and the kernels of a program, loaded on one device. Its globals keep their values
/// between calls.
pub struct Program(Loaded);

impl Program {
    /// Loads the kernels of a binary that `spirvane compile` has written, given its reflection.
    /// It needs no MLIR.
    ///
    /// # Safety
    /// The binary must be valid, and the reflection must be the one that was written with it. A
    /// driver for the CPU runs kernels in this process, so they must stay inside their workgroup,
    /// private and addressed memory.
    pub unsafe fn from_binary(device: &Device, binary: &[u8], reflection: &str) -> Result<Self> {
        if !binary.starts_with(&khronos::MAGIC_NUMBER.to_le_bytes()) {
            return Err(ErrorKind::Input.because("the binary does not start as SPIR-V does"));
        }
        let kernel =
            program::Kernel { binary: 0..binary.len(), reflection: reflection.into(), location: 0 };
        let program = program::Program {
            kernels: vec![kernel],
            locations: vec![String::new()],
            data: binary.into(),
            ..Default::default()
        };
        // SAFETY: the caller makes the same promise.
        unsafe { Self::new(device, program) }
    }

    /// Loads a program that the same release has built and serialized, perhaps in another process.
    ///
    /// # Safety
    /// As for [`Self::from_binary`].
    #[doc(hidden)]
    pub unsafe fn from_built(device: &Device, built: Vec<u8>) -> Result<Self> {
        let program = program::Program::from_bytes(built);
        let program = program
            .ok_or_else(|| ErrorKind::Input.because("the program is from another release"))?;
        // SAFETY: the caller makes the same promise.
        unsafe { Self::new(device, program) }
    }

    /// Creates a program's pipelines and globals on a device.
    ///
    /// # Safety
    /// As for [`Self::from_binary`].
    pub(crate) unsafe fn new(device: &Device, program: program::Program) -> Result<Self> {
        let program::Program { functions, globals, kernels, locations, data } = program;
        let reflections =
            kernels.iter().map(|it| read_reflection(&it.reflection)).collect::<Result<Vec<_>>>()?;
        let (mut entries, mut descriptions) = (Vec::new(), Vec::new());
        for (kernel, reflection) in kernels.iter().zip(&reflections) {
            for (number, entry) in reflection.entry_points.iter().enumerate() {
                let new =
                    describe_pipeline(device, &data[kernel.binary.clone()], reflection, entry);
                let new = new.map_err(|error| error.at(&locations[kernel.location]))?;
                // A neural network has the same kernels in each layer, and those share a pipeline.
                let known = descriptions.iter().position(|it| *it == new);
                entries.push((
                    reflection,
                    number,
                    known.unwrap_or(descriptions.len()),
                    kernel.location,
                ));
                descriptions.extend(known.is_none().then_some(new));
            }
        }
        // SAFETY: the caller vouches for the binaries, and `describe_pipeline` has checked what
        // they need.
        let pipelines =
            in_parallel(device, &descriptions, |it| unsafe { Pipeline::new(device.gpu(), it) })?;
        let kernel = |(reflection, number, pipeline, location): (&Arc<_>, _, usize, usize)| {
            Kernel::new(
                device,
                pipelines[pipeline].clone(),
                Arc::clone(reflection),
                number,
                &locations[location],
            )
        };
        let kernels = entries.into_iter().map(kernel).collect::<Result<_>>()?;
        let globals = globals
            .iter()
            .map(|global| initialize(device, global, &data))
            .collect::<Result<_>>()?;
        let loaded = Loaded { device: device.clone(), functions, globals, kernels, locations };
        loaded.check_launches().map(|()| Self(loaded))
    }

    /// Returns the names that [`Self::call`] takes.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.0.functions.iter().filter(|it| it.parameters.is_some()).map(|it| &*it.name)
    }

    /// Returns all its kernels.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    /// Returns the kernel of this name. If several have it, name one as `module::kernel`.
    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        let has_name = |it: &&Kernel| {
            it.name() == name || it.name().split_once("::").is_some_and(|it| it.1 == name)
        };
        match Vec::from_iter(self.kernels().iter().filter(has_name))[..] {
            [only] => Ok(only),
            _ => Err(unknown("one kernel", name, self.kernels().iter().map(Kernel::name))),
        }
    }

    /// Runs a function of host code, and does not wait for the kernels that it has launched. A
    /// number is an array of no dimensions. The function may write an argument that it takes as a
    /// memref.
    pub fn call(&self, name: &str, arguments: &[&Array]) -> Result<Vec<Array>> {
        let Loaded { device, functions, globals, .. } = &self.0;
        let found = functions
            .iter()
            .filter(|it| it.name == name)
            .find_map(|it| Some((it, it.parameters.as_ref()?)));
        let (function, parameters) =
            found.ok_or_else(|| unknown("a function", name, self.functions()))?;
        let arguments =
            Arguments::new(device, &format!("@{name}"), parameters.iter().map(Some), arguments)?;
        let results = interpreter::call(&self.0, function, &arguments.passed)?;
        // The caller may write a result, and that must not change a global, an argument or another
        // result. So a result that shares memory with one of them is copied.
        let others = globals.iter().chain(&arguments.passed);
        let mut taken = FxHashSet::from_iter(others.map(|it| Arc::as_ptr(&it.memory)));
        let mut unshared = |it: &Array| match taken.insert(Arc::as_ptr(&it.memory)) {
            true => Ok(it.clone()),
            false => it.copy(),
        };
        let results =
            results.iter().map(|it| argument::for_caller(unshared(it)?)).collect::<Result<_>>()?;
        arguments.copy_back()?;
        device.stream().submit().map(|()| results)
    }
}

/// Returns the error for a name that is not among `names`.
fn unknown<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a str>) -> Error {
    let names = Vec::from_iter(names).join(", ");
    let names = if names.is_empty() { "none" } else { &names };
    ErrorKind::Input
        .because(format_args!("'{name}' is not the name of {what}; the program has {names}"))
}

/// Parses a reflection, and refuses one of another version.
fn read_reflection(json: &str) -> Result<Arc<Reflection>> {
    let unreadable =
        |cause| ErrorKind::Input.because(format_args!("cannot read the reflection: {cause}"));
    let read: Reflection =
        serde_json::from_str(json).map_err(|error| unreadable(error.to_string()))?;
    match read.version {
        reflection::VERSION => Ok(Arc::new(read)),
        other => Err(unreadable(format!(
            "its version is {other}, and this release reads {}",
            reflection::VERSION
        ))),
    }
}

/// Allocates a global, and fills it with its value from `data`. A short value is repeated, and an
/// empty one leaves the content undefined.
fn initialize(device: &Device, Global { ty, value }: &Global, data: &[u8]) -> Result<Array> {
    let array = Array::allocate(device, ty, ty.sizes.iter().flatten().copied().collect())?;
    match (&data[value.clone()], array.memory.size as usize) {
        ([], _) => {}
        (value, size) if value.len() >= size => array.memory.write(0, &value[..size])?,
        (pattern, size) => {
            array.memory.write(0, &pattern.repeat(size.div_ceil(pattern.len()))[..size])?
        }
    }
    Ok(array)
}

/// Creates the pipelines on all cores if the driver allows threads, and returns them in order. A
/// driver takes tens of milliseconds over each.
fn in_parallel(
    device: &Device,
    descriptions: &[PipelineDescription],
    make: impl Fn(&PipelineDescription) -> Result<Arc<Pipeline>> + Sync,
) -> Result<Vec<Arc<Pipeline>>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(numbers.map_while(|number| Some((number, make(descriptions.get(number)?)))))
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if device.gpu().allows_threads() { cores.min(descriptions.len()) } else { 1 };
    let mut pipelines = std::thread::scope(|scope| {
        // A driver's compiler needs a stack as large as a main thread's.
        let spawn = |_| std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work);
        let helpers = Vec::from_iter((1..threads).flat_map(spawn));
        let mut pipelines = work();
        pipelines.extend(
            helpers
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        pipelines
    });
    pipelines.sort_unstable_by_key(|it| it.0);
    pipelines.into_iter().map(|it| it.1).collect()
}
