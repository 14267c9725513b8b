use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A role lacks a privilege that a stored `require` rule demands.",
    severity: "breach.",
    cause: "A REVOKE, a new object that default privileges did not cover, or no USAGE on the object's \
        schema. A rule with more than 20 violations is one finding, whose object is the rule's name.",
    repair: "Grant it.",
};
