//! Runs a caller's statement, with parameters, and keeps its first rows as JSON.

use std::ffi::{CStr, c_char, c_int, c_long};
use std::ptr::{null, null_mut};

use pgrx::pg_sys::{self, Datum, NodeTag, Oid};

use super::spi::connected;
use super::text::{c_string, decode, row_as_json};

/// A value for `$n`, as text for its type's input function.
pub struct Parameter {
    /// None to let the statement decide, as it does for a quoted literal.
    pub declared: Option<Oid>,
    pub text: Option<String>,
    /// What to use instead if the type turns out to be an array.
    pub array_text: Option<String>,
}

#[derive(Default)]
pub struct Output {
    pub row_count: u64,
    pub columns: Vec<String>,
    pub rows: Vec<String>,
}

/// # Safety
/// The result lives in the current memory context.
unsafe fn parse(sql: &CStr) -> Vec<*mut pg_sys::RawStmt> {
    // SAFETY: the parser returns NULL or a list of RawStmt.
    unsafe {
        let Some(list) = pg_sys::pg_parse_query(sql.as_ptr()).as_ref() else { return Vec::new() };
        (0..list.length as usize).map(|place| (*list.elements.add(place)).ptr_value.cast()).collect()
    }
}

/// What kind each statement in `sql` is.
pub fn statement_kinds(sql: &str) -> Vec<NodeTag> {
    // SAFETY: every RawStmt points at a node.
    connected(|| unsafe { parse(&c_string(sql)).into_iter().map(|raw| (*(*raw).stmt).type_).collect() })
}

fn parameter_types(sql: &CStr, parameters: &[Parameter]) -> Vec<Oid> {
    let mut types: Vec<Oid> = parameters.iter().map(|p| p.declared.unwrap_or(pg_sys::UNKNOWNOID)).collect();
    if types.contains(&pg_sys::UNKNOWNOID) {
        // SAFETY: the analyzer may enlarge the array, so it gets one from palloc, and never shrinks it.
        unsafe {
            let mut count = types.len() as c_int;
            let mut inferred: *mut Oid = pg_sys::palloc(size_of_val(types.as_slice())).cast();
            inferred.copy_from(types.as_ptr(), types.len());
            for raw in parse(sql) {
                #[cfg(any(feature = "pg13", feature = "pg14"))]
                pg_sys::parse_analyze_varparams(raw, sql.as_ptr(), &mut inferred, &mut count);
                #[cfg(not(any(feature = "pg13", feature = "pg14")))]
                pg_sys::parse_analyze_varparams(raw, sql.as_ptr(), &mut inferred, &mut count, null_mut());
            }
            inferred.copy_to(types.as_mut_ptr(), types.len());
        }
    }
    types.into_iter().map(|found| if found == pg_sys::UNKNOWNOID { pg_sys::TEXTOID } else { found }).collect()
}

fn datum(parameter: &Parameter, of_type: Oid) -> Datum {
    let (mut input, mut input_parameter) = (pg_sys::InvalidOid, pg_sys::InvalidOid);
    // SAFETY: an input function takes any C string or NULL, and raises on what it cannot read.
    unsafe {
        let is_array = pg_sys::get_base_element_type(of_type) != pg_sys::InvalidOid;
        let text = parameter
            .array_text
            .as_ref()
            .filter(|_| is_array)
            .or(parameter.text.as_ref())
            .map(|t| c_string(t));
        pg_sys::getTypeInputInfo(of_type, &mut input, &mut input_parameter);
        let text = text.as_ref().map_or(null_mut(), |text| text.as_ptr().cast_mut());
        pg_sys::OidInputFunctionCall(input, text, input_parameter, -1)
    }
}

/// # Safety
/// SPI is connected, and has just opened the portal.
unsafe fn drain(portal: pg_sys::Portal, row_limit: u32) -> Output {
    // SAFETY: the caller's promise; a fetch leaves SPI_processed rows in SPI_tuptable.
    unsafe {
        let shape = (*portal).tupDesc;
        let columns =
            (1..=(*shape).natts).filter_map(|column| decode(pg_sys::SPI_fname(shape, column))).collect();
        let mut rows = Vec::new();
        if row_limit > 0 {
            pg_sys::SPI_cursor_fetch(portal, true, row_limit.into());
            let (table, fetched) = (&*pg_sys::SPI_tuptable, pg_sys::SPI_processed as usize);
            let shape = pg_sys::BlessTupleDesc(table.tupdesc);
            rows.extend((0..fetched).map(|row| row_as_json(*table.vals.add(row), shape)));
        }
        // The rest is run and counted, but not kept.
        pg_sys::SPI_cursor_move(portal, true, c_long::MAX);
        let row_count = rows.len() as u64 + pg_sys::SPI_processed;
        pg_sys::SPI_cursor_close(portal);
        Output { row_count, columns, rows }
    }
}

/// None if it would talk to the client, as COPY TO STDOUT does.
pub fn run_statement(sql: &str, parameters: &[Parameter], row_limit: u32) -> Option<Output> {
    let sql = c_string(sql);
    connected(|| {
        let mut types = parameter_types(&sql, parameters);
        let mut values: Vec<Datum> =
            parameters.iter().zip(&types).map(|(p, of_type)| datum(p, *of_type)).collect();
        let nulls: Vec<c_char> =
            parameters.iter().map(|p| if p.text.is_some() { b' ' } else { b'n' } as c_char).collect();
        // SAFETY: types, values and nulls are equally long, and each value is of its type.
        unsafe {
            let options = pg_sys::CURSOR_OPT_NO_SCROLL as c_int;
            let plan =
                pg_sys::SPI_prepare_cursor(sql.as_ptr(), types.len() as c_int, types.as_mut_ptr(), options);
            if pg_sys::SPI_is_cursor_plan(plan) {
                let portal =
                    pg_sys::SPI_cursor_open(null(), plan, values.as_mut_ptr(), nulls.as_ptr(), false);
                return Some(drain(portal, row_limit));
            }
            let status = pg_sys::SPI_execute_plan(plan, values.as_mut_ptr(), nulls.as_ptr(), false, 0);
            (status >= 0).then(|| Output { row_count: pg_sys::SPI_processed, ..Output::default() })
        }
    })
}
