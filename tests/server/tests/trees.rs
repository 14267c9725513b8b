//! The reader of stored trees, against the server's own.

use std::collections::HashMap;

use promise_guard_core::sql::Ident;
use promise_guard_core::tree::{Expression, ViewQuery, is_always_true, parse};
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

#[test]
fn a_condition_is_always_true_exactly_when_it_deparses_so() {
    let (_cluster, mut db) = with_views();
    let conditions = [
        "true",
        "'t'",
        "(1 = 1)",
        "256 = 256",
        "false",
        "NULL",
        "1 = 2",
        "1 <> 1",
        "1 = NULL",
        "a = a",
        "1 = a",
    ];
    for (number, condition) in conditions.iter().enumerate() {
        db.run(&format!("CREATE POLICY p{number} ON t USING ({condition})"));
    }
    for (tree, text) in
        rows::<(String, String)>(&mut db, "polqual::text, pg_get_expr(polqual, polrelid)", "pg_policy")
    {
        assert_eq!(
            is_always_true(&tree),
            ["true", "(1 = 1)", "(256 = 256)"].contains(&text.as_str()),
            "{text}"
        );
    }
}
