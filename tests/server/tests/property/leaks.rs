//! Grants each way for each command in turn, tries it as each role, and compares who gets more with who is named.

use crate::World;
use crate::policies::{self, CLAUSES, COMMANDS, Masks, masks};

const ROLES: [&str; 2] = ["ann", "bob"];
const OTHERS: u8 = 4 | 8;

/// What the table itself gives.
struct Promise {
    given: Masks,
    /// With one more policy that is open, so that only the restrictive ones stop a row.
    unrestricted: Masks,
}

impl Promise {
    /// Deliberate: rows of its own, to a role that no policy admits, are no leak.
    fn is_broken_for(&self, role: &str, table: &str, reached: &Masks) -> bool {
        reached.iter().filter(|([who, ..], _)| who == role).any(|([_, way, clause], mask)| {
            let key = [role, table, clause].map(String::from);
            let is_an_inbox = clause == "SELECT" && way.contains("inbox");
            !is_an_inbox
                && (mask & !self.unrestricted[&key] != 0
                    || mask & OTHERS != 0 && self.given[&key] & OTHERS == 0)
        })
    }
}

/// The roles that the findings of some kinds name.
fn named(world: &mut World, schema: &policies::Schema) -> [String; 2] {
    let roles =
        |test: &str| format!("string_agg(substring(detail, '\\((.*?)\\)'), ' ') FILTER (WHERE {test})");
    let leaks = roles("kind IN ('rls_bypassed_by_view', 'rls_bypassed_by_partition')");
    let owners = roles(&format!(
        "kind = 'unenforced_rls' AND (object <> '{}' OR detail LIKE '%far.t1%')",
        schema.table
    ));
    let row =
        world.db.value(&format!("SELECT {leaks}, {owners} FROM promise_breaks WHERE severity = 'breach'"));
    let (leaks, owners) = row.split_once('|').unwrap();
    [leaks.into(), owners.into()]
}

pub fn play(world: &mut World) -> bool {
    let mut schema = policies::create(world);
    policies::refresh(world, &mut schema);
    let (table, ways): (_, Vec<&str>) = (schema.table, schema.ways.iter().map(String::as_str).collect());
    let grant = format!("GRANT ALL ON {table} TO ann, bob");
    let open = format!("{grant}; CREATE POLICY open ON {table} USING (true)");
    let promise = Promise {
        given: masks(world, &schema, &grant, [&ROLES, &[table], &CLAUSES]),
        unrestricted: masks(world, &schema, &open, [&ROLES, &[table], &CLAUSES]),
    };
    let already = masks(world, &schema, "", [&ROLES, &ways, &CLAUSES]);

    let mut has_a_new_leak = false;
    for (way, command) in ways.iter().flat_map(|way| COMMANDS.map(|command| (way, command))) {
        let grant = format!("GRANT {command} ON {way} TO ann, bob");
        world.db.run(&format!("BEGIN; {grant}"));
        let clauses = if command == "UPDATE" { &["UPDATE", "CHECK"][..] } else { &[command] };
        // A grant on one way can complete the way through a security_invoker view, or a rule, above it.
        let reached = masks(world, &schema, "", [&ROLES, &ways, clauses]);
        let [in_leaks, as_owners] = named(world, &schema);
        for role in ROLES {
            let [did, does] = [&already, &reached].map(|masks| promise.is_broken_for(role, table, masks));
            has_a_new_leak |= does && !did;
            // What an owner gets from an unforced child is `unenforced_rls`, where that is a breach.
            let agrees = if did || does {
                in_leaks.contains(role) || as_owners.contains(role)
            } else {
                !in_leaks.contains(role)
            };
            if !agrees {
                let reached =
                    already.iter().chain(&reached).filter(|([who, ..], mask)| who == role && **mask != 0);
                let problem = format!(
                    "after {grant}, {role} leaks: {}, but is named in: {in_leaks}\nreached {:?}\ngiven {:?}",
                    did || does,
                    Vec::from_iter(reached),
                    promise.given
                );
                world.require(false, &problem);
            }
        }
        world.db.run("ROLLBACK");
    }
    has_a_new_leak
}
