//! The kinds of finding. Each is one file, with its documentation and a function that looks for it.

mod finding;
mod fix;
mod place;
mod policy_copies;
mod policy_fixes;
mod report;
mod wording;

pub use finding::{Extent, Finding, Severity, Subject};
pub use place::Place;

use fix::Fix;
use report::{Draft, Report};

use crate::analysis::Context;
use crate::error::{Error, Result};
use crate::host;
use crate::load::Scope;

/// A kind's section in docs/kinds.md.
pub struct Documentation {
    pub summary: &'static str,
    pub severity: &'static str,
    pub cause: &'static str,
    pub repair: &'static str,
}

macro_rules! kinds {
    (checked { $($kind:ident in $file:ident,)* } found_elsewhere { $($other_kind:ident in $other_file:ident,)* }) => {
        $(mod $file;)*
        $(mod $other_file;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[serde(into = "&str")]
        pub enum Kind {
            $($kind,)*
            $($other_kind,)*
        }

        const KINDS: &[(Kind, &str, &Documentation)] = &[
            $((Kind::$kind, stringify!($file), &$file::DOCUMENTATION),)*
            $((Kind::$other_kind, stringify!($other_file), &$other_file::DOCUMENTATION),)*
        ];
        const CHECKS: &[(Kind, fn(&Context, &mut Report))] = &[$((Kind::$kind, $file::check)),*];
    };
}

kinds! {
    checked {
        InvalidUniqueIndex in invalid_unique_index,
        InvalidExclusionConstraint in invalid_exclusion_constraint,
        IndexBeingBuilt in index_being_built,
        InvalidIndex in invalid_index,
        StaleCollation in stale_collation,
        ReplicaIdentityLost in replica_identity_lost,
        NotValidConstraint in not_valid_constraint,
        NotValidDomainConstraint in not_valid_domain_constraint,
        NotEnforcedConstraint in not_enforced_constraint,
        VoidCheck in void_check,
        DisabledFkTrigger in disabled_fk_trigger,
        MissingFkTrigger in missing_fk_trigger,
        DisabledConstraintTrigger in disabled_constraint_trigger,
        UninheritedConstraint in uninherited_constraint,
        KeyMissingOnPartition in key_missing_on_partition,
        UnloggedPartition in unlogged_partition,
        DetachPending in detach_pending,
        DisabledTrigger in disabled_trigger,
        ReplicaOnlyTrigger in replica_only_trigger,
        UninheritedTrigger in uninherited_trigger,
        DisabledRule in disabled_rule,
        DisabledEventTrigger in disabled_event_trigger,
        ReplicaModeDefault in replica_mode_default,
        UnenforcedRls in unenforced_rls,
        RlsBypassedByRole in rls_bypassed_by_role,
        PolicyWithoutRls in policy_without_rls,
        RlsBypassedByPartition in rls_bypassed_by_partition,
        RlsBypassedByView in rls_bypassed_by_view,
        RlsBypassedByFunction in rls_bypassed_by_function,
        ShadowedPolicy in shadowed_policy,
        VoidPolicy in void_policy,
        OpenWritePolicy in open_write_policy,
        TableWithoutRls in table_without_rls,
    }
    found_elsewhere {
        ForbiddenPrivilege in forbidden_privilege,
        MissingPrivilege in missing_privilege,
        StaleGrantRule in stale_grant_rule,
        LostPromise in lost_promise,
        ChangedPromise in changed_promise,
    }
}

impl Kind {
    /// In the order of the manual.
    pub fn all() -> impl Iterator<Item = Kind> {
        KINDS.iter().map(|(kind, ..)| *kind)
    }

    /// As a person may type it.
    pub fn named(name: &str) -> Option<Kind> {
        Kind::all().find(|kind| kind.name().eq_ignore_ascii_case(name.trim_ascii()))
    }

    /// The same, where an unknown name is an error.
    pub fn parse(name: &str) -> Result<Kind> {
        Kind::named(name).ok_or_else(|| Error::UnknownKind(name.into()))
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    /// Whether `relation` tells two findings of one name apart. For these it is only the first of several tables.
    pub fn is_on_one_table(self) -> bool {
        !matches!(self, Kind::RlsBypassedByView | Kind::RlsBypassedByFunction)
    }

    /// Whether its findings are one role's violations of a grant rule.
    pub fn is_a_violation(self) -> bool {
        matches!(self, Kind::ForbiddenPrivilege | Kind::MissingPrivilege)
    }

    /// Whether it says that something has happened to an object, and not that it was designed badly. Only these are
    /// listed for the objects of a provider or an extension.
    pub fn is_about_state(self) -> bool {
        matches!(
            self,
            Kind::InvalidUniqueIndex
                | Kind::InvalidExclusionConstraint
                | Kind::IndexBeingBuilt
                | Kind::InvalidIndex
                | Kind::StaleCollation
                | Kind::ReplicaIdentityLost
                | Kind::DisabledFkTrigger
                | Kind::MissingFkTrigger
                | Kind::DisabledConstraintTrigger
                | Kind::UnloggedPartition
                | Kind::DetachPending
                | Kind::DisabledTrigger
                | Kind::DisabledRule
                | Kind::DisabledEventTrigger
                | Kind::PolicyWithoutRls
        )
    }

    /// Whether only a comparison with a snapshot finds it.
    pub fn needs_a_snapshot(self) -> bool {
        matches!(self, Kind::LostPromise | Kind::ChangedPromise)
    }

    pub fn documentation(self) -> &'static Documentation {
        KINDS[self as usize].2
    }
}

impl From<Kind> for &str {
    fn from(kind: Kind) -> &'static str {
        kind.name()
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// How many more there are on the design of providers' and extensions' objects.
    pub left_out: usize,
    fix_bytes: usize,
}

/// Runs every check.
pub fn run(cx: &Context, scope: &Scope) -> Checked {
    let mut checked = Checked::default();
    for (kind, check) in CHECKS {
        host::check_for_interrupts();
        check(cx, &mut Report::new(cx.catalog, scope, *kind, &mut checked));
    }
    checked
}
