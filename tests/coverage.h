/* `make coverage` puts this before every source. gcov writes its counts at exit and before an exec, so a
 * process that leaves in any other way writes them first. */
#pragma once

#include <gcov.h>
#include <signal.h>
#include <unistd.h>

#define _exit(status) (__gcov_dump(), _exit(status))
#define raise(number) (__gcov_dump(), raise(number))
