unbox.o: unbox.cu
	nvcc -arch=sm_80 -std=c++17 -c $< -o $@
