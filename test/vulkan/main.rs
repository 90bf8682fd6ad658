//! Runs compute shaders on the first Vulkan device. It links no MLIR.
//!
//! Each line of standard input is a job, in words:
//!
//!     SHADER.spv ENTRY X Y Z [KIND:BINDING:HEX | push:0:HEX]...
//!
//! KIND is `storage` or `uniform`, or for a buffer of texels `ints`, `uints`, `float4s` or `sampled-float4s`.
//! A binding that is given several times is an array.
//!
//! The answer is one line: each buffer's bytes afterwards, in hexadecimal. HEX may end in
//! `*COUNT`, to repeat it. With `time:COUNT:`, the answer is the seconds for each of COUNT dispatches.

mod device;

use std::ffi::CString;
use std::fs::File;
use std::io::stdin;

use anyhow::{Context, Result, bail};
use ash::vk::{DescriptorType, Format};
use device::{Binding, Device, Job};

fn main() -> Result<()> {
    let device = Device::open()?;
    for line in stdin().lines() {
        let line = line?;
        let job = parse(&line)?;
        let (buffers, time) =
            device.run(&job).with_context(|| line.split(' ').take(1).collect::<String>())?;
        if let Some(count) = job.timed {
            println!("{}", time.as_secs_f64() / f64::from(count));
            continue;
        }
        let hex =
            |bytes: &Vec<u8>| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        println!("{}", Vec::from_iter(buffers.iter().map(hex)).join(" "));
    }
    Ok(())
}

fn parse(line: &str) -> Result<Job> {
    let [path, entry, x, y, z, arguments @ ..] = &Vec::from_iter(line.split_whitespace())[..]
    else {
        bail!("a job starts with a shader, an entry point and three group counts");
    };
    let mut job = Job {
        code: ash::util::read_spv(&mut File::open(path).with_context(|| path.to_string())?)?,
        entry: CString::new(*entry)?,
        groups: [x.parse()?, y.parse()?, z.parse()?],
        bindings: Vec::new(),
        push_constants: Vec::new(),
        timed: None,
    };
    for argument in arguments {
        let [kind, number, hex] = Vec::from_iter(argument.split(':'))[..] else {
            bail!("an argument is KIND:BINDING:HEX");
        };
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
            "time" => {
                job.timed = Some(number.parse()?);
                continue;
            }
            "push" => {
                job.push_constants = bytes;
                continue;
            }
            _ => bail!("unknown kind of argument: {kind}"),
        };
        job.bindings.push(Binding { kind, format, number: number.parse()?, bytes });
    }
    Ok(job)
}
