//! Keys, foreign keys, checks, triggers and rules on a random family of tables.

use std::collections::BTreeSet;

use crate::World;

const COLUMNS: [&str; 9] = [
    "k int",
    "s int",
    "a int",
    "b int",
    "c text",
    "live boolean",
    "ref int",
    "amount int",
    "must int NOT NULL DEFAULT 0",
];

#[derive(Clone)]
struct Table {
    name: String,
    /// Its own name, and those of the tables above it.
    lineage: Vec<String>,
    /// The values of `k` and `s` that its rows have; None if it is partitioned.
    place: Option<(usize, usize)>,
}

struct Key {
    name: String,
    table: Table,
    columns: Vec<&'static str>,
    is_partial: bool,
    nulls_conflict: bool,
}

struct Family {
    tables: Vec<Table>,
    is_partitioned: bool,
    referenced: Vec<&'static str>,
    keys: Vec<Key>,
    names: usize,
}

impl Family {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn leaves(&self, below: &str) -> Vec<Table> {
        self.tables
            .iter()
            .filter(|t| t.place.is_some() && t.lineage.iter().any(|name| name == below))
            .cloned()
            .collect()
    }

    /// Children are made with their columns in another order, and attached afterwards.
    fn add_child(&mut self, world: &mut World) {
        let mut columns = COLUMNS;
        world.random.shuffle(&mut columns);
        let (name, place) = (self.name("t"), self.names);
        let has_mid = self.tables.iter().any(|table| table.name == "mid");
        let (parent, place, bound) = match has_mid && world.random.bool() {
            true => ("mid", (0, place), place),
            false => ("t", (place, 0), place),
        };
        let schema = world.pick(&["app", "far"]);
        let create = format!("CREATE TABLE {schema}.{name} ({})", columns.join(", "));
        let joined = match (self.is_partitioned, world.random.bool()) {
            (true, true) => {
                format!("{create}; ALTER TABLE {parent} ATTACH PARTITION {name} FOR VALUES IN ({bound})")
            }
            (true, false) => {
                format!("CREATE TABLE {schema}.{name} PARTITION OF {parent} FOR VALUES IN ({bound})")
            }
            (false, true) => format!("{create}; ALTER TABLE {name} INHERIT t"),
            (false, false) => format!("CREATE TABLE {schema}.{name} () INHERITS (t)"),
        };
        if world.attempt(joined) {
            let lineage = vec![name.clone(), parent.into(), "t".into()];
            self.tables.push(Table { name, lineage, place: Some(place) });
        }
    }

    fn add_key(&mut self, world: &mut World) {
        let (table, name) = (world.pick(&self.tables), self.name("key"));
        let mut columns = world
            .pick(&[&["a"][..], &["a"], &["a", "b"], &["b"], &["lower(c)"], &["a", "lower(c)"]])
            .to_vec();
        if self.is_partitioned {
            columns.extend(["k", "s"]);
        }
        world.random.shuffle(&mut columns);
        let (is_partial, nulls_conflict) = (world.one_in(4), world.cluster.major >= 15 && world.one_in(5));
        let (list, on) = (columns.join(", "), &table.name);
        let nulls = if nulls_conflict { "NULLS NOT DISTINCT" } else { "" };
        let index = format!("({list}) {nulls} {}", if is_partial { "WHERE live" } else { "" });
        let only = if world.random.bool() { "ONLY" } else { "" };
        if !is_partial && !list.contains('(') && world.random.bool() {
            let timing = world.pick(&["", "DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED"]);
            world.attempt(format!(
                "ALTER TABLE {only} {on} ADD CONSTRAINT {name} UNIQUE {nulls} ({list}) {timing}"
            ));
        } else if table.place.is_some() && world.one_in(3) {
            interrupted(
                world,
                &table.name,
                format!("CREATE UNIQUE INDEX CONCURRENTLY {name} ON {on} {index}"),
            );
        } else {
            world.attempt(format!("CREATE UNIQUE INDEX {name} ON {only} {on} {index}"));
        }
        self.keys.push(Key { name, table, columns, is_partial, nulls_conflict });
    }

    fn change(&mut self, world: &mut World) {
        let table = world.pick(&self.tables).name;
        let either_side = if world.one_in(3) { world.pick(&self.referenced).into() } else { table.clone() };
        let only = world.pick(&["", "ONLY"]);
        let key = format!("key{}", world.random.usize(..=self.names));
        let statement = match world.random.usize(..16) {
            0..=3 => return self.add_key(world),
            4 if self.is_partitioned || self.tables.len() > 1 => return self.add_child(world),
            4 | 5 => return world.fix_one(),
            6 => return world.fix_all(),
            7 => {
                let switch =
                    world.pick(&["DISABLE TRIGGER ALL", "DISABLE TRIGGER USER", "ENABLE TRIGGER ALL"]);
                format!("ALTER TABLE {only} {either_side} {switch}")
            }
            8 | 9 => {
                let list = format!(
                    "SELECT quote_ident(tgname) FROM pg_trigger WHERE tgrelid = '{either_side}'::regclass ORDER BY oid"
                );
                let triggers = [world.db.run(&list), vec!["guard".into()]].concat();
                let trigger = world.pick(&triggers);
                // Deliberate: a user's trigger that is declared replica-only is a gap.
                let may_be_replica = trigger != "guard" || either_side != "t";
                let switches = ["DISABLE", "ENABLE", "ENABLE ALWAYS", "ENABLE REPLICA"];
                let switch = world.pick(&switches[..if may_be_replica { 4 } else { 3 }]);
                format!("ALTER TABLE {only} {either_side} {switch} TRIGGER {trigger}")
            }
            10 => format!("ALTER TABLE t {} RULE skip", world.pick(&["DISABLE", "ENABLE", "ENABLE ALWAYS"])),
            11 => return interrupted(world, "t", format!("REINDEX INDEX CONCURRENTLY {key}")),
            12 => world
                .pick(&[format!("DROP INDEX {key}"), format!("ALTER TABLE {table} DROP CONSTRAINT {key}")]),
            13 if world.cluster.major >= 18 => {
                format!("ALTER TABLE t ALTER CONSTRAINT fk {}", world.pick(&["NOT ENFORCED", "ENFORCED"]))
            }
            13 if table != "t" => format!("ALTER TABLE {table} ALTER must DROP NOT NULL"),
            14 => {
                let states = ["", "NOT VALID", "NOT ENFORCED"];
                let state = world.pick(&states[..if world.cluster.major >= 18 { 3 } else { 2 }]);
                format!(
                    "ALTER TABLE t DROP CONSTRAINT positive, ADD CONSTRAINT positive CHECK (amount > 0) {state}"
                )
            }
            _ if !self.is_partitioned => {
                format!("ALTER TABLE {table} ADD CONSTRAINT fk FOREIGN KEY (ref) REFERENCES r")
            }
            _ => format!("REINDEX INDEX {key}"),
        };
        world.attempt(statement);
    }

    /// Two rows that agree on the key and on as little else as they can.
    fn duplicate_gets_in(&self, world: &mut World, key: &Key) -> bool {
        let state = format!(
            "SELECT indisvalid, relispartition FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE relname = '{}'",
            key.name
        );
        let leaves = match world.db.value(&state).as_str() {
            "" | "t|t" | "f|t" => return false,
            "f|f" if !self.is_partitioned => vec![key.table.clone()],
            _ => self.leaves(&key.table.name),
        };
        let value = |column, same: &'static str, other: &'static str| {
            if key.columns.contains(&column) { same } else { other }
        };
        let (a, b, c) = (value("a", "1", "2"), value("b", "1", "2"), value("lower(c)", "'X'", "'y'"));
        let mut pairs = vec![("1, 1, 'x'".to_owned(), format!("{a}, {b}, {c}"))];
        if key.nulls_conflict {
            let row = |n, text| {
                format!(
                    "{}, {}, {}",
                    value("a", "NULL", n),
                    value("b", "NULL", n),
                    value("lower(c)", "NULL", text)
                )
            };
            pairs.push((row("1", "'x'"), row("2", "'y'")));
        }
        let attempts = leaves.iter().flat_map(|leaf| {
            let ((k, s), live) = (leaf.place.unwrap(), key.is_partial);
            let insert = format!("INSERT INTO {} (k, s, live, a, b, c) VALUES", leaf.name);
            pairs.iter().map(move |(first, second)| {
                format!("{insert} ({k}, {s}, {live}, {first}), ({k}, {s}, {live}, {second})")
            })
        });
        any_gets_through(world, attempts)
    }

    /// What gets through, named as the breaches that `reported` lists.
    fn observed(&self, world: &mut World) -> BTreeSet<String> {
        let leaves = self.leaves("t");
        let insert = |leaf: &Table, column: &str, value: &str| {
            let (k, s) = leaf.place.unwrap();
            format!("INSERT INTO {} (k, s, {column}) VALUES ({k}, {s}, {value})", leaf.name)
        };
        let orphans = leaves.iter().flat_map(|leaf| {
            let valid = format!("{}; SET CONSTRAINTS ALL IMMEDIATE", insert(leaf, "ref", "1"));
            let other = format!("{}; SET CONSTRAINTS ALL IMMEDIATE", insert(leaf, "ref", "11"));
            [
                insert(leaf, "ref", "7"),
                format!("{valid}; UPDATE {} SET ref = 7", leaf.name),
                format!("{valid}; DELETE FROM r WHERE id = 1"),
                format!("{valid}; UPDATE r SET id = 2 WHERE id = 1"),
                format!("{valid}; UPDATE r SET id = 12 WHERE id = 1"),
                format!("{other}; DELETE FROM r WHERE id = 11"),
                format!("{other}; UPDATE r SET id = 12 WHERE id = 11"),
            ]
        });
        // An inheritance parent's trigger and rule promise nothing about its children.
        let guarded = &leaves[..if self.is_partitioned { leaves.len() } else { 1 }];
        let (k, s) = leaves[0].place.unwrap();
        let promises: [(&str, Vec<String>); 5] = [
            ("fk", orphans.collect()),
            ("positive", leaves.iter().map(|leaf| insert(leaf, "amount", "-1")).collect()),
            ("must", leaves.iter().map(|leaf| insert(leaf, "must", "NULL")).collect()),
            ("guard", guarded.iter().map(|leaf| insert(leaf, "amount", "666")).collect()),
            ("skip", vec![format!("INSERT INTO t (k, s, amount) VALUES ({k}, {s}, 777)")]),
        ];
        let mut broken = BTreeSet::new();
        for (name, attempts) in promises {
            broken.extend(any_gets_through(world, attempts).then(|| name.to_owned()));
        }
        broken.extend(
            self.keys.iter().filter(|key| self.duplicate_gets_in(world, key)).map(|key| key.name.clone()),
        );
        broken
    }
}

/// Runs a concurrent statement into a writer's lock, which makes it fail half way.
fn interrupted(world: &mut World, table: &str, statement: String) {
    let table = world.db.value(&format!(
        "SELECT (pg_identify_object('pg_class'::regclass, '{table}'::regclass, 0)).identity"
    ));
    world.other.run(&format!("BEGIN; LOCK {table} IN ROW EXCLUSIVE MODE"));
    world.run("SET lock_timeout = 1");
    world.attempt(statement);
    world.run("RESET lock_timeout");
    world.other.run("ROLLBACK");
}

fn any_gets_through(world: &mut World, attempts: impl IntoIterator<Item = String>) -> bool {
    attempts.into_iter().any(|attempt| world.db.holds(&format!("SELECT lab.gets_through($${attempt}$$)")))
}

/// The breaches by their last name. Keys that a fix or a new partition made are not among those tried.
fn reported(world: &mut World) -> BTreeSet<String> {
    let names =
        world.db.run("SELECT substring(object, '[^.]*$') FROM promise_breaks WHERE severity = 'breach'");
    names.into_iter().filter(|name| !name.contains('_')).collect()
}

fn create(world: &mut World) -> Family {
    let shape = world.pick(&["plain", "inherited", "partitioned", "subpartitioned"]);
    let is_partitioned = shape.ends_with("partitioned");
    let referenced = if world.random.bool() {
        world.run("CREATE TABLE r (id int PRIMARY KEY)");
        vec!["r"]
    } else {
        world.run("CREATE TABLE r (id int PRIMARY KEY) PARTITION BY RANGE (id)");
        world.run("CREATE TABLE r1 PARTITION OF r FOR VALUES FROM (0) TO (10); CREATE TABLE far.r2 PARTITION OF r DEFAULT");
        vec!["r", "r1", "r2"]
    };
    let (columns, partitioning) =
        (COLUMNS.join(", "), if is_partitioned { "PARTITION BY LIST (k)" } else { "" });
    world.run(format!("INSERT INTO r VALUES (1), (11); CREATE TABLE t ({columns}) {partitioning}"));
    let root =
        Table { name: "t".into(), lineage: vec!["t".into()], place: (!is_partitioned).then_some((0, 0)) };
    let mut family = Family { tables: vec![root], is_partitioned, referenced, keys: Vec::new(), names: 0 };
    if shape == "subpartitioned" {
        world.run("CREATE TABLE mid PARTITION OF t FOR VALUES IN (0) PARTITION BY LIST (s)");
        family.tables.push(Table {
            name: "mid".into(),
            lineage: vec!["mid".into(), "t".into()],
            place: None,
        });
    }
    for _ in 0..if shape == "plain" { 0 } else { world.random.usize(1..4) } {
        family.add_child(world);
    }
    let action = world.pick(&["", "ON DELETE RESTRICT ON UPDATE RESTRICT", "DEFERRABLE INITIALLY DEFERRED"]);
    for table in &family.tables[..if is_partitioned || world.one_in(4) { 1 } else { family.tables.len() }] {
        world.run(format!(
            "ALTER TABLE {} ADD CONSTRAINT fk FOREIGN KEY (ref) REFERENCES r {action}",
            table.name
        ));
    }
    world.run("ALTER TABLE t ADD CONSTRAINT positive CHECK (amount > 0)");
    world.run("CREATE TRIGGER guard AFTER INSERT ON t FOR EACH ROW WHEN (NEW.amount = 666) EXECUTE FUNCTION lab.refuse()");
    world.run("CREATE RULE skip AS ON INSERT TO t WHERE NEW.amount = 777 DO INSTEAD NOTHING");
    family
}

pub fn play(world: &mut World) -> bool {
    let mut family = create(world);
    let mut is_broken = false;
    for _ in 0..2 {
        for _ in 0..world.random.usize(1..7) {
            family.change(world);
        }
        let (observed, reported) = (family.observed(world), reported(world));
        world.require(observed == reported, &format!("got through: {observed:?}, reported: {reported:?}"));
        is_broken = !observed.is_empty();
    }
    is_broken
}
