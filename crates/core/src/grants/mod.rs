//! Grant rules: who may, and who must, have which privilege.

mod audit;
mod findings;
mod listing;
mod load;
mod objects;
mod privileges;
mod relatives;
mod rule;
mod stored;
mod views;
mod violation;

pub use listing::{Row, check};
pub use stored::{named, validate};

pub(crate) use audit::{Audit, Run};
pub(crate) use findings::of as findings;
pub(crate) use objects::Object;
pub(crate) use stored::StoredRules;
pub(crate) use violation::{Violation, WrongPrivilege};

use std::rc::Rc;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::load::Schemas;
use crate::server::{Server, on_snapshot};
use load::Narrowing;
use rule::Rule;

/// Applies rules that must be right in every word.
fn audit_strictly(server: &mut dyn Server, written: &[Value]) -> Result<Vec<Rc<Audit>>> {
    let rules = written.iter().map(|rule| Rule::parse(rule, server.major())).collect::<Result<_>>()?;
    let whole = Narrowing { schemas: &Schemas::default(), spares_ours: false, region: None };
    let audits = on_snapshot(server, |server| load::audits(server, rules, whole))?;
    match audits.iter().find_map(|it| Some((it.rule.name.clone(), it.selection.unknown.first()?.clone()))) {
        Some((rule, unknown)) => Err(Error::UnknownInRule { rule, unknown }),
        None => Ok(audits),
    }
}
