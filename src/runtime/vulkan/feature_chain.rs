//! Reads and enables Vulkan's features by their names.
//!
//! Vulkan spreads its features over many structs, which are linked into a chain to query a device
//! or to create one. Each is a header followed by 32-bit flags. So one Rust type stands for all of
//! them, and a generated table says which name is at which position.

use std::ffi::c_void;
use std::ptr::null_mut;

use ash::vk;

use super::features::Struct;
use super::generated::STRUCTS;

/// How many flags each struct has room for.
const MAX_MEMBERS: usize = 64;

// The driver writes every flag of a struct, so none in the table may have more.
const _: () = {
    let mut index = 0;
    while index < STRUCTS.len() {
        assert!(STRUCTS[index].members.len() <= MAX_MEMBERS);
        index += 1;
    }
};

/// The memory of any one feature struct.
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
    /// Returns the structs of a version and its extensions, with every feature off.
    pub fn new(minor: u32, extensions: &[String]) -> Self {
        let is_there = |it: &&Struct| {
            it.core.is_some_and(|core| core <= minor)
                || it.extension.is_some_and(|name| extensions.iter().any(|other| other == name))
        };
        let mut candidates = Vec::from_iter(STRUCTS.iter().filter(is_there));
        // A struct such as `VkPhysicalDeviceVulkan12Features` must not be chained with the smaller
        // ones whose members it repeats (VUID-VkDeviceCreateInfo-pNext-02829 and -02830). So after
        // Vulkan 1.0's struct, larger ones are chosen first, and one is skipped if its first member
        // is already in a chosen struct.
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

    /// Turns a feature on, and returns true. Returns false if none of the structs has a member of
    /// this name. That says nothing of whether a device supports the feature.
    pub fn enable(&mut self, name: &str) -> bool {
        let mut structs = self.structs.iter().zip(&mut self.flags);
        let flag = structs.find_map(|(it, flags)| {
            Some(&mut flags.values[it.members.iter().position(|&member| member == name)?])
        });
        flag.map(|flag| *flag = vk::TRUE).is_some()
    }

    /// Returns the names of the features that are on.
    pub fn enabled(&self) -> impl Iterator<Item = &'static str> {
        let all = self
            .structs
            .iter()
            .zip(&self.flags)
            .flat_map(|(it, flags)| it.members.iter().zip(flags.values));
        all.filter(|it| it.1 == vk::TRUE).map(|it| *it.0)
    }

    /// Links the structs, and returns the first, for Vulkan to read or to fill.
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
