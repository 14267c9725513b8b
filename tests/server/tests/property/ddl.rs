//! Random migrations of one table and the table that it references, and the writes and reads that show their effect.

use crate::World;

pub const SETUP: &str = "CREATE ROLE tenant";

/// None is dropped but `spare`, so no promise loses all its columns.
const TABLE: &str = "(part int NOT NULL DEFAULT 1, a int DEFAULT 7, b int DEFAULT 7, spare int DEFAULT 7, ref int, holder text DEFAULT 'tenant')";

const PROBES: &[&str] = &[
    "INSERT INTO t (a) VALUES (1)",
    "INSERT INTO t (b) VALUES (1)",
    "INSERT INTO t (a, b) VALUES (1, 1)",
    "INSERT INTO t (a, b) VALUES (3, 3), (3, 3)",
    "INSERT INTO t (a) VALUES (NULL)",
    "INSERT INTO t (b) VALUES (NULL)",
    "INSERT INTO t (a) VALUES (-1)",
    "INSERT INTO t (b) VALUES (99)",
    "INSERT INTO t (ref) VALUES (99)",
    "UPDATE t SET a = 8 WHERE a = 1",
    "UPDATE t SET b = 8 WHERE a = 1",
    "DELETE FROM t",
    "DELETE FROM r",
    "SET LOCAL ROLE tenant; SELECT FROM t WHERE holder = 'other'",
    "SET LOCAL ROLE tenant; INSERT INTO t (holder) VALUES ('other')",
    "SET LOCAL ROLE tenant; SELECT FROM v WHERE holder = 'other'",
];

pub fn getting_through(world: &mut World) -> Vec<&'static str> {
    let asks =
        PROBES.iter().map(|probe| format!("SELECT lab.gets_through($p${probe}$p$);")).collect::<String>();
    PROBES
        .iter()
        .zip(world.db.run(&asks))
        .filter(|(_, answer)| answer == "t")
        .map(|(probe, _)| *probe)
        .collect()
}

pub fn build(world: &mut World) {
    world.run(
        "GRANT USAGE ON SCHEMA app TO tenant; CREATE TABLE r (id int PRIMARY KEY); INSERT INTO r VALUES (1)",
    );
    let sql = match world.one_in(3) {
        true => format!(
            "CREATE TABLE t {TABLE} PARTITION BY LIST (part); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)"
        ),
        false => format!("CREATE TABLE t {TABLE}"),
    };
    world.run(sql);
    world.run("INSERT INTO t (a, b, ref, holder) VALUES (1, 1, 1, 'tenant'), (2, 2, NULL, 'other')");
    world
        .run("CREATE VIEW v AS SELECT holder FROM t; ALTER VIEW v OWNER TO tenant; GRANT ALL ON t TO tenant");
    world.run("CREATE FUNCTION frozen() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'frozen'; END $$");
    for _ in 0..world.random.usize(3..10) {
        let sql = addition(world);
        world.attempt(sql);
    }
}

fn addition(world: &mut World) -> String {
    let name = format!("p{}", world.random.u32(..));
    let columns = world.pick(&["a", "b", "a, b", "b, a", "a, spare", "a, b, spare"]);
    let action = world.pick(&["NO ACTION", "RESTRICT", "CASCADE", "SET NULL"]);
    let event = world.pick(&["DELETE", "UPDATE", "UPDATE OF a", "UPDATE OF b OR DELETE"]);
    let condition = world.pick(&["a > 0", "b < 50", "a > 0 AND b < 50", "a IS NOT NULL", "a + spare > 7"]);
    let not_null = world.pick(&["a", "b"]);
    world.pick(&[
        format!("ALTER TABLE t ADD CONSTRAINT {name} UNIQUE ({columns}, part)"),
        format!("ALTER TABLE t ADD CONSTRAINT {name} PRIMARY KEY ({columns}, part)"),
        format!("CREATE UNIQUE INDEX {name} ON t ({columns}, part) WHERE b > 2"),
        format!("ALTER TABLE t ADD CONSTRAINT {name} FOREIGN KEY (ref) REFERENCES r ON DELETE {action}"),
        format!("ALTER TABLE t ADD CONSTRAINT {name} CHECK ({condition})"),
        format!("ALTER TABLE t ALTER {not_null} SET NOT NULL"),
        format!("CREATE TRIGGER {name} AFTER {event} ON t FOR EACH ROW EXECUTE FUNCTION frozen()"),
        format!("CREATE RULE {name} AS ON INSERT TO t WHERE new.b = 99 DO INSTEAD NOTHING"),
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (holder = current_user)".into(),
        format!("ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY {name} ON t AS RESTRICTIVE USING (holder = current_user)"),
    ])
}

/// One of the statements that these queries make, each of which is about some promise of `t`.
fn on_a_promise(world: &mut World, queries: &[String]) -> String {
    let mut statements =
        world.db.run(&queries.iter().map(|query| format!("SELECT {query};")).collect::<String>());
    statements.sort();
    if statements.is_empty() { "SELECT".into() } else { world.pick(&statements) }
}

const CONSTRAINTS: &str =
    "FROM pg_constraint WHERE conrelid = 't'::regclass AND contype IN ('p', 'u', 'f', 'c')";
const TRIGGERS: &str = "FROM pg_trigger WHERE tgrelid = 't'::regclass AND NOT tgisinternal";
const POLICIES: &str = "FROM pg_policy WHERE polrelid = 't'::regclass";

/// It leaves every promise as strong as it was.
pub fn harmless(world: &mut World) -> String {
    let number = world.random.u16(2..);
    let rebuild = on_a_promise(
        world,
        &[
            format!("format('ALTER TABLE t RENAME CONSTRAINT %s TO n{number}', conname) {CONSTRAINTS}"),
            format!(
                "format('ALTER TABLE t DROP CONSTRAINT %s, ADD CONSTRAINT n{number} %s', conname, pg_get_constraintdef(oid)) {CONSTRAINTS}"
            ),
            format!(
                "format('DROP TRIGGER %s ON t; %s', tgname, replace(pg_get_triggerdef(oid), tgname, 'n{number}')) {TRIGGERS}"
            ),
            format!(
                "format('ALTER POLICY %s ON t RENAME TO n{number}', polname) {POLICIES} AND polname <> 'own'"
            ),
        ],
    );
    world.pick(&[
        rebuild.clone(),
        rebuild,
        format!("CREATE TABLE t{number} PARTITION OF t FOR VALUES IN ({number})"),
        format!("ALTER TABLE t ADD c{number} int NOT NULL DEFAULT 0"),
        format!("ALTER TABLE t RENAME spare TO spare{number}"),
        "REINDEX TABLE r".into(),
        "ALTER TABLE t ADD UNIQUE (a, part)".into(),
    ])
}

/// It may lose a promise, and often puts another in its place.
pub fn risky(world: &mut World) -> String {
    let removal = on_a_promise(world, &[
        format!("format('ALTER TABLE t DROP CONSTRAINT %s', conname) {CONSTRAINTS}"),
        format!("format('DROP TRIGGER %s ON t', tgname) {TRIGGERS}"),
        format!("format('DROP POLICY %s ON t', polname) {POLICIES}"),
        format!("format('ALTER POLICY %s ON t USING (true)', polname) {POLICIES}"),
        "format('DROP RULE %s ON t', rulename) FROM pg_rewrite WHERE ev_class = 't'::regclass".into(),
        "format('DROP INDEX %s', indexrelid::regclass) FROM pg_index WHERE indrelid = 't'::regclass AND indpred IS NOT NULL".into(),
    ]);
    // Deliberate: a new permissive policy is not compared with anything.
    let replacement =
        std::iter::repeat_with(|| addition(world)).find(|sql| !sql.contains("POLICY own")).unwrap();
    let swap = "CREATE TABLE copy (LIKE t INCLUDING ALL); INSERT INTO copy TABLE t; DROP TABLE t CASCADE; ALTER TABLE copy RENAME TO t;
        CREATE VIEW v AS SELECT holder FROM t; ALTER VIEW v OWNER TO tenant; GRANT ALL ON t TO tenant";
    let other = world.pick(&[
        swap,
        "ALTER TABLE t DROP spare CASCADE",
        "ALTER TABLE t ALTER a DROP NOT NULL",
        "DROP FUNCTION frozen CASCADE",
        "ALTER TABLE r DROP CONSTRAINT r_pkey CASCADE",
        "ALTER TABLE t DISABLE ROW LEVEL SECURITY",
        "ALTER TABLE t DISABLE TRIGGER ALL",
    ]);
    world.pick(&[format!("{removal}; {replacement}"), removal, other.into()])
}
