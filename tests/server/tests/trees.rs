//! The reader of stored trees, against the server's own.

use std::collections::HashMap;

use promise_guard_core::sql::Ident;
use promise_guard_core::tree::{Asks, Condition, Expression, Rows, ViewQuery, parse};
use serde_json::Value;
use server_tests::{Cluster, Session};

fn with_views() -> (Cluster, Session) {
    let cluster = Cluster::start();
    cluster.psql("postgres", include_str!("trees.sql")).unwrap();
    let db = cluster.connect();
    (cluster, db)
}

fn rows<Row: serde::de::DeserializeOwned>(db: &mut Session, columns: &str, from: &str) -> Vec<Row> {
    serde_json::from_str(&db.value(&format!("SELECT json_agg(json_build_array({columns})) FROM {from}")))
        .unwrap()
}

#[test]
fn a_view_is_updatable_exactly_when_the_server_says_so() {
    const DELETE: u64 = 16;
    const EVERY_COMMAND: u64 = 28;
    let (_cluster, mut db) = with_views();
    // The system's views too, but for pg_settings, which rules make updatable.
    let views: Vec<(String, String, u64)> = rows(
        &mut db,
        "pg_get_viewdef(c.oid), ev_action::text, pg_relation_is_updatable(c.oid, false)",
        "pg_rewrite JOIN pg_class c ON c.oid = ev_class WHERE relkind = 'v' AND relname <> 'pg_settings'",
    );
    let mut seen = HashMap::<u64, usize>::new();
    for (definition, tree, expected) in views {
        let commands = ViewQuery::read(&tree).expect(&definition).updatable.map_or(0, |updatable| {
            let base: u64 = db
                .value(&format!("SELECT pg_relation_is_updatable({}, false)", updatable.base))
                .parse()
                .unwrap();
            base & if updatable.has_plain_column { EVERY_COMMAND } else { DELETE }
        });
        assert_eq!(commands, expected, "{definition}");
        *seen.entry(commands).or_default() += 1;
    }
    assert!([0, DELETE, EVERY_COMMAND].iter().all(|commands| seen[commands] >= 5), "{seen:?}");
}

/// The same seed gives the same expression, with other spacing and brackets for another `spelling`.
fn expression(meaning: &mut fastrand::Rng, spelling: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: &[&str] =
        &["a", "b", "1", "-1", "length(\"c} :d\")", "(e ->> '{) :k')::int", "(e ->> '')::int"];
    const FORMS: &[&str] = &[
        "@ + @",
        "@ - @",
        "coalesce(@, @)",
        "greatest(@, @)",
        "nullif(@, @)",
        "CASE WHEN @ IN (1, 2) THEN @ END",
        "CASE @ WHEN 1 THEN @ END",
        "(ARRAY[@, 0])[@]",
        "(@ IS DISTINCT FROM @)::int",
    ];
    if depth == 0 || meaning.u8(..4) == 0 {
        return meaning.choice(LEAVES).unwrap().to_string();
    }
    let mut pieces = meaning.choice(FORMS).unwrap().split('@');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (open, close) = spelling.choice([("(", ")"), (" ((", "))"), ("(\n", "  )")]).unwrap();
        text += &format!("{open}{}{close}{piece}", expression(meaning, spelling, depth - 1));
    }
    text
}

#[test]
fn expressions_are_equal_exactly_when_they_deparse_alike() {
    let (_cluster, mut db) = with_views();
    let mut spelling = fastrand::Rng::with_seed(0);
    for (seed, table) in (0..200).flat_map(|seed| [(seed, "t"), (seed, "u")]) {
        let text = expression(&mut fastrand::Rng::with_seed(seed), &mut spelling, 2);
        db.run(&format!("CREATE INDEX ON {table} (a) WHERE ({text}) > 0"));
    }
    let columns: Vec<(Value, i16, Ident)> =
        rows(&mut db, "attrelid, attnum, quote_ident(attname)", "pg_attribute");
    let indexes: Vec<(Value, String, String)> = rows(
        &mut db,
        "indrelid, indpred::text, pg_get_expr(indpred, indrelid)",
        "pg_index WHERE indpred IS NOT NULL",
    );

    let (mut by_text, mut by_tree) = (HashMap::new(), HashMap::new());
    for (table, tree, text) in indexes {
        let column = |number| {
            columns.iter().find(|column| (&column.0, column.1) == (&table, number)).map(|column| &column.2)
        };
        let read = Expression::new(&parse(&tree).unwrap(), &column);
        assert_eq!(*by_text.entry(text.clone()).or_insert(read.clone()), read, "{text}");
        assert_eq!(*by_tree.entry(read).or_insert(text.clone()), text);
    }
    assert!((100..=200).contains(&by_text.len()), "{}", by_text.len());
}

fn stored_condition(db: &mut Session, text: &str) -> Condition {
    db.run(&format!("DROP POLICY IF EXISTS p ON t; CREATE POLICY p ON t USING ({text})"));
    Condition::new(db.value("SELECT polqual FROM pg_policy"))
}

fn condition(random: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: &[&str] = &[
        "true",
        "'f'",
        "NULL::bool",
        "256 = 256",
        "1 = 2",
        "1 <> 1",
        "'x' = 'x'",
        "1 = NULL",
        "a = 1",
        "a = a",
    ];
    match random.u8(..if depth == 0 { 1 } else { 5 }) {
        0 => random.choice(LEAVES).unwrap().to_string(),
        1 => format!("NOT ({})", condition(random, depth - 1)),
        2 => format!("(SELECT ({})::bool)", condition(random, depth - 1)),
        join => {
            let word = if join == 3 { "AND" } else { "OR" };
            format!("({}) {word} ({})", condition(random, depth - 1), condition(random, depth - 1))
        }
    }
}

#[test]
fn a_condition_said_to_pass_all_rows_or_none_does_so() {
    let (_cluster, mut db) = with_views();
    let mut seen = HashMap::new();
    for seed in 0..400 {
        let text = condition(&mut fastrand::Rng::with_seed(seed), 2);
        let passed = db.value(&format!("SELECT count(*) FROM (VALUES (1), (2), (NULL)) t (a) WHERE {text}"));
        let rows = stored_condition(&mut db, &text).rows();
        *seen.entry(rows).or_insert(0) += 1;
        match rows {
            Rows::All => assert_eq!(passed, "3", "{text}"),
            Rows::None => assert_eq!(passed, "0", "{text}"),
            Rows::Some => assert!(text.contains("a = ") || text.contains("NULL"), "{text}"),
        }
    }
    assert!(seen.len() == 3 && seen.values().all(|count| *count > 40), "{seen:?}");
}

#[test]
fn a_tree_asks_who_calls_as_its_text_does() {
    let (_cluster, mut db) = with_views();
    let calls = [
        "current_user",
        "current_role",
        "session_user",
        "current_schema",
        "current_date",
        "now()",
        "getpgusername()",
        "pg_backend_pid()",
        "current_setting('x')",
        "current_setting('x', true)",
        "pg_has_role('x', 'USAGE')",
        "has_table_privilege('t', 'SELECT')",
    ];
    for call in calls {
        let asks = stored_condition(&mut db, &format!("{call} IS NULL")).facts().asks;
        assert_eq!(asks, Asks::of_word(call.split('(').next().unwrap()), "{call}");
    }
}
