//! Runs the tests' shaders through spirvane's runtime, on the first Vulkan device. It calls no MLIR.
//!
//! Each line of standard input is a job, in words:
//!
//!     SHADER.spv ENTRY X Y Z [KIND:BINDING:HEX | push:0:HEX]...
//!
//! KIND is `storage` or `uniform`, or for a buffer of texels `ints`, `uints`, `float4s` or `sampled-float4s`.
//! A binding that is given several times is an array.
//!
//! | Other words | Meaning |
//! |---|---|
//! | `address:OFFSET:HEX` | A buffer whose device address goes at that offset in the push constants |
//! | `same:M-N:` | The Mth buffer of the answer is the Nth, which comes before it |
//! | `subgroup:N:` | The subgroup size to require |
//! | `vulkan:1.N:`, `extension:NAME:`, `feature:NAME:` | The device gets only these. With no version, it gets all that it has |
//! | `time:COUNT:` | The answer is the median microseconds of COUNT dispatches, and a hash of the last buffer after one |
//!
//! The answer is one line: each binding's bytes afterwards, and then each addressed buffer's, in
//! hexadecimal. HEX may end in `*COUNT`, to repeat it. A job that fails is answered with `error: `
//! and why, and the exit status is then 1. With `--validate` or `SPIRVANE_VALIDATE=1`, any complaint
//! from Khronos's validation layer fails its job.

mod job;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::stdin;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use job::{Argument, Job, Needs};
use spirvane::runtime::vulkan::{Adapter, DescriptorType, Format, Instance, Request, Stream};

/// Drivers limit how many can be open at once.
const MAX_DEVICES: usize = 8;

struct Runner {
    /// The one that was used last is at the end.
    devices: Vec<(Needs, Stream)>,
    validates: bool,
    has_named_device: bool,
}

fn main() -> Result<ExitCode> {
    let validates = std::env::args().any(|argument| argument == "--validate")
        || std::env::var_os("SPIRVANE_VALIDATE").is_some_and(|value| value == "1");
    let mut runner = Runner { devices: Vec::new(), validates, has_named_device: false };
    let mut status = ExitCode::SUCCESS;
    for line in stdin().lines() {
        let line = line?;
        let answer = runner.answer(&line).unwrap_or_else(|error| {
            let error = format!("error: {error:#}").replace('\n', " ");
            eprintln!("{}: {error}", line.split(' ').next().unwrap_or_default());
            status = ExitCode::FAILURE;
            error
        });
        println!("{answer}");
    }
    Ok(status)
}

impl Runner {
    /// The device of a job that fails is closed.
    fn answer(&mut self, line: &str) -> Result<String> {
        let job = parse(line)?;
        let mut stream = self.take_device(&job.needs)?;
        let done = job.run(&mut stream);
        stream.gpu().instance().take_validation_errors()?;
        let (buffers, time) = done?;
        self.devices.push((job.needs, stream));
        Ok(match time {
            Some(time) => {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(buffers.last());
                format!("{:.1} {hash:016x}", time.as_secs_f64() * 1e6)
            }
            None => Vec::from_iter(buffers.iter().map(|bytes| hex(bytes))).join(" "),
        })
    }

    fn take_device(&mut self, needs: &Needs) -> Result<Stream> {
        if let Some(position) = self.devices.iter().position(|it| it.0 == *needs) {
            return Ok(self.devices.remove(position).1);
        }
        self.devices.drain(..(self.devices.len() + 1).saturating_sub(MAX_DEVICES));
        let instance = Instance::new(needs.minor, &needs.request.extensions, self.validates)?;
        let adapter = Adapter::all(&instance)?.swap_remove(0);
        if !std::mem::replace(&mut self.has_named_device, true) {
            eprintln!("device: {:?}", adapter.name);
        }
        let all = || Request::for_kernels(&adapter);
        let request = needs.minor.map_or_else(all, |_| needs.request.clone());
        // SAFETY: a reflection lists each extension with those that it depends on.
        #[allow(unsafe_code)]
        Ok(unsafe { Stream::open(adapter, &request) }?)
    }
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

fn parse(line: &str) -> Result<Job> {
    let [path, entry, x, y, z, arguments @ ..] = &Vec::from_iter(line.split_whitespace())[..]
    else {
        bail!("a job starts with a shader, an entry point and three group counts");
    };
    let mut job = Job {
        binary: std::fs::read(path).with_context(|| path.to_string())?,
        entry: entry.to_string(),
        groups: [x.parse()?, y.parse()?, z.parse()?],
        ..Job::default()
    };
    for argument in arguments {
        let [kind, number, hex] = Vec::from_iter(argument.split(':'))[..] else {
            bail!("an argument is KIND:BINDING:HEX");
        };
        if set_option(&mut job, kind, number)? {
            continue;
        }
        let (hex, copies) = hex.split_once('*').unwrap_or((hex, "1"));
        let pairs =
            hex.as_bytes().chunks(2).map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?));
        let bytes = pairs.collect::<Result<Vec<_>>>()?.repeat(copies.parse()?);
        let (kind, format) = match kind {
            "storage" => (DescriptorType::STORAGE_BUFFER, Format::UNDEFINED),
            "uniform" => (DescriptorType::UNIFORM_BUFFER, Format::UNDEFINED),
            "ints" => (DescriptorType::STORAGE_TEXEL_BUFFER, Format::R32_SINT),
            "uints" => (DescriptorType::STORAGE_TEXEL_BUFFER, Format::R32_UINT),
            "float4s" => (DescriptorType::STORAGE_TEXEL_BUFFER, Format::R32G32B32A32_SFLOAT),
            "sampled-float4s" => {
                (DescriptorType::UNIFORM_TEXEL_BUFFER, Format::R32G32B32A32_SFLOAT)
            }
            "address" => {
                let (kind, format) = (DescriptorType::STORAGE_BUFFER, Format::UNDEFINED);
                job.addressed.push(Argument { kind, format, number: number.parse()?, bytes });
                continue;
            }
            "push" => {
                job.push_constants = bytes;
                continue;
            }
            _ => bail!("unknown kind of argument: {kind}"),
        };
        job.bindings.push(Argument { kind, format, number: number.parse()?, bytes });
    }
    Ok(job)
}

/// Gives false unless the word is one that has no bytes.
fn set_option(job: &mut Job, kind: &str, value: &str) -> Result<bool> {
    match kind {
        "time" => job.timed = Some(value.parse()?),
        "same" => {
            let (place, first) = value.split_once('-').context("it is same:M-N:")?;
            job.same.push([place.parse()?, first.parse()?]);
        }
        "subgroup" => job.subgroup_size = Some(value.parse()?),
        "vulkan" => job.needs.minor = Some(value.strip_prefix("1.").unwrap_or(value).parse()?),
        "extension" => job.needs.request.extensions.push(value.into()),
        "feature" => job.needs.request.features.push(value.into()),
        _ => return Ok(false),
    }
    Ok(true)
}
