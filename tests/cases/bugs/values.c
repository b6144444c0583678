#include "cases.h"

struct state {
	u32 mode, level;
};

static noinline int status(int is_ready)
{
	int result;

	if (is_ready)
		result = 0;
	return result;
}

CASE(unset_result)
{
	if (status(opaque(PICK(0, 1)))) /* BUG: a branch depends on uninitialised memory */
		sink = 1;
}

static int poll(int is_ready)
{
	int result;

	if (is_ready)
		result = 0;
	return result; /* BUG: the result depends on uninitialised memory */
}

CASE(unset_result_of_a_callback)
{
	int (*volatile callback)(int) = poll;

	sink = callback(PICK(0, 1));
}

CASE(unset_expectation)
{
	struct state *state = kunit_kmalloc(test, sizeof(*state), GFP_KERNEL);

	*PICK(&state->mode, &state->level) = 2;
	KUNIT_EXPECT_NE(test, state->level, 1); /* BUG: uninitialised */
}

CASE(unset_index)
{
	static u8 bytes[256];
	u8 *index = kunit_kmalloc(test, 1, GFP_KERNEL | PICK(0, __GFP_ZERO));

	sink = *(bytes + *index); /* BUG: an address depends on uninitialised memory */
}

CASE(unset_through_a_copy)
{
	struct state *to = kunit_kzalloc(test, sizeof(*to), GFP_KERNEL), from;

	from.mode = 1;
	if (PICK(0, 1))
		from.level = 1;
	memcpy(to, &from, opaque(sizeof(from)));
	if (to->mode && to->level) /* BUG: uninitialised */
		sink = 1;
}

CASE(unset_tail_after_krealloc)
{
	u8 *block = krealloc(kzalloc(4, GFP_KERNEL), 8, GFP_KERNEL);

	if (block[opaque(PICK(4, 3))]) /* BUG: uninitialised */
		sink = 1;
	kfree(block);
}

CASE(unset_bit_field)
{
	struct { u8 ready : 1, busy : 1; } *bits = kunit_kmalloc(test, 1, GFP_KERNEL);

	bits->ready = 1;
	if (PICK(bits->busy + 0, bits->ready + 0)) /* BUG: uninitialised */
		sink = 1;
}

CASE(unset_string)
{
	char *text = kunit_kmalloc(test, 8, GFP_KERNEL);

	text[PICK(7, 0)] = 0;
	sink = strlen(text); /* BUG: uninitialised */
}

CASE(negative_shift)
{
	sink = 256 >> opaque(PICK(-1, 1)); /* BUG: shift by -1 of a 32-bit value */
}

CASE(wide_shift)
{
	u64 bit = 1;

	bit <<= opaque(PICK(64, 63)); /* BUG: shift by 64 of a 64-bit value */
	sink = bit;
}

CASE(bad_bool)
{
	bool *flag = kunit_kzalloc(test, sizeof(*flag), GFP_KERNEL);

	memset(flag, opaque(PICK(2, 1)), 1);
	sink = *flag; /* BUG: load of 2, which is no value of `bool` */
}

enum colour { RED, GREEN, BLUE };

CASE(bad_enum)
{
	int raw = opaque(PICK(9, 2));
	enum colour colour;

	memcpy(&colour, &raw, sizeof(raw));
	sink = colour; /* BUG: load of 9, which is no value of `enum colour` */
}

static noinline int level_of(struct state state)
{
	if (state.level) /* BUG: a branch depends on uninitialised memory */
		sink = 1;
	return state.mode;
}

static noinline struct state half_done(void)
{
	struct state state;

	state.mode = 1;
	if (PICK(0, 1))
		state.level = 0;
	return state;
}

CASE(unset_member_by_value)
{
	sink = level_of(half_done());
}

static noinline void set_level(struct state *state, u32 level)
{
	state->level = level;
}

CASE(unset_argument)
{
	struct state state;
	u32 level;

	if (opaque(PICK(0, 1)))
		level = 1;
	set_level(&state, level); /* BUG: an argument depends on uninitialised memory */
}

SUITE(KUNIT_CASE(unset_result), KUNIT_CASE(unset_result_of_a_callback),
      KUNIT_CASE(unset_expectation), KUNIT_CASE(unset_index), KUNIT_CASE(unset_through_a_copy),
      KUNIT_CASE(unset_tail_after_krealloc), KUNIT_CASE(unset_bit_field),
      KUNIT_CASE(unset_string), KUNIT_CASE(negative_shift), KUNIT_CASE(wide_shift),
      KUNIT_CASE(bad_bool), KUNIT_CASE(bad_enum), KUNIT_CASE(unset_member_by_value),
      KUNIT_CASE(unset_argument));
