use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A stored grant rule names a role or object that is gone, so it checks less than it says.",
    severity: "breach.",
    cause: "The role, schema or object was dropped or renamed after the rule was declared. The object is \
        the rule's name. The rest of the rule is still checked.",
    repair: "Declare the rule again with today's names, or drop it with `drop_grant_rule()`.",
};
