/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/session/session.h"

#include <libiberty/libiberty.h>

#include "finish/finish.h"
#include "inspect/proc-files.h"
#include "profile/session/kernel-loop.h"
#include "profile/session/main-loop.h"
#include "profile/session/wait-loop.h"
#include "profile/wait/awaited.h"
#include "support/clock.h"

static char *title_of(const struct record_request *request)
{
    if (request->is_of_all)
        return xstrdup("all processes");
    if (!request->command)
        return xasprintf("process %d", request->process);

    char *title = xstrdup(request->command[0]);

    for (char **word = request->command + 1; *word; word++)
        title = reconcat(title, title, " ", *word, NULL);
    return title;
}

static uint64_t end_of(const struct recording *recording, const struct record_request *request)
{
    if (request->duration == 0)
        return UINT64_MAX;
    return recording->started_ns + (uint64_t)(request->duration * NS_PER_SECOND);
}

static bool save(struct recording *recording, const struct record_request *request)
{
    const char *output = request->output;
    struct problem problem;

    if (!recording->profile.duration_ns)
        recording->profile.duration_ns = clock_ns(CLOCK_MONOTONIC) - recording->started_ns;
    symbolizer_drop_rewritten(recording->symbolizer);
    profile_symbolize(&recording->profile);
    if (request->is_of_waits)
        profile_add_awaited(&recording->profile);
    recording->filtered_periods = profile_filter(&recording->profile, &request->filter);
    if (request->root == ROOT_TASK)
        profile_root_at_tasks(&recording->profile);
    if (!output_write(output, &recording->profile, &problem)) {
        char *rescued = output_rescue(output, &recording->profile);

        report_error(output, "%s; %s%s", problem.text,
                     rescued ? "it is saved as " : "no temporary directory took it either",
                     rescued ? rescued : "");
        free(rescued);
        return false;
    }
    recording_report(recording, output);
    return true;
}

/* With neither, CPU time is sampled by ptrace. */
struct samplers {
    struct kernel_sampler *in_kernel;
    struct collector *collector;
};

/* A thread's ID stands for its process. */
static pid_t process_of(const struct record_request *request)
{
    pid_t process = request->process ? (pid_t)proc_status_number(request->process, "Tgid") : 0;

    return process ? process : request->process;
}

/* Starts the sampler that was asked for, or else the best that is allowed. Reports any error. */
static bool start_sampler(struct recording *recording, const struct record_request *request,
                          struct samplers *samplers)
{
    bool may_choose = request->sampler == SAMPLER_AUTO && !request->is_of_all;
    struct kernel_target target = {
        .command = request->command && !request->is_of_all ? request->command[0] : NULL,
        .process = process_of(request),
        .table_bytes = request->table_bytes,
    };
    struct problem problem;

    recording->sampler = request->sampler == SAMPLER_AUTO ? SAMPLER_BPF : request->sampler;
    if (recording->sampler == SAMPLER_BPF) {
        samplers->in_kernel = kernel_sampler_new(recording, target, &problem);
        if (samplers->in_kernel)
            return true;
        recording->why_not_bpf = problem;
        if (may_choose)
            recording->sampler = request->command ? SAMPLER_SIGNAL : SAMPLER_PTRACE;
    }
    if (recording->sampler == SAMPLER_SIGNAL) {
        samplers->collector = collector_new(recording, &problem);
        if (samplers->collector)
            return true;
        if (may_choose) {
            report_warning(NULL, "%s; it is sampled with ptrace instead", problem.text);
            recording->sampler = SAMPLER_PTRACE;
        }
    }
    if (recording->sampler != SAMPLER_PTRACE)
        report_error(request->process ? recording->profile.title : NULL, "%s", problem.text);
    return recording->sampler == SAMPLER_PTRACE;
}

static int record_command(struct recording *recording, const struct record_request *request,
                          const struct samplers *samplers)
{
    uint64_t end_ns = end_of(recording, request);
    struct problem problem;
    struct launch launch;
    int status = launch_start(&launch, request->command, samplers->collector, &problem);

    if (status != 0) {
        report_error(request->command[0], "%s", problem.text);
        if (samplers->in_kernel)
            kernel_sampler_finish(samplers->in_kernel);
        return status;
    }
    if (request->is_of_waits)
        sample_waits_of_command(recording, &launch, end_ns);
    else if (samplers->in_kernel)
        sample_command_in_kernel(recording, samplers->in_kernel, &launch, end_ns);
    else
        sample_command(recording, samplers->collector, &launch, end_ns);

    bool is_saved = save(recording, request);

    status = launch_finish(&launch);
    return status == EXIT_SUCCESS && !is_saved ? EXIT_FAILURE : status;
}

static int record_process(struct recording *recording, const struct record_request *request,
                          const struct samplers *samplers)
{
    uint64_t end_ns = end_of(recording, request);
    struct problem problem;
    bool is_allowed = true;

    if (request->is_of_waits)
        is_allowed = sample_waits_of_process(recording, request->process, end_ns, &problem);
    else if (samplers->in_kernel)
        sample_in_kernel(recording, samplers->in_kernel, process_of(request), end_ns);
    else
        is_allowed = sample_process(recording, request->process, end_ns, &problem);
    if (is_allowed)
        return save(recording, request) ? EXIT_SUCCESS : EXIT_FAILURE;
    report_error(recording->profile.title, "%s", problem.text);
    if (recording->samples > 0)
        save(recording, request);
    return EXIT_FAILURE;
}

int session_run(const struct record_request *request)
{
    struct problem problem;

    if (!output_check(request->output, &problem)) {
        report_error(request->output, "%s", problem.text);
        return EXIT_FAILURE;
    }

    struct descriptions *descriptions = descriptions_new();

    if (finish_load_descriptions(descriptions, &request->runtimes, &problem) != FINISH_DONE) {
        report_error(NULL, "%s", problem.text);
        descriptions_free(descriptions);
        return EXIT_FAILURE;
    }

    char *title = title_of(request);
    struct recording recording = {
        .symbolizer = symbolizer_new(request->debug_directories.items),
        .splices = !request->is_native,
    };

    profile_init(&recording.profile, title, NS_PER_SECOND / request->rate);
    recording.profile.is_of_waits = request->is_of_waits;
    recording.profile.descriptions = descriptions;

    struct samplers samplers = {0};
    int status = EXIT_FAILURE;

    if (request->is_of_waits || start_sampler(&recording, request, &samplers)) {
        recording.started_ns = clock_ns(CLOCK_MONOTONIC);
        recording.profile.start_ns = clock_ns(CLOCK_REALTIME);
        status = request->command ? record_command(&recording, request, &samplers)
                                  : record_process(&recording, request, &samplers);
    }
    if (samplers.collector)
        collector_free(samplers.collector);
    VECTOR_FREE(&recording.files_left_out);
    profile_free(&recording.profile);
    symbolizer_free(recording.symbolizer);
    descriptions_free(descriptions);
    free(title);
    return status;
}
