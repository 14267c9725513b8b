//! Tells of the waivers and rules that did nothing in a scan.

use std::collections::HashSet;

use promise_guard_core::catalog::StoredWaiver;
use promise_guard_core::checks::Kind;
use promise_guard_core::verdict::Verdict;

use super::Config;
use crate::fleet::Scanned;

impl Config {
    /// That a waiver hides nothing is known only of a scan that has left nothing out.
    pub fn notes(&self, scanned: &[Scanned], has_every_schema: bool, has_a_lock: bool) -> Vec<String> {
        let verdicts =
            || scanned.iter().filter_map(|it| Some((&it.place.database, it.outcome.as_ref().ok()?)));
        let counted = || {
            verdicts().flat_map(|(database, verdict)| {
                verdict.waivers.iter().map(move |(it, count)| (database, it, *count))
            })
        };
        let showing = showing(verdicts().map(|(_, verdict)| verdict));
        let note = |place: String, waiver: &StoredWaiver, hides_nothing: bool| {
            let state = match waiver.is_in_force {
                false => "has expired",
                true if !hides_nothing || !has_every_schema => return None,
                true if !has_a_lock && Kind::named(&waiver.kind).is_some_and(Kind::needs_a_snapshot) => {
                    return None;
                }
                true if showing.contains(&(&*waiver.kind, &waiver.object, &waiver.relation)) => {
                    "no longer suffices: its finding has grown"
                }
                true => "is unused: it hides nothing",
            };
            let table = waiver.relation.as_ref().filter(|table| **table != waiver.object);
            let table = table.map(|table| format!(" (table {table})")).unwrap_or_default();
            Some(format!("{place}: the waiver of {} on {}{table} {state}.", waiver.kind, waiver.object))
        };
        let place = |line: usize| format!("{}, line {line}", self.path.display());

        let from_the_file = || counted().filter(|(_, waiver, _)| waiver.is_from_a_file);
        let applied: HashSet<&String> = from_the_file().map(|(_, waiver, _)| &waiver.id).collect();
        let used: HashSet<&String> =
            from_the_file().filter(|(.., count)| *count > 0).map(|(_, it, _)| &it.id).collect();
        let is_all_judged = scanned.iter().all(|database| database.outcome.is_ok());
        let written = self.waivers.iter().filter_map(|entry| {
            let id = &entry.value.id;
            note(place(entry.line), &entry.value, is_all_judged && applied.contains(id) && !used.contains(id))
        });
        let stored = counted().filter(|(_, waiver, _)| !waiver.is_from_a_file);
        let stored =
            stored.filter_map(|(database, it, count)| note(format!("Stored in {database}"), it, count == 0));
        let rules =
            self.rules.iter().filter(|rule| is_all_judged && !verdicts().any(|(name, _)| rule.is_for(name)));
        let rules = rules.map(|rule| {
            format!(
                "{}: grant rule \"{}\" is for none of these databases.",
                place(rule.line),
                rule.value.name
            )
        });
        written.chain(stored).chain(rules).collect()
    }
}

fn showing<'a>(
    verdicts: impl Iterator<Item = &'a Verdict>,
) -> HashSet<(&'a str, &'a String, &'a Option<String>)> {
    verdicts
        .flat_map(|verdict| &verdict.findings)
        .map(|it| (it.kind.name(), &it.object, &it.relation))
        .collect()
}
