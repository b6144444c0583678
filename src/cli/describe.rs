//! `kjit completions` and `kjit manual`, both made from the definitions of the arguments.

use std::io;
use std::path::Path;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use super::output;
use crate::{Error, Result};

/// Print a script that completes kjit's arguments in a shell
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn completions(arguments: Completions, mut command: Command) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "kjit", &mut script);
    output::print(script).map(|()| 0)
}

pub fn manual(command: Command) -> Result<u8> {
    let page = one_page(command).map_err(|cause| Error::io("write", Path::new("kjit.1"), cause))?;
    output::print(page).map(|()| 0)
}

/// The command's page, with a section in it for each subcommand.
fn one_page(command: Command) -> io::Result<Vec<u8>> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (mut page, man) = (Vec::new(), Man::new(command.clone()));
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let (mut parts, man) = (Vec::new(), Man::new(subcommand.clone()));
        man.render_synopsis_section(&mut parts)?;
        man.render_description_section(&mut parts)?;
        man.render_options_section(&mut parts)?;
        if subcommand.get_after_help().is_some() {
            man.render_extra_section(&mut parts)?;
        }
        page.extend(format!(".SH \"KJIT {}\"\n", subcommand.get_name().to_uppercase()).bytes());
        page.extend(String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ").bytes());
    }
    Ok(page)
}
