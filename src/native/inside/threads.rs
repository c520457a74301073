//! Where this process's threads are. None is signalled, since that would cut its system calls short.

use std::path::PathBuf;

use crate::memory::FrozenCopy;
use crate::native::process::Thread;

/// A thread's folder in `/proc`, and what the kernel says that it waits in.
pub(super) struct Waiting(PathBuf, String);

fn read(folder: &std::path::Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap_or_default().trim_end().to_owned()
}

pub(super) fn others() -> Vec<Waiting> {
    let own = std::fs::read_link("/proc/thread-self").unwrap_or_default();
    let folders =
        std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten().map(|entry| entry.path());
    let others = folders.filter(|folder| folder.file_name() != own.file_name());
    others.map(|folder| Waiting(folder.clone(), read(&folder, "syscall"))).collect()
}

/// Of a thread that waited before and after the fork, the kernel tells the stack pointer and the code. Of others, nothing.
pub(super) fn at_fork(copy: &FrozenCopy, before: Vec<Waiting>) -> Vec<Thread> {
    let [rbx, rbp, rsp, r12, r13, r14, r15, rip, control_block] = copy.registers.map(Some);
    let own = [None, None, None, rbx, None, None, rbp, rsp, None, None, None, None, r12, r13, r14, r15, rip];
    let others = before.into_iter().map(|Waiting(folder, call)| {
        let mut numbers =
            call.rsplit(' ').map(|number| u64::from_str_radix(number.strip_prefix("0x")?, 16).ok());
        let mut registers = [None; 17];
        if call == read(&folder, "syscall") {
            (registers[16], registers[7]) = (numbers.next().flatten(), numbers.next().flatten());
        }
        Thread::new(read(&folder, "comm"), registers, None)
    });
    [Thread::new(read("/proc/thread-self".as_ref(), "comm"), own, control_block)]
        .into_iter()
        .chain(others)
        .collect()
}
