//! What the user's functions read, write, call and ask, as far as their bodies show it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::{Itertools, chain};

use crate::analysis::memo::Memo;
use crate::analysis::roles::Roles;
use crate::body::{self, Body, Name};
use crate::catalog::{Catalog, Function, Policy, Privilege};
use crate::graph::{self, Edges};
use crate::host;
use crate::server::Oid;
use crate::server::limits::TOO_LARGE;
use crate::sorted::equal_range;
use crate::sql::Ident;
use crate::steps;
use crate::tree::{self, Asks, RuleActions};

const MAX_OVERLOADS: usize = 500;

/// One body, with its names looked up.
#[derive(Default)]
pub struct Uses {
    pub relations: Vec<(Oid, Privilege)>,
    pub calls: Vec<Oid>,
    pub is_dynamic: bool,
    asks: Asks,
    /// Whether it names any relation at all, around row security or not.
    pub has_relations: bool,
    /// Whether it names a relation whose schema depends on who calls.
    pub has_guesses: bool,
    /// Those of such names that some loaded relation has.
    pub guesses: Vec<String>,
    /// Whether it is too large to read. It is then taken to do anything to any relation, and to ask nothing.
    pub is_unread: bool,
}

/// The objects of one sort, sorted by name and then by schema.
struct Names<'a>(Vec<(Cow<'a, str>, Cow<'a, str>, Oid)>);

impl<'a> Names<'a> {
    fn new(catalog: &'a Catalog, objects: impl Iterator<Item = (Oid, &'a Ident, Oid)>) -> Names<'a> {
        let schema = |oid: Oid| catalog.schemas.get(&oid).map(|it| it.name.plain()).unwrap_or_default();
        Names(
            objects.map(|(place, name, oid)| (name.plain(), schema(place), oid)).sorted_unstable().collect(),
        )
    }

    fn named(&self, name: &str) -> &[(Cow<'a, str>, Cow<'a, str>, Oid)] {
        equal_range(&self.0, |it| (*it.0).cmp(name))
    }

    /// With no path of its own a function has its caller's, so a name that only one schema has is taken to be
    /// that.
    fn find(
        &self,
        Name { schema, name }: &Name,
        path: &[String],
        is_a_guess: bool,
    ) -> impl Iterator<Item = Oid> + use<'_, 'a> {
        let named = self.named(name);
        steps::spend(path.len());
        let in_schema = |schema: &String| equal_range(named, |it| (*it.1).cmp(schema));
        let is_in_one_schema = named.first().map(|it| &it.1) == named.last().map(|it| &it.1);
        let found = match schema {
            Some(schema) => Some(in_schema(schema)),
            None => (path.iter().map(in_schema).find(|found| !found.is_empty()))
                .or((is_a_guess && is_in_one_schema).then_some(named)),
        };
        found.into_iter().flatten().map(|it| it.2)
    }
}

pub struct Functions<'a> {
    catalog: &'a Catalog,
    roles: &'a Roles,
    around: Rc<BTreeSet<Oid>>,
    relation_names: OnceCell<Names<'a>>,
    function_names: OnceCell<Names<'a>>,
    uses: Memo<Oid, Rc<Uses>>,
    /// What every function that is too large to read has.
    unread: OnceCell<Rc<Uses>>,
    views_calling: Edges,
    /// Those that ask at least for the current role, and those that ask the session.
    asking: OnceCell<[BTreeSet<Oid>; 2]>,
    definers: OnceCell<HashMap<(Oid, Privilege), Vec<Oid>>>,
}

impl<'a> Functions<'a> {
    /// Only the relations `around` row security are looked for.
    pub fn new(catalog: &'a Catalog, roles: &'a Roles, around: Rc<BTreeSet<Oid>>) -> Self {
        let views = catalog.rules.tables();
        Functions {
            views_calling: views
                .flat_map(|view| catalog.calls_of(view).map(move |call| (call, view)))
                .collect(),
            around,
            relation_names: OnceCell::new(),
            function_names: OnceCell::new(),
            uses: Memo::default(),
            unread: OnceCell::new(),
            asking: OnceCell::new(),
            definers: OnceCell::new(),
            catalog,
            roles,
        }
    }

    pub fn uses(&self, function: Oid) -> Rc<Uses> {
        self.uses.get(function, || match self.catalog.functions.get(&function).map(|it| self.read(it)) {
            Some(Some(uses)) => uses.into(),
            Some(None) => Rc::clone(self.unread.get_or_init(|| self.anything().into())),
            None => Rc::default(),
        })
    }

    /// Those of some functions, in which all that are too large to read count as one.
    pub fn uses_of(&self, functions: impl IntoIterator<Item = Oid>) -> impl Iterator<Item = Rc<Uses>> {
        let mut has_unread = false;
        let all = functions.into_iter().map(|function| self.uses(function));
        all.filter(move |uses| !uses.is_unread || !std::mem::replace(&mut has_unread, true))
    }

    fn anything(&self) -> Uses {
        let relations = self.around.iter().copied().cartesian_product(Privilege::COMMANDS).collect();
        Uses { relations, is_dynamic: true, has_relations: true, is_unread: true, ..Uses::default() }
    }

    /// None if it is too large.
    fn read(&self, function: &Function) -> Option<Uses> {
        host::check_for_interrupts();
        match (&function.tree, function.source.as_deref()) {
            (Some(tree), _) => self.read_tree(tree),
            (None, Some(TOO_LARGE)) => None,
            (None, Some(source)) => self.read_source(function, source),
            (None, None) => Some(Uses { asks: Asks::Session, ..Uses::default() }),
        }
    }

    fn read_tree(&self, text: &str) -> Option<Uses> {
        let tree = tree::parse(text).ok()?;
        let RuleActions { writes, reads, .. } = RuleActions::of(&tree)?;
        let writes = writes.into_iter().map(|(write, table)| (table, super::Use::from(write).command()));
        let relations = chain(writes, reads.into_iter().map(|table| (table, Privilege::Select)));
        let mut relations = relations.collect_vec();
        let has_relations = !relations.is_empty();
        relations.retain(|(table, _)| self.around.contains(table));
        Some(Uses {
            relations,
            calls: tree.calls().collect(),
            asks: tree.asks(),
            has_relations,
            ..Uses::default()
        })
    }

    fn read_source(&self, function: &Function, source: &str) -> Option<Uses> {
        let (catalog, Body { relations, calls, asks, is_dynamic }) = (self.catalog, Body::read(source));
        let tables = || {
            catalog.relations.values().filter(|it| {
                it.kind.is_view() || it.kind.can_have_policies() || self.around.contains(&it.oid)
            })
        };
        let tables = || tables().map(|it| (it.schema, &it.name, it.oid));
        let functions = || catalog.functions.values().map(|it| (it.schema, &it.name, it.oid));
        let own_schema = catalog.schemas.get(&function.schema).map(|schema| schema.name.plain().into());
        let owner = self.roles.get(function.owner);
        let as_owner = |schema: String| {
            owner.filter(|_| schema == "$user").map_or(schema, |role| role.name.plain().into())
        };
        let (path, is_a_guess): (Vec<String>, bool) = match &function.search_path {
            Some(entry) => {
                let path = body::schemas(entry.strip_prefix("search_path=")?);
                (path.into_iter().unique().map(as_owner).collect(), false)
            }
            None => (own_schema.into_iter().chain(["public".into()]).collect(), true),
        };
        let relation_names = || self.relation_names.get_or_init(|| Names::new(catalog, tables()));
        let found = relations.iter().flat_map(|(name, command)| {
            relation_names()
                .find(name, &path, is_a_guess)
                .filter(|oid| self.around.contains(oid))
                .map(|oid| (oid, *command))
        });
        let names = self.function_names.get_or_init(|| Names::new(catalog, functions()));
        // A name stands for all its overloads, so many callers of many overloads would take their product.
        let max_calls = MAX_OVERLOADS + source.len();
        let calls = calls.iter().unique().flat_map(|name| names.find(name, &path, is_a_guess));
        let calls = Some(calls.unique().take(max_calls).collect_vec()).filter(|it| it.len() < max_calls)?;
        let guesses = relations.iter().map(|(it, _)| it).filter(|it| is_a_guess && it.schema.is_none());
        let guesses = guesses.map(|it| &it.name);
        Some(Uses {
            relations: found.unique().collect(),
            has_relations: is_dynamic || !relations.is_empty(),
            has_guesses: guesses.clone().next().is_some(),
            guesses: guesses.filter(|it| !relation_names().named(it).is_empty()).unique().cloned().collect(),
            is_unread: false,
            calls,
            is_dynamic,
            asks,
        })
    }

    /// These functions, and those that they call at any distance.
    pub fn with_callees(&self, functions: impl IntoIterator<Item = Oid>) -> BTreeSet<Oid> {
        graph::closure(functions, |function| self.uses(function).calls.clone())
    }

    /// The same, as far as they run as whoever calls.
    pub fn as_the_caller(&self, functions: impl IntoIterator<Item = Oid>) -> BTreeSet<Oid> {
        let is_invoker = |oid: &Oid| self.catalog.functions.get(oid).is_some_and(|it| !it.is_definer);
        graph::closure(functions.into_iter().filter(is_invoker), |function| {
            self.uses(function).calls.iter().copied().filter(is_invoker).collect_vec()
        })
    }

    /// What a function asks by itself or by another, if it is SECURITY DEFINER, constant or called by a view.
    pub fn asks(&self, function: Oid) -> Asks {
        let [role, session] = self.asking.get_or_init(|| {
            let own = self.catalog.functions.values().filter(|it| it.is_definer || it.is_constant);
            let all = self.with_callees(chain(own.map(|it| it.oid), self.views_calling.starts()));
            let mut callers = Edges::default();
            all.iter()
                .for_each(|it| self.uses(*it).calls.iter().for_each(|callee| callers.add(*callee, *it)));
            let is_invoker = |oid: &Oid| self.catalog.functions.get(oid).is_some_and(|it| !it.is_definer);
            let asking = |what: Asks| all.iter().copied().filter(move |it| self.uses(*it).asks == what);
            [
                graph::closure(asking(Asks::CurrentRole).filter(is_invoker), |it| {
                    callers.from(it).filter(is_invoker)
                }),
                graph::closure(asking(Asks::Session), |it| callers.from(it)),
            ]
        });
        match function {
            _ if session.contains(&function) => Asks::Session,
            _ if role.contains(&function) => Asks::CurrentRole,
            _ => Asks::Nothing,
        }
    }

    pub fn views_calling(&self, function: Oid) -> impl Iterator<Item = Oid> {
        self.views_calling.from(function)
    }

    /// Those that a policy calls at any distance, or that a trigger calls as whoever writes.
    pub fn helpers(&self) -> BTreeSet<Oid> {
        let conditions = self.catalog.policies.iter().flat_map(Policy::conditions);
        let mut helpers =
            self.with_callees(conditions.flat_map(|condition| &condition.facts().calls).copied());
        let triggers = self.catalog.functions.values().filter(|it| it.is_trigger).map(|it| it.oid);
        helpers.extend(self.as_the_caller(triggers).into_iter().flat_map(|it| self.uses(it).calls.clone()));
        helpers
    }

    /// What running some functions reads, each with the role as which it does, or None for the caller.
    pub fn reads(&self, functions: &[Oid]) -> Vec<(Oid, Option<Oid>)> {
        let all = self.with_callees(functions.iter().copied());
        let definers = all.iter().filter_map(|it| self.catalog.functions.get(it)).filter(|it| it.is_definer);
        let bodies = self.run_by(definers).map(|(owner, bodies)| (Some(owner), bodies));
        let mut reads = Vec::new();
        for (reader, bodies) in bodies.chain([(None, self.as_the_caller(functions.iter().copied()))]) {
            let relations = self.uses_of(bodies).flat_map(|it| it.relations.clone());
            reads.extend(
                relations.filter(|(_, command)| *command == Privilege::Select).map(|(oid, _)| (oid, reader)),
            );
        }
        reads.into_iter().unique().collect()
    }

    /// For each owner of SECURITY DEFINER functions, the functions that run as it.
    pub fn by_definer(&self) -> impl Iterator<Item = (Oid, BTreeSet<Oid>)> {
        self.run_by(self.catalog.definers())
    }

    fn run_by<'f>(
        &self,
        definers: impl Iterator<Item = &'f Function>,
    ) -> impl Iterator<Item = (Oid, BTreeSet<Oid>)> {
        let owned = definers.map(|it| (it.owner, it.oid)).into_group_map();
        owned.into_iter().map(|(owner, definers)| {
            let callees = definers.iter().flat_map(|it| self.uses(*it).calls.clone());
            (owner, chain(self.as_the_caller(callees.collect_vec()), definers).collect())
        })
    }

    /// The roles as which SECURITY DEFINER functions run a command on a relation.
    pub fn definers_of(&self, relation: Oid, command: Privilege) -> impl Iterator<Item = Oid> {
        let definers = self.definers.get_or_init(|| {
            let mut definers: HashMap<(Oid, Privilege), Vec<Oid>> = HashMap::default();
            for (owner, functions) in self.by_definer() {
                let used = self.uses_of(functions).flat_map(|it| it.relations.clone());
                used.unique().for_each(|usage| definers.entry(usage).or_default().push(owner));
            }
            definers
        });
        definers.get(&(relation, command)).into_iter().flatten().copied()
    }
}
