use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A role has a privilege that a stored `deny` rule forbids.",
    severity: "breach.",
    cause: "A grant to the role, to PUBLIC or on a column, or a membership, ownership or SUPERUSER. A \
        rule with more than 20 violations is one finding, whose object is the rule's name.",
    repair: "Revoke it. There is no fix where it comes through a membership, ownership or another \
        grantor.",
};
