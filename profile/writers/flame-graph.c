/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A flame graph as one SVG file. It is a complete picture without its script, which adds zoom and
 * search. Each frame is a nested <svg>, placed in percent, which clips its label at any width.
 */
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

#include "profile/writers/call-tree.h"
#include "profile/writers/output.h"
#include "support/clock.h"

/* In pixels. */
enum {
    ROW_HEIGHT = 17,
    HEADER_HEIGHT = 80,
    FOOTER_HEIGHT = 10,
    PICTURE_WIDTH = 1200,
};

/* Frames below one part in so many are left out, so that a browser can open any profile. */
enum {
    SMALLEST_SHARE = 10000
};

static const char script[] =
#include "profile/writers/flame-graph.js.inc"
    ;

static const char style[] =
    "text { font: 12px Verdana, 'DejaVu Sans', sans-serif; fill: #1a1a1a; pointer-events: none }\n"
    "#heading { font-size: 16px; font-weight: bold }\n"
    ".frame rect { stroke: #fff; stroke-width: 0.5; cursor: pointer }\n"
    ".frame:hover rect { stroke: #000; stroke-width: 2 }\n"
    ".match rect { fill: #e66ee6 }\n"
    ".ancestor { opacity: 0.55 }\n"
    ".hidden { display: none }\n";

static void write_escaped(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            fputs("&amp;", file);
        else if (*text == '<')
            fputs("&lt;", file);
        else if (*text == '>')
            fputs("&gt;", file);
        else
            putc(*text, file);
    }
}

/* Blue for awaiters, warm for the rest, and the same shade for a name in every profile. */
static void write_box(FILE *file, const char *name, bool is_awaiter)
{
    enum {
        AWAITER_HUE = 195,
        RUNNING_HUE = 14,
        HUES = 32,
        LIGHTNESS = 66,
        LIGHTNESSES = 11,
    };
    unsigned shade = xcrc32((const unsigned char *)name, strlen(name), 0);

    fprintf(file, "<rect width=\"100%%\" height=\"100%%\" fill=\"hsl(%u,88%%,%u%%)\"/>",
            (is_awaiter ? AWAITER_HUE : RUNNING_HUE) + shade % HUES,
            LIGHTNESS + shade % LIGHTNESSES);
    fputs("<text x=\"3\" y=\"12.5\">", file);
    write_escaped(file, name);
    fputs("</text>", file);
}

static void write_legend_entry(FILE *file, int x, const char *label, bool is_awaiter)
{
    fprintf(file, "<svg x=\"%d\" y=\"33\" width=\"140\" height=\"%d\">", x, ROW_HEIGHT);
    write_box(file, label, is_awaiter);
    fputs("</svg>\n", file);
}

static double seconds_of(const struct profile *profile, uint64_t periods)
{
    return (double)periods * profile->period_ns / NS_PER_SECOND;
}

static void write_header(FILE *file, const struct profile *profile, uint64_t total, unsigned rows)
{
    unsigned height = HEADER_HEIGHT + rows * ROW_HEIGHT + FOOTER_HEIGHT;

    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\""
            " viewBox=\"0 0 %d %u\">\n"
            "<style>\n%s</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text id=\"heading\" x=\"10\" y=\"23\">",
            PICTURE_WIDTH, height, PICTURE_WIDTH, height, style);
    write_escaped(file, profile->title);
    fputs("</text>\n", file);
    write_legend_entry(file, 10,
                       profile->is_of_waits ? "waiting in a call" : "on the thread's stack", false);
    write_legend_entry(file, 156, "waiting at a co_await", true);
    fprintf(file, "<text id=\"details\" x=\"10\" y=\"69\">%.3f s of %s time</text>\n",
            seconds_of(profile, total), profile->is_of_waits ? "waiting" : "CPU");
}

static void write_frame(FILE *file, const struct profile *profile, const struct call_node *node,
                        uint64_t total, unsigned rows)
{
    double percent = 100.0 * node->total / total;

    fprintf(file,
            "<svg class=\"frame%s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\""
            " data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\" data-depth=\"%u\"><title>",
            node->is_awaiter ? " awaiter" : "", 100.0 * node->start / total,
            (rows - 1 - node->depth) * ROW_HEIGHT, percent, ROW_HEIGHT, node->start, node->total,
            node->depth);
    write_escaped(file, node->name);
    fprintf(file, " (%s%.3f s, %.2f%%)</title>", node->is_awaiter ? "awaiting; " : "",
            seconds_of(profile, node->total), percent);
    write_box(file, node->name, node->is_awaiter);
    fputs("</svg>\n", file);
}

static bool is_drawn(const struct call_node *node, uint64_t total)
{
    return total > 0 && node->total * SMALLEST_SHARE >= total;
}

bool write_flame_graph(FILE *file, struct profile *profile)
{
    call_tree tree = call_tree_new(profile, AWAITERS_APART);
    uint64_t total = tree.items[0].total;
    unsigned rows = 0;

    VECTOR_FOR_EACH (node, &tree) {
        if (is_drawn(node, total))
            rows = MAX(rows, node->depth + 1);
    }
    write_header(file, profile, total, rows);
    fprintf(file, "<svg id=\"frames\" x=\"0.8%%\" y=\"%d\" width=\"98.4%%\">\n", HEADER_HEIGHT);
    VECTOR_FOR_EACH (node, &tree) {
        if (is_drawn(node, total))
            write_frame(file, profile, node, total, rows);
    }
    fprintf(file, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
    VECTOR_FREE(&tree);
    return true;
}
