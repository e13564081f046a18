// A global array of structs. It prints what the compiler knows of it, as oracle.h describes.
package main

import "unsafe"

type Entry struct {
	flag  bool
	name  string
	items []int32
	grid  [3][2]uint16
	value interface{}
}

var entries [7]Entry

func field(name string, offset, size uintptr, declaration string) {
	print("field\t", name, "\t", uint64(offset), "\t", uint64(size), "\t", declaration, "\n")
}

func main() {
	entry := &entries[0]
	address := uint64(uintptr(unsafe.Pointer(entry)))
	print("global array\tmain.Entry\t", address, "\t", uint64(unsafe.Sizeof(*entry)), "\t0\n")
	field("name", unsafe.Offsetof(entry.name), unsafe.Sizeof(entry.name), "name string")
	field("items", unsafe.Offsetof(entry.items), unsafe.Sizeof(entry.items), "items []int32")
	field("grid", unsafe.Offsetof(entry.grid), unsafe.Sizeof(entry.grid), "grid [3][2]uint16")
	field("value", unsafe.Offsetof(entry.value), unsafe.Sizeof(entry.value), "value interface {}")
}
