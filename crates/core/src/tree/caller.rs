//! Whether an expression depends on who runs it.

use super::Tree;
use crate::server::{FIRST_USER_OID, Oid};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asks {
    #[default]
    Nothing,
    /// Inside a SECURITY DEFINER function this is the owner, and tells nothing of the caller.
    CurrentRole,
    /// The session's user, or a setting such as the claims of a request.
    Session,
}

impl Asks {
    /// For a keyword or a built-in function, as a body spells it.
    pub fn of_word(word: &str) -> Asks {
        match word {
            "current_setting" | "session_user" | "system_user" | "pg_backend_pid" => Asks::Session,
            "current_user" | "current_role" | "getpgusername" | "pg_has_role" => Asks::CurrentRole,
            _ if word.starts_with("has_") && word.ends_with("_privilege") => Asks::CurrentRole,
            _ => Asks::Nothing,
        }
    }

    /// The same in a tree, where the oids of built-in functions never change.
    fn of_node(node: &Tree) -> Asks {
        match (node.called_function(), node.field("op").number().filter(|_| node.is("SQLVALUEFUNCTION"))) {
            (Some(2077 | 3294 | 746 | 6311 | 2026), _) | (_, Some(12)) => Asks::Session,
            (Some(745 | 710 | 2705..=2710 | 1922..=1927 | 2250..=2273 | 3012..=3029), _)
            | (_, Some(9..=11)) => Asks::CurrentRole,
            _ => Asks::Nothing,
        }
    }
}

impl Tree<'_> {
    pub(super) fn called_function(&self) -> Option<Oid> {
        self.field("funcid").number().or_else(|| self.field("opfuncid").number())
    }

    /// What it asks by itself, apart from what its functions and tables do.
    pub fn asks(&self) -> Asks {
        self.walk().map(Asks::of_node).max().unwrap_or_default()
    }

    /// The functions that it calls, other than the built-in ones.
    pub fn calls(&self) -> impl Iterator<Item = Oid> {
        self.walk().filter_map(Tree::called_function).filter(|oid| *oid >= FIRST_USER_OID)
    }

    /// The entries of its queries that are tables or views, each with its oid.
    pub fn relations(&self) -> impl Iterator<Item = (Oid, &Self)> {
        self.walk().filter_map(|node| Some((node.relation()?, node)))
    }

    /// For an entry of a query's range table. Its tag differs between versions, so its kind tells.
    pub(super) fn relation(&self) -> Option<Oid> {
        self.field("relid").number().filter(|_| self.field("rtekind").token() == Some("0"))
    }
}
