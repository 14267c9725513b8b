//! Tests that run inside a backend, for what SQL cannot observe. The rest are in tests/.

#[pgrx::pg_schema]
#[allow(clippy::module_inception)]
mod tests {
    use pgrx::prelude::*;
    use promise_guard_core::checks::Severity;

    use crate::error::Error;
    use crate::{pg, verdict};

    fn value(sql: &str) -> String {
        pg::execute(sql, &[]).unwrap_or_default()
    }

    #[pg_test]
    fn an_orphan_gets_in_and_the_scan_says_so() {
        value(
            "CREATE SCHEMA app CREATE TABLE r (a int PRIMARY KEY) CREATE TABLE t (a int CONSTRAINT fk REFERENCES r)",
        );
        let orphan = || {
            pg::subtransaction(|_| value("INSERT INTO app.t VALUES (7)")).map_err(|error| error.sqlstate())
        };
        assert_eq!(orphan(), Err("23503".into()));
        assert_eq!(verdict::judge(Some("app")).unwrap().findings, []);

        value("ALTER TABLE app.t DISABLE TRIGGER ALL");
        assert!(orphan().is_ok());
        let [finding] = verdict::judge(Some("app")).unwrap().findings.try_into().unwrap();
        assert_eq!(
            (finding.severity, finding.kind.name(), &*finding.object),
            (Severity::Breach, "disabled_fk_trigger", "app.fk")
        );

        value(&finding.fix.unwrap());
        assert_eq!(orphan(), Err("23503".into()));
    }

    #[pg_test]
    fn an_error_undoes_settings_roles_and_snapshots() {
        let state = || {
            value(
                "SELECT concat(current_setting('work_mem'), current_user, current_setting('transaction_read_only'))",
            )
        };
        let (before, monitor) = (state(), value("SELECT 'pg_monitor'::regrole::oid").parse().unwrap());
        let failure = pg::subtransaction::<()>(|inside| {
            inside.forbid_writes();
            inside.become_role(monitor);
            pg::with_settings(&[("work_mem", "77")], || {
                assert_eq!(state(), "77kBpg_monitoron");
                pg::current_catalog(|| pg::raise(Error::UnknownRole("100%s".into())))
            })
        });
        let report = failure.unwrap_err();
        assert_eq!((&*report.sqlstate(), &*report.message), ("42704", "role \"100%s\" does not exist"));
        assert_eq!(state(), before);
    }

    #[pg_test]
    fn too_much_memory_fails_only_the_call() {
        let scan = || pg::subtransaction(|_| verdict::judge(None).is_ok()).map_err(|error| error.sqlstate());
        // It is never written to, so it takes no real memory.
        let ballast = std::hint::black_box(Vec::<u8>::with_capacity(1 << 30));
        assert_eq!(scan(), Err("54000".into()));
        drop(ballast);
        assert_eq!(scan(), Ok(true));
    }

    #[pg_test]
    fn a_deadline_that_passes_outside_a_statement_leaves_no_cancel_behind() {
        let ((), stop) = pg::with_deadline(1, || std::thread::sleep(std::time::Duration::from_millis(200)));
        assert!(stop == Some(pg::Stop::Deadline));
        assert_eq!(value("SELECT count(*) FROM generate_series(1, 1000)"), "1000");
    }
}
