# The stand-in for the CUDA driver, and a kernel and a program for it. They take no sanitizer, since programs
# built without one load them too.
STANDIN := $(BUILD)/standin
STANDIN_CC = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O1 -g -fPIC -Ikernels/include
STANDIN_HEADERS := $(wildcard tests/standin/*.h) kernels/include/archproof_abi.h

test-programs: $(STANDIN)/kernel $(STANDIN)/rdc-kernel $(STANDIN)/program $(STANDIN)/blas-2/libcustandin.so \
               $(STANDIN)/libnvidia-ml.so.580.65.06

$(STANDIN)/libcuda.so.1: $(addprefix tests/standin/,calls.c devices.c context.c modules.c functions.c launches.c \
                                                    streams.c graphs.c memory.c) $(STANDIN_HEADERS)
	@mkdir -p $(@D)
	$(STANDIN_CC) -shared -Wl,-soname,$(@F),-Bsymbolic -o $(@D)/libcuda.so.580.65.06 $(filter %.c,$^) -ldl -pthread
	ln -sf libcuda.so.580.65.06 $@

$(STANDIN)/libnvidia-ml.so.580.65.06: tests/standin/nvml.c
	@mkdir -p $(@D)
	$(STANDIN_CC) -shared -Wl,-soname,libnvidia-ml.so.1 -o $@ $<
	ln -sf $(@F) $(@D)/libnvidia-ml.so.1

$(STANDIN)/blas-%/libcustandin.so: tests/standin/blas.c
	@mkdir -p $(@D)
	$(STANDIN_CC) -shared -DVERSION='"$*"' -Wl,-soname,$(@F) -o $@ $<

$(STANDIN)/kernel: STANDIN_KIND := -shared
$(STANDIN)/rdc-kernel: STANDIN_KIND := -shared -DRELOCATABLE
$(STANDIN)/kernel $(STANDIN)/rdc-kernel $(STANDIN)/program: tests/standin/kernel.c $(STANDIN)/libcuda.so.1 \
                                                            $(STANDIN)/blas-1/libcustandin.so
	$(STANDIN_CC) $(STANDIN_KIND) -o $@ $^ -ldl

test-programs: $(STANDIN)/cupti/libcupti.so.13 $(STANDIN)/launcher

$(STANDIN)/cupti/libcupti.so.13: tests/standin/cupti.c shim/timer/cupti.h
	@mkdir -p $(@D)
	$(STANDIN_CC) -shared -Wl,-soname,$(@F) -o $@ $<

$(STANDIN)/launcher: tests/standin/launcher.c
	@mkdir -p $(@D)
	$(STANDIN_CC) -o $@ $< -ldl
