// A stripped library with a loop over a list.
long sum_of_list(void* const* node) {
  long sum = 0;
  for (; node != 0; node = node[0]) sum += (long)node[1] * 3;
  return sum;
}
