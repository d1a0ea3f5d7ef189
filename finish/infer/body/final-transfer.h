/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds what a coroutine resumes once it has finished: the best evidence of who awaits it. */
#ifndef FINISH_INFER_BODY_FINAL_TRANSFER_H
#define FINISH_INFER_BODY_FINAL_TRANSFER_H

#include "finish/infer/body/suspend-paths.h"

/* Sets final_transfer, and code_link or final_reads. */
void final_transfer_find(const struct suspend_paths *paths, struct coroutine *coroutine);

#endif
