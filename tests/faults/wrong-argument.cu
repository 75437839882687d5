// Passes a float where its own function takes a pointer.
void keep(cudaStream_t *stream);
void start() { keep(1.0f); }
