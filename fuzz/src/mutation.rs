//! Mutates a SPIR-V binary for libFuzzer.
//!
//! A change to a random byte usually breaks an instruction's word count, and the reader then
//! refuses the binary at once. So most mutations here remove, copy or swap whole instructions, or
//! change one word, and then correct the word counts.

use libfuzzer_sys::fuzzer_mutate;

const HEADER_WORDS: usize = 5;

/// Mutates the first `size` bytes of `data`, and returns their new size. It falls back on
/// libFuzzer's own mutator one time in four, and when there is no instruction or no room.
pub fn mutate_binary(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let words = data[..size].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let mut instructions = split(Vec::from_iter(words).get(HEADER_WORDS..).unwrap_or_default());
    if seed.is_multiple_of(4) || instructions.is_empty() {
        return fuzzer_mutate(data, size, max_size);
    }
    mutate(&mut instructions, seed);
    for instruction in &mut instructions {
        instruction[0] = instruction[0] & 0xffff | (instruction.len() as u32) << 16;
    }
    let body = Vec::from_iter(instructions.concat().into_iter().flat_map(u32::to_le_bytes));
    let Some(room) = data[..max_size].get_mut(4 * HEADER_WORDS..4 * HEADER_WORDS + body.len())
    else {
        return fuzzer_mutate(data, size, max_size);
    };
    room.copy_from_slice(&body);
    4 * HEADER_WORDS + body.len()
}

/// Splits words into instructions. A word count that is 0 or runs past the end is clamped.
fn split(mut words: &[u32]) -> Vec<Vec<u32>> {
    let mut instructions = Vec::new();
    while let Some(first) = words.first() {
        let instruction;
        (instruction, words) = words.split_at((*first as usize >> 16).clamp(1, words.len()));
        instructions.push(instruction.to_vec());
    }
    instructions
}

/// Makes one change, which `seed` chooses. There must be at least one instruction.
fn mutate(instructions: &mut Vec<Vec<u32>>, seed: u32) {
    // This is a linear congruential generator, with the constants of Knuth's MMIX.
    let mut state = u64::from(seed);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    // Half of the changes are among the last few, where a small module has its ops.
    let count = instructions.len();
    let at = count - 1 - if below(2) == 0 { below(count) } else { below(count.min(6)) };
    let other = below(count);
    let (length, donor) = (instructions[at].len(), instructions[other].clone());
    let (operand, borrowed) = (below(length), donor[below(donor.len())]);
    match below(14) {
        0 => _ = instructions.remove(at),
        1 => instructions.insert(at, donor),
        2 => instructions.swap(at, other),
        3 => instructions[at].truncate(operand + 1),
        4 => instructions[at].push(borrowed),
        // Most core opcodes are below 400.
        5 => instructions[at][0] = below(400) as u32,
        6 => {
            // This replaces every occurrence of the word but the first, which is usually an id's
            // definition. So types that had to match still do.
            let old = instructions[at][operand];
            let uses = instructions.iter_mut().flat_map(|words| &mut words[1..]);
            uses.filter(|word| **word == old).skip(1).for_each(|word| *word = borrowed);
        }
        7 => instructions[at][operand] ^= 1 << below(32),
        8 => instructions[at][operand] = *donor.get(operand).unwrap_or(&u32::MAX),
        // A small number is likely to be a valid id.
        9..=11 => instructions[at][operand] = below(count) as u32,
        _ => instructions[at][operand] = borrowed,
    }
}
