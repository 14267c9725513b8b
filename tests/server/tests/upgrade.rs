//! From the released commit's own build to this one. It installs both in turn, so `make test-upgrade` runs it alone.

use std::path::Path;
use std::process::Command;

use server_tests::{Cluster, output, read, repository};

const RELEASED: &str = "63ccfb4";
const STATE: &str = "SELECT kind, relation FROM app.breaches; TABLE promise_guard.grant_rules;
    SELECT kind, object, relation, severity, rule, role, reason, until, waived_by, waived_at, findings FROM promise_guard.waivers;
    SELECT has_function_privilege('reader', 'promise_guard.waive'::regproc, 'EXECUTE')";

fn install(checkout: &Path) {
    let mut install = Command::new(repository("scripts/with-toolchain"));
    output(install.arg("scripts/install").current_dir(checkout), b"").unwrap();
}

#[test]
fn what_the_released_build_stored_opens_whole() {
    let released = tempfile::tempdir().unwrap();
    let mut unpack = Command::new("sh");
    unpack.args(["-c", "git archive \"$0\" | tar -xmC \"$1\"", RELEASED]).arg(released.path());
    output(unpack.current_dir(repository("")), b"").unwrap();
    install(released.path());

    let cluster = Cluster::start();
    cluster.connect().run("CREATE ROLE app LOGIN; CREATE ROLE reader LOGIN");
    for database in ["updated", "left"] {
        cluster.connect().run(&format!("CREATE DATABASE \"{database}\""));
        cluster.psql(database, &read("tests/released/0.2.0-dump.sql")).unwrap();
    }
    let mut stale = cluster.connect_to("updated", "postgres");
    let before = stale.run(STATE);
    assert_eq!(before[..2], ["disabled_trigger|app.a", "forbidden_privilege|app.t"]);

    install(&repository(""));
    // A backend keeps the library that it has loaded.
    assert_eq!(stale.sqlstate("ALTER EXTENSION pg_promise_guard UPDATE"), "42883");
    let mut db = cluster.connect_to("updated", "postgres");
    assert_eq!(db.run(STATE), before);
    db.run("ALTER EXTENSION pg_promise_guard UPDATE");
    assert_eq!((db.run(STATE), stale.run(STATE)), (before.clone(), before.clone()));
    assert_eq!(stale.sqlstate("SELECT promise_guard.waive_all('why')"), "42883");
    stale.try_run("SELECT promise_guard.waive('rls_bypassed_by_view', 'app.v', 'why')").unwrap_err();
    drop((db, stale));

    let cluster = cluster.upgraded();
    cluster.connect_to("left", "postgres").run("ALTER EXTENSION pg_promise_guard UPDATE");
    for database in ["updated", "left"] {
        let mut db = cluster.connect_to(database, "postgres");
        assert_eq!(db.run(STATE), before, "{database}");
        // The update has given the waiver the extent of what it hid.
        db.run("GRANT SELECT ON app.v TO reader");
        assert_eq!(db.run("SELECT object FROM app.breaches WHERE kind = 'rls_bypassed_by_view'"), ["app.v"]);
        db.run("SELECT promise_guard.waive_all('all')");
        assert!(db.holds("SELECT promises_kept()"));
    }
}
