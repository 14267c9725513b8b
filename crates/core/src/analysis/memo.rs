//! Answers that are worked out once, when first asked for.

use std::cell::RefCell;
use std::hash::Hash;

use foldhash::HashMap;

pub struct Memo<Question, Answer>(RefCell<HashMap<Question, Answer>>);

impl<Question, Answer> Default for Memo<Question, Answer> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<Question: Eq + Hash, Answer: Clone> Memo<Question, Answer> {
    /// `work` must not ask this same memo.
    pub fn get(&self, question: Question, work: impl FnOnce() -> Answer) -> Answer {
        self.0.borrow_mut().entry(question).or_insert_with(work).clone()
    }
}
