//! Names what the checks find, and leaves out what is outside the scope or not the user's to answer for.
//!
//! On an object of a provider or an extension, the user answers for its state and for what the user has added to it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;

use super::{Checked, Extent, Finding, Fix, Kind, Place, Severity, Subject};
use crate::analysis::roles::RoleSet;
use crate::catalog::{Catalog, Privilege};
use crate::host;
use crate::load::Scope;
use crate::server::Oid;
use crate::sql::some_of;

/// Of all the fixes of one scan. Each of a parent's keys may have one that names each of its children.
const MAX_FIX_BYTES: usize = 64 << 20;

/// A finding as its check words it. Its copies share its lists of tables and schemas, which may be long.
#[derive(Clone)]
pub struct Draft {
    severity: Severity,
    detail: String,
    choices: &'static str,
    evidence: String,
    fix: Fix,
    table: Option<Oid>,
    schemas: Arc<[Oid]>,
    extent: Extent,
    is_about_an_addition: bool,
}

impl Draft {
    /// `detail` is a sentence without its full stop.
    pub fn new(severity: Severity, detail: impl Into<String>) -> Draft {
        let (choices, evidence, fix, schemas, extent) = Default::default();
        let (detail, is_about_an_addition) = (detail.into(), false);
        Draft { severity, detail, choices, evidence, fix, table: None, schemas, extent, is_about_an_addition }
    }

    pub fn breach(detail: impl Into<String>) -> Draft {
        Draft::new(Severity::Breach, detail)
    }

    pub fn gap(detail: impl Into<String>) -> Draft {
        Draft::new(Severity::Gap, detail)
    }

    /// Completes the sentence with some names.
    pub fn naming(mut self, names: &[impl Display]) -> Draft {
        if !names.is_empty() {
            self.detail.extend([" ", &some_of(names, 10)]);
        }
        self
    }

    /// The fact in the catalog.
    pub fn evidence(self, evidence: impl Into<String>) -> Draft {
        Draft { evidence: evidence.into(), ..self }
    }

    pub fn fix(self, fix: impl Into<Fix>) -> Draft {
        Draft { fix: fix.into(), ..self }
    }

    /// A second sentence for the detail, on what can be done.
    pub fn choices(self, choices: &'static str) -> Draft {
        Draft { choices, ..self }
    }

    /// The fix if a harmless one is known, and otherwise the choices.
    pub fn fix_or(self, fix: Option<Fix>, choices: &'static str) -> Draft {
        match fix {
            Some(fix) => self.fix(fix),
            None => self.choices(choices),
        }
    }

    /// The table whose guarantee it is, where that is not the subject's own.
    pub fn table(self, table: Oid) -> Draft {
        Draft { table: Some(table), ..self }
    }

    /// The tables on which the promise fails. A waiver keeps them, as it does what the next four give.
    pub fn concerning(mut self, tables: impl IntoIterator<Item = Oid>) -> Draft {
        self.extent.tables = self.extent.tables.iter().copied().chain(tables).collect();
        self
    }

    pub fn open_to(mut self, grantees: Arc<RoleSet>) -> Draft {
        self.extent.grantees = Some(grantees);
        self
    }

    pub fn for_logins(mut self, logins: Arc<RoleSet>) -> Draft {
        self.extent.logins = Some(logins);
        self
    }

    pub fn for_commands(self, commands: BTreeSet<Privilege>) -> Draft {
        commands
            .into_iter()
            .fold(self, |draft, command| draft.about(format!("{command:?}").to_ascii_uppercase()))
    }

    /// Anything else that a waiver must have seen.
    pub fn about(mut self, name: String) -> Draft {
        self.extent.names.push(name);
        self
    }

    /// Whether the fault lies in what the user has added to the subject, which counts on a managed table too.
    pub fn in_an_addition(self, is_about_an_addition: bool) -> Draft {
        Draft { is_about_an_addition, ..self }
    }

    /// The schemas whose scan lists it too.
    pub fn also_in(mut self, schemas: impl IntoIterator<Item = Oid>) -> Draft {
        self.schemas = self.schemas.iter().copied().chain(schemas).dedup().collect();
        self
    }
}

pub struct Report<'a> {
    catalog: &'a Catalog,
    scope: &'a Scope,
    /// That of the check that is running.
    kind: Kind,
    checked: &'a mut Checked,
}

impl<'a> Report<'a> {
    pub(super) fn new(catalog: &'a Catalog, scope: &'a Scope, kind: Kind, checked: &'a mut Checked) -> Self {
        Report { catalog, scope, kind, checked }
    }

    pub fn add(&mut self, subject: Subject, draft: Draft) {
        let Some(place) = Place::of(self.catalog, subject, draft.table) else { return };
        let hypertable = place.table.and_then(|table| self.catalog.hypertables.of_chunk(table));
        let others = draft.schemas.iter().copied().chain(hypertable.map(|table| table.schema));
        let mut schemas = [place.schema].into_iter().chain(others.map(Some));
        if !schemas.any(|schema| self.scope.includes(schema)) || place.is_systems(self.catalog) {
            return;
        }
        if place.manager.is_none() || self.kind.is_about_state() || draft.is_about_an_addition {
            self.push(Some(subject), place.object, place.table, draft);
        } else {
            self.checked.left_out += 1;
        }
    }

    /// For what affects every schema.
    pub fn add_everywhere(&mut self, object: String, draft: Draft) {
        self.push(None, object, None, draft);
    }

    fn push(&mut self, subject: Option<Subject>, object: String, table: Option<Oid>, mut draft: Draft) {
        host::check_for_interrupts();
        let mut fix = draft.fix.into_text();
        match self.checked.fix_bytes + fix.as_ref().map_or(0, String::len) {
            total @ ..=MAX_FIX_BYTES => self.checked.fix_bytes = total,
            _ => (fix, draft.choices) = (None, "Its fix is left out, because the scan's fixes are too large"),
        }
        self.checked.findings.push(Finding {
            kind: self.kind,
            object,
            relation: table.map(|table| self.catalog.name(table)),
            severity: draft.severity,
            detail: match draft.choices {
                "" => draft.detail + ".",
                choices => format!("{}. {choices}.", draft.detail),
            },
            evidence: draft.evidence,
            fix,
            subject,
            extent: draft.extent,
        });
    }
}
