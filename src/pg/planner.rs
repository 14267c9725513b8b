//! Plans a query as one role, and runs it as another.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

use pgrx::pg_sys;

thread_local! {
    static PLANNING_ROLE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// The hook stays in place once set, since another library may have chained onto it meanwhile.
static PREVIOUS_HOOK: OnceLock<pg_sys::planner_hook_type> = OnceLock::new();

unsafe extern "C-unwind" fn hook(
    query: *mut pg_sys::Query,
    text: *const c_char,
    options: c_int,
    parameters: pg_sys::ParamListInfo,
    #[cfg(feature = "pg19")] explain: *mut pg_sys::ExplainState,
) -> *mut pg_sys::PlannedStmt {
    // SAFETY: the arguments go on as they came. After an error, the abort restores the role.
    unsafe {
        pg_sys::panic::pgrx_extern_c_guard(|| {
            let (mut current, mut context) = (pg_sys::InvalidOid, 0);
            pg_sys::GetUserIdAndSecContext(&mut current, &mut context);
            pg_sys::SetUserIdAndSecContext(PLANNING_ROLE.get().map_or(current, Into::into), context);
            macro_rules! pass_on {
                ($next:expr) => {
                    $next(
                        query,
                        text,
                        options,
                        parameters,
                        #[cfg(feature = "pg19")]
                        explain,
                    )
                };
            }
            let plan = match PREVIOUS_HOOK.get().copied().flatten() {
                Some(previous) => pg_sys::ffi::pg_guard_ffi_boundary(|| pass_on!(previous)),
                None => pass_on!(pg_sys::standard_planner),
            };
            pg_sys::SetUserIdAndSecContext(current, context);
            plan
        })
    }
}

/// Call it in a subtransaction and a security-restricted operation.
pub(super) fn planning_as<T>(role: u32, work: impl FnOnce() -> T) -> T {
    struct Before(Option<u32>);
    impl Drop for Before {
        fn drop(&mut self) {
            PLANNING_ROLE.set(self.0);
        }
    }

    // SAFETY: a backend has one thread, and a loaded library is never unloaded.
    PREVIOUS_HOOK.get_or_init(|| unsafe { (&raw mut pg_sys::planner_hook).replace(Some(hook)) });
    let _until_return = Before(PLANNING_ROLE.replace(Some(role)));
    work()
}
