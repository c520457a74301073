//! Stands where `linux/` would on other systems.

pub(crate) fn run(_: &super::Request) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("`run` needs x86-64 Linux with glibc")
}
