//! The rules that the user has declared.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::audit::Audit;
use super::findings::breach;
use super::load::{self, Narrowing};
use super::rule::{self, Rule};
use crate::catalog::StoredRule;
use crate::checks::{Extent, Finding, Kind, Severity};
use crate::error::{Error, Result};
use crate::load::Schemas;
use crate::object_type::{ObjectType, Sort};
use crate::server::{Oid, Server};
use crate::sql::some_of;

/// Checks what can be checked without a database.
pub fn named(rule: Value, major: u32) -> Result<StoredRule> {
    // Parsed first, so that a misspelt "name" is reported as that.
    let parsed = Rule::parse(&rule, major)?;
    match rule::name_of(&rule).filter(|name| !name.trim_ascii().is_empty()) {
        Some(_) => Ok(StoredRule { name: parsed.name, rule }),
        None => {
            Err(Error::InvalidRule { rule: parsed.name, problem: "a stored rule needs a \"name\"".into() })
        }
    }
}

/// Checks rules that are to be stored, and returns each as it was written, by its name.
pub fn validate(server: &mut dyn Server, document: &str) -> Result<BTreeMap<String, Value>> {
    let written = rule::split(document)?;
    let mut by_name = BTreeMap::new();
    for rule in &written {
        let StoredRule { name, rule } = named(rule.clone(), server.major())?;
        if by_name.insert(name.clone(), rule).is_some() {
            return Err(Error::InvalidRule { rule: name, problem: "two rules have this name".into() });
        }
    }
    super::audit_strictly(server, &written)?;
    Ok(by_name)
}

/// The stored rules, applied to some schemas or to all.
pub struct StoredRules {
    pub audits: Vec<Rc<Audit>>,
    pub stale: Vec<Finding>,
}

impl StoredRules {
    pub fn audit(server: &mut dyn Server, stored: &[StoredRule], schemas: &Schemas) -> Result<StoredRules> {
        StoredRules::audit_within(server, stored, schemas, None)
    }

    /// Of the relations, only on those of the region.
    pub fn audit_within(
        server: &mut dyn Server,
        stored: &[StoredRule],
        schemas: &Schemas,
        region: Option<&[Oid]>,
    ) -> Result<StoredRules> {
        let (mut rules, mut stale) = (Vec::new(), Vec::new());
        for StoredRule { name, rule } in stored {
            match Rule::parse(rule, server.major()) {
                Ok(rule) => rules.extend(concerns(&rule, schemas).then_some(rule)),
                // Such as one with MAINTAIN, restored on a server from before 17.
                Err(error) => {
                    let cause = format!("this server cannot apply it ({error})");
                    stale.push(stale_rule(name, CHECKS_LESS, &cause, vec!["the whole rule".into()]));
                }
            }
        }
        let audits = load::audits(server, rules, Narrowing { schemas, spares_ours: true, region })?;
        stale.extend(audits.iter().filter_map(|audit| staleness(audit)));
        Ok(StoredRules { audits, stale })
    }
}

const CHECKS_LESS: &str = "checks less than it says";

fn staleness(audit: &Audit) -> Option<Finding> {
    let (name, unknown) = (&audit.rule.name, &audit.selection.unknown);
    let mut gone: Vec<String> = unknown.iter().map(ToString::to_string).collect();
    let cause = format!("what it names is gone: {}", some_of(&gone, 5));
    if unknown.iter().any(|word| word.sort != Sort::ExcludedRole) {
        return Some(stale_rule(name, CHECKS_LESS, &cause, gone));
    }
    let gap = match audit.lacks() {
        Some(what) => {
            gone.push(format!("any {what}"));
            stale_rule(name, "checks nothing", &format!("it selects no {what}"), gone)
        }
        None if gone.is_empty() => return None,
        None => stale_rule(name, "has an exception that it does not need", &cause, gone),
    };
    Some(Finding { severity: Severity::Gap, ..gap })
}

fn concerns(rule: &Rule, schemas: &Schemas) -> bool {
    match (rule.objects.object_type, rule.objects.named_schemas()) {
        (ObjectType::Database, _) => schemas.only.is_empty(),
        (_, named) => named.is_empty() || named.iter().any(|name| schemas.include(name)),
    }
}

fn stale_rule(name: &str, effect: &str, cause: &str, names: Vec<String>) -> Finding {
    let detail = format!("Grant rule \"{name}\" {effect}, because {cause}.");
    let evidence = format!("the rule is declared, and {cause}");
    Finding {
        extent: Extent { names, ..Extent::default() },
        ..breach(Kind::StaleGrantRule, name.into(), detail, evidence, None)
    }
}
