//! Grant rules, in the format of a Netchecks `postgres-grants` check.

use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::{Map, Value};

use crate::catalog::Privilege;
use crate::error::{Error, Result};
use crate::object_type::ObjectType;

const MOST_BYTES: usize = 1 << 20;
const MOST_RULES: usize = 1000;
const MOST_NAME_BYTES: usize = 500;

/// What Netchecks allows beside `rules` in a check. None of it bears on the rules.
const CHECK_KEYS: &[&str] = &["name", "type", "dsn", "timeout", "expected", "validate", "validation"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default = "unnamed")]
    pub name: String,
    #[serde(default, deserialize_with = "keyword")]
    pub mode: Mode,
    #[serde(default)]
    pub roles: RoleSelector,
    pub objects: ObjectSelector,
    #[serde(rename = "privileges", deserialize_with = "list")]
    words: Vec<String>,
    /// Each with its name as the rule spells it, in capitals.
    #[serde(skip)]
    pub privileges: Vec<(Privilege, &'static str)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Deny,
    Require,
}

/// An empty `names` selects every role.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RoleSelector {
    #[serde(deserialize_with = "list_or_all")]
    pub names: Vec<String>,
    pub login: Option<bool>,
    #[serde(deserialize_with = "list")]
    pub member_of: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub exclude_member_of: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub exclude: Vec<String>,
    pub include_system_roles: bool,
}

/// An empty list selects everything that is not the system's.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ObjectSelector {
    #[serde(rename = "type", deserialize_with = "keyword")]
    pub object_type: ObjectType,
    #[serde(default, deserialize_with = "list_or_all")]
    pub schemas: Vec<String>,
    #[serde(default, deserialize_with = "list_or_all")]
    pub names: Vec<String>,
    /// Only tables, and no views, whose row security is on or off.
    pub row_security: Option<bool>,
    pub with_column: Option<String>,
}

fn privileges_of(object_type: ObjectType, major: u32) -> &'static [&'static str] {
    const TABLE: &[&str] =
        &["SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "MAINTAIN"];
    match object_type {
        ObjectType::Database => &["CONNECT", "CREATE", "TEMPORARY", "TEMP"],
        ObjectType::Schema => &["USAGE", "CREATE"],
        ObjectType::Table if major >= 17 => TABLE,
        ObjectType::Table => &TABLE[..TABLE.len() - 1],
        ObjectType::Sequence => &["USAGE", "SELECT", "UPDATE"],
        ObjectType::Function => &["EXECUTE"],
    }
}

fn unnamed() -> String {
    "unnamed".into()
}

fn keyword<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(
    input: D,
) -> std::result::Result<T, D::Error> {
    let word = String::deserialize(input)?;
    serde_json::from_value(word.trim_ascii().to_ascii_lowercase().into()).map_err(D::Error::custom)
}

/// A list of words, or one word on its own.
fn list<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Vec<String>, D::Error> {
    match Value::deserialize(input)? {
        Value::String(word) => Ok(vec![word]),
        words => serde_json::from_value(words).map_err(D::Error::custom),
    }
}

fn list_or_all<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Vec<String>, D::Error> {
    let words = list(input)?;
    match words.iter().position(|word| word == "*") {
        None => Ok(words),
        Some(_) if words.len() == 1 => Ok(Vec::new()),
        Some(_) => Err(D::Error::custom("\"*\" selects everything, so it must stand alone in its list")),
    }
}

/// Takes one rule, a list of them, or an object with a `rules` list, and returns each rule as it was written.
pub fn split(document: &str) -> Result<Vec<Value>> {
    let invalid = |problem: String| Error::BadArgument(format!("invalid grant rules: {problem}"));
    if document.len() > MOST_BYTES {
        return Err(Error::TooLarge(format!("grant rules are limited to {MOST_BYTES} bytes in one call")));
    }
    let mut document: Value = serde_json::from_str(document).map_err(|error| invalid(error.to_string()))?;
    if document.as_object().is_some_and(|keys| keys.keys().any(|key| key.eq_ignore_ascii_case("rules"))) {
        let mut check = lower_keys("the check", &document).map_err(invalid)?;
        document = check
            .remove("rules")
            .filter(Value::is_array)
            .ok_or(invalid("\"rules\" must be a list".into()))?;
        if let Some(key) = check.keys().find(|key| !CHECK_KEYS.contains(&key.as_str())) {
            return Err(invalid(format!("unknown key \"{key}\" beside \"rules\"")));
        }
    }
    match document {
        Value::Array(rules) if rules.is_empty() => {
            Err(invalid("the list is empty, so it would check nothing".into()))
        }
        Value::Array(rules) if rules.len() > MOST_RULES => {
            Err(Error::TooLarge(format!("grant rules are limited to {MOST_RULES} in one call")))
        }
        Value::Array(rules) => Ok(rules),
        rule => Ok(vec![rule]),
    }
}

fn lower_keys(what: &str, value: &Value) -> std::result::Result<Map<String, Value>, String> {
    let mut lowered = Map::new();
    for (key, value) in value.as_object().ok_or(format!("{what} must be a JSON object"))? {
        if value.is_null() {
            return Err(format!("\"{key}\" is null; give it a value or leave it out"));
        }
        let lower = key.to_ascii_lowercase();
        if ["login", "include-system-roles", "row-security"].contains(&lower.as_str()) && !value.is_boolean()
        {
            return Err(format!("\"{key}\" must be true or false, without quotes"));
        }
        if lowered.insert(lower, value.clone()).is_some() {
            return Err(format!("\"{key}\" is given twice"));
        }
    }
    Ok(lowered)
}

/// The name that a rule was given, if any.
pub fn name_of(rule: &Value) -> Option<&str> {
    rule.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case("name"))?.1.as_str()
}

impl ObjectSelector {
    /// Whether it selects by more than schema and name.
    pub fn looks_inside(&self) -> bool {
        self.row_security.is_some() || self.with_column.is_some()
    }

    /// The schemas that it names, whether as objects or as their place.
    pub fn named_schemas(&self) -> &[String] {
        if self.object_type == ObjectType::Schema { &self.names } else { &self.schemas }
    }
}

impl Rule {
    pub fn parse(written: &Value, major: u32) -> Result<Rule> {
        let name = name_of(written).map_or_else(unnamed, str::to_owned);
        if name.len() > MOST_NAME_BYTES {
            return Err(Error::TooLarge(format!(
                "a grant rule's name is limited to {MOST_NAME_BYTES} bytes"
            )));
        }
        Rule::read(written, major).map_err(|problem| Error::InvalidRule { rule: name, problem })
    }

    fn read(written: &Value, major: u32) -> std::result::Result<Rule, String> {
        let mut keys = lower_keys("a rule", written)?;
        for selector in ["roles", "objects"] {
            if let Some(value) = keys.get_mut(selector) {
                *value = lower_keys(&format!("\"{selector}\""), value)?.into();
            }
        }
        let mut rule: Rule = serde_json::from_value(keys.into()).map_err(|error| error.to_string())?;

        let object_type = rule.objects.object_type;
        if !object_type.is_in_schema() && !rule.objects.schemas.is_empty() {
            return Err(format!("a {} is selected by \"names\", not by \"schemas\"", object_type.name()));
        }
        if object_type != ObjectType::Table && rule.objects.looks_inside() {
            return Err("\"row-security\" and \"with-column\" are for the type \"table\" alone".into());
        }
        let known = privileges_of(object_type, major);
        for word in &rule.words {
            let Some(&name) = known.iter().find(|name| name.eq_ignore_ascii_case(word.trim_ascii())) else {
                let (object_type, known) = (object_type.name(), known.join(", "));
                return Err(format!("unknown {object_type} privilege \"{word}\", expected one of {known}"));
            };
            let privilege = (serde_json::from_value(name.into()).map_err(|error| error.to_string())?, name);
            if !rule.privileges.contains(&privilege) {
                rule.privileges.push(privilege);
            }
        }
        if rule.privileges.is_empty() {
            return Err("\"privileges\" is empty, so it would check nothing".into());
        }
        match rule.roles.names.iter().find(|name| name.starts_with("pg_")) {
            Some(name) if !rule.roles.include_system_roles => {
                Err(format!("role \"{name}\" would be left out unless \"include-system-roles\" is true"))
            }
            _ => Ok(rule),
        }
    }
}
