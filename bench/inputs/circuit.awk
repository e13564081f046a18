# Prints a netlist for an iCE40, as Yosys would: a pipeline of look-up tables and flip-flops, each
# stage of which reads mostly from nearby bits of the stage before.
# usage: awk -v stages=N -f circuit.awk

function random_below(limit) {
  seed = seed * 16807 % 2147483647
  return seed % limit
}

# Nets 0 and 1 are constants, and 2 is the clock.
function register_net(stage, bit) { return 3 + 2 * (stage * width + bit) }

function source_net(stage, bit) {
  return register_net((stage + stages - 1) % stages, (bit + random_below(6)) % width)
}

function print_bit(stage, bit,    net, table, i) {
  net = register_net(stage, bit)
  for (i = 0; i < 16; ++i) table = table random_below(2)
  printf "%s\"lut%d\":{\"type\":\"SB_LUT4\",\"parameters\":{\"LUT_INIT\":\"%s\"},", comma, net, table
  printf "\"port_directions\":{\"I0\":\"input\",\"I1\":\"input\",\"I2\":\"input\",\"O\":\"output\"},"
  printf "\"connections\":{\"I0\":[%d],", register_net((stage + stages - 1) % stages, bit)
  printf "\"I1\":[%d],", source_net(stage, bit + 1)
  printf "\"I2\":[%d],\"O\":[%d]}},\n", source_net(stage, bit + 7), net + 1
  printf "\"flop%d\":{\"type\":\"SB_DFF\",\"parameters\":{},", net
  printf "\"port_directions\":{\"C\":\"input\",\"D\":\"input\",\"Q\":\"output\"},"
  printf "\"connections\":{\"C\":[2],\"D\":[%d],\"Q\":[%d]}}", net + 1, net
  comma = ",\n"
}

BEGIN {
  seed = 1
  width = 16
  print "{\"modules\":{\"top\":{\"attributes\":{\"top\":\"1\"},\"ports\":{"
  print "\"clk\":{\"direction\":\"input\",\"bits\":[2]},"
  printf "\"q\":{\"direction\":\"output\",\"bits\":[%d]}},\"cells\":{\n", register_net(0, 0)
  for (stage = 0; stage < stages; ++stage) {
    for (bit = 0; bit < width; ++bit) print_bit(stage, bit)
  }
  print "},\"netnames\":{}}}}"
}
