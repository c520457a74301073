//! Starts the program with our `malloc`.

use std::ffi::{CString, OsString};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::process::Command;

use anyhow::{Context, Result};
use heapwalk::toolkit::native::{LIBRARY, PRELOADED_NAME};

use super::program;
use super::system::{self, Id, Signals};

/// The command line of a program that we can see into.
pub(super) struct Launch {
    command: Command,
    /// The loader opens it through `/proc`, again after each `exec`.
    _file: File,
}

impl Launch {
    pub(super) fn prepare(words: &[OsString]) -> Result<Self> {
        let name = words[0].to_string_lossy();
        let path = program::path_of(&words[0])
            .with_context(|| format!("{name}: there is no such program on the PATH"))?;
        program::check(&path).with_context(|| format!("cannot see into {name}"))?;
        let others = std::env::var_os("LD_PRELOAD").filter(|others| !others.is_empty());

        let mut file = system::file_in_memory(&CString::new(PRELOADED_NAME)?)?;
        file.write_all(LIBRARY)?;
        let mut libraries = OsString::from(format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()));
        libraries.extend(others.iter().flat_map(|others| [":".as_ref(), others.as_os_str()]));
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .env("LD_PRELOAD", libraries)
            .env("HEAPWALK_RUN", std::process::id().to_string());
        Ok(Self { command, _file: file })
    }

    /// The program gets the signals blocked and ignored that we were given.
    pub(super) fn start(&mut self, blocked: Signals) -> Result<Id> {
        blocked.block_only_in(&mut self.command);
        // If this stayed ignored, the kernel would throw the program's status away.
        if system::restore_default(libc::SIGCHLD) {
            system::ignore_in(&mut self.command, libc::SIGCHLD);
        }
        if system::was_broken_pipe_ignored() {
            system::ignore_in(&mut self.command, libc::SIGPIPE);
        }
        let child = self
            .command
            .spawn()
            .with_context(|| format!("cannot run {}", self.command.get_program().to_string_lossy()))?;
        Ok(child.id() as Id)
    }
}
