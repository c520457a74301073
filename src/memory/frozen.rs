//! A copy of this process that stands still, to be read at leisure. The process pauses only for the fork.
//!
//! The copy runs nothing but the few lines here. So it needs no lock, and no handler of the host's runs for it.
#![allow(unsafe_code)]

use std::arch::asm;
use std::mem::MaybeUninit;
use std::{io, ptr};

/// It is killed when this is dropped, or when the thread that made it ends.
#[derive(Debug)]
pub(crate) struct FrozenCopy {
    id: libc::pid_t,
    /// Of the thread that made it: rbx, rbp, rsp, r12 to r15, rip, and the address of its control block.
    pub(crate) registers: [u64; 9],
}

impl FrozenCopy {
    #[inline(never)]
    pub(crate) fn of_this_process() -> io::Result<Self> {
        let (mut registers, mut all, mut before) = ([0u64; 9], MaybeUninit::uninit(), MaybeUninit::uninit());
        // SAFETY: the assembly writes only `registers`. Each mask is filled before it is read. The child
        // has only this thread, and makes only system calls, from which it never returns.
        let (id, error) = unsafe {
            asm!(
                "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], rsp", "mov [rdi + 24], r12", "mov [rdi + 32], r13",
                "mov [rdi + 40], r14", "mov [rdi + 48], r15", "lea rax, [rip]", "mov [rdi + 56], rax", "mov rax, fs:[0]",
                "mov [rdi + 64], rax",
                in("rdi") registers.as_mut_ptr(), out("rax") _, options(nostack, preserves_flags),
            );
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
            let parent = libc::getpid();
            // With the files shared, it keeps no socket open. With no signal for its end, the host's `wait` does not see it.
            let id = libc::syscall(
                libc::SYS_clone,
                libc::CLONE_FILES as libc::c_long,
                0usize,
                0usize,
                0usize,
                0usize,
            );
            if id == 0 {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                while libc::getppid() == parent {
                    libc::syscall(libc::SYS_pause);
                }
                libc::_exit(0);
            }
            let error = io::Error::last_os_error();
            libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
            (id as libc::pid_t, error)
        };
        if id < 0 {
            return Err(error);
        }
        let copy = Self { id, registers };
        // If memory runs out, the kernel should end the copy and not the program.
        _ = std::fs::write(format!("/proc/{id}/oom_score_adj"), "1000");
        Ok(copy)
    }

    pub(crate) fn id(&self) -> u32 {
        self.id as u32
    }
}

impl Drop for FrozenCopy {
    fn drop(&mut self) {
        // SAFETY: these touch no memory. The id is our own child's, which nobody else waits for.
        unsafe {
            libc::kill(self.id, libc::SIGKILL);
            while libc::waitpid(self.id, ptr::null_mut(), libc::__WCLONE) < 0
                && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
            {}
        }
    }
}
