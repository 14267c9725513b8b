use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A role has a privilege that a stored `deny` rule forbids.",
    severity: "breach.",
    cause: "A grant to the role, to PUBLIC or on a column, or a membership, ownership or SUPERUSER. A \
        rule with more than 20 violations is one finding, whose object is the rule's name.",
    repair: "Revoke it. Before it revokes from PUBLIC, the fix grants the privilege to the roles that the rule \
        leaves alone. There is no fix where they are more than 20, where it comes through a membership, \
        ownership or another grantor, or where the rule selects by `row-security`.",
};
