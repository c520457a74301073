/* Turns a fault in load_*.S into a return value, and passes every other on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))

#if defined __x86_64__
#define NEXT_INSTRUCTION uc_mcontext.gregs[REG_RIP]
#else
#define NEXT_INSTRUCTION uc_mcontext.pc
#endif

extern HIDDEN const char heapwalk_guard_begin[], heapwalk_guard_failed[];

/* What the host had installed before us. `action` is written once, before our
 * handler can run. */
struct displaced {
    struct sigaction action;
    atomic_bool is_reset;
};

static struct displaced displaced_segv, displaced_bus;

static struct displaced *displaced_for(int signal) {
    return signal == SIGSEGV ? &displaced_segv : &displaced_bus;
}

/* Asks the kernel: the sigaction of a sanitizer or of the JVM's libjsig can
 * report a handler that it never installed. */
static uintptr_t installed_handler(int signal) {
    struct {
        uintptr_t handler, flags, restorer, mask;
    } action;
    if (syscall(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask) != 0)
        return (uintptr_t)SIG_ERR;
    /* A host that saves and restores us through signal() drops our flags. */
    bool is_function = action.handler > (uintptr_t)SIG_IGN;
    if (is_function && (action.flags & (SA_SIGINFO | SA_RESETHAND)) != SA_SIGINFO)
        return (uintptr_t)SIG_ERR;
    return action.handler;
}

static void on_signal(int signal, siginfo_t *info, void *context);

static void install_handler(int signal) {
    /* Run on the stack that the host's handler asked for. Rust, Go and OCaml
     * need the alternate one for overflows, and others may not fit on it. */
    const struct sigaction *host = &displaced_for(signal)->action;
    bool is_function = host->sa_handler != SIG_DFL && host->sa_handler != SIG_IGN;
    int inherited = is_function ? host->sa_flags & (SA_ONSTACK | SA_RESTART) : SA_ONSTACK | SA_RESTART;
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | inherited};
    sigemptyset(&ours.sa_mask);
    sigaction(signal, &ours, NULL);
}

static bool is_fault(const siginfo_t *info) {
    return info->si_code > 0; /* kill, raise and sigqueue give 0 or less */
}

static void die_by_default(int signal, const siginfo_t *info) {
    struct sigaction fatal = {.sa_handler = SIG_DFL};
    sigaction(signal, &fatal, NULL);
    /* A fault repeats on return, so the core shows the true culprit. */
    if (!is_fault(info))
        raise(signal);
}

/* Blocks what the kernel would have blocked for the host's handler. */
static void adopt_mask(int signal, const struct sigaction *action, const ucontext_t *context) {
    sigset_t mask = action->sa_mask;
    for (int other = 1; other <= 64; other++)
        if (sigismember(&context->uc_sigmask, other) == 1)
            sigaddset(&mask, other);
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void forward(int signal, siginfo_t *info, ucontext_t *context) {
    struct displaced *host = displaced_for(signal);
    const struct sigaction *action = &host->action;
    bool is_reset = action->sa_flags & SA_RESETHAND ? atomic_exchange(&host->is_reset, true)
                                                    : atomic_load(&host->is_reset);
    if (is_reset || action->sa_handler == SIG_DFL) {
        die_by_default(signal, info);
        return;
    }
    if (action->sa_handler == SIG_IGN) {
        if (is_fault(info))
            die_by_default(signal, info);
        return;
    }

    bool was_ours = installed_handler(signal) == (uintptr_t)on_signal;
    adopt_mask(signal, action, context);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signal, info, context);
    else
        action->sa_handler(signal);

    /* Rust and OCaml 4 answer a signal that is not theirs by restoring the
     * default. If the process lives on, a walk in progress still needs us. */
    if (was_ours && installed_handler(signal) == (uintptr_t)SIG_DFL) {
        atomic_store(&host->is_reset, true);
        install_handler(signal);
    }
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    ucontext_t *interrupted = context;
    uintptr_t at = interrupted->NEXT_INSTRUCTION;
    if (is_fault(info) && at >= (uintptr_t)heapwalk_guard_begin && at < (uintptr_t)heapwalk_guard_failed) {
        interrupted->NEXT_INSTRUCTION = (uintptr_t)heapwalk_guard_failed;
        return;
    }
    int saved_errno = errno;
    forward(signal, info, context);
    errno = saved_errno;
}

/* Keeps dlclose from unmapping the handler. It runs while the library is being
 * loaded, because a forked child may find the loader in the middle of a change. */
__attribute__((constructor)) static void stay_loaded(void) {
    extern HIDDEN __attribute__((weak)) const ElfW(Ehdr) __ehdr_start;
    bool is_in_program = &__ehdr_start && (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
    Dl_info image;
    if (!is_in_program && dladdr(heapwalk_guard_begin, &image) &&
        !dlopen(image.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

/* The id of the process in which a thread is installing the handler, or one of
 * these. A lock would block a child that was forked meanwhile. */
enum { NOT_BEGUN = 0, FINISHED = -1 };
static _Atomic pid_t installer;

/* For a child with one thread, which has put back the default actions. */
HIDDEN void heapwalk_guard_forget(void) {
    atomic_store(&installer, NOT_BEGUN);
}

static void install_once(void) {
    pid_t process = getpid(), expected = NOT_BEGUN;
    if (atomic_compare_exchange_strong(&installer, &expected, process)) {
        if (sigaction(SIGSEGV, NULL, &displaced_segv.action) == 0)
            install_handler(SIGSEGV);
        if (sigaction(SIGBUS, NULL, &displaced_bus.action) == 0)
            install_handler(SIGBUS);
        atomic_store(&installer, FINISHED);
    }
    /* In a sandbox the losers of the race have no other way to read. They give up
     * after about a second, since a runtime may have stopped the winner. */
    for (int turn = 0; turn < 1000 && atomic_load(&installer) == process; turn++)
        nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
}

/* Whether this thread may call load_*.S now. Installs the handler at first use,
 * because OCaml 4 overwrites one that is there when it starts. Never installs
 * twice: a later handler may chain to ours, and we would then loop. */
HIDDEN bool heapwalk_guard_arm(void) {
    if (atomic_load(&installer) != FINISHED)
        install_once();
    /* The kernel kills a thread that faults with the signal blocked. */
    sigset_t blocked;
    return installed_handler(SIGSEGV) == (uintptr_t)on_signal &&
           installed_handler(SIGBUS) == (uintptr_t)on_signal &&
           pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 &&
           !sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGBUS);
}
