//! The client beside the extension: both must give the same findings, however much they load.

use std::path::PathBuf;

use promise_guard::connection::{Address, Connection};
use promise_guard_core::scan::Depth;
use promise_guard_core::verdict::verdict;
use serde_json::Value;

use crate::Cluster;

/// How a run of the client ended.
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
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
    /// Runs the client as `monitor`, with `public` first on its path.
    pub fn promise_guard(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.client(client_program());
        command
            .env("PGUSER", "monitor")
            .env("PGOPTIONS", "-csearch_path=public,pg_catalog -clock_timeout=3s");
        let done = command.args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: done.status.code().unwrap(), stdout: text(done.stdout), stderr: text(done.stderr) }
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
            port: Some("5432".into()),
            user: Some("monitor".into()),
            ..Address::default()
        };
        let mut connection = Connection::open(&address).1.map_err(|error| error.to_string())?;
        for schema in schemas.iter().copied().map(Some).chain([None]) {
            let everything =
                verdict(&mut connection, schema, Depth::Everything).map_err(|error| error.to_string())?;
            let suspects = self.through_sql(database, "monitor", schema)?;
            differ(
                &format!("in {schema:?}, loading suspects"),
                &suspects,
                &serde_json::json!(everything.findings),
            )?;
        }
        Ok(())
    }

    /// The same, and a superuser and the client's program agree too, the latter with the right exit code.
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
