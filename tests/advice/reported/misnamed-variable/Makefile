GPU ?= Ampere80
USE_ARCH_AMPERE80 := $(if $(findstring Ampere80,$(GPU)),1,0)

FLAGS = -O2
ifeq ($(USE_AMPERE80),1)
FLAGS += -arch=sm_80
endif

sum.o: sum.cu
	nvcc $(FLAGS) -c $< -o $@
