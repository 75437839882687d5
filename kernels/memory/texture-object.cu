// A texture object over pitched memory, read halfway between texels so that the hardware interpolates.
#include <archproof.cuh>

constexpr int width = 128, height = 16;

__global__ void blend_with_next(cudaTextureObject_t image, float *blended)
{
    blended[blockIdx.x * width + threadIdx.x] = tex2D<float>(image, threadIdx.x + 1.0f, blockIdx.x + 0.5f);
}

struct TextureObject : archproof::Kernel {
    Buffer<float> pixels = random<float>(width * height, 0, 255, 1), blended = output<float>(width * height);
    cudaTextureObject_t image = 0;

    TextureObject()
    {
        cudaResourceDesc resource = {};
        resource.resType = cudaResourceTypePitch2D;
        resource.res.pitch2D = {pixels, cudaCreateChannelDesc<float>(), width, height, width * sizeof(float)};
        cudaTextureDesc sampling = {};
        sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
        sampling.filterMode = cudaFilterModeLinear;
        must(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
        own(image, cudaDestroyTextureObject);
    }

    void launch() override
    {
        blend_with_next<<<height, width, 0, stream>>>(image, blended);
    }

    void check() override
    {
        for (int i = 0; i < width * height; i++) {
            const int next = (i + 1) % width ? i + 1 : i; // clamped at the right edge
            expect(blended, i, (pixels[i] + pixels[next]) / 2, 1e-3);
        }
    }
};

ARCHPROOF_KERNEL(TextureObject)
