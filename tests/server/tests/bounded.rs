//! What an ordinary role can put in the extension's way, on a server that is short of memory.
//!
//! A failed allocation in Rust would restart the server, and a session panics when it loses its connection.

use postgres::error::DbError;
use server_tests::{Cluster, Session, output};

/// Of each backend's address space, about 300 MB of which is the server's own.
const MAX_MEGABYTES: u64 = 1024;

const FINDINGS: &str = "SELECT severity, kind, object FROM promise_breaks";

/// Sets a soft limit of one of the cluster's processes, and so of those that it starts from now on.
fn limit(cluster: &Cluster, pid: &str, resource: &str) {
    output(cluster.as_its_user("/usr/bin/prlimit").args(["--pid", pid, resource]), b"").unwrap();
}

/// With a session of `app`, which owns the schema of its name and the table `t` there, under row security.
fn start() -> (Cluster, Session) {
    let cluster = Cluster::start();
    let postmaster = std::fs::read_to_string(cluster.path("data/postmaster.pid")).unwrap();
    limit(&cluster, postmaster.lines().next().unwrap(), &format!("--as={}:", MAX_MEGABYTES << 20));
    cluster.connect().run("CREATE ROLE app LOGIN BYPASSRLS; CREATE SCHEMA AUTHORIZATION app");
    connect(&cluster).run(
        "GRANT USAGE ON SCHEMA app TO monitor; CREATE TABLE t (a text); GRANT SELECT ON t TO monitor;
         ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (a = current_user)",
    );
    let app = connect(&cluster);
    (cluster, app)
}

/// A statement that never ends fails its test.
fn connect(cluster: &Cluster) -> Session {
    let mut app = cluster.connect_to("postgres", "app");
    app.run("SET check_function_bodies = off; SET statement_timeout = '10 min'");
    app
}

/// Runs the statements that a query gives, in a session of their own that has all the memory it wants.
fn build(cluster: &Cluster, query: &str) {
    let mut builder = connect(cluster);
    limit(cluster, &builder.pid, "--as=unlimited:");
    builder
        .run(&format!("DO $do$ DECLARE s text; BEGIN FOR s IN {query} LOOP EXECUTE s; END LOOP; END $do$"));
}

fn compare(lines: &str) -> String {
    format!(
        "SELECT severity, object FROM promise_guard.compare(jsonb_build_object('format', 1, 'only', '[]'::jsonb,
             'except', '[]'::jsonb, 'promises', 'app.t = table (a text)'::text || {lines}))"
    )
}

#[test]
fn a_domain_that_names_itself_ends() {
    let (_cluster, mut app) = start();
    let lines = "ARRAY['app.t DOMAIN app.d (a)', 'app.d = domain', 'app.d NOT NULL (VALUE)']
        || array_fill('app.d DOMAIN app.d (VALUE)'::text, '{3}')";
    assert_eq!(app.run(&compare(&format!("({lines})"))), ["breach|app.t.a", "gap|app.d"]);
}

#[test]
fn a_costly_comparison_can_be_cancelled_and_ends() {
    let (cluster, mut app) = start();
    build(
        &cluster,
        "SELECT 'ALTER TABLE t ' || string_agg(format('ADD CHECK (a <> %L)', n), ', ') FROM generate_series(1, 500) n",
    );
    let lines = "ARRAY(SELECT format('app.t CHECK k%s (a <> %1$s)', n) FROM generate_series(1, 2000) n)";
    // Ever later, so that it strikes in every phase.
    let mut outcomes = (0..)
        .map(|n| app.try_run(&format!("SET LOCAL statement_timeout = {}; {}", 1 << (2 * n), compare(lines))));
    let is_cancelled =
        |outcome: &Result<_, Box<DbError>>| outcome.as_ref().is_err_and(|it| it.code().code() == "57014");
    assert_eq!(outcomes.find(|outcome| !is_cancelled(outcome)).unwrap().unwrap().len(), 2000);
}

#[test]
fn arguments_past_their_limits_are_refused() {
    let (cluster, mut app) = start();
    assert_eq!(app.sqlstate(&compare("ARRAY['app.t CHECK k (' || repeat('(a),', 500000) || 'a)']")), "22023");
    assert!(app.peak_megabytes() < 64, "{}", app.peak_megabytes());
    assert_eq!(app.sqlstate(&compare("array_fill(''::text, '{1000000}')")), "54000");

    let mut admin = cluster.connect();
    admin.run("CREATE TABLE large AS SELECT repeat('x', 100000000) AS a");
    // It is stored in a few kilobytes, and prints as 130 MB.
    let numbers = "(SELECT jsonb_agg(1e131071) FROM generate_series(1, 1000))";
    for call in [
        "check_promises(a)",
        "promise_guard.snapshot(a)",
        "promise_guard.compare(to_jsonb(a))",
        &format!("promise_guard.compare({numbers})"),
        &format!("promise_guard.check_grants({numbers})"),
        "promise_guard.examine(a)",
        "promise_guard.find_violations(a)",
        "promise_guard.guard(a)",
        "promise_guard.refuses('app', a)",
        "promise_guard.probe('app', 'SELECT array_fill(1e131071, ''{1000}'')')",
    ] {
        assert_eq!(admin.sqlstate(&format!("SELECT {call} FROM large")), "54000", "{call}");
    }
    let raise = "DO $$ BEGIN RAISE '%', repeat('x', 50000000); END $$";
    let length = format!("SELECT length(promise_guard.probe('app', $q${raise}$q$) ->> 'exception')");
    assert_eq!(admin.value(&length), "65536");
}

#[test]
fn a_function_too_large_to_read_gets_the_worse_verdict() {
    let (cluster, mut app) = start();
    build(
        &cluster,
        "VALUES (format('CREATE FUNCTION large() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS %L',
                        'TABLE app.t' || repeat(' ', 100000000))),
                (format('CREATE FUNCTION long_path() RETURNS SETOF t SECURITY DEFINER SET search_path = app, %L
                         LANGUAGE sql AS ''TABLE t''', repeat('x', 20000000)))",
    );
    let gaps = [
        "replica_mode_default|function app.large()",
        "replica_mode_default|function app.long_path()",
        "rls_bypassed_by_function|app.large()",
        "rls_bypassed_by_function|app.long_path()",
    ];
    let found =
        "SELECT kind, object FROM promise_breaks WHERE detail LIKE '%too large to read%' ORDER BY 1, 2";
    assert_eq!(app.run(found), gaps);
    assert!(app.peak_megabytes() < 32, "{}", app.peak_megabytes());
    cluster.hosts_agree("postgres", &["app"]).unwrap();

    app.run("CREATE TABLE u (a text); ALTER TABLE u ADD CHECK (a <> '') NOT VALID");
    app.run("CREATE FUNCTION f(text) RETURNS boolean LANGUAGE sql AS 'SELECT app.large() IS NULL'");
    app.run("ALTER TABLE u ADD CHECK (f(a)) NOT VALID");
    assert_eq!(
        app.run("SELECT violations, error IS NULL FROM promise_guard.find_violations()"),
        ["0|t", "|f"]
    );
}

#[test]
fn many_functions_of_medium_size_do_not_add_up_or_crowd_out_a_small_one() {
    let (cluster, mut app) = start();
    build(
        &cluster,
        "SELECT format('CREATE FUNCTION f%s() RETURNS int SECURITY DEFINER LANGUAGE sql AS %L', n,
                       'SELECT 1' || repeat(' ', 1000000)) FROM generate_series(1, 600) n",
    );
    app.run("CREATE FUNCTION small() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS 'TABLE app.t'");
    let found = "SELECT detail LIKE '%too large%', count(*) FROM promise_breaks
        WHERE kind = 'rls_bypassed_by_function' GROUP BY 1 ORDER BY 1";
    assert_eq!(app.run(found), ["f|1", "t|600"]);
    assert!(app.peak_megabytes() < 64, "{}", app.peak_megabytes());
}

/// Each has a constant that is stored as a tree of over 8 MB.
fn build_large_trees(cluster: &Cluster) {
    build(
        cluster,
        "SELECT format(statement, repeat('x', 3000000)) FROM unnest(ARRAY[
             'CREATE POLICY open ON t USING (true OR a = %L)',
             'CREATE TABLE u (a text, b text, CONSTRAINT void CHECK (a IN (%L, b, NULL)))',
             'CREATE VIEW v WITH (security_barrier) AS SELECT * FROM t WHERE a = current_user AND a <> %L',
             'GRANT SELECT ON v TO monitor',
             'CREATE RULE r AS ON DELETE TO u WHERE old.b = %L DO INSTEAD NOTHING',
             'CREATE TRIGGER g BEFORE UPDATE ON u FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger(%L)'
         ]) statement",
    );
}

#[test]
fn a_tree_too_large_to_read_gets_the_worse_verdict() {
    let (cluster, mut app) = start();
    build_large_trees(&cluster);
    let mut breaches =
        app.run(&format!("{FINDINGS} WHERE severity = 'breach' AND kind <> 'rls_bypassed_by_role'"));
    breaches.sort();
    assert_eq!(
        breaches,
        ["breach|rls_bypassed_by_view|app.v", "breach|void_check|app.void", "breach|void_policy|app.open"]
    );
    assert!(app.peak_megabytes() < 32, "{}", app.peak_megabytes());
    cluster.hosts_agree("postgres", &["app"]).unwrap();

    let examined = app.value("SELECT error FROM promise_guard.examine('app.void')");
    assert!(examined.contains("too large"), "{examined}");
    let compared =
        "SELECT severity, object, fix FROM promise_guard.compare(promise_guard.snapshot()) ORDER BY 2";
    assert_eq!(app.run(compared), ["breach|app.g|", "breach|app.open|", "breach|app.r|", "breach|app.void|"]);
    cluster.write_lock("postgres", "promises.lock").unwrap();
    cluster
        .comparisons_agree("postgres", "promises.lock", "promise_guard.compare(promise_guard.snapshot())")
        .unwrap();
}

#[test]
fn every_snapshot_that_is_taken_can_be_read_again() {
    let (cluster, mut app) = start();
    // A control character is written as an escape of six bytes, and a number as all its digits.
    build(
        &cluster,
        "VALUES (format('CREATE POLICY twice ON t USING (a <> %L) WITH CHECK (a <> %1$L)', repeat(chr(1), 400000))),
                (format('ALTER TABLE t ADD CONSTRAINT digits CHECK (a::numeric <> ALL (%L))', array_fill(1e131071, '{40}'))),
                (format('ALTER TABLE t ADD CONSTRAINT deep CHECK (%sa%s <> a)', repeat('lower(', 1100), repeat(')', 1100))),
                ('ALTER TABLE t ADD CONSTRAINT list CHECK (a IN (' || (SELECT string_agg(quote_literal(n), ',')
                  FROM generate_series(1, 30000) n) || '))')",
    );
    let compared = "SELECT object FROM promise_guard.compare(promise_guard.snapshot()) ORDER BY 1";
    assert_eq!(app.run(compared), ["app.deep", "app.digits", "app.twice"]);
}

#[test]
fn the_guard_judges_beside_trees_that_are_too_large() {
    let (cluster, mut app) = start();
    build_large_trees(&cluster);
    cluster.connect().run("SELECT promise_guard.guard('refuse')");
    app.run("ALTER TABLE u ADD c int, ALTER b SET DEFAULT ''; ALTER TABLE u DROP c");
    // It takes the CHECK with it, which is also on `b`.
    let refusal = app.try_run("ALTER TABLE u DROP a").unwrap_err();
    assert!(format!("{refusal:?}").contains("app.void"), "{refusal:?}");
}

#[test]
fn checks_that_overlap_on_many_expressions_get_the_worse_verdict() {
    let (cluster, mut app) = start();
    // Only the last term keeps the children apart. Each before it triples the work, and takes a level of recursion.
    for terms in [3, 30, 3000] {
        let list = Vec::from_iter((1..=terms).map(|n| format!("a # {n} IN (1, 5, 9)"))).join(" AND ");
        app.run(&format!("CREATE TABLE p{terms} (a int PRIMARY KEY, CHECK (false) NO INHERIT)"));
        for child in [1, 2] {
            app.run(&format!(
                "CREATE TABLE p{terms}_{child} (PRIMARY KEY (a), CHECK (a + 0 = {child}), CHECK ({list})) INHERITS (p{terms})"
            ));
        }
    }
    let found =
        connect(&cluster).run("SELECT object FROM promise_breaks WHERE kind = 'uninherited_constraint'");
    assert_eq!(found, ["app.p3000_pkey", "app.p30_pkey"]);
}

/// Creates `count` tables whose names, like their schema's, are of the greatest length.
fn build_long_names(cluster: &Cluster, prefix: &str, count: usize, rest: &str) -> Vec<String> {
    let schema = "s".repeat(63);
    cluster.connect().run(&format!("CREATE SCHEMA IF NOT EXISTS {schema} AUTHORIZATION app"));
    let names = Vec::from_iter((0..count).map(|n| format!("{schema}.{prefix}{n:_<62}")));
    let mut app = connect(cluster);
    for some in names.chunks(200) {
        app.run(&Vec::from_iter(some.iter().map(|name| format!("CREATE TABLE {name} () {rest}"))).join(";"));
    }
    names
}

#[test]
fn fixes_that_each_name_every_child_are_left_out_past_their_limit() {
    let (cluster, mut app) = start();
    app.run("CREATE TABLE p (a int)");
    build_long_names(&cluster, "c", 3000, "INHERITS (p)");
    build(&cluster, "SELECT format('CREATE UNIQUE INDEX ON p ((a + %s))', n) FROM generate_series(1, 200) n");
    let found = "SELECT count(*), sum(length(fix)) BETWEEN 60 << 20 AND 64 << 20,
                        bool_and((fix IS NULL) = (detail LIKE '%fixes are too large%'))
        FROM promise_breaks WHERE kind = 'uninherited_constraint' AND severity = 'breach'";
    assert_eq!(app.run(found), ["200|t|t"]);
}

#[test]
fn a_parent_with_too_many_keys_or_triggers_gets_the_worse_verdict() {
    let (cluster, mut app) = start();
    app.run("CREATE TABLE p (a int); CREATE TABLE c (PRIMARY KEY (a)) INHERITS (p)");
    let add = |table: &str, numbers: &str| {
        let statements = format!(
            "CREATE UNIQUE INDEX ON {table} (a, (a + %s));
             CREATE TRIGGER g%1$s BEFORE UPDATE ON {table} FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"
        );
        build(&cluster, &format!("SELECT format('{statements}', n) FROM generate_series({numbers}) n"));
    };
    add("c", "1, 1");
    add("p", "1, 200");
    let found = "SELECT kind, severity, detail LIKE '%too many%', count(*) FROM promise_breaks
        WHERE kind LIKE 'uninherited%' GROUP BY 1, 2, 3 ORDER BY 1";
    assert_eq!(app.run(found), ["uninherited_constraint|gap|f|200"]);
    add("p", "201, 201");
    assert_eq!(app.run(found), ["uninherited_constraint|breach|t|201", "uninherited_trigger|gap|t|201"]);
    cluster.hosts_agree("postgres", &["app"]).unwrap();
}

#[test]
fn a_table_with_too_many_invalid_keys_gets_the_worse_verdict() {
    let (cluster, mut app) = start();
    app.run("CREATE TABLE p (a int) PARTITION BY LIST (a)");
    let repeat = |statement: &str, times: usize| {
        build(&cluster, &format!("SELECT format('{statement}', n) FROM generate_series(1, {times}) n"));
    };
    repeat("CREATE TABLE p%s PARTITION OF p (UNIQUE (a)) FOR VALUES IN (%1$s)", 100);
    let found =
        "SELECT severity, count(*), count(fix) FROM promise_breaks WHERE kind LIKE 'invalid%' GROUP BY 1";
    repeat("CREATE UNIQUE INDEX ON ONLY p (a)", 200);
    assert_eq!(app.run(found), ["gap|200|200"]);
    repeat("CREATE UNIQUE INDEX ON ONLY p (a)", 1);
    assert_eq!(app.run(found), ["breach|201|0"]);
}

#[test]
fn a_table_with_too_many_ancestors_gets_the_worse_verdict() {
    let (cluster, mut app) = start();
    app.run("CREATE TABLE t0 (a int)");
    build(
        &cluster,
        "SELECT format('CREATE TABLE t%s () INHERITS (t%s)', n, n - 1) FROM generate_series(1, 102) n",
    );
    let parents = build_long_names(&cluster, "p", 101, "");
    app.run(&format!("CREATE TABLE fits () INHERITS ({})", parents[1..].join(", ")));
    app.run(&format!("CREATE TABLE wide () INHERITS ({})", parents.join(", ")));
    let found = "SELECT severity, object FROM promise_breaks WHERE kind = 'uninherited_constraint'";
    assert_eq!(app.run(found), ["breach|app.t101", "breach|app.t102", "breach|app.wide"]);
    let schema = "s".repeat(63);
    cluster.hosts_agree("postgres", &["app", &schema]).unwrap();

    // Neither a scan of the ancestors' schema nor a search for violations forgets the child.
    app.run(&format!(
        "ALTER TABLE {0} ADD a int; ALTER TABLE {0} ADD CONSTRAINT once UNIQUE (a)",
        parents[0]
    ));
    app.run("INSERT INTO wide VALUES (1), (1)");
    let in_schema =
        app.run(&format!("SELECT object FROM check_promises('{schema}') WHERE severity = 'breach'"));
    assert!(in_schema.contains(&"app.wide".into()), "{in_schema:?}");
    assert_eq!(app.run(&format!("SELECT violations FROM promise_guard.find_violations('{schema}')")), ["2"]);
}

#[test]
fn a_snapshot_whose_lists_of_ancestors_are_too_large_is_refused() {
    let (cluster, mut app) = start();
    let parents = build_long_names(&cluster, "p", 2000, "");
    app.run(&format!("CREATE TABLE middle (a int NOT NULL) INHERITS ({})", parents.join(", ")));
    build_long_names(&cluster, "c", 2000, "INHERITS (middle)");
    assert_eq!(app.sqlstate("SELECT promise_guard.snapshot()"), "54000");
    assert!(app.peak_megabytes() < 200, "{}", app.peak_megabytes());
    assert_eq!(app.value("SELECT promise_guard.snapshot('public') IS NOT NULL"), "t");
}

#[test]
fn a_snapshot_that_could_not_be_read_back_is_refused_in_both_hosts() {
    let (cluster, mut app) = start();
    app.run("CREATE TABLE t0 (a int)");
    for first in (1..2500).step_by(500) {
        let numbers = format!("generate_series({first}, {first} + 499) n");
        build(
            &cluster,
            &format!("SELECT format('CREATE TABLE t%s () INHERITS (t%s)', n, n - 1) FROM {numbers}"),
        );
    }
    limit(&cluster, &app.pid, "--as=2147483648:");
    let error = app.try_run("SELECT promise_guard.snapshot()").unwrap_err();
    assert!(error.code().code() == "54000" && error.message().contains("read back"), "{error:?}");
    let error = cluster.write_lock("postgres", "promises.lock").unwrap_err();
    assert!(error.to_string().contains("read back") && !cluster.path("promises.lock").exists(), "{error}");
}

#[test]
fn checks_that_print_far_longer_than_they_are_stored_do_not_add_up() {
    let (cluster, mut app) = start();
    // Each number prints as 128 kB.
    let add_checks = |numbers: usize| {
        let check = format!("a::numeric + %s NOT IN ({}1)", "1e131071, ".repeat(numbers));
        build(
            &cluster,
            &format!("SELECT format('ALTER TABLE t ADD CHECK ({check})', n) FROM generate_series(1, 250) n"),
        );
    };
    add_checks(33);
    let unread = "SELECT count(*) FROM jsonb_array_elements_text(promise_guard.snapshot() -> 'promises') line
        WHERE line LIKE '%TOO_LARGE_TO_READ%'";
    assert_eq!(app.value(unread), "250");
    add_checks(29);
    assert_eq!(app.sqlstate(unread), "54000");
    assert!(app.peak_megabytes() < 300, "{}", app.peak_megabytes());
}

#[test]
fn a_call_from_deep_recursion_is_refused_or_answered() {
    let (cluster, mut app) = start();
    app.run(&format!("CREATE POLICY deep ON t AS RESTRICTIVE USING ((a = a){})", " IS TRUE".repeat(990)));
    app.run(&format!("ALTER TABLE t ADD CHECK ({}a{} <> '')", "lower(".repeat(990), ")".repeat(990)));
    app.run(
        "CREATE FUNCTION descend(levels int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
             IF levels > 0 THEN RETURN app.descend(levels - 1); END IF;
             RETURN (SELECT count(*) FROM promise_breaks) + (SELECT count(*) FROM promise_guard.compare(promise_guard.snapshot()));
         END $$",
    );
    // The most that the server allows, which leaves 512 kB of the real stack.
    let mut admin = cluster.connect();
    limit(&cluster, &admin.pid, "--stack=8388608:");
    admin.run("SET max_stack_depth = '7680 kB'");
    let (mut answered, mut refused) = (0, 1 << 16);
    while refused - answered > 1 {
        let levels = (answered + refused) / 2;
        match admin.try_run(&format!("SELECT app.descend({levels})")) {
            Ok(_) => answered = levels,
            Err(error) if error.code().code() == "54001" => refused = levels,
            Err(error) => panic!("{error}"),
        }
    }
    let refusal = admin.try_run(&format!("SELECT app.descend({})", refused + 1)).unwrap_err();
    assert!(answered > 100 && refusal.message().contains("kB free"), "{answered}: {refusal:?}");
}

#[test]
fn a_fix_keeps_letters_whose_bytes_are_control_characters_in_unicode() {
    let cluster = Cluster::start();
    for (encoding, letter) in [("WIN1252", "€"), ("EUC_JP", "ｱ"), ("SQL_ASCII", "€"), ("UTF8", "\u{80}")]
    {
        let name = encoding.to_lowercase();
        cluster.connect().run(&format!("CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0"));
        let mut db = cluster.connect_to(&name, "postgres");
        db.run(&format!(
            r#"CREATE EXTENSION pg_promise_guard; CREATE TABLE t ("{letter}" text CONSTRAINT k CHECK ("{letter}" <> '{letter}'));
               CREATE TABLE kept AS SELECT promise_guard.snapshot(); ALTER TABLE t DROP CONSTRAINT k"#
        ));
        let fixes = "SELECT fix FROM promise_guard.compare((TABLE kept))";
        let fix = db.value(fixes);
        db.run(&fix);
        assert_eq!(db.sqlstate(&format!("INSERT INTO t VALUES ('{letter}')")), "23514", "{encoding}");
        assert_eq!(db.run(fixes), [""; 0], "{encoding}");
    }
    // 0.3.0 wrote such a byte as an escape. One for a character that is no byte must not turn into a quote.
    let mut db = cluster.connect_to("win1252", "postgres");
    let with = |escape: &str| {
        format!(
            "SELECT object FROM promise_guard.compare(replace((TABLE kept)::text, '''€''', 'E''\\\\{escape}''')::jsonb)"
        )
    };
    assert_eq!(db.run(&with("u0080")), [""; 0]);
    assert_eq!(db.sqlstate(&with("u0127")), "22023");
}
