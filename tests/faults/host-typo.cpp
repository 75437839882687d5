// Misspells its own variable in a host file.
int twice(int current) { return 2 * curent; }
