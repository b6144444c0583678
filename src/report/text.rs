//! The report for a person.

use crate::check::fix::Fixes;
use crate::{Diagnostic, Finding, Report, Severity};

/// A finding that several targets share is shown once, with a note for each further target.
pub fn render(report: &Report, styled: bool) -> String {
    let show = |group: &[Finding]| {
        let mut diagnostic = group[0].diagnostic();
        let also = |other: &Finding| {
            Diagnostic::note(format!("on {} it needs `{}`", other.target, other.symbol), None)
        };
        diagnostic.notes.extend(group[1..].iter().map(also));
        diagnostic.render(styled) + "\n\n"
    };
    groups(report).map(show).collect()
}

fn groups(report: &Report) -> impl Iterator<Item = &[Finding]> {
    report.findings.chunk_by(|a, b| {
        (&a.location, a.rule, a.level) == (&b.location, b.rule, b.level) && a.target != b.target
    })
}

/// "checked 3 files: 1 error, 2 warnings". It counts findings as the text shows them.
pub fn summary(report: &Report) -> String {
    let shown = |level| groups(report).filter(|group| group[0].level == level).count();
    let parts = [
        (shown(Severity::Error), "error", ""),
        (shown(Severity::Warning), "warning", ""),
        (report.silenced, "finding", " silenced"),
        (report.failed.len(), "file", " not analysed"),
    ];
    let parts = parts.into_iter().filter(|&(count, ..)| count > 0);
    let parts: Vec<String> = parts.map(|(count, noun, rest)| counted(count, noun) + rest).collect();
    let outcome = if parts.is_empty() { "no findings".into() } else { parts.join(", ") };
    format!("checked {}: {outcome}", counted(report.checked, "file"))
}

/// What `--fix` has done or would do, and each place that it leaves.
pub fn account_of(fixes: &Fixes, is_dry_run: bool) -> Vec<Diagnostic> {
    let left = |(finding, reason): &(Finding, &str)| format!("left {}: {reason}", finding.location);
    let mut lines: Vec<String> = fixes.left.iter().map(left).collect();
    lines.dedup();
    let verb = if is_dry_run { "would rewrite" } else { "rewrote" };
    let (places, files) = (counted(fixes.count, "division"), counted(fixes.files.len(), "file"));
    lines.push(format!("{verb} {places} in {files}"));
    lines.into_iter().map(|line| Diagnostic::note(line, None)).collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
