//! Deparsed SQL as nested tokens, which are written back on one line.
//!
//! A lock file's text reaches a fix only through these, so it cannot close a bracket or a quote, or open a comment.

use std::fmt::{self, Write};
use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

use itertools::Itertools;

use crate::server::limits::MAX_LINE_BYTES;
use crate::sql::needs_an_escape;
use crate::{host, steps};

pub const MAX_DEPTH: usize = 1000;
/// Each takes about 70 bytes, however short it is. A list of 40,000 strings has 160,000.
const MAX_TOKENS: usize = 300_000;
/// The server's 63 bytes, however they are decoded, and a build with a longer NAMEDATALEN.
const MAX_NAME_BYTES: usize = 512;
/// What it costs to make a node.
const STEPS_PER_NODE: usize = 16;
const OPERATOR: &str = "+-*/<>=~!@#%^&|`?";

/// Servers before 16 or 17 print these without quotes.
const LATER_KEYWORDS: &[&str] = &[
    "json",
    "json_array",
    "json_arrayagg",
    "json_exists",
    "json_object",
    "json_objectagg",
    "json_query",
    "json_scalar",
    "json_serialize",
    "json_table",
    "json_value",
    "merge_action",
    "system_user",
];

#[derive(Clone, PartialEq)]
pub enum Token {
    /// A keyword or a number.
    Word(String),
    /// As `quote_ident` gives it. The server prints a type's words and `true` in the same way.
    Name(String),
    Text(String),
    Mark(String),
    Group(Vec<Node>),
    Brackets(Vec<Node>),
}

#[derive(PartialEq)]
pub struct Node {
    pub token: Token,
    pub follows_a_space: bool,
}

/// Rewriting copies what is nested once for each level around it, so copies are counted.
impl Clone for Node {
    fn clone(&self) -> Node {
        let text = if let Token::Text(text) = &self.token { text.len() } else { 0 };
        steps::spend(STEPS_PER_NODE + text);
        Node { token: self.token.clone(), follows_a_space: self.follows_a_space }
    }
}

pub type Problem = String;

/// The same on every server, given what this one prints.
pub fn stable_name(printed: &str) -> String {
    if LATER_KEYWORDS.contains(&printed) { format!("\"{printed}\"") } else { printed.into() }
}

impl Node {
    pub fn is(&self, wanted: &str) -> bool {
        matches!(&self.token, Token::Word(text) | Token::Name(text) | Token::Mark(text) if text == wanted)
    }

    pub fn name(&self) -> Option<&str> {
        if let Token::Name(name) = &self.token { Some(name) } else { None }
    }

    pub fn group(&self) -> Option<&[Node]> {
        if let Token::Group(inside) = &self.token { Some(inside) } else { None }
    }

    /// Of either kind of brackets.
    pub fn inside(&self) -> &[Node] {
        if let Token::Group(inside) | Token::Brackets(inside) = &self.token { inside } else { &[] }
    }

    pub fn inside_mut(&mut self) -> Option<&mut Vec<Node>> {
        if let Token::Group(inside) | Token::Brackets(inside) = &mut self.token { Some(inside) } else { None }
    }
}

pub fn split<'a>(nodes: &'a [Node], separator: &'a str) -> impl Iterator<Item = &'a [Node]> {
    nodes.split(move |node| node.is(separator))
}

/// It counts the nodes that have to move, which add up to a square where a long list has many replacements.
pub fn replace(nodes: &mut Vec<Node>, old: Range<usize>, new: Vec<Node>) {
    if old.len() != new.len() {
        steps::spend((nodes.len() - old.end) / 8);
    }
    nodes.splice(old, new);
}

/// Without the parentheses around all of it.
pub fn bare(mut nodes: &[Node]) -> &[Node] {
    while let [Node { token: Token::Group(inside), .. }] = nodes {
        if inside.first().is_some_and(|first| ["SELECT", "WITH", "VALUES"].iter().any(|it| first.is(it))) {
            break;
        }
        nodes = inside;
    }
    nodes
}

/// Whether a line that we wrote is within the limits. A short one has too few bytes to pass any, even that on depth.
pub fn is_readable(line: &str) -> bool {
    line.len() < 2 * MAX_DEPTH || parse(line).is_ok()
}

/// A bracket that is not closed yet, whether it follows a space, and the nodes before it.
type Open = (char, bool, Vec<Node>);

pub fn parse(text: &str) -> Result<Vec<Node>, Problem> {
    if text.len() > MAX_LINE_BYTES {
        return Err(format!("it is over {MAX_LINE_BYTES} bytes"));
    }
    steps::spend(text.len());
    let (chars, mut nodes, mut outer) = (&mut text.chars().peekable(), Vec::new(), Vec::<Open>::new());
    for _ in 0..MAX_TOKENS {
        steps::spend(STEPS_PER_NODE);
        let follows_a_space = chars.peeking_take_while(char::is_ascii_whitespace).count() > 0;
        let node = match (chars.next(), outer.last()) {
            (None, None) => return Ok(nodes),
            (None, Some(_)) => return Err("a bracket is not closed".into()),
            (Some('(' | '['), _) if outer.len() == MAX_DEPTH => {
                return Err(format!("it nests over {MAX_DEPTH} brackets"));
            }
            (Some(opener @ ('(' | '[')), _) => {
                outer.push((opener, follows_a_space, std::mem::take(&mut nodes)));
                continue;
            }
            (Some(')'), Some(('(', ..))) | (Some(']'), Some(('[', ..))) => {
                let (opener, follows_a_space, around) = outer.pop().expect("it has just been matched");
                let mut inside = std::mem::replace(&mut nodes, around);
                inside.shrink_to_fit();
                let token = if opener == '(' { Token::Group(inside) } else { Token::Brackets(inside) };
                Node { token, follows_a_space }
            }
            (Some(first), _) => {
                match plain_token(first, chars, nodes.last().is_some_and(|last| last.is("::")))? {
                    Token::Name(name) if name.len() > MAX_NAME_BYTES => {
                        return Err(format!("it has a name of over {MAX_NAME_BYTES} bytes"));
                    }
                    token => Node { token, follows_a_space },
                }
            }
        };
        nodes.push(node);
    }
    Err(format!("it has over {MAX_TOKENS} words and marks"))
}

fn plain_token(first: char, chars: &mut Peekable<Chars>, is_a_type: bool) -> Result<Token, Problem> {
    let run = |chars: &mut Peekable<Chars>, goes_on: fn(&char) -> bool| -> String {
        std::iter::once(first).chain(chars.peeking_take_while(goes_on)).collect()
    };
    let name = |plain: String| Token::Name(format!("\"{}\"", plain.replace('"', "\"\"")));
    Ok(match first {
        '"' => name(quoted(chars, '"', false)?),
        '\'' => Token::Text(quoted(chars, '\'', false)?),
        'E' if chars.next_if_eq(&'\'').is_some() => Token::Text(quoted(chars, '\'', true)?),
        'U' if chars.next_if_eq(&'&').and_then(|_| chars.next_if_eq(&'"')).is_some() => {
            name(quoted(chars, '"', true)?)
        }
        '0'..='9' => Token::Word(run(chars, |c| c.is_ascii_alphanumeric() || *c == '.')),
        'a'..='z' | 'A'..='Z' | '_' => match run(chars, |c| c.is_ascii_alphanumeric() || *c == '_') {
            word if word.contains(|c: char| c.is_ascii_uppercase()) => Token::Word(word),
            word => Token::Name(if is_a_type { word } else { stable_name(&word) }),
        },
        ':' => Token::Mark(run(chars, |c| *c == ':')),
        ',' | '.' | ';' => Token::Mark(first.into()),
        _ if OPERATOR.contains(first) => match run(chars, |c| OPERATOR.contains(*c)) {
            comment if comment.contains("--") || comment.contains("/*") => {
                return Err("it has a comment".into());
            }
            operator => Token::Mark(operator),
        },
        _ => return Err(format!("it has a stray {first:?}")),
    })
}

fn quoted(chars: &mut Peekable<Chars>, quote: char, has_escapes: bool) -> Result<String, Problem> {
    let mut text = String::new();
    loop {
        match chars.next().ok_or("a quote is not closed")? {
            '\0' => return Err("it has a zero byte".into()),
            '\\' if has_escapes && chars.next_if_eq(&'\\').is_none() => {
                chars.next_if_eq(&'u');
                let code =
                    u32::from_str_radix(&String::from_iter(chars.take(4)), 16).ok().filter(|it| *it > 0);
                // Only what `escaped` writes is sure to be in any encoding. 0.3.0 wrote bytes as escapes too.
                let is_known =
                    |c: &char| !host::has_bytes_as_characters() || c.is_control() || needs_an_escape(*c);
                text.push(code.and_then(char::from_u32).filter(is_known).ok_or("it has an unknown escape")?);
            }
            c if c == quote && chars.next_if_eq(&quote).is_none() => return Ok(text),
            c => text.push(c),
        }
    }
}

fn escaped(f: &mut fmt::Formatter<'_>, text: &str, prefix: &str) -> fmt::Result {
    text.chars().try_for_each(|c| match c {
        '\\' => f.write_str("\\\\"),
        _ if needs_an_escape(c) => write!(f, "{prefix}{:04X}", c as u32),
        _ => f.write_char(c),
    })
}

pub struct Written<'a>(pub &'a [Node]);

impl fmt::Display for Written<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, node) in self.0.iter().enumerate() {
            if node.follows_a_space && place > 0 {
                f.write_char(' ')?;
            }
            match &node.token {
                Token::Name(name) if name.contains(needs_an_escape) => {
                    f.write_str("U&").and_then(|()| escaped(f, name, "\\"))?
                }
                Token::Word(text) | Token::Name(text) | Token::Mark(text) => f.write_str(text)?,
                Token::Text(text) => {
                    let has_escapes = text.contains(|c| c == '\\' || needs_an_escape(c));
                    f.write_str(if has_escapes { "E'" } else { "'" })?;
                    escaped(f, &text.replace('\'', "''"), "\\u")?;
                    f.write_char('\'')?;
                }
                Token::Group(inside) => write!(f, "({})", Written(inside))?,
                Token::Brackets(inside) => write!(f, "[{}]", Written(inside))?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> Result<String, Problem> {
        parse(text).map(|nodes| Written(&nodes).to_string())
    }

    #[test]
    fn it_is_written_on_one_line_and_reads_back_the_same() {
        let line = rewritten("( json.\"a\"\"\n\\\"\n ~ 'it''s\n\\d'::json)").unwrap();
        assert_eq!(line, r#"("json".U&"a""\000A\\" ~ E'it''s\u000A\\d'::json)"#);
        assert_eq!(rewritten(&line).unwrap(), line);
    }

    #[test]
    fn nothing_can_leave_its_brackets() {
        for text in ["a) b (", "a -- b", "a /* b", "'a", "$$a$$", "a \\! ls", r"E'\''", &"(".repeat(100_000)]
        {
            assert!(rewritten(text).is_err(), "{text}");
        }
    }
}
