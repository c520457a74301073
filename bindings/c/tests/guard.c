/* The guard inside hosts that have their own ideas about signals. */
#define _GNU_SOURCE
#include <heapwalk.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "check.h"

static void *volatile const wild = (void *)0x1000;
static sigjmp_buf recovery;
static volatile int host_calls;
static void *volatile fault_address;
static sigset_t mask_in_handler;

static void reads_work(void) {
    char copy[9] = {0};
    CHECK(heapwalk_read("heapwalk", copy, 8) == HEAPWALK_OK && strcmp(copy, "heapwalk") == 0);
    CHECK(heapwalk_read(wild, copy, 8) == HEAPWALK_UNREADABLE);
    CHECK(strcmp(heapwalk_last_error(), "cannot read memory at 0x1000") == 0);
}

static void fault(void) {
    (void)*(volatile char *)wild;
}

static void fault_and_recover(void) {
    if (!sigsetjmp(recovery, 1))
        fault();
}

static void recovering_handler(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    host_calls++;
    fault_address = info->si_addr;
    sigprocmask(SIG_BLOCK, NULL, &mask_in_handler);
    siglongjmp(recovery, 1);
}

static void counting_handler(int signal) {
    (void)signal;
    host_calls++;
}

static struct sigaction install(void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, previous;
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGUSR1);
    CHECK(sigaction(SIGSEGV, &action, &previous) == 0);
    return previous;
}

static void nothing_is_installed_before_first_use(void) {
    struct sigaction found;
    CHECK(sigaction(SIGSEGV, NULL, &found) == 0 && found.sa_handler == SIG_DFL);
    reads_work();
    CHECK(sigaction(SIGSEGV, NULL, &found) == 0 && found.sa_handler != SIG_DFL && found.sa_flags & SA_ONSTACK);
}

static void a_foreign_fault_is_fatal_by_default(void) {
    reads_work();
    FATAL(fault());
}

static void a_sent_signal_is_fatal_by_default(void) {
    reads_work();
    FATAL(raise(SIGBUS));
}

static void an_ignored_signal_stays_ignored(void) {
    signal(SIGSEGV, SIG_IGN);
    reads_work();
    raise(SIGSEGV);
    reads_work();
}

static void a_fault_cannot_be_ignored(void) {
    an_ignored_signal_stays_ignored();
    FATAL(fault());
}

/* As OCaml 4's is, when its program first walks. */
static void an_earlier_handler_gets_its_faults_and_its_mask(void) {
    install(recovering_handler, 0);
    reads_work();
    CHECK(host_calls == 0);
    fault_and_recover();
    CHECK(host_calls == 1 && fault_address == wild);
    CHECK(sigismember(&mask_in_handler, SIGUSR1) && sigismember(&mask_in_handler, SIGSEGV));
    reads_work();
    CHECK(host_calls == 1);
}

static void an_earlier_handler_keeps_nodefer(void) {
    install(recovering_handler, SA_NODEFER);
    reads_work();
    fault_and_recover();
    CHECK(host_calls == 1 && !sigismember(&mask_in_handler, SIGSEGV));
}

static bool was_on_alternate_stack;

static void stack_noting_handler(int signal, siginfo_t *info, void *context) {
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    was_on_alternate_stack = stack.ss_flags & SS_ONSTACK;
    recovering_handler(signal, info, context);
}

static bool runs_on_alternate_stack(int flags) {
    static char stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    install(stack_noting_handler, flags);
    reads_work();
    fault_and_recover();
    CHECK(host_calls == 1);
    return was_on_alternate_stack;
}

static void an_earlier_handler_keeps_the_alternate_stack(void) {
    CHECK(runs_on_alternate_stack(SA_ONSTACK));
}

static void an_earlier_handler_keeps_the_ordinary_stack(void) {
    CHECK(!runs_on_alternate_stack(0));
}

static void an_earlier_handler_without_siginfo(void) {
    signal(SIGBUS, counting_handler);
    reads_work();
    raise(SIGBUS);
    CHECK(host_calls == 1);
}

static void an_earlier_one_shot_handler_runs_once(void) {
    install(recovering_handler, SA_RESETHAND);
    reads_work();
    fault_and_recover();
    CHECK(host_calls == 1);
    reads_work();
    FATAL(fault_and_recover());
}

/* As OCaml 4's is, when it starts after a walk. */
static void a_later_handler_is_left_alone(void) {
    reads_work();
    install(recovering_handler, 0);
    reads_work();
    CHECK(host_calls == 0);
    fault_and_recover();
    CHECK(host_calls == 1);
}

static struct sigaction chained;

static void chaining_handler(int signal, siginfo_t *info, void *context) {
    host_calls += 10;
    chained.sa_sigaction(signal, info, context);
}

static void a_later_handler_may_chain_to_ours(void) {
    install(recovering_handler, 0);
    reads_work();
    chained = install(chaining_handler, 0);
    reads_work();
    fault_and_recover();
    CHECK(host_calls == 11);
}

static void our_handler_restored_without_its_flags(void) {
    reads_work();
    sysv_signal(SIGSEGV, signal(SIGSEGV, SIG_DFL));
    reads_work();
    reads_work();
}

int main(void) {
    RUN(nothing_is_installed_before_first_use);
    RUN_UNTIL(SIGSEGV, a_foreign_fault_is_fatal_by_default);
    RUN_UNTIL(SIGBUS, a_sent_signal_is_fatal_by_default);
    RUN(an_ignored_signal_stays_ignored);
    RUN_UNTIL(SIGSEGV, a_fault_cannot_be_ignored);
    RUN(an_earlier_handler_gets_its_faults_and_its_mask);
    RUN(an_earlier_handler_keeps_nodefer);
    RUN(an_earlier_handler_keeps_the_alternate_stack);
    RUN(an_earlier_handler_keeps_the_ordinary_stack);
    RUN(an_earlier_handler_without_siginfo);
    RUN_UNTIL(SIGSEGV, an_earlier_one_shot_handler_runs_once);
    RUN(a_later_handler_is_left_alone);
    RUN(a_later_handler_may_chain_to_ours);
    RUN(our_handler_restored_without_its_flags);
    return report();
}
