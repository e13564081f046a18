refprof_test(code SOURCES loop_heads_test.cpp x86_decoder_test.cpp SANITIZE base code symbols)
