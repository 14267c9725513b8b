//! Promises as lines, close to the SQL that states them. `read.rs` is the way back.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use super::expression::Expression;
use super::promise::{
    Action, Element, Event, ForeignKey, Key, Policy, Promise, Rule, Sort, Spelled, Stated, Trigger,
};
use super::snapshot::{Column, Holder, Snapshot};
use super::syntax::{self, Written};
use crate::sql::needs_an_escape;

/// The pieces that are not empty, with a space between.
pub fn phrase<const N: usize>(pieces: [&str; N]) -> String {
    let mut phrase = String::with_capacity(pieces.iter().map(|piece| piece.len() + 1).sum());
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        phrase.extend([only_if(!phrase.is_empty(), " "), piece]);
    }
    phrase
}

fn only_if(condition: bool, words: &str) -> &str {
    if condition { words } else { "" }
}

/// Such as `WHERE (a > 0)`, or nothing.
fn clause(words: &str, value: Option<impl Display>) -> String {
    value.map(|value| phrase([words, &format!("({value})")])).unwrap_or_default()
}

fn list(words: &str, items: &[impl Display]) -> String {
    clause(words, (!items.is_empty()).then(|| items.iter().format(", ")))
}

fn named(words: &str, name: &Option<String>) -> String {
    name.as_ref().map(|name| format!("{words} {name}")).unwrap_or_default()
}

impl Snapshot {
    /// By holder, and then by their bytes, which puts the holder's own line first.
    pub(super) fn lines(&self) -> Vec<String> {
        let listed = self.holders.iter().filter(|(_, holder)| holder.is_worth_listing());
        let lines = listed.flat_map(|(name, holder)| {
            let promises = holder.promises.iter().map(move |stated| readable_line(name, stated));
            (holder.sort != Sort::Database)
                .then(|| line(name, holder))
                .into_iter()
                .chain(promises)
                .sorted_unstable()
        });
        lines.collect()
    }
}

/// Expressions that are each within the limits may together make a line that is not. They are then left out.
fn readable_line(holder: &str, stated: &Stated) -> String {
    let whole = line(holder, stated);
    if syntax::is_readable(&whole) {
        return whole;
    }
    let mut stated = stated.clone();
    stated.promise.parts().0.into_iter().for_each(|expression| *expression = Expression::unread());
    if let Promise::Trigger(trigger) = &mut stated.promise {
        trigger.arguments = Expression::unread();
    }
    line(holder, &stated)
}

pub fn line(holder: &str, what: &impl Display) -> String {
    let line = format!("{holder} {what}");
    let nodes = line.contains(needs_an_escape).then(|| syntax::parse(&line).ok()).flatten();
    nodes.map_or(line, |nodes| Written(&nodes).to_string())
}

impl Display for Column {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} {}", self.name, self.type_name)
    }
}

impl Display for Holder {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let columns = list("", if self.is_a_relation() { &self.columns[..] } else { &[] });
        let ancestors = list(if self.is_partition { "partition of" } else { "child of" }, &self.ancestors);
        f.write_str(&phrase(["=", self.sort.words(), &columns, &ancestors]))
    }
}

impl Display for Stated {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&phrase([self.promise.label(), &self.name, &self.promise.body(), self.firing.words()]))
    }
}

impl Promise {
    pub fn label(&self) -> &'static str {
        match self {
            Promise::Key(key) => key.form.words(),
            Promise::ForeignKey(_) => "FOREIGN KEY",
            Promise::Check { .. } => "CHECK",
            Promise::NotNull(_) => "NOT NULL",
            Promise::Domain { .. } => "DOMAIN",
            Promise::Trigger(trigger) if trigger.deferral.is_some() => "CONSTRAINT TRIGGER",
            Promise::Trigger(_) => "TRIGGER",
            Promise::Rule(_) => "RULE",
            Promise::Policy(_) => "POLICY",
            Promise::Switch(switch) => switch.words(),
            Promise::EventTrigger(_) => "EVENT TRIGGER",
        }
    }

    /// About the length of its line.
    pub fn bytes(&self) -> usize {
        self.label().len() + self.body().len()
    }

    /// What follows the label and the name.
    pub fn body(&self) -> String {
        match self {
            Promise::Key(key) => {
                phrase([&key.columns(), key.nulls(), &key.condition(), key.deferral.words()])
            }
            Promise::ForeignKey(key) => key.to_string(),
            Promise::Check { condition, is_inherited } => {
                phrase([&format!("({condition})"), only_if(!is_inherited, "NO INHERIT")])
            }
            Promise::NotNull(column) => format!("({column})"),
            Promise::Domain { column, domain } => format!("{domain} ({column})"),
            Promise::Trigger(trigger) => phrase([&trigger.occasion(), &trigger.action()]),
            Promise::Rule(rule) => format!("ON {} {}", rule.event.words(), rule.action()),
            Promise::Policy(policy) => policy.to_string(),
            Promise::Switch(_) => String::new(),
            Promise::EventTrigger(it) => phrase([
                "ON",
                &it.event,
                &list("WHEN TAG IN", &it.tags),
                &format!("EXECUTE FUNCTION {}()", it.function),
            ]),
        }
    }
}

impl Key {
    pub fn columns(&self) -> String {
        list(&named("USING", &self.method), &self.elements)
    }

    pub fn nulls(&self) -> &str {
        only_if(!self.are_nulls_distinct, "NULLS NOT DISTINCT")
    }

    pub fn condition(&self) -> String {
        clause("WHERE", self.predicate.as_ref())
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.value.is_a_column() {
            true => write!(f, "{}", self.value)?,
            false => write!(f, "({})", self.value)?,
        }
        self.comparison.iter().try_for_each(|comparison| write!(f, " {comparison}"))?;
        self.operator.iter().try_for_each(|operator| write!(f, " WITH {operator}"))
    }
}

impl Display for ForeignKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let columns = |names: &[String]| match names.split_last() {
            Some((last, others)) if self.has_period => format!("({}, PERIOD {last})", others.join(", ")),
            _ => list("", names),
        };
        let action = |event: &str, action: Action| match action {
            Action::None => String::new(),
            _ => format!("ON {event} {}", action.words()),
        };
        f.write_str(&phrase([
            &columns(&self.columns),
            "REFERENCES",
            &self.target,
            &columns(&self.target_columns),
            only_if(self.is_full, "MATCH FULL"),
            &action("UPDATE", self.on_update),
            &action("DELETE", self.on_delete),
            &list("", &self.set_columns),
            self.deferral.words(),
        ]))
    }
}

impl Trigger {
    /// What CREATE TRIGGER has before the table.
    pub fn occasion(&self) -> String {
        let event = |event: &Event| match event {
            Event::Update if !self.columns.is_empty() => format!("UPDATE OF {}", self.columns.join(", ")),
            _ => event.words().into(),
        };
        format!("{} {}", self.timing.words(), self.events.iter().map(event).format(" OR "))
    }

    /// And after it.
    pub fn action(&self) -> String {
        phrase([
            self.deferral.map_or("", Spelled::words),
            only_if(self.old_table.is_some() || self.new_table.is_some(), "REFERENCING"),
            &named("OLD TABLE", &self.old_table),
            &named("NEW TABLE", &self.new_table),
            only_if(self.is_for_each_row, "FOR EACH ROW"),
            &clause("WHEN", self.condition.as_ref()),
            &format!("EXECUTE FUNCTION {}({})", self.function, self.arguments),
        ])
    }
}

impl Rule {
    /// What CREATE RULE has after the table.
    pub fn action(&self) -> String {
        let actions = self.actions.as_ref().map_or("NOTHING".into(), |actions| format!("({actions})"));
        phrase([
            &clause("WHERE", self.condition.as_ref()),
            "DO",
            only_if(self.is_instead, "INSTEAD"),
            &actions,
        ])
    }
}

impl Display for Policy {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&phrase([
            only_if(!self.is_permissive, "AS RESTRICTIVE"),
            "FOR",
            self.command.words(),
            only_if(!self.roles.is_empty(), "TO"),
            &self.roles.join(", "),
            &clause("USING", self.using.as_ref()),
            &clause("WITH CHECK", self.with_check.as_ref()),
        ]))
    }
}
