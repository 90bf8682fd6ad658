//! Features by name. Each of Vulkan's feature structs is a header and then 32-bit flags, so a
//! generated table of their members stands for all of them.

use std::ffi::c_void;
use std::ptr::null_mut;

use ash::vk;

use super::generated::STRUCTS;

/// More than any struct has.
const MAX_MEMBERS: usize = 64;

pub struct Struct {
    /// Its `sType`. `VkPhysicalDeviceFeatures` has none, and no header either.
    pub tag: Option<i32>,
    /// The minor version that has it.
    pub core: Option<u32>,
    pub extension: Option<&'static str>,
    pub members: &'static [&'static str],
}

#[repr(C)]
struct Flags {
    tag: vk::StructureType,
    next: *mut c_void,
    values: [vk::Bool32; MAX_MEMBERS],
}

/// The structs that a version and its extensions have. The first is that of Vulkan 1.0, laid out
/// as a `VkPhysicalDeviceFeatures2`, and the others are chained to it.
pub struct Features {
    structs: Vec<&'static Struct>,
    flags: Vec<Flags>,
}

impl Features {
    /// All are off.
    pub fn new(minor: u32, extensions: &[String]) -> Self {
        let is_there = |it: &&Struct| {
            it.core.is_some_and(|core| core <= minor)
                || it.extension.is_some_and(|name| extensions.iter().any(|other| other == name))
        };
        let mut candidates = Vec::from_iter(STRUCTS.iter().filter(is_there));
        // A version's own struct must not be chained with the smaller ones that it took in.
        candidates.sort_by_key(|it| (it.tag.is_some(), usize::MAX - it.members.len()));
        let mut structs = Vec::<&Struct>::new();
        for candidate in candidates {
            if !structs.iter().any(|it| it.members.contains(&candidate.members[0])) {
                structs.push(candidate);
            }
        }
        let tag = |it: &Struct| {
            it.tag
                .map_or(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, vk::StructureType::from_raw)
        };
        let flags = structs.iter().map(|it| Flags {
            tag: tag(it),
            next: null_mut(),
            values: [0; MAX_MEMBERS],
        });
        Self { flags: flags.collect(), structs }
    }

    /// False if none of its structs has that feature.
    pub fn enable(&mut self, name: &str) -> bool {
        let mut structs = self.structs.iter().zip(&mut self.flags);
        let flag = structs.find_map(|(it, flags)| {
            Some(&mut flags.values[it.members.iter().position(|&member| member == name)?])
        });
        flag.map(|flag| *flag = vk::TRUE).is_some()
    }

    pub fn enabled(&self) -> impl Iterator<Item = &'static str> {
        let all = self
            .structs
            .iter()
            .zip(&self.flags)
            .flat_map(|(it, flags)| it.members.iter().zip(flags.values));
        all.filter(|it| it.1 == vk::TRUE).map(|it| *it.0)
    }

    pub fn chain(&mut self) -> &mut vk::PhysicalDeviceFeatures2<'_> {
        let first = self.flags.as_mut_ptr();
        // SAFETY: each index is within `flags`, whose first has this type's layout and more room.
        unsafe {
            for index in 1..self.flags.len() {
                (*first.add(index - 1)).next = first.add(index).cast();
            }
            &mut *first.cast()
        }
    }
}
