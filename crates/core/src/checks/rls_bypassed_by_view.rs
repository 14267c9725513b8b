use super::wording::{schemas_of, some_roles, why_it_gets_more};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::Context;
use crate::analysis::row_security::{Cause, ViewLeak};
use crate::catalog::{Relation, RelationKind};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A view, materialized view or rule gives a bound role more rows than the table's policies do.",
    severity: "breach. Gap where the schema says that it is meant: `security_invoker = false` written out, \
        or a `security_barrier` view that filters by who asks and cannot be written past. Also gap for a \
        materialized view that is not populated.",
    cause: "A view or rule uses its tables as its owner, who may bypass row security, have an open policy \
        or be under no restrictive one. A materialized view shows everyone what its owner saw. `CREATE OR \
        REPLACE VIEW` drops `security_invoker` unless it is given again. The object is the view that names \
        the table, even if roles reach it through another view, or the table that has the rule.",
    repair: "Set `security_invoker` (15 and later). There is a fix only where the view's users have their \
        own grants on all that it reads, and no rule, policy, function or materialized view is involved. \
        If the view is open on purpose, say so with `ALTER VIEW ... SET (security_invoker = false)`, or \
        [waive](waivers.md) it.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    if catalog.protected_tables().next().is_none() || catalog.rules.iter().next().is_none() {
        return;
    }
    let model = cx.row_security();
    for ViewLeak { view, tables, users, commands, cause } in model.view_leaks() {
        let grantees = model.sets.get(users.all(&model.sets));
        let roles = some_roles(cx, &grantees);
        let outer_view = users.outer_view.as_ref().filter(|_| users.direct.is_empty());
        let way = outer_view.map(|name| format!(", by way of {name},")).unwrap_or_default();
        let (reader, what) =
            (cx.roles.name(cause.reader), if view.kind.is_view() { "view" } else { "table's rule" });
        let draft = if users.unscreened.is_empty() {
            Draft::gap(format!(
                "Only a view's own filter, declaration or emptiness, and no policy, keeps roles that row security \
                 binds (such as {roles}) from what this {what}{way} uses as {reader} in"
            ))
        } else {
            let gain = match cause.is_only_stored {
                true => format!("to read rows that were stored for {reader} from"),
                false => format!("as {reader}, and so get more rows than their policies give of"),
            };
            let draft = Draft::breach(format!(
                "Roles that row security binds (such as {roles}) use this {what}{way} {gain}"
            ));
            match model.can_run_as_caller(view.oid) {
                true => draft.fix(as_caller(cx, view)).choices(DECLARE),
                false => draft.choices(choices(cx, view)),
            }
        };
        let schemas = schemas_of(catalog, tables.iter().copied()).chain(users.schemas()).chain([view.schema]);
        let draft = draft
            .naming(&catalog.names(tables.iter().copied()))
            .evidence(evidence(cx, view, cause))
            .table(cause.table)
            .concerning(tables.iter().copied())
            .open_to(grantees)
            .for_commands(commands)
            .also_in(schemas);
        report.add(Subject::Relation(view.oid), draft);
    }
}

const DECLARE: &str = "If it is open on purpose, set security_invoker = false instead";

fn as_caller(cx: &Context, view: &Relation) -> Fix {
    format!("ALTER VIEW {} SET (security_invoker = true);", cx.catalog.name(view.oid)).into()
}

fn choices(cx: &Context, view: &Relation) -> &'static str {
    match view.kind {
        RelationKind::MaterializedView => {
            "Revoke it and grant a security_barrier view over it that filters by who asks, or waive it if \
             it is open on purpose"
        }
        RelationKind::View if cx.catalog.major >= 15 && cx.catalog.rules.count_on(view.oid) == 1 => {
            "Set security_invoker = true and grant its users what it reads, or filter it by who asks with \
             security_barrier and CHECK OPTION, or revoke it; if it is open on purpose, set security_invoker = false"
        }
        RelationKind::View if cx.catalog.major >= 15 => {
            "Give it an owner that the same policies bind, or revoke it; if it is open on purpose, set \
             security_invoker = false"
        }
        _ => {
            "Give it an owner that the same policies bind, or revoke it, or waive it if it is open on purpose"
        }
    }
}

fn evidence(cx: &Context, view: &Relation, Cause { table, is_only_stored, reader, .. }: Cause) -> String {
    let name = cx.roles.name(reader);
    match (is_only_stored, reader == view.owner) {
        (true, _) => format!("pg_class.relkind = m, and a refresh applies the policies of {name}"),
        (false, true) => format!("pg_class.relowner = {name}, who {}", why_it_gets_more(cx, reader, table)),
        (false, false) => format!("pg_proc.proowner = {name}, who {}", why_it_gets_more(cx, reader, table)),
    }
}
