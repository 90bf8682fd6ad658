//! Launches kernels from host code.
//!
//! A launch's operands are three counts of workgroups, and then the kernel's arguments. A number
//! among those is put in an array of no dimensions, which is how a [`Kernel`] takes one.

use std::rc::Rc;

use super::memory;
use super::value::Value;
use crate::runtime::{Device, Kernel, Result};

/// Launches any number of workgroups, as several dispatches if the device needs that. The kernel is
/// also given the id of each dispatch's first workgroup, and the counts of the whole launch.
pub fn launch_in_parts(device: &Device, kernel: &Kernel, operands: &[Value]) -> Result<()> {
    let (counts, gpu) = ([0, 1, 2].map(|axis| operands[axis].index()), device.gpu());
    // A count that is too large is split below, so only negative counts are left for the check to
    // refuse.
    gpu.check_groups(counts.map(|count| count.min(0)))?;
    let most = kernel.max_groups();
    let parts = |axis: usize| {
        let firsts = (0..counts[axis]).step_by(most[axis] as usize);
        firsts.map(move |first| [first, (counts[axis] - first).min(most[axis].into())])
    };
    for part in parts(0).flat_map(|x| parts(1).flat_map(move |y| parts(2).map(move |z| [x, y, z])))
    {
        let [firsts, sizes] =
            [0, 1].map(|which| part.map(|axis| Value::Number(axis[which] as u64)));
        launch(device, kernel, &[&sizes, &operands[3..], &firsts, &operands[..3]].concat())?;
    }
    Ok(())
}

/// Launches a kernel as one dispatch.
pub fn launch(device: &Device, kernel: &Kernel, operands: &[Value]) -> Result<()> {
    let array = |(number, value): (usize, &Value)| match (value, kernel.element_of(number)) {
        (Value::Memref(array), _) => Ok(array.clone()),
        (_, element) => {
            let element = element.expect("host code holds only values of types that it can name");
            memory::scalar_array(device, element, value).map(Rc::new)
        }
    };
    let arguments = operands[3..].iter().enumerate().map(array).collect::<Result<Vec<_>>>()?;
    kernel.dispatch(
        [0, 1, 2].map(|axis| operands[axis].index()),
        &Vec::from_iter(arguments.iter().map(|it| &**it)),
    )
}
