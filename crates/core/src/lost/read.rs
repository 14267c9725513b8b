//! Reads the lines that `write.rs` writes.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::expression::Expression;
use super::promise::{
    Action, Element, Event, EventTrigger, ForeignKey, Key, KeyForm, Policy, Promise, Rule, Sort, Spelled,
    Stated, Trigger, VALUE,
};
use super::snapshot::{Column, DATABASE, Holder};
use super::syntax::{self, Node, Problem, Written, split};
use crate::sql::start_of;

/// Of columns, in any one list. A table has at most 1,600.
const MAX_COLUMNS: usize = 1600;
/// Of the columns, roles and parents in all the lines' lists. Each takes about 100 bytes, however short it is.
pub const MAX_ITEMS: usize = 3_000_000;

type Read<T> = Result<T, Problem>;

/// From lines with their numbers, in any order. A problem comes with the number of its line.
pub fn holders<'a>(
    lines: impl Iterator<Item = (&'a str, usize)>,
) -> Result<BTreeMap<String, Holder>, (usize, Problem)> {
    let mut holders = BTreeMap::from([(DATABASE.to_owned(), Holder::new(Sort::Database))]);
    let (mut promises, mut items) = (Vec::new(), 0);
    for (text, line) in lines {
        let mut read = || {
            let nodes = syntax::parse(text)?;
            items += nodes.iter().chain(nodes.iter().flat_map(Node::inside)).filter(|it| it.is(",")).count();
            if items > MAX_ITEMS {
                return Err(format!("the lines up to here list over {MAX_ITEMS} columns and roles"));
            }
            let mut cursor = Cursor(&nodes);
            let name = if cursor.0.get(1).is_some_and(|it| it.is(".")) {
                cursor.qualified()?
            } else {
                cursor.name()?
            };
            if !cursor.eat("=") {
                promises.push((name, Stated { line, ..cursor.stated()? }));
            } else if holders.insert(name.clone(), Holder { line, ..cursor.holder()? }).is_some() {
                return Err(format!("{name} is listed twice"));
            }
            cursor.end()
        };
        read().map_err(|problem| (line, problem))?;
    }
    for (name, stated) in promises {
        let Some(holder) = holders.get_mut(&name) else {
            return Err((stated.line, format!("no line says what {name} is")));
        };
        holder.promises.push(stated);
    }
    Ok(holders)
}

/// What is left of a line.
pub struct Cursor<'a>(pub &'a [Node]);

impl<'a> Cursor<'a> {
    fn expected<T>(&self, what: &str) -> Read<T> {
        let rest = Written(self.0).to_string();
        let found = start_of(&rest, 40);
        Err(format!(
            "expected {what} at {}",
            if found.is_empty() { "its end".into() } else { format!("\"{found}\"") }
        ))
    }

    fn end(&self) -> Read<()> {
        if self.0.is_empty() { Ok(()) } else { self.expected("no more") }
    }

    /// All these words, or none.
    pub fn eat(&mut self, words: &str) -> bool {
        let mut rest = self.0.iter();
        let is_there = words.split_whitespace().all(|word| rest.next().is_some_and(|node| node.is(word)));
        if is_there {
            self.0 = rest.as_slice();
        }
        is_there
    }

    fn require(&mut self, words: &str) -> Read<()> {
        if self.eat(words) { Ok(()) } else { self.expected(words) }
    }

    fn take<T>(&mut self, what: &str, read: impl Fn(&'a Node) -> Option<T>) -> Read<T> {
        let Some(value) = self.0.first().and_then(read) else { return self.expected(what) };
        self.0 = &self.0[1..];
        Ok(value)
    }

    fn spelled<T: Spelled>(&mut self) -> Read<T> {
        let found = T::ALL.iter().copied().find(|it| self.eat(it.words()));
        found.map_or_else(|| self.expected(&format!("a word such as {}", T::ALL[0].words())), Ok)
    }

    fn after<T>(&mut self, words: &str, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        self.eat(words).then(|| read(self)).transpose()
    }

    fn several<T>(&mut self, separator: &str, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut all = vec![read(self)?];
        while self.eat(separator) {
            all.push(read(self)?);
        }
        Ok(all)
    }

    fn name(&mut self) -> Read<String> {
        self.take("a name", |node| node.name().map(Into::into))
    }

    fn column(&mut self) -> Read<String> {
        if self.eat(VALUE) { Ok(VALUE.into()) } else { self.name() }
    }

    fn qualified(&mut self) -> Read<String> {
        let schema = self.name()?;
        self.require(".")?;
        Ok(format!("{schema}.{}", self.name()?))
    }

    fn group(&mut self) -> Read<&'a [Node]> {
        self.take("a bracket", Node::group)
    }

    /// A list with an item for each of some columns.
    fn columns<T>(&mut self, read: impl FnMut(&mut Cursor<'a>) -> Read<T>) -> Read<Vec<T>> {
        self.list(read).and_then(of_one_table)
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Cursor<'a>) -> Read<T>) -> Read<Vec<T>> {
        let items = split(self.group()?, ",").map(Cursor);
        items.map(|mut item| read(&mut item).and_then(|value| item.end().map(|()| value))).collect()
    }

    fn names_if_any(&mut self) -> Read<Vec<String>> {
        if self.0.first().and_then(Node::group).is_some() {
            self.columns(Cursor::name)
        } else {
            Ok(Vec::new())
        }
    }

    fn one_column(&mut self) -> Read<String> {
        let mut inside = Cursor(self.group()?);
        inside.column().and_then(|column| inside.end().map(|()| column))
    }

    fn expression(&mut self) -> Read<Expression> {
        expression(self.group()?)
    }

    /// Up to this word, or to the end.
    fn up_to(&mut self, word: &str) -> Read<Option<Expression>> {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|node| !node.is(word)).count());
        (!taken.is_empty()).then(|| expression(taken)).transpose()
    }

    fn holder(&mut self) -> Read<Holder> {
        let mut holder = Holder::new(self.spelled()?);
        let column = |it: &mut Cursor| {
            let (name, type_name) = (it.name()?, it.up_to(",")?);
            type_name.map_or_else(
                || it.expected("a type"),
                |it| Ok(Column { name, type_name: it.to_string().into() }),
            )
        };
        if holder.sort == Sort::Domain {
            holder.columns = vec![Column::of_a_domain()];
        } else if self.0.first().and_then(Node::group).is_some() {
            holder.columns = self.columns(column)?;
        }
        holder.is_partition = self.eat("partition of");
        if holder.is_partition || self.eat("child of") {
            holder.ancestors = self.list(Cursor::qualified)?;
        }
        Ok(holder)
    }

    fn stated(&mut self) -> Read<Stated> {
        let (name, promise) = if let Ok(form) = self.spelled() {
            (self.name()?, Promise::Key(self.key(form)?.into()))
        } else if let Ok(switch) = self.spelled() {
            (String::new(), Promise::Switch(switch))
        } else if self.eat("NOT NULL") {
            (String::new(), Promise::NotNull(self.one_column()?))
        } else if self.eat("DOMAIN") {
            (String::new(), Promise::Domain { domain: self.qualified()?, column: self.one_column()? })
        } else if self.eat("FOREIGN KEY") {
            (self.name()?, Promise::ForeignKey(self.foreign_key()?.into()))
        } else if self.eat("CHECK") {
            (
                self.name()?,
                Promise::Check { condition: self.expression()?, is_inherited: !self.eat("NO INHERIT") },
            )
        } else if self.eat("TRIGGER") {
            (self.name()?, Promise::Trigger(self.trigger(false)?.into()))
        } else if self.eat("CONSTRAINT TRIGGER") {
            (self.name()?, Promise::Trigger(self.trigger(true)?.into()))
        } else if self.eat("RULE") {
            let (name, (), event) = (self.name()?, self.require("ON")?, self.spelled()?);
            (name, Promise::Rule(self.rule(event)?.into()))
        } else if self.eat("POLICY") {
            (self.name()?, Promise::Policy(self.policy()?.into()))
        } else if self.eat("EVENT TRIGGER") {
            (self.name()?, Promise::EventTrigger(self.event_trigger()?.into()))
        } else {
            return self.expected("a promise, such as CHECK,");
        };
        Ok(Stated { firing: self.spelled()?, ..Stated::new(name, promise) })
    }

    fn key(&mut self, form: KeyForm) -> Read<Key> {
        let element = |it: &mut Cursor| {
            let value = it.name().map(|name| Expression::column(&name)).or_else(|_| it.expression())?;
            let comparison = it.up_to("WITH")?;
            Ok(Element { value, comparison, operator: it.after("WITH", |it| it.up_to(","))?.flatten() })
        };
        Ok(Key {
            form,
            method: self.after("USING", Cursor::name)?,
            elements: self.columns(element)?,
            are_nulls_distinct: !self.eat("NULLS NOT DISTINCT"),
            predicate: self.after("WHERE", Cursor::expression)?,
            deferral: self.spelled()?,
        })
    }

    fn foreign_key(&mut self) -> Read<ForeignKey> {
        let mut has_period = false;
        let mut column = |it: &mut Cursor| {
            has_period |= it.eat("PERIOD");
            it.name()
        };
        Ok(ForeignKey {
            columns: self.columns(&mut column)?,
            target: self.require("REFERENCES").and_then(|()| self.qualified())?,
            target_columns: self.columns(&mut column)?,
            has_period,
            is_full: self.eat("MATCH FULL"),
            on_update: self.after("ON UPDATE", Cursor::spelled)?.unwrap_or(Action::None),
            on_delete: self.after("ON DELETE", Cursor::spelled)?.unwrap_or(Action::None),
            set_columns: self.names_if_any()?,
            deferral: self.spelled()?,
        })
    }

    fn function(&mut self) -> Read<String> {
        self.require("EXECUTE FUNCTION").and_then(|()| self.qualified())
    }

    fn trigger(&mut self, is_a_constraint: bool) -> Read<Trigger> {
        let timing = self.spelled()?;
        let events = self.several("OR", Cursor::spelled)?.into_iter().unique().collect();
        let columns =
            of_one_table(self.after("OF", |it| it.several(",", Cursor::name))?.unwrap_or_default())?;
        let deferral = is_a_constraint.then(|| self.spelled()).transpose()?;
        self.eat("REFERENCING");
        Ok(Trigger {
            deferral,
            timing,
            events,
            columns,
            old_table: self.after("OLD TABLE", Cursor::name)?,
            new_table: self.after("NEW TABLE", Cursor::name)?,
            is_for_each_row: self.eat("FOR EACH ROW"),
            condition: self.after("WHEN", Cursor::expression)?,
            function: self.function()?,
            arguments: self.expression()?,
        })
    }

    fn rule(&mut self, event: Event) -> Read<Rule> {
        let condition = self.after("WHERE", Cursor::expression)?;
        let is_instead = self.require("DO").map(|()| self.eat("INSTEAD"))?;
        let actions = if self.eat("NOTHING") { None } else { Some(Expression::new(self.group()?)) };
        Ok(Rule { event, condition, is_instead, actions })
    }

    fn policy(&mut self) -> Read<Policy> {
        Ok(Policy {
            is_permissive: !self.eat("AS RESTRICTIVE"),
            command: self.require("FOR").and_then(|()| self.spelled())?,
            roles: self
                .after("TO", |it| it.several(",", Cursor::name))?
                .into_iter()
                .flatten()
                .sorted()
                .dedup()
                .collect(),
            using: self.after("USING", Cursor::expression)?,
            with_check: self.after("WITH CHECK", Cursor::expression)?,
        })
    }

    fn event_trigger(&mut self) -> Read<EventTrigger> {
        let event = self.require("ON").and_then(|()| self.name())?;
        let tags = self.after("WHEN TAG IN", |it| it.list(|tag| tag.up_to(",")))?.unwrap_or_default();
        let (function, _) = (self.function()?, self.group()?);
        Ok(EventTrigger { event, tags: tags.into_iter().flatten().collect(), function })
    }
}

fn of_one_table<T>(mut columns: Vec<T>) -> Read<Vec<T>> {
    columns.shrink_to_fit();
    if columns.len() > MAX_COLUMNS {
        Err(format!("it lists over {MAX_COLUMNS} columns"))
    } else {
        Ok(columns)
    }
}

/// Only a rule has several statements.
fn expression(nodes: &[Node]) -> Read<Expression> {
    fn has_a_semicolon(nodes: &[Node]) -> bool {
        nodes.iter().any(|node| node.is(";") || has_a_semicolon(node.inside()))
    }
    if has_a_semicolon(nodes) { Err("it has a stray ';'".into()) } else { Ok(Expression::new(nodes)) }
}
