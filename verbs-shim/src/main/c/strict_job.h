#ifndef VERBENA_STRICT_JOB_H
#define VERBENA_STRICT_JOB_H

#include <stdbool.h>

/* Forks, and returns in the child, which is to become the program. The parent prints the job's reports, and exits
 * when the child has. Returns false, with errno, if it cannot. */
bool start_strict_job(const char *program, bool needs_traffic);

#endif
