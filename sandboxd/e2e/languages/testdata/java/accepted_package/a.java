package org.example;
class Start { public static void main(String... args) { System.out.println(Adder.add(2, 3)); } }
