global main
main:
  xor eax, eax
  ret
