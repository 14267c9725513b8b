//! A comparison with a snapshot, against what the server lets through before and after random DDL.

use crate::World;
use crate::ddl::{build, getting_through, harmless, risky};

pub fn play(world: &mut World) -> bool {
    build(world);
    let before = getting_through(world);
    world.run("CREATE TABLE far.before AS SELECT promise_guard.snapshot('app')");
    let comparison = "promise_guard.compare((TABLE far.before))";
    for _ in 0..world.random.usize(1..4) {
        let sql = harmless(world);
        world.attempt(sql);
    }
    let noise = world.db.run(&format!("SELECT detail FROM {comparison}"));
    world.require(noise.is_empty(), &format!("harmless DDL gave {noise:?}"));

    for _ in 0..world.random.usize(1..4) {
        let sql = risky(world);
        world.attempt(sql);
    }
    let opened =
        getting_through(world).into_iter().filter(|probe| !before.contains(probe)).collect::<Vec<_>>();
    // Deliberate: a CHECK that gave way to another on the same column is a gap.
    let is_reported = world.db.holds(&format!(
        "SELECT count(*) > 0 FROM (SELECT * FROM {comparison} UNION ALL TABLE promise_breaks) f
         WHERE severity = 'breach' OR detail LIKE 'CHECK % became CHECK %'"
    ));
    world.require(
        opened.is_empty() || is_reported,
        &format!("nothing is reported, and now this gets through: {opened:?}"),
    );

    let fixes = format!("SELECT fix FROM {comparison} WHERE fix IS NOT NULL");
    let script = world.db.value(&fixes);
    let outcome = world.cluster.psql("postgres", &script);
    let left = world.db.value(&fixes);
    world.require(
        outcome.is_ok() && left.is_empty(),
        &format!("{script}\ngave {outcome:?}, and left\n{left}"),
    );
    !opened.is_empty()
}
