//! A check's report in each of its formats. The same report always gives the same bytes.

mod github;
mod json;
mod repository;
mod sarif;
mod text;

use crate::{Failure, Finding, Report};
pub use text::{account_of, summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The source with a caret, notes and the fix
    Text,
    /// One object with `checked`, `failed` and `findings`
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for a GitHub Actions log
    Github,
}

impl Format {
    /// Only text is ever `styled`.
    pub fn render(self, report: &Report, styled: bool) -> String {
        match self {
            Format::Text => text::render(report, styled),
            Format::Json => format!("{:#}\n", json::render(report)),
            Format::Sarif => format!("{:#}\n", sarif::render(report)),
            Format::Github => github::render(report),
        }
    }
}

/// Why a file could not be analysed, on one line.
fn reason(failure: &Failure) -> String {
    let message = failure.error.message();
    failure
        .error
        .location()
        .map_or_else(|| message.to_owned(), |location| format!("{location}: {message}"))
}

/// A finding as plain sentences, for formats that show one text at one place.
fn prose(finding: &Finding, placed: &repository::Placed) -> String {
    let mut lines = vec![format!("{} ({})", finding.message, finding.target)];
    if placed.is_moved {
        lines.push(format!("note: it is in `{}`, at {}", finding.function, finding.location));
    }
    lines.extend(finding.notes.iter().map(|note| format!("note: {}", note.message)));
    lines.push(format!("help: {}", finding.help));
    lines.join("\n")
}
