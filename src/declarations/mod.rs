//! Stores and removes waivers and grant rules. The core decides what a call means.

mod document;

pub use document::on_write;

use promise_guard_core::catalog::Installation;
use promise_guard_core::grants;
use promise_guard_core::scan::Request;
use promise_guard_core::waivers::{self, Change, Choice, Target, check_reason};
use serde_json::json;

use crate::error::{Error, Result};
use crate::pg::{self, Spi};

/// The views are written by triggers, which replica mode would skip without a word.
fn write(sql: &str, arguments: &[Option<&str>]) -> Option<String> {
    pg::with_settings(&[("session_replication_role", "origin")], || pg::execute_on_latest(sql, arguments))
}

fn delete_waivers(ids: &[String]) {
    write(include_str!("delete_waivers.sql"), &[Some(&json!(ids).to_string())]);
}

/// Returns how many waivers it has made.
fn store_waivers(
    reason: &str,
    until: Option<&str>,
    change: impl FnOnce() -> promise_guard_core::error::Result<Change>,
) -> Result<usize> {
    check_reason(reason)?;
    if let Some(past) = pg::execute(include_str!("past.sql"), &[until]) {
        return Err(Error::BadArgument(format!("the waiver would end at {past}, which is in the past")));
    }
    let Change { replaced, waivers } = change()?;
    document::require_room(waivers.len() * reason.len())?;
    if !replaced.is_empty() {
        delete_waivers(&Vec::from_iter(replaced.into_iter().map(|(_, id)| id)));
    }
    write(include_str!("insert_waivers.sql"), &[Some(&json!(waivers).to_string()), Some(reason), until]);
    Ok(waivers.len())
}

pub fn waive(target: &Target, reason: &str, until: Option<&str>) -> Result<()> {
    store_waivers(reason, until, || target.to_waive(&mut Spi::default(), &Request::default())).map(drop)
}

pub fn waive_all(
    reason: &str,
    until: Option<&str>,
    kind: Option<&str>,
    schema: Option<&str>,
) -> Result<usize> {
    store_waivers(reason, until, || {
        waivers::to_waive_all(&mut Spi::default(), &Request::of(schema), &Choice { kind, object: None })
    })
}

pub fn unwaive(target: &Target) -> Result<()> {
    delete_waivers(&target.to_unwaive(&mut Spi::default())?);
    Ok(())
}

/// Returns whether there was any.
fn delete_rules(names: &[&str]) -> Result<bool> {
    Installation::load(&mut Spi::default())?;
    Ok(write(include_str!("delete_rules.sql"), &[Some(&json!(names).to_string())]).is_some())
}

pub fn declare_grant_rules(document: &str) -> Result<()> {
    let rules = grants::validate(&mut Spi::default(), document)?;
    delete_rules(&Vec::from_iter(rules.keys().map(String::as_str)))?;
    write(include_str!("insert_rules.sql"), &[Some(&json!(rules).to_string())]);
    Ok(())
}

pub fn drop_grant_rule(name: &str) -> Result<()> {
    if delete_rules(&[name])? { Ok(()) } else { Err(Error::NoSuchRule(name.into())) }
}

/// For the update from 0.2.0. Its waivers keep no extent, so each is given that of what it hides now.
pub fn take_over_tables() -> Result<()> {
    write("INSERT INTO promise_guard.grant_rules TABLE promise_guard.old_grant_rules", &[]);
    let copy = "INSERT INTO promise_guard.stored_waivers TABLE promise_guard.old_stored_waivers RETURNING id";
    if write(copy, &[]).is_some() {
        let covers = json!(waivers::narrowed(&mut Spi::default())?).to_string();
        write(include_str!("narrow_waivers.sql"), &[Some(&covers)]);
    }
    Ok(())
}
