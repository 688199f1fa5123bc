mov rax, missing
