global _start
_start:
  mov [0], eax
