//! `promise-guard violations`. Every case also compares its counts with those of `find_violations()`.

use crate::without_extension;

#[test]
fn it_shows_the_duplicates_and_how_to_move_them_aside() {
    let cluster = without_extension();
    let mut db = cluster.connect();
    db.run("CREATE TABLE t (mail text); INSERT INTO t VALUES ('a'), ('a'), ('b')");
    assert_eq!(cluster.promise_guard(&["violations"]).code, 0);
    assert_eq!(db.sqlstate("CREATE UNIQUE INDEX CONCURRENTLY one_each ON t (mail)"), "23505");
    let refused = cluster.promise_guard(&["violations"]);
    assert!(refused.code == 2 && refused.stdout.contains("permission denied for table t"), "{refused:?}");

    db.run("GRANT SELECT ON t TO monitor");
    let expected = r#"2 rows break public.one_each on public.t
  {"mail": "a"}

--object NAME shows how to list a promise's rows, and how to move them aside.

Violations: rows break 1 of the 1 promise examined.
"#;
    let found = cluster.promise_guard(&["violations"]);
    assert_eq!((found.code, &*found.stdout), (1, expected));
    assert!(
        cluster
            .promise_guard(&["violations", "--object", "public.one_each"])
            .stdout
            .contains("    DO $fix$\n")
    );
    assert_eq!(cluster.promise_guard(&["violations", "--object", "public.typo"]).code, 2);

    let row = cluster.promise_guard(&["violations", "--format", "json"]).json()["databases"][0]["violations"]
        [0]
    .take();
    db.run(row["quarantine"].as_str().unwrap());
    assert_eq!(cluster.promise_guard(&["violations"]).code, 0);
    assert_eq!(db.run("TABLE t; TABLE quarantine_t"), ["a", "b", "a"]);
}

#[test]
fn an_owners_code_runs_only_for_that_owner() {
    let cluster = without_extension();
    cluster.connect().run(
        "CREATE ROLE owner LOGIN; GRANT owner TO monitor; GRANT ALL ON SCHEMA public TO owner; SET ROLE owner;
         CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
         CREATE TABLE t (a int); CREATE TABLE u (a int); INSERT INTO t VALUES (0); INSERT INTO u VALUES (0);
         ALTER TABLE t ADD CHECK (a >= one()) NOT VALID; ALTER TABLE u ADD CHECK (a >= 1) NOT VALID;
         CREATE INDEX ON u ((a + one()));
         CREATE OR REPLACE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE plpgsql AS
             $$ BEGIN IF session_user <> 'owner' THEN RAISE 'ran for %', session_user; END IF; RETURN 1; END $$",
    );
    for (role, options, code) in
        [("owner", "", 1), ("monitor", "", 2), ("postgres", "", 2), ("postgres", "-crole=owner", 2)]
    {
        let outcome =
            cluster.promise_guard(&["violations", "-d", &format!("user={role} options='{options}'")]);
        assert_eq!(outcome.code, code, "{outcome:?}");
        assert_eq!(
            outcome.stdout.matches("so connect as owner").count(),
            if code == 2 { 2 } else { 0 },
            "{outcome:?}"
        );
    }
}
