//! The rules that the user has declared.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::audit::{self, Audit};
use super::findings::breach;
use super::objects::Object;
use super::rule::{self, Rule};
use crate::catalog::StoredRule;
use crate::checks::{Extent, Finding, Kind};
use crate::error::{Error, Result};
use crate::object_type::ObjectType;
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
                    stale.push(stale_rule(name, &cause, vec!["the whole rule".into()]));
                }
            }
        }
        let is_in_scope = |object: &Object| {
            schema.is_none_or(|schema| object.schema.as_deref().unwrap_or(object).name.plain() == schema)
        };
        let audits = audit::audit(server, rules, |rule, object| {
            is_in_scope(object) && (!object.is_ours || names_ours(rule))
        })?;
        for audit in audits.iter().filter(|audit| !audit.unknown.is_empty()) {
            let gone: Vec<String> = audit.unknown.iter().map(ToString::to_string).collect();
            stale.push(stale_rule(
                &audit.rule.name,
                &format!("what it names is gone: {}", some_of(&gone, 5)),
                gone,
            ));
        }
        Ok(StoredRules { audits, stale })
    }
}

/// A wildcard leaves out the extension's own objects, which it grants to PUBLIC itself.
fn names_ours(rule: &Rule) -> bool {
    !rule.objects.names.is_empty() || rule.objects.schemas.iter().any(|name| name == "promise_guard")
}

fn concerns(rule: &Rule, schema: &str) -> bool {
    let schemas = rule.objects.named_schemas();
    rule.objects.object_type != ObjectType::Database
        && (schemas.is_empty() || schemas.iter().any(|name| name == schema))
}

fn stale_rule(name: &str, cause: &str, names: Vec<String>) -> Finding {
    let detail = format!("Grant rule \"{name}\" checks less than it says, because {cause}.");
    let evidence = format!("promise_guard.grant_rules has the rule, and {cause}");
    Finding { extent: Extent { names, ..Extent::default() }, ..breach(Kind::StaleGrantRule, name.into(), detail, evidence, None) }
}
