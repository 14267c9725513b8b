//! Chooses the promises whose rows are to be examined.

use itertools::{Itertools, chain};

use crate::catalog::{Catalog, Constraint, ConstraintKind, Manager, RelationKind};
use crate::checks::{Kind, Place, Subject};
use crate::error::{Error, Result};
use crate::load::{Schemas, Scope};
use crate::scan::{Request, Scan, scan};
use crate::server::{Oid, Server};
use crate::sql::some_of;
use crate::{load, name};

/// The kinds under which rows can be wrong. A waiver does not make them right, so waived ones count too.
const KINDS_ABOUT_DATA: &[Kind] = &[
    Kind::InvalidUniqueIndex,
    Kind::InvalidExclusionConstraint,
    Kind::StaleCollation,
    Kind::NotValidConstraint,
    Kind::NotValidDomainConstraint,
    Kind::NotEnforcedConstraint,
    Kind::DisabledFkTrigger,
    Kind::MissingFkTrigger,
    Kind::DisabledConstraintTrigger,
    Kind::UninheritedConstraint,
];

pub struct Promise {
    pub object: String,
    pub relation: Option<String>,
    /// Of the constraint, index or column, with no schema and no quotes.
    pub(super) name: String,
    /// For a domain's constraint, the domain and its name.
    pub(super) domain: Option<(Oid, String)>,
    pub(super) what: What,
    /// 0 for a domain's.
    pub table: Oid,
    pub(super) with_children: bool,
    /// For a foreign key, whether the row of an inheritance child may also reference one in a child of the target, as
    /// it does where tables are partitioned by inheritance.
    pub(super) spans_children: bool,
}

impl Promise {
    /// What one row of `pg_constraint` promises. A partition's copy of a key covers only that partition.
    pub(crate) fn of_constraint(catalog: &Catalog, constraint: Oid) -> Option<Promise> {
        promise(catalog, Subject::Constraint(constraint), false)
    }

    pub fn is_a_foreign_key(&self) -> bool {
        matches!(self.what, What::ForeignKey { .. })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum What {
    Key { index: Oid },
    ForeignKey { constraint: Oid, referenced: Oid, is_partitioned: bool },
    Check { constraint: Oid },
    NotNull { column: i16 },
    Domain { constraint: Oid },
}

/// Those that are broken, or with `all` every one of the scope.
pub fn promises(server: &mut dyn Server, schemas: &Schemas, all: bool) -> Result<Vec<Promise>> {
    let request = Request { schemas: schemas.clone(), ..Request::default() };
    scan(server, &request, |server, Scan { mut catalog, mut scope, findings, .. }| {
        scope.require_all()?;
        if all {
            load::all_promises(server, &scope, &mut catalog)?;
        }
        let broken = findings.iter().filter(|finding| KINDS_ABOUT_DATA.contains(&finding.kind));
        let broken = broken
            .filter_map(|finding| Some((finding.subject?, finding.kind == Kind::UninheritedConstraint)));
        let others = declared(&catalog, &scope).filter(|_| all).map(|subject| (subject, false));
        let found = broken
            .chain(others)
            .filter_map(|(subject, is_inherited)| promise(&catalog, subject, is_inherited));
        // Of a promise that is there twice, the one that reaches the children is kept.
        let mut found = found.collect_vec();
        found.sort_by_cached_key(|found| {
            (found.object.clone(), found.relation.clone(), found.what, !found.with_children)
        });
        found.dedup_by_key(|found| (found.table, found.what));
        Ok(found)
    })
}

/// Those of a name, as a finding prints it.
pub fn named(server: &mut dyn Server, object: &str, relation: Option<&str>) -> Result<Vec<Promise>> {
    let no_match =
        || Error::NoPromise(object.to_owned() + &relation.map(|it| format!(" on {it}")).unwrap_or_default());
    let schema = name::schema_of(object).and_then(name::plain).ok_or_else(no_match)?;
    let mut found = promises(server, &Schemas::one(Some(&schema)), true)?;
    found.retain(|promise| {
        let is_on = |typed: &str| promise.relation.as_ref().is_some_and(|printed| name::same(typed, printed));
        name::same(object, &promise.object) && relation.is_none_or(is_on)
    });
    match found.iter().filter_map(|promise| promise.relation.as_ref()).unique().collect_vec().as_slice() {
        _ if found.is_empty() => Err(no_match()),
        [] | [_] => Ok(found),
        tables => Err(Error::SeveralTables { object: object.into(), tables: some_of(tables, 5) }),
    }
}

/// A partition's copy of a promise is examined with the original, unless that is in another schema. A chunk's always is.
fn declared<'a>(catalog: &'a Catalog, scope: &'a Scope) -> impl Iterator<Item = Subject> + 'a {
    let is_in_scope = move |schema: Oid| scope.includes(Some(schema)) && !catalog.is_system_schema(schema);
    let has_parent_in_scope = move |table: Oid| {
        catalog.inheritance.parents(table).iter().any(|parent| is_in_scope(catalog.relation(*parent).schema))
    };
    let keys = catalog.indexes.iter().filter(|index| index.is_key() && index.is_valid);
    let keys =
        keys.filter(move |key| !catalog.relation(key.oid).is_partition || !has_parent_in_scope(key.table));
    let constraints = catalog.constraints.iter().filter(move |constraint| {
        let is_copy = constraint.parent != 0 || constraint.is_inherited;
        let is_for_referenced_partition =
            catalog.constraints.get(constraint.parent).is_some_and(|parent| parent.table == constraint.table);
        matches!(constraint.kind, ConstraintKind::Check | ConstraintKind::ForeignKey)
            && !(is_copy && (is_for_referenced_partition || has_parent_in_scope(constraint.table)))
    });
    // No setting skips NOT NULL, but a foreign table never checks it.
    let foreign = catalog.relations.values().filter(|table| table.kind == RelationKind::ForeignTable);
    let not_null = foreign.flat_map(|table| catalog.columns(table.oid)).filter(|column| column.is_not_null);
    let subjects = chain!(
        keys.map(|key| Subject::Index(key.oid)),
        constraints.map(|constraint| Subject::Constraint(constraint.oid)),
        not_null.map(|column| Subject::Column(column.table, column.number)),
    );
    subjects.filter(move |subject| {
        Place::of(catalog, *subject, None).is_some_and(|place| {
            !matches!(place.manager, Some(Manager::Extension(_)))
                && place.schema.is_some_and(is_in_scope)
                && !place.table.is_some_and(|table| catalog.is_chunk(table))
        })
    })
}

fn promise(catalog: &Catalog, subject: Subject, is_inherited: bool) -> Option<Promise> {
    let mut spans_children = false;
    let (what, reaches_children) = match subject {
        Subject::Index(index) => (What::Key { index }, false),
        Subject::Column(_, column) => (What::NotNull { column }, true),
        Subject::Constraint(oid) => match catalog.constraints[oid] {
            Constraint { table: 0, .. } => (What::Domain { constraint: oid }, false),
            Constraint { kind: ConstraintKind::Key, index, .. } => (What::Key { index }, false),
            Constraint { kind: ConstraintKind::ForeignKey, table, referenced, .. } => {
                let is_partitioned = catalog.is_partitioned(referenced);
                spans_children = is_inherited && !is_partitioned && !catalog.is_partitioned(table);
                (What::ForeignKey { constraint: oid, referenced, is_partitioned }, false)
            }
            Constraint { is_no_inherit, .. } => (What::Check { constraint: oid }, !is_no_inherit),
        },
        _ => return None,
    };
    let Place { object, table, .. } = Place::of(catalog, subject, None)?;
    let (relation, table) = (table.map(|table| catalog.name(table)), table.unwrap_or(0));
    let with_children = reaches_children || is_inherited || catalog.is_partitioned(table);
    let (name, domain) = match subject {
        Subject::Index(index) => (&catalog.relation(index).name, None),
        Subject::Column(table, column) => (&catalog.column(table, column)?.name, None),
        Subject::Constraint(oid) => {
            let constraint = &catalog.constraints[oid];
            (&constraint.name, catalog.domains.get(&constraint.domain))
        }
        _ => return None,
    };
    let domain = domain.map(|it| (it.oid, format!("{}.{}", catalog.schemas[&it.schema].name, it.name)));
    Some(Promise {
        object,
        relation,
        name: name.plain().into(),
        domain,
        what,
        table,
        with_children,
        spans_children,
    })
}
