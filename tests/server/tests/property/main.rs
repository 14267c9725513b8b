//! Seeded tests against PostgreSQL itself. SEEDS sets how many run, and FIRST_SEED where they start.
//!
//! The scan must report a breach exactly when a forbidden write or read gets through. The deliberate
//! exceptions are listed in docs/limits.md, and marked "Deliberate" where these tests step around them.

mod ddl;
mod fixes;
mod grants;
mod guard;
mod integrity;
mod leaks;
mod lost;
mod policies;
mod violations;

use server_tests::{Cluster, Session, size};

/// One seed's database, with the statements that made it.
pub struct World<'a> {
    pub cluster: &'a Cluster,
    pub db: &'a mut Session,
    /// For holding locks.
    pub other: &'a mut Session,
    pub random: fastrand::Rng,
    seed: u64,
    history: Vec<String>,
}

impl World<'_> {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.random.usize(..chances) == 0
    }

    /// Random DDL is often refused, and then simply changes nothing.
    pub fn attempt(&mut self, sql: impl Into<String>) -> bool {
        let sql = sql.into();
        let outcome = self.db.try_run(&sql);
        if let Err(error) = &outcome {
            assert_ne!(error.code().code(), "42601", "{error} in: {sql}");
        }
        self.history.push(format!("{}{sql};", if outcome.is_ok() { "" } else { "-- failed: " }));
        outcome.is_ok()
    }

    #[track_caller]
    pub fn run(&mut self, sql: impl Into<String>) {
        let succeeded = self.attempt(sql);
        self.require(succeeded, "a statement failed");
    }

    #[track_caller]
    pub fn require(&mut self, condition: bool, problem: &str) {
        if !condition {
            let findings = self.db.value("SELECT severity, kind, object, detail FROM promise_breaks");
            panic!("seed {}: {problem}\n{}\n{findings}", self.seed, self.history.join("\n"));
        }
    }

    /// Feeds the whole `fix` column to psql. It must work, and leave none of the findings that had one.
    pub fn fix_all(&mut self) {
        let fixable = self.db.run(&format!("{FINDING}, fix FROM promise_breaks WHERE fix IS NOT NULL"));
        self.fix(&fixable);
    }

    /// The same for one finding's fix.
    pub fn fix_one(&mut self) {
        let mut fixable = self.db.run(&format!("{FINDING}, fix FROM promise_breaks WHERE fix IS NOT NULL"));
        self.random.shuffle(&mut fixable);
        fixable.truncate(1);
        self.fix(&fixable);
    }

    fn fix(&mut self, rows: &[String]) {
        let (findings, fixes): (Vec<_>, Vec<_>) = rows.iter().map(|row| row.split_once('|').unwrap()).unzip();
        if fixes.is_empty() {
            return;
        }
        self.history.push(fixes.join("\n"));
        if let Err(error) = self.cluster.psql("postgres", &fixes.join("\n")) {
            self.require(false, &format!("a fix of {findings:?} failed: {error}"));
        }
        let mut left = self.db.run(&format!("{FINDING} FROM promise_breaks"));
        left.retain(|finding| findings.contains(&finding.as_str()));
        self.require(left.is_empty(), &format!("{left:?} outlived the fix"));
    }
}

const FINDING: &str = "SELECT kind || ' ' || object || ' ' || severity || ' ' || coalesce(relation, '')";
const NEW_SCHEMAS: &str = "DROP SCHEMA IF EXISTS app, far CASCADE; CREATE SCHEMA app; CREATE SCHEMA far; SET search_path = app, far, public";

/// `play` returns whether the seed ended with a broken promise. Both outcomes must be common.
fn for_each_seed(name: &str, setup: &str, reset: &str, play: fn(&mut World) -> bool) {
    let cluster = Cluster::start();
    let (mut db, mut other) = (cluster.connect(), cluster.connect());
    db.run(include_str!("lab.sql"));
    db.run(NEW_SCHEMAS);
    db.run(setup);
    let (first, seeds) = (size("FIRST_SEED", 0), size("SEEDS", 200));
    let mut broken = 0;
    for seed in first..first + seeds {
        db.run(reset);
        let random = fastrand::Rng::with_seed(seed);
        let mut world =
            World { cluster: &cluster, db: &mut db, other: &mut other, random, seed, history: Vec::new() };
        broken += u64::from(play(&mut world));
        // Loading everything takes longer than a seed, so a long run does it for some.
        let schema = ["app", "far"][seed as usize % 2];
        if (seed < 200 || seed % 29 == 0)
            && let Err(problem) = cluster.loads_agree("postgres", &[schema])
        {
            world.require(false, &problem);
        }
        db.notices();
        if seed % 25 == 24 {
            // A connection keeps the plans of every foreign key that it has checked, and slows down with them.
            db = cluster.connect();
            db.run("VACUUM");
            db.run("SET search_path = app, far, public");
        }
    }
    println!("{name}: {seeds} seeds, {broken} of them broken");
    assert!(seeds < 100 || (seeds / 10..seeds * 9 / 10).contains(&broken), "{broken} of {seeds} is lopsided");
}

#[test]
fn a_breach_is_reported_exactly_when_a_forbidden_write_gets_through() {
    for_each_seed("integrity", "", "DROP TABLE IF EXISTS t, r CASCADE", integrity::play);
}

#[test]
fn a_leak_is_reported_for_exactly_the_roles_that_get_more_by_each_way_and_command() {
    for_each_seed("leaks", policies::SETUP, policies::RESET, leaks::play);
}

#[test]
fn the_fixes_leave_all_that_the_policies_allowed() {
    for_each_seed("fixes", policies::SETUP, policies::RESET, fixes::play);
}

#[test]
fn violations_are_the_rows_that_the_server_would_refuse() {
    for_each_seed("violations", include_str!("violations.sql"), NEW_SCHEMAS, violations::play);
}

#[test]
fn a_loss_is_reported_whenever_more_gets_through_and_harmless_ddl_gives_nothing() {
    for_each_seed("lost", ddl::SETUP, NEW_SCHEMAS, lost::play);
}

#[test]
fn the_guard_refuses_exactly_the_new_breaches_and_lost_promises() {
    for_each_seed("guard", ddl::SETUP, guard::RESET, guard::play);
}

#[test]
fn grant_rules_agree_with_the_servers_privilege_functions() {
    for_each_seed("grants", "", NEW_SCHEMAS, grants::play);
}
