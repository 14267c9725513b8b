use std::rc::Rc;

use foldhash::HashMap;

use super::wording::{schemas_of, some_roles, why_it_gets_more};
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::analysis::row_security::FunctionLeak;
use crate::catalog::Function;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A SECURITY DEFINER function uses a protected table as its owner, for anyone who may call it.",
    severity: "gap, since the function may check its arguments in a way that no catalog shows.",
    cause: "A new function can be called by PUBLIC, and this one neither asks who calls (`session_user`, a \
        setting, or a function that does) nor serves a policy or a trigger. `current_user` is no test \
        there, since it is the owner. One that only reads and returns a boolean is not listed. The \
        object is `schema.name(types)`.",
    repair: "Revoke EXECUTE from PUBLIC and from the roles that are not to have it, make it SECURITY \
        INVOKER, or have it check its caller. [Waive](waivers.md) one that is open on purpose.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    if catalog.definers().next().is_none() || catalog.protected_tables().next().is_none() {
        return;
    }
    // The leaks are kept beside their drafts, so that no address is used twice.
    let mut drafts = HashMap::default();
    for (function, leak) in cx.row_security().function_leaks() {
        let (draft, _) =
            drafts.entry(Rc::as_ptr(&leak)).or_insert_with(|| (draft(cx, function, &leak), leak));
        report.add(Subject::Function(function.oid), draft.clone());
    }
}

fn draft(cx: &Context, function: &Function, FunctionLeak { tables, callers }: &FunctionLeak) -> Draft {
    let (catalog, model) = (cx.catalog, cx.row_security());
    let first = tables.iter().copied().min_by_key(|table| catalog.name(*table)).expect("a leak has a table");
    let (roles, owner) = (some_roles(cx, &model.sets.get(*callers)), cx.roles.name(function.owner));
    let does = match model.functions.uses(function.oid).is_unread {
        true => format!("is too large to read and may run as {owner} on any table, such as"),
        false => format!("never asks who calls and runs as {owner} on"),
    };
    Draft::gap(format!("Roles that row security binds (such as {roles}) may call this function, which {does}"))
        .naming(&catalog.names(tables.iter().copied()))
        .choices(
            "Revoke EXECUTE, make it SECURITY INVOKER or have it check its caller, or waive it if it is open on purpose",
        )
        .evidence(format!(
            "pg_proc.prosecdef = true, and proowner = {owner}, who {}",
            why_it_gets_more(cx, function.owner, first)
        ))
        .table(first)
        .concerning(tables.iter().copied())
        .open_to(model.sets.get(*callers))
        .also_in(schemas_of(catalog, tables.iter().copied()))
}
