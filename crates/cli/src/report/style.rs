//! Colour, where standard output is a terminal and NO_COLOR is not set.

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;

#[derive(Clone, Copy)]
pub struct Style {
    has_colour: bool,
}

impl Style {
    pub fn for_stdout() -> Style {
        Style { has_colour: AutoStream::choice(&std::io::stdout()) != ColorChoice::Never }
    }

    fn paint(self, style: anstyle::Style, text: &str) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.into() }
    }

    pub fn bold(self, text: &str) -> String {
        self.paint(anstyle::Style::new().bold(), text)
    }

    pub fn bad(self, text: &str) -> String {
        self.paint(AnsiColor::Red.on_default().bold(), text)
    }

    pub fn doubtful(self, text: &str) -> String {
        self.paint(AnsiColor::Yellow.on_default().bold(), text)
    }

    pub fn good(self, text: &str) -> String {
        self.paint(AnsiColor::Green.on_default().bold(), text)
    }
}
