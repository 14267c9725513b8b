//! Compares names as SQL reads them, so that `App.Guard` and `"app"."guard"` are both `app.guard`.

/// Splits off the first identifier: its value, and what follows it.
fn first(name: &str) -> Option<(String, &str)> {
    let name = name.trim_ascii_start();
    let Some(mut rest) = name.strip_prefix('"') else {
        let end = name.find(['.', '"']).unwrap_or(name.len());
        return Some((name[..end].trim_ascii_end().to_ascii_lowercase(), &name[end..]));
    };
    let mut value = String::new();
    loop {
        let (text, after) = rest.split_once('"')?;
        value.push_str(text);
        let Some(after_doubled) = after.strip_prefix('"') else {
            return Some((value, after.trim_ascii_start()));
        };
        value.push('"');
        rest = after_doubled;
    }
}

/// One identifier as it is stored.
pub fn plain(identifier: &str) -> Option<String> {
    Some(first(identifier)?.0)
}

pub fn parts(mut name: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    loop {
        let (part, rest) = first(name)?;
        parts.push(part);
        if rest.is_empty() {
            return Some(parts);
        }
        name = rest.strip_prefix('.')?;
    }
}

/// The schema of `schema.*`, as typed. An object that is really named `*` is printed in quotes.
pub fn blanket_schema(object: &str) -> Option<&str> {
    object.trim_ascii().strip_suffix(".*")
}

/// The schema of a printed `schema.name` or `function schema.name(types)`, as printed.
pub fn schema_of(object: &str) -> Option<&str> {
    let object = object.strip_prefix("function ").unwrap_or(object);
    let (_, rest) = first(object)?;
    rest.starts_with('.').then(|| &object[..object.len() - rest.len()])
}

pub fn same(typed: &str, printed: &str) -> bool {
    typed == printed
        || blanket_schema(typed).is_some() == blanket_schema(printed).is_some()
            && parts(typed).is_some_and(|typed| Some(typed) == parts(printed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_are_the_same() {
        for typed in ["app.guard", " App.GUARD ", "\"app\" . \"guard\""] {
            assert!(same(typed, "app.guard"), "{typed}");
        }
        assert!(same("\"a\"\"b\".C", "\"a\"\"b\".c"));
    }

    #[test]
    fn different_names_are_not() {
        for typed in
            ["guard", "\"App\".guard", "\"app.guard\"", "app.guard.x", "\"app.guard", "app\"guard\"", ""]
        {
            assert!(!same(typed, "app.guard"), "{typed}");
        }
        assert!(!same("app.*", "app.\"*\""));
    }

    #[test]
    fn a_dot_in_quotes_does_not_end_the_schema() {
        assert_eq!(schema_of("\"a.b\".c"), Some("\"a.b\""));
        assert_eq!(schema_of("\"a.b\""), None);
    }
}
