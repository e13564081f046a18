# Prints, in DIMACS form, the false claim that N + 1 pigeons fit into N holes.
# usage: awk -v holes=N -f pigeons.awk

function sits(pigeon, hole) { return pigeon * holes + hole }

BEGIN {
  print "p cnf", (holes + 1) * holes, (holes + 1) * (1 + holes * holes / 2)
  for (pigeon = 0; pigeon <= holes; ++pigeon) {
    for (hole = 1; hole <= holes; ++hole) printf "%d ", sits(pigeon, hole)
    print 0
    for (other = 0; other < pigeon; ++other) {
      for (hole = 1; hole <= holes; ++hole) print -sits(pigeon, hole), -sits(other, hole), 0
    }
  }
}
