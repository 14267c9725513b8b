//! The names that a function's body uses. Most bodies are stored as text, on which nothing depends.
//!
//! This is no parser: it splits the text into words, and looks at what stands before and after a name.

use std::iter::Peekable;
use std::str::Chars;

use crate::catalog::Privilege;
use crate::tree::Asks;

/// As stored, so without quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Default)]
pub struct Body {
    pub relations: Vec<(Name, Privilege)>,
    /// Every name before a bracket, keywords included.
    pub calls: Vec<Name>,
    pub asks: Asks,
    /// Whether it runs SQL that it puts together, and so may use anything.
    pub is_dynamic: bool,
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Quoted(String),
    Text(String),
    Mark(char),
}

/// Words after which a comma no longer separates the items of FROM.
const AFTER_FROM: &[&str] = &[
    "where",
    "group",
    "order",
    "having",
    "window",
    "limit",
    "union",
    "intersect",
    "except",
    "returning",
    "into",
    "select",
    "set",
    "loop",
    "then",
    "for",
];

impl Body {
    pub fn read(source: &str) -> Body {
        let (mut body, tokens) = (Body::default(), tokens(source));
        body.add(&tokens);
        body.is_dynamic = tokens.contains(&Token::Word("execute".into()));
        for token in tokens.iter().filter(|_| body.is_dynamic).collect::<Vec<_>>() {
            if let Token::Text(statement) = token {
                body.add(&self::tokens(statement));
            }
        }
        body
    }

    fn add(&mut self, tokens: &[Token]) {
        let word = |place: Option<usize>| match place.and_then(|place| tokens.get(place)) {
            Some(Token::Word(word)) => word.as_str(),
            _ => "",
        };
        // For each open bracket, whether a FROM clause is being read in it.
        let (mut in_from, mut outer) = (false, Vec::new());
        let mut expected = None;
        for (place, token) in tokens.iter().enumerate() {
            let name = name_at(&tokens[place..]);
            if let Some((name, length)) = name.filter(|_| place == 0 || tokens[place - 1] != Token::Mark('.'))
            {
                let is_called = tokens.get(place + length) == Some(&Token::Mark('('));
                match expected {
                    _ if word(Some(place)) == "only" => continue,
                    Some(command) if !is_called || command == Privilege::Insert => {
                        self.relations.push((name, command));
                    }
                    _ if is_called => self.calls.push(name),
                    _ => {}
                }
            }
            self.asks = self.asks.max(Asks::of_word(word(Some(place))));
            expected = match (token, word(place.checked_sub(1)), word(Some(place))) {
                (_, "delete", "from") | (_, _, "truncate") | (_, "truncate", "table") => {
                    Some(Privilege::Delete)
                }
                (_, "insert", "into") => Some(Privilege::Insert),
                (_, "merge", "into") | (_, _, "update") => Some(Privilege::Update),
                (_, "distinct", "from") | (_, "execute", _) => None,
                (_, _, "from" | "join") => Some(Privilege::Select),
                (_, before, "table") if !["alter", "create", "drop", "lock", "temp"].contains(&before) => {
                    Some(Privilege::Select)
                }
                (_, _, "using") | (Token::Mark(','), ..) if in_from => Some(Privilege::Select),
                (Token::Mark('('), ..) if in_from => expected,
                _ => None,
            };
            in_from = match token {
                Token::Mark('(') => {
                    outer.push(in_from);
                    expected.is_some()
                }
                Token::Mark(')') => outer.pop().unwrap_or_default(),
                Token::Mark(';') => false,
                Token::Word(word) if word == "from" => expected.is_some(),
                Token::Word(word) if AFTER_FROM.contains(&word.as_str()) => false,
                _ => in_from,
            };
        }
    }
}

/// The schemas of a `search_path` setting.
pub fn schemas(search_path: &str) -> Vec<String> {
    tokens(search_path).iter().filter_map(identifier).collect()
}

fn identifier(token: &Token) -> Option<String> {
    if let Token::Word(name) | Token::Quoted(name) = token { Some(name.clone()) } else { None }
}

/// The name that these tokens start with, and how many of them it takes.
fn name_at(tokens: &[Token]) -> Option<(Name, usize)> {
    let first = identifier(tokens.first()?)?;
    Some(match tokens {
        [_, Token::Mark('.'), second, ..] => (Name { schema: Some(first), name: identifier(second)? }, 3),
        _ => (Name { schema: None, name: first }, 1),
    })
}

/// Comments are left out. Text between dollar quotes is read like the rest, since it is nearly always SQL.
fn tokens(source: &str) -> Vec<Token> {
    let (mut chars, mut tokens) = (source.chars().peekable(), Vec::new());
    let is_letter = |c: &char| c.is_ascii_alphanumeric() || *c == '_' || !c.is_ascii();
    while let Some(c) = chars.next() {
        match c {
            '-' if chars.next_if_eq(&'-').is_some() => while chars.next_if(|c| *c != '\n').is_some() {},
            '/' if chars.next_if_eq(&'*').is_some() => skip_comment(&mut chars),
            '"' => tokens.push(Token::Quoted(quoted(&mut chars, '"', false))),
            '\'' => tokens.push(Token::Text(quoted(&mut chars, '\'', false))),
            'e' | 'E' if chars.next_if_eq(&'\'').is_some() => {
                tokens.push(Token::Text(quoted(&mut chars, '\'', true)));
            }
            _ if is_letter(&c) => {
                let word = std::iter::once(c).chain(std::iter::from_fn(|| chars.next_if(is_letter)));
                tokens.push(Token::Word(word.map(|c| c.to_ascii_lowercase()).collect()));
            }
            _ if c.is_ascii_whitespace() => {}
            _ => tokens.push(Token::Mark(c)),
        }
    }
    tokens
}

fn quoted(chars: &mut Peekable<Chars>, quote: char, has_escapes: bool) -> String {
    let mut text = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\\' if has_escapes => text.extend(chars.next().map(|c| if "nrt".contains(c) { ' ' } else { c })),
            _ if c == quote && chars.next_if_eq(&quote).is_none() => break,
            _ => text.push(c),
        }
    }
    text
}

/// They nest.
fn skip_comment(chars: &mut Peekable<Chars>) {
    let mut depth = 1;
    while depth > 0 {
        match chars.next() {
            Some('*') if chars.next_if_eq(&'/').is_some() => depth -= 1,
            Some('/') if chars.next_if_eq(&'*').is_some() => depth += 1,
            Some(_) => {}
            None => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn uses(source: &str) -> String {
        let show = |(Name { schema, name }, command): (Name, Privilege)| {
            format!("{command:?} {}", schema.into_iter().chain([name]).join("."))
        };
        Body::read(source).relations.into_iter().map(show).join(", ")
    }

    #[test]
    fn each_relation_comes_with_its_command() {
        assert_eq!(
            uses(
                "SELECT a, b FROM ONLY App.T x, \"U\"\"s\" JOIN (v JOIN w USING (k)) ON f(a, b), z ORDER BY a, b"
            ),
            "Select app.t, Select U\"s, Select v, Select w, Select z"
        );
        assert_eq!(
            uses(
                "INSERT INTO t (a, b) TABLE u; UPDATE v SET a = 1, b = 2; DELETE FROM w USING x; TRUNCATE y"
            ),
            "Insert t, Select u, Update v, Delete w, Select x, Delete y"
        );
    }

    #[test]
    fn a_name_that_is_no_relation_does_not_count() {
        let source = "DECLARE r t%ROWTYPE; -- FROM t
            BEGIN /* FROM /* t */ FROM t */ RAISE E'it\\'s FROM t'; SELECT t INTO t FROM f(t) WHERE a IS DISTINCT FROM t;";
        assert_eq!(uses(source), "");
    }

    #[test]
    fn strings_are_read_where_they_may_be_run() {
        assert_eq!(uses("EXECUTE 'DELETE FROM app.t WHERE a = ''x'''"), "Delete app.t");
        assert_eq!(uses("EXECUTE $q$SELECT * FROM t$q$"), "Select t");
    }

    #[test]
    fn calls_and_the_caller_are_noticed() {
        let body = Body::read("SELECT auth.uid() = current_user");
        assert_eq!(body.calls, [Name { schema: Some("auth".into()), name: "uid".into() }]);
        assert_eq!(body.asks, Asks::CurrentRole);
        assert_eq!(Body::read("SELECT pg_catalog.current_setting('x')").asks, Asks::Session);
    }
}
