/* The only instructions that touch foreign memory, on x86-64.
 *
 * The routines are leaves that leave the stack alone, and return 1 in eax. So
 * wherever one faults, handler.c can resume it at heapwalk_guard_failed, which
 * returns 0 to the same caller. src/memory/guard/ lists the registers that each may change. */

#define LABEL(name) .globl name; .hidden name; name:
#define FUNCTION(name) .p2align 4; .type name, @function; LABEL(name)

    .text
    .cfi_startproc
LABEL(heapwalk_guard_begin)

/* Copies six words from rsi to rdi. */
FUNCTION(heapwalk_guard_head)
    /* A collector leaves related objects in a row, and a chain of them gives
     * the walk no address to prefetch. */
    prefetcht0 320(%rsi)
    .irp offset, 0, 16, 32
    movups \offset(%rsi), %xmm0
    movups %xmm0, \offset(%rdi)
    .endr
    movl $1, %eax
    ret
    .size heapwalk_guard_head, . - heapwalk_guard_head

/* Copies rdx bytes from rsi to rdi. Moves whole words, so that a pointer being
 * overwritten is never seen torn. */
FUNCTION(heapwalk_guard_copy)
    cmpq $32, %rdx
    jb 2f
    prefetcht0 1536(%rsi)
0:  movups (%rsi), %xmm0
    movups %xmm0, (%rdi)
    movups 16(%rsi), %xmm0
    movups %xmm0, 16(%rdi)
    addq $32, %rsi
    addq $32, %rdi
    subq $32, %rdx
    cmpq $32, %rdx
    jae 0b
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

/* Replaces rdx by the word that it points at. */
FUNCTION(heapwalk_guard_word)
    movq (%rdx), %rdx
    movl $1, %eax
    ret
    .size heapwalk_guard_word, . - heapwalk_guard_word

/* Also the end of the guarded region. */
LABEL(heapwalk_guard_failed)
    xorl %eax, %eax
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
