ARCHS = -gencode arch=compute_61,code=sm_61 arch=compute_86,code=sm_86

fill.o: fill.cu
	nvcc $(ARCHS) -c $< -o $@
