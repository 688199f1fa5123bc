global main
extern abort, _exit, fclose, fflush, fgets, fopen, fprintf, fputs, free, fscanf, malloc, perror
extern pthread_create, pthread_join, puts, stdin, stdout, strcmp

; Calls a C function. A quoted argument is a string.
%macro c 1-5
  %define %%function %1
  %assign %%i 0
  %rep %0 - 1
    %rotate 1
    %ifstr %1
      [section .rodata]
      %%text%[%%i]: db %1, 0
      __?SECT?__
      mov argument%[%%i], %%text%[%%i]
    %else
      mov argument%[%%i], %1
    %endif
    %assign %%i %%i + 1
  %endrep
  xor eax, eax
  call %%function
%endmacro
%define argument0 rdi
%define argument1 rsi
%define argument2 rdx
%define argument3 rcx

%macro on 2
  c strcmp, rbx, %1
  test eax, eax
  jz %2
%endmacro

section .bss
a: resq 1
b: resq 1
line: resb 100
ring: resq 8192

section .text
main:
  push rbx
  mov rbx, [rsi + 8]
  mov r12, [stdout]
  on "reopen", reopen
  on "files", files
  on "update", update
  on "caught", caught
  mov r13, fail
  on "thread_error", in_thread
  c fscanf, [stdin], "%ld", a
  mov r14, [a]
  on "flood", flood
  on "sum", sum
  on "churn", churn
  mov r13, recurse
  on "recurse_thread", in_thread
  call recurse
  jmp show

flood:
  c puts, "1234567"
  dec r14
  jnz flood
  c fflush, r12
  c _exit, 0

sum:
  c fscanf, [stdin], "%ld", a
  mov rax, [a]
  add [b], rax
  dec r14
  jnz sum
  jmp show

churn:
  mov rbx, [b]
  and ebx, 8191
  c free, [ring + 8 * rbx]
  c malloc, 32
  mov [ring + 8 * rbx], rax
  inc qword [b]
  cmp [b], r14
  jne churn
  jmp show

recurse:
  dec qword [a]
  js .end
  call recurse
  inc qword [b]
.end:
  ret

fail:
  push rbx
  c puts, "5"
  c fflush, [stdout]
  c abort

in_thread:
  c pthread_create, line, 0, r13, 0
  c pthread_join, [line], 0
  jmp show

reopen:
  c fopen, "/dev/stdin", "r"
  c fgets, line, 100, rax
%rep 2
  call echo
%endrep
  jmp done

echo:
  push rbx
  c fopen, "/dev/stdout", "w"
  mov rbx, rax
  c fputs, line, rbx
  c fclose, rbx
  pop rbx
  ret

caught:
  c fopen, "absent", "r"
  c perror, "absent"
  c puts, "5"
  jmp done

files:
  c fopen, "output.txt", "w"
  mov r12, rax
  c fopen, "input.txt", "r"
  jmp add_two
update:
  c fopen, "input.txt", "r+"
add_two:
  c fscanf, rax, "%ld %ld", a, b
  mov rax, [a]
  add [b], rax
show:
  c fprintf, r12, `%ld\n`, [b]
done:
  pop rbx
  xor eax, eax
  ret
