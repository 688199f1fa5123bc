; Приветствие, 问候
; COMMENT
global _start
section .data
greeting: db "héllo, 世界: "
line: times 100 db 0
section .text
_start:
  xor eax, eax
  xor edi, edi
  mov esi, line
  mov edx, 100
  syscall
  lea edx, [rax + line - greeting]
  mov eax, 1
  mov edi, 1
  mov esi, greeting
  syscall
  mov eax, 60
  xor edi, edi
  syscall
