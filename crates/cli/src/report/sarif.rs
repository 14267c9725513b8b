//! SARIF 2.1.0, for code scanning.

use std::io::{Result, Write};
use std::path::Path;

use promise_guard_core::checks::{Kind, Subject};
use serde_json::{Value, json};

use super::{Found, Report, plain};
use crate::terminal::inline;

/// GitHub shows no result that lacks a file, so each points at its line in the lock file, or else at the file in
/// which it can be waived.
pub fn sarif(out: &mut dyn Write, report: &Report, config_and_lock: [&Path; 2]) -> Result<()> {
    let uris = config_and_lock.map(uri);
    let failures = report.failures().map(|(database, error)| {
        json!({"level": "error", "message": message(&format!("Database {} could not be judged: {error}", database.name))})
    });
    let notes = report.notes.iter().map(|note| json!({"level": "note", "message": message(note)}));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "promise-guard",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(Kind::all().map(rule)),
            }},
            "invocations": [{
                "executionSuccessful": !report.databases.is_empty() && report.failures().next().is_none(),
                "toolExecutionNotifications": Vec::from_iter(failures.chain(notes)),
            }],
            "results": Vec::from_iter(report.findings().map(|found| result(found, &uris))),
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn rule(kind: Kind) -> Value {
    let page = kind.documentation();
    json!({
        "id": kind.name(),
        "shortDescription": {"text": plain(page.summary)},
        "fullDescription": {"text": plain(page.cause)},
        "help": {"text": plain(page.repair)},
    })
}

fn result((database, finding): Found, [config, lock]: &[String; 2]) -> Value {
    let (uri, line) = match finding.subject {
        Some(Subject::Stated { line: line @ 1.., .. }) => (lock, line),
        _ => (config, 1),
    };
    json!({
        "ruleId": finding.kind.name(),
        "level": if finding.is_breach() { "error" } else { "warning" },
        "message": message(&format!("{}, in database {}: {}", finding.title(), database.name, finding.detail)),
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}},
            "logicalLocations": [{"fullyQualifiedName": finding.object, "kind": "object"}],
        }],
        // Most are on one line, and a lock's lines move, so that cannot tell them apart from run to run.
        "partialFingerprints": {
            "primaryLocationLineHash": json!([database.name, finding.object, finding.relation]).to_string(),
        },
        "properties": {
            "database": database.name,
            "relation": finding.relation,
            "evidence": finding.evidence,
            "fix": finding.fix,
        },
    })
}

/// Brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = inline(text).replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({"text": text})
}

fn uri(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    bytes.map(|byte| if is_plain(byte) { char::from(*byte).into() } else { format!("%{byte:02X}") }).collect()
}
