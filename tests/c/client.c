/* A client of the C ABI, which checks each promise of docs/c-api.md that it can.
 *
 * Usage: client INPUT OUTPUT [REFERENCES]
 *
 * Traces the assembly INPUT to the console sink, writes it to OUTPUT and verifies it there. With
 * REFERENCES, a file or folder, nothing else is searched. Exits with 0 if every check holds. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "weft.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

typedef struct {
    char text[16384];
    size_t length;
} Json;

typedef WeftStatus (*Call)(const char *, WeftReport **);

static const char *references;

static void fail(int line, const char *condition) {
    fprintf(stderr, "client.c:%d: failed: %s\n", line, condition);
    exit(1);
}

static void append(Json *json, const char *text) {
    size_t length = strlen(text);
    CHECK(json->length + length < sizeof json->text);
    memcpy(json->text + json->length, text, length + 1);
    json->length += length;
}

static void append_string(Json *json, const char *text) {
    append(json, "\"");
    for (; *text; text++) {
        char piece[8] = {*text, 0};
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            snprintf(piece, sizeof piece, "\\u%04x", (unsigned char)*text);
        append(json, piece);
    }
    append(json, "\"");
}

static void begin_request(Json *json) {
    json->length = 0;
    append(json, "{\"version\": 1");
    if (references) {
        append(json, ", \"explicitReferencesOnly\": true, \"references\": [");
        append_string(json, references);
        append(json, "]");
    }
}

static WeftReport *expect(Call call, const char *request, WeftStatus expected) {
    WeftReport *report = NULL;
    WeftStatus status = call(request, &report);
    CHECK(report != NULL);
    if (status != expected)
        fprintf(stderr, "%s\n%s\n", request, weft_report_json(report));
    CHECK(status == expected);
    CHECK(*weft_report_summary(report) && !strchr(weft_report_summary(report), '\n'));
    CHECK(strstr(weft_report_json(report), "\"diagnostics\""));
    return report;
}

static WeftReport *trace(const char *input, const char *output, WeftStatus expected) {
    Json json;
    begin_request(&json);
    append(&json, ", \"trace\": {\"sink\": \" Console \"}, \"input\": ");
    append_string(&json, input);
    append(&json, ", \"output\": ");
    append_string(&json, output);
    append(&json, "}");
    return expect(weft_enhance, json.text, expected);
}

static void *verify(void *path) {
    Json json;
    begin_request(&json);
    append(&json, ", \"inputs\": [");
    append_string(&json, path);
    append(&json, "]}");
    WeftReport *report = expect(weft_verify, json.text, WEFT_STATUS_OK);
    CHECK(!weft_report_written(report));
    weft_report_free(report);
    return NULL;
}

static WeftDiagnostic find(const WeftReport *report, const char *code) {
    WeftDiagnostic diagnostic;
    for (size_t index = 0;; index++) {
        CHECK(index < weft_report_diagnostic_count(report));
        CHECK(weft_report_diagnostic(report, index, &diagnostic) == WEFT_STATUS_OK);
        if (strcmp(diagnostic.code, code) == 0)
            return diagnostic;
    }
}

static void null_arguments_are_refused(void) {
    WeftDiagnostic diagnostic;
    WeftReport *report = (WeftReport *)&diagnostic;
    CHECK(weft_enhance(NULL, &report) == WEFT_STATUS_INVALID_ARGUMENT && report == NULL);
    CHECK(weft_enhance("{}", NULL) == WEFT_STATUS_INVALID_ARGUMENT);
    CHECK(weft_verify(NULL, &report) == WEFT_STATUS_INVALID_ARGUMENT);
    CHECK(weft_report_diagnostic(NULL, 0, &diagnostic) == WEFT_STATUS_INVALID_ARGUMENT);
    CHECK(weft_report_diagnostic_count(NULL) == 0 && !weft_report_written(NULL));
    CHECK(weft_report_json(NULL) == NULL && weft_report_summary(NULL) == NULL);
    weft_report_free(NULL);
}

static void invalid_requests_are_explained(void) {
    static const char *const cases[][3] = {
        {"", "WEFT0001", "line 1"},
        {"{\"version\": 1, \"input\": \"\xFF\"}", "WEFT0001", "line 1"},
        {"{\"input\": \"a.dll\"}", "WEFT0001", "version"},
        {"{\"version\": \"1\"}", "WEFT0001", "\"version\": 1"},
        {"{\"version\": 1}", "WEFT0001", "input"},
        {"{\"version\": 1, \"imput\": \"a.dll\"}", "WEFT0001", "imput"},
        {"{\"version\": 1, \"nul\\u0000inside\": 0}", "WEFT0001", "inside"},
        {"{\"version\": 2, \"novelty\": true}", "WEFT0002", "version 2"},
        {"{\"version\": 1, \"input\": \"a.dll\", \"verify\": \"some\"}", "WEFT0003", "changed"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        WeftReport *report = expect(weft_enhance, cases[index][0], WEFT_STATUS_INVALID_REQUEST);
        WeftDiagnostic diagnostic = find(report, cases[index][1]);
        CHECK(diagnostic.severity == WEFT_SEVERITY_ERROR && diagnostic.file == NULL);
        CHECK(strstr(diagnostic.message, cases[index][2]));
        CHECK(weft_report_diagnostic(report, 1, &diagnostic) == WEFT_STATUS_INVALID_ARGUMENT);
        CHECK(weft_report_diagnostic(report, 0, NULL) == WEFT_STATUS_INVALID_ARGUMENT);
        weft_report_free(report);
    }
}

static void a_missing_file_is_named(const char *output) {
    const char *missing = "gr\xC3\xB6\xC3\x9F" "er.dll";
    WeftReport *report = trace(missing, output, WEFT_STATUS_FAILED);
    WeftDiagnostic diagnostic = find(report, "WEFT0010");
    CHECK(weft_report_diagnostic_count(report) == 1 && !weft_report_written(report));
    CHECK(strcmp(diagnostic.file, missing) == 0 && diagnostic.line == 0 && diagnostic.column == 0);
    weft_report_free(report);
}

static void tracing_writes_once(const char *input, const char *output) {
    WeftReport *first = trace(input, output, WEFT_STATUS_OK);
    WeftReport *second = trace(output, output, WEFT_STATUS_OK);
    CHECK(weft_report_written(first) && !weft_report_written(second));
    CHECK(find(second, "WEFT3001").severity == WEFT_SEVERITY_INFO);
    puts(weft_report_summary(first));
    weft_report_free(first);
    weft_report_free(second);
}

#ifndef _WIN32
static void small_threads_may_call_at_once(char *path) {
    pthread_t threads[4];
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, 256 * 1024) == 0);
    for (size_t index = 0; index < sizeof threads / sizeof *threads; index++)
        CHECK(pthread_create(&threads[index], &attributes, verify, path) == 0);
    for (size_t index = 0; index < sizeof threads / sizeof *threads; index++)
        CHECK(pthread_join(threads[index], NULL) == 0);
    pthread_attr_destroy(&attributes);
}
#endif

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fputs("usage: client INPUT OUTPUT [REFERENCES]\n", stderr);
        return 2;
    }
    references = argv[3];
    CHECK(weft_abi_version() == WEFT_ABI_VERSION);
    null_arguments_are_refused();
    invalid_requests_are_explained();
    a_missing_file_is_named(argv[2]);
    tracing_writes_once(argv[1], argv[2]);
    verify(argv[2]);
#ifndef _WIN32
    small_threads_may_call_at_once(argv[2]);
#endif
    return 0;
}
