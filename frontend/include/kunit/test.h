/* KUnit's interface for tests that have no tree. `kjit test` runs them. */
#pragma once
#include <linux/list.h>
#include <linux/module.h>
#include <linux/slab.h>

#define KUNIT_PARAM_DESC_SIZE 128
#define KUNIT_STATUS_COMMENT_SIZE 256

enum kunit_status { KUNIT_SUCCESS, KUNIT_FAILURE, KUNIT_SKIPPED };

/* The runner finds these members by name, as it does in a tree's header. */
struct kunit {
	const char *name;
	void *priv;
	const void *param_value;
	int param_index;
	enum kunit_status status;
	char status_comment[KUNIT_STATUS_COMMENT_SIZE];
};

struct kunit_case {
	const char *name;
	void (*run_case)(struct kunit *test);
	const void *(*generate_params)(const void *previous, char *description);
};

struct kunit_suite {
	const char name[256];
	struct kunit_case *test_cases;
	int (*init)(struct kunit *test);
	void (*exit)(struct kunit *test);
	int (*suite_init)(struct kunit_suite *suite);
	void (*suite_exit)(struct kunit_suite *suite);
};

#define KUNIT_CASE_PARAM(function, generator) \
	{ \
		.name = #function, .run_case = function, .generate_params = generator \
	}
#define KUNIT_CASE(function) { .name = #function, .run_case = function }
#define KUNIT_CASE_SLOW KUNIT_CASE
#define kunit_test_suites(...) \
	static struct kunit_suite *__UNIQUE_ID(suites)[] __used __section( \
		".kunit_test_suites") = {__VA_ARGS__}
#define kunit_test_suite(suite) kunit_test_suites(&(suite))

#define __kjit_generator(stem, table, describe) \
	static const void *stem##_gen_params(const void *__previous, char *__text) \
	{ \
		__typeof__(*(table)) *__row = \
			__previous ? (__typeof__(__row))__previous + 1 : (table); \
		if (__row == (table) + ARRAY_SIZE(table)) \
			return NULL; \
		describe; \
		return __row; \
	}
#define KUNIT_ARRAY_PARAM(stem, table, describer) \
	__kjit_generator(stem, table, void (*__describe)(__typeof__(__row), char *) = describer; \
			 if (__describe) __describe(__row, __text))
#define KUNIT_ARRAY_PARAM_DESC(stem, table, member) \
	__kjit_generator(stem, table, strscpy(__text, __row->member, KUNIT_PARAM_DESC_SIZE))

/* Freed, and run, when the case ends. */
typedef void kunit_action_t(void *context);
void *kunit_kmalloc_array(struct kunit *test, size_t count, size_t each, gfp_t flags);
void kunit_kfree(struct kunit *test, const void *pointer);
int kunit_add_action(struct kunit *test, kunit_action_t *action, void *context);
int kunit_add_action_or_reset(struct kunit *test, kunit_action_t *action, void *context);
void kunit_remove_action(struct kunit *test, kunit_action_t *action, void *context);
void kunit_release_action(struct kunit *test, kunit_action_t *action, void *context);
#define kunit_kmalloc(test, size, flags) kunit_kmalloc_array(test, size, 1, flags)
#define kunit_kcalloc(test, count, each, flags) \
	kunit_kmalloc_array(test, count, each, (flags) | __GFP_ZERO)
#define kunit_kzalloc(test, size, flags) kunit_kcalloc(test, size, 1, flags)

void kunit_log_append(void *log, const char *format, ...);
#define kunit_info(test, format, ...) \
	(printk("# %s: " format, (test)->name, ##__VA_ARGS__), kunit_log_append(NULL, format))
#define kunit_warn kunit_info
#define kunit_err kunit_info

__noreturn void __kunit_abort(struct kunit *test);
#define kunit_mark_skipped(test, ...) \
	((test)->status = KUNIT_SKIPPED, \
	 (void)scnprintf((test)->status_comment, KUNIT_STATUS_COMMENT_SIZE, __VA_ARGS__))
#define kunit_skip(test, ...) (kunit_mark_skipped(test, __VA_ARGS__), __kunit_abort(test))

/* What was compared, and how to print it: `kind` is a letter. */
struct __kjit_comparison {
	long long left, right, size;
	const char *left_text, *operation, *right_text, *file;
	int line, kind, is_assertion;
};
void __kjit_kunit_failed(struct kunit *test, const struct __kjit_comparison *comparison,
			 const char *format, ...);

#define __kjit_fail(fatal, test, letter, details, ...) \
	({ \
		__kjit_kunit_failed(test, \
				    &(struct __kjit_comparison){.file = __FILE__, \
								.line = __LINE__, \
								.kind = letter, \
								.is_assertion = fatal, \
								__kjit_unwrap details}, \
				    __VA_ARGS__); \
		if (fatal) \
			__kunit_abort(test); \
	})
#define __kjit_unwrap(...) __VA_ARGS__

/* `holds` tests `__left` and `__right`, and `number` turns one into an integer. */
#define __kjit_compare(fatal, test, letter, number, one, op, other, bytes, holds, one_text, \
		       other_text, ...) \
	({ \
		__auto_type __left = (one); \
		__auto_type __right = (other); \
		size_t __size = (bytes); \
		if (!(holds)) \
			__kjit_fail(fatal, test, letter, \
				    (.left = number __left, .right = number __right, \
				     .size = __size, .left_text = one_text, .operation = #op, \
				     .right_text = other_text), \
				    __VA_ARGS__); \
	})
#define __kjit_integers(fatal, op, test, one, other, ...) \
	__kjit_compare(fatal, test, 'i', (long long), one, op, other, 0, __left op __right, \
		       __VA_ARGS__)
#define __kjit_pointers(fatal, op, test, one, other, ...) \
	__kjit_compare(fatal, test, 'p', (uintptr_t), one, op, other, 0, __left op __right, \
		       __VA_ARGS__)
#define __kjit_strings(fatal, op, test, one, other, ...) \
	__kjit_compare(fatal, test, 's', (uintptr_t), one, op, other, 0, \
		       __left &&__right &&strcmp(__left, __right) op 0, __VA_ARGS__)
#define __kjit_bytes(fatal, op, test, one, other, size, ...) \
	__kjit_compare(fatal, test, 'm', (uintptr_t), one, op, other, size, \
		       __left &&__right &&memcmp(__left, __right, __size) op 0, __VA_ARGS__)
#define __kjit_truth(fatal, wanted, test, condition, text, ...) \
	({ \
		if ((bool)(condition) != wanted) \
			__kjit_fail(fatal, test, 'b', (.right = wanted, .left_text = text), \
				    __VA_ARGS__); \
	})
#define __kjit_valid(fatal, test, pointer, text, ...) \
	({ \
		const void *__pointer = (pointer); \
		if (IS_ERR_OR_NULL(__pointer)) \
			__kjit_fail(fatal, test, 'e', \
				    (.left = PTR_ERR(__pointer), .left_text = text), __VA_ARGS__); \
	})

#define KUNIT_SUCCEED(test) ((void)(test))
#define KUNIT_FAIL(test, ...) __kjit_fail(0, test, 'f', (), __VA_ARGS__)
#define KUNIT_FAIL_AND_ABORT(test, ...) __kjit_fail(1, test, 'f', (), __VA_ARGS__)

#define KUNIT_EXPECT_TRUE(test, a) __kjit_truth(0, true, test, a, #a, NULL)
#define KUNIT_EXPECT_TRUE_MSG(test, a, ...) __kjit_truth(0, true, test, a, #a, __VA_ARGS__)
#define KUNIT_EXPECT_FALSE(test, a) __kjit_truth(0, false, test, a, #a, NULL)
#define KUNIT_EXPECT_FALSE_MSG(test, a, ...) __kjit_truth(0, false, test, a, #a, __VA_ARGS__)
#define KUNIT_EXPECT_EQ(test, a, b) __kjit_integers(0, ==, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_EQ_MSG(test, a, b, ...) __kjit_integers(0, ==, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_NE(test, a, b) __kjit_integers(0, !=, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_NE_MSG(test, a, b, ...) __kjit_integers(0, !=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_LT(test, a, b) __kjit_integers(0, <, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_LT_MSG(test, a, b, ...) __kjit_integers(0, <, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_LE(test, a, b) __kjit_integers(0, <=, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_LE_MSG(test, a, b, ...) __kjit_integers(0, <=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_GT(test, a, b) __kjit_integers(0, >, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_GT_MSG(test, a, b, ...) __kjit_integers(0, >, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_GE(test, a, b) __kjit_integers(0, >=, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_GE_MSG(test, a, b, ...) __kjit_integers(0, >=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_PTR_EQ(test, a, b) __kjit_pointers(0, ==, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_PTR_EQ_MSG(test, a, b, ...) \
	__kjit_pointers(0, ==, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_PTR_NE(test, a, b) __kjit_pointers(0, !=, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_PTR_NE_MSG(test, a, b, ...) \
	__kjit_pointers(0, !=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_NULL(test, a) __kjit_pointers(0, ==, test, a, NULL, #a, "NULL", NULL)
#define KUNIT_EXPECT_NULL_MSG(test, a, ...) \
	__kjit_pointers(0, ==, test, a, NULL, #a, "NULL", __VA_ARGS__)
#define KUNIT_EXPECT_NOT_NULL(test, a) __kjit_pointers(0, !=, test, a, NULL, #a, "NULL", NULL)
#define KUNIT_EXPECT_NOT_NULL_MSG(test, a, ...) \
	__kjit_pointers(0, !=, test, a, NULL, #a, "NULL", __VA_ARGS__)
#define KUNIT_EXPECT_STREQ(test, a, b) __kjit_strings(0, ==, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_STREQ_MSG(test, a, b, ...) \
	__kjit_strings(0, ==, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_STRNEQ(test, a, b) __kjit_strings(0, !=, test, a, b, #a, #b, NULL)
#define KUNIT_EXPECT_STRNEQ_MSG(test, a, b, ...) \
	__kjit_strings(0, !=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_MEMEQ(test, a, b, size) __kjit_bytes(0, ==, test, a, b, size, #a, #b, NULL)
#define KUNIT_EXPECT_MEMEQ_MSG(test, a, b, size, ...) \
	__kjit_bytes(0, ==, test, a, b, size, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_MEMNEQ(test, a, b, size) __kjit_bytes(0, !=, test, a, b, size, #a, #b, NULL)
#define KUNIT_EXPECT_MEMNEQ_MSG(test, a, b, size, ...) \
	__kjit_bytes(0, !=, test, a, b, size, #a, #b, __VA_ARGS__)
#define KUNIT_EXPECT_NOT_ERR_OR_NULL(test, a) __kjit_valid(0, test, a, #a, NULL)
#define KUNIT_EXPECT_NOT_ERR_OR_NULL_MSG(test, a, ...) __kjit_valid(0, test, a, #a, __VA_ARGS__)

#define KUNIT_ASSERT_TRUE(test, a) __kjit_truth(1, true, test, a, #a, NULL)
#define KUNIT_ASSERT_TRUE_MSG(test, a, ...) __kjit_truth(1, true, test, a, #a, __VA_ARGS__)
#define KUNIT_ASSERT_FALSE(test, a) __kjit_truth(1, false, test, a, #a, NULL)
#define KUNIT_ASSERT_FALSE_MSG(test, a, ...) __kjit_truth(1, false, test, a, #a, __VA_ARGS__)
#define KUNIT_ASSERT_EQ(test, a, b) __kjit_integers(1, ==, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_EQ_MSG(test, a, b, ...) __kjit_integers(1, ==, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_NE(test, a, b) __kjit_integers(1, !=, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_NE_MSG(test, a, b, ...) __kjit_integers(1, !=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_LT(test, a, b) __kjit_integers(1, <, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_LT_MSG(test, a, b, ...) __kjit_integers(1, <, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_LE(test, a, b) __kjit_integers(1, <=, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_LE_MSG(test, a, b, ...) __kjit_integers(1, <=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_GT(test, a, b) __kjit_integers(1, >, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_GT_MSG(test, a, b, ...) __kjit_integers(1, >, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_GE(test, a, b) __kjit_integers(1, >=, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_GE_MSG(test, a, b, ...) __kjit_integers(1, >=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_PTR_EQ(test, a, b) __kjit_pointers(1, ==, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_PTR_EQ_MSG(test, a, b, ...) \
	__kjit_pointers(1, ==, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_PTR_NE(test, a, b) __kjit_pointers(1, !=, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_PTR_NE_MSG(test, a, b, ...) \
	__kjit_pointers(1, !=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_NULL(test, a) __kjit_pointers(1, ==, test, a, NULL, #a, "NULL", NULL)
#define KUNIT_ASSERT_NULL_MSG(test, a, ...) \
	__kjit_pointers(1, ==, test, a, NULL, #a, "NULL", __VA_ARGS__)
#define KUNIT_ASSERT_NOT_NULL(test, a) __kjit_pointers(1, !=, test, a, NULL, #a, "NULL", NULL)
#define KUNIT_ASSERT_NOT_NULL_MSG(test, a, ...) \
	__kjit_pointers(1, !=, test, a, NULL, #a, "NULL", __VA_ARGS__)
#define KUNIT_ASSERT_STREQ(test, a, b) __kjit_strings(1, ==, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_STREQ_MSG(test, a, b, ...) \
	__kjit_strings(1, ==, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_STRNEQ(test, a, b) __kjit_strings(1, !=, test, a, b, #a, #b, NULL)
#define KUNIT_ASSERT_STRNEQ_MSG(test, a, b, ...) \
	__kjit_strings(1, !=, test, a, b, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_MEMEQ(test, a, b, size) __kjit_bytes(1, ==, test, a, b, size, #a, #b, NULL)
#define KUNIT_ASSERT_MEMEQ_MSG(test, a, b, size, ...) \
	__kjit_bytes(1, ==, test, a, b, size, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_MEMNEQ(test, a, b, size) __kjit_bytes(1, !=, test, a, b, size, #a, #b, NULL)
#define KUNIT_ASSERT_MEMNEQ_MSG(test, a, b, size, ...) \
	__kjit_bytes(1, !=, test, a, b, size, #a, #b, __VA_ARGS__)
#define KUNIT_ASSERT_NOT_ERR_OR_NULL(test, a) __kjit_valid(1, test, a, #a, NULL)
#define KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, a, ...) __kjit_valid(1, test, a, #a, __VA_ARGS__)
