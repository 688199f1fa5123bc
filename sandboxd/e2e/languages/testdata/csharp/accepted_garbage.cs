class Program {
    static void Main() {
        for (int round = 0; round < 100; round++) {
            var block = new byte[8 << 20];
            for (int i = 0; i < block.Length; i += 4096) block[i] = 1;
        }
        System.Console.WriteLine(5);
    }
}
