class Program {
    static void Main() {
        System.Console.WriteLine(new long[1 << 20, 1 << 20].Length);
    }
}
