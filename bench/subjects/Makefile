# Makes the programs and the data that bench/program_list.sh names, in the current folder.

here := $(dir $(lastword $(MAKEFILE_LIST)))
vpath %.c $(here)
vpath %.cpp $(here)
vpath %.h $(here)
CC = gcc
CFLAGS = -O2 -g -pthread

plain := $(filter-out plugin,$(basename $(notdir $(wildcard $(here)*.c))))
variants := $(addprefix allocations-,static static-pie musl musl-static jemalloc mimalloc tcmalloc)
data := few.tsv orders.tsv orders.json orders.xml orders.tsv.xz pigeons.cnf

.DELETE_ON_ERROR:
all: $(plain) $(variants) plugin-3.so plugin-5.so exceptions exceptions-static coroutines \
  goroutines panics Managed.class heat $(data)

floating_point: extra = -frounding-math -lm
openmp: extra = -fopenmp
glib_slices: extra = -l:libglib-2.0.so.0
vectors: extra = -O3 -march=native
instructions faults: extra = -mno-red-zone
allocations-static allocations-musl-static exceptions-static: extra = -static
allocations-static-pie: extra = -static-pie
allocations-musl allocations-musl-static: CC = musl-gcc
allocations-jemalloc: extra = -l:libjemalloc.so.2
allocations-mimalloc: extra = -l:libmimalloc.so.2
allocations-tcmalloc: extra = -l:libtcmalloc_minimal.so.4

$(plain): %: %.c subject.h
	$(CC) $(CFLAGS) $< -o $@ $(extra)
$(variants): allocations.c subject.h
	$(CC) $(CFLAGS) $< -o $@ $(extra)
plugin-%.so: plugin.c subject.h
	$(CC) $(CFLAGS) -shared -fPIC -DFACTOR=$* $< -o $@
exceptions exceptions-static: exceptions.cpp
coroutines: coroutines.cpp
exceptions exceptions-static coroutines:
	g++ -std=c++20 $(CFLAGS) $< -o $@ $(extra)
goroutines: $(here)goroutines.go
	GOCACHE=$(CURDIR)/go-cache go build -o $@ $<
panics: $(here)panics.rs
	rustc -O -g $< -o $@
Managed.class: $(here)Managed.java
	javac -d . $<
heat: $(here)heat.f90
	gfortran -O2 -g $< -o $@

orders.tsv orders.json orders.xml: orders.%: $(here)../inputs/orders.awk
	awk -v format=$* -v orders=$(if $(filter tsv,$*),40000,4000) -v seed=1 -f $< >$@
few.tsv: orders.tsv
	head -n 30000 $< >$@
orders.tsv.xz: orders.tsv
	xz -1 --stdout $< >$@
pigeons.cnf: $(here)../inputs/pigeons.awk
	awk -v holes=8 -f $< >$@
