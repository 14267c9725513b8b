//! What the checks of row security need loaded.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::catalog::{Catalog, Grant, PUBLIC, Privilege, Relation, RelationKind};
use crate::graph;
use crate::server::Oid;

pub fn is_in_use(catalog: &Catalog) -> bool {
    catalog.protected_tables().next().is_some() || catalog.policies.iter().next().is_some()
}

/// The relations whose grants may matter: where a policy may be lost, and the views over those.
pub fn relations(catalog: &Catalog) -> BTreeSet<Oid> {
    let family = &catalog.inheritance;
    let is_protected = |table: &Oid| catalog.relations.get(table).is_some_and(|table| table.has_row_security);
    let is_forced = |table: &Oid| is_protected(table) && catalog.relation(*table).forces_row_security;
    let has_family = |table: &Oid| !family.parents(*table).is_empty() || !family.children(*table).is_empty();
    let in_families = catalog.protected_tables().map(|table| table.oid).filter(has_family);
    let idle = catalog.policies.tables().filter(|table| !is_protected(table));
    let mut origins = family.with_relatives(in_families.chain(idle));
    let mut tables: Vec<Oid> = catalog.policies.tables().filter(|table| !is_forced(table)).collect();

    let exempt = catalog.roles.roles.iter().filter(|role| role.ignores_policies());
    let is_superuser: HashMap<Oid, bool> = exempt.map(|role| (role.oid, role.is_superuser)).collect();
    for rule in catalog.rules.iter() {
        let Some(view) = catalog.relations.get(&rule.table) else { continue };
        let exempt = is_superuser.get(&view.owner);
        let is_bypassed = |table: &Oid| is_protected(table) && (exempt.is_some() || !is_forced(table));
        let mut bypassed = catalog.sources(rule).map(|source| source.relation).filter(is_bypassed).peekable();
        if bypassed.peek().is_some() && !(view.is_security_invoker() && rule.command() == Privilege::Select) {
            origins.insert(view.oid);
            tables.extend(bypassed.filter(|_| exempt != Some(&true)));
        }
    }
    // A materialized view reads as its owner what any security_invoker view below it names.
    if catalog.relations.values().any(|view| view.kind == RelationKind::MaterializedView) {
        let copies = catalog.with_dependents(catalog.protected_tables().map(|table| table.oid));
        let is_materialized = |view: &Relation| view.kind == RelationKind::MaterializedView;
        origins
            .extend(copies.into_iter().filter(|oid| catalog.relations.get(oid).is_some_and(is_materialized)));
    }
    catalog.with_dependents(origins).into_iter().chain(tables).collect()
}

/// The views whose query may have to be read. Trees are large, and most views can be judged without.
pub fn views_to_read(catalog: &Catalog, relations: &BTreeSet<Oid>) -> BTreeSet<Oid> {
    let sources = |view: Oid| catalog.sources_of(view);
    let roles = &catalog.roles;
    let logins = roles.roles.iter().filter(|role| role.can_login && !role.ignores_policies());
    let groups = roles.memberships.iter().map(|membership| membership.role);
    let in_use: HashSet<Oid> = logins.map(|role| role.oid).chain(groups).chain([PUBLIC]).collect();
    let writes_everywhere = roles
        .roles
        .iter()
        .any(|role| role.name.quoted() == "pg_write_all_data" && in_use.contains(&role.oid));
    let lets_write = |grant: &Grant| {
        [Privilege::Insert, Privilege::Update, Privilege::Delete]
            .into_iter()
            .any(|command| grant.gives(command))
            && in_use.contains(&grant.grantee)
    };

    let views = || relations.iter().copied().filter(|view| catalog.rules.has_table(*view));
    let written =
        views().filter(|view| writes_everywhere || catalog.relation_grants.on(*view).iter().any(lets_write));
    let mut wanted = graph::closure(written, |view| {
        sources(view).map(|source| source.relation).filter(|source| relations.contains(source))
    });
    wanted.extend(
        views().filter(|view| catalog.relations.get(view).is_some_and(Relation::is_security_barrier)),
    );
    let below = graph::closure(views(), |view| sources(view).map(|source| source.relation));
    wanted.extend(below.into_iter().filter(|view| sources(*view).any(|source| !source.uses_columns)));
    wanted.retain(|view| catalog.rules.has_table(*view));
    wanted
}
