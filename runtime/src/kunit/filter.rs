//! Chooses cases by a pattern, in which `*` stands for any text and `?` for one character.

/// `suite.case`, or one pattern that either name may match.
#[derive(Clone, Default)]
pub struct Filter(pub Option<String>);

impl Filter {
    pub fn accepts(&self, suite: &str, case: &str) -> bool {
        self.0.as_deref().is_none_or(|pattern| match pattern.split_once('.') {
            Some((of_suite, of_case)) => matches(of_suite, suite) && matches(of_case, case),
            None => matches(pattern, suite) || matches(pattern, case),
        })
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    // Whether the pattern so far matches the first so many characters.
    let mut prefixes: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for wanted in pattern.chars() {
        let shortest = prefixes.iter().position(|&matched| matched).unwrap_or(usize::MAX);
        let extends = |length: usize| {
            length > 0 && prefixes[length - 1] && (wanted == '?' || wanted == name[length - 1])
        };
        prefixes = (0..=name.len())
            .map(|length| if wanted == '*' { length >= shortest } else { extends(length) })
            .collect();
    }
    prefixes[name.len()]
}
