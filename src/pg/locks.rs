//! Locks on tables and functions, and the session's advisory locks, which no rollback restores.

use pgrx::pg_sys::{self, LOCKMODE, LOCKTAG};

use super::with_settings;

/// Takes ACCESS SHARE on a table, and on all that is below it if `with_children`. Returns them all.
pub fn lock_table(table: u32, with_children: bool) -> Vec<u32> {
    let mode = pg_sys::AccessShareLock as LOCKMODE;
    // SAFETY: any oid can be locked, and the list returned holds oids, the table's own at least.
    unsafe {
        pg_sys::LockRelationOid(table.into(), mode);
        if !with_children {
            return vec![table];
        }
        oids(pg_sys::find_all_inheritors(table.into(), mode, std::ptr::null_mut()))
    }
}

/// # Safety
/// The list holds one oid or more.
pub(super) unsafe fn oids(list: *mut pg_sys::List) -> Vec<u32> {
    // SAFETY: the caller's promise.
    unsafe {
        (0..(*list).length as usize).map(|place| (*(*list).elements.add(place)).oid_value.to_u32()).collect()
    }
}

/// Until the transaction ends. Calling the function does not wait for this.
pub fn lock_function(function: u32) {
    // SAFETY: any oid can be locked.
    unsafe {
        pg_sys::LockDatabaseObject(
            pg_sys::ProcedureRelationId,
            function.into(),
            0,
            pg_sys::ExclusiveLock as LOCKMODE,
        )
    };
}

#[derive(serde::Deserialize)]
pub struct AdvisoryLock {
    classid: u32,
    objid: u32,
    objsubid: u16,
    is_shared: bool,
}

impl AdvisoryLock {
    fn tag(&self) -> (LOCKTAG, LOCKMODE) {
        let tag = LOCKTAG {
            // SAFETY: set once, when the backend starts.
            locktag_field1: unsafe { pg_sys::MyDatabaseId }.to_u32(),
            locktag_field2: self.classid,
            locktag_field3: self.objid,
            locktag_field4: self.objsubid,
            locktag_type: pg_sys::LockTagType::LOCKTAG_ADVISORY as u8,
            locktag_lockmethodid: pg_sys::USER_LOCKMETHOD as u8,
        };
        (tag, if self.is_shared { pg_sys::ShareLock } else { pg_sys::ExclusiveLock } as LOCKMODE)
    }

    /// It is already held, so this never waits.
    fn acquire_again(&self, for_session: bool, times: usize) {
        let (tag, mode) = self.tag();
        for _ in 0..times {
            // SAFETY: the tag is that of pg_advisory_lock.
            unsafe { pg_sys::LockAcquire(&tag, mode, for_session, true) };
        }
    }

    /// How often the session has taken it. The server tells that only by refusing one release too many.
    fn session_count(&self) -> usize {
        let (tag, mode) = self.tag();
        // SAFETY: as above. Interrupts are held off so that no cancel falls between release and return.
        unsafe {
            pg_sys::InterruptHoldoffCount += 1;
            let count = std::iter::from_fn(|| pg_sys::LockRelease(&tag, mode, true).then_some(())).count();
            self.acquire_again(true, count);
            pg_sys::InterruptHoldoffCount -= 1;
            count
        }
    }
}

/// Leaves the session with just the advisory locks that it `held`, whatever `work` takes or releases.
/// Call it in a subtransaction, which holds them meanwhile so that nobody else slips in.
pub fn keeping_advisory_locks<T>(held: &[AdvisoryLock], work: impl FnOnce() -> T) -> T {
    held.iter().for_each(|lock| lock.acquire_again(false, 1));
    let quiet = [("client_min_messages", "error"), ("log_min_messages", "error")];
    let counts: Vec<usize> = with_settings(&quiet, || held.iter().map(AdvisoryLock::session_count).collect());
    let result = work();
    // SAFETY: this is pg_advisory_unlock_all.
    unsafe { pg_sys::LockReleaseSession(pg_sys::USER_LOCKMETHOD as pg_sys::LOCKMETHODID) };
    held.iter().zip(counts).for_each(|(lock, count)| lock.acquire_again(true, count));
    result
}
