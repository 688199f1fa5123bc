package main

// The warm cache lacks encoding/hex.
import (
	"encoding/hex"
	"fmt"
)

func main() { fmt.Println(hex.DecodedLen(10)) }
