using System;
using System.IO;
using System.Linq;
using System.Threading;

class Program {
    class Node { public Node Next; public int Value; }

    static int Number() => int.Parse(Console.ReadLine());
    static int[] Numbers(TextReader reader) => reader.ReadLine().Split().Select(int.Parse).ToArray();
    static int Depth(int n) => n == 0 ? 0 : Depth(n - 1) + 1;
    static void Recurse() => Console.WriteLine(Depth(Number()));

    static void InThread(ThreadStart work) {
        var thread = new Thread(work, 256 << 20);
        thread.Start();
        thread.Join();
    }

    static void Fail() {
        Console.WriteLine(5);
        Console.WriteLine(int.Parse("six"));
    }

    static void Exhaust() {
        Console.WriteLine(5);
        Console.WriteLine(new long[1 << 19, 1 << 18].Length);
    }

    static void Flood() {
        var output = new StreamWriter(Console.OpenStandardOutput());
        for (int n = Number(); n > 0; n--) output.WriteLine(1234567);
        output.Flush();
        Environment.Exit(0);
    }

    static void Reopen() {
        string line = new StreamReader("/dev/stdin").ReadLine();
        for (int i = 0; i < 2; i++)
            using (var output = new StreamWriter("/dev/stdout")) output.WriteLine(line);
    }

    static void Churn() {
        Node chain = null;
        for (int i = 0, n = Number(); i < n; i++) chain = new Node { Next = i % 10000 == 0 ? null : chain, Value = i };
        Console.WriteLine(chain.Value + 1);
    }

    static long[] Filled(int length) {
        var cells = new long[length];
        for (int i = 0; i < length; i += 256) cells[i] = 1;
        return cells;
    }

    static void Garbage() {
        int[] sizes = Numbers(Console.In);
        var ring = new long[sizes[0] * 64][];
        for (int i = 0; i < sizes.Sum() * 64; i++) ring[i % ring.Length] = Filled(2044);
        Console.WriteLine("ok");
    }

    static void Main(string[] args) {
        switch (args[0]) {
        case "flood": Flood(); break;
        case "sum": Console.WriteLine(Enumerable.Range(0, Number()).Sum(_ => Number())); break;
        case "reopen": Reopen(); break;
        case "recurse": Recurse(); break;
        case "recurse_thread": InThread(Recurse); break;
        case "churn": Churn(); break;
        case "files": File.WriteAllText("output.txt", Numbers(new StreamReader("input.txt")).Sum() + "\n"); break;
        case "update": Console.WriteLine(Numbers(new StreamReader(new FileStream("input.txt", FileMode.Open))).Sum()); break;
        case "thread_error": InThread(Fail); break;
        case "thread_memory": InThread(Exhaust); break;
        case "caught":
            try { Fail(); } catch (FormatException e) { Console.Error.WriteLine(e); }
            break;
        case "garbage": Garbage(); break;
        case "array": Console.WriteLine(Filled(Numbers(Console.In)[0] << 17)[0] == 1 ? "ok" : ""); break;
        }
    }
}
