//! Runs compute shaders on the first Vulkan device. It links no MLIR.
//!
//! Each line of standard input is a job, in words:
//!
//!     SHADER.spv ENTRY X Y Z [storage:BINDING:HEX | uniform:BINDING:HEX | push:0:HEX]...
//!
//! The answer is one line: each buffer's bytes afterwards, in hexadecimal.

mod device;

use std::ffi::CString;
use std::fs::File;
use std::io::stdin;

use anyhow::{Context, Result, bail};
use ash::vk::DescriptorType;
use device::{Binding, Device, Job};

fn main() -> Result<()> {
    let device = Device::open()?;
    for line in stdin().lines() {
        let buffers = device.run(&parse(&line?)?)?;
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
    };
    for argument in arguments {
        let [kind, number, hex] = Vec::from_iter(argument.split(':'))[..] else {
            bail!("an argument is KIND:BINDING:HEX");
        };
        let pairs =
            hex.as_bytes().chunks(2).map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?));
        let bytes = pairs.collect::<Result<_>>()?;
        let kind = match kind {
            "storage" => DescriptorType::STORAGE_BUFFER,
            "uniform" => DescriptorType::UNIFORM_BUFFER,
            "push" => {
                job.push_constants = bytes;
                continue;
            }
            _ => bail!("unknown kind of argument: {kind}"),
        };
        job.bindings.push(Binding { kind, number: number.parse()?, bytes });
    }
    Ok(job)
}
