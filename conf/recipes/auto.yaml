# The first of these recipes whose limit `steps` does not exceed.
tiny: 1.0e+4
short: 1.0e+5
medium: 1.0e+6
long: 3.0e+6
very_long: .inf
