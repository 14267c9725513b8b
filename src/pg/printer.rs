//! Turns SPI's results into the core's rows of text, within the limits on their size.

use std::ffi::CStr;

use pgrx::{PgTupleDesc, pg_sys};
use promise_guard_core::server::Rows;
use promise_guard_core::server::limits::{LIMITED_TYPE, TOO_LARGE};

use super::text::{decode_bytes, raw_size, require_at_most};

/// Of the bodies and trees in one result, or of its deparsed text.
pub(super) const MAX_LIMITED_BYTES: usize = 128 << 20;
/// Of all else in one result. The waivers, at up to 64 MB, are the most that is meant.
const MAX_OTHER_BYTES: usize = 256 << 20;

/// Calls `visit` with the number of each cell's column and its value, row by row.
///
/// # Safety
/// The table is the result of SPI's last call.
unsafe fn for_each_cell(table: &pg_sys::SPITupleTable, mut visit: impl FnMut(usize, Option<pg_sys::Datum>)) {
    // SAFETY: the caller's promise. There is room for each column's value.
    unsafe {
        let columns = (*table.tupdesc).natts as usize;
        let (mut values, mut nulls) = (vec![pg_sys::Datum::null(); columns], vec![true; columns]);
        for row in 0..table.numvals as usize {
            pgrx::check_for_interrupts!();
            pg_sys::heap_deform_tuple(
                *table.vals.add(row),
                table.tupdesc,
                values.as_mut_ptr(),
                nulls.as_mut_ptr(),
            );
            (0..columns).for_each(|column| visit(column, (!nulls[column]).then_some(values[column])));
        }
    }
}

/// Leaves out the largest bodies and trees until the rest fit. Returns the least size that is left out, and the bytes
/// that remain. Values of one size share their fate, so that the order of the rows decides nothing.
fn cutoff(mut sizes: Vec<usize>) -> (usize, usize) {
    let mut total: usize = sizes.iter().sum();
    let mut cutoff = usize::MAX;
    if total > MAX_LIMITED_BYTES {
        sizes.sort_unstable();
        while let Some(largest) = sizes.pop_if(|largest| total > MAX_LIMITED_BYTES || *largest == cutoff) {
            (total, cutoff) = (total - largest, largest);
        }
    }
    (cutoff, total)
}

/// Until a value is printed it stays compressed, or in its TOAST table. So it is measured first.
///
/// # Safety
/// The table is the result of SPI's last call.
pub(super) unsafe fn print_all(table: &pg_sys::SPITupleTable) -> Rows {
    // SAFETY: the caller's promise.
    unsafe {
        let (mut printer, mut sizes) = (Printer::new(table.tupdesc, usize::MAX), Vec::new());
        let is_limited = |column: usize| printer.columns[column].0.to_u32() == LIMITED_TYPE;
        if (0..printer.columns.len()).any(is_limited) {
            for_each_cell(table, |column, value| {
                sizes.extend(value.filter(|_| is_limited(column)).map(|value| raw_size(value)));
            });
        }
        let (cutoff, bytes) = cutoff(sizes);
        printer.cutoff = cutoff;
        printer.rows.reserve(bytes);
        printer.add(table);
        printer.rows
    }
}

pub(super) struct Printer {
    pub rows: Rows,
    /// The type of each, and its output function.
    columns: Vec<(pg_sys::Oid, pg_sys::FmgrInfo)>,
    /// The size from which a value of the limited type is left out.
    cutoff: usize,
    other_bytes: usize,
}

impl Printer {
    /// # Safety
    /// The descriptor is valid, and the printer is not used once SPI has disconnected.
    pub unsafe fn new(descriptor: pg_sys::TupleDesc, cutoff: usize) -> Printer {
        // SAFETY: the caller's promise.
        unsafe {
            let columns = PgTupleDesc::from_pg_unchecked(descriptor);
            let with_output_function = |column: &pg_sys::FormData_pg_attribute| {
                let (mut function, mut is_varlena, mut info) =
                    (pg_sys::InvalidOid, false, pg_sys::FmgrInfo::default());
                pg_sys::getTypeOutputInfo(column.atttypid, &mut function, &mut is_varlena);
                pg_sys::fmgr_info(function, &mut info);
                (column.atttypid, info)
            };
            Printer {
                rows: Rows::new(columns.iter().map(|column| column.name().to_owned()).collect()),
                columns: columns.iter().map(with_output_function).collect(),
                cutoff,
                other_bytes: 0,
            }
        }
    }

    /// # Safety
    /// The table is the result of SPI's last call, and has the printer's columns.
    pub unsafe fn add(&mut self, table: &pg_sys::SPITupleTable) {
        let Printer { rows, columns, cutoff, other_bytes } = self;
        // SAFETY: the caller's promise. Each datum is printed by the output function of its own type.
        unsafe {
            for_each_cell(table, |column, value| {
                let (type_oid, function) = &mut columns[column];
                let is_limited = type_oid.to_u32() == LIMITED_TYPE;
                match (value, *type_oid) {
                    (None, _) => rows.push(None),
                    // Most cells are of these two types, and a call into the server costs more than printing them.
                    (Some(value), pg_sys::BOOLOID) => {
                        rows.push(Some(if value.value() == 0 { "f" } else { "t" }))
                    }
                    (Some(value), pg_sys::OIDOID) => {
                        rows.push(Some(itoa::Buffer::new().format(value.value() as u32)))
                    }
                    (Some(value), _) if is_limited && *cutoff < usize::MAX && raw_size(value) >= *cutoff => {
                        rows.push(Some(TOO_LARGE));
                    }
                    (Some(value), _) => {
                        let text = pg_sys::OutputFunctionCall(function, value);
                        let bytes = CStr::from_ptr(text).to_bytes();
                        *other_bytes += if is_limited { 0 } else { bytes.len() };
                        require_at_most(MAX_OTHER_BYTES, *other_bytes, "the result of one query is");
                        rows.push(Some(&decode_bytes(bytes)));
                        if is_limited {
                            pg_sys::pfree(text.cast());
                        }
                    }
                }
            });
        }
    }
}
