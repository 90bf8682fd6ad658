//! `spirvane run`: compiles a program for a Vulkan device, calls one of its functions on arrays
//! from NumPy files, and prints or saves the results. With `--benchmark` it also times each kernel.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use spirvane::RunOptions;
use spirvane::runtime::{self, Array, Device, Program};

use crate::arrays;
use crate::failure::Failure;
use crate::files::{read, refuse_terminal, write};
use crate::places::keep_apart;

/// The most times that `--benchmark` runs the program again.
const REPEATS: usize = 10;
/// The time after which `--benchmark` starts no further run.
const TIME_LIMIT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR text or bytecode, or - for standard input
    program: PathBuf,
    /// The arguments, in order: a .npy file for each, or a .npz of several
    #[arg(short, long, value_name = "FILE", num_args = 1..)]
    input: Vec<PathBuf>,
    /// A .npz for the results out0, out1 and so on, or a .npy for one. Without it they are printed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The function to call
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry: String,
    /// A number from `spirvane devices`, or a part of a name. The default is the first
    #[arg(long)]
    device: Option<String>,
    /// Report a kernel's first access outside its memref, at its line
    #[arg(long)]
    check: bool,
    /// Also give each kernel's time by the device's clock, on standard error
    #[arg(long)]
    benchmark: bool,
    /// Treat every float op in a kernel as if it had fastmath<fast>
    #[arg(long)]
    fast_math: bool,
}

pub fn run(it: Arguments) -> Result<(), Failure> {
    let sources = Vec::from_iter(it.input.iter().chain([&it.program]).map(PathBuf::as_path));
    keep_apart(&sources, it.output.as_deref().as_slice())?;
    it.output.as_deref().map_or(Ok(()), refuse_terminal)?;
    let (source, name) = (read(&it.program)?, it.program.to_string_lossy());
    let failure = |error: runtime::Error| match error.location() {
        Some(place) => {
            // A place in the program's own text has the file name `-`.
            let place = place
                .strip_prefix("-:")
                .map_or(place.into(), |position| format!("{name}:{position}"));
            Failure::Diagnostics(format!("{place}: error: {}", error.message()))
        }
        None => Failure::System(error.into()),
    };
    let device = Device::open(it.device.as_deref()).map_err(failure)?;
    let inputs = it
        .input
        .iter()
        .map(|path| arrays::read(&device, path))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let (entry, options) = (
        it.entry.trim_start_matches('@'),
        RunOptions::default().check(it.check).fast_math(it.fast_math),
    );
    // SAFETY: the user is responsible for the program's memory accesses, as for any native program
    // that they choose to run.
    #[allow(unsafe_code)]
    let program = unsafe { spirvane::commands::load(source, &name, entry, &device, &options) };
    let program = program?.map_err(failure)?;
    // What the program prints must not mix with the arrays on standard output.
    if it.output.as_deref().is_some_and(crate::files::is_standard) {
        device.set_output(std::io::stderr());
    }

    // The function may write to its arguments, so a benchmark starts from copies of them.
    let saved = it.benchmark.then(|| copies(&device, &inputs)).transpose().map_err(failure)?;
    let results = call(&device, &program, entry, &inputs).map_err(failure)?;
    let content = match &it.output {
        Some(path) => arrays::encode(path, &results)?,
        None => results
            .iter()
            .map(|it| Ok(it.to_numpy_text()? + "\n"))
            .collect::<Result<String, _>>()
            .map_err(failure)?
            .into(),
    };
    if let Some(inputs) = saved {
        eprint!("{}", benchmark(&device, &program, entry, &inputs).map_err(failure)?);
    }
    Ok(write(&[(it.output.as_deref().unwrap_or(Path::new("-")), &content)])?)
}

/// Calls the function `entry`. Returns its results, or if the function has none, the arguments that
/// it has written.
fn call(
    device: &Device,
    program: &Program,
    entry: &str,
    inputs: &[Array],
) -> runtime::Result<Vec<Array>> {
    let versions = Vec::from_iter(inputs.iter().map(Array::version));
    let results = program.call(entry, &Vec::from_iter(inputs))?;
    device.finish()?;
    let written = inputs.iter().zip(versions).filter(|(it, old)| it.version() != *old);
    Ok(if results.is_empty() { written.map(|it| it.0.clone()).collect() } else { results })
}

fn copies(device: &Device, arrays: &[Array]) -> runtime::Result<Vec<Array>> {
    arrays
        .iter()
        .map(|it| device.array_of_bytes(it.dtype(), &it.to_bytes()?, &it.shape()))
        .collect()
}

/// Runs the program again several times, and returns a table of each kernel's median time. It
/// must have run once already, so that the driver has compiled its kernels.
fn benchmark(
    device: &Device,
    program: &Program,
    entry: &str,
    inputs: &[Array],
) -> runtime::Result<String> {
    device.set_output(std::io::sink());
    // For each kernel's name: its row in the report, its launches in all runs, and its total time
    // in each run.
    let mut all = BTreeMap::<Arc<str>, (usize, usize, [Duration; REPEATS])>::new();
    let (start, mut runs) = (Instant::now(), 0);
    while runs < REPEATS && start.elapsed() < TIME_LIMIT {
        let inputs = copies(device, inputs)?;
        for (name, time) in device.time(|| call(device, program, entry, &inputs).map(drop))? {
            let first = all.len();
            let (_, launches, times) = all.entry(name).or_insert((first, 0, Default::default()));
            *launches += 1;
            times[runs] += time;
        }
        runs += 1;
    }
    let mut rows = Vec::from_iter(all);
    rows.sort_by_key(|row| row.1.0);
    let mut text = format!(
        "{}, medians of {runs} runs\nlaunches  us each   us in all  kernel\n",
        device.info().name
    );
    let mut total = 0.0;
    for (name, (_, launches, mut times)) in rows {
        times[..runs].sort_unstable();
        let (launches, sum) = (launches.div_ceil(runs), times[runs / 2].as_secs_f64() * 1e6);
        let place =
            program.kernel(&name).ok().and_then(|it| it.location()).map_or(String::new(), |it| {
                format!(", at line {}", it.rsplit(':').nth(1).unwrap_or(it))
            });
        text += &format!("{launches:8} {:8.1} {sum:11.1}  {name}{place}\n", sum / launches as f64);
        total += sum;
    }
    Ok(text + &format!("{total:29.1}  in all\n"))
}
