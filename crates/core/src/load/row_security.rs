//! What the checks of row security need loaded.

use std::collections::{BTreeSet, HashSet};

use crate::catalog::{Catalog, Grant, PUBLIC, Privilege};
use crate::graph;
use crate::server::Oid;

pub fn is_in_use(catalog: &Catalog) -> bool {
    catalog.protected_tables().next().is_some() || catalog.policies.iter().next().is_some()
}

/// The tables with policies, and all through which protected rows may be reached.
pub fn relations(catalog: &Catalog) -> BTreeSet<Oid> {
    let sources = catalog.rules.iter().flat_map(|rule| catalog.sources(rule));
    let sources: HashSet<Oid> = sources.map(|source| source.relation).collect();
    let family = &catalog.inheritance;
    let has_a_way = |table: &Oid| {
        sources.contains(table) || !family.parents(*table).is_empty() || !family.children(*table).is_empty()
    };
    let protected = catalog.protected_tables().map(|table| table.oid).filter(has_a_way);
    catalog.with_dependents(family.with_relatives(protected.chain(catalog.policies.tables())))
}

/// The views whose query may have to be read. Trees are large, and most views can be judged without.
pub fn views_to_read(catalog: &Catalog, relations: &BTreeSet<Oid>) -> BTreeSet<Oid> {
    let sources = |view: Oid| catalog.rules.on(view).flat_map(|rule| catalog.sources(rule));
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
    wanted.extend(views().filter(|view| {
        catalog.relations.get(view).is_some_and(|view| view.is_security_barrier())
            || sources(*view).any(|source| !source.uses_columns && relations.contains(&source.relation))
    }));
    wanted.retain(|view| catalog.rules.has_table(*view));
    wanted
}
