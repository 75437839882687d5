// cuFFT: a real transform in double precision, of a length that is no power of two.
// libraries: cufft
#include <archproof.cuh>
#include <cufft.h>

constexpr int length = 120, frequencies = length / 2 + 1;

struct CufftReal : archproof::Kernel {
    Buffer<double> samples = random<double>(length, -1, 1), spectrum = output<double>(2 * frequencies);
    cufftHandle plan = 0;

    CufftReal()
    {
        library("cufft", cufftGetProperty);
        must(cufftPlan1d(&plan, length, CUFFT_D2Z, 1));
        must(cufftSetStream(own(plan, cufftDestroy), stream));
    }

    void launch() override
    {
        must(cufftExecD2Z(plan, samples, spectrum.device<cufftDoubleComplex>()));
    }

    void check() override
    {
        for (int frequency = 0; frequency < frequencies; frequency++) {
            double real = 0, imaginary = 0;
            for (int t = 0; t < length; t++) {
                const double angle = 2 * M_PI * (frequency * t % length) / length;
                real += samples[t] * cos(angle);
                imaginary -= samples[t] * sin(angle);
            }
            expect(spectrum, 2 * frequency, real, 1e-12);
            expect(spectrum, 2 * frequency + 1, imaginary, 1e-12);
        }
    }
};

ARCHPROOF_KERNEL(CufftReal)
