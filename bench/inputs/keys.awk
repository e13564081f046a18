# Prints `lines` lines of a key and a count. There are about two thirds as many keys as lines.
BEGIN {
  srand(seed)
  while (lines_done++ < lines) {
    key = int(rand() * lines)
    printf "user%x-%d\t%d\n", key * 40503 % 65521, key, int(rand() * 1000)
  }
}
