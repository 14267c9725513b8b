use itertools::Itertools;

use super::wording::{schemas_of, validate};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::inherited::{self, Inherited, MAX_PROMISES, Promise};
use crate::analysis::{Context, division};
use crate::catalog::{Catalog, MAX_ANCESTORS, RelationKind};
use crate::host;
use crate::server::Oid;
use crate::sql::{array_literal, literal};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "An inheritance child lacks its parent's key, foreign key or NOT NULL.",
    severity: "breach; gap for a key that every child repeats, since it still does not hold across \
        tables. It does hold, and is not listed, where valid CHECKs on its columns keep the children apart and \
        the parent takes no row: it has `CHECK (false) NO INHERIT`, or a trigger or rule that routes inserts.",
    cause: "`INHERITS` copies neither keys nor foreign keys, yet the child's rows show in the parent. \
        Before 18 a child can also drop an inherited NOT NULL; the object is then `schema.table.column`. \
        NO INHERIT is taken at its word, and a child's foreign key may reference a child of the \
        parent's target. A chunk of a [hypertable](providers.md#timescaledb) counts only if it has lost its copy. \
        A table with [too many ancestors or keys](limits.md#sizes) is listed too.",
    repair: "Add the same to each child. A key holds across tables only under declarative partitioning, or such CHECKs.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    report_cut_off(catalog, report);
    for Inherited { promise, parent, lacking } in inherited::promises(&cx.keys) {
        let (subject, what) = match promise {
            Promise::Key(index) => (Subject::Index(index), "key"),
            Promise::ForeignKey(key) => (Subject::Constraint(key), "foreign key"),
            Promise::NotNull(table, column) => (Subject::Column(table, column), "NOT NULL"),
        };
        let Some(mut lacking) = lacking else {
            report.add(subject, not_looked_for(catalog, parent, what));
            continue;
        };
        lacking.sort_by_cached_key(|child| catalog.name(*child));
        let draft = match (lacking.first(), promise) {
            (Some(first), _) => Draft::breach(format!(
                "Rows that break this {what} can go in, and show in the parent, through"
            ))
            .naming(&catalog.names(lacking.iter().copied()))
            .evidence(format!(
                "pg_inherits has {} below the table, with no such {what}",
                catalog.name(*first)
            ))
            .fix_or(
                add_to_children(catalog, promise, parent, &lacking),
                "Give each child one that suits it, take the child out with NO INHERIT, or waive this if it is meant",
            )
            .concerning(lacking.iter().copied())
            .also_in(schemas_of(catalog, lacking)),
            (None, Promise::Key(index)) if !is_divided(catalog, index, parent) => Draft::gap(
                "Every child repeats this key, but two of the tables can still hold the same value",
            )
            .choices("Use declarative partitioning, or keep the values apart by other means and waive this")
            .evidence("pg_inherits lists children, and each has an index of its own"),
            (None, _) => continue,
        };
        report.add(subject, draft);
    }
}

/// Each is listed in the scan of every schema that has one of its ancestors.
fn report_cut_off(catalog: &Catalog, report: &mut Report) {
    let loaded = |table: &Oid| catalog.relations.get(table);
    let ancestors = catalog.inheritance.above_cut_off.iter().filter_map(loaded).map(|it| (it.schema, it.oid));
    let schemas = ancestors.into_group_map().into_iter().flat_map(|(schema, tables)| {
        host::check_for_interrupts();
        catalog.inheritance.cut_off_below(tables).map(move |table| (table, schema))
    });
    for (table, schemas) in schemas.into_group_map() {
        if loaded(&table).is_some_and(|table| !table.is_temporary()) {
            let draft = Draft::breach(
                "This table may lack the keys, triggers and policies of its ancestors, which are too many to compare it with",
            )
            .choices("Give it fewer with NO INHERIT, or waive this")
            .evidence(format!("pg_inherits has over {MAX_ANCESTORS} tables above it"));
            report.add(Subject::Relation(table), draft.also_in(schemas));
        }
    }
}

fn not_looked_for(catalog: &Catalog, parent: Oid, what: &str) -> Draft {
    let draft =
        |reason: &str| Draft::breach(format!("The table's children may lack this {what}, as {reason}"));
    match catalog.inheritance.above_cut_off.contains(&parent) {
        true => draft("one of them has too many ancestors to be compared with each")
            .choices("Give that one fewer with NO INHERIT, or waive this")
            .evidence(format!("pg_inherits has over {MAX_ANCESTORS} tables above a child")),
        false => draft("it has too many keys to look for each on them")
            .choices("Drop the keys that it does not need, or waive this")
            .evidence(format!(
                "pg_index and pg_constraint have over {MAX_PROMISES} keys and foreign keys on the table"
            )),
    }
}

fn is_divided(catalog: &Catalog, index: Oid, parent: Oid) -> bool {
    // TimescaleDB accepts a key only if it has every column that chooses the chunk.
    if catalog.is_hypertable(parent) {
        return true;
    }
    let below = catalog.inheritance.with_descendants([parent]).into_iter();
    let children = below.filter(|child| *child != parent && !catalog.relation(*child).is_temporary());
    division::keeps_key_apart(catalog, &catalog.indexes[index], children)
}

fn add_to_children(catalog: &Catalog, promise: Promise, parent: Oid, lacking: &[Oid]) -> Option<Fix> {
    let (table, children) = (catalog.name(parent), catalog.names(lacking.iter().copied()));
    Some(match promise {
        Promise::NotNull(_, number) => {
            let column = catalog.column(parent, number)?;
            let set = |child: &String| {
                format!("ALTER TABLE ONLY {child} ALTER COLUMN {} SET NOT NULL;", column.name)
            };
            children.iter().map(set).collect()
        }
        // A foreign table can have neither a key nor a foreign key.
        _ if lacking.iter().any(|child| catalog.relation(*child).kind != RelationKind::Table) => return None,
        Promise::ForeignKey(key) => {
            let key = &catalog.constraints[key];
            // A copy would refuse the rows that reference those of the target's children.
            let has_children = !catalog.inheritance.children(key.referenced).is_empty();
            (!has_children || catalog.is_partitioned(key.referenced)).then_some(())?;
            // TimescaleDB refuses VALIDATE CONSTRAINT on a chunk.
            let to_validate = if catalog.is_hypertable(parent) { &[] } else { lacking };
            let fix = Fix::none().then_block(&format!(
                include_str!("fixes/copy_foreign_key.sql"),
                table = literal(&table),
                name = literal(&key.name.plain()),
                children = array_literal(&children),
                not_valid = if to_validate.is_empty() { "" } else { " NOT VALID" },
            ));
            to_validate.iter().fold(fix, |fix, child| fix.then(validate(catalog, *child, key)))
        }
        Promise::Key(index) => Fix::none().then_block(&format!(
            include_str!("fixes/copy_key.sql"),
            index = literal(&catalog.name(index)),
            heading = literal(&format!("CREATE UNIQUE INDEX {} ON {table}", catalog.relation(index).name)),
            children = array_literal(&children),
            operator_path = Fix::operator_path("pg_class", "original"),
        )),
    })
}
