use std::process::ExitCode;

use promise_guard::arguments::Arguments;
use promise_guard::{commands, libpq};

fn main() -> ExitCode {
    libpq::set_defaults();
    // A panic is reported as what could not be judged.
    std::panic::set_hook(Box::new(|_| {}));
    ExitCode::from(commands::run(Arguments::read().command) as u8)
}
