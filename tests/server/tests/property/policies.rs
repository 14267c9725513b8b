//! A random family of tables under random policies, with owners, nested views and rules around it.

use std::collections::BTreeMap;

use crate::World;

pub const SETUP: &str = include_str!("policies.sql");
pub const RESET: &str =
    "DROP TABLE IF EXISTS t, inbox0, inbox1, inbox2 CASCADE; DROP FUNCTION IF EXISTS sign_up;
    REVOKE crew, owners FROM ann, bob, maker";

pub const COMMANDS: [&str; 4] = ["SELECT", "INSERT", "UPDATE", "DELETE"];
pub const CLAUSES: [&str; 5] = ["SELECT", "INSERT", "UPDATE", "CHECK", "DELETE"];
const OWNERS: [&str; 8] = ["postgres", "service", "ann", "maker", "maker", "maker", "owners", "owners"];

pub struct Schema {
    /// The table that states the policies.
    pub table: &'static str,
    pub family: Vec<&'static str>,
    /// The other tables and the views, each after those that it reads.
    pub ways: Vec<String>,
    pub materialized: Vec<String>,
}

/// For each role, way and clause, a mask as policies.sql has them.
pub type Masks = BTreeMap<[String; 3], u8>;

pub fn masks(
    world: &mut World,
    schema: &Schema,
    change: &str,
    [roles, ways, clauses]: [&[&str]; 3],
) -> Masks {
    let [roles, ways, clauses] = [roles, ways, clauses].map(|list| list.join(","));
    let query = format!(
        "SELECT lab.masks($c${change}$c$, '{{{roles}}}', '{{{ways}}}', '{{{clauses}}}', '{}')",
        schema.table
    );
    let rows = world.db.try_run(&query).unwrap_or_else(|error| {
        world.require(false, &format!("{error} in: {query}"));
        unreachable!()
    });
    let mask = |row: &String| match row.split('|').collect::<Vec<_>>()[..] {
        [role, way, clause, mask] => ([role, way, clause].map(String::from), mask.parse().unwrap()),
        _ => unreachable!(),
    };
    rows.iter().map(mask).collect()
}

/// A statement with `@` for its table, and whether the policy is permissive.
fn policy(world: &mut World, number: usize) -> (String, bool) {
    const NARROW: &str = "tenant = current_user";
    let is_permissive = number == 0 || !world.one_in(3);
    let conditions: &[&str] = match is_permissive {
        true => &[NARROW, NARROW, NARROW, NARROW, "true", "true", "1 = 1 OR false", "false"],
        false => &["NOT secret", "NOT secret", "NOT secret", NARROW, NARROW, "true", "false"],
    };
    let (using, check) =
        (format!("USING ({})", world.pick(conditions)), format!("WITH CHECK ({})", world.pick(conditions)));
    let command = if number == 0 || world.one_in(2) { "ALL" } else { world.pick(&COMMANDS) };
    let clauses = match command {
        "INSERT" => check,
        "ALL" | "UPDATE" if world.one_in(4) => format!("{using} {check}"),
        _ => using,
    };
    let roles = world.pick(&[
        "PUBLIC",
        "PUBLIC",
        "PUBLIC",
        "ann",
        "crew",
        "maker",
        "owners",
        "ann, bob",
        "maker, owners",
    ]);
    let mode = if is_permissive { "PERMISSIVE" } else { "RESTRICTIVE" };
    (format!("CREATE POLICY p{number} ON @ AS {mode} FOR {command} TO {roles} {clauses}"), is_permissive)
}

pub fn create(world: &mut World) -> Schema {
    for member in ["ann", "bob", "maker"] {
        let inherit = world.pick(&["INHERIT", "INHERIT", "INHERIT", "NOINHERIT"]);
        let group = world.pick(&["crew", "crew", "owners", "", ""]);
        let grant = if group.is_empty() { String::new() } else { format!("GRANT {group} TO {member}") };
        world.run(format!("ALTER ROLE {member} {inherit}; {grant}"));
    }
    let (tables, family): (_, &[&str]) = world.pick(&[
        ("CREATE TABLE t (LIKE lab.rows)", &["app.t"][..]),
        ("CREATE TABLE t (LIKE lab.rows); CREATE TABLE far.t1 () INHERITS (t)", &["app.t", "far.t1"]),
        ("CREATE TABLE t (LIKE lab.rows) PARTITION BY LIST (id); CREATE TABLE far.t1 PARTITION OF t DEFAULT", &["app.t", "far.t1"]),
    ]);
    let leaf = family[family.len() - 1];
    world.run(format!("{tables}; INSERT INTO {leaf} TABLE lab.rows"));
    let (table, owner) = (if world.one_in(6) { leaf } else { "app.t" }, world.pick(&OWNERS));
    let protect = |table: &str, is_forced: bool| {
        format!(
            "ALTER TABLE {table} ENABLE ROW LEVEL SECURITY{}",
            if is_forced { ", FORCE ROW LEVEL SECURITY" } else { "" }
        )
    };
    let is_forced = !world.one_in(3);
    world.run(protect(table, is_forced));
    let policies: Vec<_> = (0..world.random.usize(1..5)).map(|number| policy(world, number)).collect();
    policies.iter().for_each(|(policy, _)| world.run(policy.replace('@', table)));

    // A child has some of its parent's policies, or all the permissive ones and an open one.
    if table != leaf && world.one_in(2) {
        let is_wider = world.one_in(3);
        let is_forced = is_forced && !world.one_in(4);
        world.run(protect(leaf, is_forced));
        for (policy, is_permissive) in &policies {
            if is_wider && *is_permissive || !world.one_in(3) {
                world.run(policy.replace('@', leaf));
            }
        }
        if is_wider {
            let role = world.pick(&["PUBLIC", "ann", "maker"]);
            world.run(format!("CREATE POLICY wider ON {leaf} TO {role} USING (true)"));
        }
    }
    family.iter().for_each(|table| world.run(format!("ALTER TABLE {table} OWNER TO {owner}")));
    let grantees = world.pick(&[
        "ann, bob, maker, service",
        "ann, bob, maker, owners, service",
        "crew, maker, service",
        "owners",
    ]);
    world.run(format!("GRANT ALL ON {table} TO {grantees}"));

    let ways = family.iter().filter(|other| **other != table).map(|other| other.to_string()).collect();
    let mut schema = Schema { table, family: family.to_vec(), ways, materialized: Vec::new() };
    for number in 0..world.random.usize(1..4) {
        add_way(world, &mut schema, number);
    }
    schema
}

fn add_way(world: &mut World, schema: &mut Schema, number: usize) {
    let sources = schema.ways.iter().map(String::as_str).filter(|way| !way.contains("inbox"));
    let sources: Vec<&str> = sources.chain([schema.table]).collect();
    let (source, owner) = (world.pick(&sources).to_owned(), world.pick(&OWNERS));
    let mut name = format!("{}.v{number}", world.pick(&["app", "app", "far"]));
    let insert = format!("INSERT INTO {source} SELECT NEW.*");
    let statement = match world.random.usize(..10) {
        0 | 1 => {
            schema.materialized.push(name.clone());
            format!("CREATE MATERIALIZED VIEW {name} AS TABLE {source} WITH NO DATA")
        }
        2 | 3 if !schema.materialized.contains(&source) => {
            name = format!("app.inbox{number}");
            let update =
                format!("UPDATE {source} SET tenant = NEW.tenant, secret = NEW.secret, touched = true");
            let (event, action) = world.pick(&[
                ("INSERT", insert),
                ("UPDATE", update),
                ("DELETE", format!("DELETE FROM {source}")),
            ]);
            format!(
                "CREATE TABLE {name} (LIKE lab.rows); INSERT INTO {name} VALUES (0);
                     CREATE RULE pass AS ON {event} TO {name} DO INSTEAD {action}"
            )
        }
        _ => {
            let options =
                if world.cluster.major >= 15 && world.one_in(3) { "WITH (security_invoker)" } else { "" };
            let rule = match world.random.usize(..8) {
                0 if !schema.materialized.contains(&source) => {
                    format!("CREATE RULE put AS ON INSERT TO {name} DO INSTEAD {insert}")
                }
                1 => format!("CREATE RULE keep AS ON DELETE TO {name} DO INSTEAD NOTHING"),
                _ => String::new(),
            };
            format!("CREATE VIEW {name} {options} AS TABLE {source}; {rule}")
        }
    };
    world.run(format!("{statement}; ALTER TABLE {name} OWNER TO {owner}"));
    if !world.one_in(5) {
        let command = world.pick(&["ALL", "ALL", "ALL", "SELECT", "INSERT, DELETE"]);
        world.run(format!("GRANT {command} ON {source} TO {owner}"));
    }
    schema.ways.push(name);
}

/// Deliberate: a materialized view is judged by what a refresh would put in it.
pub fn refresh(world: &mut World, schema: &mut Schema) {
    for view in &schema.materialized {
        if !world.attempt(format!("REFRESH MATERIALIZED VIEW {view}")) {
            world.run(format!("DROP MATERIALIZED VIEW IF EXISTS {view} CASCADE"));
        }
    }
    schema.ways.retain(|name| world.db.holds(&format!("SELECT to_regclass('{name}') IS NOT NULL")));
    schema.materialized.retain(|name| schema.ways.contains(name));
}
