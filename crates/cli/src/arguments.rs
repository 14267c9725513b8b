//! The command line.

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

use crate::connection::Address;

/// As for psql, `-h` is the host.
#[derive(Parser)]
#[command(version, about, long_about = None, disable_help_flag = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Print help
    #[arg(long, short = '?', global = true, action = ArgAction::Help)]
    help: Option<bool>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the broken promises of one or more databases
    #[command(after_help = "Exits with 0 if the promises are kept, 1 if one is broken, \
        and 2 if a database could not be judged.")]
    Scan(Scan),
}

#[derive(Args)]
pub struct Scan {
    /// A database's name, URL or connection string; give it again for more
    #[arg(short, long = "dbname", value_name = "DATABASE")]
    pub databases: Vec<String>,

    /// Scan every database of the server that this role may connect to
    #[arg(long)]
    pub all_databases: bool,

    /// The server's host or socket directory
    #[arg(short, long)]
    host: Option<String>,

    /// The server's port
    #[arg(short, long)]
    port: Option<String>,

    /// The role to connect as; it needs no privilege
    #[arg(short = 'U', long)]
    username: Option<String>,

    /// Scan this schema alone, by its name as stored
    #[arg(short = 'n', long)]
    pub schema: Option<String>,

    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,

    /// The mildest finding that makes the exit code 1
    #[arg(long, value_enum, default_value_t = FailOn::Breach)]
    pub fail_on: FailOn,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Breach,
    Gap,
    Never,
}

impl Scan {
    pub fn addresses(&self) -> Vec<Address> {
        let address = |database: Option<&String>| Address {
            database: database.cloned(),
            sibling: None,
            host: self.host.clone(),
            port: self.port.clone(),
            user: self.username.clone(),
        };
        match self.databases.as_slice() {
            [] => vec![address(None)],
            databases => databases.iter().map(Some).map(address).collect(),
        }
    }
}
