/*
 * kjit: compile C in memory, call it under guard, and check it against the kernel's link rules.
 *
 * Compile with `pkg-config --cflags --libs kjit`. docs/c-api.md has a tour.
 *
 * Strings end in a zero byte and are copied, unless a comment says otherwise. Names are UTF-8.
 * No function unwinds or ends the process. A null argument that a function needs is KJIT_USAGE.
 */
#ifndef KJIT_H
#define KJIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Outcomes ---- */

/* Later versions may add values. */
typedef enum kjit_status {
	KJIT_OK = 0,
	KJIT_USAGE = 1,       /* A bad flag, target or argument */
	KJIT_IO = 2,          /* A file could not be read */
	KJIT_COMPILE = 3,     /* The C does not compile or link */
	KJIT_POLICY = 4,      /* The code needs a runtime helper that Linux lacks */
	KJIT_UNSUPPORTED = 5, /* This machine cannot run the target's code */
	KJIT_NOT_FOUND = 6,   /* No function or global has the name */
	KJIT_MISMATCH = 7,    /* A value does not suit its C type */
	KJIT_FAULT = 8,       /* The code was stopped: a bad access, a division by zero, abort... */
	KJIT_TIMEOUT = 9,
	KJIT_EXIT = 10,       /* The code called exit */
	KJIT_CALLBACK = 11,   /* A callback returned nonzero */
	KJIT_INTERNAL = 12,   /* A bug in kjit */
} kjit_status;

typedef enum kjit_severity { KJIT_NOTE, KJIT_WARNING, KJIT_ERROR } kjit_severity;

/* Its strings last as long as its report. Later versions may add fields at the end. */
typedef struct kjit_diagnostic {
	kjit_severity severity;
	const char *message;
	const char *help;   /* What to do about it, or NULL */
	const char *symbol; /* In a finding of kjit_check, the name that the linker would report */
	const char *file;   /* NULL if it is about no one place */
	uint32_t line, column;
} kjit_diagnostic;

/*
 * A function that takes `kjit_report **report` stores there what it has to say, errors or
 * warnings, or NULL if it has nothing. `report` itself may be NULL. The functions below take a
 * null report for an empty one.
 */
typedef struct kjit_report kjit_report;

/* Everything, as the command prints it. It lasts as long as the report. */
const char *kjit_report_text(const kjit_report *report);
size_t kjit_report_count(const kjit_report *report);
/* NULL past the end. */
const kjit_diagnostic *kjit_report_at(const kjit_report *report, size_t index);
void kjit_report_free(kjit_report *report);

/* ---- Values ---- */

typedef enum kjit_kind {
	KJIT_VOID,
	KJIT_SIGNED,
	KJIT_UNSIGNED,
	KJIT_FLOAT,
	KJIT_POINTER, /* An address as the compiled code sees it. On the host, any pointer of yours */
	KJIT_STRING,  /* Only towards the code, which gets a copy in its own memory */
} kjit_kind;

/* It converts to the C type that receives it, if it fits; otherwise the call is KJIT_MISMATCH. */
typedef struct kjit_value {
	kjit_kind kind;
	union {
		int64_t i;
		uint64_t u;
		double f;
		uint64_t address;
		const char *string;
	};
} kjit_value;

/* ---- What to compile or check ---- */

/* For one thread at a time. The setters keep their mistakes for kjit_compile and kjit_check. */
typedef struct kjit_builder kjit_builder;
/* Any number of threads may call in at once. */
typedef struct kjit_module kjit_module;

/*
 * `target` is a name or a triple, as for --target. With NULL, kjit_compile takes the host, and
 * kjit_check what the flags name, or else both armv7 and i686.
 */
kjit_builder *kjit_builder_new(const char *target);
void kjit_builder_free(kjit_builder *builder);

/* `name` stands for the text's path. */
void kjit_add_source(kjit_builder *builder, const char *name, const char *text);
void kjit_add_file(kjit_builder *builder, const char *path);
/* One word, as gcc spells it: "-DDEBUG", "-O0", "-lz". */
void kjit_add_flag(kjit_builder *builder, const char *flag);
/* Takes each file's flags from this compile_commands.json, or the one in this folder. */
void kjit_use_database(kjit_builder *builder, const char *path);
/* Supplies every runtime helper, and on the host the system's headers and C library. */
void kjit_use_hosted(kjit_builder *builder);
/* Stops each call that runs for longer. */
void kjit_set_timeout(kjit_builder *builder, double seconds);

/*
 * On the host, gives an address to a function or object that the C declares and does not define.
 * Such a function runs on the code's own stack, and is abandoned if it faults.
 */
void kjit_add_symbol(kjit_builder *builder, const char *name, const void *address);

/*
 * Gets the named arguments, and stores a result unless the function is void. Nonzero ends the
 * call into the code with KJIT_CALLBACK. It runs on the caller's stack, may use `module` until it
 * returns, and must neither unwind nor longjmp.
 */
typedef int kjit_callback(void *data, const kjit_module *module, const kjit_value *arguments,
			  size_t count, kjit_value *result);

/* On any target, supplies a function that the C declares and does not define. */
void kjit_add_callback(kjit_builder *builder, const char *name, kjit_callback *callback, void *data);

/*
 * Finds what would not link into a kernel, and runs nothing. KJIT_OK is a pass, perhaps with
 * warnings. KJIT_POLICY means that a finding is an error; a file that could not be analysed gives
 * the status of its own failure.
 */
kjit_status kjit_check(const kjit_builder *builder, kjit_report **report);

/*
 * Compiles, links and runs the constructors. `*module` is NULL after a failure. The builder may be
 * used again, or freed.
 *
 * x86_64 and i686 code runs natively, and is not sandboxed: a stray write can reach any memory of
 * the process. ARM code is interpreted, in memory of its own.
 */
kjit_status kjit_compile(const kjit_builder *builder, kjit_module **module, kjit_report **report);

/* ---- Compiled code ---- */

/* No call may be running in it. */
void kjit_module_free(kjit_module *module);

/*
 * The address of a function or global, static or not. On the host you may cast it and use it until
 * the module is freed. Nothing guards such a call: a fault in it ends the process.
 */
kjit_status kjit_lookup(const kjit_module *module, const char *name, uint64_t *address,
			kjit_report **report);

/*
 * Checks the arguments against the function's signature and calls it. A fault, the time-out or
 * exit gives a status, and a report with the line. `result` may be NULL.
 */
kjit_status kjit_call(const kjit_module *module, const char *name, const kjit_value *arguments,
		      size_t count, kjit_value *result, kjit_report **report);

/* Memory of the module's own, zeroed, which lasts until the code frees it or the module goes. */
kjit_status kjit_alloc(const kjit_module *module, size_t size, uint64_t *address,
		       kjit_report **report);
/* A bad `address` is KJIT_FAULT. */
kjit_status kjit_read(const kjit_module *module, uint64_t address, void *into, size_t size,
		      kjit_report **report);
kjit_status kjit_write(const kjit_module *module, uint64_t address, const void *from, size_t size,
		       kjit_report **report);

#ifdef __cplusplus
}
#endif

#endif
