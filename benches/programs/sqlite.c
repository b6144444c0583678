/* Fills, indexes, joins, groups and updates a table in memory. */
#include "corpus.h"
#include "sqlite3.h"

static const char script[] =
	"create table t(id integer primary key, kind integer, name text);"
	"with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)"
	"  insert into t select i, i * 7919 % 1009, 'name' || (i * 31 % 4999) from n;"
	"create index by_kind on t(kind, name);"
	"select kind, count(*), max(name) from t group by kind order by 3, 1 limit 50;"
	"select count(*), sum(a.id) from t a join t b on a.kind = b.kind where a.id % 4 = 0;"
	"update t set name = upper(name) where name like '%7%';"
	"delete from t where kind % 3 = 0;"
	"select name from t order by name desc, id limit 20 offset 5000;";

static int gather(void *sum, int count, char **values, char **names)
{
	while (count--)
		for (const char *at = values[count]; *at; at++)
			*(u64 *)sum = mix(*(u64 *)sum, *at);
	return 0;
}

u64 bench(unsigned rounds)
{
	u64 sum = 0;

	while (rounds--) {
		sqlite3 *database;

		if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, gather, &sum, 0))
			abort();
		sqlite3_close(database);
	}
	return sum;
}
