package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

type node struct {
	value int
	next  *node
}

var in = bufio.NewReader(os.Stdin)

func number() (n int) {
	fmt.Fscan(in, &n)
	return n
}

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

func fail() {
	fmt.Println(5)
	fmt.Println(os.Args[9])
}

func inGoroutine(body func()) {
	done := make(chan bool)
	go func() {
		body()
		done <- true
	}()
	<-done
}

func filled(n int) []int {
	cells := make([]int, n)
	for i := 0; i < n; i += 256 {
		cells[i] = 1
	}
	return cells
}

func main() {
	switch os.Args[1] {
	case "flood":
		fmt.Print(strings.Repeat("1234567\n", number()))
		os.Exit(0)
	case "sum":
		sum := 0
		for n := number(); n > 0; n-- {
			sum += number()
		}
		fmt.Println(sum)
	case "reopen":
		line, _ := os.ReadFile("/dev/stdin")
		os.WriteFile("/dev/stdout", line, 0o666)
		os.WriteFile("/dev/stdout", line, 0o666)
	case "recurse":
		fmt.Println(depth(number()))
	case "recurse_thread":
		inGoroutine(func() { fmt.Println(depth(number())) })
	case "churn":
		var chain *node
		for i, n := 0, number(); i < n; i++ {
			if i%10000 == 0 {
				chain = nil
			}
			chain = &node{i, chain}
		}
		fmt.Println(chain.value + 1)
	case "files":
		file, _ := os.Open("input.txt")
		in.Reset(file)
		out, _ := os.Create("output.txt")
		fmt.Fprintln(out, number()+number())
	case "update":
		file, _ := os.OpenFile("input.txt", os.O_RDWR, 0)
		in.Reset(file)
		fmt.Println(number() + number())
	case "thread_error":
		inGoroutine(fail)
	case "thread_memory":
		fmt.Println(5)
		inGoroutine(func() { fmt.Println(len(filled(1 << 37))) })
	case "caught":
		defer func() { fmt.Fprintln(os.Stderr, "panic:", recover()) }()
		fail()
	case "garbage":
		ring := make([][]int, number()*64)
		for i, n := 0, len(ring)+number()*64; i < n; i++ {
			ring[i%len(ring)] = filled(2048)
		}
		fmt.Println("ok")
	case "array":
		filled(number() << 17)
		fmt.Println("ok")
	default:
		panic(os.Args[1])
	}
}
