//! What the checks of row security need loaded, wave by wave.

use std::collections::BTreeSet;

use foldhash::HashSet;
use itertools::{Itertools, chain};

use super::Scope;
use super::queries::Wave;
use crate::catalog::{
    Catalog, Clause, Grant, Index, Policy, Privilege, Relation, RelationKind, Role, Trigger,
};
use crate::server::Oid;
use crate::tree::Asks;

fn is_in_use(catalog: &Catalog) -> bool {
    catalog.protected_tables().next().is_some() || catalog.policies.iter().next().is_some()
}

pub fn edges(wave: &mut Wave, catalog: &Catalog, scope: &Scope) {
    if is_in_use(catalog) {
        wave.roles(&catalog.database);
        wave.functions();
        wave.rule_sources(catalog);
        wave.equals_operators(catalog);
        // Where a schema's open tables take a pass over pg_class, the views come with it.
        let schemas = catalog.schemas_with_policies();
        match scope.region() {
            _ if schemas.is_empty() => {
                wave.missing_relations(catalog, chain(catalog.rules.tables(), catalog.policies.tables()))
            }
            Some(region) => wave.missing_relations(catalog, region.iter().copied()),
            None => {
                wave.relations(Relation::query().by("with_rules_or_open_in", schemas));
                wave.missing_relations(catalog, catalog.policies.tables());
            }
        }
    }
}

#[derive(Default)]
pub struct Relations {
    /// Those whose users matter.
    pub judged: BTreeSet<Oid>,
    /// Those, and all others whose grants are to be loaded.
    pub granted: Vec<Oid>,
}

pub fn surroundings(wave: &mut Wave, catalog: &Catalog) -> Relations {
    if !is_in_use(catalog) {
        return Relations::default();
    }
    let mut relations = catalog.around_row_security(&catalog.dependents());
    let views = || relations.iter().filter(|view| catalog.rules.has_table(**view));
    let sources: BTreeSet<Oid> = views().flat_map(|view| catalog.sources_of(*view)).collect();
    let joined = views().filter(|view| catalog.sources_of(**view).nth(1).is_some());
    let joined = joined.flat_map(|view| catalog.sources_of(*view));
    wave.used_row_types(joined.filter(|table| catalog.is_protected(*table)));

    // With no policy anywhere, a table that no way leads to is closed, whoever was granted it.
    if catalog.policies.iter().next().is_none() && catalog.definers().next().is_none() {
        let has_a_way = |oid: Oid| sources.contains(&oid) || catalog.inheritance.has_relatives(oid);
        relations.retain(|oid| has_a_way(*oid) || catalog.rules.has_table(*oid));
    }
    let schemas = catalog.schemas_with_policies();
    let beside = catalog.relations.values().filter(|table| schemas.contains(&table.schema));
    relations.extend(beside.filter(|table| table.kind.can_have_policies()).map(|table| table.oid));

    // An open WITH CHECK is harmless where a key says whose a row is.
    let may_be_open = |policy: &&Policy| {
        let mut checks =
            [Clause::Insert, Clause::UpdateCheck].into_iter().filter_map(|it| policy.condition(it));
        checks.any(|check| catalog.may_ask(check) == Asks::Nothing)
    };
    // And a key keeps a table's rule to the row that it is run for.
    let with_rules =
        catalog.rules.iter().filter(|rule| rule.command() != Privilege::Select).map(|rule| rule.table);
    let open = catalog.policies.iter().filter(may_be_open).map(|policy| policy.table);
    wave.indexes(Index::query().by("table", chain(open, with_rules)));

    // A fix may make roles need what a view or a policy uses.
    let facts = || catalog.policies.iter().flat_map(Policy::conditions).map(|condition| condition.facts());
    let reads = facts().flat_map(|facts| &facts.reads);
    let granted = chain!(&relations, &sources, reads).copied().collect();
    let definers = catalog.definers().map(|function| function.oid);
    wave.function_grants(chain(definers, facts().flat_map(|facts| &facts.calls).copied()));
    wave.missing_relations(catalog, relations.iter().copied());
    // A name in a function's text may mean another table of the same name.
    let is_materialized = |view: &Relation| view.kind == RelationKind::MaterializedView;
    if catalog.definers().next().is_some() || catalog.relations.values().any(is_materialized) {
        wave.relations(Relation::query().by("namesake", relations.iter().copied()));
    }
    Relations { judged: relations, granted }
}

pub fn details(wave: &mut Wave, catalog: &Catalog, relations: &BTreeSet<Oid>) {
    let loaded = || relations.iter().filter_map(|oid| catalog.relations.get(oid));
    let views = || loaded().filter(|view| catalog.rules.has_table(view.oid));
    let written = written_views(catalog, views());
    wave.triggers(Trigger::query().by("table", written.iter().copied()));

    // Trees are large, and most views can be judged without.
    let barriers = views().filter(|view| view.is_security_barrier()).map(|view| view.oid);
    let is_doubted = |view: &Oid| {
        catalog.rules.on(*view).any(|rule| catalog.may_merely_mention(rule))
            || catalog.sources_of(*view).any(|source| !catalog.inheritance.children(source).is_empty())
    };
    let doubted = views().map(|view| view.oid).filter(is_doubted);
    let wanted = chain!(written, catalog.with_sources(barriers), doubted);
    wave.rule_trees(wanted.filter(|view| catalog.rules.has_table(*view)));

    // Policies are compared across a family, and with the grants on columns, by the names of their columns.
    let has_column_grants = |oid: &Oid| catalog.relation_grants.on(*oid).iter().any(|it| it.column.is_some());
    let family = &catalog.inheritance;
    let with_policies = catalog.policies.tables().filter(|table| family.has_relatives(*table)).collect_vec();
    let is_hard_to_copy = |table: &Oid| {
        catalog.policies.on(*table).flat_map(Policy::conditions).any(|it| it.facts().is_hard_to_copy())
    };
    let tables = chain!(
        with_policies.iter().copied(),
        family.with_descendants(with_policies.iter().copied().filter(is_hard_to_copy)),
        relations.iter().copied().filter(has_column_grants),
    );
    wave.columns(tables.filter(|table| !catalog.columns.contains_key(table)));
}

/// The views and tables with rules that some role other than a superuser may write to, with all below them.
fn written_views<'a>(catalog: &Catalog, views: impl Iterator<Item = &'a Relation>) -> BTreeSet<Oid> {
    let roles = &catalog.roles;
    let logins = roles.roles.iter().filter(|role| role.can_login && !role.is_superuser);
    let groups = roles.memberships.iter().map(|membership| membership.role);
    let in_use: HashSet<Oid> = logins.map(|role| role.oid).chain(groups).collect();
    let writes_everywhere =
        |role: &Role| role.name.quoted() == "pg_write_all_data" && in_use.contains(&role.oid);
    let writes_everywhere = roles.roles.iter().any(writes_everywhere);
    let is_written = |view: &&Relation| {
        let lets_write = |grant: &Grant| {
            Privilege::WRITES.into_iter().any(|command| grant.gives(command))
                && (grant.grantee != view.owner || in_use.contains(&view.owner))
        };
        writes_everywhere || catalog.relation_grants.on(view.oid).iter().any(lets_write)
    };
    let mut written = catalog.with_sources(views.filter(is_written).map(|view| view.oid));
    written.retain(|view| catalog.rules.has_table(*view));
    written
}
