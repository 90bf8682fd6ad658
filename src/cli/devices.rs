//! `spirvane devices`: lists the Vulkan devices, or writes the profile of one, so that kernels can
//! be compiled for it on another machine.

use std::path::Path;

use spirvane::runtime::{Device, DeviceInfo};

use crate::failure::Failure;
use crate::files::write;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the Vulkan profile of this one instead, which `compile --target` takes
    #[arg(long, value_name = "DEVICE")]
    profile: Option<String>,
}

pub fn run(Arguments { profile }: Arguments) -> Result<(), Failure> {
    let line = |(number, it): (usize, DeviceInfo)| {
        let memory = it.memory as f64 / f64::from(1 << 30);
        format!(
            "{number}: {}; {}, Vulkan {}, {memory:.1} GiB\n",
            it.name, it.kind, it.vulkan_version
        )
    };
    let text = match profile {
        Some(choice) => Device::open(Some(&choice)).map(|device| device.profile() + "\n"),
        None => Device::list().map(|all| all.into_iter().enumerate().map(line).collect()),
    };
    Ok(write(&[(Path::new("-"), text.map_err(anyhow::Error::from)?.as_bytes())])?)
}
