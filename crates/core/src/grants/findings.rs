//! Turns the violations of a stored rule into findings.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashSet;
use itertools::Itertools;

use super::audit::{Audit, Run};
use super::objects::Object;
use super::rule::Mode;
use super::violation::{Remedy, Violation, WrongPrivilege};
use crate::analysis::roles::RoleSet;
use crate::checks::{Extent, Finding, Kind, Severity};
use crate::object_type::ObjectType;
use crate::server::Oid;
use crate::sql::some_of;

/// A rule with more violations than this is one finding, and a longer fix is left out.
const READABLE: usize = 20;

const CHOICES: &str = "End the grant or membership that the evidence names, mend the object or the rule, or waive this if it is meant.";

/// What is known of a rule's violations after one pass over its runs, in which none is kept.
struct Summary<'a> {
    audit: &'a Audit,
    /// The schemas where a fix names each object, and not all of its sort. None for every schema.
    object_by_object: Option<HashSet<Option<Oid>>>,
    count: u64,
    /// The first few, one by one.
    findings: Vec<Finding>,
    roles: RoleSet,
    objects: Vec<Rc<Object>>,
    privileges: BTreeSet<&'static str>,
    fix: Option<BTreeSet<String>>,
}

/// `is_complete` is false if a waiver has taken some of the rule's violations out of the runs.
pub fn of(audit: &Audit, runs: impl Iterator<Item = Run>, is_complete: bool) -> Vec<Finding> {
    let selector = &audit.rule.objects;
    let takes_whole_schemas = is_complete
        && selector.object_type.is_in_schema()
        && selector.names.is_empty()
        && !selector.looks_inside();
    let mut summary = Summary {
        audit,
        object_by_object: takes_whole_schemas.then(|| audit.selection.partly_selected.clone()),
        count: 0,
        findings: Vec::new(),
        roles: RoleSet::new(),
        objects: Vec::new(),
        privileges: BTreeSet::new(),
        fix: Some(BTreeSet::new()),
    };
    runs.for_each(|run| summary.add(&run));
    if summary.count <= READABLE as u64 { summary.findings } else { vec![summary.finding()] }
}

impl Summary<'_> {
    fn add(&mut self, run: &Run) {
        let (audit, roles) = (self.audit, run.roles());
        if roles.is_empty() {
            return;
        }
        self.count += roles.len() * run.objects.len() as u64;
        let pairs = run
            .objects
            .iter()
            .flat_map(|object| audit.privileges.roles.list(&roles).map(move |role| (object, role)));
        let first = pairs.take(READABLE - self.findings.len());
        self.findings.extend(first.map(|(object, role)| single(&Violation::new(audit, run, object, role))));
        self.objects.extend(run.objects.iter().cloned());
        let privileges = audit.rule.privileges.iter().zip(&run.offenders);
        self.privileges.extend(privileges.filter(|(_, roles)| !roles.is_empty()).map(|((_, name), _)| name));
        self.fix = self.fix.take().and_then(|fix| self.extend_fix(fix, run, &roles));
        self.roles |= roles;
    }

    /// Every role but those that have only PUBLIC's privileges adds a statement or rules out a fix, so this
    /// ends soon.
    fn extend_fix(&self, mut fix: BTreeSet<String>, run: &Run, roles: &RoleSet) -> Option<BTreeSet<String>> {
        let mut roles = roles & &run.individual;
        roles.extend(run.offenders.iter().filter_map(|offenders| (offenders - &run.individual).min()));
        let takes_whole_schema = |object: &Object| {
            self.object_by_object.as_ref().is_some_and(|schemas| !schemas.contains(&object.schema_oid()))
        };
        for object in
            run.objects.iter().dedup_by(|a, b| a.schema_oid() == b.schema_oid() && takes_whole_schema(a))
        {
            for role in self.audit.privileges.roles.list(&roles) {
                fix.extend(statements(
                    &Violation::new(self.audit, run, object, role),
                    takes_whole_schema(object),
                )?);
                (fix.len() <= READABLE).then_some(())?;
            }
        }
        Some(fix)
    }

    fn finding(self) -> Finding {
        let (audit, count) = (self.audit, self.count);
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let roles = audit.privileges.roles.list(&self.roles).map(|role| &role.name);
        let roles = format!("Role{} {}", plural(self.roles.len() as usize), some_of(roles, 5));
        let (object_type, objects) = (audit.rule.objects.object_type.name(), self.objects.len());
        let names = some_of(self.objects.iter().map(|object| object.qualified()), 5);
        let objects = format!("{objects} {object_type}{} ({names})", plural(objects));
        let example = self.findings.first().map_or("", |finding| &finding.evidence);
        breach(
            audit.kind(),
            audit.rule.name.clone(),
            detail(audit, &roles, &self.privileges.iter().join(" or "), &objects),
            format!("{example}; that is one of {count} such pairs, which check_grants() lists"),
            self.fix.map(|fix| fix.iter().join("\n")),
        )
    }
}

pub fn breach(kind: Kind, object: String, detail: String, evidence: String, fix: Option<String>) -> Finding {
    let detail = match (&fix, kind) {
        (None, Kind::ForbiddenPrivilege) => format!("{detail} {CHOICES}"),
        (None, Kind::MissingPrivilege) => {
            format!("{detail} Grant what the evidence names, or mend the rule.")
        }
        _ => detail,
    };
    let (severity, relation, subject, extent) = (Severity::Breach, None, None, Extent::default());
    Finding { kind, object, relation, severity, detail, evidence, fix, subject, extent }
}

fn single(violation: &Violation) -> Finding {
    let (audit, object) = (violation.audit, violation.object.qualified());
    let privileges = violation.privileges.iter().map(|privilege| privilege.name).join(", ");
    let role = format!("Role {}", violation.role.name);
    let detail =
        detail(audit, &role, &privileges, &format!("{} {object}", audit.rule.objects.object_type.name()));
    let fix = statements(violation, false).map(|statements| statements.join("\n"));
    Finding {
        relation: violation.relation(),
        ..breach(audit.kind(), object, detail, evidence(violation), fix)
    }
}

fn detail(audit: &Audit, roles: &str, privileges: &str, objects: &str) -> String {
    let (can, demands) =
        if audit.rule.mode == Mode::Deny { ("can", "forbids") } else { ("cannot", "requires") };
    format!(
        "{roles} {can} use {privileges} on {objects}, which grant rule \"{}\" {demands}.",
        audit.rule.name
    )
}

fn evidence(violation: &Violation) -> String {
    let fact = |WrongPrivilege { name, via, is_granted, .. }: &WrongPrivilege| match via {
        Some(via) if violation.audit.rule.mode == Mode::Deny => format!("{name} via {via}"),
        Some(cause) if *is_granted => format!("{name}, but {cause}"),
        Some(cause) => format!("no {name}, and {cause}"),
        None => format!("no {name}"),
    };
    let facts = violation.privileges.iter().map(fact).join(" and ");
    format!("on {}, {} has {facts}", violation.object.qualified(), violation.role.name)
}

/// The statements that end a violation, on its object or on all of its sort in the schema.
fn statements(violation: &Violation, whole_schema: bool) -> Option<Vec<String>> {
    // What such a table lacks is a policy, and revoking it would stop the application.
    if violation.audit.rule.mode == Mode::Deny && violation.audit.rule.objects.row_security.is_some() {
        return None;
    }
    let keyword = match violation.audit.rule.objects.object_type {
        ObjectType::Function => "ROUTINE".into(),
        other => other.name().to_ascii_uppercase(),
    };
    let schema = violation.object.schema.as_ref().map_or("", |schema| schema.name.quoted());
    // The privileges of each statement, by its remedy, its objects and its roles.
    let mut privileges: BTreeMap<(Remedy, String, String), Vec<&str>> = BTreeMap::new();
    for privilege in &violation.privileges {
        privilege.remedies.first()?;
        let target = match privilege.relatives.as_slice() {
            [] if whole_schema => format!("ALL {keyword}S IN SCHEMA {schema}"),
            [] => format!("{keyword} {}", violation.object.qualified()),
            relatives => format!("{keyword} {}", relatives.iter().map(|it| it.qualified()).join(", ")),
        };
        for &remedy in &privilege.remedies {
            let roles = match remedy {
                // They are to keep what they have, and gain no other object of the schema.
                Remedy::GrantToBystanders if whole_schema => return None,
                Remedy::GrantToBystanders => violation
                    .audit
                    .privileges
                    .roles
                    .list(&privilege.bystanders)
                    .map(|role| &role.name)
                    .join(", "),
                Remedy::RevokeFromPublic => "PUBLIC".into(),
                _ => privilege.holder.name.to_string(),
            };
            privileges.entry((remedy, target.clone(), roles)).or_default().push(privilege.name);
        }
    }
    let statements = privileges.into_iter().map(|((remedy, target, roles), privileges)| match remedy {
        Remedy::Grant | Remedy::GrantToBystanders => {
            format!("GRANT {} ON {target} TO {roles};", privileges.join(", "))
        }
        Remedy::RevokeFromRole | Remedy::RevokeFromPublic => {
            format!("REVOKE {} ON {target} FROM {roles};", privileges.join(", "))
        }
        Remedy::GrantSchemaUsage => format!("GRANT USAGE ON SCHEMA {schema} TO {roles};"),
    });
    Some(statements.collect())
}
