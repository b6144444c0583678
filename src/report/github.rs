//! The report as GitHub Actions workflow commands, one a line. Escaping keeps a user's text from
//! starting another.

use super::repository::{Placed, Root};
use super::{prose, reason};
use crate::Report;

pub fn render(report: &Report) -> String {
    let findings = report.findings.iter().map(|finding| {
        let placed = Root::of(&finding.checked_file).finding(finding);
        let title = format!("kjit {}: {}", finding.rule.name(), finding.symbol);
        command(finding.level_name(), &placed, &title, &prose(finding, &placed))
    });
    let failures = report.failed.iter().map(|failure| {
        command(
            "error",
            &Root::of(&failure.file).file(&failure.file),
            "kjit could not analyse this file",
            &reason(failure),
        )
    });
    findings.chain(failures).collect()
}

fn command(level: &str, at: &Placed, title: &str, message: &str) -> String {
    let position =
        if at.line == 0 { String::new() } else { format!(",line={},col={}", at.line, at.column) };
    let file = property(&at.path.to_string_lossy());
    format!("::{level} file={file}{position},title={}::{}\n", property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
