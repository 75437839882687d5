// Has no fault, so that flags can add one.
int main() {}
