/* The only instructions that touch foreign memory (x86-64, System V).
 *
 * Both routines are leaves that leave the stack and the callee-saved registers
 * alone. So wherever one faults, handler.c can resume it at
 * heapwalk_guard_failed, which returns to the same caller. */

#define LABEL(name) .globl name; .hidden name; name:
#define FUNCTION(name) .p2align 4; .type name, @function; LABEL(name) endbr64

    .text
    .cfi_startproc
LABEL(heapwalk_guard_begin)

/* bool heapwalk_guard_head(uint64_t out[6], uintptr_t from) */
FUNCTION(heapwalk_guard_head)
    /* A collector leaves related closures in a row, and a chain of them gives
     * the walk no address to prefetch. */
    prefetcht0 320(%rsi)
    .irp offset, 0, 16, 32
    movups \offset(%rsi), %xmm0
    movups %xmm0, \offset(%rdi)
    .endr
    movl $1, %eax
    ret
    .size heapwalk_guard_head, . - heapwalk_guard_head

/* bool heapwalk_guard_copy(void *out, uintptr_t from, size_t length)
 * Moves whole words, so that a pointer being overwritten is never seen torn. */
FUNCTION(heapwalk_guard_copy)
    jmp 2f
1:  movq (%rsi), %rax
    movq %rax, (%rdi)
    addq $8, %rsi
    addq $8, %rdi
2:  subq $8, %rdx
    jae 1b
    addq $8, %rdx
    jz 4f
3:  movzbl -1(%rsi,%rdx), %eax
    movb %al, -1(%rdi,%rdx)
    decq %rdx
    jnz 3b
4:  movl $1, %eax
    ret
    .size heapwalk_guard_copy, . - heapwalk_guard_copy

/* Also the end of the guarded region. */
LABEL(heapwalk_guard_failed)
    xorl %eax, %eax
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
