use super::wording::{schemas_of, some_roles};
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::analysis::leaks::ViewLeak;
use crate::catalog::{Privilege, RelationKind};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "Protected rows can be reached through a view whose owner bypasses row security.",
    severity: "breach; gap behind a `security_barrier` view with a WHERE clause of its own (unless roles \
        can write through it with no CHECK OPTION), and for a materialized view that is not populated.",
    cause: "A view reads its tables as its owner, so one made by a superuser, a BYPASSRLS role or the \
        owner of an unforced table shows every row. `CREATE OR REPLACE VIEW` drops `security_invoker` \
        unless it is given again. The object is the view that names the table, even if roles reach it \
        through another view.",
    repair: "Set `security_invoker` (15 and later); the view's users then need their own grant on the \
        table. That does not suffice for a view with rules, or with a materialized view on the way. \
        There, give the view an owner that row security binds, and refresh what is materialized.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    for ViewLeak { view, tables, users, is_copied } in &cx.leaks().by_view {
        let (view, Some(&oldest)) = (catalog.relation(*view), tables.first()) else { continue };
        let (roles, owner) = (some_roles(cx, &users.roles), cx.roles.name(view.owner));
        let outer_view = users.outer_view.as_ref().filter(|_| !users.are_direct);
        let way = outer_view.map(|name| format!(", by way of {name},")).unwrap_or_default();
        let mut draft = if users.are_screened {
            Draft::gap(format!(
                "Only a view's own filter or emptiness, and no policy, keeps roles that row security binds \
                 (such as {roles}) from what this view{way} reads as its owner {owner} in"
            ))
        } else {
            Draft::breach(format!(
                "Roles that row security binds (such as {roles}) use this view{way} as its owner {owner}, \
                 so no policy filters the rows of"
            ))
        };

        let has_rules = catalog.rules.on(view.oid).any(|rule| rule.command() != Privilege::Select);
        let is_plain = view.kind == RelationKind::View && !has_rules && !is_copied;
        if catalog.major >= 15 && is_plain && !users.are_screened {
            draft =
                draft.fix(format!("ALTER VIEW {} SET (security_invoker = true);", catalog.name(view.oid)));
        }
        let why = match cx.roles.get(view.owner) {
            Some(owner) if owner.is_superuser => "is a superuser",
            Some(owner) if owner.bypasses_row_security => "has BYPASSRLS",
            _ => "has the rights of the unforced table's owner",
        };
        let draft = draft
            .naming(&catalog.names(tables.iter().copied()))
            .evidence(format!("pg_class.relowner = {owner}, who {why}"))
            .table(oldest)
            .also_in(
                schemas_of(catalog, tables.iter().copied()).chain(&*users.outer_schemas).chain([view.schema]),
            );
        report.add(Subject::Relation(view.oid), draft);
    }
}
