// Builds trees in goroutines under the collector, beside one that only a signal can preempt.
package main

import (
	"fmt"
	"runtime"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() int {
	if t.left == nil {
		return 1
	}
	return 1 + t.left.size() + t.right.size()
}

func faults(t *tree) (faulted bool) {
	defer func() { faulted = recover() != nil }()
	return t.size() < 0
}

var cells [1024]int

func main() {
	runtime.GOMAXPROCS(2)
	go func() {
		for i := 0; ; i++ {
			cells[i&1023]++
		}
	}()
	sizes := make(chan int)
	const workers = 24
	for worker := 0; worker < workers; worker++ {
		go func(depth int) {
			size := grow(depth).size()
			if faults(nil) {
				size++
			}
			sizes <- size
		}(11 + worker%4)
	}
	total := 0
	for worker := 0; worker < workers; worker++ {
		total += <-sizes
	}
	runtime.GC()
	fmt.Println(total)
}
