import core.stdc.stdlib : _Exit;
import core.thread : Thread;
import std.conv : ConvException, to;
import std.stdio;

struct Node { Node* next; int value; }

int number(File file = stdin) {
    int n;
    file.readf(" %d", &n);
    return n;
}

int depth(int n) {
    import core.volatile : volatileLoad;
    uint step = 1;
    return n == 0 ? 0 : depth(n - 1) + volatileLoad(&step);
}

void recurse() { writeln(depth(number)); }

void fail() {
    writeln(5);
    stdout.flush();
    writeln("six".to!int);
}

void exhaust() {
    writeln(5);
    stdout.flush();
    writeln(new ubyte[](1UL << 40)[$ - 1]);
}

void inThread(void function() work) { new Thread(work, 256 << 20).start().join(); }

int sumOfTwo(File file) { return number(file) + number(file); }

void main(string[] args) {
    final switch (args[1]) {
    case "flood":
        foreach (_; 0 .. number) writeln(1234567);
        stdout.flush();
        _Exit(0);
    case "sum":
        long sum;
        foreach (_; 0 .. number) sum += number;
        return writeln(sum);
    case "reopen":
        auto line = File("/dev/stdin").readln();
        foreach (_; 0 .. 2) File("/dev/stdout", "w").write(line);
        return;
    case "recurse": return recurse();
    case "recurse_thread": return inThread(&recurse);
    case "churn":
        Node* chain;
        foreach (i; 0 .. number) chain = new Node(i % 10_000 ? chain : null, i);
        return writeln(chain.value + 1);
    case "files": return File("output.txt", "w").writeln(sumOfTwo(File("input.txt")));
    case "update": return writeln(sumOfTwo(File("input.txt", "r+")));
    case "thread_error": return inThread(&fail);
    case "thread_memory": return inThread(&exhaust);
    case "caught":
        try fail();
        catch (ConvException e) stderr.writeln(e);
        return;
    case "garbage":
        auto ring = new long[][](number * 64);
        foreach (i; 0 .. ring.length + number * 64) {
            // With the runtime's header, this fills four pages.
            ring[i % $] = new long[2044];
            ring[i % $][] = i;
        }
        return writeln("ok");
    case "array":
        auto cells = new long[](number << 17);
        cells[] = 1;
        return writeln(cells[$ - 1] ? "ok" : "");
    }
}
