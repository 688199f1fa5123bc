package org.example;
public class Adder { static long add(long a, long b) { return a + b + 10000000000L % 10; } }
