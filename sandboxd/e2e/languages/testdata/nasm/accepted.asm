global main
extern scanf, printf
section .data
two: db "%d %d", 0
one: db "%d", 10, 0
a: dd 0
b: dd 0
section .text
main:
  push rbx
  mov edi, two
  mov esi, a
  mov edx, b
  xor eax, eax
  call scanf
  mov edi, one
  mov esi, [a]
  add esi, [b]
  xor eax, eax
  call printf
  pop rbx
  xor eax, eax
  ret
