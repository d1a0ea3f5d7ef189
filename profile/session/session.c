/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/session/session.h"

#include <libiberty/libiberty.h>

#include "profile/session/main-loop.h"
#include "profile/session/wait-loop.h"
#include "profile/wait/awaited.h"
#include "support/clock.h"

static char *title_of(const struct record_request *request)
{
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
        report_error(output, "%s", problem.text);
        return false;
    }
    recording_report(recording, output);
    return true;
}

static int record_command(struct recording *recording, const struct record_request *request)
{
    struct problem problem;
    struct launch launch;
    struct collector *collector = request->is_of_waits ? NULL : collector_new(recording, &problem);

    if (!request->is_of_waits && !collector) {
        report_error(NULL, "%s", problem.text);
        return EXIT_FAILURE;
    }

    int status = launch_start(&launch, request->command, collector, &problem);
    if (status != 0) {
        report_error(request->command[0], "%s", problem.text);
    } else {
        if (collector) {
            sample_command(recording, collector, &launch, end_of(recording, request));
            collector_close(collector);
        } else {
            sample_waits_of_command(recording, &launch, end_of(recording, request));
        }

        bool is_saved = save(recording, request);

        status = launch_finish(&launch);
        if (status == EXIT_SUCCESS && !is_saved)
            status = EXIT_FAILURE;
    }
    if (collector)
        collector_free(collector);
    return status;
}

static int record_process(struct recording *recording, const struct record_request *request)
{
    struct problem problem;
    uint64_t end_ns = end_of(recording, request);

    if (request->is_of_waits
            ? sample_waits_of_process(recording, request->process, end_ns, &problem)
            : sample_process(recording, request->process, end_ns, &problem))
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

    char *title = title_of(request);
    struct recording recording = {
        .symbolizer = symbolizer_new(request->debug_directories.items),
        .splices = !request->is_native,
        .started_ns = clock_ns(CLOCK_MONOTONIC),
    };

    profile_init(&recording.profile, title, NS_PER_SECOND / request->rate);
    recording.profile.is_of_waits = request->is_of_waits;
    recording.profile.start_ns = clock_ns(CLOCK_REALTIME);

    int status = request->command ? record_command(&recording, request)
                                  : record_process(&recording, request);

    profile_free(&recording.profile);
    symbolizer_free(recording.symbolizer);
    free(title);
    return status;
}
