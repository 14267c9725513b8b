use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A stored grant rule names a role or object that is gone, or selects nothing.",
    severity: "breach, since it checks less than it says. Gap where only roles that it excludes are gone, or \
        where it selects no role or no object.",
    cause: "The role, schema or object was dropped or renamed after the rule was declared, or the rule was \
        declared ahead of its objects. The object is the rule's name. The rest of the rule is still checked.",
    repair: "Declare the rule again with today's names, or drop it with `drop_grant_rule()`.",
};
