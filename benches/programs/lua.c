/* Runs a script of calls, arithmetic, tables, strings and closures. */
#include "corpus.h"
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
	"local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
	"local sum, sieve, words = fib(25), {}, {}\n"
	"for i = 2, 200000 do\n"
	"  if not sieve[i] then sum = sum + i for j = i + i, 200000, i do sieve[j] = true end end\n"
	"end\n"
	"local x = 0.5\n"
	"for i = 1, 500000 do x = 3.7 * x * (1 - x) if x > 0.5 then sum = sum + 1 end end\n"
	"for i = 1, 10000 do words[i] = tostring(i * 7919 % 10007) .. 'w' end\n"
	"table.sort(words, function(a, b) return a > b end)\n"
	"for digits in table.concat(words):gmatch('%d+') do sum = sum * 31 + #digits end\n"
	"local point = {x = 0, y = 0}\n"
	"function point:move(by) self.x, self.y = self.y + by, self.x ~ by end\n"
	"for i = 1, 200000 do point:move(i) end\n"
	"return sum + point.x\n";

u64 bench(unsigned rounds)
{
	u64 sum = 0;

	while (rounds--) {
		lua_State *state = luaL_newstate();

		luaL_requiref(state, "_G", luaopen_base, 1);
		luaL_requiref(state, "string", luaopen_string, 1);
		luaL_requiref(state, "table", luaopen_table, 1);
		if (luaL_dostring(state, script))
			abort();
		sum = mix(sum, lua_tointeger(state, -1));
		lua_close(state);
	}
	return sum;
}
