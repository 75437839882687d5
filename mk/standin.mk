# The stand-in for the CUDA driver. It takes no sanitizer, since programs built without one load it too.
STANDIN := $(BUILD)/standin
STANDIN_CC = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O1 -g -shared -fPIC

test-programs: $(STANDIN)/libcuda.so.1

$(STANDIN)/libcuda.so.1: tests/standin/devices.c tests/standin/standin.h
	@mkdir -p $(@D)
	$(STANDIN_CC) -Wl,-soname,$(@F) -o $(@D)/libcuda.so.580.65.06 $(filter %.c,$^)
	ln -sf libcuda.so.580.65.06 $@
