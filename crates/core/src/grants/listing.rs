//! Every violation of some rules, in the form that Netchecks reports them.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use super::audit::{Audit, Run};
use super::objects::Object;
use super::rule::{self, Mode};
use super::violation::Violation;
use crate::error::{Error, Result};
use crate::server::{Oid, Server};

/// A row of `check_grants`.
pub struct Row {
    pub rule: String,
    pub role: String,
    pub object_type: &'static str,
    pub schema: Option<String>,
    pub object: String,
    pub privilege: &'static str,
    pub expected: &'static str,
    pub via: Option<String>,
}

/// Rows are made for one object at a time, since roles by tables can be millions.
pub fn check(server: &mut dyn Server, document: &str) -> Result<impl Iterator<Item = Row> + use<>> {
    let audits = super::audit_strictly(server, &rule::split(document)?)?;
    if let Some((rule, what)) =
        audits.iter().find_map(|audit| Some((audit.rule.name.clone(), audit.lacks()?)))
    {
        return Err(Error::EmptyRule { rule, what });
    }
    Ok(audits.into_iter().flat_map(|audit| {
        let neighbours = audit.selection.objects.iter().tuple_windows();
        let overloads = neighbours.filter(|(a, b)| a.schema_oid() == b.schema_oid() && a.name == b.name);
        let overloads: Rc<HashSet<Oid>> = Rc::new(overloads.flat_map(|(a, b)| [a.oid, b.oid]).collect());
        audit.runs().flat_map(move |run| {
            let (audit, overloads) = (Rc::clone(&audit), Rc::clone(&overloads));
            let objects = run.objects.clone().into_iter();
            objects.flat_map(move |object| rows(&audit, &run, &object, overloads.contains(&object.oid)))
        })
    }))
}

fn rows(audit: &Audit, run: &Run, object: &Object, is_overloaded: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for Violation { role, privileges, .. } in Violation::all(audit, run, object) {
        rows.extend(privileges.into_iter().map(|privilege| Row {
            rule: audit.rule.name.clone(),
            role: role.name.plain().into(),
            object_type: audit.rule.objects.object_type.name(),
            schema: object.schema.as_ref().map(|schema| schema.name.plain().into()),
            object: object.name.plain().into(),
            privilege: privilege.name,
            expected: if audit.rule.mode == Mode::Deny { "absent" } else { "present" },
            // `object` is a bare name, as in Netchecks, so `via` has to say which overload is meant.
            via: match is_overloaded {
                true => {
                    let via = privilege.via.as_deref().unwrap_or("no grant");
                    Some(format!("{via}, for {}{}", object.name, object.arguments))
                }
                false => privilege.via,
            },
        }));
    }
    rows
}
