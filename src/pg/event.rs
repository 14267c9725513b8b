//! A DDL command, as an event trigger sees it.

use std::ffi::{CStr, c_char};

use pgrx::pg_sys::{self, AlterTableType, NodeTag, ObjectType};

use super::text::{decode, decode_bytes};

/// No more of a statement is kept.
const LONGEST_STATEMENT: usize = 8_000;

const ADDING: &[NodeTag] = &[
    NodeTag::T_CreateStmt,
    NodeTag::T_CreateTableAsStmt,
    NodeTag::T_IndexStmt,
    NodeTag::T_CreateSeqStmt,
    NodeTag::T_AlterSeqStmt,
    NodeTag::T_CreateEnumStmt,
    NodeTag::T_AlterEnumStmt,
    NodeTag::T_CreateFunctionStmt,
    NodeTag::T_CreatePolicyStmt,
    NodeTag::T_GrantStmt,
];
const ADDING_STEPS: &[AlterTableType::Type] = &[
    AlterTableType::AT_AddColumn,
    AlterTableType::AT_AddConstraint,
    AlterTableType::AT_ColumnDefault,
    AlterTableType::AT_SetNotNull,
    AlterTableType::AT_EnableRowSecurity,
    AlterTableType::AT_ForceRowSecurity,
];

pub struct Command {
    /// Otherwise the event is `sql_drop`.
    pub is_starting: bool,
    pub tag: String,
    /// Whether it builds or drops an index in several transactions.
    pub is_concurrent: bool,
    pub enables_triggers: bool,
    /// Whether it surely drops and weakens no promise.
    pub only_adds: bool,
    pub cascades: bool,
    pub dropped_extensions: Vec<String>,
}

/// # Safety
/// The list is NULL or holds pointers to `T`.
unsafe fn items<'a, T>(list: *mut pg_sys::List) -> Vec<&'a T> {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(list) = list.as_ref() else { return Vec::new() };
        (0..list.length as usize).map(|place| &*(*list.elements.add(place)).ptr_value.cast()).collect()
    }
}

#[cfg(any(feature = "pg13", feature = "pg14"))]
fn string(node: &pg_sys::Value) -> *const c_char {
    // SAFETY: it is a T_String.
    unsafe { node.val.str_ }
}

#[cfg(not(any(feature = "pg13", feature = "pg14")))]
fn string(node: &pg_sys::String) -> *const c_char {
    node.sval
}

impl Command {
    /// None if the function was not called as an event trigger.
    pub fn of(call: pg_sys::FunctionCallInfo) -> Option<Command> {
        // SAFETY: the server made the call, and each node is read as the type that its tag gives.
        unsafe {
            (*call).context.as_ref().filter(|context| context.type_ == NodeTag::T_EventTriggerData)?;
            let event = &*(*call).context.cast::<pg_sys::EventTriggerData>();
            let mut command = Command {
                is_starting: CStr::from_ptr(event.event) == c"ddl_command_start",
                tag: decode(pg_sys::GetCommandTagName(event.tag))?,
                is_concurrent: false,
                enables_triggers: false,
                only_adds: ADDING.contains(&(*event.parsetree).type_),
                cascades: false,
                dropped_extensions: Vec::new(),
            };
            let tree = event.parsetree;
            match (*tree).type_ {
                NodeTag::T_IndexStmt => {
                    command.is_concurrent = (*tree.cast::<pg_sys::IndexStmt>()).concurrent
                }
                // It fires event triggers since 17.
                #[cfg(not(feature = "pg13"))]
                NodeTag::T_ReindexStmt => {
                    let options = items::<pg_sys::DefElem>((*tree.cast::<pg_sys::ReindexStmt>()).params);
                    command.is_concurrent =
                        options.iter().any(|it| CStr::from_ptr(it.defname) == c"concurrently");
                }
                NodeTag::T_AlterTableStmt => {
                    let enabling = [
                        AlterTableType::AT_EnableTrig,
                        AlterTableType::AT_EnableAlwaysTrig,
                        AlterTableType::AT_EnableTrigAll,
                    ];
                    let steps = items::<pg_sys::AlterTableCmd>((*tree.cast::<pg_sys::AlterTableStmt>()).cmds);
                    command.only_adds = steps.iter().all(|step| ADDING_STEPS.contains(&step.subtype));
                    command.enables_triggers = steps.iter().any(|step| enabling.contains(&step.subtype));
                }
                NodeTag::T_ViewStmt => command.only_adds = !(*tree.cast::<pg_sys::ViewStmt>()).replace,
                #[cfg(not(feature = "pg13"))]
                NodeTag::T_CreateTrigStmt => {
                    command.only_adds = !(*tree.cast::<pg_sys::CreateTrigStmt>()).replace
                }
                NodeTag::T_DropStmt => {
                    let drop = &*tree.cast::<pg_sys::DropStmt>();
                    command.is_concurrent = drop.concurrent;
                    command.cascades = drop.behavior == pg_sys::DropBehavior::DROP_CASCADE;
                    if drop.removeType == ObjectType::OBJECT_EXTENSION {
                        let names = items(drop.objects).into_iter().map(string);
                        command.dropped_extensions = names.filter_map(|name| decode(name)).collect();
                    }
                }
                _ => {}
            }
            Some(command)
        }
    }
}

/// The one that the client sent, even among several in one string.
pub fn running_statement() -> String {
    // SAFETY: a portal's plans give their places in its text, with a length of 0 for all the rest.
    unsafe {
        let portal = pg_sys::ActivePortal.as_ref().filter(|portal| !portal.sourceText.is_null());
        let plan = portal.and_then(|portal| items::<pg_sys::PlannedStmt>(portal.stmts).first().copied());
        let bytes = match portal.zip(plan.filter(|plan| plan.stmt_location >= 0)) {
            Some((portal, plan)) if plan.stmt_len > 0 => std::slice::from_raw_parts(
                portal.sourceText.add(plan.stmt_location as usize).cast(),
                plan.stmt_len as usize,
            ),
            Some((portal, plan)) => {
                CStr::from_ptr(portal.sourceText.add(plan.stmt_location as usize)).to_bytes()
            }
            None if pg_sys::debug_query_string.is_null() => &[],
            None => CStr::from_ptr(pg_sys::debug_query_string).to_bytes(),
        }
        .trim_ascii();
        let length =
            pg_sys::pg_mbcliplen(bytes.as_ptr().cast(), bytes.len() as i32, LONGEST_STATEMENT as i32);
        decode_bytes(&bytes[..length as usize]).into_owned()
    }
}

/// Whether an extension's script or pg_upgrade is at work, and not a user's migration.
pub fn is_installing() -> bool {
    // SAFETY: a backend has one thread.
    unsafe { pg_sys::creating_extension || pg_sys::IsBinaryUpgrade }
}

pub fn has_event_trigger(name: &CStr) -> bool {
    // SAFETY: a lookup in the cache, within a transaction.
    unsafe { pg_sys::get_event_trigger_oid(name.as_ptr(), true) != pg_sys::InvalidOid }
}
