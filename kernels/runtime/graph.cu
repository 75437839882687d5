// A CUDA graph, captured from a chain of launches whose order matters, then launched as one.
#include <archproof.cuh>

constexpr int count = 1024;
constexpr unsigned links = 4;

__global__ void scale_and_shift(unsigned *values, unsigned shift)
{
    values[threadIdx.x] = 5 * values[threadIdx.x] + shift;
}

struct Graph : archproof::Kernel {
    Buffer<unsigned> start = random<unsigned>(count), values = copy_of(start);
    cudaGraphExec_t chain = nullptr;

    Graph()
    {
        cudaGraph_t graph = nullptr;
        must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        for (unsigned link = 1; link <= links; link++)
            scale_and_shift<<<1, count, 0, stream>>>(values, link);
        must(cudaStreamEndCapture(stream, &graph));
        own(graph, cudaGraphDestroy);
        must(cudaGraphInstantiateWithFlags(&chain, graph, 0));
        own(chain, cudaGraphExecDestroy);
    }

    void launch() override
    {
        must(cudaGraphLaunch(chain, stream));
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            unsigned value = start[i];
            for (unsigned link = 1; link <= links; link++)
                value = 5 * value + link;
            expect(values, i, value);
        }
    }
};

ARCHPROOF_KERNEL(Graph)
