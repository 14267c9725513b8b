//! Puts each promise with the table, view or domain that holds it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, chain};

use super::Loaded;
use super::rows::Column;
use crate::catalog::{Relation, RelationKind};
use crate::error::{Error, Result};
use crate::host;
use crate::lost::document::require_room;
use crate::lost::managed::is_timescaledbs_trigger;
use crate::lost::promise::{Promise, Sort, Stated, Switch, VALUE};
use crate::lost::snapshot::{self, DATABASE, Holder};
use crate::lost::syntax::stable_name;
use crate::server::Oid;

impl Loaded {
    pub fn assemble(&self) -> Result<BTreeMap<String, Holder>> {
        let (mut relations, mut ancestry_bytes) = (HashMap::default(), 0);
        for oid in &self.wanted_relations {
            host::check_for_interrupts();
            let holder = self.relation(self.catalog.relation(*oid));
            // Each table lists all its ancestors, so those lists can outgrow the catalog.
            ancestry_bytes += holder.ancestors.iter().map(String::len).sum::<usize>();
            require_room(ancestry_bytes, 0)?;
            relations.insert(*oid, holder);
        }
        let mut domains: HashMap<Oid, Holder> =
            self.wanted_domains.iter().map(|oid| (*oid, self.domain(*oid))).collect();
        let mut add = |table: Oid, domain: Oid, stated: Option<Stated>| {
            let holder = relations.get_mut(&table).or(domains.get_mut(&domain));
            holder.expect("only the promises of these are loaded").promises.extend(stated);
        };

        let (keys, others): (Vec<_>, Vec<_>) =
            self.constraints.iter().partition(|it| "pux".contains(&it.kind));
        let keys: HashMap<Oid, _> =
            keys.into_iter().map(|constraint| (constraint.index, constraint)).collect();
        for index in &self.indexes {
            add(index.table, 0, self.key(index, keys.get(&index.oid).copied())?);
        }
        for row in others {
            add(
                row.table,
                row.domain,
                Some(if row.target == 0 { self.check(row)? } else { self.foreign_key(row)? }),
            );
        }
        self.triggers.iter().try_for_each(|row| self.trigger(row).map(|it| add(row.table, 0, Some(it))))?;
        self.rules.iter().try_for_each(|row| self.rule(row).map(|it| add(row.table, 0, Some(it))))?;
        self.policies.iter().try_for_each(|row| self.policy(row).map(|it| add(row.table, 0, Some(it))))?;
        self.leave_out_managed(&mut relations);
        let promises = self.event_triggers.iter().map(|row| self.event_trigger(row)).try_collect()?;

        Ok(chain!(
            relations.into_iter().map(|(oid, holder)| (self.relation_name(oid), holder)),
            domains.into_iter().filter_map(|(oid, holder)| Some((self.domain_name(oid)?, holder))),
            [(DATABASE.into(), Holder { promises, ..Holder::new(Sort::Database) })],
        )
        .collect())
    }

    /// Leaves a provider's or an extension's table only with what users have added to it.
    fn leave_out_managed(&self, relations: &mut HashMap<Oid, Holder>) {
        let catalog = &self.catalog;
        let triggers =
            self.triggers.iter().filter(|it| catalog.trigger_manager(it.table, it.function).is_none());
        let policies = self.policies.iter().filter(|it| catalog.policy_manager(it.table, &it.name).is_none());
        let keys =
            self.constraints.iter().filter(|it| catalog.constraint_manager(it.table, it.target).is_none());
        let users: HashSet<(Oid, Oid)> = chain!(
            triggers.map(|it| (it.table, it.oid)),
            policies.map(|it| (it.table, it.oid)),
            keys.map(|it| (it.table, it.oid)),
        )
        .filter(|(table, _)| relations.get(table).is_some_and(|holder| holder.is_managed))
        .collect();
        for (table, holder) in relations {
            let (stated, has_row_security) = (holder.promises.len(), holder.has(Switch::RowSecurity));
            holder.promises.retain(|it| {
                (!holder.is_managed || users.contains(&(*table, it.oid)))
                    && !(catalog.hypertables.extension.is_some() && is_timescaledbs_trigger(&it.promise))
            });
            if holder.is_managed && has_row_security {
                match holder.has_a_policy() {
                    true => {
                        holder.promises.push(Stated::new(String::new(), Promise::Switch(Switch::RowSecurity)))
                    }
                    false => holder.has_unlisted_row_security = true,
                }
            }
            holder.left_out = stated - holder.promises.len();
        }
    }

    fn relation(&self, relation: &Relation) -> Holder {
        let sort = match relation.kind {
            RelationKind::PartitionedTable => Sort::PartitionedTable,
            RelationKind::ForeignTable => Sort::ForeignTable,
            RelationKind::MaterializedView => Sort::MaterializedView,
            RelationKind::View => Sort::View,
            _ => Sort::Table,
        };
        let switches = [
            (relation.has_row_security, Switch::RowSecurity),
            (relation.forces_row_security, Switch::Forced),
            (relation.is_security_invoker(), Switch::Invoker),
            (relation.is_security_barrier(), Switch::Barrier),
            (relation.has_cascaded_check_option(), Switch::CascadedCheck),
            (relation.has_check_option() && !relation.has_cascaded_check_option(), Switch::LocalCheck),
        ];
        let switches =
            switches.into_iter().filter_map(|(is_on, switch)| is_on.then_some(Promise::Switch(switch)));

        let inheritance = &self.catalog.inheritance;
        let parents = inheritance.parents(relation.oid);
        let columns = if sort == Sort::View { &[] } else { self.columns_of(relation.oid) };
        let inherited =
            parents.iter().flat_map(|parent| self.columns_of(*parent)).into_group_map_by(|it| &it.name);
        let of_columns = columns.iter().flat_map(|column| {
            let above = inherited.get(&column.name);
            let is_not_null =
                column.is_not_null && !above.is_some_and(|it| it.iter().any(|it| it.is_not_null));
            let type_oid = if above.is_none() { column.type_oid } else { 0 };
            self.of_a_value(stable_name(&column.name), is_not_null, type_oid)
        });
        let listed = |column: &Column| snapshot::Column {
            name: stable_name(&column.name),
            type_name: self
                .names
                .get(&("type", column.type_oid))
                .map(|it| it.name.clone())
                .unwrap_or_default(),
        };
        Holder {
            columns: columns.iter().map(listed).collect(),
            is_partition: relation.is_partition && !parents.is_empty(),
            ancestors: inheritance
                .with_ancestors(parents.to_vec())
                .iter()
                .map(|it| self.relation_name(*it))
                .collect(),
            promises: chain(switches, of_columns)
                .map(|promise| Stated::new(String::new(), promise))
                .collect(),
            hypertable_columns: (self.catalog.hypertables.get(relation.oid).iter())
                .flat_map(|hypertable| &hypertable.columns)
                .map(|column| stable_name(column.quoted()))
                .collect(),
            is_managed: self.catalog.relation_manager(relation.oid).is_some(),
            oid: relation.oid,
            ..Holder::new(sort)
        }
    }

    fn domain(&self, oid: Oid) -> Holder {
        let promises = self.of_a_value(VALUE.into(), self.domains[&oid].is_not_null, self.domains[&oid].base);
        let promises = promises.map(|promise| Stated::new(String::new(), promise)).collect();
        Holder { columns: vec![snapshot::Column::of_a_domain()], promises, oid, ..Holder::new(Sort::Domain) }
    }

    fn of_a_value(
        &self,
        column: String,
        is_not_null: bool,
        type_oid: Oid,
    ) -> impl Iterator<Item = Promise> + use<> {
        let domain =
            self.domain_name(type_oid).map(|domain| Promise::Domain { column: column.clone(), domain });
        chain(domain, is_not_null.then_some(Promise::NotNull(column)))
    }

    pub(super) fn qualified(&self, schema: Oid, name: &str) -> String {
        let schema = self.catalog.schemas.get(&schema).map_or("\"?\"", |schema| schema.name.quoted());
        [stable_name(schema), stable_name(name)].join(".")
    }

    pub fn relation_name(&self, oid: Oid) -> String {
        let relation = self.catalog.relation(oid);
        self.aliases
            .get(&oid)
            .cloned()
            .unwrap_or_else(|| self.qualified(relation.schema, relation.name.quoted()))
    }

    fn domain_name(&self, oid: Oid) -> Option<String> {
        self.domains.get(&oid).map(|domain| self.qualified(domain.schema, &domain.name))
    }

    fn columns_of(&self, table: Oid) -> &[Column] {
        self.columns.get(&table).map_or(&[], Vec::as_slice)
    }

    pub(super) fn column_name(&self, table: Oid, number: i16) -> Result<String> {
        let column = self.columns_of(table).iter().find(|column| column.number == number);
        column.map(|column| stable_name(&column.name)).ok_or(Error::Unsettled)
    }

    pub(super) fn column_names(&self, table: Oid, numbers: &[i16]) -> Result<Vec<String>> {
        numbers.iter().map(|number| self.column_name(table, *number)).collect()
    }
}
