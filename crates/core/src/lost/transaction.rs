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
use super::swaps::Replaced;
use crate::catalog::ObjectAddress;
use crate::checks::Finding;
use crate::error::Result;
use crate::load::Schemas;
use crate::name;
use crate::server::{Oid, Query, Server, on_snapshot, select_oids};

/// How a promise came to be lost, as far as the catalog tells.
pub enum Removal {
    /// Only a statement that names it can do this, such as DROP NOT NULL or DROP TABLE.
    Named,
    /// A key, foreign key or CHECK, which is weakened in no other way than by dropping or by a side effect.
    Constraint { object: ObjectAddress, table: Oid, name: String },
    /// A trigger, rule, policy or event trigger. If it was not dropped, a statement has altered it.
    DroppedOrAltered(ObjectAddress),
    /// Another table or column has taken the name of its own. `tables` are the old one and the new, which for a
    /// column are the same.
    Swap { tables: [Oid; 2], promise: InSwap },
    /// The view no longer has the option at all. `CREATE OR REPLACE VIEW` drops each that it does not repeat.
    ViewOption { views: [Oid; 2], name: &'static str },
}

/// A promise that is lost in a swap. Names are as they are stored.
pub enum InSwap {
    NotNull {
        column: String,
    },
    Domain {
        column: String,
    },
    Trigger {
        object: ObjectAddress,
        name: String,
    },
    /// A rule or a policy. A switch such as row security has no address.
    Other(Option<ObjectAddress>),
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

    let mut replaced = Replaced::follow(&mut old, &new);

    // A foreign key follows its target under another name, though its own table is not touched.
    let swapped =
        renames(&old, &new).into_iter().filter(|(_, new_name)| new_name.is_none()).map(|(oid, _)| oid);
    let targets = swapped.chain(replaced.tables());
    let referrers = select_oids(before, Query::new(include_str!("referrers.sql")).oids(targets))?;
    if referrers.iter().any(|table| *table != 0 && !old.wanted_relations.contains(table)) {
        old = load(before, &[tables, &referrers].concat())?;
        new = load(after, &standing(&old))?;
        replaced = Replaced::follow(&mut old, &new);
    }
    old.aliases = renames(&old, &new).into_iter().filter_map(|(oid, name)| Some((oid, name?))).collect();
    old.outline_trees();
    new.outline_trees();

    let snapshot =
        |loaded: &Loaded| loaded.assemble().map(|holders| Snapshot { holders, ..Snapshot::default() });
    let (mut earlier, mut later) = (snapshot(&old)?, snapshot(&new)?.sorted());
    replaced.leave_out_successors(&mut earlier, &later);
    replaced.leave_out_broken([(&mut *before, &mut earlier), (&mut *after, &mut later)])?;
    let earlier = earlier.sorted();
    let difference = difference(&earlier, &later, &Schemas::default());
    let redirected = difference.losses.iter().filter(|loss| matches!(loss.fate, Fate::Redirected(_)));
    let existing = Existing::ask(after, redirected.flat_map(questions))?;

    // FORCE says nothing where row security is off.
    let counts = |loss: &&Loss| {
        loss.stated.promise != Promise::Switch(Switch::Forced) || loss.new.has(Switch::RowSecurity)
    };
    let losses = difference.losses.iter().filter(counts).map(|loss| (loss, finding(loss, &existing)));
    let losses = losses.filter(|(_, finding)| finding.is_breach()).map(|(loss, finding)| {
        let swapped = replaced.named_by((loss.holder, loss.old.oid), loss.stated);
        let mut detail = without_hashes(&finding.detail);
        detail.extend(swapped.iter().map(|name| format!(" Another column has taken the name {name}.")));
        (Finding { detail, ..finding }, removal(loss, !swapped.is_empty(), &new))
    });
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

fn removal(loss: &Loss, is_on_a_replaced_column: bool, new: &Loaded) -> Removal {
    let (stated, tables) = (loss.stated, [loss.old.oid, loss.new.oid]);
    let is_in_a_swap = tables[0] != tables[1] || is_on_a_replaced_column;
    // An option that is still written out was given its weaker value by name.
    let option = |name| match new.catalog.relation(loss.new.oid).has_option(name) {
        true => Removal::Named,
        false => Removal::ViewOption { views: tables, name },
    };
    let plain = |name: &str| name::plain(name).unwrap_or_default();
    let swap = |promise| Removal::Swap { tables, promise };
    match (&stated.promise, stated.address()) {
        (Promise::Switch(Switch::Invoker), _) => option("security_invoker"),
        (Promise::Switch(Switch::Barrier), _) => option("security_barrier"),
        (Promise::Switch(Switch::CascadedCheck | Switch::LocalCheck), _) => option("check_option"),
        (Promise::NotNull(column), _) if is_in_a_swap => swap(InSwap::NotNull { column: plain(column) }),
        (Promise::Domain { column, .. }, _) if is_in_a_swap => swap(InSwap::Domain { column: plain(column) }),
        // It is a parent's, which the table has left by name.
        _ if tables[0] == tables[1] && !loss.old.promises.contains(stated) => Removal::Named,
        (Promise::Key(_) | Promise::ForeignKey(_) | Promise::Check { .. }, Some(object)) => {
            Removal::Constraint { object, table: tables[0], name: plain(&stated.name) }
        }
        (Promise::Trigger(_), Some(object)) if is_in_a_swap => {
            swap(InSwap::Trigger { object, name: plain(&stated.name) })
        }
        (_, object) if is_in_a_swap => swap(InSwap::Other(object)),
        (_, object) => object.map_or(Removal::Named, Removal::DroppedOrAltered),
    }
}
