//! Runs the whole `fix` column, and requires that each role still does all that the policies allowed it.

use crate::World;
use crate::policies::{self, CLAUSES, Schema, masks};

const ROLES: [&str; 4] = ["ann", "bob", "maker", "service"];
const SIGN_UP: &str = "SELECT lab.observe('bob', 'SELECT sign_up()', NULL)";

/// Grants, and the things that a careless fix breaks.
fn add_hazards(world: &mut World, schema: &Schema) {
    let table = schema.table;
    for way in &schema.ways {
        let command = world.pick(&["ALL", "ALL", "SELECT", "SELECT", "INSERT"]);
        let grantee = world.pick(&["ann", "ann, bob", "crew", "ann, service", "PUBLIC"]);
        world.run(format!("GRANT {command} ON {way} TO {grantee}"));
    }
    if world.one_in(3) {
        let mode = world.pick(&["", ", NO FORCE ROW LEVEL SECURITY"]);
        world.run(format!("ALTER TABLE {table} DISABLE ROW LEVEL SECURITY{mode}"));
    } else if world.one_in(3) {
        // The application connects as the owner.
        schema.family.iter().for_each(|table| {
            world.run(format!("ALTER TABLE {table} OWNER TO ann, NO FORCE ROW LEVEL SECURITY"))
        });
        world.run(format!("CREATE POLICY mine ON {table} TO ann USING (tenant = current_user)"));
    }
    if world.one_in(2) {
        world.run(format!("CREATE POLICY own ON {table} USING (tenant = current_user)"));
    }
    let (owner, target) =
        (world.pick(&["postgres", "postgres", "ann", "owners"]), world.pick(&schema.family));
    world.run(format!(
        "CREATE FUNCTION sign_up() RETURNS int SECURITY DEFINER LANGUAGE sql
         AS $$ INSERT INTO {target} VALUES (0, 'new', true, false) RETURNING 1 $$; ALTER FUNCTION sign_up OWNER TO {owner}"
    ));
    if world.one_in(8)
        && world.db.holds(&format!("SELECT NOT relrowsecurity FROM pg_class WHERE oid = '{table}'::regclass"))
    {
        world.run(format!("CREATE POLICY circular ON {table} USING (id IN (SELECT id FROM {table}))"));
    }
}

pub fn play(world: &mut World) -> bool {
    let mut schema = policies::create(world);
    add_hazards(world, &schema);
    policies::refresh(world, &mut schema);
    if world.db.holds("SELECT count(fix) = 0 FROM promise_breaks") {
        return false;
    }
    let table = schema.table;
    let ways: Vec<&str> = schema.ways.iter().map(String::as_str).chain([table]).collect();
    let applied = format!(
        "GRANT ALL ON {table} TO PUBLIC; DROP POLICY IF EXISTS circular ON {table};
         ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
    );
    let given = masks(world, &schema, &applied, [&ROLES, &[table], &CLAUSES]);
    let (before, signed_up) = (masks(world, &schema, "", [&ROLES, &ways, &CLAUSES]), world.db.value(SIGN_UP));
    let owner_is_meant_to_bypass = world.db.holds(&format!(
        "SELECT count(*) > 0 FROM promise_breaks WHERE (severity, kind, object) = ('gap', 'unenforced_rls', '{table}')"
    ));

    world.fix_all();
    schema.materialized.iter().for_each(|view| world.run(format!("REFRESH MATERIALIZED VIEW {view}")));
    let after = masks(world, &schema, "", [&ROLES, &ways, &CLAUSES]);
    for (key @ [role, way, clause], had) in &before {
        let has = after[key];
        let allowed = match way == table && owner_is_meant_to_bypass {
            true => *had,
            false => had & given[&[role.clone(), table.into(), clause.clone()]],
        };
        let is_locked_out = way == table && *had != 0 && has == 0;
        if allowed & !has != 0 || is_locked_out {
            world.require(false, &format!("{key:?} had {had} and was allowed {allowed}, but now has {has}"));
        }
    }
    let signs_up = world.db.value(SIGN_UP);
    world.require(signs_up >= signed_up, "sign_up() no longer works");
    true
}
