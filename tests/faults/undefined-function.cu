// Calls a host function that nothing defines.
int elsewhere();
int main() { return elsewhere(); }
