use super::policy_copies::report_once;
use super::{Documentation, Draft, Report, Severity};
use crate::analysis::Context;
use crate::catalog::Relation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "An open policy makes a narrower one void, for every role that can use the table.",
    severity: "breach; gap under a restrictive policy that repeats the narrower one.",
    cause: "Permissive policies are joined with OR, so `USING (true)` or `WITH CHECK (true)` for all the \
        commands of another policy lets through all that the other would stop. The object is the narrower \
        policy.",
    repair: "Drop the open policy, or make the narrower one RESTRICTIVE, or drop it if the table is meant to \
        be open. Which was meant is your decision.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let has_several = |table: &&Relation| cx.catalog.policies.on(table.oid).nth(1).is_some();
    let shadows =
        cx.catalog.protected_tables().filter(has_several).flat_map(|table| cx.row_security().shadows(table));
    let found = shadows.map(|shadow| {
        let names = &shadow.voiding.names;
        let (severity, effect) = match shadow.is_repeated {
            true => (Severity::Gap, "Only a restrictive policy that repeats this one stops any row"),
            false => (Severity::Breach, "This policy stops no row"),
        };
        let draft = Draft::new(
            severity,
            format!("{effect}, because all its commands and users also come under the open policy"),
        )
        .naming(names)
        .choices("Drop whichever of them is not meant, or make this one RESTRICTIVE")
        .evidence(format!(
            "pg_policy has {} as permissive, with a polqual or polwithcheck that is always true",
            names[0]
        ));
        (shadow.narrow, draft)
    });
    report_once(cx, report, found.collect());
}
