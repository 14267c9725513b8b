use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A promise in the lock file or snapshot has changed and may be weaker, or its whole table is gone.",
    severity: "gap.",
    cause: "An expression was rewritten, or a table was dropped or renamed. \
        [Catalogs cannot tell](lost-promises.md#what-cannot-be-decided) whether that lets more through.",
    repair: "Read the two definitions. If the change is meant, write the lock again.",
};
