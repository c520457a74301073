/* The only instructions that touch foreign memory, on AArch64.
 *
 * The routines are leaves that leave the stack and x30 alone, and return 1 in w0. So
 * wherever one faults, handler.c can resume it at heapwalk_guard_failed, which
 * returns 0 to the same caller. src/memory/guard/ lists the registers that each may change. */

#define LABEL(name) .globl name; .hidden name; name:
#define FUNCTION(name) .p2align 4; .type name, %function; LABEL(name)

    .text
    .cfi_startproc
LABEL(heapwalk_guard_begin)

/* Copies six words from x1 to x0. */
FUNCTION(heapwalk_guard_head)
    prfm pldl1keep, [x1, 320]
    .irp offset, 0, 16, 32
    ldp x9, x10, [x1, \offset]
    stp x9, x10, [x0, \offset]
    .endr
    mov w0, 1
    ret
    .size heapwalk_guard_head, . - heapwalk_guard_head

/* Copies x2 bytes from x1 to x0. Moves whole words, so that a pointer being
 * overwritten is never seen torn. */
FUNCTION(heapwalk_guard_copy)
    prfm pldl1keep, [x1, 1536]
    b 1f
0:  ldp x9, x10, [x1], 16
    stp x9, x10, [x0], 16
1:  subs x2, x2, 16
    b.hs 0b
    /* Its low four bits are still those of the length. */
    tbz x2, 3, 2f
    ldr x9, [x1], 8
    str x9, [x0], 8
2:  ands x2, x2, 7
    b.eq 4f
3:  ldrb w9, [x1], 1
    strb w9, [x0], 1
    subs x2, x2, 1
    b.ne 3b
4:  mov w0, 1
    ret
    .size heapwalk_guard_copy, . - heapwalk_guard_copy

/* Replaces x1 by the word that it points at. */
FUNCTION(heapwalk_guard_word)
    ldr x1, [x1]
    mov w0, 1
    ret
    .size heapwalk_guard_word, . - heapwalk_guard_word

/* Also the end of the guarded region. */
LABEL(heapwalk_guard_failed)
    mov w0, 0
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits

/* The routines are only called directly, and save no return address. Without this note,
 * the linker would turn off branch protection for the whole program. */
    .section .note.gnu.property, "a"
    .p2align 3
    .word 4, 16, 5
    .asciz "GNU"
    .word 0xc0000000, 4, 3, 0
