// Приветствие, 问候
using System;

class Program {
    // COMMENT
    static void Main() => Console.WriteLine("héllo, 世界: " + Console.ReadLine());
}
