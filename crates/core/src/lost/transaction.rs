//! What one transaction has lost, and how. Within one database, oids tell a rename from a swap.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::compare::{Fate, Loss, difference};
use super::existing::Existing;
use super::findings::{finding, gone};
use super::fix::questions;
use super::load::{Loaded, without_hashes};
use super::promise::{Promise, Switch};
use super::snapshot::Snapshot;
use crate::checks::Finding;
use crate::error::Result;
use crate::load::Schemas;
use crate::server::{Oid, Query, Server, on_snapshot, select_oids};

/// How a promise came to be lost, as far as the catalog tells.
pub enum Removal {
    /// Only a statement that names it can do this, such as DROP NOT NULL or DROP TABLE.
    Named,
    /// A key, foreign key or CHECK, which is weakened in no other way than by dropping or by a side effect.
    Constraint(Oid),
    /// A trigger, rule, policy or event trigger, which was either dropped or altered.
    Object(Oid),
    /// Another table has taken its table's name. The oid is 0 if the promise has none.
    Swap(Oid),
    /// By the option's name.
    ViewOption { option: &'static str, is_the_same_view: bool },
}

/// The breaches on these tables, with no fix, and a gap for each table that is dropped.
pub fn lost_in_transaction(
    before: &mut dyn Server,
    after: &mut dyn Server,
    tables: &[Oid],
    with_every_domain: bool,
) -> Result<Vec<(Finding, Removal)>> {
    let load = |server: &mut dyn Server, tables: &[Oid]| {
        on_snapshot(server, |server| Loaded::of_tables(server, tables, with_every_domain))
    };
    let mut old = load(before, tables)?;
    if old.wanted_relations.is_empty() && old.wanted_domains.is_empty() && old.event_triggers.is_empty() {
        return Ok(Vec::new());
    }
    let standing = |old: &Loaded| tables.iter().chain(&old.wanted_relations).copied().collect_vec();
    let mut new = load(after, &standing(&old))?;

    // A foreign key follows its target under another name, though its own table is not touched.
    let swapped =
        renames(&old, &new).into_iter().filter(|(_, new_name)| new_name.is_none()).map(|(oid, _)| oid);
    let referrers = select_oids(before, Query::new(include_str!("referrers.sql")).oids(swapped))?;
    if !referrers.is_empty() {
        old = load(before, &[tables, &referrers].concat())?;
        new = load(after, &standing(&old))?;
    }
    old.aliases = renames(&old, &new).into_iter().filter_map(|(oid, name)| Some((oid, name?))).collect();

    follow_column_renames(&mut old, &new);
    old.outline_trees();
    new.outline_trees();

    let snapshot = |loaded: &Loaded| {
        loaded.assemble().map(|holders| Snapshot { holders, ..Snapshot::default() }.sorted())
    };
    let (earlier, later) = (snapshot(&old)?, snapshot(&new)?);
    let difference = difference(&earlier, &later, &Schemas::default(), after.interrupts());
    let redirected = difference.losses.iter().filter(|loss| matches!(loss.fate, Fate::Redirected(_)));
    let existing = Existing::ask(after, redirected.flat_map(questions))?;

    // FORCE says nothing where row security is off.
    let counts = |loss: &&Loss| {
        loss.stated.promise != Promise::Switch(Switch::Forced) || loss.new.has(Switch::RowSecurity)
    };
    let losses =
        difference.losses.iter().filter(counts).map(|loss| (finding(loss, &existing), removal(loss)));
    let losses = losses.filter(|(finding, _)| finding.is_breach());
    let losses = losses.map(|(it, removal)| (Finding { detail: without_hashes(&it.detail), ..it }, removal));
    let is_dropped =
        |oid: Oid| !new.catalog.relations.contains_key(&oid) && old.catalog.relations.contains_key(&oid);
    let dropped = difference.gone.iter().filter(|(_, holder)| is_dropped(holder.oid));
    Ok(losses.chain(dropped.map(|(name, holder)| (gone(name, holder), Removal::Named))).collect())
}

/// The relations that have another name now, each with that name, or with None if it takes part in a swap.
fn renames(old: &Loaded, new: &Loaded) -> Vec<(Oid, Option<String>)> {
    let names = |loaded: &Loaded| -> HashMap<Oid, String> {
        loaded.catalog.relations.keys().map(|oid| (*oid, loaded.relation_name(*oid))).collect()
    };
    let (before, now) = (names(old), names(new));
    let (were_taken, are_taken): (HashSet<_>, HashSet<_>) =
        (before.values().collect(), now.values().collect());
    let renamed =
        before.iter().filter_map(|(oid, old)| Some((*oid, old, now.get(oid).filter(|new| *new != old)?)));
    // A view that is left under the old name is no swap.
    let is_a_table = |oid: &Oid| !new.catalog.relation(*oid).kind.is_view();
    let of_tables: HashSet<_> = now.iter().filter(|(oid, _)| is_a_table(oid)).map(|(_, name)| name).collect();
    let is_swapped =
        |oid: Oid, name| if is_a_table(&oid) { of_tables.contains(name) } else { are_taken.contains(name) };
    renamed
        .map(|(oid, old, new)| {
            (oid, (!is_swapped(oid, old) && !were_taken.contains(new)).then(|| new.clone()))
        })
        .collect()
}

/// Gives each old column its new name, unless that takes part in a swap.
fn follow_column_renames(old: &mut Loaded, new: &Loaded) {
    for (columns, now) in
        old.columns.iter_mut().filter_map(|(table, columns)| Some((columns, new.columns.get(table)?)))
    {
        let were_taken: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
        let are_taken: HashSet<&String> = now.iter().map(|column| &column.name).collect();
        for column in columns.iter_mut().filter(|column| !are_taken.contains(&column.name)) {
            if let Some(same) =
                now.iter().find(|it| it.number == column.number && !were_taken.contains(&it.name))
            {
                column.name.clone_from(&same.name);
            }
        }
    }
}

fn removal(loss: &Loss) -> Removal {
    let (stated, is_the_same) = (loss.stated, loss.old.oid == loss.new.oid);
    let option = |option| Removal::ViewOption { option, is_the_same_view: is_the_same };
    match stated.promise {
        Promise::Switch(Switch::Invoker) => option("security_invoker"),
        Promise::Switch(Switch::Barrier) => option("security_barrier"),
        Promise::Switch(Switch::CascadedCheck | Switch::LocalCheck) => option("check_option"),
        _ if !is_the_same => Removal::Swap(stated.oid),
        // It is a parent's, which the table has left by name.
        _ if !loss.old.promises.contains(stated) => Removal::Named,
        Promise::Key(_) | Promise::ForeignKey(_) | Promise::Check { .. } => Removal::Constraint(stated.oid),
        Promise::Trigger(_) | Promise::Rule(_) | Promise::Policy(_) | Promise::EventTrigger(_) => {
            Removal::Object(stated.oid)
        }
        Promise::NotNull(_) | Promise::Domain { .. } | Promise::Switch(_) => Removal::Named,
    }
}
