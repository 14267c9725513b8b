//! The sizes beyond which a stored value is not fetched. docs/limits.md lists them.
//!
//! Bodies and trees compress a hundredfold, so a query measures each before it is read from TOAST.

use std::sync::LazyLock;

use super::Oid;

pub const MAX_BODY_BYTES: usize = 1 << 20;
pub const MAX_TREE_BYTES: usize = 8 << 20;
/// Of a function's SET clauses, after compression.
const MAX_CONFIG_BYTES: usize = 8 << 10;
/// Of one deparsed expression, and of one line of a snapshot.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// What comes in place of a value that is too large. It is no tree, so the tree reader refuses it.
pub const TOO_LARGE: &str = "{TOO LARGE";

/// `varchar`, which a query gives only to the columns that may be `TOO_LARGE`. So a host that is short of memory
/// may put that in place of more of their values.
pub const LIMITED_TYPE: Oid = 1043;

/// Marks a statement that deparses. The server holds such text whole, and not compressed or in TOAST as it does a
/// stored value, so a host in the server must fetch those rows a few at a time.
pub const DEPARSED: &str = "/* deparsed */";

/// What a `.sql` file may call, each with the SQL that it becomes. `#` stands for the argument.
static MACROS: LazyLock<[(&str, String); 7]> = LazyLock::new(|| {
    let marker = format!("'{TOO_LARGE}'::varchar");
    let is_over = |limit: usize| format!("(octet_length(#) > {limit})");
    let limited = |limit| format!("CASE WHEN {} THEN {marker} ELSE #::text::varchar END", is_over(limit));
    [
        ("@is_large_body(", is_over(MAX_BODY_BYTES)),
        ("@is_large_tree(", is_over(MAX_TREE_BYTES)),
        // An array tells only the size that it is stored in.
        ("@is_large_config(", format!("(pg_column_size(#) > {MAX_CONFIG_BYTES})")),
        ("@body(", limited(MAX_BODY_BYTES)),
        ("@tree(", limited(MAX_TREE_BYTES)),
        // A short constant can print as a long one, so deparsed text is cut just past its limit.
        ("@deparsed(", format!("left({DEPARSED} #, {})::varchar", MAX_LINE_BYTES + 1)),
        ("@too_large(", marker),
    ]
});

pub(super) fn expand(mut sql: String) -> String {
    if !sql.contains('@') {
        return sql;
    }
    for (call, template) in MACROS.iter() {
        while let Some(start) = sql.find(call) {
            let (rest, mut depth) = (&sql[start + call.len()..], 1);
            let closes = |c: char| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            };
            let length = rest.find(closes).expect("a macro's bracket is closed");
            let expanded = template.replace('#', &rest[..length]);
            sql.replace_range(start..=start + call.len() + length, &expanded);
        }
    }
    sql
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_takes_all_up_to_its_own_bracket() {
        assert_eq!(
            expand("f(@deparsed(g(a, b)), @too_large()) @> c".into()),
            "f(left(/* deparsed */ g(a, b), 4194305)::varchar, '{TOO LARGE'::varchar) @> c"
        );
    }
}
