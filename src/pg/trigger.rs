//! A write to a view, as its triggers see it.

use pgrx::{PgTrigger, pg_sys};

use super::text::row_as_json;

pub enum Write {
    /// With the oid of the trigger's function.
    Starts {
        function: u32,
    },
    /// Each as JSON.
    Row {
        old: Option<String>,
        new: Option<String>,
    },
    Ends,
}

impl Write {
    pub fn of(trigger: &PgTrigger) -> Write {
        let (event, data) = (trigger.event(), trigger.trigger_data());
        // SAFETY: a row trigger's tuples are of its relation's shape, and an update alone has a second.
        let json = |tuple: pg_sys::HeapTuple| Some(unsafe { row_as_json(tuple, (*data.tg_relation).rd_att) });
        match () {
            _ if event.fired_before() => Write::Starts { function: trigger.trigger().tgfoid.to_u32() },
            _ if event.fired_for_statement() => Write::Ends,
            _ if event.fired_by_insert() => Write::Row { old: None, new: json(data.tg_trigtuple) },
            _ if event.fired_by_delete() => Write::Row { old: json(data.tg_trigtuple), new: None },
            _ => Write::Row { old: json(data.tg_trigtuple), new: json(data.tg_newtuple) },
        }
    }
}
