package main

func main() {
	data := make([]byte, 1<<29)
	for i := range data {
		data[i] = 1
	}
}
