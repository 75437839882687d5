# The shims of the driver and of NVML, the loader's auditor and the timer, which the program carries inside it. They take neither
# CFLAGS nor a sanitizer, since other people's programs load them. An empty library only gives a shim its need for the
# real one, under another name.
SHIM := $(BUILD)/shim/libcuda.so.1
SHIM_SOURCES := $(sort $(wildcard shim/*.c))
shim_objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard $1)))
SHIM_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Iharness $(PACKAGE_CFLAGS) $(WARNINGS) -O2 -fPIC -fvisibility=hidden -pthread
SHIM_LINK = -shared -Wl,-soname,$(@F),-Bsymbolic,-z,nodelete,-z,defs -Wl,--no-as-needed $(filter %.so,$^) -Wl,--as-needed -ldl

$(BUILD)/shim/empty-%.so:
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,libarchproof-$*.so -o $@ -x c /dev/null

$(BUILD)/shim/%.o: shim/%.c
	@mkdir -p $(@D)
	$(CC) $(SHIM_CFLAGS) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(call shim_objects,shim/*.c shim/*/*.c))

SHIMS := $(SHIM) $(BUILD)/shim/libnvidia-ml.so.1 $(BUILD)/shim/libarchproof-audit.so \
         $(BUILD)/shim/libarchproof-timer.so
$(SHIM): $(call shim_objects,shim/*.c) $(BUILD)/shim/empty-driver.so
$(BUILD)/shim/libnvidia-ml.so.1: $(call shim_objects,shim/nvml/*.c shim/origin.c shim/settings.c) $(BUILD)/shim/empty-nvml.so
$(BUILD)/shim/libarchproof-audit.so: $(call shim_objects,shim/audit/*.c)
$(BUILD)/shim/libarchproof-timer.so: $(call shim_objects,shim/timer/*.c)
$(SHIMS):
	$(CC) $(SHIM_CFLAGS) -s -o $@ $(filter %.o,$^) $(SHIM_LINK)

CARRIERS := $(BUILD)/harness/pretend/watch.o $(BUILD)/harness/run/timer.o
$(CARRIERS): $(SHIMS)
$(CARRIERS): private HARNESS_CFLAGS += -DSHIM_FOLDER='"$(BUILD)/shim"'

# In a sanitized build, tests/cli/shim-hooks.t puts these in the place of the one that archproof carries.
ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
test-programs: $(BUILD)/shim/address/libcuda.so.1 $(BUILD)/shim/thread/libcuda.so.1
endif

$(BUILD)/shim/%/libcuda.so.1: $(SHIM) $(BUILD)/shim/empty-driver.so
	@mkdir -p $(@D)
	$(CC) $(SHIM_CFLAGS) $(subst address,$*,$(SANITIZE)) -o $@ $(SHIM_SOURCES) $(SHIM_LINK)
