//! The report as JSON. Fields may be added; none is renamed or removed.

use serde_json::{Value, json};

use super::reason;
use crate::{Diagnostic, Failure, Finding, Report};

pub fn render(report: &Report) -> Value {
    json!({
        "checked": report.checked,
        "failed": report.failed.iter().map(failure).collect::<Value>(),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "silenced": report.silenced,
        "notes": report.notes.iter().map(|note| note.message.as_str()).collect::<Value>(),
    })
}

fn failure(failure: &Failure) -> Value {
    json!({"file": failure.file.to_string_lossy(), "message": reason(failure)})
}

fn finding(finding: &Finding) -> Value {
    json!({
        "rule": finding.rule.name(),
        "level": finding.level_name(),
        "target": finding.target.name(),
        "symbol": finding.symbol,
        "file": finding.location.file,
        "line": finding.location.line,
        "column": finding.location.column,
        "function": finding.function,
        "message": finding.message,
        "help": finding.help,
        "notes": finding.notes.iter().chain(&finding.callers).map(note).collect::<Value>(),
    })
}

fn note(note: &Diagnostic) -> Value {
    match &note.location {
        Some(at) => {
            json!({"message": note.message, "file": at.file, "line": at.line, "column": at.column})
        }
        None => json!({"message": note.message}),
    }
}
