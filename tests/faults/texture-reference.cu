// Uses a texture reference, which no toolkit from 12.0 has.
texture<float, 1> image;
__global__ void fetch(float *x) { *x = tex1Dfetch(image, 0); }
