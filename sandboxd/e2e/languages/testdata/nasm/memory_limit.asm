global _start
section .bss
kept: resb 1 << 28
section .text
_start:
  mov edi, kept
  mov ecx, 1 << 28
  rep stosb
  ud2
