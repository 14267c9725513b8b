use std::collections::BTreeSet;

use itertools::Itertools;

use super::policy_copies::report_once;
use super::void_policy::has_a_needless_test;
use super::wording::some_roles;
use super::{Documentation, Draft, Report};
use crate::analysis::Context;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Catalog, Clause, Grant, Policy, Privilege, Relation};
use crate::host;
use crate::tree::{Asks, Rows};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A role that reads only some rows may update or delete all, or hand a row to anyone.",
    severity: "gap.",
    cause: "`USING (true)` for UPDATE or DELETE, or a WITH CHECK that does not test whose the row is, beside \
        a narrow policy for SELECT. A statement with no WHERE clause and no RETURNING is not held to what \
        the role can read. A new row does not count where its unique key alone says whose it is. The object \
        is the open policy.",
    repair: "Give it the condition of the policy for SELECT, or [waive](waivers.md) it if that is meant.",
};

const ACTS: [(Clause, &str); 4] = [
    (Clause::Delete, "delete every row"),
    (Clause::Update, "update every row"),
    (Clause::UpdateCheck, "hand a row to anyone"),
    (Clause::Insert, "insert a row for anyone"),
];

pub fn check(cx: &Context, report: &mut Report) {
    let mut found = Vec::new();
    for table in cx.catalog.protected_tables() {
        host::check_for_interrupts();
        let policies = cx
            .catalog
            .policies
            .on(table.oid)
            .filter(|it| it.is_permissive && !it.conditions().any(has_a_needless_test));
        let holders = holder_columns(cx.catalog, table);
        let mut open = policies
            .filter(|it| ACTS.iter().any(|(clause, _)| is_open(cx.catalog, it, *clause, &holders)))
            .peekable();
        if open.peek().is_some() {
            let writers = ACTS.map(|(clause, _)| writers(cx, table, clause, &holders));
            let open = open.filter(|policy| !cx.row_security().is_shadowing(policy));
            found.extend(open.filter_map(|policy| Some((policy, draft(cx, policy, &holders, writers)?))));
        }
    }
    report_once(cx, report, found);
}

/// The columns by which the policies for SELECT tell whose a row is, with 0 for the whole row.
fn holder_columns(catalog: &Catalog, table: &Relation) -> BTreeSet<i16> {
    let conditions = catalog.policies.on(table.oid).filter_map(|it| it.condition(Clause::Select));
    conditions
        .filter(|it| catalog.may_ask(it) != Asks::Nothing)
        .flat_map(|it| &it.facts().columns)
        .copied()
        .collect()
}

/// Whether a policy passes every row, or a new one whoever it is for.
fn is_open(catalog: &Catalog, policy: &Policy, clause: Clause, holders: &BTreeSet<i16>) -> bool {
    policy.condition(clause).is_some_and(|condition| match condition.rows() {
        _ if clause.is_for_new_rows() && holders.is_empty() => false,
        Rows::Some if clause.is_for_new_rows() => {
            catalog.may_ask(condition) == Asks::Nothing && condition.facts().columns.is_disjoint(holders)
        }
        rows => rows == Rows::All,
    })
}

fn draft(cx: &Context, policy: &Policy, holders: &BTreeSet<i16>, writers: [Set; 4]) -> Option<Draft> {
    let (model, sets) = (cx.row_security(), &cx.row_security().sets);
    let open = ACTS
        .into_iter()
        .zip(writers)
        .filter(|((clause, _), _)| is_open(cx.catalog, policy, *clause, holders));
    let open =
        open.map(|((_, act), writers)| (sets.intersection(writers, model.policies.under(policy)), act));
    let (roles, acts): (Vec<Set>, Vec<&str>) = open.filter(|(roles, _)| !roles.is_empty()).unzip();
    acts.first()?;
    let grantees = sets.get(sets.union(roles));
    let (roles, may) = (some_roles(cx, &grantees), acts.iter().join(" and "));
    let draft =
        Draft::gap(format!("Roles that read only some rows (such as {roles}) may {may} under this policy"))
            .choices("Give it the condition of the policy for SELECT, or waive it if that is meant");
    let draft = acts.into_iter().fold(draft.open_to(grantees), |draft, act| draft.about(act.into()));
    Some(draft.evidence("pg_policy.polqual or polwithcheck does not test who asks"))
}

/// The roles that read some rows and not all, and that only permissive policies could stop in this clause.
fn writers(cx: &Context, table: &Relation, clause: Clause, holders: &BTreeSet<i16>) -> Set {
    let (catalog, model, sets) = (cx.catalog, cx.row_security(), &cx.row_security().sets);
    let read = model.policies.given(table, Clause::Select);
    let readers =
        sets.intersection(sets.difference(read.any, read.all), model.readers(table, Privilege::Select));
    // Where its key alone says whose a row is, as for a project or a team, one with a new key is nobody's.
    let is_a_key =
        |number: &i16| catalog.indexes.on(table.oid).any(|it| it.is_unique && it.columns == [*number]);
    if clause.is_for_new_rows() && holders.iter().all(is_a_key) {
        return Set::default();
    }
    let restricts = |it: &Policy| {
        !it.is_permissive && it.rows(clause).is_some() && !is_open(catalog, it, clause, holders)
    };
    let free = sets
        .difference(model.policies.given(table, clause).any, model.policies.under_any(table.oid, restricts));
    let mut writers = sets.intersection(free, model.readers(table, clause.command()));

    let has_column_grants = catalog.relation_grants.on(table.oid).iter().any(|grant| grant.column.is_some());
    if has_column_grants && clause.is_for_new_rows() {
        let is_on_a_holder = |grant: &Grant| {
            let mut columns = holders.iter().map(|number| catalog.column(table.oid, *number));
            columns.any(|column| column.is_none_or(|column| grant.column.as_ref() == Some(&column.name)))
        };
        writers =
            sets.intersection(writers, model.grantees.of_columns(table, clause.command(), is_on_a_holder));
    }
    sets.intersection(readers, writers)
}
