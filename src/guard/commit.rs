//! Judges a transaction at its commit, and then lets it through, warns or refuses.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use promise_guard_core::error::Error as CoreError;
use promise_guard_core::guard::{self, Event, Statements, Transaction};

use super::journal::{self, Entry, Journal};
use super::log::{Log, Session};
use super::mode::{self, Mode};
use super::objection;
use crate::error::{Error, Result};
use crate::pg::{self, Spi, Stage, Subtransaction};

const BOOTSTRAP_SUPERUSER: u32 = 10;
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_secs(5);

thread_local! {
    /// They are written once the commit can no longer fail.
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn on_stage(stage: Stage) {
    match stage {
        Stage::Committing | Stage::Preparing => {
            journal::take().into_iter().for_each(|it| conclude(&it, stage))
        }
        Stage::Done => LINES.take().iter().for_each(|line| pg::log(line)),
        Stage::Aborted => {
            journal::discard();
            LINES.take();
        }
    }
}

/// Any failure of `work` comes back as a value, and leaves the transaction sound.
fn attempt<T>(work: impl FnOnce(&Subtransaction) -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(|| pg::subtransaction(work))) {
        Ok(outcome) => outcome.map_err(Error::Server)?,
        Err(_) => Err(CoreError::UnreadableRow("it contradicts itself".into()).into()),
    }
}

fn conclude(journal: &Journal, stage: Stage) {
    let mode = mode::current();
    let Some(transaction) = (mode != Mode::Off).then(|| transaction(journal)).flatten() else { return };
    let may_refuse = mode == Mode::Refuse && journal.entries.iter().any(|entry| entry.may_be_refused);
    // A prepared transaction would keep its turn for as long as it stays so.
    let events = judge(journal, &transaction, may_refuse && stage == Stage::Committing);
    if events.as_ref().is_ok_and(Vec::is_empty) {
        return;
    }
    let session = attempt(|_| Ok(Session::load(events.as_deref().unwrap_or_default()))).unwrap_or_default();
    let reason = pg::setting(c"promise_guard.override").filter(|reason| !reason.trim_ascii().is_empty());
    let (is_asked_in_vain, reason) =
        (reason.is_some() && !session.may_waive, reason.filter(|_| session.may_waive));
    let objection = objection::of(&events, &session, is_asked_in_vain).filter(|_| reason.is_none());
    let is_refused = may_refuse && objection.is_some();

    let outcome = match stage {
        _ if is_refused => "refused",
        Stage::Preparing => "prepared",
        _ => "committed",
    };
    let log = Log {
        journal,
        statements: &transaction.statements,
        session: &session,
        outcome,
        reason: reason.as_deref(),
    };
    let lines = log.lines(&events);
    match objection {
        Some(objection) if is_refused => {
            lines.iter().for_each(|line| pg::log(line));
            pg::raise(objection.refusal());
        }
        // A name may not convert to the client's encoding.
        Some(objection) => drop(attempt(|_| {
            pg::warn(objection.warning());
            Ok(())
        })),
        None => {}
    }
    LINES.set(lines);
}

/// None if there is nothing to judge.
fn transaction<'a>(journal: &'a Journal) -> Option<Transaction<'a>> {
    let (standing, gone) = pg::touched_relations();
    let is_temporary = standing.is_empty() && journal.dropped.iter().all(|(_, dropped)| !dropped.is_named);
    let statement = |entry: &'a Entry| (&*entry.statement, entry.only_adds && entry.tag == "ALTER TABLE");
    let transaction = Transaction {
        relations: [standing, gone].concat(),
        tags: journal.entries.iter().map(|entry| &*entry.tag).collect(),
        statements: Statements::new(journal.entries.iter().map(statement).collect()),
        dropped: journal.dropped.iter().map(|(_, dropped)| (dropped.oid, dropped.is_named)).collect(),
        dropped_by_name: journal
            .dropped
            .iter()
            .filter(|(_, it)| it.is_named)
            .filter_map(|(_, it)| it.name.as_deref())
            .collect(),
        has_dropped_from_a_domain: journal.dropped.iter().any(|(_, dropped)| dropped.is_from_a_domain),
        only_adds: journal.entries.iter().all(|entry| entry.only_adds),
    };
    (!is_temporary || !transaction.is_on_relations_alone()).then_some(transaction)
}

fn judge(journal: &Journal, transaction: &Transaction, takes_a_turn: bool) -> Result<Vec<Event>> {
    let mut rechecked = Vec::new();
    if journal.entries.iter().any(|entry| entry.tag == "ALTER TABLE" && !entry.only_adds) {
        let disabled_on = Vec::from_iter(journal.entries.iter().flat_map(|entry| entry.disabled_on.clone()));
        rechecked = attempt(|inside| {
            let [mut before, mut after] = Spi::before_and_after(inside);
            let constraints =
                guard::switched_back_on(&mut before, &mut after, &transaction.relations, &disabled_on)?;
            // As when the key was added, every row counts, whoever asks. An owner's code still runs as that owner.
            inside.become_role(BOOTSTRAP_SUPERUSER);
            Ok(guard::recheck(&mut Spi::default(), &constraints)?)
        })?;
    }
    // Two migrations that are each harmless may leak together, so the second is judged once the first shows.
    if takes_a_turn {
        pg::take_turn(LONGEST_WAIT_FOR_A_TURN);
    }
    attempt(|inside| {
        let [mut before, mut after] = Spi::before_and_after(inside);
        Ok(guard::judge(&mut before, &mut after, transaction, rechecked)?)
    })
}
