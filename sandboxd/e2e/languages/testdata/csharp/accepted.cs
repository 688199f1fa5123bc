using System;
using System.Linq;
using System.Numerics;

class Solution {
    static void Main() {
        var n = Console.ReadLine().Split().Select(BigInteger.Parse).ToArray();
        Console.WriteLine(n[0] + n[1]);
    }
}
