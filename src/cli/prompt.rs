//! Asking the person at the terminal. Without a terminal nothing is asked, and the answer is no.

use std::io::{self, IsTerminal, Write};

use nix::sys::termios::{FlushArg, tcflush};

use super::{Error, Result};
use crate::text::safe;

/// Returns whether there is a terminal to ask on.
pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Passes only on a typed yes.
pub fn confirm(question: &str) -> Result {
    agreed(matches!(ask(&format!("{question} [y/N]"))?.to_lowercase().as_str(), "y" | "yes"))
}

/// Passes only when `expected` is typed. It is for large or lasting acts.
pub fn confirm_by_typing(question: &str, expected: &str) -> Result {
    let answer = ask(&format!("{question} Type {expected} to go ahead:"))?;
    agreed(answer.replace(',', "") == expected.replace(',', ""))
}

fn agreed(yes: bool) -> Result {
    if yes { Ok(()) } else { Err(Error::failed("not confirmed, so nothing was done.")) }
}

fn ask(question: &str) -> Result<String> {
    if !is_possible() {
        return Err(Error::failed(
            "there is no terminal to ask on, so nothing was done. Pass --yes to go ahead.",
        ));
    }
    // What was typed or pasted before the question is not its answer.
    let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
    let mut answer = String::new();
    write!(io::stderr(), "{} ", safe(question))
        .and_then(|()| io::stdin().read_line(&mut answer))
        .map_err(|error| Error::failed(format!("cannot read the answer, so nothing was done: {error}")))?;
    Ok(answer.trim().to_owned())
}
