// cuFFT: a batch of complex transforms, against the definition of the Fourier transform.
// libraries: cufft
#include <archproof.cuh>
#include <cufft.h>

struct CufftComplex : archproof::Kernel {
    const int length = 64, batch = size(3, 1 << 19);
    Buffer<float> signal = random<float>(2 * length * batch, -1, 1),
                  spectrum = output<float>(2 * length * batch);
    cufftHandle plan = 0;

    CufftComplex()
    {
        library("cufft", cufftGetProperty);
        must(cufftPlan1d(&plan, length, CUFFT_C2C, batch));
        must(cufftSetStream(own(plan, cufftDestroy), stream));
        work.bytes = 2.0 * length * batch * sizeof(cufftComplex);
        work.flops = 5.0 * length * log2(double(length)) * batch;
        work.in_library = true;
    }

    void launch() override
    {
        must(cufftExecC2C(plan, signal.device<cufftComplex>(), spectrum.device<cufftComplex>(),
                          CUFFT_FORWARD));
    }

    void check() override
    {
        for (int i = 0; i < length * batch; i++) {
            const int frequency = i % length, first = i - frequency;
            double real = 0, imaginary = 0;
            for (int t = 0; t < length; t++) {
                const double angle = -2 * M_PI * frequency * t / length;
                const double x = signal[2 * (first + t)], y = signal[2 * (first + t) + 1];
                real += x * cos(angle) - y * sin(angle);
                imaginary += x * sin(angle) + y * cos(angle);
            }
            expect(spectrum, 2 * i, real, 1e-4);
            expect(spectrum, 2 * i + 1, imaginary, 1e-4);
        }
    }
};

ARCHPROOF_KERNEL(CufftComplex)
