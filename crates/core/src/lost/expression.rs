//! A deparsed expression, in a form that a dump and restore does not change.

use std::fmt;

use itertools::Itertools;

use super::syntax::{self, Node, Problem, Token, Written, bare, split};

/// Valid SQL on one line, with no parentheses around it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expression(String);

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Expression {
    pub fn new(nodes: &[Node]) -> Expression {
        Expression(Written(bare(nodes)).to_string())
    }

    pub fn column(name: &str) -> Expression {
        Expression::new(&[Node { token: Token::Name(name.into()), follows_a_space: false }])
    }

    pub fn not_null(&self) -> Expression {
        Expression(format!("{self} IS NOT NULL"))
    }

    /// These joined with OR.
    pub fn any<'a>(alternatives: impl Iterator<Item = &'a Expression>) -> Option<Expression> {
        let parts = alternatives.flat_map(|it| it.parts("OR")).map(|part| format!("({part})")).join(" OR ");
        syntax::parse(&parts).ok().filter(|nodes| !nodes.is_empty()).map(|nodes| Expression::new(&nodes))
    }

    /// The nodes of what the server has printed.
    pub fn deparsed(text: &str) -> Result<Vec<Node>, Problem> {
        let mut nodes = syntax::parse(text)?;
        settle(&mut nodes);
        Ok(nodes)
    }

    pub fn nodes(&self) -> Vec<Node> {
        syntax::parse(&self.0).expect("it was written from nodes")
    }

    pub fn as_column(&self) -> Option<String> {
        if let [only] = &self.nodes()[..] { only.name().map(Into::into) } else { None }
    }

    /// What it joins with AND or with OR, or else itself.
    pub fn parts(&self, connective: &str) -> Vec<Expression> {
        split(&self.nodes(), connective).map(Expression::new).collect()
    }

    /// The names that stand where a column of this table could.
    pub fn names(&self, table: &str) -> Vec<String> {
        let mut names = Vec::new();
        visit_columns(&mut self.nodes(), table, &mut |name| names.push(name.clone()));
        names
    }

    pub fn renamed(&self, table: &str, rename: &dyn Fn(&mut String)) -> Expression {
        let mut nodes = self.nodes();
        visit_columns(&mut nodes, table, &mut |name| rename(name));
        Expression::new(&nodes)
    }
}

/// A domain's `VALUE` counts as one.
fn visit_columns(nodes: &mut [Node], table: &str, visit: &mut dyn FnMut(&mut String)) {
    for place in 0..nodes.len() {
        let (before, next) = (&nodes[..place], nodes.get(place + 1));
        let is_a_value = match before {
            [.., qualifier, dot] if dot.is(".") => [table, "new", "old"].iter().any(|it| qualifier.is(it)),
            [.., last] => !last.is("::") && last.name().is_none(),
            [] => true,
        } && !next
            .is_some_and(|next| next.is(".") || next.is("=>") || next.group().is_some());
        // The first word in EXTRACT is a field, such as year.
        let skipped = usize::from(before.last().is_some_and(|last| last.is("EXTRACT")));
        if nodes[place].is("VALUE") && is_a_value {
            nodes[place].token = Token::Name("VALUE".into());
        }
        match &mut nodes[place].token {
            Token::Name(name) if is_a_value => visit(name),
            Token::Group(inside) | Token::Brackets(inside) => {
                visit_columns(inside.get_mut(skipped..).unwrap_or_default(), table, visit)
            }
            _ => {}
        }
    }
}

/// Makes the changes that the server would, if it read its own text and printed it again.
fn settle(nodes: &mut Vec<Node>) {
    let mut place = 0;
    while place < nodes.len() {
        if let Some((length, array)) = cast_each_element(&nodes[place..]) {
            nodes.splice(place..place + length, array);
        }
        place += 1;
    }
    nodes.iter_mut().filter_map(Node::inside_mut).for_each(settle);
    for place in 0..nodes.len() {
        if let Some(text) = varchar_as_text(&nodes[place..]) {
            nodes[place].token = text;
        }
    }
    for connective in ["AND", "OR"] {
        flatten(nodes, connective);
    }
}

/// `(ARRAY[a, b])::text[]`, as an IN list on a varchar is first printed, becomes `ARRAY[(a)::text, (b)::text]`.
/// Returns how many nodes that replaces.
fn cast_each_element(nodes: &[Node]) -> Option<(usize, [Node; 2])> {
    let [array, elements] = nodes.first()?.group()? else { return None };
    let length =
        nodes[1..].iter().take_while(|node| node.is("::") || node.is(".") || node.name().is_some()).count();
    let (cast, end) = (&nodes[1..=length], nodes.get(length + 1)?);
    let is_flat = array.is("ARRAY") && elements.inside().first().is_some_and(|first| !first.is("ARRAY"));
    if !is_flat || !cast.first()?.is("::") || end.token != Token::Brackets(Vec::new()) {
        return None;
    }
    let comma = Node { token: Token::Mark(",".into()), follows_a_space: false };
    let each = split(elements.inside(), ",").map(|element| {
        [&[Node { token: Token::Group(element.to_vec()), follows_a_space: true }], cast].concat()
    });
    let elements = Node { token: Token::Brackets(Vec::from_iter(each).join(&comma)), follows_a_space: false };
    Some((length + 2, [Node { follows_a_space: nodes[0].follows_a_space, ..array.clone() }, elements]))
}

/// The `'a'` of `('a'::character varying)::text`.
fn varchar_as_text(nodes: &[Node]) -> Option<Token> {
    let [group, colons, text, rest @ ..] = nodes else { return None };
    let [constant @ Node { token: Token::Text(_), .. }, _, character, varying] = group.group()? else {
        return None;
    };
    let is_plain =
        colons.is("::") && text.is("text") && rest.first().is_none_or(|it| it.follows_a_space || it.is(","));
    (is_plain && character.is("character") && varying.is("varying")).then(|| constant.token.clone())
}

/// BETWEEN and IN leave `((a AND b) AND c)`, which is read back as one list.
fn flatten(nodes: &mut Vec<Node>, connective: &str) {
    let joins = |nodes: &[Node]| nodes.get(1..).unwrap_or_default().iter().any(|node| node.is(connective));
    if !joins(nodes) {
        return;
    }
    let flat = nodes.split_inclusive(|node| node.is(connective)).flat_map(|part| {
        let is_alone = part[1..].iter().all(|node| node.is(connective));
        let mut first =
            part[0].group().filter(|inside| is_alone && joins(inside)).unwrap_or(&part[..1]).to_vec();
        first[0].follows_a_space = true;
        [first, part[1..].to_vec()].concat()
    });
    *nodes = flat.collect();
}

#[cfg(test)]
impl Expression {
    pub fn of(text: &str) -> Expression {
        Expression::new(&Expression::deparsed(text).unwrap())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_restore_changes_reads_the_same() {
        for (first, restored, settled) in [
            (
                "((s)::text = ANY ((ARRAY['a'::character varying, t])::text[]))",
                "((s)::text = ANY (ARRAY[('a'::character varying)::text, (t)::text]))",
                "(s)::text = ANY (ARRAY['a'::text, (t)::text])",
            ),
            (
                "(((a >= 1) AND (a <= 2)) AND b)",
                "((a >= 1) AND (a <= 2) AND b)",
                "(a >= 1) AND (a <= 2) AND b",
            ),
        ] {
            assert_eq!([first, restored].map(|text| Expression::of(text).0), [settled; 2]);
        }
    }

    #[test]
    fn only_the_tables_own_columns_are_names() {
        let text = "f(days => a) = (b)::time zone OR EXTRACT(year FROM t.c) IN (SELECT u.d FROM app.u)";
        assert_eq!(Expression::of(text).names("t"), ["a", "b", "c"]);
    }
}
