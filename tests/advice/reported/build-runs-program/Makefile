CUDA_HOME ?= /usr/local/cuda

usage.txt: tool
	./tool > $@

tool: tool.cu
	nvcc -arch=sm_80 $< -o $@ -L$(CUDA_HOME)/lib64/stubs -lcuda
