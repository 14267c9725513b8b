//! The client beside the extension: both must give the same findings, however much they load.

use std::path::PathBuf;
use std::process::Command;

use promise_guard::address::Address;
use promise_guard::connection::Connection;
use promise_guard_core::scan::{Depth, Request};
use promise_guard_core::verdict::verdict;
use serde_json::Value;

use crate::Cluster;

/// How a run of the client ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let (done, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: done.status.code().unwrap(), stdout: text(done.stdout), stderr: text(done.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    /// Those of the one database, which must have been judged.
    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        let database = self.json()["databases"][0].take();
        assert_eq!(database["error"], Value::Null);
        database["findings"].as_array().unwrap().clone()
    }
}

/// The `promise-guard` that was built in the same profile as the running program.
pub fn client_program() -> PathBuf {
    let running = std::env::current_exe().unwrap();
    let mut candidates = running.ancestors().skip(1).take(2).map(|folder| folder.join("promise-guard"));
    candidates.find(|path| path.exists()).expect("build the client first")
}

fn differ(what: &str, found: &Value, expected: &Value) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("{what} gave\n{found:#}\ninstead of\n{expected:#}")) }
}

impl Cluster {
    /// The client as `monitor` in the cluster's folder, with `public` first on its path.
    pub fn promise_guard_command(&self) -> Command {
        let mut command = self.client(client_program());
        command
            .env("PGUSER", "monitor")
            .env("PGOPTIONS", "-csearch_path=public,pg_catalog -clock_timeout=3s")
            .env_remove("COLUMNS")
            .current_dir(self.host());
        command
    }

    pub fn promise_guard(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.promise_guard_command().args(arguments))
    }

    fn through_sql(&self, database: &str, role: &str, schema: Option<&str>) -> Result<Value, String> {
        let schema = schema.map_or("NULL".into(), promise_guard_core::sql::literal);
        let scan = format!(
            "SET lock_timeout = '3s'; SET search_path = public, pg_catalog;
             SELECT coalesce(json_agg(f), '[]') FROM promise_guard.check_promises({schema}) f"
        );
        let rows = self.connect_to(database, role).try_run(&scan).map_err(|error| error.to_string())?;
        Ok(serde_json::from_str(&rows[0]).unwrap())
    }

    /// The extension, which loads suspects, agrees with a load of everything, on all schemas and on each of these.
    pub fn loads_agree(&self, database: &str, schemas: &[&str]) -> Result<(), String> {
        let address = Address {
            database: Some(database.into()),
            host: Some(self.host().into()),
            port: Some(self.port.clone()),
            user: Some("monitor".into()),
            ..Address::default()
        };
        let mut connection = Connection::open(&address).1.map_err(|error| error.to_string())?;
        for schema in schemas.iter().copied().map(Some).chain([None]) {
            let everything =
                verdict(&mut connection, &Request { depth: Depth::Everything, ..Request::of(schema) })
                    .map_err(|error| error.to_string())?;
            let suspects = self.through_sql(database, "monitor", schema)?;
            differ(
                &format!("in {schema:?}, loading suspects"),
                &suspects,
                &serde_json::json!(everything.findings),
            )?;
        }
        Ok(())
    }

    pub fn write_lock(&self, database: &str, file: &str) -> Result<String, String> {
        let outcome = self.promise_guard(&["lock", "-d", database, "--output", file]);
        std::fs::read_to_string(self.path(file)).ok().filter(|_| outcome.code == 0).ok_or(outcome.stderr)
    }

    /// A role with no privileges finds the same in `comparison`, a call of `compare()`, as the client does with the lock.
    pub fn comparisons_agree(&self, database: &str, lock: &str, comparison: &str) -> Result<(), String> {
        let rows = format!(
            "SET search_path = public, pg_catalog; SELECT coalesce(json_agg(f), '[]') FROM {comparison} f"
        );
        let expected: Value =
            serde_json::from_str(&self.connect_to(database, "monitor").value(&rows)).unwrap();
        let mut found =
            self.promise_guard(&["scan", "-d", database, "--lock", lock, "--format", "json"]).findings();
        found.retain(|finding| finding["kind"].as_str().is_some_and(|kind| kind.ends_with("_promise")));
        differ("the client with its lock", &found.into(), &expected)
    }

    /// The client counts as `find_violations()` does, but where it would have to be the table's owner.
    pub fn violations_agree(&self, database: &str) -> Result<(), String> {
        let rows = "SELECT coalesce(json_agg(v), '[]') FROM promise_guard.find_violations(p_all => true) v";
        let mut expected: Value =
            serde_json::from_str(&self.connect_to(database, "postgres").value(rows)).unwrap();
        let client = self.promise_guard(&[
            "violations",
            "--all",
            "-d",
            database,
            "-U",
            "postgres",
            "--format",
            "json",
        ]);
        let mut found = client.json()["databases"][0]["violations"].take();
        for (ours, theirs) in found.as_array_mut().unwrap().iter_mut().zip(expected.as_array_mut().unwrap()) {
            ours.as_object_mut().unwrap().remove("quarantine");
            if ours["error"].as_str().is_some_and(|error| error.contains("so connect as")) {
                *theirs = ours.clone();
            }
        }
        differ("the client's violations", &found, &expected)
    }

    /// The same as `loads_agree`, and a superuser and the client's program agree too, the latter with the right exit code.
    pub fn hosts_agree(&self, database: &str, schemas: &[&str]) -> Result<(), String> {
        let reference = self.through_sql(database, "postgres", None)?;
        differ("a role with no privileges", &self.through_sql(database, "monitor", None)?, &reference)?;
        let client = self.promise_guard(&["scan", "-d", database, "--format", "json"]);
        let expected =
            serde_json::json!({"databases": [{"name": database, "error": null, "findings": reference}]});
        differ("the client", &client.json(), &expected)?;
        let is_broken = reference[0]["severity"] == "breach";
        differ("the client's exit code", &client.code.into(), &i32::from(is_broken).into())?;
        self.loads_agree(database, schemas)
    }
}
