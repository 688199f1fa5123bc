using System.Collections.Generic;

class Program {
    static void Main() {
        var kept = new List<long[]>();
        while (true) {
            var block = new long[1 << 17];
            for (int i = 0; i < block.Length; i++) block[i] = i;
            kept.Add(block);
        }
    }
}
