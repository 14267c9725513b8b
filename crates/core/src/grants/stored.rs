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
use crate::object_type::{ObjectType, Sort};
use crate::server::Server;
use crate::sql::some_of;

/// Checks rules that are to be stored, and returns each as it was written, by its name.
pub fn validate(server: &mut dyn Server, document: &str) -> Result<BTreeMap<String, Value>> {
    let written = rule::split(document)?;
    let mut by_name = BTreeMap::new();
    for rule in &written {
        let problem =
            |rule: &str, problem: &str| Error::InvalidRule { rule: rule.into(), problem: problem.into() };
        // Parsed first, so that a misspelt "name" is reported as that.
        let parsed = Rule::parse(rule, server.major())?;
        let name = rule::name_of(rule).filter(|name| !name.trim_ascii().is_empty());
        let name = name.ok_or_else(|| problem(&parsed.name, "a stored rule needs a \"name\""))?;
        if by_name.insert(name.to_owned(), rule.clone()).is_some() {
            return Err(problem(name, "two rules have this name"));
        }
    }
    super::audit_strictly(server, &written)?;
    Ok(by_name)
}

/// The stored rules, applied to one schema or to all.
pub struct StoredRules {
    pub audits: Vec<Rc<Audit>>,
    pub stale: Vec<Finding>,
}

impl StoredRules {
    pub fn audit(
        server: &mut dyn Server,
        stored: &[StoredRule],
        schema: Option<&str>,
    ) -> Result<StoredRules> {
        let (mut rules, mut stale) = (Vec::new(), Vec::new());
        for StoredRule { name, rule } in stored {
            match Rule::parse(rule, server.major()) {
                Ok(rule) => rules.extend(schema.is_none_or(|schema| concerns(&rule, schema)).then_some(rule)),
                // Such as one with MAINTAIN, restored on a server from before 17.
                Err(error) => {
                    let cause = format!("this server cannot apply it ({error})");
                    stale.push(stale_rule(name, CHECKS_LESS, &cause, vec!["the whole rule".into()]));
                }
            }
        }
        let audits = load::audits(server, rules, Narrowing { schema, spares_ours: true })?;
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

fn concerns(rule: &Rule, schema: &str) -> bool {
    let schemas = rule.objects.named_schemas();
    rule.objects.object_type != ObjectType::Database
        && (schemas.is_empty() || schemas.iter().any(|name| name == schema))
}

fn stale_rule(name: &str, effect: &str, cause: &str, names: Vec<String>) -> Finding {
    let detail = format!("Grant rule \"{name}\" {effect}, because {cause}.");
    let evidence = format!("promise_guard.grant_rules has the rule, and {cause}");
    Finding {
        extent: Extent { names, ..Extent::default() },
        ..breach(Kind::StaleGrantRule, name.into(), detail, evidence, None)
    }
}
