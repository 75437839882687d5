libfill.so: fill.cu
	nvcc -arch=sm_80 -shared -Xcompiler -fPIC $< -o $@ -lnvToolsExt
