use super::Documentation;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A promise in the lock file or snapshot is gone, and nothing as strong took its place.",
    severity: "breach. The object is its old name.",
    cause: "It was dropped, or went with a column or by CASCADE, or its table was swapped for a copy, or a restore \
        failed on it. Or it became partial, nullable or `true`, or references another table. Only a \
        [comparison](lost-promises.md) finds it.",
    repair: "State it again, which the fix does where all that it needs still exists. If the loss is meant, write \
        the lock again.",
};
