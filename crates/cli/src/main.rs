use std::io::{BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use promise_guard::arguments::{Arguments, Command, Format};
use promise_guard::{report, scan};

fn main() -> ExitCode {
    // A scan that panics is reported as a database that could not be judged.
    std::panic::set_hook(Box::new(|_| {}));
    let Command::Scan(arguments) = Arguments::parse().command;
    let databases = scan::run(&arguments);
    let mut out = BufWriter::new(std::io::stdout().lock());
    let written = match arguments.format {
        Format::Text => report::text(&mut out, &databases),
        Format::Json => report::json(&mut out, &databases),
    };
    match written.and_then(|()| out.flush()) {
        // A reader such as `head` may leave early, and the verdict still stands.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("promise-guard: cannot write the report: {error}");
            ExitCode::from(2)
        }
        _ => scan::exit_code(&databases, arguments.fail_on).into(),
    }
}
