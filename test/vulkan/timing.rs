//! Times a job in the device's own memory, by the device's own clock.

#![allow(unsafe_code)]

use std::time::Duration;

use anyhow::Result;
use ash::vk;

use crate::device::{Buffer, Prepared};
use crate::open::Device;

/// A dispatch that takes longer than this is timed only once.
const SLOW: Duration = Duration::from_millis(200);

impl Device {
    /// Dispatches once, on copies of `staged`, and copies the results back. Gives the median time of
    /// `count` more dispatches, which follow as many to warm the device up.
    pub fn time(
        &self,
        job: &Prepared,
        staged: &[Buffer],
        local: &[Buffer],
        count: u32,
    ) -> Result<Duration> {
        self.copy(staged, local)?;
        let first = self.time_each(job, 1)?[0];
        self.copy(local, staged)?;
        if first > SLOW {
            return Ok(self.time_each(job, 1)?[0]);
        }
        let mut times = self.time_each(job, 2 * count)?.split_off(count as usize);
        times.sort_unstable();
        Ok(times.get(times.len() / 2).copied().unwrap_or(first))
    }

    fn copy(&self, from: &[Buffer], to: &[Buffer]) -> Result<()> {
        self.submit(|commands| {
            for (from, to) in from.iter().zip(to) {
                let whole = vk::BufferCopy::default().size(from.size);
                // SAFETY: the two have the same size, and are made for transfers.
                unsafe { self.device.cmd_copy_buffer(commands, from.handle, to.handle, &[whole]) };
            }
            self.make_writes_visible(commands);
        })
    }

    fn time_each(&self, job: &Prepared, count: u32) -> Result<Vec<Duration>> {
        let (device, mut ticks) = (&self.device, vec![0_u64; count as usize + 1]);
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        // SAFETY: each query is reset, written once, and read after the queue is idle.
        unsafe {
            let pool = device.create_query_pool(&info.query_count(count + 1), None)?;
            self.submit(|commands| {
                device.cmd_reset_query_pool(commands, pool, 0, count + 1);
                for number in 0..=count {
                    if number > 0 {
                        self.dispatch(commands, job);
                    }
                    let end = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
                    device.cmd_write_timestamp(commands, end, pool, number);
                }
            })?;
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            device.get_query_pool_results(pool, 0, &mut ticks, flags)?;
            device.destroy_query_pool(pool, None);
        }
        let tick = f64::from(self.properties.limits.timestamp_period) * 1e-9;
        let time =
            |pair: &[u64]| Duration::from_secs_f64(pair[1].wrapping_sub(pair[0]) as f64 * tick);
        Ok(ticks.windows(2).map(time).collect())
    }
}
