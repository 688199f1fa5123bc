[CCode (cname = "_exit")] extern void exit_now (int status);

class Link {
    public Link next;
}

int number (FileStream from) {
    int n = 0;
    from.scanf ("%d", out n);
    return n;
}

string depth (int n) { return n == 0 ? "0" : (int.parse (depth (n - 1)) + 1).to_string (); }

void five () {
    stdout.puts ("5\n");
    stdout.flush ();
}

void main (string[] args) {
    switch (args[1]) {
    case "flood":
        for (var n = number (stdin); n > 0; n--) stdout.puts ("1234567\n");
        stdout.flush ();
        exit_now (0);
        break;
    case "sum":
        var sum = 0;
        for (var n = number (stdin); n > 0; n--) sum += number (stdin);
        print ("%d\n", sum);
        break;
    case "reopen":
        var line = FileStream.open ("/dev/stdin", "r").read_line ();
        for (var i = 0; i < 2; i++) FileStream.open ("/dev/stdout", "w").puts (line + "\n");
        break;
    case "recurse":
        print (depth (number (stdin)));
        break;
    case "recurse_thread":
        new Thread<void> (null, () => { print (depth (number (stdin))); }).join ();
        break;
    case "churn":
        Link chain = null;
        var count = number (stdin);
        for (var i = 0; i < count; i++) chain = new Link () { next = i % 10000 == 0 ? null : chain };
        print ("%d\n", count);
        break;
    case "files":
        var file = FileStream.open ("input.txt", "r");
        FileStream.open ("output.txt", "w").printf ("%d\n", number (file) + number (file));
        break;
    case "update":
        var both = FileStream.open ("input.txt", "r+");
        print ("%d\n", number (both) + number (both));
        break;
    case "thread_error":
        new Thread<void> (null, () => { five (); error ("six"); }).join ();
        break;
    case "thread_memory":
        new Thread<void> (null, () => { five (); print ("%p", malloc ((size_t) 1 << 40)); }).join ();
        break;
    case "caught":
        try { Dir.open ("absent"); } catch (FileError e) { warning (e.message); }
        five ();
        break;
    }
}
