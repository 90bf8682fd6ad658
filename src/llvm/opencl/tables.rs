//! Searches the tables that pair a built-in function's name with what it becomes.
//!
//! Each table is read in both directions: by name to translate a call, and by opcode when `-r`
//! turns an instruction back into one. That keeps the two directions in step.

/// Returns what a table has for a name.
pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// Returns the first name that a table has for an entry.
pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], wanted: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == wanted).map(|entry| entry.0)
}
