//! The comment that silences a finding: `kjit-ignore: REASON`, on its line or alone on the line
//! above.

use kjit_midend::ir::Sources;

use super::Finding;
use crate::{Diagnostic, Location};

const MARKER: &str = "kjit-ignore";

/// Whether a comment at the finding, or at a call that leads to it, silences it. One without a
/// reason does not, and the finding gets a note that says so.
pub fn silences(finding: &mut Finding, sources: &dyn Sources) -> bool {
    let reasons: Vec<bool> = finding
        .locations()
        .flat_map(|at| comments(at, sources))
        .filter_map(|line| has_reason(&line))
        .collect();
    if reasons.contains(&false) {
        let message =
            format!("the `{MARKER}` comment has no effect without a reason: `/* {MARKER}: why */`");
        finding.notes.push(Diagnostic::note(message, None));
    }
    reasons.contains(&true)
}

/// The location's line, and the one above if that is nothing but comment.
fn comments(at: &Location, sources: &dyn Sources) -> impl Iterator<Item = String> {
    let above = at.line.checked_sub(1).and_then(|line| sources.line_text(&at.file, line));
    let is_comment =
        |line: &String| ["/*", "//"].iter().any(|start| line.trim_start().starts_with(start));
    at.text.clone().into_iter().chain(above.filter(is_comment))
}

/// `None` if the line has no such comment.
fn has_reason(line: &str) -> Option<bool> {
    let (before, after) = line.split_once(MARKER)?;
    // In `x /* kjit-ignore: why */ + y`, the reason ends with the comment.
    let reason = after.split("*/").next()?.strip_prefix(':').unwrap_or("");
    ["/*", "//"]
        .iter()
        .any(|start| before.trim_end().ends_with(start))
        .then(|| reason.chars().any(char::is_alphanumeric))
}
