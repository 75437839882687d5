/* What the stand-in driver's files, and the stand-in kernels, share. */
#pragma once

#define STANDIN_CLOCK_MHZ 2000

typedef struct {
    char name[64];
    int arch;
    int index; /* among all devices, visible or not */
} StandinDevice;

/* The first visible device, once cuInit has succeeded. */
const StandinDevice *standin_device(void);

/* Environment variables. */
const char *standin_setting(const char *name, const char *fallback);
int standin_number(const char *name, int fallback);
