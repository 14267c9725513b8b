//! What a person reads. The other formats are checked by their own programs, in integrations.

use server_tests::Outcome;

use crate::{BREACH, GAP, without_extension};

const FINDINGS: &str = "CREATE TABLE \"\x1b[2J\n<b>|\" (a int);
    CREATE RULE keep AS ON DELETE TO \"\x1b[2J\n<b>|\" DO INSTEAD NOTHING; ALTER TABLE \"\x1b[2J\n<b>|\" DISABLE RULE keep;
    DO $$ BEGIN FOR n IN 100..199 LOOP
        EXECUTE format('CREATE TABLE t%s (); ALTER TABLE t%1$s ENABLE ROW LEVEL SECURITY', n);
    END LOOP; END $$";

#[test]
fn text_has_breaches_first_folds_gaps_and_keeps_names_as_text() {
    let cluster = without_extension();
    cluster.connect().run(FINDINGS);
    let expected = r#"breach disabled_rule: public.keep on public."\u{1b}[2J\n<b>|"
  Statements skip this rule, and the fix does not apply it to those that ran
  meanwhile.
  Fix:
    ALTER TABLE public."\u{1b}[2J\n<b>|" ENABLE RULE keep;

100 gaps unenforced_rls: public.t100, public.t101, public.t102 and 97 more
-v shows them in full, and "promise-guard explain KIND" tells of a kind.

Promises broken: 1 breach and 100 gaps in 1 database.
"#;
    assert_eq!(
        Outcome::of(cluster.promise_guard_command().env("COLUMNS", "80").arg("scan")).stdout,
        expected
    );
    for unfolding in [&["scan", "-v"][..], &["scan", "--fail-on", "gap"]] {
        assert_eq!(cluster.promise_guard(unfolding).stdout.matches("\ngap unenforced_rls: ").count(), 100);
    }
}

#[test]
fn a_finding_that_databases_share_is_shown_once() {
    let cluster = without_extension();
    cluster.connect().run(&format!("{GAP}; {BREACH}"));
    cluster.psql("template1", "CREATE DATABASE twin TEMPLATE postgres").unwrap();
    let report = cluster.promise_guard(&["scan", "--all-databases"]).stdout;
    assert_eq!(report.matches("breach disabled_constraint_trigger").count(), 1, "{report}");
    assert!(report.contains(" in databases postgres, twin\n") && report.contains("2 breaches"), "{report}");
}

#[test]
fn markdown_keeps_names_as_text() {
    let cluster = without_extension();
    cluster.connect().run(FINDINGS);
    let expected = r#"## Promises broken: 1 breach and 100 gaps in 1 database.

### Breach `disabled_rule`: `public.keep` on <code>public."&#92;u{1b}&#91;2J&#92;n&#60;b&#62;&#124;"</code>

Statements skip this rule, and the fix does not apply it to those that ran meanwhile.

```sql
ALTER TABLE public."\u{1b}[2J\n<b>|" ENABLE RULE keep;
```

| Gap | Findings | Objects |
|---|--:|---|
| `unenforced_rls` | 100 | `public.t100`, `public.t101`, `public.t102` and 97 more |
"#;
    assert_eq!(cluster.promise_guard(&["scan", "--format", "markdown"]).stdout, expected);
}

#[test]
fn it_explains_itself() {
    let cluster = without_extension();
    let says = |arguments: &[&str], words: &str| {
        let outcome = cluster.promise_guard(arguments);
        assert!(outcome.code == 0 && outcome.stdout.contains(words), "{outcome:?}");
    };
    says(&["explain"], "\nvoid_check\n  A CHECK cannot fail");
    says(&["explain", "Table_Without_RLS"], "or revoke the table. Waive one that is open on purpose.");
    says(&["--version"], "promise-guard 0.");
    says(&["scan", "--help"], "Examples:");
    says(&["completions", "bash"], "--all-databases");
    assert_eq!(cluster.promise_guard(&["explain", "nope"]).code, 2);
}
