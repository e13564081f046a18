# Prints a scene for tachyon: a cloud of shiny spheres above a floor.
# usage: awk -v spheres=N -f scene.awk

function random_between(low, high) {
  seed = seed * 16807 % 2147483647
  return low + (high - low) * seed / 2147483647
}

BEGIN {
  seed = 1
  surface = "TEXTURE AMBIENT 0.1 DIFFUSE 0.7 SPECULAR 0.4 OPACITY 1 COLOR"
  print "BEGIN_SCENE\nRESOLUTION 128 128"
  print "CAMERA ZOOM 1.0 ASPECTRATIO 1.0 ANTIALIASING 0 RAYDEPTH 5"
  print "CENTER 0 3 -6 VIEWDIR 0 -0.3 1 UPDIR 0 1 0\nEND_CAMERA"
  print "LIGHT CENTER 4 8 -6 RAD 0.1 COLOR 1 1 1\nLIGHT CENTER -5 6 -3 RAD 0.1 COLOR .5 .5 .4"
  print "PLANE CENTER 0 0 0 NORMAL 0 1 0", surface, "0.8 0.8 0.8 TEXFUNC 0"
  for (i = 0; i < spheres; ++i) {
    x = random_between(-3, 3)
    y = random_between(0.2, 3)
    z = random_between(-1, 4)
    radius = random_between(0.5, 1) / spheres ^ (1 / 3)
    print "SPHERE CENTER", x, y, z, "RAD", radius, surface, random_between(0, 1), "0.5 0.5 TEXFUNC 0"
  }
  print "END_SCENE"
}
