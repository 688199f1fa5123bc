int depth(int n) { return n ? depth(n - 1) + 1 : 0; }
int number() { return (int)Stdio.stdin->gets(); }
int total(string text) { return `+(@array_sscanf(text, "%d %d")); }
void recurse() { write("%d\n", depth(number())); }

int main(int count, array(string) arguments) {
  switch (arguments[1]) {
  case "flood":
    write("1234567\n" * number());
    _exit(0);
  case "sum":
    int sum;
    for (int n = number(); n; n--) sum += number();
    write("%d\n", sum);
    break;
  case "reopen":
    string line = Stdio.FILE("/dev/stdin")->gets();
    for (int i; i < 2; i++) Stdio.File("/dev/stdout", "wct")->write(line + "\n");
    break;
  case "recurse": recurse(); break;
  case "recurse_thread": Thread.Thread(recurse)->wait(); break;
  case "churn":
    array chain;
    for (int i = 1, n = number(); i <= n; i++) chain = ({ i, i % 10000 && chain });
    write("%d\n", chain[0]);
    break;
  case "files": Stdio.write_file("output.txt", total(Stdio.read_file("input.txt")) + "\n"); break;
  case "update": write("%d\n", total(Stdio.File("input.txt", "rw")->read())); break;
  case "thread_error": Thread.Thread(lambda() { write("5\n"); error("six\n"); })->wait(); break;
  case "thread_memory": Thread.Thread(lambda() { write("5\n"); arguments = allocate(50000000 * count, ""); })->wait(); break;
  case "caught":
    werror(describe_error(catch(error("six\n"))));
    write("5\n");
    break;
  default:
    // An array's cell takes 16 bytes.
    sscanf(Stdio.stdin->gets(), "%d %d", int live, int more);
    array ring = allocate(arguments[1] == "array" ? live << 16 : live * 64, 1);
    for (int i; arguments[1] == "garbage" && i < (live + more) * 64; i++) ring[i % sizeof(ring)] = allocate(1024);
    write("ok\n");
  }
}
