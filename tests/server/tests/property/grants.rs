//! Random roles and grants, judged by the server's own privilege functions.

use crate::World;

const ROLES: [&str; 5] = ["r1", "r2", "r3", "r4", "r5"];

/// A type, how GRANT names the object, its privilege function, and its privileges.
const OBJECTS: [(&str, &str, &str, &[&str]); 4] = [
    ("schema", "SCHEMA app", "has_schema_privilege(@, 'app', p)", &["USAGE", "CREATE"]),
    ("table", "TABLE app.t", "has_table_privilege(@, 'app.t', p)", &["SELECT", "UPDATE", "TRUNCATE"]),
    ("sequence", "SEQUENCE app.s", "has_sequence_privilege(@, 'app.s', p)", &["USAGE", "SELECT", "UPDATE"]),
    ("function", "FUNCTION app.f()", "has_function_privilege(@, 'app.f()', p)", &["EXECUTE"]),
];

fn change(world: &mut World) {
    let (major, role) = (world.cluster.major, world.pick(&ROLES));
    let (_, object, _, privileges) = world.pick(&OBJECTS);
    let (privilege, grantee) = (world.pick(privileges), world.pick(&[role, role, role, "PUBLIC"]));
    let options = ["", "WITH INHERIT false", "WITH SET false", "WITH INHERIT false, SET false"];
    let options = world.pick(&options[..if major >= 16 { 4 } else { 1 }]);
    let statement = match world.random.usize(..12) {
        0..=3 => format!("GRANT {privilege} ON {object} TO {grantee}"),
        4 => format!("REVOKE {privilege} ON {object} FROM {grantee}"),
        5 => format!("GRANT SELECT (a) ON app.t TO {grantee}"),
        6 => format!("ALTER {object} OWNER TO {}", world.pick(&[role, role, "pg_database_owner"])),
        7 => format!("ALTER ROLE {role} {}", world.pick(&["NOINHERIT", "NOINHERIT", "SUPERUSER"])),
        8 => format!("GRANT {} TO {role} {options}", world.pick(&["pg_read_all_data", "pg_write_all_data"])),
        9 => format!("ALTER DATABASE postgres OWNER TO {role}"),
        _ => format!("GRANT {} TO {role} {options}", world.pick(&ROLES)),
    };
    world.attempt(statement);
}

pub fn play(world: &mut World) -> bool {
    let roles = ROLES.join(", ");
    world.run(format!("ALTER DATABASE postgres OWNER TO postgres; DROP ROLE IF EXISTS {roles}"));
    world.run(ROLES.map(|role| format!("CREATE ROLE {role}")).join("; "));
    world.run("CREATE TABLE t (a int); CREATE SEQUENCE s; CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'");
    for _ in 0..world.random.usize(..20) {
        change(world);
    }

    let (object_type, _, function, privileges) = world.pick(&OBJECTS);
    let (mode, group) = (world.pick(&["deny", "require"]), world.pick(&ROLES));
    let violates = match mode {
        "deny" => {
            let column = if object_type == "table" {
                "OR p = 'SELECT' AND has_any_column_privilege(@, 'app.t', 'SELECT')"
            } else {
                ""
            };
            let (holds, can_set) = (
                format!("{function} {column}").replace('@', "o.oid"),
                if world.cluster.major >= 16 { "SET" } else { "MEMBER" },
            );
            format!("EXISTS (SELECT FROM pg_roles o WHERE pg_has_role(r, o.oid, '{can_set}') AND ({holds}))")
        }
        _ if object_type == "schema" => format!("NOT {}", function.replace('@', "r")),
        _ => format!("NOT ({} AND has_schema_privilege(r, 'app', 'USAGE'))", function.replace('@', "r")),
    };
    let gives_rights = if world.cluster.major >= 16 { "inherit_option OR set_option" } else { "true" };
    let is_member = format!(
        "(SELECT rolsuper FROM pg_roles WHERE rolname = r) OR r::text::regrole IN (
             WITH RECURSIVE members (oid) AS (
                 SELECT '{group}'::regrole::oid
                 UNION SELECT member FROM members m JOIN pg_auth_members ON roleid = m.oid AND ({gives_rights}))
             TABLE members)"
    );
    let expected = world.db.run(&format!(
        "SELECT r, p FROM unnest('{{{roles}}}'::name[]) r, unnest('{{{}}}'::text[]) p
         WHERE NOT ({is_member}) AND {violates} ORDER BY 1, 2",
        privileges.join(",")
    ));
    let selector = if object_type == "schema" { "names" } else { "schemas" };
    let rule = serde_json::json!({
        "mode": mode, "roles": {"names": ROLES, "exclude-member-of": [group]},
        "objects": {"type": object_type, selector: ["app"]}, "privileges": privileges,
    });
    let check = format!("SELECT role, privilege FROM promise_guard.check_grants('{rule}') ORDER BY 1, 2");
    if world.db.holds(&format!("SELECT bool_and({is_member}) FROM unnest('{{{roles}}}'::name[]) r")) {
        let sqlstate = world.db.sqlstate(&check);
        world.require(sqlstate == "42704", &format!("{rule}, which selects no role, gave {sqlstate}"));
        return false;
    }
    let found = world.db.run(&check);
    world.require(found == expected, &format!("{rule} gave {found:?} instead of {expected:?}"));
    !found.is_empty()
}
