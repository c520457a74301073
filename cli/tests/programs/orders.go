// Writes its heap as text and as pprof, and the difference from an earlier one. Tests know line 19.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept, dropped [][]byte

//go:noinline
func fill(list *[][]byte, count int, bytes int) {
	for range count {
		*list = append(*list, block(bytes))
	}
}

func block(bytes int) []byte { return make([]byte, bytes) }

func write(name string, form int) {
	runtime.GC()
	file, err := os.Create(name)
	if err != nil || pprof.Lookup("heap").WriteTo(file, form) != nil || file.Close() != nil {
		panic("cannot write " + name)
	}
}

func main() {
	runtime.MemProfileRate = 4096
	fill(&dropped, 3000, 1024)
	write("before.pb.gz", 0)
	dropped = nil
	fill(&kept, 5000, 256)
	write("after.pb.gz", 0)
	write("heap.txt", 1)
}
