/* x86-64 stubs for cmake/late_libraries.cmake. Each jumps through a `struct late_function`. */
.section .note.GNU-stack, "", @progbits

.macro LIBRARY name
.section .rodata
1:  .asciz "\name"
.endm

.macro STUB name
.section .text.\name, "ax"
.weak \name
.hidden \name
.type \name, @function
\name:
    lea 2f(%rip), %r11
    jmp *(%r11)
.section .data.\name, "aw"
.balign 8
2:  .quad first_call, 1b, 3f
.section .rodata.\name, "a"
3:  .asciz "\name"
.endm

/* Keeps the arguments. None of these functions takes one in a vector register. */
.text
first_call:
.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    push %\register
.endr
    mov %r11, %rdi
    call late_resolve
    mov %rax, %r11
.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
.endr
    jmp *%r11
