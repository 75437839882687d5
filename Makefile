# `make` builds build/archproof. The other targets are in mk/, a file for each job.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PACKAGES := glib-2.0 yaml-0.1 jansson libxxhash libelf libarchive liblz4 libzstd expat zlib

PACKAGE_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
# libarchive.so brings libxml2 and ICU, which double the time that archproof takes to start. The readers in
# libarchive.a need neither, nor libacl.
ARCHIVE_A := $(wildcard $(shell $(PKG_CONFIG) --variable=libdir libarchive)/libarchive.a)
ARCHIVE_LIBS := $(if $(ARCHIVE_A),$(ARCHIVE_A) $(filter-out -larchive -lacl -lxml2,$(shell $(PKG_CONFIG) --static --libs libarchive)),-larchive)
PACKAGE_LIBS = $(patsubst -larchive,$(ARCHIVE_LIBS),$(shell $(PKG_CONFIG) --libs $(PACKAGES)))
HARNESS_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DARCHPROOF_VERSION='"$(VERSION)"' -Iharness $(PACKAGE_CFLAGS)
WARNINGS := -Wall -Wextra $(WERROR)
SYSTEM_LIBS := -lsupc++ -lm -ldl

SOURCES := $(sort $(wildcard harness/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY_OBJECTS := $(filter-out $(BUILD)/harness/cli/%,$(OBJECTS))

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/archproof

$(BUILD)/archproof: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(PACKAGE_LIBS) $(SYSTEM_LIBS)

$(BUILD)/libarchproof.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(HARNESS_CFLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
include $(sort $(wildcard mk/*.mk))
