//! A whole run of the client against other linters, and on many databases.
//!
//! Neither splinter's script nor an application's schema is ours to ship, so SPLINTER and APPLICATION name them.

use std::process::{Command, Stdio};

use server_tests::{Cluster, python_tool};

use crate::{catalog, client, file, interleaved, load, milliseconds};

const ROLES: &str = "SELECT 'CREATE ROLE ' || name FROM unnest('{anon,authenticated}'::text[]) name WHERE to_regrole(name) IS NULL \\gexec";

/// The peer's time, the client's, and their ratio, as three cells.
fn against(cluster: &Cluster, peer: &mut Command, codes: &[i32]) -> String {
    peer.stdout(Stdio::null());
    let (theirs, ours) = interleaved(5, |is_ours| match is_ours {
        true => milliseconds(|| client(cluster, &[])),
        false => milliseconds(|| assert!(codes.contains(&peer.status().unwrap().code().unwrap()))),
    });
    format!("{ours:.0} ms | {theirs:.0} ms | {:.1}", theirs / ours)
}

pub fn run() {
    let (splinter, application) = (file("SPLINTER"), file("APPLICATION"));
    println!(
        "\n| Catalog | Client | splinter | Times faster | Client | pgrls lint | Times faster |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let compare = |description: &str, cluster: Cluster| {
        cluster.psql("postgres", &format!("DROP EXTENSION pg_promise_guard; {ROLES}")).unwrap();
        let by_splinter = splinter.as_ref().map(|script| {
            against(&cluster, cluster.psql_command("postgres", "postgres").args(["-1", "-f", script]), &[0])
        });
        let schemas =
            "SELECT string_agg(nspname, ',') FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'";
        let mut pgrls = cluster.client(python_tool("pgrls"));
        pgrls.args([
            "lint",
            "--database-url",
            "postgresql://",
            "--schemas",
            &cluster.connect().value(schemas),
        ]);
        let by_pgrls = against(&cluster, &mut pgrls, &[0, 1]);
        println!("| {description} | {} | {by_pgrls} |", by_splinter.as_deref().unwrap_or(" | | "));
    };
    if let Some(script) = application {
        compare("The application", load(&std::fs::read(script).unwrap(), &[]));
    }
    compare("2,500 tables, a few broken", catalog("few_broken", 2_500));
    compare("2,500 tables with row security, a view on each", catalog("row_security", 2_500));
}

pub fn fleet() {
    let cluster = catalog("few_broken", 20);
    cluster.psql("postgres", "DROP EXTENSION pg_promise_guard").unwrap();
    let copies =
        "SELECT format('CREATE DATABASE d%s TEMPLATE postgres', n) FROM generate_series(2, 100) n \\gexec";
    cluster.psql("template1", copies).unwrap();
    let (one, all) = interleaved(11, |is_all| {
        milliseconds(|| client(&cluster, if is_all { &["--all-databases"] } else { &[] }))
    });
    println!("\n| Databases of 20 tables | One | 100 | Ratio |\n|---|--:|--:|--:|");
    println!("| A whole run of the client | {one:.1} ms | {all:.0} ms | {:.0} |", all / one);
}
