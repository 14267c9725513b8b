//! Stores and removes waivers and grant rules. The core decides what a call means.

use promise_guard_core::grants;
use promise_guard_core::waivers::{Target, check_reason};
use serde_json::json;

use crate::error::{Error, Result};
use crate::pg::{self, Spi};

pub fn waive(target: &Target, reason: &str, until: Option<&str>) -> Result<()> {
    check_reason(reason)?;
    if let Some(past) = pg::execute(include_str!("past.sql"), &[until]) {
        return Err(Error::BadArgument(format!("the waiver would end at {past}, which is in the past")));
    }
    let waivers = json!(target.to_waive(&mut Spi::default())?).to_string();
    pg::execute(include_str!("insert_waivers.sql"), &[Some(&waivers), Some(reason), until]);
    Ok(())
}

pub fn unwaive(target: &Target) -> Result<()> {
    let ids = json!(target.to_unwaive(&mut Spi::default())?).to_string();
    pg::execute(include_str!("delete_waivers.sql"), &[Some(&ids)]);
    Ok(())
}

pub fn declare_grant_rules(document: &str) -> Result<()> {
    let rules = json!(grants::validate(&mut Spi::default(), document)?).to_string();
    pg::execute(include_str!("declare_rules.sql"), &[Some(&rules)]);
    Ok(())
}

pub fn drop_grant_rule(name: &str) -> Result<()> {
    match pg::execute(include_str!("drop_rule.sql"), &[Some(name)]) {
        Some(_) => Ok(()),
        None => Err(Error::NoSuchRule(name.into())),
    }
}
