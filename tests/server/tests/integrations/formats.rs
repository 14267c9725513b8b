//! The client's reports, each read by a program that knows its format, with hostile names in them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use server_tests::{Cluster, Outcome, client_program, output, python_tool};

const NAME: &str = "a\"b\\ | <img src> [l](u) ``` {0}\n# h\x1b[2J";

/// With a breach and a gap of that name, in a database of that name.
fn report(cluster: &Cluster, format: &str) -> Outcome {
    cluster.promise_guard(&["scan", "--format", format, "-d", NAME, "-d", "absent"])
}

fn hostile() -> Cluster {
    let (cluster, name) = (Cluster::start(), format!("\"{}\"", NAME.replace('"', "\"\"")));
    cluster.connect().run(&format!("CREATE DATABASE {name}"));
    cluster.connect_to(NAME, "postgres").run(&format!(
        "CREATE TABLE {name} (a int PRIMARY KEY DEFERRABLE); ALTER TABLE {name} DISABLE TRIGGER ALL, ENABLE ROW LEVEL SECURITY"
    ));
    cluster
}

#[test]
fn prometheus_passes_promtool() {
    let metrics = report(&hostile(), "prometheus").stdout + "\n";
    output(Command::new("promtool").args(["check", "metrics"]), metrics.as_bytes()).unwrap();
    let value = |parts: &[&str]| {
        metrics
            .lines()
            .find(|line| parts.iter().all(|it| line.contains(it)))
            .map(|line| &line[line.len() - 1..])
    };
    assert_eq!(value(&["disabled_constraint_trigger", "breach"]), Some("1"));
    assert_eq!(value(&["void_check", "breach"]), Some("0"));
    assert_eq!((value(&["scan_failed{", "absent"]), value(&["findings{", "absent"])), (Some("1"), None));
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let cluster = hostile();
    // The schema comes with this crate, which is named in Cargo.toml for no other reason.
    let metadata = output(Command::new("cargo").args(["metadata", "--format-version", "1"]), b"").unwrap();
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "serde-sarif").unwrap();
    let schema = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    let validate = |log: &str| {
        output(
            Command::new(python_tool("check-jsonschema"))
                .args(["--regex-variant", "python", "--schemafile"])
                .arg(&schema)
                .arg("-"),
            log.as_bytes(),
        )
    };
    let log = report(&cluster, "sarif");
    validate(&log.stdout).unwrap();
    validate(&log.stdout.replace("\"warning\"", "\"gap\"")).unwrap_err();
    let run = log.json()["runs"][0].take();
    assert_eq!(
        (&run["results"][0]["level"], &run["invocations"][0]["executionSuccessful"]),
        (&"error".into(), &false.into())
    );
}

#[test]
fn markdown_renders_names_as_text() {
    let render =
        "import sys, markdown_it; print(markdown_it.MarkdownIt().enable('table').render(sys.stdin.read()))";
    let markdown = report(&hostile(), "markdown").stdout;
    let html = output(Command::new(python_tool("python")).args(["-c", render]), markdown.as_bytes()).unwrap();
    let mut tags: Vec<&str> =
        html.split('<').skip(1).filter_map(|tag| tag.split(['>', ' ']).next()).collect();
    tags.retain(|tag| !tag.starts_with('/') && *tag != "code");
    assert_eq!(tags.join(" "), "h2 p strong h3 p pre table thead tr th th th tbody tr td td td");
    assert!(html.contains("| &lt;img src&gt; [l](u) ``` {0}\\n# h\\u{1b}[2J"), "{html}");
}

#[test]
fn a_terminal_gets_colour_wrapping_and_a_progress_bar() {
    let cluster = hostile();
    let on_a_terminal = |variables: &str| {
        let scan =
            format!("stty cols 80 rows 24; {variables} {} scan --all-databases", client_program().display());
        let mut script = cluster.client("/usr/bin/script");
        script.env("TERM", "xterm").env_remove("COLUMNS").env_remove("NO_COLOR").current_dir(cluster.host());
        Outcome::of(script.args(["-qec", &scan, "/dev/null"])).stdout
    };
    let (coloured, plain) = (on_a_terminal(""), on_a_terminal("NO_COLOR=1"));
    assert!(
        coloured.contains("\x1b[31mbreach") && coloured.contains(" 0/2 ") && !coloured.contains("\x1b[2J"),
        "{coloured}"
    );
    let report = &plain[plain.find("breach ").unwrap()..];
    let prose = report.split("Fix:").next().unwrap();
    assert!(
        !report.contains('\x1b') && prose.lines().count() > 4 && prose.lines().all(|line| line.len() <= 80),
        "{report}"
    );
}
