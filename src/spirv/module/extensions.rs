//! Which optional extensions the user permits.

/// Each is `+NAME`, `-NAME`, `all` or `khr`. The last that is about an extension decides.
#[derive(Default)]
pub struct Extensions(pub Vec<String>);

impl Extensions {
    /// For a command line's parser.
    pub fn check(choice: &str) -> Result<String, &'static str> {
        let is_name = choice.strip_prefix(['+', '-']).is_some_and(|name| name.starts_with("SPV_"));
        let is_valid = is_name || matches!(choice, "all" | "khr" | "KHR");
        is_valid.then(|| choice.into()).ok_or("write +SPV_NAME, -SPV_NAME, all or khr")
    }

    pub(super) fn permits(&self, name: &str) -> bool {
        let decides = |choice: &String| match choice.split_at_checked(1) {
            Some((sign @ ("+" | "-"), rest)) => (rest == name).then_some(sign == "+"),
            _ => (choice == "all" || name.starts_with("SPV_KHR_")).then_some(true),
        };
        self.0.iter().rev().find_map(decides).unwrap_or(false)
    }
}
