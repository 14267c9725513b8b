//! Text for a terminal: escaped, wrapped, and around the progress bar.

use std::io::{IsTerminal, Write};
use std::sync::LazyLock;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;
use promise_guard_core::sql::needs_an_escape;
use textwrap::{Options, WordSplitter};

/// It shows from the first call of `progress`, and only if standard error is a terminal.
pub static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    ProgressBar::hidden().with_style(style)
});

pub fn progress(done: usize, total: usize, subject: &str) {
    if PROGRESS.length().is_none() {
        PROGRESS.set_length(total as u64);
        PROGRESS.set_draw_target(ProgressDrawTarget::stderr());
    }
    PROGRESS.set_position(done as u64);
    PROGRESS.set_message(inline(subject));
}

/// On standard error, which may be closed.
pub fn note(message: &str) {
    let message = lines(message).join("\n  ");
    let _ = PROGRESS.suspend(|| writeln!(std::io::stderr(), "promise-guard: {message}"));
}

/// A name may hold a line break, a terminal's escape code or a change of direction, and must stay text.
pub fn inline(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_an_escape(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}

/// libpq starts its further lines with a tab.
pub fn lines(text: &str) -> impl Iterator<Item = String> {
    text.split('\n').map(|line| inline(line.trim_start_matches('\t')))
}

/// None for a pipe or a file, where a line is best kept whole.
pub fn width() -> Option<usize> {
    static WIDTH: LazyLock<Option<usize>> = LazyLock::new(|| {
        let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        asked.or_else(|| std::io::stdout().is_terminal().then(textwrap::termwidth)).filter(|width| *width > 0)
    });
    *WIDTH
}

/// One line of prose. No name is broken, so that each can be copied.
pub fn wrapped(text: &str, first: &str, others: &str) -> String {
    let Some(width) = width() else { return format!("{first}{text}") };
    let options = Options::new(width).initial_indent(first).subsequent_indent(others);
    textwrap::fill(text, options.break_words(false).word_splitter(WordSplitter::NoHyphenation))
}

/// Code is never wrapped, so that it can be copied.
pub fn indented(code: &str, indent: &str) -> String {
    code_lines(code).map(|line| format!("{indent}{line}")).join("\n")
}

/// The lines of SQL. A line break in a quoted name or a string is none, and is escaped.
pub fn code_lines(code: &str) -> impl Iterator<Item = String> {
    let (mut closer, mut last) = (None, ' ');
    let ends_a_line = move |c: char| {
        closer = match (closer, std::mem::replace(&mut last, c), c) {
            (None, _, '"' | '\'') => Some(c),
            (None, '-', '-') => Some('\n'),
            _ => closer.filter(|closer| *closer != c),
        };
        c == '\n' && closer.is_none()
    };
    code.split(ends_a_line).map(inline)
}

pub fn count(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
