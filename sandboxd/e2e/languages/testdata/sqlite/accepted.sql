SELECT substr(line, 1, instr(line, ' ')) + substr(line, instr(line, ' ')) FROM input;
