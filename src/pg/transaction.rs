//! The running transaction: what it has touched, and its end.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pgrx::pg_guard;
use pgrx::pg_sys::{self, XactEvent};

use super::text::decode;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// An error can still abort it.
    Committing,
    Preparing,
    /// It has committed or is prepared. Nothing may fail now.
    Done,
    Aborted,
}

static LISTENER: OnceLock<fn(Stage)> = OnceLock::new();

#[pg_guard]
unsafe extern "C-unwind" fn callback(event: XactEvent::Type, _argument: *mut c_void) {
    let stage = match event {
        XactEvent::XACT_EVENT_PRE_COMMIT => Stage::Committing,
        XactEvent::XACT_EVENT_PRE_PREPARE => Stage::Preparing,
        XactEvent::XACT_EVENT_COMMIT | XactEvent::XACT_EVENT_PREPARE => Stage::Done,
        XactEvent::XACT_EVENT_ABORT => Stage::Aborted,
        _ => return,
    };
    LISTENER.get().inspect(|listener| listener(stage));
}

/// For the rest of the session.
pub fn listen_to_transactions(listener: fn(Stage)) {
    LISTENER.get_or_init(|| {
        // SAFETY: a loaded library is never unloaded.
        unsafe { pg_sys::RegisterXactCallback(Some(callback), null_mut()) };
        listener
    });
}

/// The transaction or savepoint in which something was done.
#[derive(Clone, Copy)]
pub struct Savepoint(pg_sys::TransactionId);

impl Savepoint {
    /// This assigns it an id, as DDL is about to.
    pub fn current() -> Savepoint {
        // SAFETY: DDL runs neither in recovery nor in parallel mode.
        Savepoint(unsafe { pg_sys::GetCurrentTransactionId() })
    }

    pub fn is_rolled_back(self) -> bool {
        // SAFETY: reads the transaction's state.
        !unsafe { pg_sys::TransactionIdIsCurrentTransactionId(self.0) }
    }
}

/// The user's relations whose cached definition its commit will invalidate: those that stand, temporary ones aside,
/// and those that are gone. Call it outside any subtransaction.
pub fn touched_relations() -> (Vec<u32>, Vec<u32>) {
    let (mut messages, mut has_init_file) = (null_mut(), false);
    // SAFETY: the server copies the messages, and each is read as what its id says.
    unsafe {
        pg_sys::CommandCounterIncrement();
        let count = pg_sys::xactGetCommittedInvalidationMessages(&mut messages, &mut has_init_file);
        let messages = (0..count as usize).map(|place| *messages.add(place));
        let of_relations = messages.filter(|message| i32::from(message.id) == pg_sys::SHAREDINVALRELCACHE_ID);
        let mut oids: Vec<u32> = of_relations.map(|message| message.rc.relId.to_u32()).collect();
        oids.sort_unstable();
        oids.dedup();
        oids.retain(|oid| *oid >= pg_sys::FirstNormalObjectId);
        let (mut standing, gone): (Vec<u32>, _) =
            oids.into_iter().partition(|oid| pg_sys::get_rel_relkind((*oid).into()) != 0);
        standing
            .retain(|oid| pg_sys::get_rel_persistence((*oid).into()) as u8 != pg_sys::RELPERSISTENCE_TEMP);
        (standing, gone)
    }
}

/// Waits until no other transaction of this database has its turn, and keeps this one's until it ends. It gives up
/// after `patience`, and is in no deadlock.
pub fn take_turn(patience: Duration) {
    let tag = pg_sys::LOCKTAG {
        // SAFETY: set once, when the backend starts.
        locktag_field1: unsafe { pg_sys::MyDatabaseId }.to_u32(),
        locktag_field2: pg_sys::EventTriggerRelationId.to_u32(),
        locktag_field3: 0,
        locktag_field4: 0,
        locktag_type: pg_sys::LockTagType::LOCKTAG_OBJECT as u8,
        locktag_lockmethodid: pg_sys::DEFAULT_LOCKMETHOD as u8,
    };
    let (start, mode) = (Instant::now(), pg_sys::ExclusiveLock as pg_sys::LOCKMODE);
    // SAFETY: the tag is that of LockDatabaseObject, for an oid that no object has.
    let is_taken = || unsafe { pg_sys::LockAcquire(&tag, mode, false, true) } == pg_sys::LockAcquireResult::LOCKACQUIRE_NOT_AVAIL;
    while is_taken() && start.elapsed() < patience {
        pgrx::check_for_interrupts!();
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The one of SET ROLE, and not that of a SECURITY DEFINER function.
pub fn acting_role() -> String {
    // SAFETY: returns NULL or a C string.
    unsafe { decode(pg_sys::GetUserNameFromId(pg_sys::GetOuterUserId(), true)) }.unwrap_or_default()
}

pub fn is_superuser() -> bool {
    // SAFETY: reads the session's state.
    unsafe { pg_sys::superuser() }
}

/// In the session's time zone, with its offset.
pub fn clock() -> String {
    // SAFETY: returns a C string in a static buffer.
    unsafe { decode(pg_sys::timestamptz_to_str(pg_sys::GetCurrentTimestamp())) }.unwrap_or_default()
}

pub fn setting(name: &CStr) -> Option<String> {
    // SAFETY: returns NULL or a C string.
    unsafe { decode(pg_sys::GetConfigOption(name.as_ptr(), true, false)) }
}
