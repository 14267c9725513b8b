use foldhash::HashMap;
use itertools::Itertools;

use super::wording::some_roles;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::analysis::roles::RoleSet;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Clause, FEWEST_PROTECTED_TABLES, Manager, Privilege, Relation};
use crate::host;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A table has no row security, among tables that do.",
    severity: "gap. A [grant rule](access.md#grant-rules) with `\"row-security\": false` makes it a breach.",
    cause: "A new table got its grants, often by default privileges, and no policy. It is listed when a \
        bound role may use it, and is under policies on at least three, and most, of the tables that it \
        may use in that schema. For a role that may only read it, the policies must narrow reading.",
    repair: "Create policies and enable row security, or revoke the table. [Waive](waivers.md) one that is \
        open on purpose.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let schemas = catalog.schemas_with_policies();
    let tables = catalog.relations.values().filter(|table| {
        schemas.contains(&table.schema)
            && table.kind.can_have_policies()
            && !table.is_partition
            && !catalog.is_chunk(table.oid)
            && !table.is_temporary()
            && !matches!(catalog.relation_manager(table.oid), Some(Manager::Extension(_)))
    });
    for tables in tables.into_group_map_by(|table| table.schema).into_values() {
        if tables.iter().any(|table| !table.has_row_security) {
            check_schema(cx, report, &tables);
        }
    }
}

fn check_schema(cx: &Context, report: &mut Report, tables: &[&Relation]) {
    let (catalog, model, sets) = (cx.catalog, cx.row_security(), &cx.row_security().sets);
    let users = |table: &Relation| {
        let direct = Privilege::COMMANDS.map(|command| model.grantees.direct(table, command));
        sets.intersection(sets.union(direct), model.grantees.bound)
    };
    let tables = tables.iter().map(|table| (*table, users(table))).collect_vec();

    // Other kinds report a table that has policies, or shares its rows with one that has.
    let is_open = |table: &Relation| {
        let shares_rows = || catalog.inheritance.has_relatives(table.oid) && model.is_around(table.oid);
        !(table.has_row_security || catalog.policies.has_table(table.oid) || shares_rows())
    };
    let open = tables.iter().filter(|(table, users)| is_open(table) && !users.is_empty()).collect_vec();
    let among = sets.union(open.iter().map(|(_, users)| *users));
    let as_writers = mostly_under_policies(cx, &tables, among, |table| model.policies.exempt(table));
    // Where every table is open to read, one more that can only be read is no slip.
    let as_readers =
        mostly_under_policies(cx, &tables, among, |table| model.policies.given(table, Clause::Select).all);
    for (table, users) in open {
        let writers = sets.intersection(model.grantees.of_any(table, &Privilege::WRITES), as_writers);
        let roles = sets.intersection(*users, sets.union([writers, as_readers]));
        if !roles.is_empty() {
            let draft = Draft::gap(format!(
                "Roles that are under policies on most tables of this schema (such as {}) reach every row \
                 of this one",
                some_roles(cx, &sets.get(roles))
            ))
            .choices(
                "Create policies and enable row security, revoke it, or waive it if it is open on purpose",
            )
            .evidence("pg_class.relrowsecurity = false, and pg_policy has no row for the table")
            .open_to(sets.get(*users));
            report.add(Subject::Relation(table.oid), draft);
        }
    }
}

/// Those among some roles that are under policies on enough of the tables that they use.
fn mostly_under_policies(
    cx: &Context,
    tables: &[(&Relation, Set)],
    among: Set,
    exempt: impl Fn(&Relation) -> Set,
) -> Set {
    let sets = &cx.row_security().sets;
    // Tables that are granted alike are counted together: those with policies, and the protected less the
    // others.
    let mut by_set: HashMap<Set, (usize, isize)> = HashMap::default();
    for (table, users) in tables {
        let (users, exempt) = (sets.intersection(*users, among), exempt(table));
        let bound = by_set.entry(sets.difference(users, exempt)).or_default();
        *bound = (bound.0 + usize::from(cx.catalog.policies.has_table(table.oid)), bound.1 + 1);
        by_set.entry(sets.intersection(users, exempt)).or_default().1 -= 1;
    }
    let mut by_role: HashMap<u32, (usize, isize)> = HashMap::default();
    for (set, (with_policies, lead)) in by_set {
        host::check_for_interrupts();
        for role in sets.get(set).iter() {
            let sum = by_role.entry(role).or_default();
            *sum = (sum.0 + with_policies, sum.1 + lead);
        }
    }
    by_role.retain(|_, (with_policies, lead)| *with_policies >= FEWEST_PROTECTED_TABLES && *lead > 0);
    sets.add(RoleSet::from_iter(by_role.into_keys()))
}
