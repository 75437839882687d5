/* The stand-in driver's start-up and devices. tests/standin.sh lists the variables that shape it. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

#define MAX_DEVICES 16

static StandinDevice all[MAX_DEVICES], visible[MAX_DEVICES];
static int all_count, visible_count;

const char *standin_setting(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value ? value : fallback;
}

int standin_number(const char *name, int fallback)
{
    return getenv(name) ? (int)strtol(standin_setting(name, ""), NULL, 10) : fallback;
}

const StandinDevice *standin_device(void)
{
    return &visible[0];
}

static void read_devices(void)
{
    char *list = strdup(standin_setting("STANDIN_GPUS", "Stand-in H100:90")), *rest = list;
    for (char *item; (item = strsep(&rest, ",")) && *item && all_count < MAX_DEVICES; all_count++) {
        StandinDevice *device = &all[all_count];
        snprintf(device->name, sizeof device->name, "%s", strsep(&item, ":"));
        device->arch = item ? (int)strtol(item, NULL, 10) : 90;
        device->index = all_count;
    }
    free(list);
}

static int is_named(const StandinDevice *device, const char *word)
{
    char index[16], uuid[64];
    snprintf(index, sizeof index, "%d", device->index);
    snprintf(uuid, sizeof uuid, "%s-%02x000000-0000-0000-0000-0000000000%s",
             strstr(device->name, "MIG") ? "MIG" : "GPU", 0xa0 + device->index,
             strstr(device->name, "MIG") ? "01" : "00");
    return strcmp(word, index) == 0 || (strlen(word) > 4 && strncmp(word, uuid, strlen(word)) == 0);
}

/* As in the real driver, the first word that names no device ends the list. */
static void choose_visible(void)
{
    char *list = strdup(standin_setting("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7")), *rest = list;
    for (char *word; (word = strsep(&rest, ",")) && visible_count < all_count;) {
        int i = 0;
        while (i < all_count && !is_named(&all[i], word))
            i++;
        if (i == all_count)
            break;
        visible[visible_count++] = all[i];
    }
    free(list);
}

int cuInit(unsigned flags)
{
    const char *fault = standin_setting("STANDIN_INIT", "");
    while (strcmp(fault, "hang") == 0)
        pause();
    if (strcmp(fault, "crash") == 0)
        raise(SIGKILL);
    if (*fault || flags)
        return standin_number("STANDIN_INIT", 1);
    if (all_count == 0) {
        read_devices();
        choose_visible();
    }
    return visible_count ? 0 : 100;
}

int cuDriverGetVersion(int *version)
{
    *version = standin_number("STANDIN_CUDA", 13000);
    return 0;
}

int cuGetErrorName(int error, const char **name)
{
    *name = error ? "CUDA_ERROR_STAND_IN" : "CUDA_SUCCESS";
    return 0;
}

int cuGetErrorString(int error, const char **text)
{
    *text = error ? "the stand-in refuses" : "no error";
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = visible_count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal < visible_count ? 0 : 101;
}

int cuDeviceGetName(char *name, int size, int device)
{
    RECORD(name, size, device);
    snprintf(name, (size_t)size, "%s", visible[device].name);
    return 0;
}

static int arch_of(int device)
{
    return visible_count ? visible[device].arch : 90;
}

int device_shared_bytes(void)
{
    int arch = arch_of(0);
    return (arch == 80 ? 163 : arch < 80 ? 64 : arch / 10 == 9 || arch / 10 == 10 ? 227 : 99) << 10;
}

int device_has_clusters(void)
{
    return arch_of(0) >= 90;
}

/* An H100's, but for what the arch itself settles. */
int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    RECORD(value, attribute, device);
    if (device < 0 || device >= (visible_count ?: 1))
        return INVALID_DEVICE;
    int arch = arch_of(device);
    const int known[][2] = {
        {1, BLOCK_THREADS},
        {12, 65536}, /* registers in a block */
        {13, STANDIN_CLOCK_MHZ * 1000},
        {16, MULTIPROCESSORS},
        {20, getenv("STANDIN_EXCLUSIVE") ? 3 : 0}, /* compute mode */
        {38, 50 << 20},                            /* L2 */
        {39, SM_THREADS},
        {75, arch / 10},
        {76, arch % 10},
        {81, device_shared_bytes() + RESERVED_SHARED},
        {89, 1}, /* concurrent managed access */
        {95, 1}, /* cooperative launches */
        {97, device_shared_bytes()},
        {106, SM_BLOCKS},
        {107, arch >= 80},                 /* compression */
        {108, arch >= 80 ? 30 << 20 : 0},  /* persisting L2 */
        {109, arch >= 80 ? 128 << 20 : 0}, /* its window */
        {111, RESERVED_SHARED},
        {120, arch >= 90}, /* clusters */
        {127, arch >= 90}, /* tensor maps */
        {132, arch >= 90}, /* multicast */
    };
    for (size_t i = 0; value && i < COUNT(known); i++)
        if (known[i][0] == attribute) {
            *value = known[i][1];
            return SUCCESS;
        }
    return INVALID_VALUE;
}

int cuDeviceComputeCapability(int *major, int *minor, int device)
{
    RECORD(major, minor, device);
    return cuDeviceGetAttribute(major, 75, device) ?: cuDeviceGetAttribute(minor, 76, device);
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    memset(uuid, 0, 16);
    uuid[0] = (unsigned char)(0xa0 + visible[device].index);
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device)
{
    cuDeviceGetUuid(uuid, device);
    uuid[15] = strstr(visible[device].name, "MIG") != NULL;
    return 0;
}
