package main

import (
	"bufio"
	"os"
)

// Приветствие, 问候
func main() {
	// COMMENT
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	os.Stdout.WriteString("héllo, 世界: " + line)
}
